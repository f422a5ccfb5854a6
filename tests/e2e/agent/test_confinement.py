"""The agent keeps to the operator's sandboxes and limits, and leaves their room to the application."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from harness import BUILD, EXTENSION, PHP, php_command, wait_until
from harness.engine import has_extension, share
from harness.statistical import statistically

PROGRAMS = Path(__file__).parent / "programs"
SANDBOX = ["/usr/bin/python3", PROGRAMS / "sandbox.py"]
COUNT_THREADS = "echo count(glob('/proc/self/task/*'));"

needs_ffi = pytest.mark.skipif(not has_extension("ffi"), reason="this PHP has no FFI")
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="changing the user needs root")


def run(command, env):
    result = subprocess.run(command, env=env, capture_output=True, text=True, timeout=60)
    assert result.returncode == 0, result.stderr
    return result


def assert_stays_out(daemon, command, limit):
    """`command` prints the number of its threads."""
    result = run(command, daemon.env())
    assert result.stdout == "1"
    [line] = result.stderr.splitlines()
    assert f"the limit of {limit} leaves too little room" in line and line.endswith("running unprofiled")
    wait_until(lambda: daemon.query("status")["refusals"])
    assert f"the limit of {limit} " in daemon.run("doctor", "--pid", os.getpid(), status=1).stdout


@pytest.mark.needs("systemd-analyze")
@pytest.mark.usefixtures("either_sampler")
@pytest.mark.statistical
def test_under_systemds_usual_filter_it_samples_and_holds_no_pipe(record, program):
    recording = record([*SANDBOX, *program("footprint.php", mode="tracing")])
    assert not [name for name in json.loads(recording.output)["descriptors"] if name.startswith("pipe:")]
    stacks = recording.stacks()
    with statistically():
        assert share(stacks, "work") > 0.9 and share(stacks, "usleep") > 0.5


@pytest.mark.needs("systemd-analyze")
def test_it_takes_no_more_than_it_asks_room_for(daemon, program):
    command = [*SANDBOX, *program("footprint.php")]
    alone = json.loads(run(command, daemon.env("off")).stdout)
    sampled = json.loads(run(command, daemon.env("100us", PERF_ROOT=str(PROGRAMS))).stdout)
    assert sampled["peak_kib"] - alone["peak_kib"] < 12 * 1024
    assert sampled["threads"] - alone["threads"] == 2
    assert len(sampled["descriptors"]) - len(alone["descriptors"]) == 6


@needs_ffi
def test_a_program_that_uses_up_its_address_space_goes_on(daemon):
    php = php_command(PROGRAMS / "exhausts_memory.php", ini={"memory_limit": "16M"})
    php[2:2] = ["-dextension=ffi"]
    # With one arena, no thread has room left in malloc.
    result = run(["prlimit", f"--as={400 << 20}", *php], daemon.env(MALLOC_ARENA_MAX="1"))
    assert result.stdout == "done" and "running unprofiled" not in result.stderr


@pytest.mark.parametrize(("option", "name"), [("--as", "address space"), ("--data", "data")])
def test_it_stays_out_of_memory_that_memory_limit_promises_to_the_program(daemon, option, name):
    def command(memory_limit):
        return ["prlimit", f"{option}={1 << 30}", *php_command("-r", COUNT_THREADS, ini={"memory_limit": memory_limit})]

    assert run(command("512M"), daemon.env()).stdout == "3"
    assert_stays_out(daemon, command("1020M"), f"1024 MiB of {name}")


def test_it_stays_out_of_the_last_descriptors(daemon):
    assert run(["prlimit", "--nofile=256", *php_command("-r", COUNT_THREADS)], daemon.env()).stdout == "3"
    assert_stays_out(daemon, ["prlimit", "--nofile=32", *php_command("-r", COUNT_THREADS)], "32 open files")


@pytest.mark.parametrize(("held", "stays_out"), [(range(3, 200), True), (range(60, 256), True), (range(150, 256), False)])
def test_free_descriptors_count_wherever_they_are(daemon, held, stays_out):
    hold = f"import os, sys; [os.dup2(0, number) for number in {held}]; os.execvp(sys.argv[1], sys.argv[1:])"
    command = ["prlimit", "--nofile=256", "/usr/bin/python3", "-c", hold, *php_command("-r", COUNT_THREADS)]
    if stays_out:
        assert_stays_out(daemon, command, "256 open files")
    else:
        assert run(command, daemon.env()).stdout == "3"


@needs_root
def test_it_stays_out_of_the_tasks_that_a_users_workers_may_need(daemon):
    user = str(20_000 + os.getpid() % 10_000)
    as_user = ["setpriv", f"--reuid={user}", f"--regid={user}", "--clear-groups", "prlimit", "--nproc=50"]
    php = [*as_user, PHP, "-n", f"-dextension={shutil.copy(EXTENSION, daemon.folder)}", "-r", COUNT_THREADS]
    assert run(php, daemon.env()).stdout == "3"
    workers = [subprocess.Popen([*as_user, "cat"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) for _ in range(14)]
    try:
        for worker in workers:
            os.write(worker.stdin.fileno(), b"!")
            assert worker.stdout.read(1) == b"!"
        assert_stays_out(daemon, php, "50 tasks for this user")
    finally:
        for worker in workers:
            worker.communicate()


@pytest.fixture
def task_group():
    """A new control group with the controller for tasks."""
    groups = dict(line.split(":", 2)[1:] for line in Path("/proc/self/cgroup").read_text().splitlines())
    parent = Path(f"/sys/fs/cgroup/pids{groups['pids']}" if "pids" in groups else "/sys/fs/cgroup")
    if not os.access(parent, os.W_OK):
        pytest.skip("needs a writable control group")
    group = parent / f"hotframe-test-{os.getpid()}"
    (group / "inner").mkdir(parents=True)
    try:
        if not (group / "pids.max").exists():
            pytest.skip("needs a control group with the controller for tasks")
        yield group
    finally:
        (group / "inner").rmdir()
        group.rmdir()


def test_it_stays_out_of_the_tasks_of_a_control_group_above_it(daemon, task_group):
    enter = ["sh", "-c", 'echo $$ > "$0" && exec "$@"', task_group / "inner/cgroup.procs"]
    command = [*enter, *php_command("-r", COUNT_THREADS)]
    (task_group / "pids.max").write_text("100")
    assert run(command, daemon.env()).stdout == "3"
    (task_group / "pids.max").write_text("10")
    assert_stays_out(daemon, command, "10 tasks for this control group")


@needs_ffi
def test_its_cpu_time_does_not_count_against_max_execution_time(daemon):
    php = php_command(PROGRAMS / "time_limit.php")
    # Beside that neighbour, even a long wait takes every tick.
    php[2:2] = ["-dextension=ffi", f"-dextension={BUILD / 'lib/neighbour.so'}"]
    seconds = json.loads(run(php, daemon.env("100us", PERF_BUDGET="off", NEIGHBOUR_HOOKS="startup")).stdout)
    assert seconds["agent"] >= 0.1
    # Only what came after the program's last count may still be owed, and less than a kernel's tick.
    assert -0.03 < seconds["gone"] < seconds["own"] + seconds["later"] + 0.01


@pytest.mark.skipif(not has_extension("pcntl"), reason="this PHP has no pcntl")
def test_a_program_can_enter_a_user_namespace_and_is_sampled_there(record):
    code = "function inside() { usleep(200000); } var_export(pcntl_unshare(CLONE_NEWUSER)); inside();"
    if subprocess.run(["unshare", "--user", "true"]).returncode != 0:
        pytest.skip("needs user namespaces")
    recording = record(php_command("-r", code))
    assert recording.output == "true"
    assert share(recording.stacks(), "inside") > 0.5


def test_its_ring_does_not_break_a_limit_on_the_size_of_files(daemon):
    assert run(["prlimit", "--fsize=1000", *php_command("-r", COUNT_THREADS)], daemon.env()).stdout == "3"


def test_it_makes_no_memory_file_where_executable_memory_is_denied(daemon):
    command = ["/usr/bin/python3", PROGRAMS / "deny_write_execute.py", *php_command("-r", COUNT_THREADS)]
    assert run(command, daemon.env()).stdout == "3"
