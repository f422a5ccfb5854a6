"""The queries, on samples whose answers are known exactly."""

import shutil
import time
from pathlib import Path

import pytest
from harness import hotframe, hotframe_json
from harness.fake_agent import MS, FakeAgent, batch

FORMATS = Path(__file__).parent / "formats"


def requests_batch(walls_ms, route=b"/cart"):
    """Each request computes for a quarter of its time and is blocked for the rest."""
    samples, requests = [], []
    for number, ms in enumerate(walls_ms, 1):
        both = {"context": 1, "request": number, "ticks": 1}
        samples.append({**both, "stack": 1, "weight_ns": ms * MS // 4})
        samples.append({**both, "stack": 2, "weight_ns": ms * MS * 3 // 4, "state": 1})
        times = {"wall_ns": ms * MS, "cpu_ns": ms * MS // 4, "start_offset_us": -ms * 1000}
        requests.append({"number": number, "context": 1, "id": b"r%d" % ms, **times})
    return batch(route=route, samples=samples, requests=requests, time=time.time_ns() - 10**9)


def test_filters_choose_samples(daemon):
    agent = FakeAgent(daemon).send(batch=batch(ms=1, labels={b"version": b"a b&c"}))
    agent.send(batch=batch([b"main", b"other"], ms=2, service=b"blog", route=b"/post"))
    agent.send(batch=batch(ms=4, time=time.time_ns() - 7200 * 10**9)).finish()
    expected = {
        (): 3,
        ("--since", "3H"): 7,
        ("--until", "90m"): 4,
        ("--service", "shop"): 1,
        ("--route", "/post"): 2,
        ("--label", "version=a b&c"): 1,
        ("--focus", "^oth"): 2,
        ("--ignore", "^oth"): 1,
        ("--time", "blocked"): 0,
    }
    assert {key: daemon.query("top", *key)["samples"] for key in expected} == expected


def test_an_empty_answer_says_why(daemon):
    assert "no samples at all" in daemon.run("top").stderr
    FakeAgent(daemon).send(batch=batch()).finish()
    assert 'samples for "shop"' in daemon.run("top", "--service", "shoop").stderr
    assert "there is data from" in daemon.run("top", "--until", "yesterday").stderr
    assert 'matches --focus "nothing"' in daemon.run("top", "--focus", "nothing").stderr
    assert "no request has ended" in daemon.run("routes").stderr


def test_lost_time_is_shown(daemon):
    loss = {"cause": 1, "weight_ns": 5 * MS, "context": 1}
    FakeAgent(daemon).send(batch=batch(losses=[loss])).finish()
    assert "5.00ms more was lost" in daemon.run("top").stdout
    assert "buffer_full" in daemon.run("status").stdout
    export = ("export", "--format", "folded")
    assert daemon.run(*export).stdout == "[lost] 5000\nmain;work 10000\n"
    assert daemon.run(*export, "--time", "cpu").stdout == "main;work 10000\n"


def test_hostile_names_stay_text(daemon):
    name = b"a;b\n\x1b[2J\xc2\x9b\xff'\"\x00"
    request = {"number": 1, "context": 1, "id": name, "method": name}
    FakeAgent(daemon).send(batch=batch([name], service=name, route=name, requests=[request])).finish()
    for command in ("top", "routes", "requests", "top --json", "top --service x"):
        result = daemon.run(*command.split())
        output = (result.stdout + result.stderr).replace("\n", "")
        assert "[2J" in output and output.isprintable()
    folded = daemon.run("export", "--format", "folded").stdout
    assert folded == "a_b_\\x1b[2J\\xc2\\x9b\\xff'\"\\x00 10000\n"


def test_routes_sum_requests_and_top_divides_by_them(daemon):
    FakeAgent(daemon).send(batch=requests_batch(range(1, 101))).finish()
    (row,) = daemon.query("routes")["rows"]
    assert (row["route"], row["requests"], row["wall_seconds"]) == ("/cart", 100, 5.05)
    assert row["blocked_seconds"] == pytest.approx(5.05 * 0.75)
    percentiles = [row[f"p{share}_seconds"] for share in (50, 95, 99)]
    assert percentiles == pytest.approx([0.05, 0.095, 0.099], rel=0.016)
    work = daemon.query("top", "--route", "/cart")["rows"][0]
    assert work["self_ms_per_request"] == pytest.approx(50.5 * 0.75)


def test_the_slowest_requests_are_kept_with_their_timelines(daemon):
    FakeAgent(daemon).send(batch=requests_batch(range(1, 101))).finish()
    ids = [row["id"] for row in daemon.query("requests")["rows"]]
    assert ids[:5] == ["r100", "r99", "r98", "r97", "r96"] and len(ids) <= 8
    assert len(daemon.query("requests", "--slower-than", "99ms")["rows"]) == 2
    spans = daemon.query("request", "r100")["spans"]
    assert [(s["name"], s["depth"], s["blocked_seconds"]) for s in spans] == [
        ("main", 0, 0.075),
        ("work", 1, 0.075),
    ]
    assert "no request is known" in daemon.run("request", "r0", status=1).stderr


def test_too_many_routes_become_other(daemon):
    agent = FakeAgent(daemon)
    for i in range(510):
        agent.send(batch=requests_batch([4], route=b"/%d" % i))
    agent.finish()
    rows = daemon.query("routes", "-n", "0")["rows"]
    assert (len(rows), rows[0]["route"], rows[0]["requests"]) == (501, "[other]", 10)


@pytest.mark.parametrize(
    "line",
    [
        "tpo",
        "top --by colour",
        "top --since soon",
        "top --since 1m --until 2m",
        "top -n -1",
        "top --label x",
        "top --unknown",
        "export",
        "dump me",
        "record",
        "record --interval 1us true",
    ],
)
def test_wrong_usage_exits_with_2(daemon, monkeypatch, line):
    monkeypatch.setenv("HOTFRAME_SERVER", str(daemon.query_socket))
    result = hotframe(*line.split(), status=2)
    assert result.stdout == "" and result.stderr.startswith("hotframe: ")


def test_a_missing_daemon_is_explained(tmp_path):
    assert "no daemon at" in hotframe("top", "--server", tmp_path / "none", status=1).stderr


def check_version_1(query):
    """The files in formats/ hold four runs of one job, recorded by the first release."""
    (route,) = query("routes", "--since", "0")["rows"]
    assert (route["route"], route["requests"]) == ("/job", 4)
    assert "usleep" in [row["name"] for row in query("top", "--since", "0")["rows"]]
    assert query("request", query("requests", "--since", "0")["rows"][0]["id"])["spans"]


def test_a_recording_of_version_1_opens():
    check_version_1(lambda *words: hotframe_json(*words, "-i", FORMATS / "recording-1.hotframe"))


def test_a_store_of_version_1_opens(daemon):
    daemon.stop()
    shutil.rmtree(daemon.store)
    daemon.store.mkdir()
    shutil.copy(FORMATS / "store-1.db", daemon.store / "hotframe.db")
    daemon.command += ["--retention", "36500d"]
    check_version_1(daemon.start().query)


def test_a_damaged_recording_is_partial_and_a_newer_one_is_refused(tmp_path):
    whole, file = (FORMATS / "recording-1.hotframe").read_bytes(), tmp_path / "file"
    for damaged in (whole[:-10], whole[:60] + b"xx" + whole[62:]):
        file.write_bytes(damaged)
        assert hotframe_json("top", "-i", file)["partial"]
    file.write_bytes(whole[:8] + b"\xff" + whole[9:])
    assert "newer release" in hotframe("top", "-i", file, status=1).stderr
    assert "cannot read" in hotframe("top", "-i", __file__, status=1).stderr
