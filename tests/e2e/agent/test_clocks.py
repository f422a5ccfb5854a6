"""Samples add up to the thread's clocks, and the ticker is woken only where it is needed."""

import os
import subprocess
import time

import pytest

from harness import wait_until
from harness.engine import ONE_CORE, php_in
from harness.statistical import statistically


@pytest.mark.parametrize("pinned", [[], ONE_CORE], ids=["free", "one core"])
@pytest.mark.parametrize("microseconds", [100, 5000])
@pytest.mark.usefixtures("either_sampler")
def test_a_requests_samples_equal_its_clocks(record, program, pinned, microseconds):
    recording = record([*pinned, *program("bursts.php", microseconds, 0.8)], "10ms")
    [request], top = recording.query("requests")["rows"], recording.query("top", "--route", "bursts")
    lost = recording.query("top")["lost_seconds"]
    assert top["cpu_seconds"] == pytest.approx(request["cpu_seconds"], abs=0.0101 + lost)
    assert top["total_seconds"] == pytest.approx(request["wall_seconds"], abs=0.0201 + lost)


@pytest.mark.parametrize("interval", ["1ms", "10ms"])
@pytest.mark.statistical
def test_short_processes_that_sleep_show_no_more_cpu_than_they_use(daemon, interval):
    for _ in range(5):
        scripts = [subprocess.Popen(php_in("plain", "-r", "usleep(12000);"), env=daemon.env(interval)) for _ in range(8)]
        assert [script.wait() for script in scripts] == [0] * 8
    wait_until(lambda: daemon.query("status")["agents"] == 0)
    top = daemon.query("top", "--focus", "^usleep$")
    with statistically():
        assert top["cpu_seconds"] < 0.1 * top["total_seconds"]


def test_a_long_wait_takes_no_ticks_and_keeps_its_time(record, program):
    recording = record(program("wakings.php", "sleep", 1.2), "2ms")
    assert int(recording.output) < 30
    assert 1.19 < recording.self_seconds()["usleep"]


@pytest.mark.statistical
def test_a_thread_that_computes_has_few_ticks(record, program):
    # A thread that waits for a core needs every tick, so this one keeps its own if it may.
    first = ["chrt", "--fifo", "1"]
    may = len(os.sched_getaffinity(0)) > 1 and subprocess.run([*first, "true"], capture_output=True).returncode == 0
    recording = record([*(first if may else []), *program("wakings.php", "compute", 1)], "10ms")
    with statistically():
        assert int(recording.output) < 70


def test_a_wait_that_php_leaves_without_a_look_at_the_flag_does_not_get_the_next(daemon, program):
    with subprocess.Popen(program("echo_then_sleep.php"), env=daemon.env("5ms"), stdout=subprocess.PIPE) as php:
        php.stdout.read(1)
        time.sleep(0.2)
        php.communicate()
    wait_until(lambda: daemon.query("status")["agents"] == 0)
    own = {row["name"]: row["self_seconds"] for row in daemon.query("top")["rows"]}
    assert own["both"] > 0.1
    assert own["usleep"] > 0.4
