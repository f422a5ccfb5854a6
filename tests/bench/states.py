"""Each state's share as sampled at 1 ms, beside the kernel's own count."""

import json
import subprocess
import tempfile
from pathlib import Path

from figures import options, print_table
from harness.engine import ONE_CORE, Recording, php_in
from harness.programs import ROOT


def phases(compute: float, sleep: float, seconds: int = 3) -> list[str]:
    return php_in("plain", ROOT / "tests/e2e/agent/programs/phases.php", compute, sleep, seconds)


def measure(command: list[str]) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        recording = Recording(Path(folder), command)
        top, kernel = recording.query("top"), json.loads(recording.output)
    kernel["blocked"] = max(0, kernel["wall"] - kernel["cpu"] - kernel["runnable"])
    return [
        f"{100 * top[f'{state}_seconds'] / top['total_seconds']:.1f} / {100 * kernel[state] / kernel['wall']:.1f}"
        for state in ("cpu", "blocked", "runnable")
    ]


def main() -> None:
    options(__doc__).parse_args()
    rows = []
    for compute, sleep in [(5, 5), (5, 15), (0.3, 0.3)]:
        for cores, prefix in [("free", []), ("one", ONE_CORE)]:
            title = f"{compute} ms computing, {sleep} ms asleep"
            rows.append([title, cores, *measure([*prefix, *phases(compute, sleep)])])
    with subprocess.Popen([*ONE_CORE, *phases(100, 0, 4)], stdout=subprocess.DEVNULL):
        rows.append(["a loop beside another", "one", *measure([*ONE_CORE, *phases(100, 0)])])
    print("Per cent, sampled / counted\n")
    print_table(["Program", "Cores", "`cpu`", "`blocked`", "`runnable`"], rows)


if __name__ == "__main__":
    main()
