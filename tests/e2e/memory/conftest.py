from pathlib import Path

import pytest

from harness import fpm
from harness.engine import Recording, php_in

PROGRAMS = Path(__file__).parent / "programs"


@pytest.fixture
def programs():
    return PROGRAMS


@pytest.fixture
def record(tmp_path):
    """Records one of the programs beside these tests, with every allocation watched unless told otherwise."""

    def run(name, *arguments, ini=(), mode="plain", interval="1ms", status=0, **env):
        command = php_in(mode, *(f"-d{setting}" for setting in ini), PROGRAMS / name, *arguments)
        return Recording(tmp_path, command, interval, status, **{"PERF_ROOT": str(PROGRAMS), "PERF_MEMORY": "on", **env})

    return run


@pytest.fixture
def own_fpm():
    if not fpm.BINARY.exists():
        pytest.skip("this PHP has no FPM")


@pytest.fixture
def line_of():
    """The number of the line that ends with that comment."""

    def find(name, comment):
        lines = (PROGRAMS / name).read_text().splitlines()
        return 1 + next(n for n, line in enumerate(lines) if line.endswith(f"// {comment}"))

    return find
