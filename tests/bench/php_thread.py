"""Where PHP's own thread spends the time that a profiler adds to MediaWiki, as perf sees it.

At an interval of a second there are hardly any ticks, which leaves the cost of being there at all.
"""

import random
import signal
import subprocess
import tempfile
import time
from collections import Counter, defaultdict
from pathlib import Path

from figures import excimer_name, mean_and_margin, options, print_table
from harness import Daemon
from harness.mediawiki import make_wiki
from request.pools import EXCIMER_OFF, OFF, Profiler, Worker, Workload, add_restarts_option, start_workers

PARTS = {"[kernel.kallsyms]": "Kernel", "libc.so.6": "glibc", "hotframe.so": "Profiler", "excimer.so": "Profiler"}
REST = "PHP and other libraries"
COLUMNS = [*dict.fromkeys(PARTS.values()), REST]
ROUNDS = 10


def samples_by_part(workload: Workload, workers: list[Worker], order: random.Random) -> dict[int, Counter[str]]:
    data = workload.folder / "perf.data"
    threads = ",".join(str(worker.pid) for worker in workers)
    with subprocess.Popen(["perf", "record", "-q", "-e", "cpu-clock", "-F", "5000", "-o", data, "-t", threads]) as perf:
        try:
            time.sleep(1)
            for turn in workload.turns * ROUNDS:
                for worker in order.sample(workers, len(workers)):
                    worker.serve(turn)
        finally:
            perf.send_signal(signal.SIGINT)
    samples: dict[int, Counter[str]] = defaultdict(Counter)
    for line in subprocess.check_output(["perf", "script", "-i", data, "-F", "tid,ip,dso"], text=True).splitlines():
        thread, _, file = line.split(maxsplit=2)
        samples[int(thread)][PARTS.get(Path(file.strip("() ")).name, REST)] += 1
    return samples


def main() -> None:
    parser = options(__doc__)
    add_restarts_option(parser, 10)
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder, Daemon() as daemon:
        wiki = make_wiki(Path(folder, "wiki"))
        workload = Workload.of_application("MediaWiki", wiki, arguments.excimer, Path(folder))
        profilers = [Profiler("Agent off, again"), Profiler("hotframe", 1000, daemon), Profiler("hotframe", 10, daemon)]
        profilers.append(Profiler(excimer_name(arguments.excimer), 10, extension="excimer"))
        added: dict[Profiler, list[list[float]]] = defaultdict(list)
        order = random.Random(1)
        for _ in range(arguments.restarts):
            pools = order.sample([OFF, EXCIMER_OFF, *profilers], len(profilers) + 2)
            with start_workers(workload, pools) as workers:
                by_thread = samples_by_part(workload, workers, order)
            samples = {pool: by_thread[worker.pid] for pool, worker in zip(pools, workers)}
            for profiler in profilers:
                base = samples[profiler.baseline]
                parts = [100 * (samples[profiler][part] - base[part]) / base.total() for part in COLUMNS]
                added[profiler].append([*parts, sum(parts)])

    rows = [[each, *(mean_and_margin(column, 2) for column in zip(*added[each]))] for each in profilers]
    print_table(["Added CPU time, %", *COLUMNS, "Sum"], rows)


if __name__ == "__main__":
    main()
