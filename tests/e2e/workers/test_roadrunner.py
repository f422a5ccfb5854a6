"""The workers of a stand-in for RoadRunner."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from served import PROGRAMS, VISITS, check_idle, check_visits, functions, options, outcomes

from harness import php_command

sys.path.append(str(Path(__file__).parents[1] / "frameworks"))
from sites import make_laravel  # noqa: E402


def start(daemon, command):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    return subprocess.Popen(command, env=daemon.env(PERF_REQUEST_ID="X-Request-Id"), text=True, bufsize=1, **pipes)


def visit(worker, uri, name=""):
    frame = json.dumps({"method": "GET", "uri": f"http://localhost{uri}", "headers": {"X-Request-Id": [name]}})
    print(f"{len(frame):04}{frame}", end="", file=worker.stdin, flush=True)
    return int(worker.stdout.readline())


@pytest.mark.parametrize("codec, mode", [("json", "plain"), ("protobuf", "tracing"), ("extension", "function")])
def test_each_request_is_a_span_and_the_worker_is_idle_in_between(daemon, codec, mode):
    with start(daemon, php_command(*options(mode), PROGRAMS / "roadrunner.php", codec)) as worker:
        for number, (uri, status) in enumerate(VISITS):
            assert visit(worker, uri, f"visit-{number}") == status
        check_visits(daemon)
        check_idle(daemon, worker.pid)
        assert visit(worker, "/fire") == 500
        assert outcomes(daemon, len(VISITS) + 1)["/fire"] == (1, 1)
    assert functions(daemon, "--time", "blocked").get("fread", 0) < 0.1


def test_a_laravel_application_that_stays_loaded_names_each_request(tmp_path, daemon):
    library = make_laravel(tmp_path)
    with start(daemon, library.php("opcache", PROGRAMS / "roadrunner.php", "json", str(tmp_path))) as worker:
        assert [visit(worker, uri) for uri in ["/books/atlas-a", "/books", "/books/atlas-b", "/broken/1"]] == [200, 200, 200, 500]
    assert outcomes(daemon, 4) == {"/books/{slug}": (2, 0), "/books": (1, 0), "/broken/{id}": (1, 1)}
