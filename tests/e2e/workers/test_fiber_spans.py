"""Fibers have their own spans and labels, also on an event loop.

HOTFRAME_AMP names a file that loads a real Amp 3, whose drivers then need the extensions ev, event and uv.
"""

import os
import subprocess

import pytest
from served import PROGRAMS, check_wait, functions, options, outcomes, routes, statements

from harness import BUILD, php_command, wait_until
from harness.engine import MODES, Recording


def record(folder, program, *arguments, mode="plain", ini=(), **variables):
    command = php_command(*options(mode), *(f"-d{line}" for line in ini), PROGRAMS / program, *arguments)
    recording = Recording(folder, command, **variables)
    assert recording.output == "done\n"
    return recording


@pytest.mark.parametrize("mode", MODES)
def test_jobs_that_take_turns_each_have_their_own_time_and_wait_in_between(tmp_path, mode):
    jobs = record(tmp_path, "fibers.php", "turns", mode=mode)
    assert outcomes(jobs) == {"baking": (1, 0), "brewing": (1, 0)}
    for route, work in [("baking", "bake"), ("brewing", "brew")]:
        for filters in [("--route", route), ("--label", f"kind={route}", "--label", "shop=corner")]:
            found = functions(jobs, *filters)
            assert {"bake", "brew", "usleep"} & set(found) == {work}
            assert statements(jobs, *filters) == {route: 5}
        # While the other computes for 80 ms or more, and the script sleeps for 50.
        check_wait(jobs, route, "Fiber::suspend", 0.12)
        row = routes(jobs)[route]
        assert row["cpu_seconds"] + 0.12 <= row["wall_seconds"] >= 0.22


def test_a_fibers_labels_stay_in_it(tmp_path):
    script = record(tmp_path, "fibers.php", "labels")
    assert outcomes(script) == {"whole": (1, 0)}
    assert statements(script, "--route", "whole") == {"inside": 1, "outside": 2}
    assert statements(script, "--label", "oven=hot") == {"inside": 1}
    assert {"bake", "brew"} & set(functions(script, "--label", "oven=hot")) == {"bake"}


def test_a_fibers_request_ends_with_it(tmp_path):
    script = record(tmp_path, "fibers.php", "endings")
    assert outcomes(script) == {"returns": (1, 0), "throws": (1, 1), "dropped": (1, 1), "abandoned": (1, 1)}
    assert [route for route in routes(script) if statements(script, "--route", route)] == []
    assert statements(script) == {"afterwards": 1}


def test_a_request_that_waits_in_a_killed_process_counts_as_lost(daemon):
    with subprocess.Popen(php_command(PROGRAMS / "fibers.php", "stuck"), env=daemon.env()) as php:
        try:
            wait_until(lambda: "sleep" in functions(daemon), "samples of the sleep")
        finally:
            php.kill()
    assert wait_until(lambda: daemon.query("routes")["lost_requests"], "the loss") == 1


def test_a_switch_inside_the_compiler_leaves_no_mark(tmp_path):
    baking = [stack for stack in record(tmp_path, "fibers.php", "compiling").stacks() if "bake" in stack]
    assert baking and not [stack for stack in baking if "[compile]" in stack]


@pytest.mark.parametrize(
    "driver, wait, mode",
    [
        ("StreamSelect", "usleep", "plain"),
        ("StreamSelect", "usleep", "tracing"),
        ("Ev", "EvLoop::run", "plain"),
        ("Event", "EventBase::loop", "function"),
        ("Uv", "uv_run", "tracing"),
    ],
)
def test_an_event_loops_tasks_inherit_their_request_and_its_wait_is_idle(tmp_path, driver, wait, mode):
    amp = os.environ.get("HOTFRAME_AMP")
    extension = driver.lower() if amp else BUILD / "lib/event_loops_stand_in.so"
    ini = [f"extension={extension}"] if wait != "usleep" else []
    driver = rf"Revolt\EventLoop\Driver\{driver}Driver"
    loop = record(tmp_path, "amp.php", amp or PROGRAMS / "revolt.php", mode=mode, ini=ini, REVOLT_DRIVER=driver)
    assert outcomes(loop) == {"baking": (1, 0), "brewing": (1, 0)}
    assert statements(loop, "--route", "baking") == {"child": 1}
    assert statements(loop, "--route", "brewing") == {}
    baking = functions(loop, "--route", "baking")
    assert {"bake", "brew"} & set(baking) == {"bake"}
    assert routes(loop)["baking"]["wall_seconds"] >= 0.2 and r"Amp\delay" in baking
    assert functions(loop, "--time", "blocked").get(wait, 0) < 0.1
