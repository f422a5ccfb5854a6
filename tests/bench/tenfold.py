"""Each kind of input at a large application's size and at ten times that: CPU time and peak memory."""

import contextlib
import io
import os
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from figures import print_table
from harness import hotframe
from harness.fake_agent import FakeAgent, batch
from harness.programs import ROOT
from limits import inputs
from limits.caps import GIB, MIB, answered, cap_daemon, peak_of

sys.path.append(str(ROOT / "tests/e2e/fleet"))
from fleet_support import Central, forwarded  # noqa: E402

Cost = tuple[float, int]


def command(path: Path, *arguments: object) -> Cost:
    with contextlib.redirect_stdout(io.StringIO()):
        outcome = answered(*arguments, path, memory=GIB, seconds=60)
    return outcome.cpu_seconds, outcome.peak_bytes


def in_daemon(feed: Callable[[Central], None]) -> Cost:
    with Central() as daemon:
        feed(cap_daemon(daemon, memory=GIB))
        daemon.query("top", "--since", "0")
        user, system = Path(f"/proc/{daemon.process.pid}/stat").read_text().split()[13:15]
        return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK"), peak_of(daemon)


def connect_agents(daemon: Central, count: int) -> None:
    """Each sends 2,000 stacks of its own, of functions that all have."""
    functions = [{"name": b"App\\Part::method%d" % i} for i in range(2000)]
    samples = [{"weight_ns": 10**7, "ticks": 1, "stack": i + 1, "context": 1} for i in range(2000)]
    for agent in range(count):
        nodes = [number for i in range(2000) for number in (i // 2, i + 1, agent)]
        FakeAgent(daemon).send(batch=batch(functions=functions, nodes=nodes, samples=samples)).finish()


def segments(count: int) -> list[bytes]:
    return [inputs.zstd(inputs.segment(400, 400, climb=True, sequence=i + 1)) for i in range(count)]


def forward(daemon: Central, count: int) -> None:
    every = segments(count)
    for start in range(0, count, 100):
        assert daemon.post(forwarded(segments=every[start : start + 100])).status == 200


def measure(folder: Path, times: int) -> dict[str, Cost]:
    folded, pprof, recording, perf_map, jitdump = (folder / name for name in "abcde")
    folded.write_bytes(inputs.folded(20_000 * times))
    hotframe("export", "--format", "pprof", "-i", folded, "-o", pprof)
    recording.write_bytes(inputs.recording(*segments(900 * times)))
    perf_map.write_bytes(inputs.perf_map(100_000 * times))
    jitdump.write_bytes(inputs.jitdump(50_000 * times))
    costs = {
        "`top` of 20,000 folded stacks": command(folded, "top", "-i"),
        "`top` of the same as pprof": command(pprof, "top", "-i"),
        "`tree` of those": command(folded, "tree", "-i"),
        "`diff` of those": command(folded, "diff", folded),
    }
    for name in "folded", "pprof", "speedscope", "firefox", "callgrind", "svg":
        costs[f"`export` of those as {name}"] = command(folded, "export", "--format", name, "-i")
    return costs | {
        "`top` of a recording of 900 segments": command(recording, "top", "-i"),
        "`jit list` of a perf map of 100,000 names": command(perf_map, "jit", "list"),
        "`jit list` of a jitdump of 50,000": command(jitdump, "jit", "list"),
        "The daemon, for 30 agents of 2,000 stacks": in_daemon(lambda d: connect_agents(d, 30 * times)),
        "The daemon, for 900 forwarded segments": in_daemon(lambda d: forward(d, 900 * times)),
    }


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        usual, tenfold = measure(Path(folder), 1), measure(Path(folder), 10)
    rows = [[name, *(f"{s:.2f} s, {size // MIB} MiB" for s, size in (usual[name], tenfold[name]))] for name in usual]
    print_table(["Input", "As named", "Ten times that"], rows)


if __name__ == "__main__":
    main()
