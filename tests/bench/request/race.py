"""What a profiler adds to PHP's own thread, closely enough to tell 0.2% on a noisy machine.

A profiled worker and an unprofiled one serve the same request at once on one core, so that both meet the same
machine. What a profiler costs both alike, such as its share of the caches, cancels out, so this reads low.
"""

import random
import statistics

from request.pools import Profiler, Worker, Workload, start_workers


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
    """Per cent, once for each restart."""
    results: dict[Profiler, list[float]] = {profiler: [] for profiler in profilers}
    shuffler = random.Random(1)
    pools = [*profilers, *dict.fromkeys(each.baseline for each in profilers)]
    for _ in range(restarts):
        shuffler.shuffle(pools)
        with start_workers(workload, pools, pinned=True) as started:
            workers = dict(zip(pools, started))
            for profiler in profilers:
                pair = [workers[profiler], workers[profiler.baseline]]
                results[profiler].append(statistics.median(race(pair, turn, shuffler) for turn in workload.turns * rounds))
    return results
