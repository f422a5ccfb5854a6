"""What systemd and Prometheus see of the daemon."""

import os
import re
import signal
import socket
import subprocess

import pytest
from fleet_support import Central, add_sample, seconds_in
from harness import Daemon, hotframe_json, wait_until
from harness.fake_agent import FakeAgent, batch
from harness.programs import find_program


def listening(address):
    listener = socket.socket(socket.AF_INET if isinstance(address, tuple) else socket.AF_UNIX)
    listener.bind(address if isinstance(address, tuple) else str(address))
    listener.listen()
    return listener


def passing(daemon, names, listeners):
    """Starts the daemon as systemd does, which keeps the sockets and passes copies from 3 on."""
    moves = " ".join(f"{3 + i}<&{listener.fileno()}" for i, listener in enumerate(listeners))
    assert min(listener.fileno() for listener in listeners) >= 3 + len(listeners)
    script = f'LISTEN_PID=$$ LISTEN_FDS={len(listeners)} LISTEN_FDNAMES={names} exec "$@" {moves}'
    with open(daemon.folder / "log", "w") as log:
        command = ["bash", "-c", script, "bash", *daemon.command]
        fds = [listener.fileno() for listener in listeners]
        daemon.process = subprocess.Popen(command, stderr=log, pass_fds=fds)
    return daemon.process


@pytest.fixture
def unstarted():
    daemon = Daemon()
    with open(os.devnull), open(os.devnull), open(os.devnull):  # keeps the low descriptors taken
        yield daemon
    daemon.close()


def test_passed_sockets_outlive_the_daemon_and_lose_nothing(unstarted):
    daemon = unstarted
    daemon.socket, daemon.query_socket = daemon.folder / "a", daemon.folder / "q"
    with listening(daemon.query_socket) as query, listening(("127.0.0.1", 0)) as port:
        with listening(daemon.socket) as agent:
            for expected in (0.01, 0.02):
                early = FakeAgent(daemon).send(batch=batch())
                passing(daemon, "query:listen:agent", [query, port, agent])
                early.finish()
                wait_until(lambda: seconds_in(daemon) == expected)
                url = f"http://127.0.0.1:{port.getsockname()[1]}"
                assert hotframe_json("status", "--server", url)["socket"] == str(daemon.socket)
                daemon.stop()
    assert not (daemon.folder / "agent.sock").exists()


def test_a_passed_socket_of_no_role_is_an_error(unstarted):
    with listening(unstarted.folder / "other") as other:
        assert passing(unstarted, "other", [other]).wait(30) == 1
    unstarted.process = None
    assert "FileDescriptorName" in unstarted.log()


@pytest.mark.needs("systemd-socket-activate")
def test_systemds_own_activation_works_without_names(unstarted):
    daemon = unstarted
    command = ["systemd-socket-activate", "-l", daemon.query_socket, "-l", daemon.socket]
    with open(daemon.folder / "log", "w") as log:
        daemon.process = subprocess.Popen(command + daemon.command, stderr=log)
    wait_until(lambda: daemon.log().count("Listening on") == 2)
    add_sample(daemon)
    daemon.stop()
    assert daemon.socket.exists()


def test_systemd_is_told_each_stage_and_the_journal_gets_priorities(unstarted):
    daemon = unstarted
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager, open(daemon.folder / "log", "w") as log:
        manager.bind(str(daemon.folder / "notify"))
        manager.settimeout(30)
        stream = os.fstat(log.fileno())
        env = {"NOTIFY_SOCKET": manager.getsockname(), "WATCHDOG_USEC": "300000"}
        env["JOURNAL_STREAM"] = f"{stream.st_dev}:{stream.st_ino}"
        daemon.process = subprocess.Popen(daemon.command, stderr=log, env=env)

        def next_stage():
            while (message := manager.recv(4096).decode()) == "WATCHDOG=1":
                pass
            return message

        assert next_stage().startswith("READY=1\nSTATUS=agents on")
        assert daemon.query("status")["pid"] == daemon.process.pid
        assert [manager.recv(4096) for _ in range(2)] == [b"WATCHDOG=1"] * 2
        daemon.process.send_signal(signal.SIGHUP)
        assert re.fullmatch(r"RELOADING=1\nMONOTONIC_USEC=\d+", next_stage())
        assert next_stage().startswith("READY=1")
        daemon.process.terminate()
        assert next_stage() == "STOPPING=1"
        daemon.stop()
    assert daemon.log().startswith("<6>hotframed ")
    assert all(line.startswith("<6>") for line in daemon.log().splitlines())


@pytest.mark.needs("promtool")
def test_metrics_pass_promtool_and_have_the_counters_of_status(central):
    with Central("--forward", central.url) as daemon:
        add_sample(daemon, losses=[{"cause": 1, "weight_ns": 5_000_000, "context": 1}])
        text = daemon.fetch("/metrics").body.decode()
        counters, shown = daemon.query("status")["counters"], daemon.run("status").stdout
    result = subprocess.run([find_program("promtool"), "check", "metrics"], input=text, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    exported = dict(re.findall(r"(?m)^hotframe_(\w+)_total (\d+)$", text))
    assert set(exported) == set(counters) and all(f"\n{name} " in shown for name in counters)
    assert int(exported["samples"]) == counters["samples"] == 10
    assert 'hotframe_lost_seconds{cause="buffer_full"} 0.005\n' in text
    assert "\nhotframe_forward_backlog_seconds " in text


def test_health_follows_the_store(central):
    assert central.fetch("/healthz").body == b"ok\n"
    limit = ["prlimit", "--pid", str(central.process.pid)]
    # The log must stay writable, and it is far smaller than the store.
    subprocess.run([*limit, "--fsize=4096:"], check=True)
    FakeAgent(central).send(batch=batch()).finish()
    central.run("status")
    wait_until(lambda: central.fetch("/healthz").status == 503)
    assert b"cannot be stored" in central.fetch("/healthz").body
    subprocess.run([*limit, "--fsize=unlimited:"], check=True)
    wait_until(lambda: central.run("status") and central.fetch("/healthz").status == 200)
