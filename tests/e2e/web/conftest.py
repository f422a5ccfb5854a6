"""A daemon that holds a few seconds of a real PHP shop."""

import shutil
import time
from pathlib import Path
from types import SimpleNamespace

import pytest

from harness import BUILD, EXTENSION, Daemon, free_port, wait_until
from harness.clickhouse import ClickHouse
from harness.fpm import Fpm

HERE = Path(__file__).parent
TOKEN = "a-reading-token-for-the-tests"


@pytest.fixture(scope="session", autouse=True)
def built_with_the_page():
    if "HOTFRAME_WEB:BOOL=OFF" in (BUILD / "CMakeCache.txt").read_text():
        pytest.skip("the page was left out of this build")


@pytest.fixture(scope="session")
def store(request):
    """The daemon's options for it. SQLite, unless a test asks for another."""
    if getattr(request, "param", "sqlite") == "sqlite":
        yield []
        return
    with ClickHouse() as server:
        yield ["--store", server.store()]


@pytest.fixture(scope="session")
def shop(tmp_path_factory, store):
    folder = tmp_path_factory.mktemp("web")
    root = shutil.copytree(HERE / "shop", folder / "shop")
    (root / "<img src=x onerror=alert(3)>.php").write_text(
        "<?php\nusleep(20000); // </code><script>alert(4)</script>\n"
    )
    (folder / "token").write_text(TOKEN + "\n")
    (folder / "token").chmod(0o600)
    address = f"127.0.0.1:{free_port()}"
    listening = ["--listen", address, "--server-name", "profiles.test"]
    listening += ["--read-tokens-file", folder / "token"]
    with Daemon("--host", "web1", *listening, *store) as daemon:
        env = daemon.env(PERF_BUDGET="off")
        with Fpm(daemon.folder / "fpm", [f"extension={EXTENSION}"], env, {"shop": ""}) as fpm:
            # The chart needs a few seconds to select from, and the comparison enough requests.
            rounds, end = 0, time.monotonic() + 4
            while rounds < 15 or time.monotonic() < end:
                rounds += 1
                for version in "12":
                    for uri in ("/cart", "/search", "/markup"):
                        assert fpm.get(root / "index.php", uri, VERSION=version).status == 200
        wait_until(lambda: daemon.query("status")["agents"] == 0, "the worker's last samples")
        yield SimpleNamespace(daemon=daemon, root=root, url=f"http://{address}/", token=TOKEN)
