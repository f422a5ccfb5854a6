"""A profiler's cost in three parts. They show where time goes, but add up to less than the cost from end to end."""

import dataclasses
import random
import statistics
import time
from dataclasses import dataclass

from request.pools import OFF, Profiler, Worker, Workload, cpu_microseconds, start_workers


@dataclass
class Beside:
    """Per cent of the time of PHP's thread."""

    threads: float
    daemon: float


def beside_php(workload: Workload, profiler: Profiler, seconds: float) -> Beside:
    """Much of this work is by the second, so the worker is busy all the time."""
    with start_workers(workload, [profiler]) as [worker]:

        def serve_and_read(seconds: float) -> list[float]:
            end = time.monotonic() + seconds
            while time.monotonic() < end:
                worker.serve(sum(workload.turns, []))
            daemon = cpu_microseconds(profiler.daemon.process.pid) if profiler.daemon else 0
            return [worker.php_microseconds(), worker.beside_microseconds(), daemon]

        before, after = serve_and_read(1), serve_and_read(seconds)
    php, threads, daemon = (late - early for early, late in zip(before, after))
    return Beside(100 * threads / php, 100 * daemon / php)


def race(pair: list[Worker], turn: list[bytes], shuffler: random.Random) -> float:
    before = [worker.php_microseconds() for worker in pair]
    order = shuffler.sample(pair, 2)
    for worker in order:
        worker.connection.send(b"".join(turn))
    for _ in turn:
        for worker in order:
            worker.receive()
    ours, theirs = (worker.php_microseconds() - start for worker, start in zip(pair, before))
    return 100 * (ours / theirs - 1)


def on_php(workload: Workload, profilers: list[Profiler], restarts: int, rounds: int) -> dict[Profiler, list[float]]:
    """Per cent added to PHP's own thread, once for each restart.

    A profiled worker and an unprofiled one serve the same request at once on one core, so that both
    meet the same machine. That doubles the wall time, so the interval is doubled too."""
    results: dict[Profiler, list[float]] = {profiler: [] for profiler in profilers}
    shuffler = random.Random(1)
    for _ in range(restarts):
        slowed = [dataclasses.replace(each, milliseconds=2 * each.milliseconds) for each in profilers]
        pools = [*slowed, *[OFF] * len(profilers)]
        places = shuffler.sample(range(len(pools)), len(pools))
        with start_workers(workload, [pools[place] for place in places], pinned=True) as started:
            workers = dict(zip(places, started))
            for at, profiler in enumerate(profilers):
                pair = [workers[at], workers[at + len(profilers)]]
                results[profiler].append(statistics.median(race(pair, turn, shuffler) for turn in workload.turns * rounds))
    return results
