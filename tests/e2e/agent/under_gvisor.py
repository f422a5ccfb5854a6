"""For "test-platforms gvisor": its CPU clock is coarse, and it names the wrong peer of a socket."""

import contextlib
import shutil
import socket
import subprocess
from statistics import mean

import pytest

from harness import EXTENSION, PHP, wait_until
from harness.engine import php_in
from harness.fake_agent import FakeAgent
from harness.programs import ROOT
from harness.statistical import statistically

PROGRAM = """
    function work() { for ($start = hrtime(true); hrtime(true) < $start + 5e6;) for ($i = 0; $i < 300; $i++); return hrtime(true) - $start; }
    for ($worked = 0, $start = hrtime(true); hrtime(true) < $start + 1.5e9; usleep(mt_rand(3000, 9000))) $worked += work();
    echo $worked / (hrtime(true) - $start);"""


@pytest.mark.statistical
def test_bursts_that_are_shorter_than_a_step_of_the_clock_get_their_share(record):
    recording = record(php_in("plain", "-r", PROGRAM), "1ms", PERF_BUDGET="off")
    whole, working = recording.query("top"), recording.query("top", "--focus", "^work$")
    with statistically():
        assert working["total_seconds"] / whole["total_seconds"] == pytest.approx(float(recording.output), abs=0.1)
        assert 1 - whole["blocked_seconds"] / whole["total_seconds"] == pytest.approx(float(recording.output), abs=0.1)


@pytest.mark.statistical
def test_the_slowdown_from_watching_allocations_does_not_lower_their_total(record):
    command = php_in("plain", ROOT / "tests/e2e/memory/programs/loops.php", "appends", 48_000)
    whole, *parts = (
        record(command, "2ms", PERF_MEMORY=share, PERF_BUDGET="off").query("top", "--measure", "allocated")["total_bytes"]
        for share in ["on", *["25%"] * 4]
    )
    with statistically():
        assert mean(parts) == pytest.approx(whole, rel=0.05)


def test_a_process_has_its_own_id_and_user(daemon):
    command = [PHP, "-n", f"-dextension={shutil.copy(EXTENSION, daemon.folder)}", "-r", "fgets(STDIN);"]
    with subprocess.Popen(command, env=daemon.env(), stdin=subprocess.PIPE, user=33) as php:
        [row] = wait_until(lambda: daemon.query("ps")["rows"], "the process")
    assert (row["pid"], row["uid"]) == (php.pid, 33)


def test_silent_connections_hold_nobody_up_and_are_known_once_they_speak(daemon):
    with contextlib.ExitStack() as stack:
        silent = [stack.enter_context(socket.socket(socket.AF_UNIX)) for _ in range(240)]
        for number, client in enumerate(silent):
            client.connect(str(daemon.query_socket if number < 40 else daemon.socket))
        assert FakeAgent(daemon).receive().HasField("welcome")
        daemon.query("status")
        silent[0].sendall(b"POST /api/v1/pause HTTP/1.1\r\nHost: localhost\r\n\r\n")
        assert silent[0].recv(12) == b"HTTP/1.1 200"
