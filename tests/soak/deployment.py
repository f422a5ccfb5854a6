"""A PHP-FPM, the daemon that it reports to, and an account of its time that is not the agent's."""

import os
import re
import signal
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from harness import EXTENSION, Daemon, fastcgi
from harness.application import Application
from harness.fpm import Fpm

HERE = Path(__file__).parent
STAMP = fastcgi.encode(HERE / "stamp.php")
# A killed worker still holds its last 800 ms, and more if it was short of CPU time.
HELD_SECONDS = 1.5


def read_stamp(connection: fastcgi.Connection) -> tuple[int, float]:
    pid, nanoseconds = connection.receive().body.split()
    return int(pid), int(nanoseconds) / 1e9


@dataclass
class Work:
    pid: int
    start: float
    end: float


class Deployment:
    """Its pool `off` is not sampled."""

    def __init__(self, daemon: Daemon, interval: str, application: Application, workers: int) -> None:
        self.daemon = daemon
        lines = application.pool_lines()
        sampled = f"php_admin_value[hotframe.interval] = {interval}\npm.max_children = {workers}"
        ini = ["zend_extension=opcache", "opcache.file_update_protection=0", f"extension={EXTENSION}", *application.ini]
        self.fpm = Fpm(daemon.folder / "fpm", ini, daemon.env(""), {"on": lines + sampled, "off": lines})
        self.work: list[Work] = []
        self.seconds_at_risk = 0.0
        self.kills = 0

    def serve(self, request: bytes, pool: str = "on") -> tuple[fastcgi.Response, int]:
        """Also returns the worker. It finds all three requests waiting, so it is never idle between the stamps."""
        with self.fpm.connect(pool) as connection:
            connection.send(STAMP + request + STAMP)
            pid, start = read_stamp(connection)
            response = connection.receive()
            _, end = read_stamp(connection)
        if pool == "on":
            self.work.append(Work(pid, start, end))
        return response, pid

    def kill_a_busy_worker(self, request: bytes) -> None:
        with self.fpm.connect() as connection:
            connection.send(STAMP + request)
            pid, start = read_stamp(connection)
            os.kill(pid, signal.SIGKILL)
        now = time.monotonic()
        self.work.append(Work(pid, start, now))
        held = [work for work in self.work if work.pid == pid and work.end > now - HELD_SECONDS]
        self.seconds_at_risk += sum(work.end - work.start for work in held)
        self.kills += 1
        self.fpm.wait_for_log("on signal 9", self.kills)

    def reset_opcache(self) -> None:
        response, _ = self.serve(fastcgi.encode(HERE / "reset_opcache.php"))
        assert response.body == b"reset", response

    def busy_seconds(self) -> float:
        return sum(work.end - work.start for work in self.work)

    def crashes(self) -> int:
        """Workers that ended otherwise than in order or by our hand."""
        ends = Counter(re.findall(r"child \d+ exited (on signal \d+|with code \d+)", self.fpm.log.read_text()))
        # A worker that has only just started has no handler yet for the signal that asks it to end.
        return ends.total() - ends["with code 0"] - ends[f"on signal {signal.SIGQUIT:d}"] - self.kills
