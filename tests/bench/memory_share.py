"""How many of a program's bytes are found when its allocations are watched for only a share of the time.

The same work is done with `PERF_MEMORY=on`, which counts as 100%. The default share and interval give a 125th of the
draws, so this takes 25% and 1 ms. A lasting error is a third larger at 2%. Each run is a new process, since the cost of
watching depends on where its code lies. The lowest run is in parentheses.
"""

import contextlib
import statistics
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from figures import options, print_table
from harness import Daemon, wait_until
from harness.engine import WORKLOADS, Recording, old_kernel, php_in
from harness.programs import ROOT
from request.applications import APPLICATIONS, requests_to
from request.pools import Profiler, start_workers

SHARE = "25%"
LIBRARY = WORKLOADS / "count_allocations.php"
LOOPS = ROOT / "tests/e2e/memory/programs/loops.php"
SCRIPTS = {
    "PHP-Parser": [LIBRARY, "php-parser", 150],
    "CommonMark": [LIBRARY, "commonmark", 500],
    "Twig": [LIBRARY, "twig", 5000],
    "A loop that only allocates": [LOOPS, "up", 40_000],
    "The same, in jobs": [LOOPS, "jobs", 40_000],
    "The same, counting in an object": [LOOPS, "property", 40_000],
    "Appending to strings": [LOOPS, "appends", 40_000],
    "Splitting the lines of a file": [LOOPS, "file", 40_000],
    "A recursion that only allocates": [LOOPS, "recursion", 24],
}
ROUNDS = {"mediawiki": 25, "wordpress": 10, "laravel": 40}
WAYS = {
    "JIT off": ("opcache", contextlib.nullcontext),
    "Tracing JIT": ("tracing", contextlib.nullcontext),
    "JIT off, old kernel": ("opcache", old_kernel),
}


def found(whole: float, parts: list[float]) -> str:
    shares = [100 * part / whole for part in parts]
    return f"{statistics.mean(shares):.0f} ± {2 * statistics.stdev(shares) / len(shares) ** 0.5:.0f} ({min(shares):.0f})"


def print_scripts(runs: int) -> None:
    def cell(script: list[object], way: str) -> str:
        mode, kernel = WAYS[way]

        def allocated(share: str) -> float:
            with tempfile.TemporaryDirectory() as folder, kernel():
                recording = Recording(Path(folder), php_in(mode, *script), PERF_MEMORY=share)
                # Compiling a library can be a single stretch with a tenth of the bytes, which only adds noise.
                measured = ["--label", "phase=measured"] if script[0] == LIBRARY else []
                return recording.query("top", "--measure", "allocated", *measured)["total_bytes"]

        with ThreadPoolExecutor(2) as pool:
            whole, *parts = pool.map(allocated, ["on", *[SHARE] * runs])
        return found(whole, parts)

    print_table(["Bytes found, %", *WAYS], [[name, *(cell(script, way) for way in WAYS)] for name, script in SCRIPTS.items()])


def print_applications(runs: int) -> None:
    def row(name: str, folder: Path) -> list[str]:
        def allocated(share: str) -> float:
            with Daemon() as daemon:
                with start_workers(workload, [Profiler("hotframe", 1, daemon, memory=share)]) as [worker]:
                    worker.serve(ROUNDS[name] * sum(workload.turns, []))
                wait_until(lambda: daemon.query("status")["agents"] == 0, "the worker's end")
                return daemon.query("top", "--measure", "allocated")["total_bytes"]

        with requests_to(name, "", folder) as workload:
            return [APPLICATIONS[name], found(allocated("on"), [allocated(SHARE) for _ in range(runs)])]

    with tempfile.TemporaryDirectory() as folder:
        print_table(["Bytes found, %", "Under FPM"], [row(name, Path(folder)) for name in APPLICATIONS])


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("--only", choices=["scripts", "applications"])
    parser.add_argument("--runs", type=int, default=15, help="for each figure (15)")
    arguments = parser.parse_args()
    for name, part in {"scripts": print_scripts, "applications": print_applications}.items():
        if arguments.only in (None, name):
            part(arguments.runs)


if __name__ == "__main__":
    main()
