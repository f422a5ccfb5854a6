"""A request's status is the one that its client got, however the program set it."""

import subprocess
import urllib.error
import urllib.request
from pathlib import Path

from harness import free_port, php_command

SCRIPT = Path(__file__).parent / "status.php"
WAYS = ["code", "line", "header", "callback", "line,code", "line,ok", "header,code", "header,line", "send,code", "code,send,ok"]


def stored_statuses(daemon, counted):
    counted(len(WAYS))
    return {ways: daemon.query("requests", "--route", ways)["rows"][0]["status"] for ways in WAYS}


def test_under_fpm(daemon, start_fpm, counted):
    fpm = start_fpm()
    sent = {ways: fpm.get(SCRIPT, f"/?{ways}").status for ways in WAYS}
    assert stored_statuses(daemon, counted) == sent
    assert (sent["header"], sent["line,code"], sent["send,code"]) == (502, 503, 200)


def test_under_the_built_in_web_server(daemon, counted):
    port = free_port()

    def status(ways):
        try:
            return urllib.request.urlopen(f"http://127.0.0.1:{port}/?{ways}").status
        except urllib.error.HTTPError as error:
            return error.code

    command = php_command("-S", f"127.0.0.1:{port}", SCRIPT)
    with subprocess.Popen(command, env=daemon.env(), stderr=subprocess.PIPE) as server:
        try:
            assert b"started" in server.stderr.readline()
            sent = {ways: status(ways) for ways in WAYS}
            assert stored_statuses(daemon, counted) == sent
        finally:
            server.terminate()
    assert (sent["header"], sent["line,ok"], sent["send,code"]) == (200, 503, 200)
