"""From the end of a Node program to a printed report, beside perf inject --jit and perf report.

One Node program is sampled with call chains at 10 kHz. The clock runs until each tool has printed its report.
"""

import argparse
import json
import os
import re
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from figures import median_and_range, print_table
from harness.programs import HOTFRAME, ROOT

WORKLOAD = ROOT / "tests/e2e/native/programs/split.js"
# The program's last act is to tell its PID and the time.
NODE = ["node", "-e", f"require({json.dumps(str(WORKLOAD))}); console.log(process.pid, Date.now())"]


def run(folder: str, *command: object) -> str:
    env = {**os.environ, "HOME": folder, "DEBUGINFOD_URLS": ""}
    words = list(map(str, command))
    done = subprocess.run(words, cwd=folder, env=env, check=True, capture_output=True)
    return done.stdout.decode(errors="replace")


def record(folder: str, recorder: list[object], flags: list[str], rounds: int) -> tuple[float, float]:
    """Returns when the program ended, and when the recorder did."""
    pid, ended = run(folder, *recorder, "--", NODE[0], *flags, *NODE[1:], "-", rounds).split()
    stopped = time.time()
    Path(f"/tmp/perf-{pid}.map").unlink(missing_ok=True)
    return int(ended) / 1e3, stopped


def hotframe(folder: str, flags: list[str], rounds: int) -> tuple[float, float, int, int]:
    recorder = [HOTFRAME, "record", "--native", "--interval", "100us"]
    ended, stopped = record(folder, recorder, flags, rounds)
    answer = json.loads(run(folder, HOTFRAME, "top", "-i", "profile.hotframe", "--json"))
    printed = time.time()
    assert answer["rows"][0]["name"] == "heavy"
    return printed - ended, printed - stopped, answer["samples"], round(answer["lost_seconds"] * 1e4)


def perf(folder: str, flags: list[str], rounds: int) -> tuple[float, float, int, int]:
    recorder = ["perf", "record", "-o", "perf.data", "-g", "-e", "cpu-clock", "-F", "10000", "-k", "mono"]
    ended, stopped = record(folder, recorder, flags, rounds)
    run(folder, "perf", "inject", "--jit", "-i", "perf.data", "-o", "named.data")
    report = ["--stdio", "--no-children", "-g", "none", "--sort", "symbol", "-n"]
    text = run(folder, "perf", "report", "-i", "named.data", *report)
    printed = time.time()
    rows = re.findall(r"^ +[\d.]+% +(\d+) +\[.\] (.*)", text, re.MULTILINE)
    assert "heavy" in rows[0][1]
    lost = int(re.search(r"Total Lost Samples: (\d+)", text)[1])
    return printed - ended, printed - stopped, sum(int(count) for count, _ in rows), lost


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--rounds", type=int, default=150, help="of the workload, about 7 ms each")
    options = parser.parse_args()
    tools = {
        "hotframe": (hotframe, []),
        "hotframe, with Node's jitdump too": (hotframe, ["--perf-prof"]),
        "perf": (perf, ["--perf-prof"]),
    }
    results: dict[str, list] = {name: [] for name in tools}
    for _ in range(options.runs):
        for name, (tool, flags) in tools.items():
            with tempfile.TemporaryDirectory() as folder:
                results[name].append(tool(folder, flags, options.rounds))
    rows = []
    for name, runs in results.items():
        whole, report, samples, lost = zip(*runs)
        times = [median_and_range([value * 1e3 for value in column], 0) for column in (whole, report)]
        rows.append([name, *times, statistics.median_low(samples), sum(lost)])
    headings = ["At 10 kHz", "From the program's end, ms", "From the recorder's end, ms"]
    print_table([*headings, "Samples", "Lost in all runs"], rows)


if __name__ == "__main__":
    main()
