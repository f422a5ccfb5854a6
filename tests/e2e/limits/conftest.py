import contextlib
import resource

import pytest
from fleet.fleet_support import Central
from limits.caps import MIB, cap_daemon, peak_of


@pytest.fixture
def daemon(request):
    with Central() as running:
        yield cap_daemon(running, memory=getattr(request, "param", 512 * MIB))
        print(f"hotframed: {peak_of(running) // MIB} MiB")


@pytest.fixture
def descriptors():
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if hard < 20_000:
        pytest.skip("it needs 20,000 descriptors")
    resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))
    with contextlib.ExitStack() as opened:
        yield opened
    resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))
