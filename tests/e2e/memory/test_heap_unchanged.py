"""PHP's allocator does and tells exactly what it does without the agent."""

import os
import subprocess

import pytest

from harness import BUILD, EXTENSION, PHP, php_command, wait_until
from harness.allocations import COUNTER
from harness.engine import MODES, has_extension, is_built_in, php_in
from harness.fpm import Fpm
from harness.programs import extension_calling

# Half of the time is where the handlers come and go most often.
SHARES = ["on", "50%"]
WITH_FFI = ["-dextension=ffi"] if has_extension("ffi") and not is_built_in("ffi") else []


def run(daemon, mode, *arguments, share=None, **env):
    """The settings are not in the environment, which would take room in the heap."""
    interval = "100us" if share else "off"
    settings = {"socket": daemon.socket, "interval": interval, "memory": share, "budget": "100%"}
    ini = [f"-dhotframe.{name}={value}" for name, value in settings.items()]
    result = subprocess.run(php_in(mode, *ini, *arguments), env={**os.environ, **env}, capture_output=True, text=True)
    return result.returncode, result.stdout, result.stderr


def allocated(daemon):
    return daemon.query("top", "--measure", "allocated").get("total_bytes", 0)


@pytest.mark.parametrize("mode", MODES)
def test_usage_peaks_and_freed_caches_are_the_same_to_the_byte(daemon, programs, mode):
    program = [*WITH_FFI, programs / "gauges.php"]
    status, unprofiled, errors = run(daemon, mode, *program)
    assert (status, errors) == (0, "") and unprofiled.endswith("Zend Memory Manager => enabled\n")
    assert "gc_mem_caches: 0\n" not in unprofiled
    for share in SHARES:
        assert run(daemon, mode, *program, share=share) == (0, unprofiled, ""), share
    assert allocated(daemon) > 200e6


@pytest.mark.parametrize("mode", ["plain", "tracing"])
def test_what_has_fitted_still_fits_and_the_limit_strikes_at_the_same_block(daemon, programs, mode):
    program = ["-dmemory_limit=16M", programs / "fits.php"]
    unprofiled = run(daemon, mode, *program)
    assert unprofiled[0] == 255 and "290 fits" in unprofiled[1] and "Allowed memory size" in unprofiled[1]
    for share in SHARES:
        assert run(daemon, mode, *program, share=share) == unprofiled, share
    assert allocated(daemon) > 25e6


def test_huge_pages_and_a_system_that_refuses_memory_are_handled_as_php_does(daemon, programs):
    def huge(**options):
        return run(daemon, "plain", programs / "keeps.php", 0, USE_ZEND_ALLOC_HUGE_PAGES="1", **options)

    def refused(**options):
        return run(daemon, "plain", "-dmemory_limit=-1", "-r", "str_repeat('x', $argc << 56);", **options)

    assert huge(share="on") == huge() == (0, "", "")
    assert refused(share="on") == refused()
    assert "mmap() failed" in refused()[2]


def test_a_worker_gives_back_each_requests_memory(daemon, own_fpm):
    """With handlers still set, PHP would free nothing at the end of a request."""
    script = daemon.folder / "fill.php"
    script.write_text("<?php echo memory_get_usage(); $kept = array_map('md5', range(1, 50000)); if ($_GET) exit;")
    with Fpm(daemon.folder / "fpm", [f"extension={EXTENSION}"], daemon.env(PERF_MEMORY="on"), {"www": ""}) as fpm:
        usage = [fpm.get(script, uri).body for uri in ["/", "/?exit=1"] * 4]
    assert usage[4:] == usage[2:4] * 2
    wait_until(lambda: allocated(daemon) > 20e6, "the allocations")


def state_of_sampling(daemon, *arguments, **env):
    result = subprocess.run(php_command(*arguments, "--ri", "hotframe"), env=daemon.env(**env), capture_output=True, text=True)
    [state] = [line.split(" => ")[1] for line in result.stdout.splitlines() if line.startswith("Memory sampling")]
    return state, result.stderr


def test_phpinfo_tells_the_share(daemon):
    assert state_of_sampling(daemon) == ("2% of the time", "")
    assert state_of_sampling(daemon, PERF_MEMORY="on") == ("100% of the time", "")
    assert state_of_sampling(daemon, PERF_MEMORY="0.5%") == ("0.5% of the time", "")
    # PHP reads this word as an empty value.
    assert state_of_sampling(daemon, "-dhotframe.memory=off") == ("off", "")


@pytest.mark.parametrize(
    ("arguments", "env", "reason", "is_logged"),
    [
        ([], {"USE_ZEND_ALLOC": "0"}, "USE_ZEND_ALLOC=0", False),
        ([], {"USE_ZEND_ALLOC": "0", "PERF_MEMORY": "on"}, "USE_ZEND_ALLOC=0", True),
        ([COUNTER], {}, "the extension every_allocation works on PHP's allocator too", False),
        ([COUNTER], {"ALLOCATIONS_STORAGE": "1"}, "another extension provides the memory", True),
    ],
)
def test_it_stays_out_with_a_reason(daemon, arguments, env, reason, is_logged):
    state, log = state_of_sampling(daemon, *arguments, **env)
    assert state.startswith("off") and reason in state
    assert (reason in log) if is_logged else log == ""


@pytest.mark.parametrize(("asked", "other"), [("zend_memory_peak_usage", "getpagesize"), ("zend_mm_get_storage", "zend_mm_get_heap")])
def test_a_heap_of_another_layout_is_left_alone(daemon, programs, asked, other):
    """The agent gets another function's answer, as it would if PHP had moved that field."""
    copy = extension_calling(other, asked, daemon.folder)
    command = [PHP, "-n", f"-dextension={copy}", "-dlog_errors=1", programs / "gauges.php"]
    result = subprocess.run(command, env=daemon.env("100us", PERF_MEMORY="on"), capture_output=True, text=True)
    assert result.returncode == 0 and result.stdout.endswith("Zend Memory Manager => enabled\n")
    assert result.stderr.count("memory sampling is off: PHP's heap is not laid out as") == 1
    assert allocated(daemon) == 0 < daemon.query("top")["samples"]


def test_the_system_allocator_is_left_alone(daemon, programs):
    unprofiled = run(daemon, "plain", programs / "gauges.php", USE_ZEND_ALLOC="0")
    assert unprofiled[0] == 0
    assert run(daemon, "plain", programs / "gauges.php", share="50%", USE_ZEND_ALLOC="0") == unprofiled
    assert allocated(daemon) == 0 < daemon.query("top")["samples"]


@pytest.mark.parametrize("load", ["at start", "by dl()"])
def test_another_extensions_handlers_see_what_they_see_alone(daemon, programs, load):
    counts, script = daemon.folder / "counts", daemon.folder / "counted.php"
    script.write_text(
        f"""<?php
        extension_loaded('every_allocation') || dl('every_allocation');
        allocations_start();
        require '{programs}/known.php';
        allocations_stop('{counts}');"""
    )
    loading = [COUNTER] if load == "at start" else [f"-dextension_dir={BUILD}/lib"]

    def counted(*settings):
        command = php_command(*loading, *settings, f"-dhotframe.socket={daemon.socket}", script, 20)
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout, counts.read_text()

    assert counted("-dhotframe.interval=100us", "-dhotframe.memory=99.9%") == counted()
