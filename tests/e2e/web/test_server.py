"""Whom `hotframe web` and `hotframed --listen` answer, and with what."""

import http.client
import json
import re
import socket
from pathlib import Path
from urllib.parse import quote, urlsplit

import pytest
from serving import web

from harness import hotframe

TAX = "api/v1/lines?function=" + quote("Shop\\Cart::tax")


def fetch(url, method="GET", **headers):
    parts = urlsplit(url)
    connection = http.client.HTTPConnection(parts.netloc, timeout=60)
    connection.request(method, url.partition(parts.netloc)[2], headers=headers)
    response = connection.getresponse()
    response.body = response.read()
    connection.close()
    return response


def source_of(response):
    assert response.status == 200, response.body
    return [row["source"] for row in json.loads(response.body)["rows"] if row["source"]]


@pytest.fixture(scope="module")
def url(shop):
    with web("--server", shop.daemon.query_socket, "--source-root", shop.root) as printed:
        yield printed


def test_it_listens_only_on_loopback_behind_a_new_token(shop, url):
    assert re.fullmatch(r"http://127\.0\.0\.1:\d+/[0-9a-f]{32}/", url)
    port = f":{urlsplit(url).port:04X}"
    tables = Path("/proc/net").glob("tcp*")
    rows = [line.split() for table in tables for line in table.read_text().splitlines()]
    assert [row[1] for row in rows if row[1].endswith(port) and row[3] == "0A"] == ["0100007F" + port]
    with web("--server", shop.daemon.query_socket) as other:
        assert urlsplit(other).path != urlsplit(url).path


def test_nothing_is_answered_without_the_token(url):
    origin, token = url.rstrip("/").rsplit("/", 1)
    for prefix in ("", "/" + token[:-1], "/" + token + "0", "/" + "0" * 32, "/"):
        for path in ("/", "/page.js", "/api/v1/top"):
            response = fetch(origin + prefix + path)
            assert response.status == 403 and token.encode() not in response.body
    assert fetch(url + "api/v1/top").status == 200
    assert fetch(url.rstrip("/")).getheader("Location") == token + "/"


def test_another_host_name_is_refused(shop, url):
    for host in ("shop.example", "127.0.0.1.example", "localhost.example:80"):
        assert fetch(url, Host=host).status == 403
        assert fetch(shop.url, Host=host).status == 403
    assert fetch(url, Host="localhost:9000").status == 200


def test_it_passes_on_no_command(shop, url):
    assert fetch(url + "api/v1/pause", "POST").status == 405
    assert shop.daemon.query("status")["pauses"] == []


def test_every_response_has_the_strict_policy(shop, url):
    for address in (url, url + "api/v1/top", url + "api/v1/top?by=x", url + "nothing", shop.url):
        response = fetch(address)
        policy = response.getheader("Content-Security-Policy")
        assert "default-src 'none'" in policy and "unsafe" not in policy
        assert response.getheader("X-Content-Type-Options") == "nosniff"
        assert response.getheader("Referrer-Policy") == "no-referrer"


def test_source_comes_from_the_command_and_never_from_the_daemon(shop, url, tmp_path):
    assert any("usleep(" in line for line in source_of(fetch(url + TAX)))
    assert source_of(fetch(shop.url + TAX, Authorization=f"Bearer {shop.token}")) == []
    with web("--server", shop.daemon.query_socket, "--source-root", tmp_path) as elsewhere:
        assert source_of(fetch(elsewhere + TAX)) == []


def test_it_holds_the_token_of_a_daemon_at_a_url(shop, tmp_path):
    token = tmp_path / "token"
    token.write_text(shop.token)
    with web("--server", shop.url, "--token-file", token) as printed:
        answer = json.loads(fetch(printed + "api/v1/top?service=shop").body)
    assert answer["samples"] == shop.daemon.query("top", "--service", "shop")["samples"]


def test_it_may_be_told_to_send_the_token_in_the_clear(shop):
    # This address leads to the same daemon, and does not count as loopback.
    token = shop.root.parent / "token"
    server = ["--server", shop.url.replace("127.0.0.1", "0.0.0.0"), "--token-file", token]
    assert "unencrypted" in hotframe("web", *server, status=2).stderr
    with web(*server, "--allow-plain-http") as printed:
        assert fetch(printed + "api/v1/top").status == 200


def test_functions_keep_their_categories_through_a_pprof_file(shop, url, tmp_path):
    def categories(address):
        functions = json.loads(fetch(address + "api/v1/flame?service=shop").body)["functions"]
        return dict(zip(functions["name"], functions["category"]))

    shop.daemon.run("export", "--format", "pprof", "--service", "shop", "-o", tmp_path / "pprof")
    with web("-i", tmp_path / "pprof") as printed:
        assert categories(printed) == categories(url)
        assert categories(printed)["usleep"] == "internal"


def test_what_it_cannot_serve_is_said_at_the_start(shop, tmp_path):
    server = ["--server", shop.daemon.query_socket]
    assert "no daemon" in hotframe("web", "--server", tmp_path / "none", status=1).stderr
    assert "cannot read" in hotframe("web", "-i", tmp_path / "none", status=1).stderr
    assert "not a folder" in hotframe("web", *server, "--source-root", "/none", status=2).stderr
    assert "not a port" in hotframe("web", *server, "--port", 70000, status=2).stderr
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert str(port) in hotframe("web", *server, "--port", port, status=1).stderr


def test_a_flame_lists_as_many_calls_as_its_limit(tmp_path):
    (tmp_path / "a.folded").write_text("main;a 30\nmain;b 20\nmain;c 10\n")
    with web("-i", tmp_path / "a.folded") as url:
        answers = [json.loads(fetch(f"{url}api/v1/flame?limit={limit}").body) for limit in range(6)]
    assert [answer["merged_calls"] for answer in answers] == [0, 3, 2, 1, 0, 0]


def test_a_flame_says_how_to_ask_for_its_range_again(url):
    first = json.loads(fetch(url + "api/v1/flame?service=shop&since=1h").body)
    assert first["until"] - first["since"] == pytest.approx(3600, abs=5)
    again = f"{url}api/v1/flame?service=shop&since={first['since']:.0f}&until={first['until']:.0f}"
    assert first["samples"] > 0 and json.loads(fetch(again).body) == first
