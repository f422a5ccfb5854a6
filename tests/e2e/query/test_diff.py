"""The forms of diff, on samples whose answers are known exactly."""

import json
import time

import pytest
from harness import hotframe, hotframe_json
from harness.fake_agent import MS, FakeAgent, batch
from harness.programs import ROOT

STEADY = {f"main:1 f{number}:2": 1000 for number in range(9)}


def folded(path, stacks):
    """In microseconds."""
    path.write_text("".join(f"{s.replace(':1 ', ';').removesuffix(':2')} {ms * 1000}\n" for s, ms in stacks.items()))
    return path


def changes(answer):
    return [(row["name"], row["verdict"]) for row in answer["rows"]]


@pytest.fixture
def gate(tmp_path):
    def run(new, *options, status=0):
        files = folded(tmp_path / "base", STEADY), folded(tmp_path / "new", new)
        return json.loads(hotframe("diff", *files, "--json", *options, status=status).stdout)

    return run


def test_the_gate_fails_on_added_time_beyond_the_limit(gate):
    grown = {**STEADY, "main:1 f3:2": 2000, "main:1 f4:2": 100}
    answer = gate(grown, "--fail-over", "5%", status=3)
    assert changes(answer) == [("f3", "slower"), ("f4", "faster")] and answer["failed"]
    assert answer["rows"][0]["share"] == pytest.approx(1 / 9)
    assert not gate(grown, "--fail-over", "15%")["failed"]


def test_a_slowdown_of_everything_does_not_pass_without_a_speed(gate):
    slower = {stack: ms * 13 // 10 for stack, ms in STEADY.items()}
    answer = gate(slower, "--fail-over", "10%", status=1)
    assert (answer["gate"], answer["speed"], answer["base"]["speed"]) == ("undecided", 1, None)
    assert "speed was not measured" in answer["gate_reason"] and answer["total"]["share"] == pytest.approx(0.3)
    assert gate(slower, "--fail-over", "10%", "--max-drift", "0", status=3)["total"]["over"]
    gate({stack: ms * 3 for stack, ms in STEADY.items()}, "--fail-over", "10%", status=3)


def test_a_machine_that_may_be_faster_hides_nothing(gate):
    faster = {stack: ms * 7 // 10 for stack, ms in STEADY.items()}
    assert "speed was not measured for either side" in gate(faster, "--fail-over", "5%")["remarks"][0]
    answer = gate({**faster, "main:1 f3:2": 1500}, "--fail-over", "5%", status=1)
    assert changes(answer)[0] == ("f3", "slower")


def test_a_released_recording_is_compared_without_a_speed():
    file = ROOT / "tests/e2e/cli/formats/recording-1.hotframe"
    assert "speed was not measured for either side" in hotframe("diff", file, file, "--fail-over", "5%").stdout


def test_a_route_that_begins_to_fail_comes_first_and_fails_the_gate(daemon):
    for version, status, ms in ((b"1", 200, 40), (b"2", 500, 10)):
        times = {"wall_ns": ms * MS, "cpu_ns": ms * MS}
        requests = [{"number": n + 1, "context": 1, "status": status, **times} for n in range(30)]
        sent = batch(ms=30 * ms, route=b"/checkout", labels={b"version": version}, requests=requests)
        FakeAgent(daemon).send(batch=sent).finish()
    for by in ("function", "route"):
        result = daemon.run("diff", "version=1", "version=2", "--by", by, "--fail-over", "5%", status=3)
        assert result.stdout.startswith("More requests fail on /checkout: 30 of 30, against 0 of 30 in the base.\n\n")
    assert changes(daemon.query("diff", "version=1", "version=2", "--by", "route")) == [("/checkout", "failing")]
    daemon.run("diff", "version=2", "version=2", "--fail-over", "5%")


def test_selectors_are_ranges_labels_or_both(daemon, send, monkeypatch):
    send(STEADY, ago=600, labels={b"version": b"1,a"})
    send({**STEADY, "main:1 slow:2 usleep": 2000}, labels={b"version": b"2"})
    monkeypatch.setenv("TZ", "Etc/GMT-7")  # not the daemon's
    at = time.strftime("%H:%M:%S", time.gmtime(time.time() - 300 + 7 * 3600))
    for sides in ([r"version=1\,a", "version=2"], ["3h..5m", "5m..,service=shop"], ["--at", at]):
        answer = daemon.query("diff", *sides)
        assert changes(answer) == [("slow", "slower")] and answer["per"] == "share"
    assert "in usleep" in daemon.run("diff", "--at", "5m").stdout
    assert len(daemon.query("diff", "--at", "5m", "--noise")["rows"]) == 10


def test_a_file_is_compared_with_a_daemon(daemon, send, tmp_path):
    send({**STEADY, "main:1 f3:2": 3000})
    base = folded(tmp_path / "base", STEADY)
    assert changes(daemon.query("diff", base, "service=shop", "--unit", "us")) == [("f3", "slower")]
    assert "cannot be compared" in daemon.run("diff", base, "service=shop", status=2).stderr


def test_the_gate_does_not_pass_an_empty_side(daemon, send):
    send(STEADY)
    result = daemon.run("diff", "service=shop", "service=shoop", "--fail-over", "5%", status=1)
    assert 'the new side is empty: no samples have the service "shoop"' in result.stderr


@pytest.mark.parametrize(
    "line", ["", "a=b", "a=b a=c --at 5m", "1m..2m a=b", "a=b,c a=c", "a=b a=c --fail-over 5", "a=b a=c --window 1h"]
)
def test_wrong_usage_exits_with_2(daemon, line):
    assert daemon.run("diff", *line.split(), status=2).stdout == ""


def test_a_missing_file_is_not_taken_for_a_selector(tmp_path):
    base = folded(tmp_path / "base", STEADY)
    assert "../gone" in hotframe("diff", base, "../gone", status=1, cwd=tmp_path).stderr
    assert hotframe_json("diff", base, base)["per"] == "total"
