"""A real daemon's store through kill -9, a full disk, damage and age."""

import os
import random
import shutil
import signal
import socket
import sqlite3
import subprocess
import time
from contextlib import closing, suppress
from pathlib import Path

import pytest
from harness import Daemon
from harness.fake_agent import FakeAgent, batch
from harness.preload import Preload
from harness.programs import hotframe_json
from harness.waiting import wait_until

FORMATS = Path(__file__).parents[1] / "cli/formats"


def samples(daemon, *words):
    return daemon.query("top", "--since", "0", *words)["samples"]


def send(daemon, seconds_ago=0, **fields):
    FakeAgent(daemon).send(batch=batch(time=time.time_ns() - seconds_ago * 10**9, **fields)).finish()


def wait_for_compaction(daemon):
    def journal_is_empty():
        with closing(sqlite3.connect(daemon.store / "hotframe.db", timeout=30)) as journal:
            return journal.execute("SELECT count(*) FROM segments").fetchone() == (0,)

    daemon.query("status")  # seals what has arrived
    wait_until(journal_is_empty, "compaction")


def test_a_question_ends_when_its_client_leaves_but_not_when_that_only_stops_sending(daemon):
    send(daemon)
    assert samples(daemon, "--by", "line") == 10
    leaves, stays = (socket.socket(socket.AF_UNIX) for _ in range(2))
    with leaves, stays:
        daemon.process.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, daemon.process.pid, os.WSTOPPED)
        for client in leaves, stays:
            client.connect(str(daemon.query_socket))
            client.sendall(b"GET /api/v1/top?by=line HTTP/1.1\r\nHost: localhost\r\n\r\n")
        leaves.close()
        stays.shutdown(socket.SHUT_WR)
        daemon.process.send_signal(signal.SIGCONT)
        assert b'"samples":10' in stays.makefile("rb").read()
    wait_until(lambda: daemon.query("status")["counters"]["queries_over_limit"] == 1)


def test_what_was_answered_survives_kill_9_and_nothing_counts_twice(daemon):
    moments = random.Random(1)
    stored = 0
    for _ in range(20):
        send(daemon, seconds_ago=moments.randrange(7200))
        stored += 10
        assert samples(daemon) == stored
        daemon.kill()
        # It compacts as soon as it starts, so these moments fall before, in and after that.
        with subprocess.Popen(daemon.command, stderr=subprocess.DEVNULL) as doomed:
            with suppress(subprocess.TimeoutExpired):
                doomed.wait(moments.random() * 0.04)
            doomed.kill()
        daemon.start()
        assert samples(daemon) == samples(daemon, "--focus", "work") == stored
    assert not daemon.query("top", "--since", "0")["partial"]


def test_a_full_disk_is_reported_and_survived():
    if subprocess.run(["unshare", "--mount", "true"], capture_output=True).returncode != 0:
        pytest.skip("needs a mount namespace")
    daemon = Daemon()
    daemon.store.mkdir()
    mount = f'mount -t tmpfs -o size=4m none {daemon.store} && exec "$@"'
    daemon.command[:0] = ["unshare", "--mount", "sh", "-c", mount, "sh"]
    with daemon:
        daemon.store = Path(f"/proc/{daemon.process.pid}/root{daemon.store}")
        send(daemon)
        assert samples(daemon) == 10
        filler = daemon.store / "filler"

        def fails():
            # Compaction may free a page or two, so this goes on until nothing is left.
            with suppress(OSError), open(filler, "ab") as file:
                file.write(bytes(4 << 20))
            send(daemon, service=b"more", measured=[{"name": b"queued", "samples": [{"weight_ns": 10**9, "stack": 1, "context": 1}]}])
            sent.append(10)
            return "full" in (daemon.query("status")["store"]["error"] or "")

        sent = [10]
        wait_until(fails, "the disk to be full")
        assert samples(daemon, "--service", "shop") == 10
        for grouping in ("function", "host"):
            top = daemon.query("top", "--by", grouping)
            assert top["partial"] and top["samples"] + round(top["lost_seconds"] * 1000) == sum(sent)
        assert daemon.query("top", "--service", "shop")["lost_seconds"] == 0
        assert [loss["cause"] for loss in daemon.query("status")["losses"]] == ["store_failed"]
        assert daemon.query("status")["lost_seconds"] == pytest.approx(top["lost_seconds"])

        filler.unlink()
        wait_until(lambda: not daemon.query("status")["store"]["error"], "the store to recover")
        top = daemon.query("top")
        assert top["samples"] + round(top["lost_seconds"] * 1000) == sum(sent)
        assert not top["partial"]


def test_on_nfs_the_store_maps_no_file_and_keeps_its_data(tmp_path):
    with Preload(tmp_path, "file_system", 0x6969).under(Daemon()) as daemon:
        assert "is on NFS" in daemon.log()
        for sent in (10, 20, 30):
            send(daemon, seconds_ago=300 * sent)
            assert samples(daemon) == sent
            assert str(daemon.store) not in Path(f"/proc/{daemon.process.pid}/maps").read_text()
            daemon.kill()
            daemon.start()
        wait_until(lambda: samples(daemon) == 30 and len(list((daemon.store / "hours").glob("*.db"))) > 1)
        assert daemon.query("status")["counters"]["maintenance_failures"] == 0


def test_a_damaged_hour_is_set_aside(daemon):
    send(daemon, seconds_ago=7200)
    send(daemon, ms=20)
    wait_for_compaction(daemon)
    daemon.stop()
    older = min((daemon.store / "hours").glob("*.db"))
    older.write_bytes(older.read_bytes()[:5000])
    top = daemon.start().query("top", "--since", "0")
    assert (top["samples"], top["partial"]) == (20, True)
    assert older.with_suffix(".db.damaged").exists() and "set aside" in daemon.log()


def test_an_hour_from_a_newer_release_is_refused(daemon):
    send(daemon)
    wait_for_compaction(daemon)
    daemon.stop()
    (hour,) = (daemon.store / "hours").glob("*.db")
    with closing(sqlite3.connect(hour)) as database:
        database.execute("PRAGMA user_version = 4")
    result = subprocess.run(daemon.command, capture_output=True, text=True, timeout=60)
    assert result.returncode == 1 and "newer release" in result.stderr and hour.exists()


def test_a_shorter_retention_shows_in_how_far_back_the_data_goes(daemon):
    send(daemon, seconds_ago=3 * 3600)
    send(daemon, ms=20)
    wait_for_compaction(daemon)
    assert daemon.query("status")["store"]["oldest"] < time.time() - 2.9 * 3600
    daemon.stop()
    daemon.command += ["--retention", "1h"]
    daemon.start()
    wait_until(lambda: daemon.query("status")["store"]["oldest"] > time.time() - 3600)
    assert samples(daemon) == 20


def test_an_hour_of_version_2_opens(daemon):
    """It holds the four runs of one job that the recording beside it does."""
    daemon.stop()
    shutil.copytree(FORMATS / "hours-2", daemon.store / "hours", dirs_exist_ok=True)
    daemon.command += ["--retention", "36500d"]
    daemon.start()
    recording = ["-i", FORMATS / "recording-1.hotframe"]
    for query in (["top"], ["top", "--by", "line"], ["routes"], ["requests"]):
        rows = daemon.query(*query, "--since", "0")["rows"]
        assert rows and rows == hotframe_json(*query, *recording)["rows"]


def test_a_released_hour_and_journal_count_once_wherever_their_migration_is_killed(daemon):
    """The journal has the same four runs as the hour, and compacting it writes to that hour."""
    daemon.stop()
    daemon.command += ["--retention", "36500d"]
    expected = 2 * hotframe_json("top", "-i", FORMATS / "recording-1.hotframe")["samples"]
    moments = random.Random(1)
    for _ in range(8):
        shutil.rmtree(daemon.store)
        shutil.copytree(FORMATS / "hours-2", daemon.store / "hours")
        shutil.copy(FORMATS / "store-1.db", daemon.store / "hotframe.db")
        # The hour has taken in position 1 already.
        with closing(sqlite3.connect(daemon.store / "hotframe.db")) as journal:
            journal.executescript("UPDATE segments SET position = 2; UPDATE state SET last = 2, compacted = 1, forwarded = 2")
        with subprocess.Popen(daemon.command, stderr=subprocess.DEVNULL) as doomed:
            with suppress(subprocess.TimeoutExpired):
                doomed.wait(moments.random() * 0.06)
            doomed.kill()
        daemon.start()
        wait_for_compaction(daemon)
        assert samples(daemon) == expected
        daemon.stop()
        [hour] = (daemon.store / "hours").glob("*.db")
        with closing(sqlite3.connect(hour)) as migrated:
            assert migrated.execute("PRAGMA user_version").fetchone() == (3,)
