"""Pools share the JIT's code, so one pool's mode decides whether the others can be interrupted."""

from pathlib import Path

import pytest

SCRIPT = Path(__file__).parent.parent / "agent/programs/registers.php"


@pytest.mark.parametrize("mode", ["function", "1215"])
def test_code_that_an_unsampled_pool_compiled_gives_the_right_result(start_fpm, counted, hottest, mode):
    other = f"php_admin_value[opcache.jit] = {mode}\nphp_admin_value[hotframe.interval] = off"
    ini = ["opcache.jit_buffer_size=32M", "opcache.jit=1105"]
    fpm = start_fpm({"www": "", "other": other}, ini, "100us")
    # The sampled worker is running before the other compiles.
    assert fpm.get(Path(__file__).parent / "status.php", "/?ok").status == 200
    assert fpm.get(SCRIPT, pool="other").body == b"1 result\n"
    assert fpm.get(SCRIPT, pool="www").body == b"1 result\n"
    counted(2)
    assert hottest() in ("mix", "chain", "Hash::__get")
