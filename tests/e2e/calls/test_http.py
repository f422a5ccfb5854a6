"""Outbound requests through curl, Guzzle and streams, beside what the servers have seen."""

import contextlib
import http.server
import json
import socket
import ssl
import subprocess
import threading
import time

import pytest
from called import PROGRAMS, Called, line_of

SLEEP = "GET /sleep/{number}"


class Answers(http.server.BaseHTTPRequestHandler):
    """/status/N, /sleep/MS before the head, and /late/MS before the body."""

    def answer(self):
        self.server.methods.append(self.command)
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        _, action, number, *_ = [*self.path.split("?")[0].split("/"), ""]
        time.sleep(int(number) / 1000 if action == "sleep" else 0)
        self.send_response_only(int(number) if action == "status" else 200)
        self.end_headers()
        time.sleep(int(number) / 1000 if action == "late" else 0)
        self.wfile.write(b"" if self.command == "HEAD" else b"body")

    do_GET = do_HEAD = do_POST = do_PUT = do_DELETE = answer


class Tides(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.answer(200, (PROGRAMS / "tides.wsdl").read_text())

    def do_POST(self):
        fails = b"nowhere" in self.rfile.read(int(self.headers["Content-Length"]))
        body = "<s:Fault><faultcode>s:Client</faultcode><faultstring>no port</faultstring></s:Fault>" if fails else "<r><text>Fault</text></r>"
        envelope = f'<s:Envelope xmlns:s="http://schemas.xmlsoap.org/soap/envelope/"><s:Body>\n{body}</s:Body></s:Envelope>'
        self.answer(500 if fails else 200, envelope)

    def answer(self, status, text):
        self.server.methods.append(self.command)
        self.send_response_only(status)
        self.end_headers()
        self.wfile.write(text.encode())


class Server(http.server.ThreadingHTTPServer):
    request_queue_size = 32

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Answers)
        self.address = f"127.0.0.1:{self.server_port}"
        self.methods = []


@contextlib.contextmanager
def serving(context=None):
    with Server() as server:
        if context:
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield server
        finally:
            server.shutdown()


@pytest.fixture
def api(monkeypatch):
    for name in ["http_proxy", "https_proxy", "all_proxy"]:
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)
    with serving() as server:
        yield server


@pytest.fixture
def refusing():
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{bound.getsockname()[1]}"


def methods_sent_to(server, called):
    sums = called.sums(target=server.address)
    return sorted(name.split()[0] for name, calls in sums.items() for _ in range(calls))


def test_curl_counts_what_the_server_sees(tmp_path, api, refusing):
    called = Called(tmp_path, "curl.php", "curl", api.address, refusing)
    assert methods_sent_to(api, called) == sorted(api.methods)
    assert called.sums() == {
        "GET /orders/{number}": 1,
        "POST /users/{email}": 2,
        "DELETE /users/{email}": 1,
        "HEAD /status/{number}": 1,
        SLEEP: 1,
        "GET /": 1,
    }
    assert called.sums("errors") == {"HEAD /status/{number}": 1, "GET /": 1}
    assert called.targets() == {api.address, refusing}
    assert called.sums("total_seconds")[SLEEP] >= 0.1
    assert ("fetch", "curl_exec", f"[http] {api.address}") in {stack[-3:] for stack in called.stacks()}
    called.check_that_nothing_has_leaked()
    called.check_that_the_output_is_as_without_the_agent()


@pytest.mark.parametrize("mode", ["plain", "tracing"])
def test_a_path_keeps_only_the_words_of_the_code(tmp_path, api, mode):
    called = Called(tmp_path, "paths.php", "curl", api.address, "lovelace", mode=mode)
    assert called.sums() == {
        "GET /v1/disputes": 1,
        "GET /v1/mandates": 1,
        "GET /customers/{name}": 3,
        "GET /wiki/{name}/revisions": 3,
        "GET /ledger/entries/{name}": 1,
        "GET /avatars/{name}.png": 1,
    }


def test_soap_counts_what_the_server_sees(tmp_path, api):
    api.RequestHandlerClass = Tides
    called = Called(tmp_path, "soap.php", "soap", api.address)
    assert methods_sent_to(api, called) == sorted(api.methods)
    assert called.sums() == {"GET /tides.wsdl": 1, "POST /Harbour/Tides": 2}
    assert called.sums("errors") == {"POST /Harbour/Tides": 1}
    called.check_that_nothing_has_leaked()
    called.check_that_the_output_is_as_without_the_agent()


def test_requests_that_overlap_share_their_time(tmp_path, api):
    with serving() as quick:
        called = Called(tmp_path, "curl_multi.php", "curl", api.address, quick.address)
    whole, of_the_quick_one, messages = json.loads(called.output)
    assert messages == 3
    assert called.sums() == {SLEEP: 2, "GET /status/{number}": 1}
    assert called.sums("errors") == {"GET /status/{number}": 1}
    seconds = called.sums("total_seconds")
    assert 0.2 < sum(seconds.values()) <= whole
    assert seconds["GET /status/{number}"] <= of_the_quick_one + 0.02


def test_guzzles_requests_belong_to_the_line_that_started_them(tmp_path, api, refusing):
    called = Called(tmp_path, "guzzle.php", "curl", api.address, refusing)
    assert methods_sent_to(api, called) == sorted(api.methods)
    assert called.sums() == {"GET /": 1, SLEEP: 8, "PUT /orders/{number}": 1, "POST /status/{number}": 1}
    assert called.sums("errors") == {"GET /": 1, "POST /status/{number}": 1}
    assert 0.05 < sum(called.sums("total_seconds").values()) <= float(called.output)
    [row] = called.query("calls", "--repeated")["rows"]
    assert (row["caller"]["line"], row["loop"]["line"]) == (line_of("guzzle.php", "call"), line_of("guzzle.php", "loop"))
    called.check_that_nothing_has_leaked()


def test_streams_count_what_the_servers_see(tmp_path, api):
    key = tmp_path / "key.pem"
    options = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes", "-subj", "/CN=test"]
    subprocess.run(["openssl", "req", "-x509", *options, "-keyout", key, "-out", key], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(key)
    with serving(context) as secure:
        called = Called(tmp_path, "streams.php", "openssl", api.address, secure.address)
        assert methods_sent_to(api, called) == sorted(api.methods)
        assert called.sums(target=api.address) == {"GET /orders/{number}": 1, "POST /orders": 1, "GET /status/{number}": 2}
        assert called.sums(target=secure.address) == {"GET /late/{number}": 1}
        assert called.sums("errors") == {"GET /status/{number}": 2}
        assert called.sums("total_seconds")["GET /late/{number}"] > 0.05
        called.check_that_nothing_has_leaked()
        called.check_that_the_output_is_as_without_the_agent()
