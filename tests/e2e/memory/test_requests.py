"""Each request's and job's own memory, and what is kept of one that hits the limit."""

import re
from pathlib import Path

import pytest

from harness import EXTENSION, PHP, wait_until
from harness.engine import ask_php
from harness.fpm import Fpm

MIB = 1 << 20
LIMIT = "memory_limit=40M"


def only_request(source):
    [row] = source.query("requests")["rows"]
    return source.query("request", row["id"])


def grown_in(request, function):
    return sum(row["bytes"] for row in request["heap_growth"] if function in [frame["name"] for frame in row["frames"]])


def test_each_job_has_its_own_peak_and_growth(record):
    recording = record("jobs.php", PERF_MEMORY="")
    jobs = {row["route"]: recording.query("request", row["id"]) for row in recording.query("requests")["rows"]}
    in_mib = {route: (job["peak_memory_bytes"] // MIB, round(job["memory_growth_bytes"] / MIB)) for route, job in jobs.items()}
    assert in_mib == {"Spike": (20, 0), "Keep": (4, 4), "Innocent": (4, 0)}


@pytest.mark.parametrize("mode", ["plain", "function", "tracing"])
def test_the_stack_that_asked_is_kept_with_the_growth_and_the_objects(record, line_of, mode):
    """None of the time is watched, and no tick falls."""
    request = only_request(record("limit.php", "at once", ini=[LIMIT], mode=mode, interval="1m", status=255, PERF_MEMORY="0.0001%"))
    assert request["outcome"] == "out_of_memory"
    asked = request["denied"]
    assert [frame["name"] for frame in asked["frames"]] == ["asks", "limit.php"]
    assert mode != "plain" or asked["frames"][0]["line"] == line_of("limit.php", "asks")
    assert asked["bytes"] == pytest.approx(24 * MIB, abs=8192)
    assert grown_in(request, "str_repeat") == pytest.approx(12 * MIB, abs=8192)
    assert grown_in(request, "loadRows") >= 8 * MIB
    assert [(row["name"], row["count"]) for row in request["objects"]] == [("Row", 100000)]


def test_a_built_in_function_that_is_refused_its_memory_is_found(record):
    asked = only_request(record("limit.php", "refused", ini=[LIMIT], status=255, PERF_MEMORY=""))["denied"]
    assert (asked["caller"]["name"], asked["bytes"] // MIB) == ("repeats", 1024)


def test_a_process_that_php_ends_at_once_is_explained_too(record):
    """Later releases do that past twice the limit."""
    status = 137 if ask_php("echo ini_get('memory_hard_limit_percent') !== false;") else 255
    request = only_request(record("limit.php", "far past", ini=["memory_limit=64M"], status=status, PERF_MEMORY=""))
    binary = Path(PHP).read_bytes()
    if b"memory_hard_limit_percent" in binary and b"zend_on_hard_exit" not in binary:
        # A few, such as 8.4.27, call _exit without telling any extension.
        assert request["outcome"] == "killed"
        return
    assert request["outcome"] == "out_of_memory"
    assert request["denied"]["frames"][0]["name"] == "asks"
    assert request["objects"][0]["count"] == 100000


@pytest.mark.parametrize("mode", ["plain", "tracing"])
def test_a_long_job_has_the_heaps_size_over_time(record, mode):
    sizes = [point["bytes"] for point in only_request(record("steps.php", mode=mode))["heap"]]
    # A tick may fall while the three blocks are being freed.
    assert re.fullmatch("0*1232?1?0+", "".join(str(size // (4 * MIB)) for size in sizes))


def test_a_web_request_is_explained_each_time_although_php_keeps_its_chunks(daemon, programs, own_fpm):
    with Fpm(daemon.folder / "fpm", [f"extension={EXTENSION}", LIMIT], daemon.env("10ms"), {"www": ""}) as fpm:
        for _ in range(4):
            fpm.get(programs / "limit.php", "/export?way=bit+by+bit")
    wait_until(lambda: len(daemon.query("requests")["rows"]) == 4, "the requests")
    for row in daemon.query("requests", "--outcome", "out_of_memory")["rows"]:
        request = daemon.query("request", row["id"])
        assert "exportRows" in [frame["name"] for frame in request["denied"]["frames"]]
        assert grown_in(request, "exportRows") > 16 * MIB
        assert sum(row["bytes"] for row in request["heap_growth"]) == pytest.approx(40 * MIB, abs=2 * MIB)


def test_a_workers_first_report_tells_what_has_filled_the_chunks_that_it_kept(daemon, programs, own_fpm):
    with Fpm(daemon.folder / "fpm", [f"extension={EXTENSION}", LIMIT], daemon.env("10ms"), {"www": ""}) as fpm:
        for way in ["within"] * 4 + ["bit+by+bit"]:
            fpm.get(programs / "limit.php", f"/export?way={way}")
    [row] = wait_until(lambda: daemon.query("requests", "--outcome", "out_of_memory")["rows"], "the request")
    request = daemon.query("request", row["id"])
    assert grown_in(request, "[reused]") <= 3 * MIB
    assert grown_in(request, "exportRows") > 16 * MIB
    assert sum(row["bytes"] for row in request["heap_growth"]) == pytest.approx(40 * MIB, abs=2 * MIB)
