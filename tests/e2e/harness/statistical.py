"""Gives a comparison of sampled figures a second chance, and gives nothing else one.

    @pytest.mark.statistical
    def test_sleep_gets_its_time(record):
        recording = record(...)
        assert recording.output == "done"
        with statistically():
            assert recording.self_seconds()["sleep"] == pytest.approx(1, abs=0.1)

Samples are taken by the clock, and a virtual machine can stand still. When a comparison in such a
block misses, the test goes on to its end. It is run again only if all its other assertions and the
teardown of its fixtures pass.
"""

import pytest
from _pytest.runner import runtestprotocol

ONLY_FAILURE = pytest.StashKey[AssertionError]()

# Those of the marked test that is running, if one is.
_misses: list[AssertionError] | None = None


class statistically:
    """Covers the `assert` statements that stand in the block, and not those in functions that it calls."""

    def __enter__(self):
        if _misses is None:
            pytest.fail("statistically() is for the body of a test with @pytest.mark.statistical")

    def __exit__(self, kind, error, traceback):
        is_miss = kind is AssertionError and traceback.tb_next is None
        if is_miss:
            _misses.append(error)
        return is_miss


@pytest.hookimpl(hookwrapper=True)
def pytest_pyfunc_call(pyfuncitem):
    global _misses
    _misses = misses = [] if pyfuncitem.get_closest_marker("statistical") else None
    outcome = yield
    _misses = None
    if misses and not outcome.excinfo:
        pyfuncitem.stash[ONLY_FAILURE] = misses[0]


@pytest.hookimpl(trylast=True)
def pytest_runtest_call(item):
    if ONLY_FAILURE in item.stash:
        raise item.stash[ONLY_FAILURE]


def pytest_runtest_protocol(item, nextitem):
    if not item.get_closest_marker("statistical"):
        return None
    item.ihook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
    reports = runtestprotocol(item, log=False, nextitem=nextitem)
    if ONLY_FAILURE in item.stash and reports[-1].passed:
        item.user_properties.append(("repeated", str(item.stash[ONLY_FAILURE]).partition("\n")[0]))
        del item.stash[ONLY_FAILURE]
        reports = runtestprotocol(item, log=False, nextitem=nextitem)
    for report in reports:
        item.ihook.pytest_runtest_logreport(report=report)
    item.ihook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)
    return True


def pytest_terminal_summary(terminalreporter):
    for report in terminalreporter.getreports("passed") + terminalreporter.getreports("failed"):
        if report.when == "call" and (miss := dict(report.user_properties).get("repeated")):
            terminalreporter.line(f"REPEATED {report.nodeid} - {miss}")
