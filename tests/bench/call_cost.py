"""What counting adds to a call on PHP's thread, and all that the agent adds to WordPress and Laravel.

The calls go to SQLite in memory, whose own time is steady enough to be subtracted. The applications are sampled once a
second, which leaves the cost of routes, calls and being there at all. That is too small for a stopwatch, so perf counts
the samples of PHP's thread in the agent, the vDSO, glibc and the kernel, beside a worker without the agent.
"""

import contextlib
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from pathlib import Path

from figures import mean_and_margin, options, print_table
from harness import EXTENSION, Daemon
from harness.databases import MariaDb
from harness.fpm import Fpm
from harness.programs import ROOT
from request.pools import Worker
from request.loops import time_in_turns

sys.path.append(str(ROOT / "tests/e2e/frameworks"))
from sites import Site, Visit, make_laravel, make_wordpress  # noqa: E402

PROGRAM = Path(__file__).parent / "calls/make_calls.php"
OWN_PARTS = ["hotframe.so", "[vdso]"]
SHARED_PARTS = ["libc.so.6", "[kernel.kallsyms]"]


def samples_by_file(data: Path) -> dict[int, Counter[str]]:
    samples: dict[int, Counter[str]] = defaultdict(Counter)
    for line in subprocess.check_output(["perf", "script", "-i", data, "-F", "tid,ip,dso"], text=True).splitlines():
        thread, _, file = line.split(maxsplit=2)
        samples[int(thread)][Path(file.strip("() ")).name] += 1
    return samples


def measure_site(title: str, site: Site, uri: str, seconds: float) -> list[object]:
    request = [site.request(Visit(uri, ""))]
    with Daemon() as daemon, contextlib.ExitStack() as stack:
        workers = []
        for agent in [[], [f"extension={EXTENSION}"]]:
            ini, env = [*site.ini("opcache"), *agent], daemon.env("1s", **site.env)
            fpm = stack.enter_context(Fpm(daemon.folder / f"fpm{len(agent)}", ini, env, {"www": "clear_env = no"}))
            connection = stack.enter_context(fpm.connect())
            Worker(0, connection).serve(request * 20)
            workers.append(Worker(*fpm.workers(), connection))
        without, profiled = workers
        data, threads = daemon.folder / "perf.data", f"{without.pid},{profiled.pid}"
        with subprocess.Popen(["perf", "record", "-q", "-e", "cpu-clock", "-F", "10000", "-o", data, "-t", threads]) as perf:
            try:
                time.sleep(1)
                before = without.php_microseconds(), profiled.beside_microseconds()
                count, end = 0, time.monotonic() + seconds
                while time.monotonic() < end:
                    for worker in workers:
                        worker.serve(request)
                    count += 1
                whole, beside = without.php_microseconds() - before[0], profiled.beside_microseconds() - before[1]
            finally:
                perf.send_signal(signal.SIGINT)
        samples = samples_by_file(data)
        [route] = [row for row in daemon.query("routes")["rows"] if row["requests"]]

    def added(parts: list[str]) -> str:
        base, more = (sum(samples[worker.pid][part] for part in parts) for worker in workers)
        percent = 100 / samples[without.pid].total()
        return f"{(more - base) * percent:.2f} ± {2 * (more + base) ** 0.5 * percent:.2f}"

    figures = [f"{whole / count / 1000:.1f}", f"{route['sql_count'] / route['requests']:.0f}", added(OWN_PARTS), added(SHARED_PARTS)]
    return [title, *figures, f"{100 * beside / whole:.2f}"]


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("--seconds", type=float, default=30, help="for each application; 0 leaves them out (30)")
    seconds = parser.parse_args().seconds
    with Daemon() as daemon:
        time_in_turns(daemon, PROGRAM, ["pdo", "pdo_sqlite", "sqlite3", "curl"], "Call")
    if seconds > 0:
        with tempfile.TemporaryDirectory() as folder, MariaDb(database="club") as database:
            rows = [
                measure_site("WordPress", make_wordpress(Path(folder, "club"), database.socket), "/", seconds),
                measure_site("Laravel", make_laravel(Path(folder, "library")), "/books", seconds),
            ]
        shares = ["Agent and clock, %", "glibc and kernel, %", "Agent's threads, %"]
        print_table(["Request", "CPU without the agent, ms", "Queries", *shares], rows)


if __name__ == "__main__":
    main()
