"""A process that dies leaves its ring to the daemon, so nothing that it had done is missing."""

import os
import shutil
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest

from harness import php_command, wait_until
from harness.engine import has_extension

pytestmark = pytest.mark.skipif(not has_extension("posix"), reason="this PHP has no posix")


@pytest.fixture
def script(site):
    return Path(shutil.copy(Path(__file__).parent / "deaths.php", site.parent))


def kill_worker(fpm, cause):
    """A reload sends SIGTERM, unless process_control_timeout is set."""
    [worker] = fpm.workers()
    os.kill(worker, cause)
    wait_until(lambda: worker not in fpm.workers())


def assert_all_time_is_there(daemon, *filters):
    wall = sum(row["wall_seconds"] for row in daemon.query("routes", *filters)["rows"])
    top = daemon.query("top", *filters)
    assert top["total_seconds"] + top["lost_seconds"] == pytest.approx(wall, rel=0.1, abs=0.01)


def test_a_reload_that_kills_idle_workers_loses_nothing(daemon, start_fpm, counted, script):
    fpm = start_fpm()
    for reloads in range(1, 4):
        for _ in range(3):
            fpm.get(script, "/done")
        kill_worker(fpm, signal.SIGTERM if reloads % 2 else signal.SIGKILL)
    assert counted(9)["/done"]["errors"] == 0
    assert_all_time_is_there(daemon)
    # What the collector sent and what the daemon read from the rings are named alike.
    assert daemon.query("top", "--label", "release=site")["samples"] == daemon.query("top")["samples"]
    assert [row["file"] for row in daemon.query("top", "-n", "0")["rows"] if row["name"] == "last_work"] == ["deaths.php"]


def test_a_workers_first_request_is_kept_though_it_dies_at_once(daemon, start_fpm, counted, script):
    fpm = start_fpm(ini=["extension=posix"], PERF_REQUEST_ID="X-Id")
    with pytest.raises(ConnectionError):
        fpm.get(script, f"/orders/17?signal={int(signal.SIGKILL)}", HTTP_X_ID="r1")
    assert counted(1, "--label", "tenant=acme", "--label", "release=site")["/orders/{number}"]["errors"] == 1
    [request] = daemon.query("requests")["rows"]
    assert (request["id"], request["outcome"], request["method"]) == ("r1", "killed", "GET")
    assert request["wall_seconds"] >= 0.05
    assert "last_work" in [span["name"] for span in daemon.query("request", "r1")["spans"]]
    assert_all_time_is_there(daemon)


@pytest.mark.parametrize("cause", [signal.SIGSEGV, signal.SIGTERM])
def test_a_job_that_dies_is_killed_and_the_one_before_it_is_not(daemon, counted, script, cause):
    command = ["prlimit", "--core=0", *php_command("-dextension=posix", script, int(cause))]
    assert subprocess.run(command, env=daemon.env()).returncode == -cause
    counted(2)
    assert {row["route"]: row["outcome"] for row in daemon.query("requests")["rows"]} == {"finished": "ok", "fatal": "killed"}
    assert daemon.query("top", "--route", "fatal", "--focus", "last_work")["total_seconds"] > 0.03


def test_what_was_sent_to_a_stalled_daemon_and_what_was_not_count_once(daemon, start_fpm, counted, script):
    fpm = start_fpm()
    fpm.get(script, "/done")
    counted(1)
    daemon.process.send_signal(signal.SIGSTOP)
    for _ in range(12):
        fpm.get(script, "/done")
    kill_worker(fpm, signal.SIGKILL)
    daemon.stop()
    daemon.start()
    assert counted(13)["/done"]["errors"] == 0
    assert_all_time_is_there(daemon)


def ring_of(fpm):
    for link in Path(f"/proc/{fpm.workers()[0]}/fd").iterdir():
        with suppress(FileNotFoundError):
            if "memfd:hotframe" in str(link.readlink()):
                return link.read_bytes()
    return None


def test_the_ring_holds_nothing_of_a_uri_but_its_route(start_fpm, script):
    fpm = start_fpm()
    fpm.get(script, "/reset/9f86d081884c7d659a2feaa0?password=hunter2")
    fpm.get(script, "/people/lovelace?name=person")
    ring = ring_of(fpm)
    assert b"/reset/{hash}" in ring and b"person" in ring
    assert b"9f86d081" not in ring and b"hunter2" not in ring and b"lovelace" not in ring


def test_a_killed_request_that_was_named_late_has_all_its_time_under_that_name(daemon, start_fpm, counted, script):
    fpm = start_fpm(ini=["extension=posix"])
    with pytest.raises(ConnectionError):
        fpm.get(script, f"/people/lovelace?name=person&signal={int(signal.SIGKILL)}")
    assert counted(1)["person"]["errors"] == 1
    assert [row["name"] for row in daemon.query("top", "--by", "route")["rows"]] == ["person"]
