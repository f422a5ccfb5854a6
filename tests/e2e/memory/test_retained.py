"""What was allocated and is still alive."""

import subprocess
import time
from statistics import mean

import pytest

from harness import wait_until
from harness.engine import php_in
from harness.fake_agent import FakeAgent, batch

MIB = 1 << 20


def retained(source, *options):
    """The first row of each name."""
    rows = {}
    for row in source.query("top", "--measure", "retained", *options)["rows"]:
        rows.setdefault(row["name"], row)
    return rows


@pytest.mark.parametrize("seconds", [0, 2.3], ids=["short", "over several seconds"])
def test_a_script_shows_what_it_had_at_its_end(record, seconds):
    rows = retained(record("keeps.php", seconds))
    assert (rows["inStatic"]["total_bytes"], rows["inStatic"]["total_blocks"]) == (16 * MIB, 1)
    # PHP frees this one before it tells any extension of the end.
    assert rows["inObject"]["total_bytes"] == pytest.approx(8 * MIB, rel=0.3)
    assert "freed" not in rows


def test_a_workers_leak_comes_first_under_default_settings(record):
    recording = record("worker.php", 300, ini=["memory_limit=1G"], interval="10ms", PERF_MEMORY="")
    rows = retained(recording)
    assert next(iter(rows)) == "leak"
    assert next(iter(retained(recording, "--by", "route"))) == "Leak"
    assert retained(recording, "--route", "Leak")["leak"]["self_bytes_per_request"] is None


def test_blocks_that_are_freed_unseen_do_not_look_like_a_leak(record):
    """Half of the jobs are watched. The cache has 4 MiB, and all that has been through it 250."""
    rows = retained(record("worker.php", 100, ini=["memory_limit=1G"], PERF_MEMORY="50%"))
    assert rows.get("renewCache", {"total_bytes": 0})["total_bytes"] < 16 * MIB
    assert rows.get("garbage", {"total_bytes": 0})["total_bytes"] < 8 * MIB
    assert rows["leak"]["total_bytes"] > 30 * MIB


@pytest.mark.parametrize("way", ["objects that change", "strings that move", "strings just like the garbage"])
def test_a_leak_is_found_whatever_happens_to_its_blocks_in_unwatched_time(record, way):
    """A run is so short that it has few samples: it finds 93% of the leak, give or take 9. The mean of eight is within 3."""
    found = []
    for _ in range(8):
        recording = record("changes.php", way, 2000, ini=["memory_limit=1G"], interval="1m", PERF_MEMORY="10%")
        leaked, heap = retained(recording, "--by", "function")["leak"]["total_bytes"], int(recording.output)
        assert leaked < heap + MIB
        found.append(leaked / heap)
    assert mean(found) > 0.7


def test_a_cache_of_identical_entries_is_not_overrated(record):
    """It has 32 MiB. Were each of its entries counted for the unwatched time too, it would come to 100."""
    rows = retained(record("changes.php", "none", 10240, ini=["memory_limit=1G"], interval="1m", PERF_MEMORY="10%"))
    assert 10 * MIB < rows["renewCache"]["total_bytes"] < 70 * MIB


def test_a_large_block_for_each_job_is_found_at_once_and_diff_shows_what_grew(daemon):
    code = """
        function syncCatalog() { return str_repeat('x', 2000000 + count($GLOBALS['seen'])); }
        for ($seen = []; $line = fgets(STDIN);) {
            hotframe_begin('Job');
            for ($i = 0; $i < (int) $line; $i++) $seen[] = syncCatalog();
            hotframe_end();
        }"""
    pipe = {"stdin": subprocess.PIPE, "text": True, "bufsize": 1}
    with subprocess.Popen(php_in("plain", "-r", code), env=daemon.env("10ms"), **pipe) as worker:

        def grow(blocks, to):
            print(blocks, file=worker.stdin)

            def second_with_all():
                print("0 ", file=worker.stdin)
                now = int(time.time())
                for second in range(now - 3, now):
                    row = retained(daemon, "--since", second, "--until", second + 1).get("syncCatalog")
                    if row and row["total_bytes"] == to * 489 * 4096:
                        return f"{second}..{second + 1}"

            return wait_until(second_with_all, f"a level of {to} blocks")

        before, after = grow(4, to=4), grow(36, to=40)
    diff = daemon.query("diff", "--measure", "retained", before, after)
    assert diff["per"] == "total"
    assert (diff["rows"][0]["name"], diff["rows"][0]["change_bytes"]) == ("syncCatalog", 36 * 489 * 4096)
    assert "\nmore " in daemon.run("diff", "--measure", "retained", before, after).stdout


def test_a_level_is_right_in_any_part_of_the_time_for_which_it_held(daemon):
    start = int(time.time()) - 60
    samples = [{"weight_ns": 700, "ticks": 1, "stack": 2, "context": 1}]
    measured = [{"name": b"held", "unit": 1, "level_seconds": 10, "samples": samples}]
    FakeAgent(daemon).send(batch=batch(samples=[], measured=measured, time=start * 10**9)).send(batch=batch(ms=5)).finish()
    for since, until in [(start, start + 1), (start + 3, start + 7), (start - 600, start + 600)]:
        assert daemon.query("top", "--measure", "held", "--since", since, "--until", until)["total_bytes"] == 700
