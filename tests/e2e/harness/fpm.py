"""A private PHP-FPM in a folder, with a Unix socket for each pool."""

import re
import signal
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path

from . import fastcgi
from .programs import CRASHES, PHP

# In sbin beside bin, with the same ending. It is missing where this PHP has no FPM.
BINARY = Path(PHP).parent.parent / "sbin" / Path(PHP).name.replace("php", "php-fpm")
ONE_WORKER = "pm = static\npm.max_children = 1\n"


class Fpm:
    """`pools` maps each pool's name to its lines in the configuration. `ini` is php.ini, and `under` a program to run FPM."""

    def __init__(
        self, folder: Path, ini: list[str], env: dict[str, str], pools: dict[str, str], under: Sequence[str] = ()
    ) -> None:
        self.folder = folder
        self.first_pool = next(iter(pools))
        folder.mkdir(exist_ok=True)
        self.log = folder / "fpm.log"
        (folder / "php.ini").write_text("\n".join(["log_errors=1", "display_errors=0", *ini, ""]))
        # Only at this level does FPM log how a worker ended during a reload or the stop.
        config = f"[global]\nerror_log = {self.log}\nlog_level = debug\nprocess_control_timeout = 10s\n"
        for name, lines in pools.items():
            config += f"[{name}]\nlisten = {folder}/{name}.sock\ncatch_workers_output = yes\n"
            config += f"{ONE_WORKER}{lines}\n"
        (folder / "fpm.conf").write_text(config)
        self.log.write_text("")
        self.process = subprocess.Popen(
            [*under, BINARY, "-F", "-R", "-n", "-c", folder / "php.ini", "-y", folder / "fpm.conf"],
            env=env,
            stdin=subprocess.DEVNULL,
        )
        self.wait_for_log("ready to handle connections", 1)

    def __enter__(self) -> "Fpm":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def wait_for_log(self, text: str, times: int) -> None:
        deadline = time.monotonic() + 30
        while self.log.read_text().count(text) < times:
            if self.process.poll() is not None or time.monotonic() > deadline:
                self.process.kill()
                raise RuntimeError(f"FPM never logged {text!r}:\n{self.log.read_text()}")
            time.sleep(0.01)

    def connect(self, pool: str | None = None) -> fastcgi.Connection:
        return fastcgi.Connection(self.folder / f"{pool or self.first_pool}.sock")

    def get(
        self, script: Path, uri: str = "/", pool: str | None = None, **variables: str
    ) -> fastcgi.Response:
        with self.connect(pool) as connection:
            connection.send(fastcgi.encode(script, uri, **variables))
            return connection.receive()

    def workers(self) -> list[int]:
        listed = subprocess.run(["pgrep", "-P", str(self.process.pid)], capture_output=True)
        return [int(pid) for pid in listed.stdout.split()]

    def reload(self) -> None:
        ready = self.log.read_text().count("ready to handle connections")
        self.process.send_signal(signal.SIGUSR2)
        self.wait_for_log("ready to handle connections", ready + 1)

    def stop(self) -> None:
        """Lets the workers finish and run PHP's shutdown."""
        if self.process.poll() is None:
            self.process.send_signal(signal.SIGQUIT)
            self.process.wait(30)

    def close(self) -> None:
        """Stops it, and fails if it or a worker has crashed. FPM replaces such a worker without a fuss."""
        self.stop()
        log = self.log.read_text()
        signals = [-self.process.returncode, *map(int, re.findall(r"exited on signal (\d+)", log))]
        assert not set(signals) & set(CRASHES), f"FPM crashed:\n{log}"
