import os

import pytest

from harness.engine import has_extension
from php_generator import Program


def pytest_generate_tests(metafunc):
    """HOTFRAME_SEEDS=1-200 runs those seeds in place of a module's own few."""
    if "seed" in metafunc.fixturenames:
        first, _, last = os.environ.get("HOTFRAME_SEEDS", metafunc.module.SEEDS).partition("-")
        metafunc.parametrize("seed", range(int(first), int(last or first) + 1))


@pytest.fixture
def generated(seed, tmp_path):
    """The seed's program, and its main script."""
    program = Program(seed, forks=has_extension("pcntl"))
    return program, program.write(tmp_path)
