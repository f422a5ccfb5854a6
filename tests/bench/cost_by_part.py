"""Where a worker spends the time that a profiler adds to MediaWiki, WordPress and Laravel, as perf sees it.

At an interval of a second there are hardly any ticks, which leaves the cost of counting calls and of being there at all.
"""

import argparse
import random
import signal
import subprocess
import tempfile
import time
from collections import Counter, defaultdict
from pathlib import Path

from figures import excimer_name, mean_and_margin, options, print_table
from harness import Daemon
from request.applications import APPLICATIONS, requests_to
from request.pools import Profiler, Worker, Workload, add_restarts_option, start_workers

PARTS = {"hotframe.so": "Profiler", "[vdso]": "Profiler", "excimer.so": "Profiler", "[kernel.kallsyms]": "Kernel", "libc.so.6": "glibc"}
THREADS, REST = "Other threads", "PHP and other libraries"
COLUMNS = [*dict.fromkeys(PARTS.values()), THREADS, REST]


def samples_by_part(workload: Workload, workers: list[Worker], rounds: int, order: random.Random) -> dict[int, Counter[str]]:
    data = workload.folder / "perf.data"
    processes = ",".join(str(worker.pid) for worker in workers)
    with subprocess.Popen(["perf", "record", "-q", "-e", "cpu-clock", "-F", "5000", "-o", data, "-p", processes]) as perf:
        try:
            time.sleep(1)
            for turn in workload.turns * rounds:
                for worker in order.sample(workers, len(workers)):
                    worker.serve(turn)
        finally:
            perf.send_signal(signal.SIGINT)
    samples: dict[int, Counter[str]] = defaultdict(Counter)
    for line in subprocess.check_output(["perf", "script", "-i", data, "-F", "pid,tid,ip,dso"], text=True).splitlines():
        ids, _, file = line.split(maxsplit=2)
        process, thread = map(int, ids.split("/"))
        samples[process][PARTS.get(Path(file.strip("() ")).name, REST) if thread == process else THREADS] += 1
    return samples


def compare(workload: Workload, profilers: list[Profiler], arguments: argparse.Namespace) -> None:
    added: dict[Profiler, list[list[float]]] = defaultdict(list)
    pools, order = [*dict.fromkeys(each.baseline for each in profilers), *profilers], random.Random(1)
    for _ in range(arguments.restarts):
        order.shuffle(pools)
        with start_workers(workload, pools) as workers:
            by_process = samples_by_part(workload, workers, arguments.rounds, order)
        samples = {pool: by_process[worker.pid] for pool, worker in zip(pools, workers)}
        for profiler in profilers:
            base = samples[profiler.baseline]
            parts = [100 * (samples[profiler][part] - base[part]) / base.total() for part in COLUMNS]
            added[profiler].append([*parts, sum(parts)])
    rows = [[each, *(mean_and_margin(column, 2) for column in zip(*added[each]))] for each in profilers]
    print_table([f"{workload.title}: added CPU time, %", *COLUMNS, "Sum"], rows)


def main() -> None:
    parser = options(__doc__)
    add_restarts_option(parser, 10)
    parser.add_argument("--only", choices=APPLICATIONS)
    parser.add_argument("--rounds", type=int, default=10, help="of turns after each restart (10)")
    parser.add_argument("--brief", action="store_true", help="only hotframe, at 10 ms")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, Daemon() as daemon:
        profilers = [Profiler("hotframe", 10, daemon)]
        if not arguments.brief:
            profilers += [Profiler("hotframe", 1000, daemon), Profiler(excimer_name(arguments.excimer), 10, extension="excimer")]
        for name in [arguments.only] if arguments.only else APPLICATIONS:
            with requests_to(name, arguments.excimer, Path(folder)) as workload:
                compare(workload, profilers, arguments)


if __name__ == "__main__":
    main()
