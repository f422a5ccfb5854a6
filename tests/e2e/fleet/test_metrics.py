"""The application's metrics, and the dashboard and alerts that are shipped for them."""

import json
import re
import subprocess
import urllib.parse
import urllib.request
from pathlib import Path

import pytest
from fleet_support import Central, counter, forwarded
from harness import free_port, wait_until
from harness.fake_agent import MS, FakeAgent, batch
from harness.fake_calls import RATES, SELECT, Sent
from harness.programs import ROOT, find_program

SHIPPED = ROOT / "systemd/monitoring"
ODD = b'/a"b\\c\n\xff'


def series_of(daemon):
    text = daemon.fetch("/metrics").body.decode()
    return {name: float(value) for name, value in re.findall(r"(?m)^hotframe_route_(.*) (\S+)$", text)}


def serve(daemon, route=b"/cart"):
    """Three requests, of which one fails."""
    sent = Sent(route).sample(f"index.php;{SELECT}", 7, request=1).call(1, [(SELECT, 60, 2, 9), (RATES, 1, 0, 5)])
    sent.end(1, wall_ns=20 * MS).end(2, wall_ns=200 * MS, status=500).end(3, wall_ns=40_000 * MS)
    losses = [{"cause": 1, "weight_ns": 4 * MS, "context": 1}]
    FakeAgent(daemon, protocol_version=2).send(batch={**sent.batch(), "losses": losses}).finish()
    daemon.query("top")


def test_a_host_and_its_central_daemon_count_each_routes_work(central):
    with Central("--forward", central.url) as host:
        serve(host)
        serve(host)
        own = series_of(host)
    cart = 'service="blog",route="/cart"'
    expected = {
        "requests_total{%s}": 6,
        "failures_total{%s}": 2,
        'duration_seconds_bucket{%s,le="0.01"}': 0,
        'duration_seconds_bucket{%s,le="0.025"}': 2,
        'duration_seconds_bucket{%s,le="30"}': 4,
        'duration_seconds_bucket{%s,le="+Inf"}': 6,
        "duration_seconds_sum{%s}": 80.44,
        'sampled_seconds_total{%s,state="cpu"}': 0.014,
        'sampled_seconds_total{%s,state="blocked"}': 0,
        "lost_seconds_total{%s}": 0.008,
        'calls_total{%s,kind="sql"}': 120,
        'call_failures_total{%s,kind="sql"}': 4,
        'call_failures_total{%s,kind="http"}': 0,
        'call_seconds_total{%s,kind="http"}': 0.01,
    }
    assert {name: own[name % cart] for name in expected} == pytest.approx(expected)
    assert series_of(central) == pytest.approx(own)


def test_a_batch_that_comes_twice_counts_once(central):
    recording = min((ROOT / "tests/e2e/cli/formats").glob("*.hotframe")).read_bytes()
    segment = recording[16 : 16 + int.from_bytes(recording[12:16], "little")]
    counted = []
    for _ in range(2):
        assert central.post(forwarded(segments=[segment])).status == 200
        counted.append(series_of(central))
    assert counter(central, "repeated_segments") == 1
    assert counted[0] == counted[1] and sum(counted[0].values()) > 0


def test_the_number_of_series_is_bounded_and_the_busiest_routes_have_their_own(central):
    agent = FakeAgent(central)
    for n in range(900):
        request = {"number": n + 1, "context": 1, "wall_ns": (1000 if n == 899 else 1) * MS}
        context = {"service": b"s%d" % (n // 3), "route": b"job%d" % n, "route_source": 3}
        agent.send(batch=batch(ms=1, contexts=[context], requests=[request]))
    agent.finish()
    central.query("top")
    requests = {name: count for name, count in series_of(central).items() if name.startswith("requests_total")}
    assert len(requests) == 251
    assert requests['requests_total{service="s299",route="job899"}'] == 1
    assert requests['requests_total{service="[other]",route="[other]"}'] > 500


@pytest.mark.needs("promtool")
def test_the_alerts_fire_when_they_should():
    cases = Path(__file__).with_name("alerts_test.yml")
    result = subprocess.run([find_program("promtool"), "test", "rules", cases], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


@pytest.mark.needs("promtool", "prometheus")
def test_prometheus_answers_every_query_of_the_dashboard(central, tmp_path):
    serve(central, ODD)
    text = central.fetch("/metrics").body
    subprocess.run([find_program("promtool"), "check", "metrics"], input=text, check=True)

    target = {"job_name": "hotframe", "static_configs": [{"targets": [f"127.0.0.1:{central.port}"]}]}
    timing = {"scrape_interval": "200ms", "evaluation_interval": "200ms"}
    config = {"global": timing, "rule_files": [str(SHIPPED / "alerts.yml")], "scrape_configs": [target]}
    (tmp_path / "prometheus.yml").write_text(json.dumps(config))
    address = f"127.0.0.1:{free_port()}"
    command = [find_program("prometheus"), "--config.file=prometheus.yml", "--storage.tsdb.path=data"]

    def has_figures(query):
        query = query.replace("$__rate_interval", "1m").replace("$service", "blog").replace("$route", ".*")
        try:
            with urllib.request.urlopen(f"http://{address}/api/v1/query?query={urllib.parse.quote(query)}") as answer:
                return any(row["value"][1] != "NaN" for row in json.load(answer)["data"]["result"])
        except OSError as error:
            assert getattr(error, "code", 503) == 503, query
            return False

    dashboard = json.loads((SHIPPED / "dashboard.json").read_text())
    queries = [target["expr"] for panel in dashboard["panels"] for target in panel["targets"]]
    queries += [re.fullmatch(r"label_values\((.*), \w+\)", v["query"])[1] for v in dashboard["templating"]["list"][1:]]
    queries += re.findall(r"record: (\S+)", (SHIPPED / "alerts.yml").read_text())
    assert len(queries) > 20
    with subprocess.Popen([*command, f"--web.listen-address={address}"], cwd=tmp_path, stderr=subprocess.DEVNULL) as server:
        try:
            wait_until(lambda: has_figures("hotframe_route_requests_total"), "the first scrape", timeout=60)
            serve(central, ODD)
            for query in queries:
                wait_until(lambda: has_figures(query), query)
        finally:
            server.kill()
    read = set(re.findall(r"\bhotframe_\w+", re.sub(r"route:\S+", "", (SHIPPED / "alerts.yml").read_text())))
    assert {name for name in read if f"\n{name}".encode() not in text} == set()
