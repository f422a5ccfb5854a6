"""What sampling allocations adds to three real libraries, and how near it comes to a count of every allocation.

Processes with each setting take turns on one core, a round of work at a time, and their CPU time includes the agent's
threads. The default share costs too little to be told from noise, so it is also run at 99%.
Callgrind counts the instructions that the handlers add. It leaves out taking samples, whose pace goes by the clock.
"""

import contextlib
import os
import random
import re
import subprocess
from pathlib import Path

from figures import mean_and_margin, options, print_table
from harness import Daemon
from harness.allocations import compare_allocations
from harness.engine import LIBRARIES, WORKLOADS, php_in
from harness.overlap import overlap

PROGRAM = Path(__file__).parent / "memory/take_turns.php"
SETTINGS = {"off": "off", "Default, %": "2%", "99%, sampled as by default, %": "99%", "On, %": "on"}
TURNS = 12


def cpu_seconds(pid: int) -> float:
    threads = Path(f"/proc/{pid}/task").iterdir()
    return sum(int((thread / "schedstat").read_text().split()[0]) for thread in threads) / 1e9


def added_once(daemon: Daemon, library: str, order: random.Random) -> dict[str, float]:
    with contextlib.ExitStack() as stack:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
        command = ["taskset", "-c", str(max(os.sched_getaffinity(0))), *php_in("opcache", PROGRAM, library)]
        phps = {
            name: stack.enter_context(subprocess.Popen(command, env=daemon.env("10ms", PERF_MEMORY=value), **pipes))
            for name, value in SETTINGS.items()
        }
        for php in phps.values():
            php.stdout.readline()
        before = {name: cpu_seconds(php.pid) for name, php in phps.items()}
        for _ in range(TURNS):
            for php in order.sample(list(phps.values()), len(phps)):
                print(file=php.stdin)
                php.stdout.readline()
        used = {name: cpu_seconds(php.pid) - before[name] for name, php in phps.items()}
    return {name: 100 * (used[name] / used["off"] - 1) for name in list(SETTINGS)[1:]}


def print_cost(starts: int) -> None:
    order, rows = random.Random(1), []
    with Daemon() as daemon:
        for library in LIBRARIES:
            # New processes get another layout of memory, which alone changes their speed.
            runs = [added_once(daemon, library, order) for _ in range(starts)]
            rows.append([library, *(mean_and_margin([run[name] for run in runs], 1) for name in runs[0])])
    print_table(["Library", *list(SETTINGS)[1:]], rows)


def print_instructions() -> None:
    def count(library: str, rounds: int, setting: str) -> int:
        valgrind = ["valgrind", "--tool=callgrind", f"--callgrind-out-file={daemon.folder}/out", "--separate-threads=yes"]
        valgrind += ["--toggle-collect=*HeapWatch::nameSample*", "--toggle-collect=*HeapWatch::afterSample*", "--collect-atstart=yes"]
        command = [*valgrind, *php_in("opcache", WORKLOADS / "count_allocations.php", library, rounds)]
        subprocess.run(command, env=daemon.env("1m", PERF_MEMORY=setting), capture_output=True, check=True)
        return int(re.search(r"^summary: (\d+)", (daemon.folder / "out-01").read_text(), re.MULTILINE)[1])

    with Daemon() as daemon:
        rounds = zip(LIBRARIES, [3, 15, 150])
        rows = [[name, f"{100 * (count(name, n, 'on') / count(name, n, 'off') - 1):.1f}"] for name, n in rounds]
    print_table(["Library", "Instructions added by the handlers, %"], rows)


def print_accuracy() -> None:
    rows = []
    for library, rounds in zip(LIBRARIES, [300, 1200, 10000]):
        exact, sampled, ideal, samples = compare_allocations(library, "opcache", rounds)
        overlaps = [f"{overlap(exact, one, frames):.3f}" for frames in (1, None) for one in (sampled, ideal)]
        rows.append([library, f"{samples:,}", f"{sampled.total() / exact.total():.3f}", *overlaps])
    print_table(["Library", "Samples", "Bytes / exact", "Leaves", "Ceiling", "Whole stacks", "Ceiling"], rows)


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("--part", action="append", choices=["time", "instructions", "accuracy"], help="only this (all)")
    parser.add_argument("--starts", type=int, default=14, help="of the processes for each library (14)")
    arguments = parser.parse_args()
    parts = {"time": lambda: print_cost(arguments.starts), "instructions": print_instructions, "accuracy": print_accuracy}
    for part in arguments.part or parts:
        parts[part]()


if __name__ == "__main__":
    main()
