"""An answer says so if a daemon was away in its range."""

import time

import pytest

from harness import wait_until
from harness.fake_agent import MS, FakeAgent, batch

AWAY = "was away for"


def serve_a_request(daemon):
    request = {"number": 1, "context": 1, "wall_ns": 10 * MS, "method": b"GET", "status": 200}
    FakeAgent(daemon).send(batch=batch(route=b"cart", requests=[request])).finish()


def test_a_daemon_that_never_had_an_agent_missed_nothing(daemon):
    daemon.stop()
    daemon.start()
    assert daemon.query("top")["note"].startswith("there are no samples at all")
    serve_a_request(daemon)
    assert daemon.query("top")["note"] == ""


@pytest.mark.parametrize("end", ["stop", "kill"])
def test_every_answer_whose_range_touches_the_absence_tells_of_it(daemon, end):
    began = int(time.time())
    serve_a_request(daemon)
    wait_until(lambda: daemon.query("top")["requests"])
    getattr(daemon, end)()
    daemon.start()
    back = int(time.time())
    serve_a_request(daemon)

    for command in ["top"], ["tree"], ["routes"], ["requests"], ["callers", "work"], ["top", "--service", "none"]:
        assert daemon.query(*command)["note"].count(AWAY) == 1, command
    assert AWAY in daemon.run("top", "--service", "shop", "--route", "cart").stderr
    for elsewhere in ["--until", began - 2], ["--since", back + 1], ["--label", "host=another"]:
        assert AWAY not in daemon.query("top", *elsewhere)["note"], elsewhere
    # It is not known to be lost.
    assert daemon.query("top")["lost_seconds"] == 0 and daemon.query("status")["losses"] == []


def test_a_loss_under_no_route_is_told_of_for_each_route(daemon):
    serve_a_request(daemon)
    FakeAgent(daemon).send(batch=batch(losses=[{"cause": 1, "weight_ns": 2000 * MS, "requests": 3, "context": 1}])).finish()
    assert "3 requests were lost under no route" in daemon.query("top", "--route", "cart")["note"]
    assert daemon.query("top")["note"] == ""
