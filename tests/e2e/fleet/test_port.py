"""Who gets what on the TCP port, and what it refuses."""

import base64
import contextlib
import gzip
import os
import pwd
import signal
import struct
import subprocess
import sys

import pytest
from fleet_support import (
    BATCH_PATH,
    Authority,
    Central,
    add_sample,
    counter,
    error_of,
    forwarded,
    new_token,
    reload,
)
from harness import hotframe, hotframe_json, wait_until
from harness.memory import peak_kib

DATA = ["/api/v1/top", "/api/v1/status", "/api/v1/hosts", "/api/v1/download?format=folded", "/metrics"]


def batch_header(length, more=""):
    head = f"POST {BATCH_PATH} HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/x-protobuf\r\n"
    return f"{head}Content-Length: {length}\r\n{more}\r\n".encode()


def status_after(central, data):
    with central.connect() as client:
        client.sendall(data)
        return int(client.recv(4096).split()[1])


def zeros_frame(size):
    """A Zstandard frame of run-length blocks: four bytes for each 128 KiB."""
    blocks = size >> 17
    frame = b"\x28\xb5\x2f\xfd\xc0\x38" + struct.pack("<Q", size)
    headers = (struct.pack("<I", (1 << 17) << 3 | 2 | (i == blocks - 1)) for i in range(blocks))
    return frame + b"".join(headers)


def test_reading_and_sending_take_their_own_tokens(guarded, keys):
    for target in [*DATA, "/debug/pprof/profile?seconds=1"]:
        for headers in [{}, keys.bearer("any"), {"Authorization": f"Bearer {keys.tokens['read'][:-1]}"}]:
            assert guarded.fetch(target, headers=headers).status == 401, target
    for target in DATA:
        assert guarded.fetch(target, headers=keys.bearer("read")).status == 200, target
    basic = base64.b64encode(f"me:{keys.tokens['read']}".encode()).decode()
    assert guarded.fetch("/metrics", headers={"Authorization": f"Basic {basic}"}).status == 200

    assert guarded.post(forwarded()).status == 401
    assert guarded.post(forwarded(), keys.bearer("read")).status == 401
    assert guarded.post(forwarded(b"web2"), keys.bearer("web1")).status == 403
    assert guarded.query("hosts")["rows"] == []
    assert guarded.post(forwarded(), keys.bearer("web1")).status == 200
    assert not any(token in guarded.log() for token in keys.tokens.values())


def test_the_page_and_health_need_no_token_and_nothing_else_is_a_file(guarded, keys):
    page = guarded.fetch("/")
    assert page.status == 200 and "default-src" in page.getheader("Content-Security-Policy")
    assert guarded.fetch("/healthz").status == 200
    for target in ["/../../etc/passwd", "//etc/passwd", "/api/v1/../../app.php"]:
        assert guarded.fetch(target, headers=keys.bearer("read")).status == 404


def test_one_kind_of_token_closes_the_other_kind_of_access(keys):
    with Central("--send-tokens-file", keys.file("send")) as central:
        assert "read_tokens_file" in error_of(central.fetch("/api/v1/top"))


needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="changing the user needs root")
STRANGER = pwd.getpwnam("nobody")


def as_stranger(code):
    """Runs Python as a user who is neither root nor the daemon's, and returns what it prints."""
    command = [sys.executable, "-c", f"import socket, sys\n{code}"]
    user = {"user": STRANGER.pw_uid, "group": STRANGER.pw_gid, "extra_groups": []}
    return subprocess.run(command, **user, cwd="/", capture_output=True, text=True, check=True).stdout.strip()


def strangers_status(central, request=b"GET /api/v1/top HTTP/1.1\r\nHost: localhost\r\n\r\n"):
    connect = f"client = socket.create_connection(('127.0.0.1', {central.port}))"
    return int(as_stranger(f"{connect}\nclient.sendall({request!r})\nprint(client.recv(4096).split()[1].decode())"))


def access_list(*entries):
    """As the kernel takes it: each entry is a tag, the permissions and an id."""
    return struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)


@needs_root
def test_without_tokens_the_port_admits_whom_the_query_socket_admits(central):
    def admitted():
        connects = as_stranger(f"print(socket.socket(socket.AF_UNIX).connect_ex('{central.query_socket}'))") == "0"
        assert strangers_status(central) == (200 if connects else 403)
        return connects

    assert not admitted()
    assert strangers_status(central, batch_header(len(forwarded())) + forwarded()) == 403
    assert strangers_status(central, b"GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n") == 200
    os.chown(central.query_socket, 0, STRANGER.pw_gid)
    assert admitted()
    central.folder.chmod(0o700)
    assert not admitted()
    central.folder.chmod(0o755)
    central.query_socket.chmod(0o606)
    assert not admitted()

    owner, user, group, mask, other = 1, 2, 4, 16, 32
    for named, expected in ([], False), ([(user, 6, STRANGER.pw_uid)], True):
        entries = [(owner, 6, -1), *named, (group, 0, -1), (mask, 6, -1), (other, 0, -1)]
        os.setxattr(central.query_socket, "system.posix_acl_access", access_list(*entries))
        assert admitted() == expected


@needs_root
def test_a_user_who_has_hung_up_is_not_taken_for_root(central):
    request = batch_header(len(forwarded())) + forwarded()
    central.process.send_signal(signal.SIGSTOP)
    as_stranger(f"client = socket.create_connection(('127.0.0.1', {central.port}))\nclient.sendall({request!r})")
    central.process.send_signal(signal.SIGCONT)
    wait_until(lambda: counter(central, "http_denied") == 1)
    assert central.query("hosts")["rows"] == []


@needs_root
def test_allow_no_token_opens_the_port_to_every_user(tmp_path):
    config = tmp_path / "config.toml"
    config.write_text("allow_no_token = true\n")
    with Central("--config", config) as central:
        assert strangers_status(central) == 200


def test_nobody_pauses_over_the_network(central):
    for command in ["pause", "resume"]:
        assert "not allowed over the network" in hotframe(command, "--server", central.url, status=1).stderr
    assert central.query("status")["pauses"] == []


def test_another_sites_page_can_neither_read_nor_write():
    with Central("--server-name", "Profiles.example") as central:
        for name, status in [("evil.example", 403), ("profiles.EXAMPLE:80", 200), ("localhost", 200)]:
            assert central.fetch("/api/v1/top", headers={"Host": name}).status == status
            assert central.post(forwarded(), {"Host": name}).status == status
        assert central.post(forwarded(), {"Content-Type": "text/plain"}).status == 415


def test_the_command_verifies_the_certificate_and_presents_the_token(guarded, keys, tmp_path):
    add_sample(guarded)
    top = ["top", "--server", guarded.url]
    keys.file("read").write_text(f"\ufeff# Mine\r\n\r  {keys.tokens['read']} \r\n")
    assert hotframe_json(*top, *keys.for_reader()) == guarded.query("top")

    assert "--token-file" in hotframe(*top, "--ca-file", keys.authority.file, status=1).stderr
    stranger = Authority(tmp_path, "stranger").file
    for trust in [[], ["--ca-file", stranger]]:
        assert "not trusted" in hotframe(*top, "--token-file", keys.file("read"), *trust, status=1).stderr
    by_name = f"https://localhost:{guarded.port}"
    assert "mismatch" in hotframe("top", "--server", by_name, *keys.for_reader(), status=1).stderr
    plain = f"http://127.0.0.1:{guarded.port}"
    assert "https://" in hotframe("top", "--server", plain, status=1).stderr


def test_a_reload_replaces_tokens_and_the_certificate(guarded, keys, tmp_path):
    old = keys.bearer("read")
    keys.tokens["read"] = new_token(keys.file("read"))
    renewed = Authority(tmp_path, "renewed")
    renewed.issue("central")
    assert reload(guarded)
    guarded.trust = renewed.file
    assert guarded.fetch("/metrics", headers=old).status == 401
    assert guarded.fetch("/metrics", headers=keys.bearer("read")).status == 200

    keys.certificate.write_text("half a file")
    keys.file("read").write_text("")
    assert not reload(guarded)
    assert guarded.fetch("/metrics", headers=keys.bearer("read")).status == 200
    assert guarded.fetch("/metrics").status == 401


def test_oversized_requests_are_refused_before_their_bodies(central):
    assert status_after(central, batch_header(17 << 20)) == 413
    assert status_after(central, batch_header(1, f"Filler: {'x' * 40_000}\r\n")) == 431
    assert status_after(central, b"GET /api/v1/top HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n") == 413
    assert status_after(central, batch_header(0).replace(b"Content-Length: 0", b"Transfer-Encoding: chunked")) == 411
    assert status_after(central, b"\x16\x03\x01 no HTTP\r\n\r\n") == 400
    assert central.post(bytes(17 << 20)).status == 413
    assert counter(central, "http_oversized") == 4


@pytest.mark.parametrize("size", [32 << 20, 4 << 30])
def test_over_compressed_segments_are_refused_unopened(central, size):
    before = peak_kib(central.process.pid)
    response = central.post(forwarded(segments=[zeros_frame(size)]))
    assert response.status == 422 and response.getheader("Hotframe-Unacceptable")
    assert central.post(gzip.compress(forwarded()), {"Content-Encoding": "gzip"}).status == 415
    assert peak_kib(central.process.pid) - before < 16 << 10


def test_slow_and_waiting_clients_hold_up_nobody_and_are_cut_off(central):
    with contextlib.ExitStack() as stack:

        def client(data):
            connection = stack.enter_context(central.connect())
            connection.sendall(data)
            return connection

        scrape = b"GET /debug/pprof/profile?seconds=300 HTTP/1.1\r\nHost: localhost\r\n\r\n"
        for _ in range(140):
            client(scrape)
        slow = [client(b""), client(b"GET /api/v1/top HTTP/1.1\r\nHo")]
        slow += [client(batch_header(100_000) + b"x") for _ in range(20)]
        dripping = client(batch_header(100_000))

        wait_until(lambda: counter(central, "http_busy") == 12)
        assert central.fetch("/api/v1/top").status == 503
        assert central.fetch("/healthz").status == central.fetch("/metrics").status == 200
        assert central.post(forwarded()).status == 200
        central.run("top")

        def is_cut_off():
            try:
                dripping.sendall(b"x")
            except OSError:
                return True

        wait_until(is_cut_off)
        for connection in slow:
            with contextlib.suppress(ConnectionResetError):
                assert connection.recv(1) == b""
        assert counter(central, "http_slow") == len(slow) + 1
        central.stop()


def test_downloads_and_scrapes_are_files(central):
    add_sample(central)
    folded = central.fetch("/api/v1/download?format=folded")
    assert folded.body == b"main;work 10000\n"
    assert folded.getheader("Content-Disposition").startswith("attachment; filename=")
    scrape = central.fetch("/debug/pprof/profile?seconds=1&service=shop")
    assert scrape.getheader("Content-Type") == "application/octet-stream"
    assert b"nanoseconds" in gzip.decompress(scrape.body)
    wrong = central.fetch("/debug/pprof/profile?seconds=soon")
    assert (wrong.status, wrong.getheader("X-Go-Pprof")) == (400, "1")
