"""What every server of this folder has to show for the same requests."""

import re
import time
from pathlib import Path

from harness import wait_until
from harness.engine import ini_for, is_built_in, parse_folded

PROGRAMS = Path(__file__).parent / "programs"
# With their statuses.
VISITS = [("/loaves/7?s3cret", 200), ("/tea", 200), ("/loaves/8", 200), ("/nowhere", 404), ("/closed", 503)]
OUTCOMES = {"/loaves/{number}": (2, 0), "teatime": (1, 0), "[not found]": (1, 0), "/closed": (1, 1)}


def settings(mode):
    return [*ini_for(mode), *(f"extension={name}" for name in ["pdo", "pdo_sqlite"] if not is_built_in(name))]


def options(mode):
    return [f"-d{setting}" for setting in settings(mode)]


def routes(source):
    return {row["route"]: row for row in source.query("routes", "-n", "0")["rows"] if row["requests"]}


def outcomes(source, requests=0):
    """Each route's requests and those of them that failed, once there are that many."""
    wait_until(lambda: sum(row["requests"] for row in routes(source).values()) >= requests, f"{requests} requests")
    return {route: (row["requests"], row["errors"]) for route, row in routes(source).items()}


def functions(source, *filters):
    return {row["name"]: row["total_seconds"] for row in source.query("top", "-n", "0", *filters)["rows"]}


def check_wait(source, route, function, seconds):
    """Only a span's whole wait is exact: samples divide it between waiting for a turn and for a core."""
    blocked, runnable = (source.query("top", "--route", route, "--time", kind)["total_seconds"] for kind in ["blocked", "runnable"])
    assert blocked + runnable >= seconds
    assert functions(source, "--route", route, "--time", "blocked")[function] > blocked / 2


def statements(source, *filters):
    rows = source.query("calls", "-n", "0", *filters)["rows"]
    return {row["name"].split()[-1]: row["calls"] for row in rows if row["name"] != "[connect]"}


def stacks(daemon, *filters):
    return parse_folded(daemon.run("export", "--format", "folded", *filters).stdout)


def check_visits(daemon):
    """After VISITS, whose ids were their numbers."""
    assert outcomes(daemon, len(VISITS)) == OUTCOMES
    assert {"bake", "brew"} & set(functions(daemon, "--route", "teatime")) == {"brew"}
    assert {"bake", "brew"} & set(functions(daemon, "--label", "oven=hot")) == {"bake"}
    assert statements(daemon, "--route", "/loaves/{number}") == {"loaves": 2}
    [failed] = daemon.query("requests", "--status", "5xx")["rows"]
    assert (failed["method"], failed["status"], failed["id"]) == ("GET", 503, "visit-4")


def check_idle(daemon, pid):
    def states():
        return {row["state"] for row in daemon.query("ps")["rows"] if row["pid"] == pid}

    wait_until(lambda: states() == {"idle"}, "the worker to be idle")

    def wakings():
        threads = Path(f"/proc/{pid}/task").glob("*/status")
        [ticker] = [status for status in map(Path.read_text, threads) if "hotframe-tick" in status]
        return re.search(r"\nvoluntary_ctxt_switches:\s*(\d+)", ticker)[1]

    def rests():
        before = wakings()
        time.sleep(0.1)
        return wakings() == before

    wait_until(rests, "a hundred intervals without a tick")
