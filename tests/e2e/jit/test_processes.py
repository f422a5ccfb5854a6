"""Whose code the daemon takes, which files it reads for a process, and when it lets go."""

import os
import shlex
import shutil
import socket
import subprocess
from pathlib import Path

import pytest

from harness import hotframe, wait_until
from harness.fake_agent import FakeAgent, frame
from harness.jit import DAEMON, PERF_MAP
from harness.programs import HOTFRAME

CONTAINER = ["unshare", "--pid", "--mount", "--fork", "--mount-proc", "--kill-child"]


@pytest.fixture
def add(daemon):
    """Returns the words that add a map of one name, which any user can run."""
    (daemon.folder / "one.map").write_text("10 8 added\n")
    command = [shutil.copy(HOTFRAME, daemon.folder), "jit", "add", daemon.folder / "one.map"]
    return lambda pid: [*map(str, command), "--socket", str(daemon.socket), "--pid", str(pid)]


def attempt(*command):
    result = subprocess.run(command, capture_output=True, text=True)
    assert (result.returncode == 0) == (result.stderr == "")
    return result.stdout + result.stderr


def only_child(pid):
    return int(subprocess.check_output(["pgrep", "-P", str(pid)]))


def test_added_code_lasts_until_an_exec_and_a_dead_process_is_unknown(daemon, start_jit, known, add):
    target = start_jit()
    assert attempt(*add(target.pid)) == f"added 1 name to process {target.pid}\n"
    assert daemon.run("jit", "lookup", "--pid", target.pid, "17", "18").stdout == "added\n[unknown]\n"
    target.send("os.execvp('cat', ['cat'])")
    wait_until(lambda: known(target.pid) == [])
    target.stop()
    assert "sees no process" in daemon.run("jit", "list", "--pid", target.pid, status=1).stderr
    assert "there is no process" in attempt(*add(target.pid))


def test_an_exec_ends_registered_code_and_disowns_the_map(start_jit, known):
    jit = start_jit()
    assert jit(f"jit.open({DAEMON | PERF_MAP}) or jit.load(b'old', 8, 8) or jit.call('flush')") == 0
    wait_until(lambda: known(jit.pid) == ["old"])
    jit.send("os.execvp('cat', ['cat'])")
    wait_until(lambda: known(jit.pid) == [])


def test_only_root_and_the_same_user_may_add(daemon, start_jit, known, add, as_user):
    target = start_jit(*as_user(4001))
    assert "belongs to another user" in attempt(*as_user(4002), *add(target.pid))
    assert known(target.pid) == []
    assert daemon.query("status")["counters"]["jit_refusals"] == 1
    for sender in (as_user(4001), []):
        assert attempt(*sender, *add(target.pid)).startswith("added")
    assert known(target.pid) == ["added"]


def test_a_pid_means_what_it_does_in_the_senders_namespace(start_jit, known, add, as_user):
    contained = start_jit(*CONTAINER, *as_user(4001))
    outer = only_child(contained.pid)
    assert "another user or PID namespace" in attempt(*as_user(4001), *add(outer))
    assert contained(f"subprocess.run({add(1)}, capture_output=True).returncode") == 0
    assert (known(outer), known(1)) == (["added"], [])


def test_a_daemon_that_cannot_see_a_process_takes_only_its_own_code(
    daemon, start_jit, known, add, as_user, restart_daemon
):
    restart_daemon(*CONTAINER)
    try:
        jit = start_jit()
        assert jit(f"jit.open({DAEMON}) or jit.load(b'mine', 8, 8)") == 0
        wait_until(lambda: daemon.query("status")["counters"]["jit_events"] == 1)
        assert "cannot see your processes" in attempt(*add(jit.pid))
        assert known(jit.pid) == ["mine"]
    finally:
        daemon.kill()


def test_a_map_is_found_in_another_namespace_and_followed(start_jit, known, as_user):
    private_tmp = ["sh", "-c", 'mount -t tmpfs tmpfs /tmp && exec "$@"', "-"]
    shell = "exec 3>/tmp/perf-1.map; printf '10 8 first\\n20 8 sec' >&3; exec 3>&-; echo; read _"
    shell += "; echo ond >>/tmp/perf-1.map; echo; read _"
    command = [*CONTAINER, *private_tmp, *as_user(4001), "sh", "-c", shell]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as sh:
        sh.stdout.readline()
        assert known(only_child(sh.pid)) == ["first"]
        sh.stdin.write(b"\n")
        sh.stdout.readline()
        assert known(only_child(sh.pid)) == ["first", "second"]


@pytest.mark.parametrize("kind", ["link", "pipe", "foreign", "stale"])
def test_an_unfit_map_is_not_read(daemon, start_jit, tmp_path, request, kind):
    pid = start_jit().pid
    path = Path(f"/tmp/perf-{pid}.map")
    if kind == "pipe":
        os.mkfifo(path)
    elif kind == "link":
        path.symlink_to(tmp_path / "secret")
    if kind != "pipe":
        path.write_text("10 8 secret\n")
    if kind == "foreign":
        request.getfixturevalue("as_user")
        os.chown(path, 4001, 4001)
    elif kind == "stale":
        os.utime(path, (1e9, 1e9))
    answer = daemon.query("jit", "list", "--pid", pid)
    cause = {"foreign": "belongs to uid 4001", "stale": "older than"}.get(kind, "not a regular file")
    assert answer["rows"] == [] and answer["partial"] and cause in answer["problems"][0]


def test_a_sender_that_breaks_a_rule_is_refused(daemon, known):
    agent = FakeAgent(daemon, symbols_only=True)
    agent.send(jit_code={"events": [{"address": 8, "size": 8, "name": b"f"}], "wants_receipt": True})
    assert agent.receive().jit_receipt.refusal == b""
    assert known(os.getpid()) == ["f"]
    socket.send_fds(agent.socket, [frame(jit_file={})], [agent.socket.fileno()])
    wait_until(lambda: "not a regular file" in daemon.log())
    agent.send(jit_code={"events": [{"address": 2**64 - 1, "size": 8, "name": b"g"}]})
    agent.wait_for_close()
    assert known(os.getpid()) == []

    agent = FakeAgent(daemon, symbols_only=True)
    with open(__file__) as file:
        socket.send_fds(agent.socket, [frame(jit_file={})], [file.fileno()] * 9)
    agent.wait_for_close()
    assert "too many descriptors" in daemon.log()


def test_add_without_a_daemon_says_what_to_do(tmp_path):
    (tmp_path / "map").write_text("1 1 f\n")
    words = ["jit", "add", "--pid", os.getpid(), tmp_path / "map", "--socket", tmp_path / "none"]
    assert "start hotframed" in hotframe(*words, status=1).stderr


def test_a_process_that_gets_a_dead_ones_pid_has_none_of_its_code(daemon, add, as_user):
    """In a PID namespace of its own, where the next PID can be chosen."""
    daemon.stop()
    listing = shlex.join([str(HOTFRAME), "jit", "list", "--server", str(daemon.query_socket)])
    script = f"""
        {shlex.join(map(str, daemon.command))} 2>/dev/null &
        # Until it answers, the daemon is starting threads, and one of those could take the chosen PID.
        until {HOTFRAME} status --server {daemon.query_socket} >/dev/null 2>&1; do sleep 0.02; done
        start() {{ echo 499 > /proc/sys/kernel/ns_last_pid; sleep 60 & }}
        start; until [ "$(cat /proc/500/comm)" = sleep ]; do :; done
        {shlex.join(add(500))}; {listing} --pid 500
        sleep 0.02; kill 500; wait 500
        start; echo "again $!"; {listing} --pid 500 && echo listed
    """
    result = subprocess.run([*CONTAINER, "sh", "-c", script], capture_output=True, text=True, timeout=60)
    assert result.stdout == "added 1 name to process 500\n10 8 added\nagain 500\nlisted\n"
