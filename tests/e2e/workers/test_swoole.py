"""A stand-in for Swoole. HOTFRAME_SWOOLE names a real swoole.so or openswoole.so to take its place."""

import contextlib
import http.client
import http.server
import os
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from served import PROGRAMS, VISITS, check_idle, check_visits, check_wait, functions, options, outcomes, routes, stacks, statements

from harness import BUILD, free_port, php_command, wait_until
from harness.engine import is_built_in

SWOOLE = os.environ.get("HOTFRAME_SWOOLE", BUILD / "lib/swoole_stand_in.so")


@contextlib.contextmanager
def serving(daemon, mode, coroutines):
    port = free_port()

    def visit(uri, name="none"):
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port, timeout=60)) as client:
            wait_until(lambda: connects(client), "the server")
            client.request("GET", uri, headers={"X-Request-Id": name})
            response = client.getresponse()
            return response.status, response.read().decode()

    curl = [] if is_built_in("curl") else ["-dextension=curl"]
    command = php_command(*options(mode), *curl, f"-dextension={SWOOLE}", PROGRAMS / "swoole.php", port, int(coroutines))
    with subprocess.Popen(command, env=daemon.env(PERF_REQUEST_ID="X-Request-Id")) as server:
        try:
            yield server, visit
        finally:
            server.kill()


def connects(client):
    with contextlib.suppress(ConnectionRefusedError):
        client.connect()
        return True


@pytest.mark.parametrize("coroutines, mode", [(True, "plain"), (True, "function"), (False, "tracing")])
def test_each_request_is_a_span_and_the_worker_is_idle_in_between(daemon, coroutines, mode):
    with serving(daemon, mode, coroutines) as (server, visit):
        for number, (uri, status) in enumerate(VISITS):
            assert visit(uri, f"visit-{number}")[0] == status
        check_visits(daemon)
        check_idle(daemon, server.pid)
    assert not [stack for stack in stacks(daemon, "--time", "blocked") if stack[-1].endswith("Server::start")]
    assert not [stack for stack in stacks(daemon) if "bake" in stack and "[truncated]" in stack]


def test_requests_that_overlap_keep_their_own_time(daemon):
    with serving(daemon, "opcache", True) as (_, visit), ThreadPoolExecutor() as clients:
        answers = clients.map(visit, ["/slow", "/later", "/slow", "/loaves/1", "/order"])
        assert list(answers) == [(200, ""), (201, ""), (200, ""), (200, ""), (200, "first second")]
        assert outcomes(daemon, 5) == {"/slow": (2, 0), "/later": (1, 0), "/loaves/{number}": (1, 0), "/order": (1, 0)}
    assert statements(daemon, "--route", "/slow") == {"slow": 2}
    assert statements(daemon, "--route", "/later") == {"later": 1}
    assert routes(daemon)["/later"]["wall_seconds"] >= 0.09
    assert "compute" not in functions(daemon, "--route", "/slow")
    check_wait(daemon, "/slow", "nap", 0.38)


class Bakery(http.server.BaseHTTPRequestHandler):
    def answer(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        time.sleep(0.05 if "slow" in self.path else 0)
        self.send_response_only(503 if "closed" in self.path else 200)
        self.send_header("Content-Length", "0")
        self.end_headers()

    do_GET = do_POST = do_PUT = do_DELETE = answer


def test_its_own_http_client_and_its_curl_are_among_the_calls(daemon):
    with http.server.HTTPServer(("127.0.0.1", 0), Bakery) as bakery, serving(daemon, "plain", True) as (_, visit):
        threading.Thread(target=bakery.serve_forever, args=[0.01], daemon=True).start()
        assert visit(f"/calls/{bakery.server_port}")[0] == 200
        bakery.shutdown()
        assert outcomes(daemon, 1) == {"/calls/{number}": (1, 0)}
    rows = daemon.query("calls", "-n", "0", "--route", "/calls/{number}")["rows"]
    assert {row["name"]: (row["calls"], row["errors"], row["target"]) for row in rows} == {
        "GET /slow": (1, 0, target := f"127.0.0.1:{bakery.server_port}"),
        "GET /closed": (1, 1, target),
        "POST /loaves/{number}": (1, 0, target),
        "GET /tea": (1, 1, "127.0.0.1:1"),
        "PUT /slow/closed": (1, 1, target),
        "DELETE /slow/curl": (1, 0, target),
    }
    assert all(row["total_seconds"] > 0 for row in rows)
    assert all(row["total_seconds"] >= 0.05 for row in rows if row["name"] in ("GET /slow", "DELETE /slow/curl"))
