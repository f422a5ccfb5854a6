"""How soon the web page draws 100,000 distinct stacks, beside speedscope, and how long a zoom takes.

Real PHP visits the stacks, which are 32 frames deep on average. Chromium runs without a GPU, which slows speedscope's
WebGL more than our canvas. A zoom is timed from the click until the canvas can be read.
"""

import argparse
import json
import shutil
import statistics
import subprocess
import time
from pathlib import Path

from figures import median_and_range, print_table
from harness import Daemon, php_command, wait_until
from harness.programs import BUILD
from web.serving import web

HERE = Path(__file__).parent
STACKS = 100_000


def prepare(daemon: Daemon, folder: Path) -> None:
    """Profiles real PHP, and keeps the store and the same samples in each tool's format."""
    # A few stacks fall between two ticks.
    command = php_command(HERE / "web/many_stacks.php", int(STACKS * 1.15), ini={"memory_limit": -1})
    env = daemon.env("100us", PERF_BUDGET="off", PERF_ROOT=str(HERE))
    subprocess.run(command, env=env, check=True)
    wait_until(lambda: daemon.query("status")["agents"] == 0)
    folder.mkdir(parents=True, exist_ok=True)
    for name in ("pprof", "speedscope"):
        daemon.run("export", "--format", name, "-o", folder / name)
    stacks = daemon.run("export", "--format", "folded").stdout.splitlines()
    depth = statistics.mean(stack.count(";") + 1 for stack in stacks)
    if len(stacks) < STACKS:
        raise SystemExit(f"only {len(stacks):,} stacks were sampled: is the machine busy?")
    daemon.stop()
    shutil.copytree(daemon.store, folder / "store", dirs_exist_ok=True)
    (folder / "about").write_text(f"{len(stacks):,} distinct stacks, {depth:.0f} frames deep on average")


def measure(daemon: Daemon, folder: Path, runs: int) -> None:
    started = time.perf_counter()
    with web("-i", folder / "pprof") as file_url:
        opening_ms = 1e3 * (time.perf_counter() - started)
        with web("--server", daemon.query_socket) as daemon_url:
            setup = {
                "chromium": shutil.which("chromium"),
                "daemonUrl": daemon_url,
                "fileUrl": file_url,
                "speedscopeFile": str(folder / "speedscope"),
                "runs": runs,
            }
            command = ["node", HERE / "web/measure.mjs", json.dumps(setup)]
            result = json.loads(subprocess.check_output(command))

    versions = ", ".join(f"{name} {version}" for name, version in result["versions"].items())
    print(f"{(folder / 'about').read_text()}; {versions}")
    print(f"hotframe web read the pprof file in {opening_ms:.0f} ms before it printed its address\n")
    rows = [
        [name, "over 30,000" if None in times else median_and_range(times, 0)]
        for name, times in result["first"].items()
    ]
    print_table(["From opening the address", "First flame graph, ms"], rows)
    rows = [
        [name, len(times), median_and_range(times), f"{statistics.quantiles(times, n=20)[-1]:.1f}"]
        for name, times in result["zooms"].items()
    ]
    print_table(["Graph", "Zooms", "Each, ms", "95th percentile"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=5, help="0 only prepares the profile")
    parser.add_argument("--data", type=Path, default=BUILD / "bench-web", help="keeps the profile")
    arguments = parser.parse_args()
    if not (arguments.data / "about").exists():
        with Daemon() as daemon:
            prepare(daemon, arguments.data)
    if arguments.runs > 0:
        daemon = Daemon()
        shutil.copytree(arguments.data / "store", daemon.store)
        with daemon:
            measure(daemon, arguments.data, arguments.runs)


if __name__ == "__main__":
    main()
