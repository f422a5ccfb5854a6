"""A control group with a CPU quota, in whichever version of the hierarchy has the CPU controller."""

import contextlib
import os
import re
from pathlib import Path

import pytest

PERIOD_MICROSECONDS = 100_000


def own_groups():
    """This process's group and those above it, in the hierarchies that may have the controller."""
    mounts, groups = (Path("/proc/self", name).read_text() for name in ["mounts", "cgroup"])
    for mount, group in [
        (r"(?m)^\S+ (\S+) cgroup \S*\bcpu\b", r"(?m)^\d+:(?:\w+,)*cpu(?:,\w+)*:/(.*)$"),
        (r"(?m)^\S+ (\S+) cgroup2 ", r"(?m)^0::/(.*)$"),
    ]:
        if (root := re.search(mount, mounts)) and (own := re.search(group, groups)):
            yield from (Path(root[1], path) for path in [Path(own[1]), *Path(own[1]).parents])


def gives_children_a_quota(group):
    """Under version 2 that is seldom our own group, since one that holds processes cannot."""
    controllers = group / "cgroup.subtree_control"
    return (group / "cpu.cfs_quota_us").exists() or controllers.exists() and "cpu" in controllers.read_text().split()


@contextlib.contextmanager
def cpu_quota(share):
    """Gives the words that run a command with that share of one core."""
    usable = (group for group in own_groups() if gives_children_a_quota(group) and os.access(group, os.W_OK))
    parent = next(usable, None) or pytest.skip("needs a writable control group with the CPU controller")
    group = parent / f"hotframe-test-{os.getpid()}"
    group.mkdir()
    try:
        quota = round(share * PERIOD_MICROSECONDS)
        if (group / "cpu.max").exists():
            (group / "cpu.max").write_text(f"{quota} {PERIOD_MICROSECONDS}")
        else:
            (group / "cpu.cfs_period_us").write_text(str(PERIOD_MICROSECONDS))
            (group / "cpu.cfs_quota_us").write_text(str(quota))
        yield ["sh", "-c", 'echo $$ > "$0" && exec "$@"', group / "cgroup.procs"]
    finally:
        group.rmdir()
