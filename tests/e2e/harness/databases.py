"""Debian's MariaDB, PostgreSQL, Redis and Memcached, each in a folder and on a loopback port of its own."""

import os
import pwd
import shutil
import signal
import socket
import subprocess
import tempfile
from pathlib import Path

from harness.ports import free_port, free_short_port
from harness.programs import BUILD, find_program
from harness.waiting import wait_until


class Server:
    """As a context manager it starts, and in the end stops and removes its folder."""

    ready = ""  # what its log says once it takes connections
    stop_signal = signal.SIGKILL
    pick_port = staticmethod(free_port)

    def __init__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="hotframe-test-"))
        self.port = self.pick_port()
        self.address = f"127.0.0.1:{self.port}"
        self.process = None
        self.user = None

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        if self.process:
            self.process.send_signal(self.stop_signal)
            self.process.wait()
        shutil.rmtree(self.folder)

    def start(self):
        command = list(map(str, self.command()))
        with open(self.folder / "log", "w") as log:
            self.process = subprocess.Popen(command, stdout=log, stderr=log, cwd=self.folder, user=self.user)
        wait_until(lambda: self.ready in self.log() or self.process.poll() is not None, type(self).__name__)
        assert self.process.poll() is None, self.log()

    def command(self):
        raise NotImplementedError

    def log(self):
        return (self.folder / "log").read_text(errors="replace")


class MariaDb(Server):
    """It has an empty database, and takes any user and password. With `log_statements` it keeps a general log."""

    ready = "ready for connections"

    def __init__(self, database="test", log_statements=False):
        super().__init__()
        self.database = database
        self.socket = self.folder / "mysql.sock"
        self.log_statements = log_statements

    def command(self):
        (self.folder / "data" / self.database).mkdir(parents=True)
        return [
            *[find_program("mariadbd"), "--no-defaults", f"--datadir={self.folder}/data"],
            *[f"--user={pwd.getpwuid(os.geteuid()).pw_name}", "--skip-grant-tables", "--skip-name-resolve"],
            *[f"--socket={self.socket}", "--bind-address=127.0.0.1", f"--port={self.port}"],
            *["--innodb-log-file-size=8M", "--innodb-buffer-pool-size=32M", "--innodb-flush-log-at-trx-commit=0"],
            *[f"--general-log={int(self.log_statements)}", f"--general-log-file={self.folder}/statements"],
            "--character-set-server=utf8mb4",
        ]

    def statement_log(self):
        return (self.folder / "statements").read_text(errors="replace")


class PostgreSql(Server):
    """It trusts the user postgres, and logs connections and statements."""

    ready = "ready to accept connections"
    stop_signal = signal.SIGQUIT

    def command(self):
        [initdb, *_] = [*Path("/usr/lib").glob("postgresql/*/bin/initdb"), *BUILD.glob("tools/**/bin/initdb")]
        if os.geteuid() == 0:
            # It refuses to run as root.
            self.user = "nobody"
            shutil.chown(self.folder, self.user)
        data = self.folder / "data"
        setup = [initdb, "--no-sync", "--no-locale", "--auth=trust", "--username=postgres", "--encoding=UTF8", data]
        subprocess.run(setup, check=True, capture_output=True, cwd=self.folder, user=self.user)
        return [
            *[initdb.with_name("postgres"), "-D", data, "-k", self.folder, "-h", "127.0.0.1", "-p", self.port],
            *["--fsync=off", "--log_statement=all", "--log_connections=on", "--log_line_prefix=", "--jit=off"],
        ]


class Redis(Server):
    ready = "Ready to accept connections"
    # RedisArray in phpredis 6.2 cannot connect to any other.
    pick_port = staticmethod(free_short_port)

    def command(self):
        # Debian's redis-server is a link to this program, which goes by the name that it is called by.
        server = self.folder / "redis-server"
        server.symlink_to(find_program("redis-check-rdb"))
        return [server, "--bind", "127.0.0.1", "--port", self.port, "--save", ""]

    def command_counts(self):
        """Since the last time that this was asked."""
        lines = ask(self.port, b"INFO commandstats\r\nCONFIG RESETSTAT\r\n", b"+OK\r\n").splitlines()
        stats = [line.removeprefix("cmdstat_").split(":") for line in lines if line.startswith("cmdstat_")]
        counts = {name.upper(): int(figures.split(",")[0].removeprefix("calls=")) for name, figures in stats}
        return {name: count for name, count in counts.items() if not name.startswith("CONFIG")}


class RedisCluster(Redis):
    """Of one node."""

    def command(self):
        return [*super().command(), "--cluster-enabled", "yes", "--cluster-port", free_port(), "--cluster-announce-ip", "127.0.0.1"]

    def start(self):
        super().start()
        ask(self.port, b"CLUSTER ADDSLOTSRANGE 0 16383\r\n", b"+OK\r\n")
        wait_until(lambda: "Cluster state changed: ok" in self.log(), "the cluster")


class Memcached(Server):
    ready = "server listening"

    def command(self):
        user = pwd.getpwuid(os.geteuid()).pw_name
        return [find_program("memcached"), "-vv", "-t1", "-u", user, "-l", "127.0.0.1", "-p", self.port]

    def stats(self):
        lines = ask(self.port, b"stats\r\n", b"END\r\n").splitlines()
        return {words[1]: words[2] for words in map(str.split, lines) if words[0] == "STAT"}


def ask(port, question, end):
    with socket.create_connection(("127.0.0.1", port), timeout=30) as connection:
        connection.sendall(question)
        answer = b""
        while not answer.endswith(end):
            answer += (more := connection.recv(65536))
            assert more, answer
        return answer.decode()
