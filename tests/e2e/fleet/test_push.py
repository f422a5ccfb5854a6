"""Pushing to Pyroscope and to an OTLP receiver, of which there are only stand-ins here."""

import subprocess

from fleet_support import Central, add_sample, counter, reload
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


def send_services(daemon, offsets_s=(0, 0, 0), contexts=(1, 2, 3)):
    """One segment, with samples of 1 ms and 10 ticks."""
    sent = batch(contexts=[{"service": name} for name in (b"a", b"b", b"c")])
    sample = {"weight_ns": MS, "ticks": 10, "stack": 2}
    sent["samples"] = [{**sample, "context": context, "offset_us": offset * 10**6} for context, offset in zip(contexts, offsets_s)]
    FakeAgent(daemon).send(batch=sent).finish()
    daemon.query("status")


def outcome(daemon, profiles):
    """Profiles taken and refused, refused samples and failures, once that many profiles are settled."""
    wait_until(lambda: counter(daemon, "pushed_profiles") + counter(daemon, "push_refused_profiles") >= profiles, "the profiles")
    return [counter(daemon, name) for name in ("pushed_profiles", "push_refused_profiles", "push_refused_samples", "push_failures")]


def test_only_a_refusal_in_the_protocols_form_drops_data_and_only_the_profile_at_fault():
    with Receiver("otlp") as otlp, Daemon(*otlp.option) as daemon:
        refusal = (400, {"Content-Type": "application/x-protobuf"}, b"\x12\x07too odd")
        otlp.answers = [(429, {"Retry-After": 1}, b""), (400, {}, b"this port wants TLS"), refusal, refusal]
        send_services(daemon)
        assert outcome(daemon, 3) == [2, 1, 10, 2] and "too odd" in daemon.log()
        assert otlp.sums() == {"main;work": 2 * MS} and otlp.requests[1][0] - otlp.requests[0][0] >= 1


def test_profiles_share_a_request_whose_answer_may_be_about_some_of_them():
    with Receiver("otlp") as otlp, Receiver("pyroscope") as pyroscope, Daemon(*otlp.option, *pyroscope.option) as daemon:
        otlp.answers = [(200, {}, b"\x0a\x0b\x08\x02\x12\x07too odd")]
        pyroscope.answers = [(429, {}, b"push series with index 1 and id  failed: too fast")]
        send_services(daemon)
        assert outcome(daemon, 6) == [4, 2, 0, 1]
        assert (len(otlp.requests), len(pyroscope.requests)) == (1, 2)
        assert pyroscope.sums(key=lambda sample: sample.service) == {"b": MS}


def test_an_old_sample_is_refused_alone():
    with Receiver("pyroscope") as pyroscope, Daemon(*pyroscope.option) as daemon:
        pyroscope.most_age_s = 1000
        send_services(daemon, offsets_s=(-2000, 0, 0), contexts=(1, 1, 2))
        assert outcome(daemon, 3) == [2, 1, 10, 0]
        assert pyroscope.sums(key=lambda sample: sample.service) == {"a": MS, "b": MS}


def test_lost_time_is_a_stack_and_allocations_are_one_profile():
    sample = {"ticks": 1, "stack": 2, "context": 1}
    measured = [
        {"name": b"allocated", "unit": measures.BYTES, "samples": [{**sample, "weight_ns": 4096}]},
        {"name": b"allocations", "unit": measures.COUNT, "samples": [{**sample, "weight_ns": 3}]},
    ]
    with Receiver("pyroscope") as pyroscope, Daemon(*pyroscope.option) as daemon:
        FakeAgent(daemon).send(batch=batch(measured=measured, losses=[{"cause": 1, "weight_ns": 5 * MS, "context": 1}])).finish()
        daemon.stop()
        assert pyroscope.sums() == {"main;work": 10 * MS, "[lost]": 5 * MS}
        assert [pyroscope.sums(kind) for kind in ("alloc_space", "alloc_objects")] == [{"main;work": 4096}, {"main;work": 3}]
        assert sorted(profile[0] for profile in pyroscope.profiles) == ["memory", "wall"]


def test_a_stuck_push_is_shown_without_its_secret_and_a_reload_mends_it(tmp_path):
    config = tmp_path / "hotframed.toml"
    with Receiver("otlp") as wrong, Receiver("otlp") as right:
        wrong.answers = [(401, {}, b"bad token hunter2")] * 1000
        config.write_text(f'push = {{ otlp = "{wrong.url}" }}')
        with Central("--config", config) as daemon:
            add_sample(daemon)
            pushing = lambda: daemon.query("status")["pushing"]
            wait_until(lambda: pushing()[0]["error"], "the failure")
            assert [pushing()[0][name] for name in ("receiver", "url", "error", "backlog_segments")] == ["otlp", wrong.url, "HTTP status 401", 1]
            assert "cannot push: HTTP status 401" in daemon.run("status").stdout
            assert "cannot push" in daemon.run("doctor", "--pid", daemon.process.pid, status=1).stdout
            assert b'hotframe_push_failing{receiver="otlp"} 1' in daemon.fetch("/metrics").body
            config.write_text("")
            assert reload(daemon) and pushing() == [] and "pushing to otlp is off, so 1 unsent segment" in daemon.log()
            config.write_text(f'push = {{ otlp = "{right.url}" }}')
            assert reload(daemon)
            wait_until(lambda: pushing()[0]["backlog_segments"] == 0, "the queue")
            assert right.sums() == {"main;work": 10 * MS} and not pushing()[0]["error"] and "hunter2" not in daemon.log()


def test_an_otlp_file_with_a_long_type_name_is_refused(tmp_path):
    part = lambda field, data: bytes([field << 3 | 2, len(data) & 127 | 128, len(data) >> 7]) + data
    profile = part(2, part(1, b"\x08\x01"))
    tables = part(5, b"") + part(5, b"a" * 257) + b"".join(part(table, b"") for table in (2, 3, 6, 7))
    (tmp_path / "long").write_bytes(part(1, part(2, profile)) + part(2, tables))
    result = subprocess.run([BUILD / "bin/hotframe", "top", "-i", tmp_path / "long"], capture_output=True, text=True)
    assert result.returncode == 1 and "over 256 bytes" in result.stderr


def test_a_busy_host_fits_pyroscopes_limits():
    labels = {b"key%d" % i: b"v" for i in range(30)}
    with Receiver("pyroscope") as pyroscope, Daemon(*pyroscope.option) as daemon:
        pyroscope.answers = [(413, {}, b"")] * 3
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
