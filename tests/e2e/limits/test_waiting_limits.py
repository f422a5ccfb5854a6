"""The limits on how long, and on how many, a daemon waits."""

import signal
import socket
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
from fleet.fleet_support import Central, counter, error_of, forwarded
from harness import wait_until
from harness.clickhouse import ClickHouse
from limits.caps import GIB, MIB, cap_daemon, large, peak_of, with_memory
from limits.inputs import FIRST_SECOND, segment, zstd

pytestmark = large


def add_deep_stacks(daemon, count):
    now = [int(time.time()) - FIRST_SECOND]
    for sequence in range(1, count + 1):
        blob = zstd(segment(depth=1_000_000, seconds=now, sequence=sequence))
        assert daemon.post(forwarded(segments=[blob])).status == 200


@with_memory(2 * GIB)
def test_a_response_may_be_read_for_two_minutes(daemon):
    add_deep_stacks(daemon, 1)
    ask = b"GET /api/v1/export?format=folded HTTP/1.1\r\nHost: localhost\r\n\r\n"
    early, late = (socket.socket(socket.AF_UNIX) for _ in range(2))
    with early, late:
        for client in early, late:
            client.connect(str(daemon.query_socket))
            client.sendall(ask)
        late.recv(1, socket.MSG_PEEK)
        time.sleep(110)
        whole = len(early.makefile("rb").read())
        assert whole > 2_000_000 and counter(daemon, "http_slow") == 0
        wait_until(lambda: counter(daemon, "http_slow") == 1)
        assert len(late.makefile("rb").read()) < whole


@with_memory(2 * GIB)
def test_a_query_goes_on_while_its_client_waits(daemon):
    add_deep_stacks(daemon, 20)
    with ThreadPoolExecutor() as pool:
        asked = pool.submit(daemon.run, "top", "--by", "line", timeout=600)
        time.sleep(0.3)
        daemon.process.send_signal(signal.SIGSTOP)
        time.sleep(400)
        assert not asked.done()
        daemon.process.send_signal(signal.SIGCONT)
        assert asked.result().stdout and counter(daemon, "queries_over_limit") == 0


@pytest.mark.needs("clickhouse-server")
def test_1024_batches_may_wait(descriptors):
    with ClickHouse() as server, Central("--store", server.store()) as central:
        cap_daemon(central, memory=16 * GIB)
        server.freeze()
        batches = [forwarded(segments=[zstd(segment(sequence=n + 1))]) for n in range(1030)]
        with ThreadPoolExecutor(len(batches)) as pool:
            errors = Counter(map(error_of, pool.map(central.post, batches)))
        server.thaw()
        print(f"hotframed: {peak_of(central) // MIB} MiB")
        assert sum(count for error, count in errors.items() if "too many requests" in error) == 6
        wait_until(lambda: central.post(batches[-1]).status == 200)
