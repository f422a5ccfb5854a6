"""A flood from one local user neither starves the other agents nor evicts their history."""

import os
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from harness import Daemon, wait_until
from harness.fake_agent import FakeAgent, batch

HERE = Path(__file__).parent
FLOODER = 65534

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="changing the user needs root")


@contextmanager
def flood(daemon, kind):
    command = [sys.executable, HERE / "programs/flood.py", daemon.socket, str(FLOODER), kind]
    with subprocess.Popen(command, env={**os.environ, "PYTHONPATH": str(HERE.parent)}) as process:
        try:
            yield
        finally:
            process.kill()


def send_beside_a_flood(daemon, kind):
    FakeAgent(daemon).send(batch=batch(ms=700, service=b"history", time=time.time_ns() - 7200 * 10**9)).finish()
    with flood(daemon, kind):
        for number in range(1, 6):
            # In all, several times what the store can hold.
            wait_until(lambda: daemon.query("status")["counters"]["bytes"] > number * 3e6)
            FakeAgent(daemon).send(batch=batch(ms=10, service=b"new%d" % number)).finish()


def test_without_a_quota_a_flood_evicts_only_itself():
    with Daemon("--max-size", "4MB", "--user-quota", "off") as daemon:
        send_beside_a_flood(daemon, "names")

        def has_settled():
            status = daemon.query("status")
            return status["agents"] == 0 and status["store"]["bytes"] <= 4e6

        wait_until(has_settled, "the store to shrink")
        ours = daemon.query("top", "--since", "3h", "--label", "uid=0")
        assert (ours["total_seconds"], ours["lost_seconds"]) == (pytest.approx(0.75), 0)
        assert [loss["cause"] for loss in daemon.query("status")["losses"]] == ["evicted"]


def test_root_has_a_quota_too():
    with Daemon("--user-quota", "1MB") as daemon:
        # The first batch's names alone are more than the 200 kB that can be saved up.
        for _ in range(3):
            FakeAgent(daemon).send(batch=batch([os.urandom(2000) for _ in range(100)])).finish()
        (loss,) = daemon.query("status")["losses"]
        assert (loss["cause"], loss["seconds"]) == ("over_quota", 0.02)


@pytest.mark.parametrize("kind", ["names", "stacks"])
def test_a_flood_costs_only_its_own_user(kind):
    with Daemon("--max-size", "4MB") as daemon:
        send_beside_a_flood(daemon, kind)
        ours = daemon.query("top", "--since", "3h", "--label", "uid=0")
        assert (ours["total_seconds"], ours["lost_seconds"]) == (pytest.approx(0.75), 0)
        assert daemon.query("top", "--service", "new5")["samples"] == 10
        assert daemon.query("top", "--label", f"uid={FLOODER}")["lost_seconds"] > 0
        status = daemon.query("status")
        assert status["counters"]["batches_over_quota"] > 0
        assert "over_quota" in [loss["cause"] for loss in status["losses"]]
        assert status["store"]["bytes"] < 3e6
