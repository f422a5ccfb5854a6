"""FrankenPHP's worker mode, in a program that embeds PHP as it does."""

import subprocess

import pytest
from served import OUTCOMES, PROGRAMS, VISITS, check_idle, check_visits, functions, outcomes, settings

from harness import BUILD, EXTENSION

SERVER = BUILD / "lib/frankenphp_stand_in"
pytestmark = pytest.mark.skipif(not SERVER.exists(), reason="this PHP has no library for embedding")


def start(daemon, mode):
    ini = "".join(f"{line}\n" for line in [*settings(mode), f"extension={EXTENSION}", "display_errors=0"])
    env = daemon.env(PERF_REQUEST_ID="X-Request-Id", PERF_BUDGET="off")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    return subprocess.Popen([SERVER, ini, PROGRAMS / "frankenphp.php", "6"], env=env, text=True, bufsize=1, **pipes)


@pytest.mark.parametrize("mode", ["plain", "tracing"])
def test_each_request_is_a_span_and_the_workers_are_idle_in_between(daemon, mode):
    with start(daemon, mode) as server:
        for number, (uri, status) in enumerate(VISITS):
            print("GET", uri, f"visit-{number}", file=server.stdin)
            assert int(server.stdout.readline()) == status
        check_visits(daemon)
        check_idle(daemon, server.pid)
        assert functions(daemon, "--time", "blocked").get("frankenphp_handle_request", 0) < 0.2
    assert (server.returncode, outcomes(daemon)) == (0, OUTCOMES)


def test_requests_at_once_are_all_counted_though_some_end_their_scripts(daemon):
    with start(daemon, "opcache") as server:
        server.communicate("POST /tea a\nGET /fire b\nGET /exit c\nGET /loaves/1 d\n" * 12)
    assert server.returncode == 0
    assert outcomes(daemon, 48) == {"teatime": (12, 0), "/fire": (12, 12), "/exit": (12, 0), "/loaves/{number}": (12, 0)}
    assert {"bake", "brew"} & set(functions(daemon, "--route", "teatime")) == {"brew"}
