"""Wall time is divided into computing, waiting for something, and waiting for a core."""

import json
import os
import signal
import subprocess
import time

import pytest

from cpu_quota import cpu_quota
from harness import wait_until
from harness.engine import ONE_CORE
from harness.statistical import statistically


def shares(recording):
    """Each state's share as sampled, and as the kernel counted it."""
    top, kernel = recording.query("top"), json.loads(recording.output)
    kernel["blocked"] = kernel["wall"] - kernel["cpu"] - kernel["runnable"]
    states = ["cpu", "blocked", "runnable"]
    return (
        {state: top[f"{state}_seconds"] / top["total_seconds"] for state in states},
        {state: kernel[state] / kernel["wall"] for state in states},
    )


@pytest.mark.parametrize("pinned", [[], ONE_CORE], ids=["free", "one core"])
@pytest.mark.parametrize(("compute", "sleep"), [(5, 5), (0.3, 0.3), (5, 15)])
@pytest.mark.statistical
def test_computing_and_sleeping_get_their_shares(record, program, pinned, compute, sleep):
    recording = record([*pinned, *program("phases.php", compute, sleep, 2)])
    sampled, counted = shares(recording)
    # Three points on a quiet machine.
    with statistically():
        assert sampled == pytest.approx(counted, abs=0.08)

    blocked, cpu = (recording.self_seconds("--time", state) for state in ("blocked", "cpu"))
    with statistically():
        assert blocked["usleep"] > 0.97 * blocked.total()
        assert cpu["compute"] + cpu["hrtime"] > 0.9 * cpu.total()


@pytest.mark.usefixtures("either_sampler")
@pytest.mark.statistical
def test_a_loop_that_shares_its_core_is_half_runnable_and_never_blocked(record, program):
    with subprocess.Popen([*ONE_CORE, *program("phases.php", 100, 0, 60)]) as rival:
        try:
            recording = record([*ONE_CORE, *program("phases.php", 100, 0, 2)])
        finally:
            rival.kill()
    sampled, counted = shares(recording)
    with statistically():
        assert sampled["runnable"] > 0.4
        assert sampled["runnable"] == pytest.approx(counted["runnable"], abs=0.08)
    assert sampled["blocked"] < 0.005


@pytest.mark.parametrize(("compute", "sleep"), [(100, 0), (1, 1)])
@pytest.mark.statistical
def test_the_states_hold_where_cores_are_short(record, program, compute, sleep):
    """The ticker has to queue too, and so has a thread that wakes."""
    two_cores = ["taskset", "-c", ",".join(map(str, sorted(os.sched_getaffinity(0))[:2]))]
    loop = [*two_cores, *program("phases.php", 100, 0, 60)]
    rivals = [subprocess.Popen(loop) for _ in range(8)]
    try:
        recording = record([*two_cores, *program("phases.php", compute, sleep, 2)])
    finally:
        for rival in rivals:
            rival.kill()
            rival.wait()
    sampled, counted = shares(recording)
    with statistically():
        assert sampled["runnable"] == pytest.approx(counted["runnable"], abs=0.02)


@pytest.mark.statistical
def test_a_sleep_is_not_blamed_for_the_queueing_before_it(record, program):
    loop = [*ONE_CORE, *program("phases.php", 100, 0, 60)]
    rivals = [subprocess.Popen(loop) for _ in range(2)]
    try:
        recording = record([*ONE_CORE, *program("compute_then_sleep.php")], interval="10ms")
    finally:
        for rival in rivals:
            rival.kill()
            rival.wait()
    # Half a tick of each turn would make it 0.25 s more.
    with statistically():
        assert recording.self_seconds("--time", "runnable")["usleep"] < json.loads(recording.output)["usleep"] + 0.13


@pytest.mark.statistical
def test_the_time_for_which_a_process_was_stopped_is_blocked(daemon, program):
    with subprocess.Popen(program("phases.php", 100, 0, 2.5), env=daemon.env()) as php:
        # The agent connects before the script begins.
        wait_until(lambda: any(row["frames"] for row in daemon.query("ps")["rows"]))
        php.send_signal(signal.SIGSTOP)
        time.sleep(1.5)
        php.send_signal(signal.SIGCONT)
    wait_until(lambda: daemon.query("status")["agents"] == 0)
    with statistically():
        assert 1.4 < daemon.query("top")["blocked_seconds"] < 2.2


@pytest.mark.usefixtures("either_sampler")
def test_a_wait_that_ends_during_a_stop_keeps_that_time(daemon, program):
    stops, seconds = 6, 0.6
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    with subprocess.Popen(program("answers_lines.php"), env=daemon.env(), **pipes) as php:
        for _ in range(stops):
            php.stdout.readline()
            time.sleep(0.05)
            php.send_signal(signal.SIGSTOP)
            time.sleep(seconds)
            php.stdin.write(b"\n")
            php.send_signal(signal.SIGCONT)
        php.communicate()
    wait_until(lambda: daemon.query("status")["agents"] == 0)
    totals = {row["name"]: row["total_seconds"] for row in daemon.query("top", "-n", "0")["rows"]}
    assert totals["fgets"] > stops * seconds
    assert totals["answer"] < seconds / 2


@pytest.mark.statistical
def test_time_that_a_cpu_quota_takes_away_is_runnable(record, program):
    with cpu_quota(0.3) as limited:
        sampled, counted = shares(record([*limited, *program("phases.php", 100, 0, 2)]))
    assert counted["cpu"] < 0.35
    with statistically():
        assert sampled["runnable"] == pytest.approx(1 - counted["cpu"], abs=0.08)
        assert sampled["blocked"] < 0.05
