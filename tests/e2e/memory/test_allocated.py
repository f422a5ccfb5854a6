"""What was allocated, in bytes and in blocks."""

import gzip
import json
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

import pytest

from harness import hotframe, hotframe_json, wait_until
from harness.allocations import compare_allocations
from harness.engine import LIBRARIES, ONE_CORE, Recording, old_kernel, php_in
from harness.overlap import overlap
from harness.statistical import statistically


def rows_of(recording, *options):
    return {row["name"]: row for row in recording.query("top", "--measure", "allocated", *options)["rows"]}


def found_of_known(recording):
    known = sum(size for size, _ in json.loads(recording.output).values())
    return recording.query("top", "--measure", "allocated")["total_bytes"] / known


def test_known_allocations_get_their_bytes_blocks_and_lines(record, line_of):
    recording = record("known.php", 6000)
    rows, known = rows_of(recording), json.loads(recording.output)
    # Each has at least 60 samples, and the error of those is smaller than that of random ones.
    for name, (size, blocks) in known.items():
        assert rows[name]["total_bytes"] == pytest.approx(size, rel=0.45), name
        assert blocks is None or rows[name]["total_bytes"] / rows[name]["total_blocks"] == pytest.approx(size / blocks, rel=0.01)
    assert sum(rows[name]["total_bytes"] for name in known) == pytest.approx(sum(size for size, _ in known.values()), rel=0.05)
    # The interpreter does not save its position before this allocation.
    lines = recording.query("lines", "small", "--measure", "allocated")["rows"]
    assert [row["line"] for row in lines if row["self_bytes"] > 0] == [line_of("known.php", "small")]
    assert "BLOCKS" in hotframe("top", "--measure", "allocated", "-i", recording.path).stdout


def test_a_share_of_the_time_is_scaled_back(record):
    """Each of the 10,000 jobs is watched or not by itself."""
    whole, part = (
        record("worker.php", 240, ini=["memory_limit=1G"], PERF_MEMORY=share).query("top", "--measure", "allocated")
        for share in ["on", "25%"]
    )
    assert part["total_bytes"] == pytest.approx(whole["total_bytes"], rel=0.3)


@pytest.mark.statistical
@pytest.mark.parametrize(("mode", "kernel", "spread"), [("plain", nullcontext, 2), ("plain", old_kernel, 2), ("tracing", nullcontext, 6)])
def test_the_slowdown_from_watching_does_not_lower_the_total(record, mode, kernel, spread):
    """Uncorrected, it takes 14% off this loop's bytes, and 45% under the JIT. The draws leave a deviation of at most `spread`
    over the root of the samples: 1% and 3%, where the system allows this interval."""
    found, samples = [], 0
    for _ in range(6):
        with kernel():
            recording = record("known.php", 25_000, mode=mode, interval="200us", PERF_MEMORY="20%")
        found.append(found_of_known(recording))
        samples += recording.query("top")["samples"]
    with statistically():
        assert mean(found) == pytest.approx(1, abs=3 * spread / samples**0.5)


@pytest.mark.statistical
@pytest.mark.parametrize("kind", ["down", "array", "generator", "file", "property", "queue", "rows", "appends", "stopwatch", "jobs"])
def test_nor_does_it_in_other_kinds_of_loop_or_in_jobs(record, kind):
    """An estimate of the slowdown would leave out 15% with some builds of PHP. A run's deviation is up to 3%.
    Of 160 jobs 40 are drawn, give or take one."""
    whole, *parts = (
        record("loops.php", kind, 16_000, 100, PERF_MEMORY=share).query("top", "--measure", "allocated")["total_bytes"]
        for share in ["on", *["25%"] * 4]
    )
    with statistically():
        assert mean(parts) == pytest.approx(whole, rel=0.05)


@pytest.mark.statistical
def test_nor_does_it_on_a_shared_core_without_a_cpu_timer(programs):
    """The ticks then come by the wall clock, three times as often as the thread has used an interval. A run's deviation is 5%."""
    command = [*ONE_CORE, *php_in("plain", programs / "loops.php", "appends", 32_000)]

    def allocated(share):
        with TemporaryDirectory() as folder:
            recording = Recording(Path(folder), command, "10ms", PERF_MEMORY=share)
            return recording.query("top", "--measure", "allocated")["total_bytes"]

    whole = allocated("on")
    with old_kernel(), ThreadPoolExecutor(3) as pool:
        parts = list(pool.map(allocated, ["25%"] * 9))
    with statistically():
        assert mean(parts) == pytest.approx(whole, rel=0.06)


@pytest.mark.parametrize("mode", ["plain", "tracing"])
def test_the_search_for_a_loops_progress_bears_stale_values(record, mode):
    recording = record("stale_values.php", mode=mode, interval="100us", PERF_MEMORY="50%", PERF_BUDGET="off")
    assert recording.output == "40"
    assert recording.query("top", "--measure", "allocated")["total_bytes"] > 0


def test_a_job_is_watched_whole_or_not_at_all(record):
    """Each of the 40 lasts for many ticks."""
    rows = rows_of(record("loops.php", "jobs", 16_000, PERF_MEMORY="25%"), "--by", "label:job", "-n", "0")
    assert len([job for job in map(str, range(40)) if job in rows]) == pytest.approx(10, abs=2)


def test_a_script_that_is_not_interrupted_is_watched_for_a_share_of_its_time_too(record, tmp_path):
    """One coin for all of it would give nothing or twice as much. A hundred leave a deviation of 14%.
    An extension that is loaded on the way makes no difference."""
    (tmp_path / "load.php").write_text("<?php extension_loaded('calendar') || @dl('calendar');")
    recording = record("known.php", 40_000, mode="tracing", ini=[f"auto_prepend_file={tmp_path}/load.php"], PERF_MEMORY="50%")
    assert found_of_known(recording) == pytest.approx(1, rel=0.7)


def test_record_has_a_switch_for_all_of_it_and_pprof_has_the_usual_types(tmp_path, programs):
    path, exported = tmp_path / "all.hotframe", tmp_path / "heap.pb.gz"
    hotframe("record", "--memory", "-o", path, "--", *php_in("plain", programs / "keeps.php", 0))
    for measure, stem in [("allocated", "alloc"), ("retained", "inuse")]:
        top = hotframe_json("top", "-i", path, "--measure", measure, "-n", "0")
        hotframe("export", "--format", "pprof", "--measure", measure, "-i", path, "-o", exported)
        assert gzip.decompress(exported.read_bytes()).count(f"{stem}_".encode()) == 2
        # An export has what was lost as a frame.
        whole = top["total_bytes"] + top["lost_bytes"]
        assert hotframe_json("top", "-i", exported)["total_bytes"] == whole > 20e6
        assert hotframe_json("top", "-i", exported, "--measure", f"{stem}_space")["total_bytes"] == whole
        blocks = hotframe_json("top", "-i", exported, "--measure", f"{stem}_objects")["total_count"]
        assert blocks == sum(row["self_blocks"] for row in top["rows"]) > 1000


def test_huge_blocks_are_seen_whatever_the_share(record):
    rows = rows_of(record("keeps.php", 0, PERF_MEMORY="0.0001%"))
    assert rows["inStatic"]["total_bytes"] == pytest.approx(16 << 20, abs=16384)


def test_memory_does_not_count_as_time_or_towards_the_machines_speed(record):
    recording = record("known.php", 2000)
    side = recording.query("diff", "service=known.php", "service=known.php")["base"]
    assert side["total_seconds"] < 60 and side["speed"] > 0


def test_off_is_off(record):
    assert rows_of(record("keeps.php", 0, PERF_MEMORY="off")) == {}


def test_a_forked_child_samples_its_own(daemon, programs):
    code = f"if (!function_exists('pcntl_fork')) exit(3); pcntl_fork() ? pcntl_wait($status) : require '{programs}/keeps.php';"
    result = subprocess.run(php_in("plain", "-r", code, 0), env=daemon.env(PERF_MEMORY="on"))
    if result.returncode == 3:
        pytest.skip("this PHP has no pcntl")
    rows = {row["name"]: row for row in daemon.query("top", "--measure", "allocated")["rows"]}
    assert rows["inObject"]["total_bytes"] == pytest.approx(8 << 20, rel=0.3)


@pytest.mark.parametrize("library", LIBRARIES)
def test_a_real_library_is_as_near_to_a_count_of_every_allocation_as_samples_can_be(library):
    rounds = {"php-parser": 30, "commonmark": 120, "twig": 1000}[library]
    exact, sampled, ideal, samples = compare_allocations(library, "opcache", rounds, counted_rounds=1)
    assert samples > 300
    assert sampled.total() == pytest.approx(exact.total(), rel=0.05)
    # tests/bench/memory_cost.py takes enough samples for a tighter bound.
    assert overlap(exact, sampled, 1) > overlap(exact, ideal, 1) - 0.12


def test_what_is_lost_for_want_of_a_daemon_is_counted_in_bytes_and_in_blocks(daemon):
    """Each sample has a stack of 400 frames, so some hundred of them fill the ring."""
    code = """
        function deep($depth) { return $depth ? deep($depth - 1) : strlen(str_repeat('x', 1000000 + $depth)); }
        for ($i = 0; $i < 1500; $i++) { deep(400); usleep(500); }
        echo "\\n";
        fgets(STDIN);"""
    daemon.stop()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(php_in("plain", "-r", code), env=daemon.env("1m", PERF_MEMORY="on"), **pipes) as php:
        php.stdout.readline()
        daemon.start()
        wait_until(lambda: daemon.query("status")["agents"], "the agent")
    wait_until(lambda: daemon.query("status")["agents"] == 0, "its end")
    size, blocks = (daemon.query("top", "--measure", measure) for measure in ["allocated", "allocations"])
    assert size["lost_bytes"] > 0 and blocks["lost_count"] > 0
    assert size["total_bytes"] + size["lost_bytes"] == pytest.approx(1500 * 1e6, rel=0.2)
    assert blocks["lost_count"] >= size["lost_bytes"] / 1.1e6
