"""PHP and the agent under Valgrind's memcheck, with PHP's own allocator off so that it sees every block."""

import os
import subprocess
from pathlib import Path

import pytest

from call_graph import is_possible
from harness.engine import Recording, php_in
from harness.programs import EXTENSION, PHP, extension_calling

pytestmark = pytest.mark.needs("valgrind")

SEEDS = "1"
HERE = Path(__file__).parent
PROGRAMS = HERE.parent / "agent/programs"

QUICK = ["language.php", "jobs.php"]
SLOW = [
    *["engine_work.php", "machine_code.php 2", "many_functions.php", "odd_names.php", "opcode.php"],
    *["one_place.php leaf 1", "phases.php 5 5 1", "resources.php", "short_lived.php 10", "steady.php"],
    *["timed.php 1", "waits.php", *(f"takes_the_signal.php {how}" for how in ["block", "default", "handle"])],
    *(f"process_life.php {scenario}" for scenario in ["fork", "exec", "proc_open", "signals"]),
    *(f"process_life.php {scenario}" for scenario in ["timeout", "fatal"]),
]
EVERYTHING = os.environ.get("HOTFRAME_MEMCHECK") == "all"
# The mode, and PERF_NATIVE.
VARIANTS = [("plain", "0"), *([("opcache", "1")] if EVERYTHING else [])]


def memcheck(folder, command, finds_leaks, status=0, **env):
    """Returns the recording, once no process has had an error."""
    # Without fair scheduling the ticker would hardly run.
    options = ["--quiet", "--fair-sched=yes", f"--log-file={folder}/%p.log"]
    options += ["--leak-check=full", "--show-leak-kinds=definite"] if finds_leaks else []
    settings = {"USE_ZEND_ALLOC": "0", "PERF_BUDGET": "off", **env}
    valgrind = ["env", "--block-signal=URG", "valgrind", *options]
    # Valgrind 3.19 loses track of the stack after a handler that had its own, so the agent gets none.
    extension = extension_calling("getpagesize", "sigaltstack", folder)
    arguments = [word.replace(str(EXTENSION), str(extension)) for word in command[1:]]
    command = [command[0], f"-dauto_prepend_file={HERE}/grow_stack.php", *arguments]
    recording = Recording(folder, [*valgrind, *command], "1ms", status, **settings)
    logs = [log.read_text() for log in folder.glob("*.log")]
    assert logs and not any(logs), "crashed or misused memory:\n" + "".join(logs)
    return recording


@pytest.mark.parametrize(("mode", "native"), VARIANTS)
def test_a_generated_program(generated, tmp_path, mode, native):
    program, script = generated
    # A forked child leaves its copy of the parent's agent alone, which is a leak.
    recording = memcheck(tmp_path, php_in(mode, script, 2), False, PERF_ROOT=str(tmp_path), PERF_NATIVE=native)
    assert recording.output == subprocess.check_output([PHP, "-n", script, "2"], text=True)
    assert sum(is_possible(stack, program.roots) for stack in recording.php_stacks()) > 20


@pytest.mark.parametrize("share", ["50%", *(["on"] if EVERYTHING else [])])
def test_the_hooks_on_phps_own_allocator(generated, tmp_path, share):
    """Memcheck then sees no single block, but it does see each chunk that is unmapped."""
    settings = {"USE_ZEND_ALLOC": "1", "PERF_MEMORY": share, "PERF_NATIVE": "0"}
    memory = HERE.parent / "memory/programs"
    slow = [([generated[1], 2], 0), ([memory / "gauges.php"], 0)] if EVERYTHING else []
    for arguments, status in [(["-dmemory_limit=16M", memory / "fits.php"], 255), *slow]:
        recording = memcheck(tmp_path, php_in("plain", *arguments), False, status, **settings)
        assert recording.query("top", "--measure", "allocated")["total_bytes"] > 0


@pytest.mark.parametrize(("mode", "native"), VARIANTS)
@pytest.mark.parametrize("program", QUICK + (SLOW if EVERYTHING else []))
def test_a_program_of_the_agents_tests(tmp_path, program, mode, native):
    name, *arguments = program.split()
    # After a fatal error PHP leaves the freeing to its own allocator.
    fatal = program.endswith(("timeout", "fatal"))
    command = php_in(mode, PROGRAMS / name, *arguments)
    finds_leaks = not fatal and not program.endswith(("fork", "proc_open"))
    recording = memcheck(tmp_path, command, finds_leaks, 255 if fatal else 0, PERF_NATIVE=native)
    assert recording.query("top")["samples"] > 0
