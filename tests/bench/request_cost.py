"""What a profiler adds to PHP-FPM's requests: hotframe with its daemon, and Excimer with its export.

Without --root the requests are empty, and then take 5 ms. With it they go to an application of yours:
  --root /srv/wiki --uri '/index.php?title=Main_Page' --ini extension=intl --env NAME=VALUE
"""

import argparse
import contextlib
import os
import random
import re
import statistics
import subprocess
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from figures import excimer_name, mean_and_margin, options, print_table
from harness import EXTENSION, PHP, Daemon, fastcgi, wait_until
from harness.fpm import Fpm

HERE = Path(__file__).parent
INTERVALS = {"10ms": "0.01", "1ms": "0.001"}


def cpu_microseconds(pid: int) -> float:
    """Of all the process's threads, also those that have ended. See clock_getcpuclockid(3)."""
    return time.clock_gettime_ns(~pid << 3 | 2) / 1e3


@dataclass
class Worker:
    pid: int
    connection: fastcgi.Connection

    def serve(self, requests: list[bytes]) -> list[bytes]:
        bodies = []
        for request in requests:
            self.connection.send(request)
            response = self.connection.receive()
            if response.status != 200:
                raise SystemExit(f"status {response.status}: {response.log}")
            bodies.append(response.body)
        return bodies

    def other_threads_microseconds(self) -> float:
        """A profiler's own threads, whose time is far steadier than PHP's."""
        main = int(Path(f"/proc/{self.pid}/schedstat").read_text().split()[0])
        return cpu_microseconds(self.pid) - main / 1e3

    def private_kib(self) -> int:
        status = Path(f"/proc/{self.pid}/status").read_text()
        return int(status.partition("RssAnon:")[2].split()[0])


@contextlib.contextmanager
def start_workers(daemons: dict[str, Daemon], arguments: argparse.Namespace) -> Iterator[dict[str, Worker]]:
    """One pool for each profiler. Under one master they share opcache and their memory layout.
    Only the pool without the agent needs a master of its own."""
    folder = daemons["10ms"].folder
    # Excimer is in both, since an application may use it for its time limits.
    plain = ["zend_extension=opcache", "opcache.file_update_protection=0", *arguments.ini]
    plain += [f"extension={arguments.excimer}", f"excimer_log={folder}/excimer.log"]
    loaded = [*plain, f"extension={EXTENSION}"]
    pools = {"off": "", "again": ""}
    for interval in daemons:
        pools[f"hotframe-{interval}"] = (
            f"php_admin_value[hotframe.interval] = {interval}\n"
            f"php_admin_value[hotframe.socket] = {daemons[interval].socket}"
        )
        pools[f"excimer-{interval}"] = (
            f"php_admin_value[auto_prepend_file] = {HERE}/excimer_per_request.php\n"
            f"env[EXCIMER_PERIOD] = {INTERVALS[interval]}"
        )
    environment = "".join("\nenv[{}] = {}".format(*pair.split("=", 1)) for pair in arguments.env)
    pid_script = folder / "pid.php"
    pid_script.write_text("<?php echo getmypid();")
    with contextlib.ExitStack() as stack:
        workers = {}
        for master, ini, own in (("loaded", loaded, pools), ("plain", plain, {"none": ""})):
            lines = {name: text + environment for name, text in own.items()}
            fpm = stack.enter_context(Fpm(folder / master, ini, daemons["10ms"].env(""), lines))
            for name in own:
                connection = stack.enter_context(fpm.connect(name))
                connection.send(fastcgi.encode(pid_script))
                workers[name] = Worker(int(connection.receive().body), connection)
        # Waking the client costs more than a profiler adds to an empty request, and depends on
        # whether they share a core. Pinning favours Excimer, whose threads then inherit PHP's core.
        if not arguments.root:
            cores = os.sched_getaffinity(0)
            stack.callback(os.sched_setaffinity, 0, cores)
            os.sched_setaffinity(0, {max(cores)})
            for worker in workers.values():
                os.sched_setaffinity(worker.pid, {min(cores)})
        yield workers


def daemon_cost(daemon: Daemon, worker: Worker, turns: list[list[bytes]], seconds: float) -> float:
    """Microseconds a request. Most of a daemon's work is by the second, so the worker has to be
    busy all the time, which it is not while it takes turns."""
    requests, before, end = 0, cpu_microseconds(daemon.process.pid), time.monotonic() + seconds
    while time.monotonic() < end:
        requests += sum(len(worker.serve(turn)) for turn in turns)
    return (cpu_microseconds(daemon.process.pid) - before) / requests


def compare(daemons: dict[str, Daemon], arguments: argparse.Namespace, turns: list[list[bytes]]) -> None:
    """The pools take turns, and each turn is paired with that of the pool where the agent is off."""
    cpu: dict[str, list[float]] = {}
    memory: dict[str, list[int]] = {}
    differing: dict[str, int] = {}
    outside: dict[str, float] = {}
    beside: Counter[str] = Counter()

    def steady(body: bytes) -> bytes:
        return re.sub(arguments.varying.encode(), b"", body)

    shuffler = random.Random(1)
    for restart in range(arguments.restarts):
        with start_workers(daemons, arguments) as workers:
            for worker in workers.values():
                worker.serve(sum(turns, []) * 2)
            order = list(workers)
            for daemon in daemons.values():
                wait_until(lambda: daemon.query("status")["agents"] == 1)
            # One reading after each turn, so that the collector's work in between is counted.
            last = {name: cpu_microseconds(worker.pid) for name, worker in workers.items()}
            beside.subtract({name: worker.other_threads_microseconds() for name, worker in workers.items()})
            for turn in turns * arguments.turns:
                shuffler.shuffle(order)
                bodies = {name: workers[name].serve(turn) for name in order}
                for name, worker in workers.items():
                    now = cpu_microseconds(worker.pid)
                    cpu.setdefault(name, []).append((now - last[name]) / len(turn))
                    last[name] = now
                    unlike = sum(steady(a) != steady(b) for a, b in zip(bodies[name], bodies["none"]))
                    differing[name] = differing.get(name, 0) + unlike
            for name, worker in workers.items():
                beside[name] += worker.other_threads_microseconds()
                memory.setdefault(name, []).append(worker.private_kib() - workers["off"].private_kib())
            for interval, daemon in daemons.items() if restart == arguments.restarts - 1 else ():
                name = f"hotframe-{interval}"
                outside[name] = daemon_cost(daemon, workers[name], turns, arguments.daemon_seconds)

    base = statistics.mean(cpu["off"])
    titles = {"none": "agent not loaded", "again": "agent loaded but off, again"}
    for interval in daemons:
        titles[f"hotframe-{interval}"] = f"hotframe, {interval}"
        titles[f"excimer-{interval}"] = f"{excimer_name(arguments.excimer)}, {interval}"
    requests, rows = len(cpu["off"]) * len(turns[0]), []
    for name, title in titles.items():
        added = [ours - theirs for ours, theirs in zip(cpu[name], cpu["off"])]
        shares = [100 * (each / of + outside.get(name, 0) / base) for each, of in zip(added, cpu["off"])]
        in_daemon = f"{outside[name]:.1f}" if name in outside else ""
        in_threads = f"{(beside[name] - beside['off']) / requests:.1f}"
        figures = [mean_and_margin(added), in_threads, in_daemon, mean_and_margin(shares, 2)]
        rows.append([title, *figures, max(memory[name]), differing[name]])
    print(f"{requests} requests for each pool, of {base:.0f} µs of CPU.\n")
    headings = ["In PHP, µs", "Of that in other threads", "In the daemon, µs", "Both, %"]
    print_table(["Profiler", *headings, "Private KiB", "Responses that differ"], rows)


def short_request() -> bytes:
    """Of about 5 ms on this machine."""
    script = HERE / "short_request.php"
    rounds = subprocess.check_output([PHP, "-n", script], text=True)
    return fastcgi.encode(script, f"/users/42?rounds={rounds}")


def growth(daemons: dict[str, Daemon], arguments: argparse.Namespace) -> None:
    script = HERE.parent / "e2e/servers/site/index.php"
    with start_workers(daemons, arguments) as workers:
        worker, sizes = workers["hotframe-10ms"], []
        for start in range(0, 120_000, 20_000):
            uris = (f"/item/{n}/word{n}?do=compute&ms=0.05" for n in range(start, start + 20_000))
            worker.serve([fastcgi.encode(script, uri) for uri in uris])
            sizes.append(worker.private_kib())
    print("A worker's private memory, as every request brings a new route\n")
    print_table(["Requests", *range(20_000, 140_000, 20_000)], [["KiB", *sizes]])


def main() -> None:
    parser = options(__doc__)
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    parser.add_argument("--root", type=Path, metavar="FOLDER", help="the application's document root")
    for name in ("--uri", "--ini", "--env"):
        parser.add_argument(name, action="append", default=[])
    parser.add_argument("--varying", default="^", metavar="REGEX", help="what differs in any two responses")
    parser.add_argument("--restarts", type=int, default=3)
    parser.add_argument("--turns", type=int, default=30)
    parser.add_argument("--daemon-seconds", type=float, default=21, help="how long to measure each daemon")
    parser.add_argument("--only-10ms", dest="fast", action="store_const", const=[], default=["1ms"])
    parser.add_argument("--only", choices=["empty", "short", "growth"])
    arguments = parser.parse_args()

    with contextlib.ExitStack() as stack:
        daemons = {interval: stack.enter_context(Daemon()) for interval in ["10ms", *arguments.fast]}
        if arguments.root:
            scripts = [arguments.root / uri.partition("?")[0].lstrip("/") for uri in arguments.uri]
            compare(daemons, arguments, [[each] for each in map(fastcgi.encode, scripts, arguments.uri)])
            return
        empty = daemons["10ms"].folder / "empty.php"
        empty.write_text("<?php ")
        if arguments.only in (None, "empty"):
            compare(daemons, arguments, [[fastcgi.encode(empty, "/users/42")] * 500])
        if arguments.only in (None, "short"):
            compare(daemons, arguments, [[short_request()] * 10])
        if arguments.only in (None, "growth"):
            growth(daemons, arguments)


if __name__ == "__main__":
    main()
