"""Divides the tests between the everyday suite and the extra one, by the programs that they need.

HOTFRAME_SUITE=everyday or HOTFRAME_SUITE=extra runs only that suite.
"""

import os
import sys

import pytest

from harness.programs import find_program

# What build.sh installs only for the extra suite.
EXTRA_PROGRAMS = {
    *["java", "javac", "jsc", "go", "promtool", "valgrind", "callgrind_annotate", "chromium"],
    *["clickhouse-server", "make-packages", "lintian", "actionlint", "firefox-esr"],
}
EXTRA_FOLDERS = {"calls", "clickhouse", "frameworks", "install", "workers"}

NOTHING_IN_THE_SUITE = pytest.StashKey[bool]()

_running_suite = None


def needed_programs(item):
    return [program for mark in item.iter_markers("needs") for program in mark.args]


def suite_of(item):
    is_extra = item.path.parent.name in EXTRA_FOLDERS or EXTRA_PROGRAMS.intersection(needed_programs(item))
    return "extra" if is_extra else "everyday"


def refuse_extra_programs(event, arguments):
    """An everyday test must also fail on a machine that happens to have what it should not use."""
    if event == "subprocess.Popen" and _running_suite == "everyday":
        for name in EXTRA_PROGRAMS.intersection(os.path.basename(os.fsdecode(word)) for word in arguments[1]):
            pytest.fail(f'the everyday suite has no {name}: give this test @pytest.mark.needs("{name}")')


def pytest_configure():
    sys.addaudithook(refuse_extra_programs)


def pytest_collection_modifyitems(config, items):
    wanted = os.environ.get("HOTFRAME_SUITE")
    if not wanted:
        return
    if wanted not in ("everyday", "extra"):
        raise pytest.UsageError(f'HOTFRAME_SUITE is "{wanted}", but it takes everyday or extra')
    others = [item for item in items if suite_of(item) != wanted]
    config.stash[NOTHING_IN_THE_SUITE] = bool(others) and others == items
    config.hook.pytest_deselected(items=others)
    items[:] = [item for item in items if suite_of(item) == wanted]


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    global _running_suite
    _running_suite = suite_of(item)
    for program in needed_programs(item):
        if not find_program(program):
            item.add_marker(pytest.mark.skip(reason=f"{program} is not installed"))


def pytest_sessionfinish(session, exitstatus):
    """A file whose tests are all in the other suite has not failed."""
    if exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED and session.config.stash.get(NOTHING_IN_THE_SUITE, False):
        session.exitstatus = pytest.ExitCode.OK
