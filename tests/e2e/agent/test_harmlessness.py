"""The application behaves as it does without the agent."""

import os
import resource
import subprocess

import pytest

from harness.engine import LIBRARIES, MODES, WORKLOADS, old_kernel, php_in, share
from harness.programs import EXTENSION
from harness.statistical import statistically

# Set it to run the programs for minutes.
SECONDS = float(os.environ.get("HOTFRAME_SOAK_SECONDS", 1))


def output_of(command, **options):
    return subprocess.run(command, capture_output=True, text=True, check=True, **options).stdout


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.usefixtures("either_sampler")
@pytest.mark.statistical
def test_code_that_is_freed_and_unmapped_at_once_is_named_without_a_crash(record, program, mode):
    recording = record(program("short_lived.php", SECONDS, mode=mode), "100us")
    assert recording.output == output_of(program("short_lived.php", 0))
    with statistically():
        assert share(recording.stacks(), "[unresolved]") < 0.03


@pytest.mark.usefixtures("either_sampler")
@pytest.mark.statistical
def test_the_same_with_the_system_allocator(record, program):
    recording = record(program("short_lived.php", SECONDS), "100us", USE_ZEND_ALLOC="0")
    assert recording.output == output_of(program("short_lived.php", 0))
    with statistically():
        assert share(recording.stacks(), "round_of_work") > 0.9


@pytest.mark.parametrize("mode", ["plain", "tracing"])
@pytest.mark.parametrize("library", LIBRARIES)
@pytest.mark.statistical
def test_real_libraries_give_the_same_output(record, library, mode):
    script = WORKLOADS / "run_library.php"
    recording = record(php_in(mode, script, library, SECONDS), "100us")
    assert recording.output == output_of(php_in("plain", script, library, 0))
    with statistically():
        assert recording.query("top")["total_seconds"] > 0.9 * SECONDS


@pytest.mark.parametrize("jit", ["function", "1203", "1105", "tracing", "1154"])
@pytest.mark.parametrize("switched", ["at start-up", "by the program"])
@pytest.mark.statistical
def test_variables_that_the_jit_keeps_in_registers_keep_their_values(record, program, jit, switched):
    *php, script = program("switches_jit.php", mode="tracing")
    first = jit if switched == "at start-up" else "1201"
    recording = record([*php, f"-dopcache.jit={first}", script, jit], "100us")
    assert recording.output == "1 result\n"
    with statistically():
        assert share(recording.stacks(), "mix") > 0.2


@pytest.mark.parametrize(("first", "later"), [("1115", "1215"), ("1154", "1254")])
def test_the_same_when_the_mode_changes_after_the_last_file_was_loaded(record, program, first, later):
    *php, script = program("switches_jit_late.php", mode="tracing")
    assert record([*php, f"-dopcache.jit={first}", script, later], "100us").output == "1 result\n"


@pytest.mark.usefixtures("either_sampler")
@pytest.mark.statistical
def test_sleep_and_stream_select_are_never_cut_short(record, program):
    recording = record(program("waits.php"), "100us")
    assert recording.output == "0\n"
    with statistically():
        assert recording.self_seconds()["sleep"] == pytest.approx(1, abs=0.1)


@pytest.mark.statistical
def test_a_known_stack_is_named_without_a_system_call(record, program, tmp_path):
    # Without -f, only the PHP thread is traced.
    trace = tmp_path / "trace"
    with old_kernel():
        recording = record(["strace", "-o", trace, *program("steady.php")], "500us")
    rounds = trace.read_text().split('"/mark"')[1:-1]
    # Any one round may meet a function for the first time.
    assert min(len(calls.splitlines()) - 2 for calls in rounds) == 0
    with statistically():
        assert recording.query("top")["samples"] > 200


def test_switched_off_it_has_no_thread_timer_or_descriptor(program):
    with_extension = program("resources.php")
    without = [word for word in with_extension if str(EXTENSION) not in word]
    assert output_of(with_extension) == output_of(without)


def test_descriptors_that_the_program_closed_stay_free_for_it(daemon, program):
    daemon.stop()
    with subprocess.Popen(program("closes_streams.php"), env=daemon.env()) as php:
        daemon.start()
    assert php.returncode == 0
    assert daemon.query("top")["samples"] > 0


def test_without_room_for_a_timer_the_program_runs_unprofiled(daemon):
    def no_signals():
        resource.setrlimit(resource.RLIMIT_SIGPENDING, (0, 0))

    command = php_in("plain", "-r", "echo 'done';")
    if b"Could not create timer" in subprocess.run([command[0], "-n", "-r", ""], preexec_fn=no_signals, capture_output=True).stdout:
        pytest.skip("this PHP has no way to start without a timer of its own")
    result = subprocess.run(
        command, env=daemon.env(), preexec_fn=no_signals, capture_output=True, text=True, timeout=30
    )
    assert (result.returncode, result.stdout) == (0, "done")
    assert "cannot create a timer" in result.stderr


def test_it_exports_one_symbol_and_needs_only_the_c_library():
    exported = output_of(["nm", "-D", "--defined-only", "-j", EXTENSION])
    assert exported.split() == ["get_module"]
    needed = [line.split()[1] for line in output_of(["objdump", "-p", EXTENSION]).splitlines() if "NEEDED" in line]
    assert needed and all(name.startswith(("libc.", "libm.", "ld-linux")) for name in needed)
