"""From end to end: the pools take turns, and each turn is paired with that of a pool where its profiler is off."""

import random
from collections import defaultdict
from dataclasses import dataclass, field

from harness.memory import private_kib
from request.pools import OFF, Profiler, Workload, cpu_microseconds, start_workers


@dataclass
class Turns:
    # For each restart and turn: a request's time in all threads.
    microseconds: list[list[float]] = field(default_factory=list)
    # For each restart: the mean of what was not on PHP's thread.
    beside_microseconds: list[float] = field(default_factory=list)
    added_kib: int = 0
    differing: int = 0


def take_turns(workload: Workload, profilers: list[Profiler], restarts: int, rounds: int) -> dict[Profiler, Turns]:
    results: dict[Profiler, Turns] = defaultdict(Turns)
    order = [*dict.fromkeys(each.baseline for each in profilers), *profilers]
    shuffler, steady = random.Random(1), workload.application.steady
    for _ in range(restarts):
        shuffler.shuffle(order)
        with start_workers(workload, order) as started:
            workers = dict(zip(order, started))
            # One reading after each turn, so that the collector's work in between is counted.
            last = {profiler: cpu_microseconds(worker.pid) for profiler, worker in workers.items()}
            beside = {profiler: worker.beside_microseconds() for profiler, worker in workers.items()}
            for profiler in workers:
                results[profiler].microseconds.append([])
            for turn in workload.turns * rounds:
                shuffler.shuffle(order)
                bodies = {profiler: list(map(steady, workers[profiler].serve(turn))) for profiler in order}
                for profiler, worker in workers.items():
                    now = cpu_microseconds(worker.pid)
                    results[profiler].microseconds[-1].append((now - last[profiler]) / len(turn))
                    results[profiler].differing += sum(a != b for a, b in zip(bodies[profiler], bodies[OFF]))
                    last[profiler] = now
            for profiler, worker in workers.items():
                requests = rounds * sum(map(len, workload.turns))
                results[profiler].beside_microseconds.append((worker.beside_microseconds() - beside[profiler]) / requests)
                added = private_kib(worker.pid) - private_kib(workers[profiler.baseline].pid)
                results[profiler].added_kib = max(results[profiler].added_kib, added)
    return results
