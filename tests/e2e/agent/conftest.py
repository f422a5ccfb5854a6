from pathlib import Path

import pytest

from harness.engine import Recording, old_kernel, php_in


@pytest.fixture
def program():
    """The command that runs one of the programs beside these tests."""

    def command(name, *arguments, mode="plain"):
        return php_in(mode, Path(__file__).parent / "programs" / name, *arguments)

    return command


@pytest.fixture
def record(tmp_path):
    def run(command, interval="1ms", **options):
        root = str(Path(__file__).parent / "programs")
        return Recording(tmp_path, command, interval, **{"PERF_ROOT": root, **options})

    return run


@pytest.fixture
def line_of():
    """The number of the line that ends with that comment."""

    def find(name, comment):
        lines = (Path(__file__).parent / "programs" / name).read_text().splitlines()
        return 1 + next(n for n, line in enumerate(lines) if line.endswith(f"// {comment}"))

    return find


@pytest.fixture(params=["ticker", "signal"])
def either_sampler(request, monkeypatch):
    """Runs a test as on a kernel that is too old for a CPU timer, and with that timer and native samples."""
    if request.param == "signal":
        monkeypatch.setenv("PERF_NATIVE", "1")
        yield
    else:
        with old_kernel():
            yield
