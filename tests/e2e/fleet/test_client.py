"""The HTTP client: proxies, redirects, limits, and servers that stall."""

import http.server
import select
import socket
import threading
import time

import pytest
from fleet_support import Central, Secrets, add_sample, forwarding, new_token, seconds_in
from harness import Daemon, hotframe, wait_until


class Stub(http.server.ThreadingHTTPServer):
    """Gives every request the same answer, and notes it. As a proxy it leads to the port `tunnel`."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"] or 0))
            self.server.seen.append((time.monotonic(), self.path, str(self.headers)))
            self.send_response(self.server.status)
            for header in self.server.headers.items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(self.server.body)

        do_GET = do_POST

        def do_CONNECT(self):
            self.do_POST()
            if self.server.tunnel:
                with socket.create_connection(("127.0.0.1", self.server.tunnel)) as far:
                    other = {far: self.connection, self.connection: far}
                    while data := (end := select.select(list(other), [], [])[0][0]).recv(65536):
                        other[end].sendall(data)

        def log_message(self, *_):
            pass

    def __init__(self):
        super().__init__(("127.0.0.1", 0), self.Handler)
        self.status, self.headers, self.body, self.tunnel, self.seen = 200, {}, b"", None, []
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()


@pytest.fixture
def stub():
    with Stub() as running:
        yield running
        running.shutdown()


@pytest.fixture
def proxy(stub, monkeypatch):
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    for name in ("http_proxy", "https_proxy", "all_proxy"):
        monkeypatch.setenv(name, stub.url.replace("//", "//user:secret@"))
    return stub


def test_a_proxy_carries_forwarding_without_seeing_the_token(proxy, tmp_path):
    keys = Secrets(tmp_path, "DNS:central.test")
    with Central(*keys.for_central()) as central:
        proxy.tunnel = central.port
        with Daemon("--forward", "https://central.test:7071", *keys.for_host("any")) as host:
            add_sample(host)
            wait_until(lambda: seconds_in(central) > 0)
    assert {target for _, target, _ in proxy.seen} == {"central.test:7071"}
    assert keys.tokens["any"] not in str(proxy.seen)


def test_a_proxys_refusal_is_named_without_its_password(proxy):
    proxy.status = 403
    error = hotframe("status", "--server", "https://central.test", status=1).stderr
    assert "https_proxy" in error and "HTTP status 403" in error and "secret" not in error


def test_loopback_and_unix_sockets_never_use_a_proxy(proxy):
    with Central() as central:
        central.run("status")
        hotframe("status", "--server", central.url)
    assert proxy.seen == []


def test_a_redirect_is_not_followed(stub, tmp_path):
    stub.status, stub.headers = 307, {"Location": stub.url + "/elsewhere"}
    new_token(tmp_path / "token")
    result = hotframe("status", "--server", stub.url, "--token-file", tmp_path / "token", status=1)
    assert "HTTP status 307" in result.stderr and len(stub.seen) == 1


def test_a_host_waits_as_long_as_it_is_asked_to(stub):
    stub.status, stub.headers = 429, {"Retry-After": "2"}
    with Daemon("--forward", stub.url):
        wait_until(lambda: len(stub.seen) >= 2)
    assert stub.seen[1][0] - stub.seen[0][0] >= 2


def test_an_answer_has_a_limit(stub):
    stub.body = bytes((1 << 20) + 1)
    with Daemon("--forward", stub.url) as host:
        wait_until(lambda: "has over 1048576 bytes" in forwarding(host)["error"])


def test_errors_name_their_cause(stub):
    plain = hotframe("status", "--server", stub.url.replace("http", "https"), status=1)
    assert "no TLS connection" in plain.stderr
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}"
        assert "Connection refused" in hotframe("status", "--server", url, status=1).stderr


def test_a_stop_does_not_wait_for_a_silent_server():
    with socket.create_server(("127.0.0.1", 0)) as silent:
        with Daemon("--forward", f"http://127.0.0.1:{silent.getsockname()[1]}") as host:
            with silent.accept()[0]:
                host.stop()
            # A request that had run into its deadline would have been logged.
            assert "cannot forward" not in host.log()
