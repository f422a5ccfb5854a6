"""What the agent costs workers that only wait, and a process that lives for one request.

Each waiting worker serves one request that sleeps for five seconds.
"""

import contextlib
import os
import random
import subprocess
import tempfile
import time
from pathlib import Path

from figures import excimer_name, mean_and_margin, options, print_table, trimmed_mean
from harness import EXTENSION, PHP, Daemon, fastcgi
from harness.fpm import Fpm
from request.pools import cpu_microseconds

PREPEND = Path(__file__).parent / "request/excimer_per_request.php"


def profilers(daemon: Daemon, excimer: str) -> dict[str, tuple[list[str], dict[str, str]]]:
    """The ini settings and the environment of each. The first is the baseline."""
    started = [f"extension={excimer}", f"auto_prepend_file={PREPEND}", f"excimer_log={daemon.folder}/excimer.log"]
    return {
        "No extension": ([], daemon.env("off")),
        "Agent loaded but off": ([f"extension={EXTENSION}"], daemon.env("off")),
        "hotframe": ([f"extension={EXTENSION}"], daemon.env("10ms")),
        excimer_name(excimer): (started, daemon.env("off", EXCIMER_PERIOD="0.01")),
    }


def share_of_a_core(folder: Path, ini: list[str], env: dict[str, str], workers: int, seconds: float) -> float:
    """While each worker serves one request that sleeps."""
    (folder / "sleep.php").write_text("<?php usleep((int) $_GET['for']);")
    with Fpm(folder / "fpm", ini, env, {"www": f"pm.max_children = {workers}\nclear_env = no"}) as fpm:
        with contextlib.ExitStack() as stack:
            connections = [stack.enter_context(fpm.connect()) for _ in range(workers)]

            def all_sleep(length: float) -> float:
                for connection in connections:
                    connection.send(fastcgi.encode(folder / "sleep.php", f"/?for={length * 1e6:.0f}"))
                    time.sleep(0.001)
                for connection in connections:
                    connection.receive()
                time.sleep(1)  # for the last batches
                return sum(map(cpu_microseconds, fpm.workers()))

            before = all_sleep(0.1)
            return (all_sleep(seconds) - before) / seconds / 1e4


def milliseconds_of_process(script: Path, ini: list[str], env: dict[str, str]) -> tuple[float, float]:
    """CPU time in all threads, and wall time."""
    start = time.monotonic()
    with subprocess.Popen([PHP, "-n", *(f"-d{line}" for line in ini), script], env=env) as php:
        usage = os.wait4(php.pid, 0)[2]
    return 1e3 * (usage.ru_utime + usage.ru_stime), 1e3 * (time.monotonic() - start)


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("--workers", type=int, default=300)
    parser.add_argument("--seconds", type=float, default=5, help="that each worker sleeps (5)")
    parser.add_argument("--processes", type=int, default=300, help="for each profiler (300)")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name, Daemon() as daemon:
        folder, all_of_them, order = Path(name), profilers(daemon, arguments.excimer), random.Random(1)
        (folder / "empty.php").write_text("<?php ")
        rounds = [
            {each: milliseconds_of_process(folder / "empty.php", *all_of_them[each]) for each in order.sample(list(all_of_them), 4)}
            for _ in range(arguments.processes)
        ]
        print(f"An empty script takes {trimmed_mean([each['No extension'][0] for each in rounds]):.1f} ms of CPU time.\n")
        rows = []
        for profiler in list(all_of_them)[1:]:
            added = [mean_and_margin([each[profiler][at] - each["No extension"][at] for each in rounds], 2) for at in (0, 1)]
            waiting = share_of_a_core(folder, *all_of_them[profiler], arguments.workers, arguments.seconds)
            rows.append([profiler, *added, f"{waiting:.1f}"])
        headings = ["Added to a process: CPU, ms", "Wall, ms", f"{arguments.workers} workers that wait, % of a core"]
        print_table(["At 10 ms", *headings], rows)


if __name__ == "__main__":
    main()
