"""Apache, PHP's own web server, and PHP as a container runs it."""

import contextlib
import http.client
import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from harness import EXTENSION, PHP, free_port, php_command, wait_until

MODULES = Path("/usr/lib/apache2/modules")
HERE = Path(__file__).parent


def get(port, uri, **headers):
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port, timeout=30)) as client:
        client.request("GET", uri, headers={k.replace("_", "-"): v for k, v in headers.items()})
        return client.getresponse().read()


@contextlib.contextmanager
def serving(command, env, log, ready):
    with open(log, "a") as errors:
        # In a group of its own, which Apache signals as a whole.
        server = subprocess.Popen(command, env=env, stderr=errors, start_new_session=True)
    try:
        wait_until(lambda: ready in log.read_text(), "the server")
        yield server
    finally:
        server.terminate()
        server.wait(30)
    assert server.returncode in (0, -signal.SIGTERM), log.read_text()


def test_apache_prefork_through_graceful_restarts(daemon, site, counted, hottest):
    folder, port = daemon.folder, free_port()
    log = folder / "apache.log"
    (folder / "php.ini").write_text(f"extension={EXTENSION}\nzend_extension=opcache\n")
    (folder / "apache.conf").write_text(f"""
        LoadModule mpm_prefork_module {MODULES}/mod_mpm_prefork.so
        LoadModule authz_core_module {MODULES}/mod_authz_core.so
        LoadModule unique_id_module {MODULES}/mod_unique_id.so
        LoadModule php_module {MODULES}/lib{Path(PHP).name}.so
        {"User nobody" if os.geteuid() == 0 else ""}
        {"Group nogroup" if os.geteuid() == 0 else ""}
        ServerName localhost
        Listen 127.0.0.1:{port}
        PidFile {folder}/apache.pid
        ErrorLog {log}
        CustomLog {folder}/access.log "%U %{{UNIQUE_ID}}e"
        PHPIniDir {folder}
        StartServers 1
        SetHandler application/x-httpd-php
        DocumentRoot {site.parent}
        <Directory />
          AllowOverride None
        </Directory>
        <Location /index.php/admin>
          php_admin_value hotframe.service admin
          php_admin_value hotframe.request_id auto
        </Location>
        <Location /index.php/private>
          php_admin_value hotframe.interval off
        </Location>
    """)
    command = ["/usr/sbin/apache2", "-f", folder / "apache.conf", "-DFOREGROUND"]
    env = daemon.env(PHP_INI_SCAN_DIR="", PERF_REQUEST_ID="X-Id")
    with serving(command, env, log, "resuming normal") as apache:
        for restarts in range(1, 4):
            for path in ["/admin", "/private", "/users/7"]:
                assert get(port, f"/index.php{path}?do=compute", X_Id="r1").isdigit()
            apache.send_signal(signal.SIGUSR1)
            wait_until(lambda: log.read_text().count("resuming normal") > restarts)
        routes = counted(6)
    services = {route: row["service"] for route, row in routes.items()}
    assert services == {"/index.php/admin": "admin", "/index.php/users/{number}": "index.php"}
    assert hottest() == "md5"
    logged = [line.split()[1] for line in (folder / "access.log").read_text().splitlines() if "/admin" in line]
    assert {row["id"] for row in daemon.query("requests")["rows"]} == {"r1", *logged} and len(logged) == 3
    assert "exit signal" not in log.read_text()


def test_the_built_in_web_server(daemon, site, counted, hottest):
    port = free_port()
    command = php_command("-S", f"127.0.0.1:{port}", site)
    env = daemon.env(PERF_ROUTE_KEYS="do", PERF_REQUEST_ID="X-Id")
    with serving(command, env, daemon.folder / "server.log", "started"):
        get(port, "/orders/15?do=wait&ms=100", X_Id="r1")
        assert counted(1).keys() == {"/orders/{number}?do=wait"}
    assert hottest() == "usleep"
    assert daemon.query("request", "r1")["status"] == 200


@pytest.mark.skipif(os.geteuid() != 0, reason="changing the user and namespaces needs root")
@pytest.mark.parametrize("forbidding", ["nothing", "errno", "kill"])
def test_in_its_own_namespaces_as_another_user(daemon, site, forbidding):
    """The container sees the socket's folder at /mnt, and may be forbidden process_vm_readv."""
    for file in [EXTENSION, HERE / "contained.php", HERE / "forbid_process_vm_readv.py"]:
        shutil.copy(file, site.parent)
    namespaces = ["unshare", "--pid", "--mount", "--fork", "--mount-proc", "--kill-child"]
    mount = ["sh", "-c", 'mount --bind "$0" /mnt && exec "$@"', daemon.folder]
    user = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
    sandbox = ["/usr/bin/python3", "/mnt/site/forbid_process_vm_readv.py", forbidding]
    php = [PHP, "-n", "-dextension=/mnt/site/hotframe.so", "/mnt/site/contained.php"]
    command = [*namespaces, *mount, *user, *(sandbox if forbidding != "nothing" else []), *php]
    env = daemon.env(PERF_SOCKET="/mnt/agent.sock")

    with subprocess.Popen(command, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as php:
        assert php.stdout.readline() == b"1\n"
        wait_until(lambda: daemon.query("top", "--focus", "^fgets$")["total_seconds"] > 0.5)
        [process] = daemon.query("ps")["rows"]
        assert process["pid"] > 1 and process["uid"] == 65534
        frames = daemon.query("dump", process["pid"])["rows"][0]["frames"]
        assert [frame["name"] for frame in frames] == ["fgets", "in_fiber", "Fiber::start", "contained.php"]
    assert php.returncode == 0
    stacks = daemon.run("export", "--format", "folded", "--label", "uid=65534").stdout
    assert "contained.php;Fiber::start;in_fiber;compute;md5 " in stacks
    assert "[unresolved]" not in stacks
