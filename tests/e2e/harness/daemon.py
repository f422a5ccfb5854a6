"""A real hotframed in a temporary folder."""

import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

from harness.programs import HOTFRAMED, hotframe, hotframe_json
from harness.waiting import wait_until


class Daemon:
    """As a context manager it starts, and in the end stops and removes its folder."""

    def __init__(self, *arguments):
        # Not pytest's folder, which is closed to other users and too long for a socket.
        self.folder = Path(tempfile.mkdtemp(prefix="hotframe-test-"))
        self.folder.chmod(0o755)
        self.socket = self.folder / "agent.sock"
        self.query_socket = self.folder / "query.sock"
        self.store = self.folder / "store"
        self.command = [HOTFRAMED, "--socket", self.socket, "--query-socket", self.query_socket]
        self.command += ["--store", self.store, *arguments]
        self.process = None

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.close()

    def start(self):
        with open(self.folder / "log", "w") as log:
            self.process = subprocess.Popen(self.command, stderr=log)
        wait_until(lambda: "is ready" in self.log() or self.process.poll() is not None, "the daemon")
        assert self.process.poll() is None, self.log()
        return self

    def stop(self):
        process, self.process = self.process, None
        process.terminate()
        process.send_signal(signal.SIGCONT)
        assert process.wait(60) == 0, self.log()

    def kill(self):
        process, self.process = self.process, None
        process.kill()
        assert process.wait() == -signal.SIGKILL, f"it had ended by itself:\n{self.log()}"

    def close(self):
        try:
            if self.process:
                self.stop()
        finally:
            shutil.rmtree(self.folder)

    def log(self):
        return (self.folder / "log").read_text()

    def env(self, interval="1ms", **variables):
        """The environment for a PHP process that is to report here."""
        return {**os.environ, "PERF_SOCKET": str(self.socket), "PERF_INTERVAL": interval, **variables}

    def run(self, *arguments, **options):
        """Runs a hotframe command against this daemon."""
        return hotframe(*arguments, "--server", self.query_socket, **options)

    def query(self, *arguments):
        """The same, with the answer as parsed JSON."""
        return hotframe_json(*arguments, "--server", self.query_socket)
