"""The rules by which tests are repeated, skipped and put in a suite, tried on small made-up tests."""

import os
import shutil
import subprocess
import sys

import pytest

from harness.programs import ROOT

E2E = ROOT / "tests/e2e"
PRELUDE = """
import pathlib, subprocess, pytest
from threading import Thread
from harness.statistical import statistically

def attempt():
    with open("attempts", "a") as log:
        log.write(".")
    return len(pathlib.Path("attempts").read_text())

def check(condition):
    assert condition

@pytest.fixture
def crashes_once():
    yield
    assert pathlib.Path("attempts").read_text() != "."
"""


@pytest.fixture
def run(tmp_path):
    """Returns pytest's exit status, the number of attempts, and the summary's process."""
    for name in ["pytest.ini", "conftest.py"]:
        shutil.copy(E2E / name, tmp_path)

    def run_tests(source, **variables):
        (tmp_path / "test_made_up.py").write_text(PRELUDE + source)
        (tmp_path / "attempts").write_text("")
        env = {"PATH": os.environ["PATH"], "PYTHONPATH": E2E, **variables}
        options = {"cwd": tmp_path, "env": env, "capture_output": True, "text": True}
        status = subprocess.run([sys.executable, "-B", "-m", "pytest", "--junitxml=report.xml"], **options).returncode
        summary = subprocess.run([sys.executable, ROOT / "tests/summary.py", tmp_path], **options)
        return status, len((tmp_path / "attempts").read_text()), summary

    return run_tests


def marked(comparison, afterwards="pass", fixture="", mark="@pytest.mark.statistical"):
    lines = ["first = attempt() == 1", "with statistically():", f"    {comparison}", afterwards]
    return f"{mark}\ndef test_it({fixture}):\n" + "".join(f"    {line}\n" for line in lines)


def test_a_comparison_that_misses_once_is_repeated_and_listed(run):
    status, attempts, summary = run(marked("assert not first, 'by chance'"))
    assert (status, attempts) == (0, 2)
    assert "1 passed, 0 failed, 1 repeated, 0 skipped" in summary.stdout
    assert "test_it: by chance" in summary.stdout


def test_a_comparison_that_misses_twice_fails(run):
    status, attempts, summary = run(marked("assert False"))
    assert (status, attempts) == (1, 2)
    assert "0 passed, 1 failed, 1 repeated" in summary.stdout


@pytest.mark.parametrize(
    "source",
    [
        pytest.param("def test_it():\n    assert attempt() > 1", id="an ordinary test"),
        pytest.param("def test_it():\n    attempt(); t = Thread(target=check, args=[0]); t.start(); t.join()", id="a thread"),
        pytest.param(marked("assert not first", mark=""), id="no mark"),
        pytest.param(marked("assert not first", afterwards="assert not first"), id="a later assertion"),
        pytest.param(marked("check(not first)"), id="an assertion in a function that the block calls"),
        pytest.param(marked("assert 1 / (not first)"), id="an exception"),
        pytest.param(marked("assert not first", fixture="crashes_once"), id="a teardown"),
    ],
)
def test_no_other_failure_gets_a_second_chance(run, source):
    assert run(source)[:2] == (1, 1)


def test_a_skip_fails_where_its_reason_is_not_allowed(run):
    source = "def test_one(): pass\n@pytest.mark.needs('no-such-program')\ndef test_other(): attempt()"
    for allowed, status in [("", 0), ("corpus|no-such", 0), ("corpus", 1)]:
        _, attempts, summary = run(source, HOTFRAME_ALLOWED_SKIPS=allowed)
        assert (attempts, summary.returncode) == (0, status)
        assert "0 repeated, 1 skipped" in summary.stdout and "no-such-program is not installed" in summary.stdout


def test_a_test_is_in_the_suite_that_has_its_programs(run):
    source = "@pytest.mark.needs('sh')\ndef test_it(): attempt()"
    assert run(source, HOTFRAME_SUITE="everyday")[:2] == (0, 1)
    assert run(source, HOTFRAME_SUITE="extra")[:2] == (0, 0)
    assert run(source.replace("'sh'", "'java'"), HOTFRAME_SUITE="everyday")[:2] == (0, 0)


def test_an_everyday_test_may_not_run_a_program_of_the_extra_suite(run):
    assert run("def test_it(): subprocess.run(['true', '/usr/bin/java']); attempt()")[:2] == (1, 0)
