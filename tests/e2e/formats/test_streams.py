"""Exports that are sent while they are made."""

import http.client
import socket
import threading
import urllib.request

import pytest
from harness import Daemon, hotframe
from harness.fake_agent import MS, FakeAgent, batch
from harness.waiting import wait_until
from limits.caps import MIB, answered
from limits.inputs import recording, segment, zstd
from web.serving import web

NAMES = [b"%03d" % i + b"x" * 300 for i in range(200)]
# Six megabytes, which is more than a chunk and a socket's buffers.
FOLDED = b"".join(b";".join(NAMES[: depth + 1]) + b" 1000\n" for depth in range(len(NAMES)))
TARGET = "/api/v1/download?format=folded"


@pytest.fixture
def full():
    samples = [{"weight_ns": MS, "ticks": 1, "stack": i + 1, "context": 1} for i in range(len(NAMES))]
    with Daemon() as daemon:
        FakeAgent(daemon).send(batch=batch(NAMES, samples=samples)).finish()
        yield daemon


def begin(daemon, version="1.1"):
    """A response of which only the header has been read."""
    with socket.socket(socket.AF_UNIX) as client:
        client.settimeout(30)
        client.connect(str(daemon.query_socket))
        client.sendall(f"GET {TARGET} HTTP/{version}\r\nHost: localhost\r\n\r\n".encode())
        response = http.client.HTTPResponse(client)
    response.begin()
    assert response.status == 200
    return response


def answer_once(path, answer):
    listener = socket.create_server(str(path), family=socket.AF_UNIX)

    def serve():
        with listener, listener.accept()[0] as client:
            client.recv(65536)
            client.sendall(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\nHotframe-Partial: false\r\n\r\n" + answer)

    threading.Thread(target=serve, daemon=True).start()
    return "export", "--format", "folded", "--server", path


def test_a_long_export_comes_in_chunks_unless_the_client_cannot_read_those(full):
    for version, chunked in ("1.1", True), ("1.0", False):
        response = begin(full, version)
        assert response.chunked == chunked and response.read() == FOLDED
    assert full.run("export", "--format", "folded").stdout.encode() == FOLDED


def test_hotframe_web_passes_a_download_on_as_data(full):
    with web("--server", full.query_socket) as url:
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(url + TARGET[1:]) as response:
            assert response.chunked and response.read() == FOLDED
            assert response.headers["Content-Type"] == "application/octet-stream"
            assert "profile.folded" in response.headers["Content-Disposition"]
            assert "Content-Security-Policy" in response.headers
        with pytest.raises(urllib.error.HTTPError, match="400") as refusal:
            direct.open(url + "api/v1/download?format=none")
        assert b"--format" in refusal.value.read()


def test_clients_that_stop_reading_hold_up_neither_questions_nor_the_daemons_end(full):
    stalled = [begin(full) for _ in range(5)]
    assert [response.chunked for response in stalled] == [True, True, False, False, False]
    assert full.query("top")["samples"] == len(NAMES)
    full.stop()
    with pytest.raises(http.client.IncompleteRead):
        stalled[0].read()


def test_a_client_that_goes_away_ends_the_work(full):
    for _ in range(2):
        begin(full).close()
    wait_until(lambda: full.log().count("its client went away") == 2, "the downloads' end")
    wait_until(lambda: begin(full).chunked, "room for another")


def test_an_export_that_breaks_off_fails_and_leaves_the_earlier_file(tmp_path):
    (tmp_path / "out").write_text("earlier")
    command = answer_once(tmp_path / "socket", b"4\r\nf 1\n\r\n")
    assert "broke off" in hotframe(*command, "-o", tmp_path / "out", status=1).stderr
    assert (tmp_path / "out").read_text() == "earlier"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["out", "socket"]


def test_an_export_that_turns_out_partial_says_so(tmp_path):
    result = hotframe(*answer_once(tmp_path / "socket", b"4\r\nf 1\n\r\n0\r\nHotframe-Partial: true\r\n\r\n"))
    assert result.stdout == "f 1\n" and "partial" in result.stderr


def test_a_full_disk_is_not_blamed_on_the_daemon(full):
    assert "No space left" in full.run("export", "--format", "folded", "-o", "/dev/full", status=1).stderr


def test_an_export_may_be_larger_than_the_memory(tmp_path):
    """It has 289 MB."""
    (tmp_path / "deep").write_bytes(recording(zstd(segment(17_000, 17_000, climb=True))))
    answered("export", "--format", "folded", "-i", tmp_path / "deep", "-o", "/dev/null", memory=64 * MIB)
