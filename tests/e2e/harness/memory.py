"""A process's memory, as the kernel counts it."""

from pathlib import Path


def status_kib(pid, name):
    return int(Path(f"/proc/{pid}/status").read_text().partition(f"{name}:")[2].split()[0])


def private_kib(pid):
    return status_kib(pid, "RssAnon")


def peak_kib(pid):
    return status_kib(pid, "VmHWM")
