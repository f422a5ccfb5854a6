"""What someone on call asks about requests."""

import fcntl
import os
import signal
import subprocess

import pytest

from harness import fastcgi, wait_until
from harness.statistical import statistically


@pytest.mark.statistical
def test_a_request_has_its_id_method_route_status_times_and_memory(start_fpm, site, counted, daemon):
    fpm = start_fpm(PERF_REQUEST_ID="X-Request-Id", PERF_ROUTES="/blog/{slug}")
    fpm.get(site, "/blog/hello?do=missing", method="POST", HTTP_X_REQUEST_ID="first")
    fpm.get(site, "/users/42?do=both", HTTP_X_REQUEST_ID="second")
    fpm.get(site, "/?do=fatal")
    fpm.get(site, "/cart/7?do=named")
    routes = counted(4)
    assert routes.keys() == {"/blog/{slug}?do=missing", "/users/{number}?do=both", "/?do=fatal", "checkout"}
    named = daemon.query("top", "--route", "checkout")

    requests = {row["id"]: row for row in daemon.query("requests")["rows"]}
    assert (requests["first"]["method"], requests["first"]["status"]) == ("POST", 404)
    assert 5_000_000 < requests["first"]["peak_memory_bytes"] < 7_000_000
    assert requests["second"]["wall_seconds"] > 0.1
    assert 0.01 < requests["second"]["cpu_seconds"] < requests["second"]["wall_seconds"] - 0.055
    assert routes["/?do=fatal"]["errors"] == 1

    spans = daemon.query("request", "second")["spans"]
    steps = [span["name"] for span in spans if span["depth"] == 1 and span["wall_seconds"] > 0.004]
    with statistically():
        assert named["total_seconds"] > 0.015
        assert [step for step in steps if step in ("compute", "wait")] == ["compute", "wait", "compute"]


def test_nothing_else_of_a_request_crosses_the_socket(start_fpm, site, counted, daemon, tmp_path):
    fpm = start_fpm()
    worker = int(fpm.get(site).body)
    counted(1)
    trace = tmp_path / "trace"
    command = ["strace", "-f", "-s", "100000", "-e", "sendto,sendmsg", "-o", trace, "-p", str(worker)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as tracer:
        if "attached" not in tracer.stderr.readline():
            pytest.skip("this user may not trace the worker")
        headers = {"HTTP_COOKIE": "s=secret", "HTTP_AUTHORIZATION": "secret", "HTTP_X_REQUEST_ID": "a secret"}
        fpm.get(site, "/visible;id=secret?do=compute&password=secret", **headers)
        counted(2)
        tracer.terminate()
    assert "visible" in trace.read_text()
    assert "secret" not in trace.read_text()


@pytest.mark.statistical
def test_requests_shorter_than_the_interval_are_sampled_in_proportion(start_fpm, site, counted, daemon):
    with start_fpm(interval="3ms").connect() as connection:
        for _ in range(1000):
            for uri in ["/short?do=wait&ms=0.3", "/long?do=wait&ms=1.5"]:
                connection.send(fastcgi.encode(site, uri))
                connection.receive()
    for route, row in counted(2000).items():
        sampled = daemon.query("top", "--route", route)["total_seconds"]
        with statistically():
            assert sampled == pytest.approx(row["wall_seconds"], rel=0.3)


@pytest.mark.parametrize(
    ("call", "state"), [("fread", "blocked"), ("flock", "blocked"), ("preg_match", "cpu")]
)
def test_a_stuck_worker_shows_in_ps_dump_and_top(start_fpm, site, daemon, call, state):
    fpm = start_fpm()
    [worker] = wait_until(fpm.workers)
    source = (site.parent / "work.php").read_text().splitlines()
    line = 1 + next(n for n, text in enumerate(source) if text.endswith(f"// {call}"))
    with open(site) as lock, fpm.connect() as connection:
        fcntl.flock(lock, fcntl.LOCK_EX)
        connection.send(fastcgi.encode(site, f"/?do=stuck&in={call}&file={site}"))
        try:
            wait_until(lambda: daemon.query("top", "--focus", call, "--time", state)["total_seconds"] > 1)
            wait_until(lambda: daemon.query("ps")["rows"][0]["state"] == state)
            [process] = daemon.query("ps")["rows"]
            dump = daemon.run("dump", worker).stdout
        finally:
            os.kill(worker, signal.SIGKILL)
    assert (process["pid"], process["route"], process["function"]) == (worker, "/?do=stuck", call)
    assert process["age_seconds"] > 1
    assert dump.index(call) < dump.index(f"work.php:{line}") < dump.rindex("index.php:")


def test_one_service_is_paused_and_resumed_without_a_restart(start_fpm, site, counted, daemon):
    fpm = start_fpm({"shop": "", "blog": ""})
    for pool in ["shop", "blog"]:
        fpm.get(site, "/before", pool)
    counted(2)

    daemon.run("pause", "--service", "shop")
    daemon.query("ps")  # answered after the pause was read
    for pool in ["shop", "blog"]:
        fpm.get(site, "/during?do=compute", pool)
    counted(3)
    daemon.run("resume", "--service", "shop")
    daemon.query("ps")
    fpm.get(site, "/after?do=compute&ms=100", "shop")

    assert counted(2, "--service", "shop").keys() == {"/before", "/after?do=compute"}
    assert daemon.query("top", "--service", "shop")["total_seconds"] > 0.08
