"""What is beside PHP's own thread, and what can be counted, while a worker is busy all the time."""

import signal
import subprocess
import time
from dataclasses import dataclass

from request.pools import Profiler, Workload, cpu_microseconds, start_workers

EVENTS = ["raw_syscalls:sys_enter", "sched:sched_switch", "signal:signal_deliver"]


@dataclass
class Beside:
    # Per cent of the time of PHP's thread.
    threads: float
    daemon: float
    # For a request, in all the worker's threads. They are empty where perf may not count.
    counts: list[float]


def beside_php(workload: Workload, profiler: Profiler, seconds: float) -> Beside:
    requests = sum(workload.turns, [])
    with start_workers(workload, [profiler]) as [worker]:

        def serve(seconds: float) -> int:
            served, end = 0, time.monotonic() + seconds
            while time.monotonic() < end:
                served += len(worker.serve(requests))
            return served

        def clocks() -> list[float]:
            daemon = cpu_microseconds(profiler.daemon.process.pid) if profiler.daemon else 0
            return [worker.php_microseconds(), worker.beside_microseconds(), daemon]

        serve(0.5)
        before, _, after = clocks(), serve(seconds), clocks()
        command = ["perf", "stat", "-x,", "-e", ",".join(EVENTS), "-p", str(worker.pid)]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as perf:
            time.sleep(0.3)
            served = serve(1)
            perf.send_signal(signal.SIGINT)
            totals = [line.partition(",")[0] for line in perf.stderr]
    php, threads, daemon = (late - early for early, late in zip(before, after))
    return Beside(100 * threads / php, 100 * daemon / php, [int(each) / served for each in totals if each.isdigit()])
