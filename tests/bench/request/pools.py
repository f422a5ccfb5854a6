"""FPM pools of one worker each, with one profiler or none, and those workers' clocks."""

import argparse
import contextlib
import os
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from harness import EXTENSION, Daemon, fastcgi
from harness.application import Application
from harness.fpm import Fpm


@dataclass(frozen=True)
class Profiler:
    name: str
    milliseconds: int = 0  # zero: nothing samples
    daemon: Daemon | None = None  # hotframe's; without one it is Excimer
    native: bool = False
    memory: str = ""  # the default
    # Each has a master of its own, since beside Excimer the agent would leave the interrupt flag alone.
    extension: str = "hotframe"
    idle_thread: bool = False  # glibc and the kernel take locks in any process that has a second thread

    def __str__(self) -> str:
        interval = f", {self.milliseconds} ms" if self.milliseconds else ""
        return self.name + interval + (", native" if self.native else "")

    @property
    def baseline(self) -> "Profiler":
        return EXCIMER_OFF if self.extension == "excimer" else OFF

    def pool_lines(self) -> str:
        if self.daemon:
            settings = {"interval": f"{self.milliseconds}ms", "native": int(self.native), "socket": self.daemon.socket}
            settings |= {"memory": f'"{self.memory}"'} if self.memory else {}
            return "".join(f"php_admin_value[hotframe.{key}] = {value}\n" for key, value in settings.items())
        if self.milliseconds:
            return (
                f"php_admin_value[auto_prepend_file] = {Path(__file__).parent}/excimer_per_request.php\n"
                f"env[EXCIMER_PERIOD] = {self.milliseconds / 1000}\n"
            )
        return ""


OFF = Profiler("Agent loaded but off")
EXCIMER_OFF = Profiler("Excimer loaded but off", extension="excimer")


@dataclass
class Workload:
    title: str
    application: Application
    turns: list[list[bytes]]  # the requests that are timed together
    excimer: str
    folder: Path
    # Waking the client costs more than a profiler adds to a tiny request, and depends on whether
    # they share a core. So the workers of those are pinned.
    tiny: bool

    @classmethod
    def of_application(cls, title: str, application: Application, excimer: str, folder: Path) -> "Workload":
        return cls(title, application, [[each] for each in application.requests()], excimer, folder, tiny=False)


def add_restarts_option(parser: argparse.ArgumentParser, default: int) -> None:
    def count(text: str) -> int:
        if int(text) < 2:
            raise argparse.ArgumentTypeError("a margin needs 2 or more")
        return int(text)

    parser.add_argument("--restarts", type=count, default=default, help=f"of FPM; more narrow the margins ({default})")


def cpu_microseconds(pid: int) -> float:
    """Of all the process's threads, also those that have ended. See clock_getcpuclockid(3)."""
    return time.clock_gettime_ns(~pid << 3 | 2) / 1e3


@dataclass
class Worker:
    pid: int
    connection: fastcgi.Connection

    def receive(self) -> bytes:
        response = self.connection.receive()
        if response.status != 200:
            raise SystemExit(f"status {response.status}: {response.log}")
        return response.body

    def serve(self, requests: list[bytes]) -> list[bytes]:
        bodies = []
        for request in requests:
            self.connection.send(request)
            bodies.append(self.receive())
        return bodies

    def php_microseconds(self) -> float:
        """Of PHP's own thread. The kernel brings this up to date when the thread leaves its core."""
        while Path(f"/proc/{self.pid}/stat").read_text().rpartition(") ")[2][0] == "R":
            time.sleep(0.001)
        return int(Path(f"/proc/{self.pid}/schedstat").read_text().split()[0]) / 1e3

    def beside_microseconds(self) -> float:
        """Of its other threads."""
        php = self.php_microseconds()
        return cpu_microseconds(self.pid) - php


@contextlib.contextmanager
def start_workers(workload: Workload, profilers: list[Profiler], pinned: bool = False, under: Sequence[str] = ()) -> Iterator[list[Worker]]:
    """A warm worker for each. Those of one extension share a master, and so opcache and their memory layout."""
    application, folder = workload.application, workload.folder
    ini = ["zend_extension=opcache", "opcache.file_update_protection=0", *application.ini]
    ini += ["extension=ffi", "ffi.enable=1"] if any(profiler.idle_thread for profiler in profilers) else []
    loading = {
        "hotframe": [f"extension={EXTENSION}"],
        "excimer": [f"extension={workload.excimer}", f"excimer_log={folder}/excimer.log"],
    }
    pid_script = folder / "pid.php"
    pid_script.write_text("<?php echo getmypid();")
    with contextlib.ExitStack() as stack:
        masters = {}
        for loaded in {profiler.extension for profiler in profilers}:
            pools = {
                f"pool{place}": profiler.pool_lines() + application.pool_lines()
                for place, profiler in enumerate(profilers)
                if profiler.extension == loaded
            }
            pools["warm"] = application.pool_lines()
            own_ini = [*ini, *loading.get(loaded, [])]
            masters[loaded] = stack.enter_context(Fpm(folder / f"fpm-{loaded}", own_ini, {}, pools, under=under))
            # Compiling leaves a worker with a larger heap, so one that is not timed fills opcache.
            with masters[loaded].connect("warm") as connection:
                Worker(0, connection).serve(sum(workload.turns, []))
        workers = []
        for place, profiler in enumerate(profilers):
            connection = stack.enter_context(masters[profiler.extension].connect(f"pool{place}"))
            connection.send(fastcgi.encode(pid_script))
            workers.append(Worker(int(connection.receive().body), connection))
            if profiler.idle_thread:
                workers[-1].serve([fastcgi.encode(Path(__file__).parent / "start_idle_thread.php")])
        for worker in workers:
            worker.serve(3 * sum(workload.turns, []))
        if pinned or workload.tiny:
            stack.enter_context(on_one_core(workers))
        yield workers


@contextlib.contextmanager
def on_one_core(workers: list[Worker]) -> Iterator[None]:
    """PHP's threads, with the client on another. That favours Excimer, whose threads inherit PHP's core."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(cores)})
    for worker in workers:
        os.sched_setaffinity(worker.pid, {min(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)
