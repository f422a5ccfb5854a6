"""The applications in tests/workloads, each set up in a folder and served by FPM."""

import os
import shutil
import signal
import subprocess
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from harness import BUILD, EXTENSION, PHP, Daemon, fastcgi, wait_until
from harness.engine import WORKLOADS, ini_for, is_built_in, parse_folded
from harness.fpm import Fpm

WORDPRESS = BUILD / "tools/usr/share/wordpress"
NO_TICKS = "1m"
# So that a few requests are enough for the tracing JIT to compile the frameworks. At some other low thresholds,
# PHP 8.2 crashes by itself on evaluated Twig.
EAGER_JIT = ["opcache.jit_hot_func=2", "opcache.jit_hot_loop=2", "opcache.jit_hot_return=2"]


class Visit(NamedTuple):
    uri: str
    route: str
    status: int = 200
    method: str = "GET"
    variables: dict[str, str] = {}


@dataclass
class Site:
    root: Path
    documents: Path
    extensions: list[str]
    env: dict[str, str] = field(default_factory=dict)
    steady: Callable[[bytes], bytes] = bytes
    unprofiled: dict[tuple[str, str], bytes] = field(default_factory=dict)

    def ini(self, mode: str) -> list[str]:
        lines = [*ini_for(mode), *(f"extension={name}" for name in self.extensions if not is_built_in(name)), "memory_limit=256M", "include_path=/usr/share/php"]
        return list(dict.fromkeys(lines))

    def php(self, mode: str, script: str, *words: str, agent: bool = True) -> list[str]:
        ini = [*self.ini(mode), *([f"extension={EXTENSION}"] if agent else [])]
        return [PHP, "-n", *(f"-d{line}" for line in ini), str(self.root / script), *words]

    def run(self, script: str, *words: str) -> None:
        """Without the agent."""
        command = self.php("plain", script, *words, agent=False)
        result = subprocess.run(command, env={**os.environ, **self.env}, capture_output=True, text=True)
        assert result.returncode == 0, result.stdout + result.stderr

    @contextmanager
    def serve(self, mode: str, daemon: Daemon, interval: str, agent: bool = True, **variables: str) -> Iterator[Fpm]:
        ini = [*self.ini(mode), *([f"extension={EXTENSION}"] if agent else [])]
        ini += EAGER_JIT if mode == "tracing" else []
        env = daemon.env(interval, PERF_BUDGET="off", **self.env, **variables)
        with Fpm(daemon.folder / "fpm", ini, env, {"www": "clear_env = no"}) as fpm:
            yield fpm

    def request(self, visit: Visit) -> bytes:
        """As a web server would: the script if there is one, and else index.php."""
        path = visit.uri.partition("?")[0]
        name = path if path.endswith(".php") and (self.documents / path[1:]).exists() else "/index.php"
        variables = {"SCRIPT_NAME": name, "HTTP_HOST": "localhost", "SERVER_NAME": "localhost", **visit.variables}
        return fastcgi.encode(self.documents / name[1:], visit.uri, visit.method, **variables)

    def answer(self, fpm: Fpm, visit: Visit) -> bytes:
        with fpm.connect() as connection:
            connection.send(self.request(visit))
            response = connection.receive()
        assert response.status == visit.status, (visit, response.log, response.body[:2000])
        return self.steady(response.body)

    def visit(self, daemon: Daemon, mode: str, interval: str, visits: list[Visit], **variables: str) -> None:
        """Checks that the answers are those without the agent, and that each visit has its route."""
        new = [visit for visit in visits if (visit.method, visit.uri) not in self.unprofiled]
        if new:
            with self.serve("opcache", daemon, "off", agent=False) as fpm:
                self.unprofiled |= {(visit.method, visit.uri): self.answer(fpm, visit) for visit in new}
        with self.serve(mode, daemon, interval, **variables) as fpm:
            for visit in visits:
                assert self.answer(fpm, visit) == self.unprofiled[visit.method, visit.uri], visit
        assert requests_by_route(daemon, len(visits)) == Counter(visit.route for visit in visits)

    def route_when_killed(self, daemon: Daemon, uri: str) -> str:
        """Of a request that sleeps, and whose worker is killed there."""
        with self.serve("opcache", daemon, "10ms") as fpm, fpm.connect() as connection:
            connection.send(self.request(Visit(uri, "")))

            def sleeping() -> list[dict[str, Any]]:
                return [row for row in daemon.query("ps")["rows"] if row["function"] == "sleep"]

            # The route is read a moment before the stack, so the first answer may have it from before the routing.
            wait_until(sleeping)
            [stuck] = sleeping()
            [worker] = fpm.workers()
            os.kill(worker, signal.SIGKILL)
        [request] = wait_until(lambda: daemon.query("requests")["rows"], "the killed request")
        assert (request["outcome"], request["route"]) == ("killed", stuck["route"])
        return request["route"]

    def lines_calling(self, daemon: Daemon, template: str, function: str, *filters: str) -> dict[int, str]:
        """The lines of the template with that function somewhere under them, and their source."""
        rows = daemon.query("lines", template, "--focus", f"^{function}$", "--source-root", self.root, *filters)["rows"]
        # A single tick may fall between a return and the next line.
        return {row["line"]: row["source"].strip() for row in rows if row["total_seconds"] > 0.0015}


def routes(daemon: Daemon, requests: int) -> list[dict[str, Any]]:
    """Those with requests, once there are that many."""
    def rows() -> list[dict[str, Any]]:
        found = [row for row in daemon.query("routes", "-n", "0")["rows"] if row["requests"]]
        return found if sum(row["requests"] for row in found) >= requests else []

    return wait_until(rows, f"{requests} requests")


def requests_by_route(daemon: Daemon, requests: int) -> Counter[str]:
    counts: Counter[str] = Counter()
    for row in routes(daemon, requests):
        counts[row["route"]] += row["requests"]
    return counts


def outcomes(daemon: Daemon, requests: int) -> dict[str, tuple[int, int]]:
    """Each route's requests, and those of them that failed."""
    return {row["route"]: (row["requests"], row["errors"]) for row in routes(daemon, requests)}


def functions(daemon: Daemon, *filters: str) -> dict[str, dict[str, Any]]:
    return {row["name"]: row for row in daemon.query("top", "-n", "0", *filters)["rows"]}


def seconds_in(daemon: Daemon, pattern: str) -> float:
    return daemon.query("top", "--focus", pattern)["total_seconds"]


def wait_until_idle(daemon: Daemon, pid: int) -> None:
    def states() -> list[str]:
        return [row["state"] for row in daemon.query("ps")["rows"] if row["pid"] == pid]

    wait_until(lambda: states() == ["idle"], "the process to be idle")


def callers_of(daemon: Daemon, function: str) -> set[tuple[str, ...]]:
    """The stacks that end in it, without it."""
    stacks = parse_folded(daemon.run("export", "--format", "folded").stdout)
    return {stack[:-1] for stack in stacks if stack[-1] == function}


def copied(name: str, folder: Path) -> Path:
    return shutil.copytree(WORKLOADS / name, folder, dirs_exist_ok=True)


def make_laravel(folder: Path) -> Site:
    site = Site(copied("laravel", folder), folder / "public", ["pdo", "pdo_sqlite", "intl"])
    for path in ["bootstrap/cache", "storage/framework/views"]:
        (folder / path).mkdir(parents=True)
    (folder / "storage/library.sqlite").touch()
    site.run("artisan", "library:install")
    return site


def make_wordpress(folder: Path, database: Path) -> Site:
    """`database` is MariaDB's socket."""
    assert WORDPRESS.exists(), f"{WORDPRESS} is missing: ./build.sh test all unpacks it"
    # The links lead to scripts and media libraries that are packages of their own.
    shutil.copytree(WORDPRESS, folder, symlinks=True, dirs_exist_ok=True, ignore=shutil.ignore_patterns("wp-content"))
    site = Site(copied("wordpress", folder), folder, ["mysqlnd", "mysqli", "xml", "simplexml"], {"CLUB_DATABASE": str(database)})
    site.run("install.php")
    return site
