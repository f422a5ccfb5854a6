"""What the store takes in bytes and in time, for a host with 64 busy workers.

Filling it takes some minutes. With --folder it is kept, and a later run only asks it. With --released,
the folder of an earlier release's programs, those are asked the same about an hour of the same samples.

The samples are generated with MediaWiki's shape: new stacks keep appearing as the number of samples to the power 0.7.
An hour and a half are made sample by sample, and the days before are copies of the first hour. Copies spare a tree the
second pass that it may need after a deploy. They show what an estimate costs, but not how close it is.
"""

import argparse
import contextlib
import json
import re
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
import urllib.error
import urllib.parse
import urllib.request
from pathlib import Path

from figures import median_and_range, print_table
from harness import Daemon, free_port
from harness.programs import BUILD

HOUR = 3600
RATE = 6400
# So that a range of whole hours cuts through two files.
WIKI_SECONDS = HOUR + 1948
RANGES = (HOUR, 24 * HOUR, 14 * 24 * HOUR)
ROUTE = "&route=" + urllib.parse.quote("/index.php?action=0")
WITHOUT_DIGESTS = ["top?by=package", "flame?time=cpu", "diff?at="]
# Tomorrow's, so that a daemon leaves the store as it is: as a live one would be.
START = (int(time.time()) // HOUR + 20) * HOUR


def costs(*words: object) -> dict:
    return json.loads(subprocess.check_output([BUILD / "bin/store_costs", *map(str, words)]))


def hour_file(store: Path, hour: int) -> Path:
    return store / time.strftime("hours/%Y-%m-%dT%HZ.db", time.gmtime(hour))


def run_sql(path: Path, script: str) -> None:
    with contextlib.closing(sqlite3.connect(path, isolation_level=None)) as database:
        database.executescript(script)


def filled(store: Path, kind: str, seconds: int) -> dict:
    notes = store.with_suffix(".json")
    if not notes.exists():
        shutil.rmtree(store, ignore_errors=True)
        notes.write_text(json.dumps({**costs(kind, store, START, START + seconds), "start": START}))
    return json.loads(notes.read_text())


def aged(store: Path, hour: int, age: int, folder: Path) -> Path:
    """A copy of one hour's file, as it is that long after its start."""
    (folder / "hours").mkdir(parents=True)
    shutil.copy(hour_file(store, hour), hour_file(folder, hour))
    costs("age", folder, hour + age)
    return hour_file(folder, hour)


def repeat_hour(source: Path, hour: int, store: Path, to: int, times: int = 1) -> None:
    """The copy's totals count that many times."""
    shutil.copy(source, hour_file(store, to))
    costs("move", hour_file(store, to), to - hour, times)
    moved = lambda *columns: ", ".join(f"{column} = {column} + {to - hour}" for column in columns)
    run_sql(
        hour_file(store, to),
        f"UPDATE state SET {moved('start', 'seconds_from', 'minutes_from')};"
        f"UPDATE blocks SET {moved('start', 'first_second', 'last_second')};",
    )


def repeat_minutes(path: Path, minutes: int) -> None:
    """Fills an hour with copies of its first minutes, which are as yet not rolled up."""
    script = "DELETE FROM contents WHERE id IN (SELECT id FROM blocks WHERE resolution <> 60);"
    script += "DELETE FROM blocks WHERE resolution <> 60; UPDATE blocks SET parent = 0;"
    for copy in range(1, 60 // minutes):
        ids, later = f"id + {copy * 10_000}", copy * minutes * 60
        script += f"""
            INSERT INTO blocks SELECT {ids}, 0, kind, 60, start + {later}, first_second + {later},
                last_second + {later}, stored, service, host, user, measure FROM blocks WHERE id < 10000;
            INSERT INTO contents SELECT {ids}, content FROM contents WHERE id < 10000;
            INSERT INTO digests SELECT {ids}, contexts, functions, crown, lines FROM digests WHERE id < 10000;"""
    run_sql(path, script)


def link_blocks(path: Path, times: int) -> None:
    """Lists each stack block that often. Views give all of those the same bytes."""
    script = ""
    for copy in range(1, times):
        script += f"""INSERT INTO blocks SELECT id + {copy * 10_000}, parent, kind, resolution, start, first_second, last_second,
            stored, service, host, user, measure FROM blocks WHERE id < 10000 AND kind = 3;"""
    for table, columns in [("contents", "content"), ("digests", "contexts, functions, crown, lines")]:
        script += f"""ALTER TABLE {table} RENAME TO real_{table};
            CREATE VIEW {table} AS SELECT b.id AS id, b.id AS rowid, {columns} FROM blocks b JOIN real_{table} r ON r.id = b.id % 10000;"""
    run_sql(path, f"BEGIN; {script} COMMIT;")


def as_released(source: Path, scratch: Path) -> Path:
    """Blocks have not changed, so without what format 3 adds an hour is of format 2, but for its kept requests."""
    store = Path(tempfile.mkdtemp(dir=scratch))
    (store / "hours").mkdir()
    for path in sorted(source.glob("hours/*.db"))[-2:]:
        shutil.copy(path, store / "hours")
    for path in store.glob("hours/*.db"):
        run_sql(path, "DROP TRIGGER digest_goes; ALTER TABLE blocks DROP COLUMN measure;")
        run_sql(path, "DROP TABLE digests; DROP TABLE route_digests; DROP TABLE request_dictionary;")
        run_sql(path, "PRAGMA user_version = 2")
    return store


def ask(port: int, question: str, since: int, until: int) -> tuple[float | None, dict]:
    """Milliseconds until the whole answer has come, or None if the question is refused."""
    start = time.perf_counter()
    try:
        address = f"http://127.0.0.1:{port}/api/v1/{question}{'&' if '?' in question else '?'}"
        body = urllib.request.urlopen(f"{address}since={since}&until={until}").read()
    except urllib.error.HTTPError as error:
        return None, json.load(error)
    return (time.perf_counter() - start) * 1e3, json.loads(body)


def peak_mib(daemon: Daemon) -> int:
    status = Path(f"/proc/{daemon.process.pid}/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) >> 10


def describe_time(times: list[float], answer: dict) -> str:
    share = answer.get("estimated_from")
    return median_and_range(times, 0) + (f", from {share:.2%}" if share else "")


def time_questions(store: Path, program: Path, end: int, questions: list[tuple[str, int]], runs: int) -> list[str]:
    """Each question gets a daemon of its own, whose peak memory is then that question's."""
    cells = []
    for question, seconds in questions:
        port = free_port()
        daemon = Daemon("--listen", f"127.0.0.1:{port}", "--retention", "30d", "--max-size", "100GB")
        daemon.command[0], daemon.command[daemon.command.index(daemon.store)] = program, store
        with daemon:
            if "function=" in question:
                hottest = ask(port, "top?limit=1", end - HOUR, end)[1]["rows"][0]
                question = question.replace("function=", "function=" + urllib.parse.quote(hottest["name"]))
            # A diff is of the range's two halves.
            question = question.replace("?at=", f"?window={seconds // 2}s&at={end - seconds // 2}")
            first, answer = ask(port, question, end - seconds, end)
            times = [first]
            while first and len(times) < runs and sum(times) < 2500:
                times.append(ask(port, question, end - seconds, end)[0])
            cells.append(f"{describe_time(times, answer) if first else 'refused'}, {peak_mib(daemon)} MiB")
            print(question, seconds // HOUR, cells[-1], file=sys.stderr)
    return cells


def compare(store: Path, end: int, questions: list[tuple[str, int]], scratch: Path, options: argparse.Namespace) -> None:
    questions = [each for each in questions if re.search(options.only, f"{each[0]} {each[1] // HOUR} h")]
    questions.sort(key=lambda each: each[1])
    columns = [time_questions(store, BUILD / "bin/hotframed", end, questions, options.runs)]
    if options.released:
        store = as_released(store, scratch)
        # Over longer ranges it takes a minute to refuse each.
        short = [each for each in questions if each[1] == HOUR]
        columns.append(time_questions(store, options.released / "hotframed", end, short, 1) + [""] * len(questions))
    rows = [[f"`{question}`", f"{seconds // HOUR} h", *cells] for (question, seconds), *cells in zip(questions, *columns)]
    print_table(["Question", "Range", "Milliseconds", "Released"][: 2 + len(columns)], rows)


def questions_about(seconds: int, filters: str = "") -> list[tuple[str, int]]:
    asked = ["top?by=function", "flame?time=wall", "top?by=line", "lines?function=", "callers?function=", "tree?min=1%25"]
    return [(question + filters, seconds) for question in asked]


def estimated(questions: list[str]) -> list[tuple[str, int]]:
    return [(question + "&estimate=1", RANGES[-1]) for question in questions]


def shape() -> None:
    rows = []
    for samples in (9_692, 384_000):
        found = costs("shape", samples)
        once = f"{found['once'] / found['stacks']:.0%}"
        rows.append([samples, found["functions"], found["stacks"], once, f"{found['depth']:.0f}"])
    print_table(["Samples", "Functions", "Stacks", "Seen once", "Mean depth"], rows)


def print_work(found: dict) -> None:
    work = [f"{found[part]:.1%} ({found[part] / RATE * 1e6:.1f} µs a sample)" for part in ("append", "maintain")]
    print_table(["Share of a core for appending", "For compaction"], [work])


def two_weeks(filled_store: Path, start: int) -> tuple[Path, Path, Path]:
    """A store whose earlier days are copies of the first hour, and that hour with its minutes and without."""
    store, minutes, hours = (filled_store.with_name(f"{filled_store.name}-{each}") for each in ("days", "minutes", "hours"))
    if not store.exists():
        aged(filled_store, start, 3 * HOUR, minutes)
        aged(filled_store, start, 50 * HOUR, hours)
        shutil.copytree(filled_store / "hours", store / "hours")
        for back in range(1, 14 * 24):
            # A range of 24 hours begins among the minutes of this one.
            repeat_hour(hour_file(minutes if back == 23 else hours, start), start, store, start - back * HOUR)
    return store, hour_file(minutes, start), hour_file(hours, start)


def wiki(folder: Path, scratch: Path, options: argparse.Namespace) -> None:
    """An hour and a half are made sample by sample."""
    found = filled(folder / "wiki", "host", WIKI_SECONDS)
    store, minutes, hours = two_weeks(folder / "wiki", found["start"])
    sizes = [["Sealed segments", f"{found['segment_bytes'] / (4 * RATE):.2f}"]]
    for name, path in (("Minutes, with their hour", minutes), ("Hours", hours)):
        sizes.append([name, f"{path.stat().st_size / (HOUR * RATE):.3f}"])
    print_table(["Kept as", "Bytes a sample"], sizes)
    print_work(found)
    questions = [each for filters in ("", ROUTE) for seconds in RANGES for each in questions_about(seconds, filters)]
    questions += [("top?focus=::getB", HOUR), *((each, RANGES[1]) for each in WITHOUT_DIGESTS)]
    questions += estimated([*WITHOUT_DIGESTS, "top?by=line" + ROUTE])
    compare(store, found["start"] + WIKI_SECONDS, questions, scratch, options)


def measures(folder: Path, scratch: Path, options: argparse.Namespace) -> None:
    """The same with allocations, retained memory, errors and statements beside the time."""
    found = filled(folder / "measures", "measures", WIKI_SECONDS)
    store = two_weeks(folder / "measures", found["start"])[0]
    asked = [each for name in ("time", "allocated", "retained", "errors") for each, _ in questions_about(0, "&measure=" + name)[:3]]
    questions = [(each, seconds) for seconds in RANGES for each in [*asked, "calls", "calls?repeated=1"]]
    questions += [(each, HOUR) for each in ("findings", "top?by=package", "releases", "host-totals", "activity")]
    compare(store, found["start"] + WIKI_SECONDS, questions, scratch, argparse.Namespace(**vars(options) | {"released": None}))


def large(folder: Path, scratch: Path, options: argparse.Namespace) -> None:
    """Two minutes are made sample by sample, and the rest of the hour is copies of those."""
    found = filled(folder / "large", "large", 120)
    print_work(found)
    store = scratch / "large"
    shutil.copytree(folder / "large/hours", store / "hours")
    repeat_minutes(hour_file(store, found["start"]), 2)
    compare(store, found["start"] + HOUR, [*questions_about(HOUR), ("flame?time=wall&route=/0", HOUR)], scratch, options)


def large_days(folder: Path, scratch: Path, options: argparse.Namespace) -> None:
    """Each hour's file has a copy of one minute's stacks, which it lists 60 times. They take 5 GB in all."""
    start = filled(folder / "large", "large", 120)["start"]
    store = folder / "large-days"
    if not store.exists():
        hour = aged(folder / "large", start, 50 * HOUR, scratch / "large-hour")
        later = "SELECT id FROM blocks WHERE kind = 3 ORDER BY id DESC LIMIT (SELECT count(*) / 2 FROM blocks WHERE kind = 3)"
        run_sql(hour, f"DELETE FROM contents WHERE id IN ({later}); DELETE FROM blocks WHERE id IN ({later}); VACUUM")
        (store / "hours").mkdir(parents=True)
        for to in range(start, start + RANGES[-1], HOUR):
            repeat_hour(hour, start, store, to, 30)
            link_blocks(hour_file(store, to), 60)
    asked = [each for filters in ("", "&route=/0") for each, _ in questions_about(0, filters)]
    questions = questions_about(RANGES[1]) + estimated(asked + WITHOUT_DIGESTS)
    compare(store, start + RANGES[-1], questions, scratch, argparse.Namespace(**vars(options) | {"released": None}))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path)
    parser.add_argument("--released", type=Path)
    parser.add_argument("--runs", type=int, default=5)
    shapes = {"wiki": wiki, "measures": measures, "large": large, "large-days": large_days}
    parser.add_argument("--shapes", nargs="+", choices=shapes, default=shapes)
    parser.add_argument("--only", default="", help="only the questions that match this pattern, such as '24 h'")
    options = parser.parse_args()
    shape()
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.shapes:
            shapes[name](options.folder or Path(scratch), Path(scratch), options)


if __name__ == "__main__":
    main()
