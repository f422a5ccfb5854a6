"""What the daemon makes of the routes that agents send, and what its answers say about them."""

import pytest
from harness.fake_agent import MS, FakeAgent, batch

PATH, PROGRAM = 1, 3


def serve(daemon, contexts, status=200):
    """One batch, with a request of one sample for each context."""
    numbers = range(1, len(contexts) + 1)
    samples = [{"weight_ns": 5 * MS, "ticks": 5, "stack": 2, "context": n, "request": n} for n in numbers]
    requests = [{"number": n, "context": n, "wall_ns": 5 * MS, "status": status} for n in numbers]
    contexts = [{"service": b"shop", **context} for context in contexts]
    FakeAgent(daemon).send(batch=batch(contexts=contexts, samples=samples, requests=requests)).finish()


def routes(daemon):
    return {row["route"]: row["requests"] for row in daemon.query("routes", "-n", "0")["rows"]}


def word(number):
    return b"".join(b"%ca" % b"bdfgklmnpr"[int(digit)] for digit in str(number))


def test_what_an_early_agent_lets_through_is_not_stored(daemon):
    sent = {
        b"/reset/Xk3vQ9-aLm2_Pz7RtY4w-Bn8cDe5": "/reset/{hash}",
        b"/to/ada.lovelace%40example.com": "/to/{email}",
        b"/jwt/{hash}.{hash}.{hash}-x9Q": "/jwt/{hash}",
        b"/key/{hash}-": "/key/{hash}",
        b"/blog/{slug}?to=ada@example.com": "/blog/{slug}?to={email}",
        b"/users/{id}": "/users/{id}",
        b"/orders/{number}/lines": "/orders/{number}/lines",
        b"/errors/500": "/errors/500",
        rb"App\Jobs\Xk3vQ9aLm2Pz7": r"App\Jobs\Xk3vQ9aLm2Pz7",
    }
    serve(daemon, [{"route": route} for route in sent])
    serve(daemon, [{"route": b"/" + word(n)} for n in range(520)] + [{"route": b"/users/{id}"}], status=404)
    assert routes(daemon) == {**dict.fromkeys(sent.values(), 1), "/users/{id}": 2, "[not found]": 520}
    assert daemon.query("top", "--route", "[not found]")["samples"] == 520 * 5


@pytest.mark.parametrize("source", [0, PATH])
def test_the_first_values_of_a_position_are_folded_with_those_that_came_with_them(daemon, source):
    serve(daemon, [{"route": b"/blog/" + word(n), "route_source": source} for n in range(100)])
    assert routes(daemon) == {"/blog/{name}": 100}
    assert daemon.query("top", "--route", "/blog/{name}")["samples"] == 500
    kept = daemon.query("requests", "-n", "0")["rows"]
    assert {row["route"] for row in kept} == {"/blog/{name}"} and 5 <= len(kept) <= 8


def test_a_route_in_use_wins_a_place_and_the_answers_tell_of_the_rest(daemon):
    serve(daemon, [{"route": word(n), "route_source": PROGRAM} for n in range(510)])
    serve(daemon, [{"route": b"checkout", "route_source": PROGRAM}] * 5)
    assert (routes(daemon)["checkout"], routes(daemon)["[other]"]) == (5, 10)
    assert daemon.query("routes", "-n", "1")["overflow_requests"] == 10
    assert "[other], with 10 requests" in daemon.run("routes").stderr
    for command in ["top"], ["tree"], ["requests"], ["routes"], ["lines", "work"]:
        assert "10 requests and 50.0ms of samples" in daemon.query(*command, "--route", "checkout")["note"]
    assert "stored as [other]" in daemon.query("top", "--route", word(509).decode())["note"]
    assert daemon.query("top")["note"] == ""


def test_a_label_in_use_wins_a_place_and_the_answers_tell_of_the_rest(daemon):
    def tenant(name):
        return {"route": b"/", "labels": [{"key": b"tenant", "value": name}, {"key": b"env", "value": b"prod"}]}

    serve(daemon, [tenant(word(n)) for n in range(103)])
    serve(daemon, [tenant(b"large")] * 5)
    answer = daemon.query("top", "--label", "tenant=large")
    assert answer["requests"] == 5 and 'values of the label "tenant"' in answer["note"] and "3 requests" in answer["note"]
    assert daemon.query("top", "--label", "env=prod")["note"] == ""


def test_routes_says_when_the_focus_matches_nothing(daemon):
    serve(daemon, [{"route": b"/cart"}])
    assert daemon.query("routes", "--focus", "work")["note"] == ""
    note = daemon.query("top", "--focus", "PDO")["note"]
    assert "none of the 5 samples matches" in note and note in daemon.run("routes", "--focus", "PDO").stderr
    FakeAgent(daemon).send(batch=batch([b"main", b"PDO::query"])).finish()
    assert "outside requests" in daemon.query("routes", "--focus", "PDO")["note"]


def test_a_hosts_time_per_request_leaves_out_what_is_in_no_request(daemon):
    serve(daemon, [{"route": b"/cart"}] * 2)
    FakeAgent(daemon).send(batch=batch(service=b"queue", ms=990)).finish()
    [host] = daemon.query("top", "--by", "host")["rows"]
    assert (host["self_seconds"], host["self_ms_per_request"]) == (1, 5)


def test_top_groups_by_route_service_and_label(daemon):
    def tenant(name):
        return {"route": b"/cart", "labels": [{"key": b"Tenant", "value": name}]}

    serve(daemon, [tenant(b"acme"), tenant(b"acme"), tenant(b"zeta"), {"route": b"/search"}])
    FakeAgent(daemon).send(batch=batch([b"main", b"PDO::query"], service=b"queue", ms=100)).finish()

    def rows(by, *filters):
        answer = daemon.query("top", "--by", by, *filters)
        assert answer["by"] == by
        return [(row["name"], row["self_seconds"], row["self_ms_per_request"]) for row in answer["rows"]]

    assert rows("route") == [("[no route]", 0.1, None), ("/cart", 0.015, 5), ("/search", 0.005, 5)]
    assert rows("service") == [("queue", 0.1, None), ("shop", 0.02, 5)]
    assert rows("service", "--focus", "PDO") == [("queue", 0.1, None)]
    assert rows("label:Tenant") == [("[no Tenant]", 0.105, 5), ("acme", 0.01, 5), ("zeta", 0.005, 5)]
    assert rows("label:host") == rows("host") != []
    lines = daemon.run("top", "--by", "label:Tenant", "--route", "/cart").stdout.splitlines()
    assert lines[2].split() == ["SELF%", "SELF", "PER", "REQUEST", "LABEL"]
    assert lines[3].split() == ["66.7%", "10.0ms", "5.00ms", "acme"]
    assert "give the label's key" in daemon.run("top", "--by", "label:", status=2).stderr
    assert "service, label:KEY" in daemon.run("top", "--by", "tenant", status=2).stderr
