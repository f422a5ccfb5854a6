"""An FPM application under load is deployed, and the queries find what became slow."""

import itertools
import time
from pathlib import Path

import pytest
from harness import EXTENSION, wait_until
from harness.fpm import Fpm
from harness.statistical import statistically

SOURCE = (Path(__file__).parent / "shop/index.php").read_text().splitlines()
FIRST = [line for line in SOURCE if not line.startswith("//+")]
SECOND = [line.removeprefix("//+").removeprefix(" ") if line.startswith("//+") else line for line in SOURCE]
REQUESTS = 450  # at least, for each release


def release(folder, name, lines):
    (folder / name).mkdir()
    (folder / name / "index.php").write_text("\n".join(lines))
    (folder / "next").symlink_to(name)
    (folder / "next").rename(folder / "current")


def deploy_under_load(daemon):
    """Returns the second of the deploy."""
    folder = daemon.folder
    release(folder, "r1", FIRST)
    ini = [f"extension={EXTENSION}", "zend_extension=opcache", "opcache.file_update_protection=0"]
    env = daemon.env("1ms", PERF_ROOT=str(folder / "current"), PERF_BUDGET="off")
    uris = (f"{route}?visit={n}" for n in itertools.count() for route in ("/list", "/cart", "/search"))
    with Fpm(folder / "fpm", ini, env, {"shop": ""}) as fpm:

        def serve(requests):
            for uri in itertools.islice(uris, requests):
                assert fpm.get((folder / "current/index.php").resolve(), uri).status == 200

        serve(REQUESTS)
        second = int(time.time()) + 1
        while time.time() < second:
            serve(1)
        release(folder, "r2", SECOND)
        serve(REQUESTS)

    def counted():
        return daemon.query("top", "--label", "release=r2")["requests"] == REQUESTS

    wait_until(counted, "the requests")
    return second


def changes(daemon, *arguments):
    return [(row["name"], row["verdict"]) for row in daemon.query("diff", *arguments)["rows"]]


def check_lines(daemon):
    current = ("--source-root", daemon.folder / "current")
    hottest = max(daemon.query("lines", "reprice", *current)["rows"], key=lambda r: r["total_seconds"])
    assert "hash_pbkdf2(" in SECOND[hottest["line"] - 1] == hottest["source"]
    assert hottest["inside"][0]["name"] == "hash_pbkdf2"
    # This one ran in both releases, on different lines.
    cart = daemon.query("lines", "cart", *current)
    (call,) = [row for row in cart["rows"] if row["calls"]]
    assert "reprice(" in call["source"] and cart["other_versions_seconds"] > 0


@pytest.mark.statistical
def test_diff_names_the_route_and_the_function_and_lines_the_line(daemon):
    at = deploy_under_load(daemon)
    check_lines(daemon)
    rows = daemon.query("diff", "release=r1", "release=r2", "--noise", "-n", "0")["rows"]
    assert {row["base_name"]: row["name"] for row in rows if "closure" in row["name"]} == {
        f"{{closure:index.php:{FIRST.index(line) + 1}}}": f"{{closure:index.php:{SECOND.index(line) + 1}}}"
        for line in FIRST
        if "=> function" in line
    }
    routes, functions = changes(daemon, "--at", at, "--by", "route"), changes(daemon, "--at", at)
    releases = changes(daemon, "release=r1", "release=r2")
    with statistically():
        assert routes == [("/cart", "slower")]
        assert functions == releases == [("reprice", "slower")]
