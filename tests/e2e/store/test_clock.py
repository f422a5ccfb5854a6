"""A daemon whose clock is wrong, for a moment or for good."""

import sqlite3
import time
from contextlib import closing

import pytest
from harness import Daemon, wait_until
from harness.fake_agent import MS, FakeAgent, batch
from harness.preload import Preload

MONTH = 30 * 86400


@pytest.fixture
def clock(tmp_path):
    return Preload(tmp_path, "wrong_clock")


def send(daemon, **fields):
    FakeAgent(daemon).send(batch=batch(**fields)).finish()


def samples(daemon, *range):
    return daemon.query("top", *(range or ["--since", "0"]))["samples"]


def last_segment(daemon):
    with closing(sqlite3.connect(daemon.store / "hotframe.db", timeout=30)) as journal:
        return journal.execute("SELECT last FROM state").fetchone()[0]


def wait_for_upkeep(daemon):
    """Retention has had its turn by the time that a later step has moved a sample into its hour."""
    for hours_ago in (3, 5):
        before = set((daemon.store / "hours").glob("*.db"))
        send(daemon, time=time.time_ns() + (MONTH - hours_ago * 3600) * 10**9)
        wait_until(lambda: daemon.query("status") and set((daemon.store / "hours").glob("*.db")) - before)


@pytest.mark.parametrize("restarts", [0, 2])
def test_a_clock_that_is_a_month_ahead_deletes_nothing(clock, restarts):
    with clock.under(Daemon()) as daemon:
        sent = int(time.time()) - 30
        send(daemon, time=sent * 10**9)
        assert samples(daemon) == 10
        clock.value = MONTH
        for _ in range(restarts):
            daemon.stop()
            daemon.start()
        wait_for_upkeep(daemon)
        assert restarts or "the clock is 30d further on" in daemon.log()
        clock.value = 0
        assert samples(daemon, "--since", sent, "--until", sent + 1) == 10
        # What it dated meanwhile is not recent, but is there.
        assert samples(daemon, "--since", "1h") == 10
        assert samples(daemon, "--until", sent + 2 * MONTH, "--since", "0") == 30


def test_a_store_without_a_record_of_its_clock_is_kept_too(clock):
    with clock.under(Daemon()) as daemon:
        send(daemon)
        wait_until(lambda: samples(daemon) and daemon.query("status")["store"]["segments"] > 1, "its blocks")
        daemon.stop()
        (daemon.store / "clock").unlink()
        clock.value = MONTH
        wait_for_upkeep(daemon.start())
        assert samples(daemon) == 30


def test_data_still_expires_under_a_clock_that_stays_ahead(clock):
    with clock.under(Daemon("--retention", "3s")) as daemon:
        send(daemon)
        assert samples(daemon) == 10
        clock.value = MONTH
        wait_until(lambda: samples(daemon) == 0, "the retention")


def test_it_forgets_no_agent_and_so_invents_no_loss(clock):
    with clock.under(Daemon()) as daemon:
        FakeAgent(daemon, agent_id=7).send(batch=batch()).socket.close()
        wait_until(lambda: samples(daemon) == 10)
        clock.value = MONTH
        # Accounts expire when a segment is sealed by the timer, and no question is asked meanwhile.
        send(daemon)
        wait_until(lambda: last_segment(daemon) == 2, "the next segment")
        clock.value = 0
        FakeAgent(daemon, agent_id=7, history={"sent_ns": 10 * MS, "last_sent_at": time.time_ns()}).finish()
        assert daemon.query("top")["lost_seconds"] == 0
