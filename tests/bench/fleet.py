"""One central daemon on one core, with an hour of history, takes 200 simulated hosts over TLS.
Measures its CPU time, how far behind it is, and a fleet-wide top over that hour.

Until its last 20 seconds, the history has one sample in 200. So it has fewer functions than a real one, which flatters top.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from figures import cpu_seconds, median_and_range, peak_mib, print_table
from harness.programs import BUILD, ROOT, hotframe_json

sys.path.append(str(ROOT / "tests/e2e/fleet"))
from fleet_support import Central, Secrets  # noqa: E402

HOSTS = 200
SEAL_SECONDS = 4


def fill_history(store: Path, full_seconds: int) -> None:
    end = int(time.time()) // 60 * 60
    times = [end - 3600, end - full_seconds, end]
    command = [BUILD / "bin/store_costs", "fleet", store, *map(str, times)]
    subprocess.run(command, check=True)


def measure(history: Path, keys: Secrets, seconds: int) -> None:
    own_core, other_core = (str(core) for core in sorted(os.sched_getaffinity(0))[:2])
    central = Central(*keys.for_central())
    central.command[:0] = ["taskset", "-c", own_core]
    shutil.copytree(history, central.store)

    def top(*options: str, since: str = "1d") -> dict:
        return hotframe_json("top", "--since", since, *options, "--server", central.url, *keys.for_reader())

    def time_top(*options: str) -> float:
        began = time.monotonic()
        top(*options, since="1h")
        return (time.monotonic() - began) * 1000

    def send(rounds: int) -> subprocess.Popen:
        target = [central.url, keys.authority.file, keys.file("any"), str(HOSTS), str(rounds)]
        command = ["taskset", "-c", other_core, BUILD / "bin/fleet_load", *target]
        return subprocess.Popen(command, stdout=subprocess.PIPE)

    with central:
        pid = central.process.pid
        before = top()["samples"]
        cpu = cpu_seconds(pid)
        idle = [time_top() for _ in range(5)]
        top_cpu = (cpu_seconds(pid) - cpu) / len(idle)

        began, cpu = time.monotonic(), cpu_seconds(pid)
        quiet = json.loads(send(seconds // SEAL_SECONDS).communicate()[0])
        elapsed, cpu = time.monotonic() - began, cpu_seconds(pid) - cpu

        load, loaded, by_host = send(seconds // SEAL_SECONDS), [], []
        while load.poll() is None:
            loaded.append(time_top())
            by_host.append(time_top("--by", "host"))
            time.sleep(1)
        asked = json.loads(load.communicate()[0])
        assert top()["samples"] == before + quiet["samples"] + asked["samples"]

        def delays(run: dict) -> str:
            return f"{statistics.median(run['delays']) * 1000:.0f}, at most {max(run['delays']) * 1000:.0f}"

        print_table(
            [f"{HOSTS} hosts of 4 workers", "Measured"],
            [
                ["Samples a second", f"{quiet['samples'] / elapsed:,.0f}"],
                ["Share of the central daemon's core", f"{cpu / elapsed:.0%}"],
                ["Its CPU time for each segment, ms", f"{cpu / len(quiet['delays']) * 1000:.1f}"],
                ["Its peak memory, MiB", f"{peak_mib(pid):.0f}"],
                ["Network for each host, kB/s", f"{quiet['bytes'] / elapsed / HOSTS / 1000:.1f}"],
                ["From sealed to acknowledged, ms", delays(quiet)],
                ["The same while it answers queries, ms", delays(asked)],
                [f"`top` over the last hour ({top(since='1h')['samples']:,} samples), idle, ms", median_and_range(idle, 0)],
                ["The daemon's CPU time for it, ms", f"{top_cpu * 1000:.0f}"],
                ["`top` while all hosts send, ms", median_and_range(loaded, 0)],
                ["`top --by host` while all hosts send, ms", median_and_range(by_host, 0)],
            ],
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=40, help="how long the hosts send, without queries and with them")
    parser.add_argument("--full-seconds", type=int, default=20, help="how much history is not thinned")
    parser.add_argument("--history", type=Path, help="keep the history here, or use what is here")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        history = options.history or Path(folder) / "history"
        if not history.exists():
            fill_history(history, options.full_seconds)
        if options.seconds > 0:
            measure(history, Secrets(Path(folder)), options.seconds)


if __name__ == "__main__":
    main()
