"""An agent with measures that no line of the daemon knows, and what any store must answer about them."""

import gzip
import json
import time

import pytest

from harness.fake_agent import MS, FakeAgent, batch

BYTES, COUNT = 1, 2
FORMATS = ["folded", "speedscope", "firefox", "callgrind", "svg"]


def produce(daemon, version, copied):
    """One request, which spends 30 ms in `work`, and copies bytes there and 4,096 in `main`."""

    def sample(value, stack):
        return {"weight_ns": value, "ticks": 1000, "stack": stack, "context": 1, "request": 1}

    measured = [
        {"name": b"copied", "unit": BYTES, "samples": [sample(copied, 2), sample(4096, 1)]},
        {"name": b"retries", "unit": COUNT, "samples": [sample(7, 2)]},
    ]
    request = {"number": 1, "context": 1, "wall_ns": 30 * MS, "start_offset_us": -30_000, "status": 200}
    sent = batch(ms=30, route=b"/cart", labels={b"version": version}, measured=measured, requests=[request])
    FakeAgent(daemon).send(batch=sent).finish()


def produce_level(daemon):
    """For ten seconds 600 bytes are held, and for ten more 200. Returns that range."""
    start = int(time.time()) - 40
    agent = FakeAgent(daemon)
    for offset, held in [(0, 600), (10, 200), (20, 0)]:
        samples = [{"weight_ns": held, "ticks": 1, "stack": 2, "context": 1}]
        measured = [{"name": b"held", "unit": BYTES, "level_seconds": 10, "samples": samples}]
        agent.send(batch=batch(samples=[], measured=measured, time=(start + offset) * 10**9))
    agent.finish()
    return start, start + 20


def produce_all(daemon):
    produce(daemon, b"1", 1_000_000)
    produce(daemon, b"2", 3_000_000)
    return produce_level(daemon)


def check_answers(daemon, level_range, folder):
    def rows(*question):
        return {row["name"]: row for row in daemon.query(*question)["rows"]}

    timed = daemon.query("top")
    assert (timed["total_seconds"], timed["samples"], timed["requests"]) == (0.06, 60, 2)
    assert [row["cpu_seconds"] for row in daemon.query("routes")["rows"]] == [0]

    top = daemon.query("top", "--measure", "copied")
    assert (top["unit"], top["total_bytes"], top["lost_bytes"], top["requests"]) == ("bytes", 4_008_192, 0, 2)
    assert [(row["name"], row["self_bytes"], row["total_bytes"]) for row in top["rows"]] == [
        ("work", 4_000_000, 4_000_000),
        ("main", 8192, 4_008_192),
    ]
    assert "_seconds" not in json.dumps(top)
    assert rows("top", "--measure", "retries")["work"]["self_count"] == 14
    assert rows("top", "--measure", "copied", "--route", "/cart")["work"]["self_bytes_per_request"] == 2_000_000
    assert rows("top", "--measure", "copied", "--by", "label:version")["2"]["self_bytes"] == 3_004_096
    assert rows("top", "--measure", "copied", "--by", "line")["main"]["total_bytes"] == 4_008_192
    assert rows("tree", "--measure", "copied")["work"]["total_bytes"] == 4_000_000
    assert daemon.query("callers", "work", "--measure", "retries")["callers"][0]["total_count"] == 14
    assert daemon.query("lines", "work", "--measure", "copied")["rows"][0]["self_bytes"] == 4_000_000
    assert "MB" in daemon.run("top", "--measure", "copied").stdout
    assert '"copied", "held", "retries", "time"' in daemon.query("top", "--measure", "coped")["note"]

    since, until = level_range
    for end, mean in [(since + 10, 600), (until, 400)]:
        assert daemon.query("top", "--measure", "held", "--since", since, "--until", end)["total_bytes"] == mean

    change = rows("diff", "--measure", "copied", "version=1", "version=2", "--noise")["work"]
    assert (change["base_bytes"], change["new_bytes"]) == pytest.approx((1_000_000, 3_000_000))

    exported = {name: daemon.run("export", "--format", name, "--measure", "copied").stdout for name in FORMATS}
    assert exported["folded"] == "main 8192\nmain;work 4000000\n"
    speedscope = json.loads(exported["speedscope"])["profiles"][0]
    assert (speedscope["unit"], sum(speedscope["weights"])) == ("bytes", 4_008_192)
    samples = json.loads(exported["firefox"])["threads"][0]["samples"]
    assert (samples["weightType"], sum(samples["weight"])) == ("bytes", 4_008_192)
    assert "events: copied\nsummary: 4008192\n" in exported["callgrind"]
    assert 'data-w="4000000"' in exported["svg"]
    daemon.run("export", "--format", "pprof", "--measure", "copied", "-o", folder / "copied.pb.gz")
    assert b"copied" in gzip.decompress((folder / "copied.pb.gz").read_bytes())
    return folder / "copied.pb.gz"
