"""A request keeps its samples until it ends, and is counted even if it never does."""

import os
import signal
import time
from pathlib import Path

import pytest

from harness import fastcgi, wait_until

SCRIPT = Path(__file__).parent / "spans.php"


def seconds_in(daemon, function, *filters):
    return daemon.query("top", "--focus", f"^{function}$", *filters)["total_seconds"]


@pytest.mark.parametrize(("path", "route"), [("/late", "/named"), ("/gone", "[not found]")])
def test_a_route_that_comes_late_gets_all_the_samples(daemon, start_fpm, counted, path, route):
    start_fpm().get(SCRIPT, path)
    routes = counted(1)
    assert routes.keys() == {route}
    assert seconds_in(daemon, "before_the_name", "--route", route) == seconds_in(daemon, "before_the_name") > 1.4


def test_a_request_that_fpm_kills_is_counted_as_failed_and_kept(daemon, start_fpm, counted):
    fpm = start_fpm({"www": "request_terminate_timeout = 2s"})
    with pytest.raises(ConnectionError):
        fpm.get(SCRIPT, "/stuck", "www")
    assert counted(1)["/stuck"]["errors"] == 1
    [request] = daemon.query("requests")["rows"]
    assert (request["outcome"], request["status"], request["method"]) == ("killed", 0, "GET")
    assert request["wall_seconds"] >= 1.9
    assert [span["name"] for span in daemon.query("request", request["id"])["spans"]][-2:] == ["stuck", "sleep"]
    assert " killed " in daemon.run("requests").stdout
    top = daemon.query("top", "--route", "/stuck")
    # It took no ticks in that wait, and had delivered none of it for over a second.
    assert top["total_seconds"] == pytest.approx(request["wall_seconds"], rel=0.1)


def test_a_stuck_request_shows_while_it_runs_and_a_restart_of_the_daemon_does_not_kill_it(daemon, start_fpm, counted):
    fpm = start_fpm()
    with fpm.connect() as connection:
        connection.send(fastcgi.encode(SCRIPT, "/stuck"))
        wait_until(lambda: seconds_in(daemon, "stuck") > 4)
        daemon.stop()
        daemon.start()
        wait_until(lambda: daemon.query("status")["counters"]["samples"] > 0)
        assert daemon.query("top")["requests"] == 0
        os.kill(fpm.workers()[0], signal.SIGKILL)
    assert counted(1)["/stuck"]["errors"] == 1


def test_a_slow_request_that_ended_is_not_taken_for_killed(daemon, start_fpm):
    fpm = start_fpm()
    for _ in range(3):
        fpm.get(SCRIPT, "/slow")
        time.sleep(0.1)  # less than the collector would have waited, in most rounds
        [worker] = fpm.workers()
        os.kill(worker, signal.SIGKILL)
        wait_until(lambda: daemon.query("status")["agents"] == 0 and set(fpm.workers()) - {worker})
    assert [row["outcome"] for row in daemon.query("requests")["rows"]] == ["ok"] * 3


def test_slow_requests_do_not_displace_failed_ones(daemon, start_fpm, counted):
    fpm = start_fpm()
    for uri in ["/mixed?fail"] * 4 + ["/mixed"] * 60:
        fpm.get(SCRIPT, uri)
    counted(64)
    daemon.stop()
    daemon.start()
    assert [row["outcome"] for row in daemon.query("requests", "-n", "0")["rows"]].count("error") == 4
