"""Runs the programs with a cap on memory and on CPU time, which a busy machine does not use up."""

import os
import resource
import subprocess
import tempfile
from dataclasses import dataclass

import pytest
from harness.memory import peak_kib
from harness.programs import HOTFRAME

KIB, MIB, GIB = 1 << 10, 1 << 20, 1 << 30

large = pytest.mark.skipif(
    not os.environ.get("HOTFRAME_LARGE"), reason="it takes gigabytes: set HOTFRAME_LARGE=1"
)


@dataclass
class Outcome:
    status: int
    output: str  # its first mebibyte
    errors: str
    cpu_seconds: float
    peak_bytes: int


def capped(*arguments, memory=256 * MIB, seconds=20):
    """Runs the command. It must end by itself, and not for lack of memory."""
    # This process is large at times, and a child's peak would start from that.
    with tempfile.TemporaryFile() as output, tempfile.NamedTemporaryFile("r") as costs:
        command = ["prlimit", f"--data={memory}", f"--cpu={seconds}", "--core=0"]
        command += ["time", "-f", "%U %S %M", "-o", costs.name, HOTFRAME, *map(str, arguments)]
        result = subprocess.run(command, stdout=output, stderr=subprocess.PIPE, text=True, timeout=900)
        user, system, peak = costs.read().split()[-3:]
        output.seek(0)
        text = output.read(MIB).decode(errors="replace")
    outcome = Outcome(result.returncode, text, result.stderr, float(user) + float(system), int(peak) * KIB)
    print(f"{arguments[0]}: status {outcome.status}, {outcome.cpu_seconds:.2f} s, {outcome.peak_bytes // MIB} MiB")
    assert outcome.status < 128, f"crashed, or ran out of time: {outcome.errors}"
    assert "bad_alloc" not in outcome.errors and "out of memory" not in outcome.errors
    return outcome


def answered(*arguments, **caps):
    outcome = capped(*arguments, **caps)
    assert outcome.status == 0, outcome.errors
    return outcome


def refusal(*arguments, **caps):
    outcome = capped(*arguments, **caps)
    assert outcome.status != 0
    return outcome.errors


def cap_daemon(daemon, memory=512 * MIB, seconds=60):
    """Its threads' stacks count, although they are hardly touched."""
    resource.prlimit(daemon.process.pid, resource.RLIMIT_DATA, (memory, memory))
    resource.prlimit(daemon.process.pid, resource.RLIMIT_CPU, (seconds, seconds))
    return daemon


def with_memory(size):
    return pytest.mark.parametrize("daemon", [size], indirect=True, ids=[f"{size // MIB} MiB"])


def peak_of(daemon):
    return peak_kib(daemon.process.pid) * KIB
