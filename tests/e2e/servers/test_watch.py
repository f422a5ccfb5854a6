"""hotframe watch, on a pool whose usual interval is far longer than its requests."""

import contextlib
import json
import signal
import subprocess

import pytest

from harness import fastcgi, hotframe_json, wait_until
from harness.fake_agent import FakeAgent, batch
from harness.programs import HOTFRAME
from harness.statistical import statistically


@pytest.fixture
def marked(site):
    return site.with_name("marked.php")


@pytest.fixture
def fpm(start_fpm, marked, counted):
    pool = start_fpm(interval="10s")
    pool.get(marked, "/first")
    counted(1)
    return pool


@contextlib.contextmanager
def watching(daemon, *arguments):
    command = [HOTFRAME, "watch", "--server", daemon.query_socket, "--json", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as watch:
        try:
            assert any("watching for" in line for line in watch.stderr)
            daemon.query("ps")  # an agent that answers has heard of the watch
            yield watch
        finally:
            watch.kill()


def rows_of(watch):
    output, log = watch.communicate(timeout=60)
    assert watch.returncode == 0, log
    return json.loads(output)["rows"]


def ticks_on(daemon, route):
    return daemon.query("top", "--route", route)["samples"]


@pytest.mark.parametrize("route, uri", [("/checkout", "/checkout?ms=30"), ("/pay/{id}", "/x?ms=30&route=/pay/{id}")])
def test_the_next_requests_of_a_route_are_sampled_finely_with_their_memory(fpm, marked, counted, daemon, tmp_path, route, uri):
    recording = tmp_path / "watch.hotframe"
    with watching(daemon, "--route", route, "--count", 3, "-o", recording) as watch:
        for n in range(4):
            fpm.get(marked, "/other?ms=30")
            fpm.get(marked, uri, HTTP_X_REQUEST_ID=f"r{n}")
        assert sorted(row["id"] for row in rows_of(watch)) == ["r0", "r1", "r2"]
    top = hotframe_json("top", "-i", recording)
    assert top["requests"] == 3 and top["samples"] > 60
    assert {"md5", "usleep"} <= {row["name"] for row in top["rows"]}
    allocated = {row["name"]: row for row in hotframe_json("top", "-i", recording, "--measure", "allocated")["rows"]}
    assert 25e6 < allocated["hoard"]["total_bytes"] < 450e6  # of about 175 MB
    assert "usleep" in [span["name"] for span in daemon.query("request", "r1")["spans"]]

    # Neither other routes nor later requests pay for it.
    counted(9)
    daemon.query("ps")
    before = ticks_on(daemon, route)
    fpm.get(marked, uri)
    counted(10)
    assert ticks_on(daemon, "/other") + ticks_on(daemon, route) - before < 30


@pytest.mark.parametrize("name, header", [("mine", "HTTP_X_REQUEST_ID"), ("7" * 32, "HTTP_TRACEPARENT")])
def test_one_request_is_picked_out_by_its_id_or_its_trace(fpm, marked, daemon, name, header):
    with watching(daemon, "--id", name) as watch:
        fpm.get(marked, "/cart?ms=1", HTTP_X_REQUEST_ID="theirs")
        fpm.get(marked, "/cart?ms=30", **{header: name if name == "mine" else f"00-{name}-{'8' * 16}-01"})
        (row,) = rows_of(watch)
    assert name in (row["id"], row["trace_id"])
    assert {"md5", "usleep"} <= {span["name"] for span in daemon.query("request", name)["spans"]}


def test_it_ends_by_itself_at_ctrl_c_and_when_another_begins(fpm, marked, counted, daemon):
    with watching(daemon, "--for", "1h") as replaced:
        assert "no such request came" in daemon.run("watch", "--for", "10ms", status=1).stderr
        assert "another was begun" in replaced.communicate(timeout=60)[1]
    fpm.get(marked, "/late?ms=50")
    counted(2)
    assert ticks_on(daemon, "/late") < 10

    with watching(daemon, "--for", "1h") as watch:
        fpm.get(marked, "/only")
        watch.send_signal(signal.SIGINT)
        assert [row["route"] for row in rows_of(watch)] == ["/only"]
    assert "--count" in daemon.run("watch", "--count", 1001, status=2).stderr


@pytest.mark.statistical
def test_a_new_worker_joins_in_its_first_request(start_fpm, marked, daemon):
    pool = start_fpm(interval="10ms")
    with watching(daemon, "--id", "first") as watch:
        pool.get(marked, "/?ms=300", HTTP_X_REQUEST_ID="first")
        rows_of(watch)
    with statistically():
        assert ticks_on(daemon, "/") > 100


def test_a_request_that_is_under_way_at_its_end_is_waited_for(fpm, site, daemon, tmp_path):
    (hold := tmp_path / "hold").touch()
    with watching(daemon, "--for", "1h") as watch, fpm.connect() as connection:
        connection.send(fastcgi.encode(site, f"/?do=named-late&file={hold}"))
        wait_until(lambda: daemon.query("ps")["rows"][0]["route"])
        watch.send_signal(signal.SIGINT)
        assert "under way" in watch.stderr.readline()
        hold.unlink()
        assert [row["route"] for row in rows_of(watch)] == ["checkout"]


@pytest.mark.parametrize("route, uri", [("/", "/?ms=1"), ("/{number}/cart", "/7/cart?ms=1")])
def test_a_route_without_a_fixed_start_leaves_other_paths_alone(fpm, marked, daemon, route, uri):
    with watching(daemon, "--route", route, "--count", 1) as watch:
        fpm.get(marked, "/other?ms=50")
        fpm.get(marked, uri)
        assert [row["route"] for row in rows_of(watch)] == [route]
    assert ticks_on(daemon, "/other") < 10


def test_it_says_so_if_its_request_was_sampled_as_usual(daemon):
    with watching(daemon, "--id", "old") as watch:
        FakeAgent(daemon).send(batch=batch(requests=[{"number": 1, "context": 1, "id": b"old"}])).finish()
        assert "1 request had only the usual interval" in watch.communicate(timeout=60)[1]


def test_it_ends_with_the_daemon(fpm, marked, counted, daemon):
    with watching(daemon, "--for", "1h"):
        daemon.stop()
    daemon.start()
    wait_until(lambda: fpm.get(marked) and daemon.query("status")["agents"], "the worker")
    fpm.get(marked, "/late?ms=50")
    wait_until(lambda: daemon.query("routes", "--route", "/late")["rows"])
    assert ticks_on(daemon, "/late") < 10


def test_the_budget_slows_it(start_fpm, marked, daemon):
    pool = start_fpm(interval="100ms", PERF_BUDGET="0.1%")
    pool.get(marked)
    with watching(daemon, "--route", "/busy", "--count", 1000, "--for", "1h"):
        wait_until(lambda: pool.get(marked, "/busy?ms=30") and daemon.query("status")["slowed_agents"])
        pool.get(marked, "/busy?ms=100", HTTP_X_REQUEST_ID="slowed")
        wait_until(lambda: "slowed" in daemon.run("requests").stdout)
    steps = [span["wall_seconds"] for span in daemon.query("request", "slowed")["spans"]]
    assert all(round(seconds * 1000) % 2 == 0 for seconds in steps)
