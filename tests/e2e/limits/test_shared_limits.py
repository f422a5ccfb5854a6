"""The limits on what all of a daemon's users and clients may take together."""

import contextlib
import itertools
import os
import shutil
import subprocess
import time

import pytest
from fleet.fleet_support import counter, error_of, forwarded
from harness import hotframe, wait_until
from harness.fake_agent import MS, FakeAgent, batch, messages
from harness.programs import HOTFRAME
from limits.agents import begin_message, send_names
from limits.caps import GIB, large, with_memory
from limits.inputs import FIRST_SECOND, segment, zstd

pytestmark = large
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="changing the user needs root")


@contextlib.contextmanager
def as_user(number):
    messages()  # another user may not be able to read their source
    os.seteuid(60_000 + number)
    try:
        yield
    finally:
        os.seteuid(0)


@needs_root
def test_all_users_may_have_128_mib_in_unfinished_messages(daemon):
    agents = []
    for number in range(129):
        assert counter(daemon, "connections_over_limit") == 0
        with as_user(number % 8):
            agents.append(begin_message(daemon))
    wait_until(lambda: counter(daemon, "connections_over_limit") == 1)


@needs_root
def test_all_users_may_have_16384_connections(daemon, descriptors):
    for number in range(16_384):
        with as_user(number % 2):
            descriptors.enter_context(FakeAgent(daemon).socket)
    wait_until(lambda: daemon.query("status")["agents"] == 16_384)
    with contextlib.suppress(ConnectionError):
        assert FakeAgent(daemon).receive() is None
    assert counter(daemon, "connections_over_limit") == 1


@needs_root
@with_memory(3 * GIB)
def test_all_users_may_have_768_mib_of_names(daemon):
    agents = []
    with contextlib.suppress(ConnectionError):
        while len(agents) < 60:
            with as_user(len(agents) % 8):
                agents.append(send_names(FakeAgent(daemon), 8000 * len(agents), 8000))
    assert 44 <= len(agents) <= 48
    wait_until(lambda: "too much memory" in daemon.log())


@with_memory(2 * GIB)
def test_an_hour_may_have_128_mib_of_names(daemon):
    def add(first):
        """400 functions of two kilobytes, each with a sample."""
        functions = [{"name": b"%2045d" % i} for i in range(first, first + 400)]
        nodes = [number for i in range(400) for number in (0, i + 1, 1)]
        samples = [{"weight_ns": MS, "ticks": 1, "stack": i + 1, "context": 1} for i in range(400)]
        agent.send(batch=batch(functions=functions, nodes=nodes, samples=samples, time=start))

    def left_unnamed():
        return daemon.query("top", "--since", "2h", "--focus", "too many functions")["samples"]

    agent, start = FakeAgent(daemon), time.time_ns()
    for first in range(0, 80_000, 400):
        add(first)
        if first % 4000 == 0:
            daemon.query("routes")
    agent.finish()
    wait_until(lambda: 14_000 < left_unnamed() < 22_000, timeout=120)
    assert daemon.query("top", "--since", "2h")["samples"] == 80_000


@with_memory(3 * GIB)
def test_a_query_may_take_a_gib(daemon):
    """Each segment has a million frames that no other has."""
    for sequence in range(1, 81):
        blob = zstd(segment(depth=1_000_000, seconds=[int(time.time()) - FIRST_SECOND], sequence=sequence, name=b"f%d" % sequence))
        assert daemon.post(forwarded(segments=[blob])).status == 200
    refusal = daemon.fetch("/api/v1/export?format=speedscope&since=0")
    assert "of memory: narrow it" in error_of(refusal)
    assert daemon.query("top", "--since", "0")["samples"] == 80


def test_a_jit_table_may_have_64_mib(daemon, tmp_path):
    names = tmp_path / "perf.map"
    names.write_text("".join(f"{0x10000 + 16 * i:x} 10 function{i}\n" for i in range(1_000_000)))
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as process:
        added = hotframe("jit", "add", "--socket", daemon.socket, "--pid", process.pid, names, status=1)
        assert "dropped the process's oldest" in added.stderr
        ends = [f"{0x10000 + 16 * i:x}" for i in (0, 600_000, 999_999)]
        found = daemon.query("jit", "lookup", "--pid", process.pid, *ends)["rows"]
    assert [row["name"] for row in found] == ["[unknown]", "function600000", "function999999"]


@needs_root
@with_memory(3 * GIB)
def test_jit_tables_may_have_256_mib_for_a_user_and_a_gib_in_all(daemon, descriptors):
    names = daemon.folder / "perf.map"
    names.write_text("".join(f"{0x10000 + 16 * i:x} 10 f{i:01000}\n" for i in range(45_000)))
    program = shutil.copy(HOTFRAME, daemon.folder)

    def add_as(number):
        user = 60_000 + number
        process = descriptors.enter_context(subprocess.Popen(["cat"], stdin=subprocess.PIPE, user=user))
        command = [program, "jit", "add", "--socket", daemon.socket, "--pid", str(process.pid), names]
        return subprocess.run(command, user=user, capture_output=True, text=True)

    def count_whole_tables(number):
        return sum(1 for _ in itertools.takewhile(lambda _: add_as(number).returncode == 0, range(20)))

    # A table takes about 50 MiB.
    assert [count_whole_tables(number) for number in range(5)] == [5, 5, 5, 5, 0]
    assert "the daemon's memory limit" in add_as(5).stderr
