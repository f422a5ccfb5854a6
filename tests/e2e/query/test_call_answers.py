"""What the daemon makes of calls and of whose code a frame is, with amounts that are known exactly."""

import pytest
from harness import hotframe_json
from harness.engine import parse_folded
from harness.fake_agent import FakeAgent
from harness.fake_calls import COMMIT, RATES, SCORES, SELECT, Sent


def brief(row, *more):
    return (row["kind"], row["name"], row["calls"], round(row["total_seconds"] * 1000), *(row[name] for name in more))


def test_calls_are_added_up_and_a_loop_is_named(daemon):
    agent = FakeAgent(daemon, protocol_version=2)
    agent.send(batch=Sent().call(1, [(COMMIT, 1, 0, 2), (SELECT, 40, 0, 40)]).batch())
    second = Sent().call(1, [(SELECT, 20, 3, 20), (RATES, 1, 0, 100)], [(RATES, 0, 1, 50)], ["sidebar:11;[sql] SELECT ?"])
    second.sample("index.php;sidebar:13;curl_exec", 150, request=1).end(1)
    agent.send(batch=second.call(2, [("sidebar:20;mysqli_query;[sql] SELECT ?", 4, 0, 4)]).end(2).batch()).finish()

    answer = daemon.query("calls")
    assert (answer["calls"], answer["requests"]) == (66, 2)
    assert [brief(row, "target", "errors", "most_per_request") for row in answer["rows"]] == [
        ("http", "GET /rates", 1, 150, "api:443", 1, 1),
        ("sql", "SELECT ?", 64, 64, "db:3306", 3, 60),
        ("sql", "COMMIT", 1, 2, "db:3306", 0, 1),
    ]
    assert answer["rows"][1]["caller"] == {"name": "score", "file": SCORES, "line": 5}
    assert [row["kind"] for row in daemon.query("calls", "--kind", "http")["rows"]] == ["http"]
    assert daemon.query("calls", "--kind", "cache")["note"].startswith("no cache calls were made")

    [row] = daemon.query("calls", "--repeated")["rows"]
    assert brief(row, "route", "method", "requests") == ("sql", "SELECT ?", 60, 60, "/", "GET", 1)
    assert (row["loop"]["line"], row["caller"]["line"]) == (11, 5)
    assert "60 times a request on GET / in blog" in daemon.run("calls", "--repeated").stdout

    [route] = daemon.query("routes")["rows"]
    assert (route["sql_count"], route["http_count"], route["http_seconds"]) == (65, 1, pytest.approx(0.15))

    request = daemon.query("request", "r1")
    assert [(step["name"], step["calls"]) for step in request["call_steps"]] == [("COMMIT", 1), ("SELECT ?", 60), ("GET /rates", 1)]
    assert [brief(row) for row in request["calls"]][:2] == [("http", "GET /rates", 1, 150), ("sql", "SELECT ?", 60, 60)]
    assert [(row["name"], row["self_seconds"]) for row in request["functions"]][0] == ("curl_exec", 0.15)
    assert "× 60" in daemon.run("request", "r1").stdout
    # Calls are not sampled time.
    assert daemon.query("top")["total_seconds"] == request["sampled_seconds"] == 0.15
    assert "SELECT" not in daemon.run("export", "--format", "folded", "--request", "r1").stdout


@pytest.mark.parametrize(
    "calls",
    [{"runs": [1, 1, 0, 0]}, {"runs": [99, 1, 0, 0, 1]}, {"sums": [1, 1, 0, 0, 1]}, {"loops": [1]}, {"runs": [3, 2**41, 0, 0, 1]}],
)
def test_a_batch_with_impossible_calls_counts_for_nothing(daemon, calls):
    sent = Sent().sample(SELECT, 5)
    sent.calls = [{"context": 1, **calls}]
    FakeAgent(daemon, protocol_version=2).send(batch=sent.batch()).wait_for_close()
    assert daemon.query("top")["samples"] == daemon.query("calls")["calls"] == 0


def test_methods_are_kept_apart_and_a_failed_job_says_so(daemon):
    for number, method in enumerate([b"GET", b"POST", b"POST", b"BREW"], 1):
        Sent(b"/orders", method).sample("index.php", 10, number).end(number).to(daemon)
    Sent(b"POST /named", b"POST").sample("index.php", 7, 5).end(5).to(daemon)
    Sent(b"Job", b"").end(6, status=0, outcome=1).to(daemon)
    rows = {(row["method"], row["route"]): (row["requests"], row["errors"]) for row in daemon.query("routes")["rows"]}
    assert rows == {
        ("GET", "/orders"): (1, 0),
        ("POST", "/orders"): (2, 0),
        ("OTHER", "/orders"): (1, 0),
        ("POST", "POST /named"): (1, 0),
        ("", "Job"): (1, 1),
    }
    samples = [daemon.query("top", "--route", route)["samples"] for route in ["/orders", "POST /orders", "PUT /orders", "POST /named"]]
    assert samples == [40, 20, 0, 7]
    [job] = daemon.query("requests", "--route", "Job")["rows"]
    assert (job["outcome"], job["status"]) == ("error", 0)


def test_diff_counts_more_queries_and_can_fail_on_them(daemon):
    for version, selects in [(b"1", 3), (b"2", 15)]:
        sent = Sent(version=version)
        for number in range(1, 4):
            sent.sample("index.php", 10, number).call(number, [(COMMIT, 1, 0, 1), (SELECT, selects, 0, 1)]).end(number)
        sent.to(daemon)
    Sent(method=b"", version=b"0").sample("index.php", 10, 1).end(1).to(daemon)

    worse = ["diff", "version=1", "version=2"]
    assert "12 more queries a request on /: 16 against 4 in the base, mostly SELECT ?" in daemon.run(*worse).stdout
    assert "12 more queries" in daemon.run(*worse, "--fail-over-calls", "11", status=3).stderr
    daemon.run(*worse, "--fail-over-calls", "12")
    assert "12 fewer queries" in daemon.run("diff", "version=2", "version=1", "--fail-over-calls", "0").stdout
    # An agent that counted no calls did not make none.
    unknown = daemon.run("diff", "version=0", "version=2", "--fail-over-calls", "0", status=1)
    assert "undecided" in unknown.stderr and "more queries" not in unknown.stdout


def test_a_package_has_its_own_time_and_what_it_causes(daemon):
    plugin = "index.php;do_action;sidebar:3"
    sent = Sent().sample("index.php;do_action", 50).sample("index.php;wpdb::query;mysqli_query;[sql] COMMIT", 4)
    sent.sample(plugin, 1).sample(f"{plugin};do_action;score:5", 2).sample(f"{plugin};Twig::render", 8)
    sent.sample(f"{plugin};score:5;wpdb::query;mysqli_query;[sql] SELECT ?", 16)
    sent.sample(f"{plugin};Client::send;curl_exec;[http] GET /rates", 32).to(daemon)

    def ms(row):
        caused = [row["caused"][f"{part}_seconds"] for part in ["libraries", "sql", "http"]]
        return [round(1000 * seconds) for seconds in [row["self_seconds"], *caused, row["total_seconds"]]]

    assert [(row["kind"], row["name"], *ms(row)) for row in daemon.query("top", "--by", "package")["rows"]] == [
        ("plugin", "scores", 3, 8, 16, 32, 59),
        ("core", "wordpress", 50, 0, 4, 0, 113),
        ("library", "twig/twig", 8, 0, 0, 0, 8),
        ("application", "application", 0, 0, 0, 0, 113),
    ]
    for pattern, samples in [("^scores$", 59), ("class-wpdb", 20), ("^wordpress$", 113), ("twig/twig", 8), ("api:443", 32)]:
        assert daemon.query("top", "--focus", pattern)["samples"] == samples
        assert daemon.query("top", "--ignore", pattern)["samples"] == 113 - samples

    own = {row["name"]: round(1000 * row["self_seconds"]) for row in daemon.query("top", "--own")["rows"]}
    assert own == {"index.php": 54, "sidebar": 41, "score": 18}
    assert [row["name"] for row in daemon.query("top", "--own", "--focus", "mysqli")["rows"]][:2] == ["score", "index.php"]
    assert [row["name"] for row in daemon.query("tree", "--own")["rows"]] == ["index.php", "sidebar", "score"]
    assert [row["name"] for row in daemon.query("callers", "score", "--own")["callers"]] == ["sidebar"]
    folded = daemon.run("export", "--format", "folded", "--own").stdout
    assert sorted(line.split()[0] for line in folded.splitlines()) == ["index.php", "index.php;sidebar", "index.php;sidebar;score"]
    [line] = [row for row in daemon.query("top", "--by", "line")["rows"] if row["name"] == "Client::send"]
    assert line["inside"] == [{"name": "[http] GET /rates", "self_seconds": 0.032}]


def test_own_code_keeps_the_hooks_that_lead_to_it_and_not_the_script_that_starts_the_framework(daemon):
    core = "index.php;wp-blog-header.php"
    plugin = f"{core};do_action;[hook] footer;do_action;[hook] init;sidebar:3"
    sent = Sent().sample(f"{core};wpdb::query", 50, 1).sample(f"{core};do_action;[hook] init;wpdb::query", 4, 1)
    sent.sample(f"{plugin};do_action;[hook] init;wpdb::query", 2, 1).sample(f"{plugin};do_action;[hook] footer;score:5", 8, 1)
    sent.end(1).to(daemon)

    kept = f"{core};[hook] footer;[hook] init;sidebar"
    for options in [[], ["--request", "r1"]]:
        stacks = parse_folded(daemon.run("export", "--format", "folded", "--own", *options).stdout)
        shares = {";".join(stack): round(64 * weight / sum(stacks.values())) for stack, weight in stacks.items()}
        assert shares == {core: 54, kept: 2, f"{kept};[hook] footer;score": 8}
    top = daemon.query("top", "--own")
    assert [(row["name"], round(1000 * row["self_seconds"])) for row in top["rows"]][:3] == [("score", 8), ("sidebar", 2), ("index.php", 0)]
    assert top["note"].startswith("54.0ms more is the framework's own work")
    assert [row["name"] for row in daemon.query("top", "--by", "package")["rows"]] == ["wordpress", "scores"]


def test_another_tools_file_has_no_calls(tmp_path):
    (tmp_path / "stacks").write_text("main;work 5\n")
    answer = hotframe_json("calls", "-i", tmp_path / "stacks")
    assert answer["rows"] == [] and "other tools do not count them" in answer["note"]
