"""Drives the page in Chromium and Firefox. The checks themselves are in checks/."""

import subprocess
import time
from pathlib import Path

import pytest
from scenes import add_twins, history, rerecorded, slow_request
from serving import BROWSERS, CHOSEN_BROWSERS, NEEDS_BROWSERS, run_checks, settle, web

from harness import hotframe, php_command, wait_until
from harness.fake_agent import MS, FakeAgent, batch
from harness.measures import BYTES, COUNT

HERE = Path(__file__).parent


@pytest.fixture(scope="session")
def lost_samples(shop):
    """An agent says that it sent 70 ms more than ever arrived."""
    daemon = shop.daemon
    FakeAgent(daemon, agent_id=7).send(batch=batch(ms=30, service=b"lossy"))
    wait_until(lambda: daemon.query("top", "--service", "lossy")["samples"] == 30)
    history = {"sent_ns": 100 * MS, "last_sent_at": time.time_ns()}
    FakeAgent(daemon, agent_id=7, history=history).send(batch=batch(service=b"lossy")).finish()
    wait_until(lambda: daemon.query("top", "--service", "lossy")["lost_seconds"] > 0)


@pytest.fixture(scope="session")
def killed_request(shop):
    env = shop.daemon.env("10ms", PERF_SERVICE="doomed")
    with subprocess.Popen(php_command(HERE / "stuck.php", "/job"), env=env, stdin=subprocess.PIPE) as doomed:
        wait_until(lambda: shop.daemon.query("top", "--service", "doomed")["samples"] > 0)
        doomed.kill()
    wait_until(lambda: shop.daemon.query("requests", "--service", "doomed")["rows"])


@pytest.fixture(scope="session")
def other_measures(shop):
    for version, copied in [(b"1", 1_000_000), (b"2", 3_000_000)]:
        measured = [
            {"name": name, "unit": unit, "samples": [{"weight_ns": amount, "ticks": 1000, "stack": 2, "context": 1}]}
            for name, unit, amount in [(b"copied", BYTES, copied), (b"retries", COUNT, 7)]
        ]
        FakeAgent(shop.daemon).send(batch=batch(service=b"copier", labels={b"version": version}, measured=measured)).finish()


@pytest.fixture(scope="session")
def stuck(shop):
    """A worker that waits. It starts early, since the page's range lags more for its first seconds."""
    env = shop.daemon.env("10ms", PERF_SERVICE="worker")
    with subprocess.Popen(php_command(HERE / "stuck.php"), env=env, stdin=subprocess.PIPE) as process:
        yield process


@pytest.mark.parametrize(
    "store",
    [
        pytest.param("sqlite", marks=NEEDS_BROWSERS),
        pytest.param("clickhouse", marks=pytest.mark.needs("clickhouse-server", BROWSERS["chromium"])),
    ],
    indirect=True,
)
def test_every_view_in_a_browser(shop, store, stuck, lost_samples, killed_request, other_measures, tmp_path):
    daemon = shop.daemon
    add_twins(daemon)
    recording = tmp_path / "script.hotframe"
    script = f"require '{shop.root}/src/Cart.php'; Shop\\search(20);"
    hotframe("record", "-o", recording, "--", php_command()[0], "-r", script)
    pprof = tmp_path / "script.pprof"
    hotframe("export", "--format", "pprof", "-i", recording, "-o", pprof)
    folded = tmp_path / "other.folded"
    folded.write_text("main;parse 30\nmain;parse;lex 50\nmain;print 20\n")
    recursive = tmp_path / "recursive.folded"
    recursive.write_text("main;walk 10\nmain;walk;visit;walk 10\nmain;walk;visit;walk;emit 30\nmain;print 50\n")
    # So many frames that the tree is cut. It then lacks `rare`, and the tree under `mid` lacks `tiny`.
    large = tmp_path / "large.folded"
    chain = ";".join(f"link{depth}" for depth in range(100))
    large.write_text(
        "main;big 100000000\nmain;mid;leaf 1000000\nmain;mid;rare;leaf 5000\nmain;mid;rare;tiny;speck 20\n"
        + "".join(f"main;filler;part{part};{chain} 1\n" for part in range(2600))
    )

    def prepare(folder, stack):
        return {
            "slowRequest": slow_request(daemon, folder.name),
            "rerecorded": stack.enter_context(rerecorded(folder)),
            "history": stack.enter_context(history(folder)),
        }

    with (
        web("--server", daemon.query_socket, "--source-root", shop.root) as daemon_url,
        web("-i", recording) as recording_url,
        web("-i", pprof) as pprof_url,
        web("-i", folded) as folded_url,
        web("-i", recursive) as recursive_url,
        web("-i", large) as large_url,
    ):
        wait_until(lambda: "fgets" in [row["function"] for row in daemon.query("ps")["rows"]])
        setup = {
            "server": str(daemon.query_socket),
            "recording": str(recording),
            "recursive": str(recursive),
            "isDefaultStore": not store,
            "stuckPid": stuck.pid,
            "token": shop.token,
            "urls": {
                "daemon": daemon_url,
                "recording": recording_url,
                "pprof": pprof_url,
                "folded": folded_url,
                "recursive": recursive_url,
                "large": large_url,
                "listen": shop.url,
            },
        }
        browsers = ["chromium"] if store else CHOSEN_BROWSERS
        run_checks("all.mjs", tmp_path, setup, browsers=browsers, prepare=prepare, ready=lambda: settle(daemon_url))
