"""A central daemon opens its hosts' recent requests, and knows of older ones."""

import time

from harness import Daemon, wait_until
from harness.fake_agent import MS, FakeAgent, batch, frame

TRACE = b"5" * 32


def requests_of(host, age):
    """The quickest is in a trace. It is kept only if it is among the three random ones."""
    requests = [{"number": n, "context": 1, "id": b"%s-%d-%d" % (host, age, n), "wall_ns": n * MS} for n in range(1, 51)]
    requests[0]["trace_id"] = TRACE if age < 900 else b""
    samples = [{"request": n, "context": 1, "stack": 2, "weight_ns": n * MS, "ticks": 1} for n in range(1, 51)]
    return batch(route=b"/cart", samples=samples, requests=requests, time=time.time_ns() - age * 10**9)


def test_every_hosts_requests_open_on_the_central_daemon(central):
    for name in [b"web1", b"web2"]:
        with Daemon("--host", name.decode(), "--forward", central.url) as host:
            FakeAgent(host).send(batch=requests_of(name, 3600)).finish()
            host.query("top")
            FakeAgent(host).send(batch=requests_of(name, 5)).finish()
    assert central.query("top", "--since", "2h")["requests"] == 200
    kept = {row["id"] for row in central.query("requests", "--since", "2h", "-n", 0)["rows"]}
    recent, old = (next(n for n in range(1, 51) if f"web2-{age}-{n}" not in kept) for age in (5, 3600))

    wait_until(lambda: "was not kept" in central.fetch(f"/api/v1/request?id=web2-3600-{old}").body.decode())
    request = central.query("request", f"web2-5-{recent}")
    assert (request["labels"]["host"], request["sampled_seconds"]) == ("web2", recent / 1000)
    traced = central.query("request", TRACE.decode())
    assert sorted(row["id"] for row in [traced, *traced["others"]]) == ["web1-5-1", "web2-5-1"]
    assert "no request is known" in central.run("request", "web3-5-1", status=1).stderr


def test_requests_beyond_a_segments_room_are_counted(daemon):
    """Each has 30,000 steps, so that a user's room is for 13. Up to 8 more are kept."""
    agent = FakeAgent(daemon).send(batch=batch(route=b"/cart"))
    steps = [{"request": 1, "context": 1, "stack": 1 + n % 2, "weight_ns": 1, "ticks": 1} for n in range(30_000)]
    one = frame(batch={"samples": steps, "requests": [{"number": 1, "context": 1, "wall_ns": MS}]})
    for _ in range(60):
        agent.socket.sendall(one)
    agent.finish()
    assert daemon.query("routes")["rows"][0]["requests"] == 60
    assert 0 < daemon.query("status")["counters"]["requests_not_held"] <= 60 - 13


def test_many_requests_with_one_id_hide_no_other_and_are_all_listed(daemon):
    ids = [b"same"] * 70 + [b"sample"] + [b"many"] * 1100
    ended = [{"number": n, "context": 1, "id": name, "wall_ns": (2000 - n) * 1000} for n, name in enumerate(ids, 1)]
    FakeAgent(daemon).send(batch=batch(route=b"/cart", requests=ended)).finish()
    assert "same, sample" in daemon.run("request", "sam", status=2).stderr
    assert len(daemon.query("request", "same")["others"]) == 69
    assert "only the 1000 slowest" in daemon.run("request", "many").stderr
    assert "may begin with" in daemon.run("request", "man", status=2).stderr
