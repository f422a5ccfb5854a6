"""The instructions that hotframe and Excimer add to PHP's thread in requests to MediaWiki, WordPress and Laravel.

Counts hardly depend on the machine's noise, so they show changes that timings cannot. They leave out the kernel, the
caches and other threads, which request_cost has. Callgrind slows PHP down, and the interval is stretched by as much.
"""

import argparse
import dataclasses
import re
import statistics
import tempfile
from pathlib import Path

from figures import excimer_name, mean_and_margin, options, print_table
from harness import Daemon
from request.applications import APPLICATIONS, requests_to
from request.pools import EXCIMER_OFF, OFF, Profiler, Worker, Workload, start_workers


def callgrind(folder: Path) -> list[str]:
    dumps = ["--separate-threads=yes", "--dump-before=php_request_startup", f"--callgrind-out-file={folder}/counts.%p"]
    return ["valgrind", "-q", "--tool=callgrind", *dumps]


def microseconds_of(workload: Workload, under: list[str]) -> float:
    with start_workers(workload, [OFF], under=under) as [worker]:
        before = worker.php_microseconds()
        worker.serve(sum(workload.turns, []))
        return worker.php_microseconds() - before


def count(workload: Workload, worker: Worker, rounds: int) -> list[int]:
    """For each round of all the requests."""
    requests = sum(workload.turns, [])
    # A request's count is written as the next one starts.
    worker.serve(rounds * requests + requests[:1])
    dumps = sorted(workload.folder.glob(f"counts.{worker.pid}.*-01"), key=lambda dump: int(dump.suffix[1:-3]))
    counts = [int(re.findall(r"^totals: (\d+)", dump.read_text(), re.MULTILINE)[0]) for dump in dumps[-rounds * len(requests) :]]
    return [sum(counts[start : start + len(requests)]) for start in range(0, len(counts), len(requests))]


def compare(workload: Workload, arguments: argparse.Namespace) -> None:
    under = callgrind(workload.folder)
    slowdown = microseconds_of(workload, under) / microseconds_of(workload, [])
    stretched = round(arguments.milliseconds * slowdown)
    with Daemon() as daemon:
        compared = [Profiler("Agent off, again"), Profiler("hotframe", stretched, daemon)]
        compared.append(Profiler(excimer_name(workload.excimer), stretched, extension="excimer"))
        profilers = [OFF, EXCIMER_OFF, *compared]
        with start_workers(workload, profilers, under=under) as workers:
            counts = {each: count(workload, worker, arguments.rounds) for each, worker in zip(profilers, workers)}
    mean = statistics.mean(counts[OFF]) / len(workload.turns)
    print(f"{workload.title}: {mean:,.0f} instructions each, {slowdown:.0f} times as slow under Callgrind\n")
    shares = {each: [100 * (ours / base - 1) for ours, base in zip(counts[each], counts[each.baseline])] for each in compared}
    print_table(["", "Added %"], [[each.name, mean_and_margin(shares[each], 2)] for each in compared])


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("--only", choices=APPLICATIONS)
    parser.add_argument("--rounds", type=int, default=5, help="of all an application's requests (5)")
    parser.add_argument("--milliseconds", type=int, default=10, help="the interval (10)")
    arguments = parser.parse_args()
    for name in [arguments.only] if arguments.only else APPLICATIONS:
        with tempfile.TemporaryDirectory() as folder, requests_to(name, arguments.excimer, Path(folder)) as workload:
            compare(dataclasses.replace(workload, turns=[turn[:1] for turn in workload.turns]), arguments)


if __name__ == "__main__":
    main()
