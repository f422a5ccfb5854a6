"""Runs a command as systemd would with MemoryDenyWriteExecute=yes and SystemCallFilter=~memfd_create."""

import errno
import mmap
import os
import sys

import seccomp

BOTH = mmap.PROT_WRITE | mmap.PROT_EXEC

sandbox = seccomp.SyscallFilter(seccomp.ALLOW)
sandbox.add_rule(seccomp.ERRNO(errno.EPERM), "mmap", seccomp.Arg(2, seccomp.MASKED_EQ, BOTH, BOTH))
sandbox.add_rule(seccomp.KILL_PROCESS, "memfd_create")
sandbox.load()
os.execvp(sys.argv[1], sys.argv[1:])
