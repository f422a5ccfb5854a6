"""Times `hotframe top -i` beside `pprof -top` on the corpus's large.cpu, in turns."""

import argparse
import os
import subprocess
import time
from pathlib import Path

from figures import median_and_range, print_table
from harness.programs import HOTFRAME, ROOT

CORPUS = Path(os.environ.get("HOTFRAME_CORPUS") or ROOT / "../shared/corpus")
PPROF = next(Path("/usr/lib").glob("go-*/pkg/tool/*/pprof"), None)


def measure(command: list[object]) -> tuple[float, float, float]:
    """Milliseconds of wall and CPU time, and the peak of memory in MiB."""
    start = time.perf_counter()
    process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    wall = time.perf_counter() - start
    assert status == 0, command
    return wall * 1e3, (usage.ru_utime + usage.ru_stime) * 1e3, usage.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--file", type=Path, default=CORPUS / "pprof/large.cpu")
    parser.add_argument("--runs", type=int, default=5)
    arguments = parser.parse_args()
    if not PPROF or not arguments.file.exists():
        print(f"Skipped: this needs Go's pprof and {arguments.file}, which HOTFRAME_CORPUS or --file names")
        return
    commands = {
        "`hotframe top -i`": [HOTFRAME, "top", "-i", arguments.file],
        "`pprof -top`": [PPROF, "-top", "-symbolize=none", arguments.file],
        "`pprof -top -nodecount=20`": [PPROF, "-top", "-nodecount=20", "-symbolize=none", arguments.file],
    }
    runs: dict[str, list[tuple[float, float, float]]] = {name: [] for name in commands}
    for _ in range(arguments.runs):
        for name, command in commands.items():
            runs[name].append(measure(command))
    rows = [[name, *(median_and_range(column, 0) for column in zip(*runs[name]))] for name in runs]
    print_table(["Command", "Wall, ms", "CPU, ms", "Memory, MiB"], rows)


if __name__ == "__main__":
    main()
