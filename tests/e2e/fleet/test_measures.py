"""A new measure is one row that an agent declares. The wire, the store, forwarding and every answer follow."""

import sqlite3
from contextlib import closing

import pytest
from fleet_support import Central
from harness import Daemon, measures, wait_until
from harness.fake_agent import FakeAgent, batch
from harness.programs import hotframe_json


def measures_in_hours(daemon):
    daemon.query("status")
    found = set()
    for path in daemon.store.glob("hours/*.db"):
        with closing(sqlite3.connect(path)) as hour:
            if hour.execute("PRAGMA user_version").fetchone() != (0,):
                found |= {name for (name,) in hour.execute("SELECT measure FROM blocks")}
    return found


def test_a_declared_measure_reaches_every_answer_of_a_host_and_of_its_central_daemon(tmp_path):
    with Central() as central, Daemon("--host", "web1", "--forward", central.url) as host:
        level_range = measures.produce_all(host)
        measures.check_answers(host, level_range, tmp_path)
        wait_until(lambda: measures_in_hours(central) == {b"time", b"copied", b"retries", b"held"}, "compaction")
        pprof = measures.check_answers(central, level_range, tmp_path)
    assert hotframe_json("top", "-i", pprof, "--measure", "copied")["total_bytes"] == 4_008_192


def declare(daemon, name, unit=measures.BYTES, **options):
    samples = [{"weight_ns": 5, "ticks": 1, "stack": 1, "context": 1}]
    sent = batch(measured=[{"name": name, "unit": unit, "samples": samples}], **options)
    return FakeAgent(daemon).send(batch=sent)


@pytest.mark.parametrize("name", [b"time", b"", b"Bad Name"])
def test_a_measure_cannot_pose_as_time_or_have_an_odd_name(name):
    with Daemon() as daemon:
        declare(daemon, name).wait_for_close()
        assert daemon.query("top")["total_seconds"] == 0
        assert "a measure's name is not allowed" in daemon.log()


def test_one_user_has_sixteen_measures_at_most():
    with Daemon() as daemon:
        for number in range(16):
            declare(daemon, b"m%d" % number).finish()
        declare(daemon, b"one_more").wait_for_close()
        assert daemon.query("top", "--measure", "m15")["total_bytes"] == 5
        assert daemon.query("top", "--measure", "one_more")["rows"] == []


def test_one_name_for_two_units_is_not_added_up():
    with Daemon() as daemon:
        declare(daemon, b"size", measures.BYTES, service=b"a").finish()
        declare(daemon, b"size", measures.COUNT, service=b"b").finish()
        assert "mean different things" in daemon.run("top", "--measure", "size", status=2).stderr
        assert daemon.query("top", "--measure", "size", "--service", "b")["total_count"] == 5
