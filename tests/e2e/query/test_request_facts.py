"""What the daemon makes of outcomes, facts and counts of errors, with amounts that are known exactly."""

import pytest

from harness.fake_agent import MS, FakeAgent, batch
from harness.fake_calls import Sent

ERROR, OUT_OF_MEMORY, TIMEOUT, KILLED = 1, 2, 3, 4
FAILURE, HEAP_SIZE, DENIED = 1, 2, 4
DECLINED = "score:5;[error] Declined"


def test_a_flood_of_500s_leaves_the_rarer_failures(daemon):
    sent = Sent().end(1, outcome=OUT_OF_MEMORY, status=500, wall_ns=MS).end(2, outcome=TIMEOUT, wall_ns=MS)
    for number in range(3, 300):
        sent.end(number, status=500)
    sent.to(daemon)
    for outcome, found in [("out_of_memory", ("r1", 500)), ("TIMEOUT", ("r2", 200))]:
        assert [(row["id"], row["status"]) for row in daemon.query("requests", "--outcome", outcome)["rows"]] == [found]
    assert daemon.query("routes")["rows"][0]["errors"] == 299


def test_only_the_last_suspect_of_a_request_that_failed_is_blamed(daemon):
    sent = Sent()
    for number, more in [(1, {}), (2, {"status": 500}), (3, {"outcome": KILLED}), (4, {"outcome": KILLED})]:
        sent.fact(number, FAILURE, "sidebar:9;[error] Declined").fact(number, FAILURE, "index.php;" + DECLINED).end(number, **more)
    sent.fact(4, DENIED, "index.php;score:7").to(daemon)
    rows = {row["id"]: (row["outcome"], row["error"] and row["error"]["line"]) for row in daemon.query("requests")["rows"]}
    assert rows == {"r1": ("ok", None), "r2": ("error", 5), "r3": ("killed", None), "r4": ("out_of_memory", None)}
    # No fact passes for time.
    assert daemon.query("request", "r2")["spans"] == daemon.query("requests", "--time", "blocked")["rows"] == []


def test_a_long_heap_timeline_is_thinned_and_keeps_its_peak(daemon):
    sent = Sent()
    for at in range(5000):
        sent.fact(1, HEAP_SIZE, "", 64 << 20 if at == 1234 else at << 10, offset_us=at * 100 - 500_000)
    sent.end(1).to(daemon)
    heap = daemon.query("request", "r1")["heap"]
    assert len(heap) <= 512
    assert max(point["bytes"] for point in heap) == 64 << 20
    assert max(b["at_seconds"] - a["at_seconds"] for a, b in zip(heap, heap[1:])) < 0.01


def test_the_growth_of_jobs_adds_up_with_its_sign(daemon):
    sent = Sent(b"Job", b"")
    for number, kib in enumerate([3000, 2000, -4000], 1):
        sent.end(number, status=0, memory_growth_bytes=kib << 10)
    sent.to(daemon)
    assert daemon.query("routes")["rows"][0]["memory_growth_bytes"] == 1000 << 10
    assert sorted(row["memory_growth_bytes"] >> 10 for row in daemon.query("requests")["rows"]) == [-4000, 2000, 3000]


@pytest.mark.parametrize("errors, requests, rises", [(200, 200, False), (30, 20, False), (300, 100, True)])
def test_diff_goes_by_errors_for_each_request(daemon, errors, requests, rises):
    for release, count, served in [(b"a", 100, 100), (b"b", errors, requests)]:
        sent = Sent(release=release).call(1, sums=[(DECLINED.replace(":5", f":{count}"), count, 0, 0)])
        for number in range(1, served + 1):
            sent.sample("index.php;score:5", 10, request=number).end(number)
        FakeAgent(daemon, protocol_version=2).send(batch=sent.batch()).finish()
    found = daemon.query("diff", "release=a", "release=b")["error_rises"]
    assert [(row["name"], row["expected_count"]) for row in found] == [("Declined", requests)] * rises


def test_steps_whose_ticks_came_late_still_end_with_the_request(daemon):
    sample = {"request": 1, "context": 1, "weight_ns": 10 * MS, "ticks": 1}
    samples = [{**sample, "stack": 1, "offset_us": -12_000}, {**sample, "stack": 2, "offset_us": -2_000}]
    request = {"number": 1, "context": 1, "id": b"late", "wall_ns": 21 * MS, "start_offset_us": -21_000}
    FakeAgent(daemon).send(batch=batch(route=b"/cart", samples=samples, requests=[request])).finish()
    spans = daemon.query("request", "late")["spans"]
    assert [(span["name"], span["start_seconds"], span["wall_seconds"]) for span in spans] == [("main", 0.001, 0.02), ("work", 0.011, 0.01)]
