"""The daemon is absent, stopped or restarted. PHP does not care, and nothing is lost silently."""

import signal
import subprocess
import time
from contextlib import contextmanager

import pytest

from harness import wait_until
from harness.memory import private_kib


class Worker:
    """Makes samples as fast as it can, until it is told to finish."""

    def __init__(self, program, daemon, interval="200us", service="worker"):
        env = daemon.env(interval, PERF_BUDGET="off", PERF_SERVICE=service)
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        self.php = subprocess.Popen(program("until_told.php"), env=env, **pipes)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.php.kill()
        self.php.communicate()

    def work(self, seconds):
        print(seconds, file=self.php.stdin, flush=True)
        assert self.php.stdout.readline() == "done\n"

    def finish(self):
        """Returns the seconds for which it ran."""
        self.work(0)
        print(file=self.php.stdin, flush=True)
        seconds = float(self.php.stdout.readline())
        assert self.php.wait(30) == 0
        return seconds


def accounted(daemon, seconds):
    wait_until(lambda: daemon.query("status")["agents"] == 0)
    top = daemon.query("top", "--service", "worker")
    assert top["total_seconds"] + top["lost_seconds"] == pytest.approx(seconds, rel=0.02)
    return top


def test_a_daemon_that_starts_late_gets_the_backlog_and_the_count_of_the_rest(daemon, program):
    daemon.stop()
    with Worker(program, daemon) as worker:
        worker.work(1)
        before = private_kib(worker.php.pid)
        worker.work(2)
        assert private_kib(worker.php.pid) - before < 256
        daemon.start()
        wait_until(lambda: daemon.query("top")["samples"])
        top = accounted(daemon, worker.finish())
    assert top["lost_seconds"] > 2
    assert "no_daemon" in [loss["cause"] for loss in daemon.query("status")["losses"]]


def test_a_restart_loses_nothing(daemon, program):
    with Worker(program, daemon, "10ms") as worker:
        worker.work(1)
        daemon.stop()
        worker.work(1)
        daemon.start()
        wait_until(lambda: daemon.query("status")["agents"])
        assert accounted(daemon, worker.finish())["lost_seconds"] < 0.05


def test_what_a_killed_daemon_held_is_counted_as_lost(daemon, program):
    with Worker(program, daemon, "1ms") as worker:
        worker.work(2)
        daemon.kill()
        daemon.start()
        wait_until(lambda: daemon.query("status")["agents"])
        accounted(daemon, worker.finish())


def test_a_daemon_that_does_not_read_holds_up_neither_php_nor_its_exit(daemon, program):
    with Worker(program, daemon) as worker, Worker(program, daemon, service="leaving") as leaving:
        wait_until(lambda: daemon.query("status")["agents"] == 2)
        daemon.process.send_signal(signal.SIGSTOP)
        worker.work(3)
        leaving.work(3)
        started = time.monotonic()
        leaving.finish()
        # The benchmarks measure the 100 ms. This is about not waiting for the daemon.
        assert time.monotonic() - started < 5
        assert private_kib(worker.php.pid) < 16_000

        daemon.process.send_signal(signal.SIGCONT)
        worker.work(1)
        seconds = worker.finish()
    accounted(daemon, seconds)


@contextmanager
def deep_jobs(program, daemon, interval):
    env = daemon.env(interval, PERF_BUDGET="off")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(program("deep_jobs.php"), env=env, **pipes) as php:
        def run(seconds):
            print(seconds, file=php.stdin, flush=True)
            assert php.stdout.readline() == "done\n"

        yield run


def lost_to(daemon, cause):
    return sum(loss["seconds"] for loss in daemon.query("status")["losses"] if loss["cause"] == cause)


@pytest.mark.parametrize("samples", [800, 2000])
def test_800_deep_samples_can_wait_and_the_rest_is_lost_under_its_route(daemon, program, samples):
    daemon.stop()
    with deep_jobs(program, daemon, "500us") as run:
        run(samples * 0.0005)
        daemon.start()
        wait_until(lambda: daemon.query("top")["requests"])
    route = daemon.query("top", "--route", "deep")
    assert route["lost_seconds"] == pytest.approx(lost_to(daemon, "no_daemon"), rel=0.1)
    assert (route["lost_seconds"] > 0) == (samples > 800)
    assert route["total_seconds"] + route["lost_seconds"] == pytest.approx(samples * 0.0005, rel=0.1)


def test_the_requests_that_a_killed_daemon_held_are_counted_as_lost(daemon, program):
    with deep_jobs(program, daemon, "10ms") as run:
        run(0.01)
        wait_until(lambda: daemon.query("top")["requests"])
        for _ in range(20):
            run(0.05)
        daemon.kill()
        daemon.start()
        wait_until(lambda: daemon.query("status")["agents"])
        run(0.01)
    wait_until(lambda: daemon.query("status")["agents"] == 0)
    routes = daemon.query("routes")
    assert routes["lost_requests"] + sum(row["requests"] for row in routes["rows"]) == 22
