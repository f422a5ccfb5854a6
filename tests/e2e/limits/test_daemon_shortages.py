"""A daemon that is short of memory or of descriptors goes on, and accounts for everything."""

import contextlib
import random
import resource
import signal
import socket
import subprocess
import time
from pathlib import Path

import pytest

from harness import Daemon, wait_until
from harness.fake_agent import MS, FakeAgent, batch
from harness.preload import Preload
from harness.programs import HOTFRAME
from limits.agents import send_names
from limits.caps import MIB


def counter(daemon, name):
    return daemon.query("status")["counters"][name]


def accounted_ms(daemon):
    top = daemon.query("top")
    return round(1000 * (top["total_seconds"] + top["lost_seconds"]))


def test_any_allocation_of_ingest_may_fail(tmp_path):
    allocations = Preload(tmp_path, "failing_new")
    request = {"number": 1, "context": 1, "wall_ns": MS}

    def connect(sent_ms):
        return FakeAgent(daemon, agent_id=1, history={"sent_ns": sent_ms * MS, "last_sent_at": time.time_ns()})

    def deliver(turn):
        with contextlib.suppress(OSError):
            agent = connect(10 * turn)
            agent.send(batch=batch([b"main", b"a_function_with_a_long_name_%d" % turn], requests=[request]))
            agent.socket.shutdown(socket.SHUT_WR)
            agent.wait_for_close()
        # This seals the segment, and may fail too.
        subprocess.run([HOTFRAME, "status", "--server", daemon.query_socket], capture_output=True)

    with allocations.under(Daemon()) as daemon:
        allocations.value = 10**6
        deliver(0)
        needed = 10**6 - allocations.value
        for turn in range(1, needed + 1):
            allocations.value = turn
            deliver(turn)
        allocations.value = 0
        connect(10 * (needed + 1)).finish()
        assert accounted_ms(daemon) == 10 * (needed + 1)
        assert counter(daemon, "memory_shortages") > needed / 2


@pytest.mark.parametrize("query", ["tree", "top --by line", "export --format callgrind"])
def test_a_query_may_be_left_without_any_memory(tmp_path, query):
    allocations = Preload(tmp_path, "failing_query")

    def ask(failing_from):
        allocations.value = failing_from
        return subprocess.run([HOTFRAME, *query.split(), "--server", daemon.query_socket], capture_output=True, text=True)

    with allocations.under(Daemon()) as daemon:
        FakeAgent(daemon).send(batch=batch([b"main", b"work"])).finish()
        # Until each of the threads that take turns has answered once.
        answer = [ask(10**6) for _ in range(12)][-1].stdout
        needed = 10**6 - allocations.value
        # The last ones hand the answer over.
        results = [ask(turn) for turn in [*range(1, needed, needed // 12), *range(needed - 4, needed + 1)]]
        assert all(each.stdout == answer or "out of memory" in each.stderr for each in results)
        assert any(each.returncode for each in results)
        assert ask(0).stdout == answer


def test_a_flood_of_names_beyond_its_memory_costs_only_the_last_seconds():
    daemon = Daemon()
    daemon.command[:0] = ["prlimit", f"--data={4096 * MIB}"]
    with daemon:
        FakeAgent(daemon).send(batch=batch()).finish()
        assert accounted_ms(daemon) == 10
        status = Path(f"/proc/{daemon.process.pid}/status").read_text()
        cap = int(status.split("VmData:")[1].split()[0]) * 1024 + 60 * MIB
        resource.prlimit(daemon.process.pid, resource.RLIMIT_DATA, (cap, cap))
        FakeAgent(daemon).send(batch=batch(ms=20)).finish()
        agents = []
        with contextlib.suppress(ConnectionError):
            while len(agents) < 12:
                agents.append(send_names(FakeAgent(daemon), 8000 * len(agents), 8000))
        wait_until(lambda: "out of memory" in daemon.log())
        for agent in agents:
            agent.socket.close()
        FakeAgent(daemon).send(batch=batch(ms=40, service=b"later")).finish()
        assert accounted_ms(daemon) == 70 and daemon.query("top", "--service", "later")["samples"] == 40


def test_more_agents_than_descriptors_take_turns_and_lose_nothing():
    daemon = Daemon()
    daemon.command[:0] = ["prlimit", "--nofile=128"]
    with daemon, contextlib.ExitStack() as sockets:
        hours = random.Random(1)
        # These agents would not connect again, so each writes before it can be displaced.
        daemon.process.send_signal(signal.SIGSTOP)
        for _ in range(200):
            old = batch(time=time.time_ns() - hours.randrange(8) * 3600 * 10**9)
            sockets.enter_context(FakeAgent(daemon).send(batch=old).socket)
        daemon.process.send_signal(signal.SIGCONT)
        wait_until(lambda: daemon.query("top", "--since", "9h")["samples"] == 2000, "every sample")
        wait_until(lambda: daemon.query("status") and len(list((daemon.store / "hours").glob("*.db"))) >= 8)
        counters = daemon.query("status")["counters"]
        assert counters["connections_displaced"] > 100 and counters["maintenance_failures"] == 0
        assert not daemon.query("top", "--since", "9h")["partial"]
