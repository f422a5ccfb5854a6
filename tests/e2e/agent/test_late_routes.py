"""Outside web requests too, a route that comes late gets all the samples."""

import subprocess

import pytest

from harness import wait_until


def test_a_script_and_a_job_keep_their_samples_until_they_are_named(daemon, program):
    started = [subprocess.Popen(program("named_late.php", kind), env=daemon.env(PERF_SERVICE=kind)) for kind in ("script", "job")]
    assert [php.wait() for php in started] == [0, 0]
    wait_until(lambda: daemon.query("top")["requests"] == 2)
    for service in "script", "job":
        asleep = ["top", "--service", service, "--focus", "before_the_name"]
        assert daemon.query(*asleep, "--route", "named")["total_seconds"] == daemon.query(*asleep)["total_seconds"]
        assert daemon.query(*asleep)["total_seconds"] == pytest.approx(1.2, abs=0.2)


def test_a_recording_has_such_a_script_as_one_timeline(record, program):
    recording = record(program("named_late.php", "script"))
    [request] = recording.query("requests")["rows"]
    spans = recording.query("request", request["id"])["spans"]
    assert request["route"] == "named"
    assert max(span["wall_seconds"] for span in spans if span["name"] == "before_the_name") > 1
