import shutil
from pathlib import Path

import pytest

from harness import EXTENSION, wait_until
from harness.fpm import Fpm


@pytest.fixture
def site(daemon):
    """A copy of the application that any user can read. Returns its script."""
    folder = shutil.copytree(Path(__file__).parent / "site", daemon.folder / "site")
    (folder / "composer.json").write_text("{}")
    return folder / "index.php"


@pytest.fixture
def start_fpm(daemon):
    started = []

    def start(pools=None, ini=(), interval="1ms", **variables):
        ini = [f"extension={EXTENSION}", "zend_extension=opcache", *ini]
        ini += ["opcache.file_update_protection=0"]
        env = daemon.env(interval, **{"PERF_ROUTE_KEYS": "do", "PERF_BUDGET": "off", **variables})
        started.append(Fpm(daemon.folder / "fpm", ini, env, pools or {"www": ""}))
        return started[-1]

    yield start
    for fpm in started:
        fpm.close()


@pytest.fixture
def counted(daemon):
    """Waits until the daemon has exactly that many requests, and returns its routes by name."""
    def wait(requests, *filters):
        def routes():
            rows = daemon.query("routes", "-n", "0", *filters)["rows"]
            return sum(row["requests"] for row in rows) >= requests and rows

        rows = wait_until(routes, f"{requests} requests")
        assert sum(row["requests"] for row in rows) == requests
        return {row["route"]: row for row in rows}

    return wait


@pytest.fixture
def hottest(daemon):
    def find(*filters):
        return daemon.query("top", *filters)["rows"][0]["name"]

    return find
