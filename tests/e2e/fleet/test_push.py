"""Pushing to Pyroscope and to an OTLP receiver, of which there are only stand-ins here."""

import subprocess

from fleet_support import Central, add_sample, counter
from harness import Daemon, measures, wait_until
from harness.fake_agent import MS, FakeAgent, batch
from harness.programs import BUILD, hotframe_json
from harness.receivers import Receiver, otlp_samples

TRACE, SPAN = "4bf92f3577b34da6a3ce929d0e0e4736", "00f067aa0ba902b7"


def many_stacks(count):
    """Each has 1 ms, in a function of its own under "main"."""
    return batch(
        functions=[{"name": b"f%d" % i if i else b"main", "file": b"app.php"} for i in range(count + 1)],
        nodes=[0, 1, 1] + [number for i in range(count) for number in (1, i + 2, 1)],
        samples=[{"weight_ns": MS, "ticks": 1, "stack": i + 2, "context": 1} for i in range(count)],
    )


def test_a_central_daemon_pushes_every_measure_and_links_a_traced_requests_time(tmp_path):
    (tmp_path / "headers").write_text("# a note\nAuthorization: Basic c2VjcmV0\r\nX-Scope-OrgID: shop\n")
    with Receiver("pyroscope") as pyroscope, Receiver("otlp") as otlp:
        with Central(*pyroscope.option, *otlp.option, "--pyroscope-headers-file", tmp_path / "headers") as central:
            with Daemon("--host", "web1", "--forward", central.url) as host:
                measures.produce_all(host)
                request = {"number": 1, "context": 1, "wall_ns": 7 * MS, "start_offset_us": -7000, "trace_id": TRACE.encode(), "span_id": SPAN.encode()}
                sample = {"weight_ns": 7 * MS, "ticks": 7, "stack": 2, "context": 1}
                samples = [{**sample, "request": 1, "offset_us": -7000}, sample]
                FakeAgent(host).send(batch=batch(route=b"/traced", samples=samples, requests=[request])).finish()
            for receiver in pyroscope, otlp:
                totals = lambda: [sum(receiver.sums(kind).values()) for kind in ("wall", "copied", "retries", "held_seconds")]
                wait_until(lambda: totals() == [74 * MS, 4_008_192, 14, 8000], "every measure")
                about = lambda sample: (sample.service, *map(sample.labels.get, ("host", "route", "trace_id", "span_id")))
                assert receiver.sums(key=about) == {
                    ("shop", "web1", "/cart", None, None): 60 * MS,
                    ("shop", "web1", "/traced", None, None): 7 * MS,
                    ("shop", "web1", "/traced", TRACE, SPAN): 7 * MS,
                }
    assert {(headers["Authorization"], headers["X-Scope-OrgID"]) for _, headers in pyroscope.requests} == {("Basic c2VjcmV0", "shop")}
    assert not any(headers["Authorization"] for _, headers in otlp.requests)


def test_an_outage_of_one_receiver_and_a_restart_lose_nothing_and_repeat_nothing():
    with Receiver("pyroscope") as down, Receiver("otlp") as up, Daemon(*down.option, *up.option) as daemon:
        down.is_down = True
        add_sample(daemon)
        wait_until(lambda: up.sums() and counter(daemon, "push_failures"), "both attempts")
        daemon.stop()
        down.is_down = False
        daemon.start()
        add_sample(daemon, ms=5)
        daemon.stop()
        wait_until(lambda: down.sums() == up.sums() == {"main;work": 15 * MS}, "both samples")


def test_only_a_refusal_of_the_data_drops_it_and_that_is_counted():
    with Receiver("otlp") as otlp, Daemon(*otlp.option) as daemon:
        rejected = b"\x0a\x0b\x08\x01\x12\x07too odd"
        otlp.answers = [(429, {"Retry-After": 1}, b""), (200, {}, rejected), (400, {}, b"too old"), (400, {"Content-Type": "text/html"}, b"")]
        sent = batch(contexts=[{"service": name} for name in (b"a", b"b", b"c")])
        sent["samples"] = [{"weight_ns": MS, "ticks": 10, "stack": 2, "context": context} for context in (1, 2, 3)]
        FakeAgent(daemon).send(batch=sent).finish()
        wait_until(lambda: counter(daemon, "pushed_profiles"), "the third profile")
        assert otlp.sums() == {"main;work": MS} and otlp.requests[1][0] - otlp.requests[0][0] >= 1
        assert [counter(daemon, "push_" + name) for name in ("failures", "refused_profiles", "refused_samples")] == [2, 2, 20]
        assert "too odd" in daemon.log()


def test_a_busy_host_fits_pyroscopes_limits():
    labels = {b"key%d" % i: b"v" for i in range(30)}
    with Receiver("pyroscope") as pyroscope, Daemon(*pyroscope.option) as daemon:
        pyroscope.answers = [(413, {}, b"")]
        FakeAgent(daemon).send(batch=many_stacks(16_300)).send(batch=batch(labels=labels)).finish()
        daemon.query("status")
        wait_until(lambda: sum(pyroscope.sums().values()) == 16_310 * MS, "every part")
        assert len(pyroscope.sums()) == 16_301


def test_an_otlp_export_is_valid_and_reads_back(daemon, tmp_path):
    measures.produce(daemon, b"1", 1000)
    for measure, kind, total in [("time", "wall", 30 * MS), ("copied", "copied", 5096)]:
        daemon.run("export", "--format", "otlp", "--measure", measure, "-o", tmp_path / kind)
        samples = otlp_samples((tmp_path / kind).read_bytes())
        assert {sample.type for sample in samples} == {kind} and sum(sample.value for sample in samples) == total
    filters = ["--by", "line", "--service", "shop", "--route", "/cart", "--label", "version=1"]
    rows = lambda answer: [(row["name"], row["line"], row["total_seconds"]) for row in answer["rows"]]
    assert rows(hotframe_json("top", "-i", tmp_path / "wall", *filters)) == rows(daemon.query("top", *filters)) != []
    assert hotframe_json("top", "-i", tmp_path / "copied")["total_bytes"] == 5096


def test_unsafe_and_mistaken_settings_are_refused_without_showing_a_secret(tmp_path):
    (tmp_path / "headers").write_text("Bearer hunter2\n")
    for words, message in [
        (["--push", "parca=http://127.0.0.1:1"], "pyroscope=URL or otlp=URL"),
        (["--push", "otlp=http://collector.invalid:4318"], "allow_plain_http"),
        (["--push", "otlp=http://127.0.0.1:1", "--otlp-headers-file", tmp_path / "headers"], "headers:1: a header is written"),
    ]:
        result = subprocess.run([BUILD / "bin/hotframed", "--check-config", *words], capture_output=True, text=True)
        assert result.returncode != 0 and message in result.stderr and "hunter2" not in result.stderr
