"""One central daemon on one ClickHouse server, as an operator meets it."""

import json
import re
import subprocess
import time

import pytest
from fleet_support import Authority, Central, add_sample, counter, error_of, forwarded, forwarding, reload, seconds_in
from formats.consumers import READERS
from harness import Daemon, free_port, measures, php_command, wait_until
from harness.clickhouse import PASSWORD, ClickHouse, CurrentClickHouse
from harness.fake_agent import FakeAgent, batch
from harness.fake_calls import RATES, SELECT, Sent
from harness.programs import HOTFRAMED, ROOT
from harness.receivers import Receiver

SHOP = ROOT / "tests/e2e/fleet/programs/shop.php"
ODD = b"it's \\ \"odd\" \xff'); --"


def run_shop(host, version, *arguments):
    env = host.env(PERF_BUDGET="off", PERF_SERVICE="shop", PERF_LABELS=f"version={version}")
    with subprocess.Popen(php_command(SHOP, *arguments), env=env, stdin=subprocess.PIPE):
        wait_until(lambda: host.query("top", "--label", f"version={version}")["requests"] >= 20)
    wait_until(lambda: host.query("status")["agents"] == 0)


def wait_for_delivery(host):
    reload(host)
    wait_until(lambda: forwarding(host)["backlog_segments"] == 0, "an empty backlog", timeout=90)


def kept_by(daemon):
    return [row["id"] for row in daemon.query("requests", "-n", 0)["rows"]]


@pytest.fixture(scope="module")
def shop(clickhouse):
    """A host with real PHP's samples in its SQLite store, and the central daemon that has them too."""
    with Central("--store", clickhouse.store()) as central:
        with Central("--host", "web1", "--forward", central.url) as host:
            clickhouse.end_the_hour()
            run_shop(host, 1)
            run_shop(host, 2, "slow")
            loss = {"cause": 1, "weight_ns": 5_000_000, "context": 1}
            FakeAgent(host).send(batch=batch([ODD], 9, ODD, ODD, {ODD: ODD}, losses=[loss])).finish()
            blog = Sent(b"/comments", b"POST").sample(f"index.php;do_action;{SELECT}", 7, request=1)
            blog.call(1, [(SELECT, 60, 2, 9), (RATES, 1, 0, 5)], loops=["sidebar:11;[sql] SELECT ?"]).end(1).to(host)
            host.query("status")
            wait_for_delivery(host)
            # Only a roll-up displaces kept requests.
            clickhouse.end_the_hour()
            hours = "SELECT 1 FROM commits WHERE level = 2 AND last_time >= first_time"
            wait_until(lambda: clickhouse.sql(hours), "the hour's roll-up", timeout=90)
            wait_until(lambda: kept_by(central) == kept_by(host), "the same requests", timeout=90)
            yield host, central


def unordered(value):
    """Stores may give their rows in any order, so sums of floats differ in their last digits."""
    if isinstance(value, dict):
        return {key: unordered(member) for key, member in value.items()}
    if isinstance(value, list):
        return sorted(map(unordered, value), key=repr)
    return float(f"{value:.9g}") if isinstance(value, float) else value


QUESTIONS = [
    *(f"top?limit=0&by={by}" for by in ["function", "line", "opcode", "file", "class", "engine", "host"]),
    *(f"top?limit=0&by={by}" for by in ["route", "service", "label:version", "label:host"]),
    "top?label=version%3D2&focus=^wait&time=blocked",
    "top?service=it%27s%20%5C%20%22odd%22%20%FF%27)%3B%20--",
    "top?service=nothing",
    "lines?function=price",
    "callers?function=usleep",
    "tree?min=0",
    "calls",
    "calls?repeated=1",
    "top?by=package",
    "top?own=1&route=POST%20/comments",
    "tree?own=1&focus=^wordpress$",
    "routes",
    "routes?ignore=usleep",
    "requests?limit=5",
    "diff?base=version%3D1&new=version%3D2",
    "diff?base=version%3D1&new=version%3D2&by=route",
    "flame",
    "flame-diff?base=version%3D1&new=version%3D2",
    "activity",
    "host-totals",
    "choices",
]


@pytest.mark.parametrize("question", QUESTIONS)
def test_a_query_or_view_is_the_same_as_on_sqlite(shop, question):
    until = f"{'&' if '?' in question else '?'}since=0&until={int(time.time()) + 1}"
    expected, answer = (daemon.fetch(f"/api/v1/{question}{until}") for daemon in shop)
    assert answer.status == expected.status == 200, answer.body
    assert unordered(json.loads(answer.body)) == unordered(json.loads(expected.body))
    assert json.loads(answer.body).get("rows") != [] or "nothing" in question or "diff" in question


@pytest.mark.needs("go", "callgrind_annotate")
def test_exports_and_timelines_are_the_same_as_on_sqlite(shop, tmp_path):
    host, central = shop
    kept = host.query("requests")["rows"][0]["id"]
    assert central.query("request", kept) == host.query("request", kept)
    for name in ["folded", "pprof", "speedscope", "firefox", "callgrind", "svg"]:
        files = [tmp_path / f"{side}.{name}" for side in ("host", "central")]
        for daemon, file in zip(shop, files):
            daemon.run("export", "--format", name, "-o", file)
        if name in ("folded", "svg"):
            assert files[0].read_bytes() == files[1].read_bytes()
        # The others number things in the order in which a store gives them.
        expected, found = map(READERS[name], files)
        assert "usleep" in expected and found.keys() == expected.keys()
        assert found == {function: pytest.approx(times) for function, times in expected.items()}, name


def deploy_slow_plugin(host):
    """Release 42 comes two seconds after 41. Its plugin computes for longer and repeats a query, and one route fails."""
    now = time.time_ns()
    for release, ms, ago in [(b"41", 100, 2), (b"42", 400, 0)]:
        sent = Sent(b"/archive", release=release)
        for number in range(1, 21):
            sent.sample("index.php;sidebar:3", ms, number).call(number, [(SELECT, ms // 10, 0, ms // 4)])
            sent.end(number, wall_ns=ms * 1_250_000, cpu_ns=ms * 1_000_000, start_offset_us=-ms * 1250)
        FakeAgent(host, protocol_version=2).send(batch=sent.batch(time=now - ago * 10**9)).finish()
    Sent(b"/broken").end(9, status=500).to(host)


def test_findings_and_deploys_are_the_same_on_a_host_and_on_the_central_daemon(clickhouse, database):
    with Central("--store", clickhouse.store(database)) as central, Central("--host", "web1", "--forward", central.url) as host:
        deploy_slow_plugin(host)
        host.query("status")
        wait_for_delivery(host)
        until = int(time.time()) + 1

        def both(question):
            ends = f"since={until - 100}&until={until}"
            expected, answer = (json.loads(daemon.fetch(f"/api/v1/{question}?{ends}").body) for daemon in (host, central))
            assert unordered(answer) == unordered(expected)
            return answer

        assert [(row["previous"], row["release"]) for row in both("releases")["deploys"]] == [("41", "42")]
        assert [row["kind"] for row in both("findings")["rows"]] == ["failing_route", "slower_route", "costly_package", "repeated_call"]


def test_status_and_pauses(shop):
    host, central = shop
    status = central.query("status")
    assert (status["hosts"], status["losses"]) == (1, host.query("status")["losses"])
    assert status["store"]["bytes"] > 0 and "FAILING" not in central.run("status").stdout
    central.run("pause", "--service", "blog")
    central.stop()
    assert [pause["service"] for pause in central.start().query("status")["pauses"]] == ["blog"]


def manual_sql():
    return re.findall(r"(?s)```sql\n(.*?)```", (ROOT / "docs/reference/clickhouse-tables.md").read_text())


def test_the_sql_in_the_manual_gives_rows(shop, clickhouse):
    assert len(manual_sql()) >= 3
    for statement in manual_sql():
        assert clickhouse.sql(statement), statement


@pytest.mark.skipif(not CurrentClickHouse.installed, reason="it needs chdb, which ./build.sh test installs")
def test_it_does_on_a_current_release_too():
    with CurrentClickHouse() as current, Central("--store", current.store()) as central:
        with Daemon("--forward", central.url) as host:
            run_shop(host, 1)
            wait_for_delivery(host)
        for statement in manual_sql():
            assert current.sql(statement), statement


def test_hosts_keep_their_data_while_clickhouse_hangs_or_is_down():
    with ClickHouse() as server, Central("--store", server.store()) as central:
        with Daemon("--forward", central.url) as host:
            server.freeze()
            add_sample(host)
            wait_until(lambda: "503: ClickHouse" in forwarding(host)["error"], "the refusal", timeout=90)
            server.kill()
            wait_until(lambda: central.fetch("/healthz").status == 503)
            assert "cannot be reached" in error_of(central.post(forwarded()))
            assert server.address in central.run("top", status=1).stderr
            assert "FAILING" in central.run("status").stdout
            assert b"hotframe_store_failing 1" in central.fetch("/metrics").body
            server.start()
            wait_for_delivery(host)
            assert seconds_in(central) == 0.01
            wait_until(lambda: central.fetch("/healthz").status == 200)


def failure(folder, *options):
    sockets = ["--socket", folder / "a", "--query-socket", folder / "q"]
    result = subprocess.run([HOTFRAMED, *sockets, *options], capture_output=True, text=True, timeout=120)
    assert result.returncode in (1, 2)
    return result.stderr


def test_tls_and_a_password_from_a_file(tmp_path):
    authority, port = Authority(tmp_path), free_port()
    certificate, key = authority.issue("clickhouse")
    files = f"<certificateFile>{certificate}</certificateFile><privateKeyFile>{key}</privateKeyFile>"
    tls = f"<https_port>{port}</https_port><openSSL><server>{files}"
    tls += "<verificationMode>none</verificationMode></server></openSSL>"
    login = tmp_path / "login"
    store = ["--store", f"clickhouse+https://127.0.0.1:{port}/secure", "--clickhouse-credentials-file", login]
    trust = ["--clickhouse-ca-file", authority.file]
    with ClickHouse(tls):
        login.write_text("hotframe:guess\n")
        assert "is not trusted" in failure(tmp_path, *store)
        refusal = failure(tmp_path, *store, *trust)
        assert "clickhouse_credentials_file" in refusal and "guess" not in refusal
        login.write_bytes(f"\ufeff\r\nhotframe:{PASSWORD}\r\n\r\n".encode())
        with Daemon(*store, *trust) as central:
            add_sample(central)
            login.write_text("hotframe:guess\n")
            assert reload(central)
            assert "clickhouse_credentials_file" in central.run("top", status=1).stderr


def test_mistakes_are_named(clickhouse, database, tmp_path):
    store = clickhouse.store(database)
    (tmp_path / "login").write_text("only-a-password\n")
    for options, message in [
        (["--store", f"clickhouse://{clickhouse.address}"], "clickhouse://HOST:PORT/DATABASE"),
        (["--store", f"http://{clickhouse.address}/a"], "clickhouse://HOST:PORT/DATABASE"),
        (["--store", f"clickhouse://me:secret@{clickhouse.address}/a"], "clickhouse_credentials_file"),
        (["--store", store + "`x"], "letters, digits and underscores"),
        (["--check-config", "--store", "clickhouse://db.invalid/a"], "needs TLS"),
        (["--store", store, "--clickhouse-credentials-file", tmp_path / "login"], "USER:PASSWORD"),
        (["--store", store, "--clickhouse-cluster", "no'ne"], "knows no cluster"),
        (["--check-config", "--store", store, "--forward", f"http://{clickhouse.address}"], "cannot forward"),
        (["--store", store, "--import-store", tmp_path], "is not a store"),
        (["--store", tmp_path, "--import-store", tmp_path], "goes with --store clickhouse://"),
    ]:
        refusal = failure(tmp_path, *options)
        assert message in refusal and "secret" not in refusal and "only-a" not in refusal
    clickhouse.sql("INSERT INTO layout VALUES (2, 1, 1)", database)
    assert "from a newer release" in failure(tmp_path, "--store", store)


def test_an_import_can_be_interrupted_and_counts_once(clickhouse, database):
    store = clickhouse.store(database)
    with Central() as old, Daemon("--host", "web1", "--forward", old.url) as host:
        run_shop(host, 1)
        # Not 1: that sample would leave the last hour just as add_sample looks for its total to rise.
        for hours in range(2, 6):
            FakeAgent(host).send(batch=batch(time=time.time_ns() - hours * 3600 * 10**9)).finish()
        host.query("status")
        wait_for_delivery(host)
        add_sample(old, service=ODD)
        questions = [["export", "--format", "folded"], ["routes"], ["requests", "-n", 5], ["top", "--by", "host"]]

        def answers(daemon):
            return unordered([daemon.query(*question, "--since", "1d") for question in questions])

        expected = answers(old)
        command = [HOTFRAMED, "--store", store, "--import-store", old.store]
        assert "another hotframed uses" in subprocess.run(command, capture_output=True, text=True).stderr
        old.stop()
        with subprocess.Popen(command, stderr=subprocess.PIPE) as interrupted:
            assert any(line.startswith(b"1 of ") for line in interrupted.stderr)
            interrupted.kill()
        assert "had been before" in subprocess.check_output(command, text=True)
        assert "copied 0 host hours" in subprocess.check_output(command, text=True)
        with Central("--store", store) as new:
            assert answers(new) == expected
            assert [row["host"] for row in new.query("hosts")["rows"]] == ["web1"]
        # The host's own origin is known, in case it sends its last batch again.
        origins = clickhouse.sql("SELECT origin FROM commits ARRAY JOIN origins AS origin", database)
        assert any(origin.startswith(host.query("status")["store"]["id"]) for (origin,) in origins)
        host.stop()
        twice = subprocess.run([*command[:-1], host.store], capture_output=True, text=True)
        assert twice.returncode == 1 and "would count twice" in twice.stderr


def test_a_declared_measure_reaches_every_answer(clickhouse, database, tmp_path):
    with Central("--store", clickhouse.store(database)) as central:
        with Central("--host", "web1", "--forward", central.url) as host:
            level_range = measures.produce_all(host)
            host.query("status")
            wait_for_delivery(host)
        measures.check_answers(central, level_range, tmp_path)
    assert clickhouse.sql("SELECT sum(weight_ns) FROM fleet_samples", database) == [["60000000"]]


def test_two_central_daemons_push_each_sample_once_through_an_outage_of_the_receiver(clickhouse, database):
    with Receiver("otlp") as otlp:
        options = ["--store", clickhouse.store(database), *otlp.option]
        with Central("--host", "one", *options) as one, Central("--host", "two", *options) as two:
            backlog = lambda: one.query("status")["pushing"][0]["backlog_segments"]
            otlp.is_down = True
            for name, central in ("web1", one), ("web2", two):
                with Daemon("--host", name, "--forward", central.url) as host:
                    add_sample(host)
            assert backlog() == 2
            wait_until(lambda: counter(one, "push_failures") + counter(two, "push_failures"), "an attempt")
            otlp.is_down = False
            wait_until(lambda: backlog() == 0, "an empty queue")
        assert otlp.sums(key=lambda sample: sample.labels["host"]) == {"web1": 10_000_000, "web2": 10_000_000}
