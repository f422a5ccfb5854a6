"""A central daemon with an incident: two hosts serve the shop in incident/, and a third is silent."""

import contextlib
import shutil
import subprocess
import time
from pathlib import Path
from types import SimpleNamespace

from harness import EXTENSION, Daemon, free_port, php_command, wait_until
from harness.engine import is_built_in
from harness.fpm import Fpm
from harness.preload import Preload

TRACE = "4bf92f3577b34da6a3ce929d0e0e4736"
SEARCHES = 40


def serve(host, releases, ini):
    """Release 41 is well. Release 42 has a slower search and a checkout that fails. Returns how many requests there were."""
    traced = {"HTTP_TRACEPARENT": f"00-{TRACE}-00f067aa0ba902b7-01"}
    sent = []
    with Fpm(host.folder / "fpm", ini, host.env(PERF_BUDGET="off", PERF_MEMORY="on"), {"shop": ""}) as fpm:

        def get(release, uri, times=1, **variables):
            sent.extend(fpm.get(releases / release / "index.php", uri, **variables) for _ in range(times))

        get("41", "/search", SEARCHES)
        get("41", "/products", 12)
        # So that the deploy has a second of its own in the charts.
        second = int(time.time())
        wait_until(lambda: time.time() > second + 1)
        get("42", "/search", SEARCHES)
        get("42", "/checkout", 25)
        get("42", "/markup", **traced)
        get("42", "/export", HTTP_X_REQUEST_ID="export-1")
        get("42", "/products", HTTP_X_REQUEST_ID="twin-products")
        get("42", "/report", HTTP_X_REQUEST_ID="twin-report", **traced)
    return len(sent)


@contextlib.contextmanager
def incident(folder):
    releases = folder / "releases"
    for release in ("41", "42"):
        shutil.copytree(Path(__file__).parent / "incident", releases / release)
    ini = [f"extension={name}" for name in ["pdo", "pdo_sqlite"] if not is_built_in(name)] + [f"extension={EXTENSION}"]
    address = f"127.0.0.1:{free_port()}"
    since = int(time.time())

    def forwarder(name):
        return Daemon("--host", name, "--forward", f"http://{address}")

    # The central daemon's clock is behind while it hears from web3, which is then a long time ago.
    clock = Preload(folder, "wrong_clock", -600)
    with clock.under(Daemon("--listen", address)) as central:
        with forwarder("web3"):
            wait_until(lambda: central.query("hosts")["rows"], "the third host's report")
        clock.value = 0
        with forwarder("web1") as web1, forwarder("web2") as web2:
            requests = serve(web1, releases, ini) + 30
            worker = php_command(releases / "42/worker.php", ini={"memory_limit": "256M"})
            subprocess.run(worker, env=web2.env(PERF_SERVICE="jobs", PERF_MEMORY="on"), check=True)

            def has_all():
                are_gone = [host.query("status")["agents"] == 0 for host in (web1, web2)]
                are_sent = all(host.query("status")["forwarding"]["backlog_segments"] == 0 for host in (web1, web2))
                return all(are_gone) and are_sent and central.query("top")["requests"] == requests

            wait_until(has_all, "all samples at the central daemon")
            until = int(time.time()) + 1
            wait_until(lambda: time.time() > until + 1, "the range to be past")
            yield SimpleNamespace(central=central, root=releases / "42", url=f"http://{address}/", since=since, until=until)
