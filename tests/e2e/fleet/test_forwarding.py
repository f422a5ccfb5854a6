"""Forwarding between daemons on loopback, with a proxy between them that misbehaves."""

import http.server
import json
import signal
import threading
import time

import pytest
from fleet_support import (
    Authority,
    add_sample,
    counter,
    fleet_messages,
    forwarded,
    forwarding,
    reload,
    seconds_in,
)
from harness import Daemon, wait_until
from harness.fake_agent import FakeAgent, batch


class Proxy(http.server.ThreadingHTTPServer):
    """`behave` gets each body, and returns a status and headers, or nothing to hang up."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            if answer := self.server.behave(self.rfile.read(int(self.headers["Content-Length"]))):
                self.send_response(answer[0])
                for name, value in answer[1]:
                    self.send_header(name, value)
                self.end_headers()

        def log_message(self, *_):
            pass

    def __init__(self, central):
        super().__init__(("127.0.0.1", 0), self.Handler)
        self.central = central
        self.behave = lambda _: None
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def pass_on(self, body):
        response = self.central.post(body)
        return response.status, [h for h in response.getheaders() if h[0].startswith("Hotframe-")]


@pytest.fixture
def proxy(central):
    with Proxy(central) as running:
        yield running
        running.shutdown()


def parsed(body):
    return fleet_messages()["Batch"].FromString(body)


def wait_for_delivery(host):
    """A reload makes it try at once."""
    reload(host)
    wait_until(lambda: forwarding(host)["backlog_segments"] == 0, "an empty backlog")


def test_data_arrives_unasked_and_hosts_are_listed(central):
    with Daemon("--forward", central.url, "--host", "web1", "--label", "zone=a") as host:
        loss = {"cause": 1, "weight_ns": 5_000_000, "context": 1}
        FakeAgent(host).send(batch=batch(losses=[loss])).finish()
        wait_until(lambda: seconds_in(central, "--label", "zone=a") == 0.01)
        assert central.query("top")["lost_seconds"] == 0.005
        (row,) = central.query("hosts")["rows"]
        assert (row["host"], row["address"], row["backlog_segments"]) == ("web1", "127.0.0.1", 0)
        assert (row["version"], row["lost_seconds"]) == (host.query("status")["version"], 0.005)
        assert central.url in host.run("status").stdout

    ahead = time.time_ns() // 10**6 + 3_600_000
    central.post(forwarded(b"odd\x1b[2J", sent_ms=ahead, backlog_segments=7, backlog_bytes=5000))
    central.stop()
    odd, _ = central.start().query("hosts")["rows"]
    assert odd["clock_skew_seconds"] == pytest.approx(3600, abs=30) and odd["backlog_segments"] == 7
    shown = central.run("hosts").stdout
    assert "odd\\x1b[2J" in shown and "its clock is wrong" in shown


def test_stopping_sends_the_rest_and_does_not_wait_for_a_hung_central(central):
    with Daemon("--forward", central.url) as host:
        FakeAgent(host).send(batch=batch()).finish()
        host.stop()
        assert "still to forward" not in host.log() and seconds_in(central) == 0.01

        central.process.send_signal(signal.SIGSTOP)
        FakeAgent(host.start()).send(batch=batch()).finish()
        host.stop()
        # The other one tells that the host's daemon was away.
        assert "2 segments still to forward" in host.log()
        central.process.send_signal(signal.SIGCONT)
        wait_for_delivery(host.start())
        assert seconds_in(central) == 0.02
        assert "was away for" in central.query("top")["note"]


@pytest.mark.parametrize("restart", [False, True])
def test_the_queue_waits_while_forward_is_not_set(central, proxy, tmp_path, restart):
    config = tmp_path / "config"

    def configure(text):
        config.write_text(text)
        if restart:
            host.stop()
            host.start()
        assert reload(host)

    config.write_text(f'forward = "{proxy.url}"')
    with Daemon("--config", config) as host:
        add_sample(host)
        configure("")
        assert "1 unsent segment will wait" in host.log()
        add_sample(host, ms=5)
        configure(f'forward = "{central.url}"')
        add_sample(host, ms=1)
        wait_for_delivery(host)
        assert seconds_in(central) == 0.011


def test_a_batch_whose_answer_was_lost_counts_once_through_restarts(central, proxy):
    proxy.behave = lambda body: proxy.pass_on(body) and None
    with Daemon("--forward", proxy.url) as host:
        add_sample(host)
        reload(host)
        wait_until(lambda: seconds_in(central) == 0.01)
        proxy.behave = lambda _: None
        host.kill()
        central.kill()
        central.start()
        add_sample(host.start(), ms=5)
        proxy.behave = proxy.pass_on
        wait_for_delivery(host)
        assert seconds_in(central) == 0.015 and counter(central, "repeated_segments") >= 1


@pytest.mark.parametrize("status", [200, 413, 422])
def test_no_answer_but_the_central_daemons_empties_the_queue(proxy, status):
    seen = []
    proxy.behave = lambda body: seen.extend(parsed(body).segments) or (status, [])
    with Daemon("--forward", proxy.url) as host:
        add_sample(host)
        for sent in (1, 2):
            reload(host)
            wait_until(lambda: len(seen) >= sent)
        wait_until(lambda: f"HTTP status {status}" in forwarding(host)["error"])
        assert forwarding(host)["backlog_segments"] == 1 and seen[0] == seen[1]


def test_a_damaged_segment_becomes_a_loss_and_its_neighbours_arrive(central, proxy):
    with Daemon("--forward", proxy.url) as host:
        # Until its first batch is acknowledged, a host adds nothing to it.
        first, doomed = [], []
        proxy.behave = lambda body: first.extend(parsed(body).segments)
        add_sample(host, ms=8)
        reload(host)
        wait_until(lambda: first)
        for ms in (1, 2, 4):
            add_sample(host, ms=ms)

        def damage_the_second(body):
            sent = parsed(body)
            doomed.extend([] if doomed else sent.segments[1:2])
            sent.segments[:] = [b"damaged" if s in doomed else s for s in sent.segments]
            return proxy.pass_on(sent.SerializeToString())

        proxy.behave = damage_the_second
        wait_for_delivery(host)
        top = central.query("top")
        assert (top["total_seconds"], top["lost_seconds"]) == (0.013, 0.002)
        assert counter(host, "forward_refusals") == 1


def test_a_wrong_token_or_certificate_loses_nothing(guarded, keys, tmp_path):
    token, trusted = tmp_path / "host.token", tmp_path / "trusted.pem"
    token.write_text(keys.tokens["web1"])
    trusted.write_text(Authority(tmp_path, "stranger").file.read_text())
    files = ["--forward-token-file", token, "--forward-ca-file", trusted]
    with Daemon("--forward", guarded.url, "--host", "web1", *files) as host:
        add_sample(host)
        wait_until(lambda: "not trusted" in forwarding(host)["error"])
        trusted.write_text(keys.authority.file.read_text())
        for name, error in [("read", "not a sending token"), ("web2", 'cannot write as "web1"')]:
            token.write_text(keys.tokens[name])
            reload(host)
            wait_until(lambda: error in forwarding(host)["error"])
        assert seconds_in(guarded) == 0
        assert "cannot forward" in host.run("doctor", "--pid", host.process.pid, status=1).stdout
        token.write_text(keys.tokens["web1"])
        wait_for_delivery(host)
        assert seconds_in(guarded, "--label", "host=web1") == 0.01


def test_a_tied_token_cannot_smuggle_another_hosts_segments(guarded, keys, proxy):
    captured = []
    proxy.behave = lambda body: captured.extend(parsed(body).segments)
    with Daemon("--forward", proxy.url, "--host", "web2") as host:
        add_sample(host)
    assert guarded.post(forwarded(b"web1", captured[:1]), keys.bearer("web1")).status == 200
    assert [row["name"] for row in guarded.query("top", "--by", "host")["rows"]] == ["web1"]


def test_a_central_daemon_knows_that_it_is_one_after_a_restart(central):
    def lag():
        return time.time() - json.loads(central.fetch("/api/v1/range").body)["until"]

    assert "PERF_INTERVAL" in central.query("ps")["note"] and lag() < 10
    assert central.post(forwarded()).status == 200
    central.stop()
    central.start()
    assert "collects from other hosts" in central.query("ps")["note"] and lag() > 15
