"""Forks, execs, signals and the ways in which a script can die."""

import re
import subprocess
import time

import pytest

from harness import wait_until
from harness.engine import has_extension, php_in
from harness.statistical import statistically

needs_pcntl = pytest.mark.skipif(not has_extension("pcntl"), reason="this PHP has no pcntl")


def reported(recording):
    """The seconds that the program says it spent in each function."""
    pairs = re.findall(r"^(\w+) ([\d.]+)$", recording.output, re.MULTILINE)
    return {name: float(seconds) for name, seconds in pairs}


def sampled(recording, names):
    rows = recording.query("top", "-n", "0")["rows"]
    return {row["name"]: row["total_seconds"] for row in rows if row["name"] in names}


@pytest.mark.parametrize("mode", ["plain", "tracing"])
@pytest.mark.parametrize(
    ("scenario", "functions"),
    [
        pytest.param("fork", "before in_parent in_child in_grandchild", marks=needs_pcntl),
        pytest.param("exec", "before after_failure in_child", marks=needs_pcntl),
        pytest.param("signals", "before", marks=needs_pcntl),
        ("proc_open", "before in_child in_parent"),
    ],
)
@pytest.mark.usefixtures("either_sampler")
@pytest.mark.statistical
def test_all_the_time_is_sampled_exactly_once(record, program, scenario, functions, mode):
    recording = record(program("process_life.php", scenario, mode=mode))
    expected = reported(recording)
    assert expected.keys() == set(functions.split())
    with statistically():
        assert sampled(recording, expected) == pytest.approx(expected, rel=0.1)
    assert "may be missing" not in recording.errors


@needs_pcntl
def test_a_child_keeps_the_route_and_labels_but_the_request_counts_once(record, program):
    recording = record(program("process_life.php", "fork"))
    assert [row["requests"] for row in recording.query("routes")["rows"]] == [1]
    stacks = recording.stacks("--route", "job", "--label", "tenant=a")
    assert any("in_grandchild" in stack for stack in stacks)


@pytest.mark.parametrize("mode", ["plain", "tracing"])
@pytest.mark.parametrize(
    ("scenario", "message"),
    [
        ("timeout", "Maximum execution time"),
        ("fatal", "Cannot redeclare"),
        ("memory", "Allowed memory size"),
        ("fatal_in_gc", "Allowed memory size"),
    ],
)
@pytest.mark.usefixtures("either_sampler")
@pytest.mark.statistical
def test_a_dying_script_is_sampled_to_its_end(record, program, scenario, message, mode):
    recording = record(program("process_life.php", scenario, mode=mode), "200us", status=255)
    assert message in recording.output
    expected = reported(recording)
    assert expected.keys() == {"before", "at_shutdown"}
    with statistically():
        assert sampled(recording, expected) == pytest.approx(expected, rel=0.1)
    stacks = recording.stacks("--focus", "at_shutdown")
    assert not any("[compile]" in stack or "[gc]" in stack for stack in stacks)


@pytest.mark.parametrize("main", ["function linger() {}", "eval('function linger() {}');"], ids=["no frame", "a frame"])
def test_what_runs_after_the_compilers_fatal_error_is_not_taken_for_compiling(record, tmp_path, main):
    (tmp_path / "main.php").write_text(f"<?php {main}")
    (tmp_path / "before.php").write_text("<?php function linger() { usleep(50_000); } register_shutdown_function('linger');")
    command = php_in("plain", f"-dauto_prepend_file={tmp_path}/before.php", tmp_path / "main.php")
    stacks = record(command, status=255).stacks("--focus", "linger")
    assert stacks and not any("[compile]" in stack for stack in stacks)


@pytest.mark.statistical
def test_a_killed_process_loses_at_most_its_last_second(daemon, program):
    with subprocess.Popen(program("timed.php", 60), env=daemon.env()) as php:
        wait_until(lambda: daemon.query("status")["agents"])
        started = time.monotonic()
        wait_until(lambda: daemon.query("top")["total_seconds"] > 1.5)
        ran = time.monotonic() - started
        php.kill()
    wait_until(lambda: daemon.query("status")["counters"]["ended_without_goodbye"] == 1)
    with statistically():
        assert daemon.query("top")["total_seconds"] > ran - 1
