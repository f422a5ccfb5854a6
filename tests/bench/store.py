"""What the store takes in bytes and in time, for a busy host.

Filling it takes some minutes. With --folder it is kept, and a later run only asks it.
"""

import argparse
import contextlib
import json
import shutil
import sqlite3
import subprocess
import tempfile
import time
from pathlib import Path

from figures import median_and_range, print_table
from harness import Daemon
from harness.programs import BUILD

HOUR = 3600
HOST_SECONDS = HOUR + 148


def costs(*words: object) -> dict:
    return json.loads(subprocess.check_output([BUILD / "bin/store_costs", *map(str, words)]))


def bytes_at(store: Path, hour: int, now: int, resolution: int) -> list[int]:
    """The size of one hour's file once the clock says `now`, and of its stacks at that resolution."""
    name = time.strftime("hours/%Y-%m-%dT%HZ.db", time.gmtime(hour))
    stacks = "SELECT sum(length(content)) FROM blocks JOIN contents USING (id) WHERE kind = 3 AND resolution = ?"
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "hours").mkdir()
        shutil.copy(store / name, Path(folder) / name)
        costs("age", folder, now)
        with contextlib.closing(sqlite3.connect(Path(folder) / name)) as database:
            return [(Path(folder) / name).stat().st_size, *database.execute(stacks, [resolution]).fetchone()]


def fill(store: Path, earlier: int, seconds: int) -> dict:
    """Its times are tomorrow's, so that a daemon leaves it as it is: as a live store would be."""
    notes = store.with_suffix(".json")
    if not notes.exists():
        shutil.rmtree(store, ignore_errors=True)
        full = (int(time.time()) // HOUR + 22) * HOUR
        figures = costs("host", store, full - earlier, full, full + seconds)
        notes.write_text(json.dumps({**figures, "full": full, "end": full + seconds}))
    return json.loads(notes.read_text())


def time_queries(store: Path, end: int, queries: list[tuple[str, int]], runs: int) -> None:
    rows = []
    with Daemon() as daemon:
        daemon.stop()
        shutil.rmtree(daemon.store)
        shutil.copytree(store, daemon.store)
        daemon.start()
        times: list[list[float]] = [[] for _ in queries]
        for _ in range(runs):
            answers = []
            for own, (query, seconds) in zip(times, queries):
                start = time.perf_counter()
                answers.append(daemon.query(*query.split(), *(["--since", end - seconds] if seconds else [])))
                own.append((time.perf_counter() - start) * 1e3)
    for (query, seconds), own, answer in zip(queries, times, answers):
        samples = f"{answer['samples']:,}" if "samples" in answer else ""
        span = f"{round(seconds / HOUR)} h" if seconds > 0 else "none, as the baseline"
        rows.append([f"`{query}`", span, samples, median_and_range(own, 0)])
    print_table(["Command", "Range", "Samples", "Milliseconds"], rows)


def shape() -> None:
    rows = []
    for samples in (9_692, 384_000):
        found = costs("shape", samples)
        once = f"{found['once'] / found['stacks']:.0%}"
        rows.append([samples, found["functions"], found["stacks"], once, f"{found['depth']:.0f}"])
    print_table(["Samples", "Functions", "Stacks", "Seen once", "Mean depth"], rows)


def host(folder: Path, runs: int) -> None:
    store = folder / "host"
    found = fill(store, 23 * HOUR, HOST_SECONDS)
    rate, hour = 6400, found["full"]
    sizes = [["Sealed segments", f"{found['segment_bytes'] / (4 * rate):.2f}", ""]]
    for name, age, resolution in (("Minutes, with their hour", 2 * HOUR, 60), ("Hours", 50 * HOUR, HOUR)):
        sizes.append([name, *(f"{size / (HOUR * rate):.2f}" for size in bytes_at(store, hour, hour + age, resolution))])
    print_table(["Kept as", "Bytes a sample", "Of those, the samples and their stacks"], sizes)
    shares = [f"{found[work]:.1%}" for work in ("append", "maintain")]
    print_table(["Share of a core for appending", "For compaction"], [shares])
    queries = [("ps", 0), ("top", HOUR), ("top --focus ::getB", HOUR), ("top --by line", HOUR), ("routes", HOUR)]
    time_queries(store, found["end"], [*queries, ("top", 24 * HOUR - 600)], runs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path)
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    shape()
    with tempfile.TemporaryDirectory() as scratch:
        host(options.folder or Path(scratch), options.runs)


if __name__ == "__main__":
    main()
