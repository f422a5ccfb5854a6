"""Serves MediaWiki, or an application of yours, for a long time while its workers and daemons are disturbed.

A leak shows only in a process that lives on, so there are two deployments. In one the worker stays,
while its daemon is stopped, frozen and killed. In the other the daemon stays, while FPM is reloaded
and its workers are killed. Opcache is reset in both. The exit status is 1 if a check fails.
"""

import argparse
import contextlib
import itertools
import os
import signal
import statistics
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from deployment import Deployment
from harness import Daemon, fastcgi
from harness.application import Application, add_application_options, own_application
from harness.mediawiki import make_wiki
from harness.memory import private_kib


class Soak:
    def __init__(
        self, arguments: argparse.Namespace, application: Application, old_worker: Deployment, old_daemon: Deployment
    ) -> None:
        self.arguments, self.application = arguments, application
        self.old_worker, self.old_daemon = old_worker, old_daemon
        self.requests = itertools.cycle(application.requests())
        self.responses: Counter[str] = Counter()
        self.memory: dict[str, list[int]] = {"unprofiled worker": [], "worker": [], "daemon": []}
        self.cycles = 0

    def take_turn(self) -> None:
        """One request, to the unprofiled pool and to both deployments."""

        def steady(response: fastcgi.Response) -> tuple[int, bytes]:
            return response.status, self.application.steady(response.body)

        request = next(self.requests)
        expected, unprofiled = self.old_worker.serve(request, "off")
        if expected.status != 200:
            raise SystemExit(f"status {expected.status} without the profiler: {expected.log}")
        if not steady(expected)[1].strip():
            raise SystemExit("there is nothing to compare: a response is empty, or --varying matches all of it")
        first, worker = self.old_worker.serve(request)
        second, _ = self.old_daemon.serve(request)
        unprofiled_responses = [steady(expected)]
        if not steady(expected) == steady(first) == steady(second):
            # The application's own answer may have changed in between, as with the time of day.
            unprofiled_responses.append(steady(self.old_worker.serve(request, "off")[0]))
        for response in (steady(first), steady(second)):
            self.responses["same" if response in unprofiled_responses else "changed"] += 1
            if response != unprofiled_responses[0]:
                print_difference(unprofiled_responses[0], response, lasting=response in unprofiled_responses)
        for sizes, pid in zip(self.memory.values(), [unprofiled, worker, self.old_daemon.daemon.process.pid]):
            sizes.append(private_kib(pid))

    def serve_for(self, seconds: float) -> None:
        end = time.monotonic() + seconds
        while (start := time.monotonic()) < end:
            self.take_turn()
            time.sleep((time.monotonic() - start) * (1 / self.arguments.load - 1))

    def disturbances(self) -> Iterator[None]:
        """One cycle of them. Requests are served wherever it yields."""
        daemon = self.old_worker.daemon
        freeze, thaw = (lambda n=n: daemon.process.send_signal(n) for n in (signal.SIGSTOP, signal.SIGCONT))
        for leave, come_back in [(daemon.stop, daemon.start), (freeze, thaw), (daemon.kill, daemon.start)]:
            yield
            leave()
            self.old_daemon.kill_a_busy_worker(next(self.requests))
            yield
            come_back()
        self.old_daemon.fpm.reload()
        yield
        self.old_worker.reset_opcache()
        self.old_daemon.reset_opcache()
        yield

    def run(self) -> None:
        # An application's first responses may differ from those that come from its caches.
        for _ in self.application.uris:
            self.old_worker.serve(next(self.requests), "off")
        end = time.monotonic() + 60 * self.arguments.minutes
        while time.monotonic() < end:
            for _ in self.disturbances():
                self.serve_for(self.arguments.step)
            self.cycles += 1
        self.old_worker.fpm.stop()
        self.old_daemon.fpm.stop()

    def checks(self) -> Iterator[tuple[bool, str]]:
        crashes = self.old_worker.crashes() + self.old_daemon.crashes()
        yield crashes == 0, f"{crashes} workers crashed in {self.cycles} cycles of disturbances"
        changed = self.responses["changed"]
        yield changed == 0, f"{changed} of {self.responses.total()} responses changed"

        # The first quarter is for warming up.
        quarters = {name: medians_of_quarters(sizes) for name, sizes in self.memory.items()}
        growth = {name: sizes[3] - sizes[1] for name, sizes in quarters.items()}
        allowed = {"worker": max(growth["unprofiled worker"], 0) + 1024, "daemon": 8192}
        for name, limit in allowed.items():
            unprofiled = f", and an unprofiled one's: {quarters['unprofiled worker']}" if name == "worker" else ""
            yield growth[name] <= limit, f"the {name}'s private KiB, by quarter: {quarters[name]}{unprofiled}"

        for name, deployment in [("daemon", self.old_worker), ("workers", self.old_daemon)]:
            top = deployment.daemon.query("top", "--since", f"{int(self.arguments.minutes) + 60}m")
            busy, at_risk = deployment.busy_seconds(), deployment.seconds_at_risk
            delivered, lost = top["total_seconds"], top["lost_seconds"]
            margin = self.arguments.margin / 100 * busy
            text = f"with the {name} disturbed: {delivered:.2f} s delivered + {lost:.2f} s lost, of {busy:.2f} s busy"
            text += f", at most {at_risk:.2f} s of it held by {deployment.kills} killed workers" if at_risk else ""
            yield -margin <= busy - delivered - lost <= margin + at_risk, text


def print_difference(expected: tuple[int, bytes], found: tuple[int, bytes], lasting: bool) -> None:
    print("The unprofiled response then changed likewise:" if lasting else "A response changed:")
    start = max(len(os.path.commonprefix([expected[1], found[1]])) - 80, 0)
    for status, body in (expected, found):
        print(f"  status {status}: {body[start : start + 200]!r}", flush=True)


def medians_of_quarters(values: list[int]) -> list[int]:
    bounds = [len(values) * quarter // 4 for quarter in range(5)]
    return [statistics.median_low(values[start:end]) for start, end in itertools.pairwise(bounds)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add_application_options(parser)
    parser.add_argument("--interval", default="1ms", help="the agent's (1ms)")
    parser.add_argument("--minutes", type=float, default=30, help="the last cycle begins within this time (30)")
    parser.add_argument("--step", type=float, default=12, metavar="SECONDS", help="between disturbances (12)")
    parser.add_argument("--load", type=float, default=0.3, help="the share of the time with a request running (0.3)")
    parser.add_argument("--margin", type=float, default=1, metavar="PERCENT", help="for the sum of the time (1)")
    arguments = parser.parse_args()

    with contextlib.ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        application = own_application(arguments) or make_wiki(scratch / "wiki")
        deployments = []
        for workers in (1, 2):
            daemon = stack.enter_context(Daemon())
            deployments.append(Deployment(daemon, arguments.interval, application, workers))
            stack.enter_context(deployments[-1].fpm)
        soak = Soak(arguments, application, *deployments)
        soak.run()
        checks = list(soak.checks())
    for passed, text in checks:
        print("ok    " if passed else "FAILED", text)
    return 0 if all(passed for passed, _ in checks) else 1


if __name__ == "__main__":
    raise SystemExit(main())
