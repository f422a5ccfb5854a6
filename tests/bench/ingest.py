"""How many samples a second the daemon takes in and stores on one core, and in how much memory.

Agents send through the real encoder, as fast as the daemon reads. The clock stops when everything is in the store.
"""

import argparse
import os
import resource
import subprocess
import time

from figures import cpu_seconds, median_and_range, peak_mib, print_table
from harness import Daemon, wait_until
from harness.programs import BUILD


def measure(agents: int, samples: int, application: str, released: str | None) -> list[float]:
    daemon = Daemon("--user-quota", "off")
    daemon.command[0] = released or daemon.command[0]
    daemon.command[:0] = ["taskset", "-c", str(max(os.sched_getaffinity(0)))]
    command = [BUILD / "bin/ingest_load", daemon.socket, str(agents), str(samples), application, "1" if released else "2"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with daemon, subprocess.Popen(command, **pipes) as load:
        size = int(load.stdout.readline())
        pid = daemon.process.pid
        start, sender_before = time.monotonic(), cpu_seconds(load.pid)
        print(file=load.stdin, flush=True)
        sent = int(load.stdout.readline())
        wait_until(lambda: daemon.query("status")["counters"]["samples"] == sent)
        # It is answered once everything is in the store.
        wait_until(lambda: sum(row["requests"] for row in daemon.query("routes", "-n", "0")["rows"]) == sent // 10)
        elapsed, cpu, peak = time.monotonic() - start, cpu_seconds(pid), peak_mib(pid)
        sender = cpu_seconds(load.pid) - sender_before
        assert daemon.query("status")["lost_seconds"] == 0
    return [size / sent, *(sent / seconds / 1000 for seconds in (elapsed, cpu, sender)), peak]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=1_500_000)
    parser.add_argument("--agents", type=int, nargs="+", default=[64, 2000])
    parser.add_argument("--application", choices=["wiki", "large"], default="wiki")
    parser.add_argument("--released", help="measure this hotframed instead, with version 1 of the protocol")
    parser.add_argument("--runs", type=int, default=5)
    arguments = parser.parse_args()
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    load = arguments.samples, arguments.application, arguments.released
    runs = [[measure(agents, *load) for agents in arguments.agents] for _ in range(arguments.runs)]
    rows = []
    for agents, figures in zip(arguments.agents, zip(*runs)):
        size, *others = zip(*figures)
        rows.append([f"{agents:,}", f"{size[0]:.0f}", *(median_and_range(values, 0) for values in others)])
    rates = ["Thousand samples a second", "A second of CPU", "Baseline: the senders' system calls"]
    print_table(["Agents", "Bytes a sample", *rates, "Peak MiB"], rows)


if __name__ == "__main__":
    main()
