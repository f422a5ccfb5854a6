"""Two shards and two central daemons, each of which is killed in turn while hosts send."""

import contextlib
import http.server
import itertools
import random
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from fleet_support import Central, add_sample, counter, error_of, forwarded, forwarding, reload, seconds_in
from harness import Daemon, wait_until
from harness.clickhouse import ClickHouse
from harness.fake_agent import FakeAgent, batch

CLUSTER = """<remote_servers><profiles>
  <shard><replica><host>127.0.0.1</host><port>1</port></replica></shard>
  <shard><replica><host>127.0.0.2</host><port>1</port></replica></shard>
</profiles></remote_servers>"""


class Balancer(http.server.ThreadingHTTPServer):
    """The worst of its kind: it gives each batch to every daemon at once, and loses some answers."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            with ThreadPoolExecutor() as pool:
                tries = [pool.submit(central.post, body) for central in self.server.centrals]
            answers = [each.result() for each in tries if not each.exception()]
            if answers and next(self.server.numbers) % 5 != 4:
                answer = min(answers, key=lambda each: each.status)
                self.send_response(answer.status)
                self.send_header("Hotframe-Stored", answer.getheader("Hotframe-Stored", ""))
                self.end_headers()

        def log_message(self, *_):
            pass

    def __init__(self, *centrals):
        super().__init__(("127.0.0.1", 0), self.Handler)
        self.centrals, self.numbers = centrals, itertools.count()
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class Load(threading.Thread):
    """Keeps giving each host a new segment, and making it try at once to forward."""

    def __init__(self, hosts):
        super().__init__()
        self.hosts, self.ms, self.done = hosts, 0, threading.Event()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.done.set()
        self.join()

    def run(self):
        draw = random.Random(1)
        reloads = {}  # for each host that fails: when it last got one, and how long the next has to wait
        for turn, host in enumerate(itertools.cycle(self.hosts)):
            if self.done.wait(0.05):
                break
            ms = draw.randint(1, 99)
            self.ms += ms
            stack = [b"main", b"f%d" % draw.randrange(9), b"new%d" % turn]
            FakeAgent(host).send(batch=batch(stack, ms)).finish()
            host.query("status")
            # A reload also gives up the batch that is under way, which then comes again. So they get
            # rarer, until there is time for an answer between two of them.
            last, pause = reloads.get(host, (0, 0.1))
            if not forwarding(host)["error"]:
                reloads.pop(host, None)
            elif time.monotonic() > last + pause:
                reloads[host] = time.monotonic(), 1.5 * pause
                host.process.send_signal(signal.SIGHUP)


def commits_in(shard, level=0):
    return int(shard.sql(f"SELECT count() FROM commits WHERE level = {level} AND last_time >= first_time")[0][0])


def folded(*daemons):
    sums = {}
    for daemon in daemons:
        for line in daemon.run("export", "--format", "folded").stdout.splitlines():
            stack, weight = line.rsplit(" ", 1)
            sums[stack] = sums.get(stack, 0) + int(weight)
    return sums


@pytest.fixture
def shards():
    with ClickHouse(CLUSTER) as first, ClickHouse(CLUSTER, "127.0.0.2", first.port) as second:
        yield first, second


def test_totals_are_exact_although_each_part_is_killed(shards):
    with contextlib.ExitStack() as stack:
        centrals = [
            stack.enter_context(Central("--store", shard.store(), "--clickhouse-cluster", "profiles"))
            for shard in shards
        ]
        balancer = stack.enter_context(Balancer(*centrals))
        # Origins are random, so it takes some hosts until each shard has one.
        hosts = []
        while len(hosts) < 3 or not all(map(commits_in, shards)):
            host = stack.enter_context(Daemon("--host", f"web{len(hosts)}", "--forward", balancer.url))
            hosts.append(host)
            add_sample(host)
            wait_until(lambda: seconds_in(centrals[0]) == len(hosts) / 100, "its sample", timeout=90)

        def wait_for_commits(*among):
            for shard, before in [(shard, commits_in(shard)) for shard in among]:
                wait_until(lambda: commits_in(shard) > before, "a commit", timeout=90)

        with Load(hosts) as load:
            for central, other in (centrals, reversed(centrals)):
                for shard in shards:
                    shard.end_the_hour()
                wait_for_commits(*shards)
                central.kill()
                wait_for_commits(*shards)
                assert other.query("top")["samples"] <= load.ms + 10 * len(hosts)
                central.start()

            for shard, other in (shards, reversed(shards)):
                shard.end_the_hour()
                wait_for_commits(shard)
                shard.kill()
                wait_for_commits(other)
                for central in centrals:
                    assert central.query("top")["partial"]
                    assert shard.address in central.query("status")["store"]["error"]
                    assert shard.address in central.run("hosts", status=1).stderr
                    assert shard.address in central.run("request", "any", status=1).stderr
                shard.start()
            wait_for_commits(*shards)

        for host in hosts:
            reload(host)
        wait_until(lambda: all(forwarding(host)["backlog_segments"] == 0 for host in hosts), timeout=90)
        wait_until(lambda: all(commits_in(shard, level=2) >= 3 for shard in shards), "the hours", timeout=90)
        for central in centrals:
            top = central.query("top", "-n", 1)
            assert (top["partial"], top["samples"]) == (False, load.ms + 10 * len(hosts))
            assert folded(central) == folded(*hosts)
            by_host = {row["name"]: row["self_seconds"] for row in central.query("top", "--by", "host")["rows"]}
            assert by_host == {f"web{i}": seconds_in(host) for i, host in enumerate(hosts)}
            assert len(central.query("hosts")["rows"]) == len(hosts)
        assert sum(counter(central, "repeated_segments") for central in centrals) > 0


def test_a_shard_can_be_added_but_not_moved_or_left_out(shards):
    first, second = shards

    def central(*servers):
        return Central("--store", first.store(), *(f"--clickhouse-shards={each.address}" for each in servers))

    def refusal(*servers):
        daemon = central(*servers)
        with pytest.raises(AssertionError) as failure:
            daemon.start()
        daemon.process = None
        daemon.close()
        return str(failure.value)

    # Empty segments from 40 origins, of which some will move.
    segments = [empty_segment(b"origin%d" % number) for number in range(40)]
    with central(first) as alone:
        assert alone.post(forwarded(segments=segments)).status == 200
        second.kill()
        assert second.address in refusal(first, second)
        second.start()
        with central(first, second) as both:
            assert both.post(forwarded(segments=segments)).status == 200
            assert counter(both, "repeated_segments") == 40
        wait_until(lambda: alone.fetch("/healthz").status == 503)
        assert "is shard 1 of 2" in error_of(alone.post(forwarded(segments=segments)))
    assert "is shard 2 of 2, but this daemon takes it for shard 1 of 2" in refusal(second, first)
    second.kill()
    with central(first, second) as both:
        assert both.query("top")["partial"]


def empty_segment(origin):
    """In a Zstandard frame of one block that is not compressed."""
    message = b"\x08\x01\x12" + bytes([len(origin)]) + origin + b"\x18\x01"
    return b"\x28\xb5\x2f\xfd\x20" + bytes([len(message)]) + (len(message) * 8 + 1).to_bytes(3, "little") + message
