"""The memory of a process that is running: `ps` and `dump --memory`."""

import contextlib
import subprocess

import pytest

from harness import wait_until
from harness.engine import php_in


@contextlib.contextmanager
def running(daemon, command):
    with subprocess.Popen(command, env=daemon.env("10ms"), stdin=subprocess.PIPE, stdout=subprocess.PIPE) as php:
        usage = int(php.stdout.readline())
        wait_until(lambda: daemon.query("ps")["rows"], "the process to connect")
        yield php.pid, usage


@pytest.mark.parametrize(("state", "mode"), [("blocked", "plain"), ("busy", "opcache"), ("busy", "function")])
def test_objects_are_counted_by_class_whatever_the_process_is_doing(daemon, programs, state, mode):
    with running(daemon, php_in(mode, programs / "holds.php", state)) as (pid, usage):
        [row] = daemon.query("dump", "--memory", pid)["rows"]
        text = daemon.run("dump", "--memory", pid).stdout
        [listed] = daemon.query("ps")["rows"]
        assert "MEMORY" in daemon.run("ps").stdout
    assert [(kind["name"], kind["count"], kind["bytes"]) for kind in row["objects"]] == [
        ("Order", 15000, 15000 * 72),
        ("Line", 5000, 5000 * 40),
        ("class@anonymous", 5000, 5000 * 40),
    ]
    assert not row["objects_estimated"] and listed["objects"] is None
    assert listed["memory_bytes"] == pytest.approx(usage, abs=20000)
    assert "25,000 objects" in text and "15,000" in text
