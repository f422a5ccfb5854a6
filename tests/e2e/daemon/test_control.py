"""Asking live processes and pausing them, the HTTP API, and starting the daemon."""

import json
import os
import signal
import socket
import sqlite3
import subprocess
import time
from pathlib import Path

import pytest
from harness import Daemon, php_command, wait_until
from harness.fake_agent import FakeAgent, batch

PROGRAMS = Path(__file__).parent / "programs"


def http(daemon, request_line):
    with socket.socket(socket.AF_UNIX) as client:
        client.connect(str(daemon.query_socket))
        client.sendall(request_line.encode() + b" HTTP/1.1\r\nHost: localhost\r\n\r\n")
        head, _, body = client.makefile("rb").read().partition(b"\r\n\r\n")
    return int(head.split()[1]), json.loads(body)


def failure_to_start(command):
    result = subprocess.run(command, capture_output=True, text=True, timeout=30)
    assert result.returncode == 1
    return result.stderr


def test_ps_and_dump_show_a_stuck_job(daemon):
    command = php_command(PROGRAMS / "stuck_job.php")
    with subprocess.Popen(command, env=daemon.env(), stdin=subprocess.PIPE) as php:
        wait_until(lambda: "fgets" in daemon.run("ps").stdout)
        (row,) = daemon.query("dump", php.pid)["rows"]
        assert (row["pid"], row["route"]) == (php.pid, "/import")
        assert [(f["name"], f["line"]) for f in row["frames"][:2]] == [
            ("fgets", 0),
            ("waitForInput", 5),
        ]
        php.send_signal(signal.SIGSTOP)
        try:
            wait_until(lambda: "not answering" in daemon.run("ps").stdout)
            assert "not answering" in daemon.run("dump", php.pid, status=1).stderr
        finally:
            php.send_signal(signal.SIGCONT)
        wait_until(lambda: "fgets" in daemon.run("ps").stdout)
    wait_until(lambda: daemon.query("requests")["rows"])
    assert "waitForInput" in daemon.run("request", row["request_id"]).stdout
    assert "not connected" in daemon.run("dump", php.pid, status=1).stderr


def test_a_pause_reaches_agents_and_survives_a_restart(daemon):
    daemon.run("pause", "--service", "shop")
    daemon.stop()
    agent = FakeAgent(daemon.start())
    assert agent.receive().HasField("welcome")
    assert agent.receive().pause.services == [b"shop"]
    assert "shop is paused" in daemon.run("status").stdout
    daemon.run("resume")
    assert agent.receive().pause.services == []


def test_a_timed_pause_ends_by_itself(daemon):
    agent = FakeAgent(daemon)
    agent.receive()
    daemon.run("pause", "--for", "1s")
    assert [agent.receive().pause.all, agent.receive().pause.all] == [True, False]
    assert daemon.query("status")["pauses"] == []


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root, to be another user")
def test_another_user_may_read_but_not_pause_or_watch(daemon):
    daemon.query_socket.chmod(0o666)
    os.seteuid(65534)
    try:
        statuses = [http(daemon, line)[0] for line in ("GET /api/v1/top", "POST /api/v1/pause", "POST /api/v1/watch")]
    finally:
        os.seteuid(0)
    assert statuses == [200, 403, 403]


@pytest.mark.parametrize(
    "line, status, words",
    [
        ("GET /", 404, "no endpoint"),
        ("GET /api/v1/pause", 405, "takes POST"),
        ("GET /api/v1/top?servce=shop", 400, "no parameter"),
        ("GET /api/v1/top?focus=%2", 400, "hexadecimal"),
        ("GET /api/v1/top?focus=(", 400, "not a regular expression"),
        ("nonsense", 400, "cannot read"),
    ],
)
def test_the_api_explains_a_bad_request(daemon, line, status, words):
    actual, body = http(daemon, line)
    assert actual == status and words in body["error"]


def test_a_second_daemon_is_refused_the_store_and_the_socket(daemon):
    assert "another hotframed uses" in failure_to_start(daemon.command)
    assert "another process listens" in failure_to_start(daemon.command[:-1] + [daemon.folder / "b"])
    assert daemon.query("status")["pid"] == daemon.process.pid


def test_a_store_from_a_newer_release_is_refused(daemon):
    daemon.stop()
    sqlite3.connect(daemon.store / "hotframe.db").execute("PRAGMA user_version = 999")
    assert "newer release" in failure_to_start(daemon.command)


def test_data_past_the_retention_is_dropped():
    with Daemon("--retention", "1h") as daemon:
        old = batch(ms=7, time=time.time_ns() - 3 * 3600 * 10**9)
        FakeAgent(daemon).send(batch=old).send(batch=batch(ms=10)).finish()
        wait_until(lambda: daemon.query("top", "--since", "1d")["samples"] == 10)
