"""ClickHouse servers for the tests of this folder."""

import secrets
import sys
from pathlib import Path

import pytest

from harness.clickhouse import SERVER, ClickHouse

sys.path.append(str(Path(__file__).parent.parent / "fleet"))


@pytest.fixture(scope="session", autouse=True)
def installed():
    if not SERVER:
        pytest.skip("it needs clickhouse-server, which ./build.sh test unpacks")


@pytest.fixture(scope="session")
def clickhouse():
    with ClickHouse() as running:
        yield running


@pytest.fixture
def database():
    """A name that no other test uses."""
    return "t" + secrets.token_hex(4)
