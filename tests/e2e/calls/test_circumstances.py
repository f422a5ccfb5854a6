"""Calls are counted once, for the right code, whatever PHP or its process goes through."""

import os
import re
import signal
import subprocess
from collections import Counter
from pathlib import Path

import pytest
from called import PROGRAMS, Called, arguments_for, line_of, settings
from harness import EXTENSION, Daemon, php_command, wait_until
from harness.engine import MODES
from harness.fpm import BINARY, Fpm

SQLITE = "pdo sqlite3 pdo_sqlite"


def calls_in(daemon, member="calls"):
    sums = Counter()
    for row in daemon.query("calls", "-n", "0")["rows"]:
        sums[row["name"]] += row[member]
    return dict(+sums)


@pytest.mark.parametrize("mode", MODES)
def test_a_repeated_call_has_the_line_of_its_loop(tmp_path, mode):
    called = Called(tmp_path, "loops.php", SQLITE, mode=mode)
    rows = {row["name"].split()[-1]: row for row in called.query("calls", "--repeated", "-n", "0")["rows"]}
    marks = {name: name for name in "over_an_array over_an_iterator over_a_generator by_reference nested".split()}
    assert {rows[name]["caller"]["line"] for name in marks} == {line_of("loops.php", "caller")}
    marks |= {name: name for name in "counting until_empty in_an_object over_rows mapped in_each in_map".split()}
    marks["beside_another"] = "over_an_array"
    expected = {name: (100, "page", line_of("loops.php", mark)) for name, mark in marks.items()}
    nested = "outer_object inner_object outer_variable inner_variable around_a_counter".split()
    expected |= {name: (100, "nest", line_of("loops.php", name)) for name in nested}
    assert not rows.pop("in_doubt").get("loop")
    assert {name: (row["calls"], row["loop"]["name"], row["loop"]["line"]) for name, row in rows.items()} == expected


@pytest.mark.parametrize("mode", ["plain", "tracing"])
def test_far_more_calls_than_a_ring_holds_are_all_counted(tmp_path, mode):
    called = Called(tmp_path, "life.php", SQLITE, "many", mode=mode)
    assert called.sums() == {"[connect]": 1, "SELECT ? AS first": 150_000, "SELECT ? AS second": 150_000}


def test_an_extension_that_is_loaded_late_is_counted(tmp_path):
    assert Called(tmp_path, "loaded.php", "").sums() == {"[connect]": 1, "SELECT ?": 1}


def test_too_many_different_statements_are_counted_as_other(tmp_path):
    called = Called(tmp_path, "life.php", SQLITE, "flood")
    sums = called.sums()
    assert called.output == "done\n"
    assert sum(sums.values()) == 1 + 100_000 + 1
    assert sums["[other]"] > 50_000 and sums["SELECT ? AS column_a"] == 1
    called.check_that_nothing_has_leaked()


def test_a_call_inside_another_has_its_time_alone(tmp_path):
    called = Called(tmp_path, "life.php", SQLITE, "nested")
    seconds = called.sums("total_seconds")
    assert seconds["SELECT nap()"] >= 0.1
    assert seconds["SELECT nap()"] + seconds["SELECT ask()"] <= float(called.output)


def test_calls_that_overlap_in_fibers_count_their_time_once(tmp_path):
    called = Called(tmp_path, "life.php", SQLITE, "fibers")
    assert called.sums() == {"[connect]": 3, "SELECT pause() AS first": 1, "SELECT pause() AS second": 1}
    assert 0.05 <= sum(time for name, time in called.sums("total_seconds").items() if "pause" in name) <= float(called.output)
    assert not [stack for stack in called.stacks() if "usleep" in stack[:-1]]


def test_a_fatal_error_in_a_call_fails_it(tmp_path):
    called = Called(tmp_path, "life.php", SQLITE, "bailout", status=255)
    assert called.sums() == {"[connect]": 2, "SELECT stop()": 1, "SELECT ? AS afterwards": 1}
    assert called.sums("errors") == {"SELECT stop()": 1}
    called.check_that_the_output_is_as_without_the_agent()


def test_a_forked_child_counts_only_its_own_calls(tmp_path):
    called = Called(tmp_path, "life.php", SQLITE, "forked")
    assert called.sums() == {"[connect]": 2, "SELECT ? AS before_it": 1, "SELECT ? AS both_ask": 2}


def test_a_call_has_the_labels_of_its_time(tmp_path):
    called = Called(tmp_path, "life.php", SQLITE, "labelled")
    counts = [[row["calls"] for row in called.query("calls", "--label", f"tenant={name}")["rows"]] for name in "ab"]
    assert counts == [[2], [3]]


def test_the_calls_of_a_waiting_script_arrive_and_those_of_a_killed_one_too(daemon):
    command = php_command(*arguments_for("life.php", SQLITE, "hanging"))
    with subprocess.Popen(command, env=daemon.env(), stdin=subprocess.PIPE, stdout=subprocess.PIPE) as php:
        try:
            wait_until(lambda: calls_in(daemon).get("SELECT ? AS before_it") == 2, "the first calls")
            php.stdin.write(b"\n")
            php.stdin.flush()
            assert php.stdout.readline() == b"hanging\n"
        finally:
            php.kill()
    wait_until(lambda: "SELECT hang()" in calls_in(daemon), "the last call")
    expected = {"[connect]": 1, "SELECT ? AS before_it": 2, "SELECT ? AS just_before": 1, "SELECT hang()": 1}
    assert calls_in(daemon) == expected
    assert calls_in(daemon, "errors") == {"SELECT hang()": 1}


def ring_of(pid):
    [file] = {file.stat().st_ino: file for file in Path(f"/proc/{pid}/fd").iterdir() if "memfd:" in os.readlink(file)}.values()
    return file.read_bytes()


def serving(folder, daemon):
    if not BINARY.exists():
        pytest.skip("this PHP has no FPM")
    return Fpm(folder, [f"extension={EXTENSION}", *settings(SQLITE)], daemon.env(), {"www": "clear_env = no"})


def test_the_calls_of_a_killed_workers_requests_arrive_and_its_ring_has_no_value(daemon):
    with serving(daemon.folder / "fpm", daemon) as fpm:
        fpm.get(PROGRAMS / "page.php")
        wait_until(lambda: calls_in(daemon), "the first request")
        for _ in range(20):
            fpm.get(PROGRAMS / "page.php")
        [worker] = fpm.workers()
        ring = ring_of(worker)
        os.kill(worker, signal.SIGKILL)
        assert b"on_a_page" in ring and b"s3cret" not in ring
        wait_until(lambda: calls_in(daemon) == {"[connect]": 21, "SELECT ? AS on_a_page": 63}, "all the calls")


def test_code_that_takes_a_librarys_address_after_an_opcache_reset_is_the_applications_own(daemon):
    site = daemon.folder / "site"
    ini = [f"extension={EXTENSION}", *settings(SQLITE, "opcache"), "opcache.validate_timestamps=0"]
    if not BINARY.exists():
        pytest.skip("this PHP has no FPM")
    with Fpm(daemon.folder / "fpm", ini, daemon.env(), {"www": "clear_env = no"}) as fpm:
        # All else is equal, so opcache puts the second file where the first was.
        for folder, column in [("vendor/a/b", "first"), ("source/a/b", "other")]:
            (site / folder).mkdir(parents=True)
            (site / folder / "ask.php").write_text(f"<?php function ask() {{ (new PDO('sqlite::memory:'))->query('SELECT 1 AS {column}'); }}")
            (site / "index.php").write_text(f"<?php require __DIR__ . '/{folder}/ask.php'; function page() {{ ask(); }} page(); opcache_reset();")
            fpm.get(site / "index.php")
        wait_until(lambda: "SELECT ? AS other" in calls_in(daemon), "both requests")
    callers = {row["name"]: row["caller"]["name"] for row in daemon.query("calls", "-n", "0")["rows"]}
    assert (callers["SELECT ? AS first"], callers["SELECT ? AS other"]) == ("page", "ask")


def test_calls_that_are_dropped_for_want_of_a_daemon_are_still_counted():
    daemon = Daemon()
    try:
        with serving(daemon.folder / "fpm", daemon) as fpm:
            for _ in range(2500):
                fpm.get(PROGRAMS / "page.php")
            daemon.start()
            fpm.get(PROGRAMS / "page.php")
            wait_until(lambda: sum(calls_in(daemon).values()) == 4 * 2501, "all the calls")
            assert calls_in(daemon).keys() == {"[connect]", "SELECT ? AS on_a_page", "[other]"}
    finally:
        daemon.close()


def test_php_has_every_function_that_the_drivers_use():
    """The library is bound lazily, so a missing one would end PHP only when it is first called."""
    result = subprocess.run(php_command("-r", "echo phpversion('hotframe');"), env={**os.environ, "LD_BIND_NOW": "1"}, capture_output=True)
    assert re.fullmatch(rb"[\d.]+", result.stdout), result
