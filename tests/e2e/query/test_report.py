"""An application under FPM is healthy at first and then is not, and the report says so."""

import shlex
from pathlib import Path

from harness import EXTENSION, hotframe, hotframe_json, wait_until
from harness.fpm import Fpm

INDEX = Path(__file__).parent / "faulty/index.php"


def findings(daemon):
    """But for those that a busy machine can cause: a lack of cores, and a query that it holds up."""
    return [row for row in daemon.query("report")["rows"] if row["kind"] not in ("short_of_cores", "slow_query")]


def test_each_fault_is_found_and_its_command_shows_the_evidence(daemon):
    ini = [f"extension={EXTENSION}", "extension=pdo", "extension=pdo_sqlite"]
    with Fpm(daemon.folder / "fpm", ini, daemon.env("10ms"), {"shop": ""}) as fpm:

        def serve(uri, times):
            before = daemon.query("report")["requests"]
            for _ in range(times):
                fpm.get(INDEX, uri)
            wait_until(lambda: daemon.query("report")["requests"] == before + times, "the requests")

        assert "no samples" in daemon.run("report").stderr
        serve("/about", 5)
        assert daemon.run("report").stdout.startswith("No findings. Looked at 5 requests on 1 route of 1 service")
        serve("/catalog", 5)
        serve("/pay", 2)
        serve("/export", 1)

    failing, memory, repeated = findings(daemon)
    assert failing["text"] == "GET /pay failed in 2 of 2 requests, with the exception DomainException from pay."
    assert memory["text"] == "GET /export ran out of memory in 1 of 1 request, while in export."
    assert repeated["text"].startswith("catalog runs the same query 25 times in one request to GET /catalog")
    assert [row["evidence"]["place"]["line"] for row in (failing, memory, repeated)] == [19, 25, 12]

    commands = [line.split("see ")[1] for line in daemon.run("report", "--since", "10m").stdout.splitlines() if " see " in line]
    shown = "".join(hotframe(*shlex.split(command)[1:]).stdout for command in commands)
    assert all(evidence in shown for evidence in ["DomainException", "ran out of memory", "25 times a request on GET /catalog"])
    assert "hot_code" in daemon.run("report", "--thresholds").stdout


def test_a_file_without_requests_has_no_findings_and_says_why(tmp_path):
    (tmp_path / "stacks.folded").write_text("main;work 500\n")
    for unit, reason in [("ms", "no request or job has ended"), ("bytes", "findings need time")]:
        answer = hotframe_json("report", "-i", tmp_path / "stacks.folded", "--unit", unit)
        assert answer["rows"] == [] and reason in answer["note"]
