"""ClickHouse servers for the tests of this folder."""

import secrets
import sys

import pytest
from servers import HERE, SERVER, ClickHouse

sys.path.append(str(HERE.parent / "fleet"))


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
