"""The gate and the machine's speed, with real PHP."""

import json
import os
import subprocess

import pytest
from harness import Daemon, hotframe, hotframe_json, wait_until
from harness.fake_agent import FakeAgent, batch
from harness.preload import Preload
from harness.programs import HOTFRAME, PHP, ROOT
from harness.statistical import statistically

PROGRAM = ROOT / "tests/workloads/regression.php"


def record(file, share, how):
    hotframe("record", "-o", file, "--", PHP, PROGRAM, "commonmark", 60, "script", share, 40, how)
    return file


@pytest.mark.statistical
@pytest.mark.parametrize("how", ["compute", "wait"])
def test_a_slowdown_spread_over_forty_functions_fails_and_equal_code_passes(tmp_path, how):
    base, same, slower = (record(tmp_path / str(n), share, how) for n, share in enumerate([0, 0, 0.5]))
    equal, grown = (
        subprocess.run([HOTFRAME, "diff", base, new, "--fail-over", "20%", "--json"], capture_output=True)
        for new in (same, slower)
    )
    answer = json.loads(grown.stdout)
    assert answer["speed"] == pytest.approx(answer["base"]["speed"] / answer["new"]["speed"], rel=0.25)
    assert not any(row["over"] for row in answer["rows"])
    # The program waits for half of its own run's time, so longer on a machine that has slowed down. Waits are not scaled back.
    added = 0.5 * answer["new"]["cpu_seconds"] / answer["base"]["cpu_seconds"] if how == "wait" else 0.5
    with statistically():
        assert (equal.returncode, grown.returncode) == (0, 3)
        assert answer["total"]["share"] == pytest.approx(added, abs=0.15)


def test_the_speed_is_measured_on_the_core_where_php_runs(tmp_path):
    """PHP waits until a thread of the recorder has come to its core, and fails after 20 seconds."""
    core = max(os.sched_getaffinity(0))
    script = f"""
        for ($end = time() + 20; time() < $end;)
            foreach (glob('/proc/' . $argv[1] . '/task/*/status') as $status)
                if (str_contains(file_get_contents($status), "Cpus_allowed_list:\\t{core}\\n") && ++$seen > 500) exit(0);
        exit(1);"""
    command = ["sh", "-c", f'exec taskset -c {core} "$@" $PPID', "sh", PHP, "-r", "$seen = 0;" + script]
    hotframe("record", "-o", tmp_path / "run", "--", *command)
    assert hotframe_json("diff", tmp_path / "run", tmp_path / "run")["base"]["speed"] > 0


def test_the_speed_meter_outlasts_failed_allocations_and_lets_the_daemon_stop(tmp_path):
    allocations = Preload(tmp_path, "failing_meter", 1)
    with allocations.under(Daemon()) as daemon:
        agent = FakeAgent(daemon)  # whose core the meter looks up
        wait_until(lambda: allocations.value > 3)
        agent.send(batch=batch())
        wait_until(lambda: daemon.query("top")["samples"] == 10)
        daemon.stop()
