"""Native samples from FPM workers that the daemon can neither see into nor share files with."""

import os
import re
import shutil

import pytest

from harness import Daemon, wait_until
from harness.engine import ask_php
from harness.programs import HOTFRAMED

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="changing the user needs root")


@pytest.fixture
def daemon():
    """As an unprivileged user, to whom the folder of PHP's extensions looks empty."""
    started = Daemon()
    os.chown(started.folder, 65533, 65533)
    program = shutil.copy(HOTFRAMED, started.folder)
    hide = f'mount -t tmpfs none {ask_php("echo PHP_EXTENSION_DIR;")} && exec "$@"'
    user = ["setpriv", "--reuid=65533", "--regid=65533", "--clear-groups"]
    started.command[:1] = ["unshare", "--mount", "sh", "-c", hide, "sh", *user, program]
    with started:
        yield started


def test_workers_of_another_user_have_their_code_named(daemon, start_fpm, site):
    (site.parent / "hot.php").write_text('''<?php
        function render() { for ($n = 0, $x = 1; $n < 3000000; $n++) $x = ($x * 31 + $n) % 1000003; }
        render();
        for ($n = 0; $n < 20; $n++) mb_strtoupper(str_repeat("é", 20000));
    ''')
    ini = ["extension=mbstring", "opcache.jit=tracing", "opcache.jit_buffer_size=32M"]
    pool = "user = nobody\ngroup = nogroup\npm.max_requests = 10\n"
    fpm = start_fpm({"www": pool}, ini, PERF_NATIVE="1")

    def stacks():
        for _ in range(10):
            fpm.get(site.parent / "hot.php")
        folded = daemon.run("export", "--format", "folded", "--time", "cpu").stdout
        return re.search(r";render;TRACE-\d+\$render\$2 ", folded) and re.search(
            r";mb_strtoupper;(php_unicode_|mbfl_)\w+ ", folded
        )

    wait_until(stacks, "names from the JIT and from mbstring.so")
    assert not os.path.exists(f"/tmp/perf-{fpm.process.pid}.map")
    assert daemon.query("status")["counters"]["mapping_refusals"] == 0
