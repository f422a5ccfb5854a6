"""Runs a command as systemd would with SystemCallFilter=@system-service ~@privileged ~@resources."""

import os
import subprocess
import sys

import seccomp


def calls_in(name):
    if not name.startswith("@"):
        return {name}
    lines = subprocess.check_output(["systemd-analyze", "syscall-filter", name], text=True).splitlines()
    members = [line.strip() for line in lines[1:] if line.strip() and "#" not in line]
    return set().union(*map(calls_in, members))


sandbox = seccomp.SyscallFilter(seccomp.KILL_PROCESS)
for call in calls_in("@system-service") - calls_in("@privileged") - calls_in("@resources"):
    if seccomp.resolve_syscall(seccomp.Arch.NATIVE, call) >= 0:
        sandbox.add_rule(seccomp.ALLOW, call)
sandbox.load()
os.execvp(sys.argv[1], sys.argv[1:])
