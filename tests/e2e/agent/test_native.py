"""PERF_NATIVE: on-CPU samples end in the machine code that was running."""

import json
import re
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from harness.engine import php_in
from harness.statistical import statistically


@pytest.fixture(autouse=True)
def native(monkeypatch, no_inherited_settings):
    monkeypatch.setenv("PERF_NATIVE", "1")


def parts(recording, *filters):
    top = recording.query("top", "--by", "engine", *filters)
    return Counter({row["name"]: row["self_seconds"] / top["total_seconds"] for row in top["rows"]})


@pytest.mark.parametrize(
    ("mode", "part", "code"),
    [
        ("plain", "PHP code in the engine", r"execute_ex|ZEND_\w+|php[\d.]*\+0x\w+"),
        ("tracing", "JIT code: trace", r"TRACE-\d+\$render\$\d+"),
        ("function", "JIT code: function", r"JIT\$render"),
    ],
    ids=["plain", "tracing", "function"],
)
@pytest.mark.statistical
def test_machine_code_is_named_under_the_function_that_ran_it(record, program, mode, part, code):
    recording = record(program("machine_code.php", 2, mode=mode))
    loop = recording.stacks("--time", "cpu", "--focus", "^render$")
    named = sum(w for stack, w in loop.items() if stack[-2] == "render" and re.fullmatch(code, stack[-1]))
    with statistically():
        assert named > 0.6 * loop.total()

    search = recording.stacks("--time", "cpu", "--focus", "^preg_match$")
    assert all(stack[1:3] == ("search", "preg_match") for stack in search)
    with statistically():
        assert sum(w for stack, w in search.items() if re.search("pcre|^match", stack[-1])) > 0.5 * search.total()

    found = parts(recording)
    assert sum(found.values()) == pytest.approx(1)
    for name in [part, "internal functions", "garbage collection", "compilation"]:
        with statistically():
            assert 0.12 < found[name] < 0.4, found


@pytest.mark.statistical
def test_without_native_samples_the_engine_and_the_jit_are_one_part(record, program):
    recording = record(program("machine_code.php", 0.5, mode="tracing"), PERF_NATIVE="off")
    with statistically():
        assert parts(recording, "--focus", "^render$")["PHP code, engine or JIT"] > 0.9


@pytest.mark.parametrize(("setting", "stays"), [("0", False), ("0x10", True)])
def test_a_perf_map_stays_only_if_the_user_asked_for_it(daemon, setting, stays):
    command = php_in("tracing", f"-dopcache.jit_debug={setting}", "-r", "echo getmypid();")
    perf_map = Path(f"/tmp/perf-{subprocess.check_output(command, env=daemon.env(), text=True)}.map")
    assert perf_map.exists() == stays
    perf_map.unlink(missing_ok=True)


@pytest.mark.statistical
def test_waiting_and_computing_are_each_counted_once(record, program):
    recording = record(program("phases.php", 20, 20, 2))
    top, kernel = recording.query("top"), json.loads(recording.output)
    with statistically():
        assert top["total_seconds"] == pytest.approx(kernel["wall"], rel=0.1)
        assert top["cpu_seconds"] == pytest.approx(kernel["cpu"], abs=0.1)
    blocked = recording.stacks("--time", "blocked")
    with statistically():
        assert sum(w for stack, w in blocked.items() if stack[-1] == "usleep") > 0.95 * blocked.total()
