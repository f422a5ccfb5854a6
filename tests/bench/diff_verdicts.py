"""How often diff cries wolf on two runs of the same code, and how often it ranks first a function
that grew from 5% to 8% of the total."""

import argparse
import itertools
import json
import statistics
import subprocess
import tempfile
from pathlib import Path

from figures import print_table
from harness.programs import HOTFRAME, PHP, ROOT, hotframe, hotframe_json

PROGRAM = ROOT / "tests/workloads/regression.php"
CASES = [("php-parser", "script"), ("commonmark", "requests"), ("twig", "bursts")]
SAMPLES = 5000
INTERVAL_US = 200
BURST = 100  # times the turns of the function at 5%, in one request of twenty


def record(output: Path, library: str, mode: str, rounds: float, turns: float, burst: float) -> None:
    command = [PHP, PROGRAM, library, round(rounds), round(turns), mode, round(burst)]
    hotframe("record", "-o", output, "--interval", f"{INTERVAL_US}us", "--", *command)


def record_runs(folder: Path, library: str, mode: str, runs: int) -> None:
    rounds, turns = 20.0, 30000.0
    for _ in range(3):
        record(folder / "trial", library, mode, rounds, turns, BURST * turns)
        samples, share = describe([folder / "trial"])
        rounds *= SAMPLES / samples
        turns *= (5 / 95) / (share / (1 - share))
    # The two kinds take turns, so that neither has the better half of the machine's day.
    for run, percent in itertools.product(range(runs), (5, 8)):
        growth = percent / (100 - percent) / (5 / 95)
        record(folder / f"{percent}-{run}", library, mode, rounds, turns * growth, BURST * turns)


def diff(base: Path, new: Path) -> dict:
    command = [HOTFRAME, "diff", base, new, "--fail-over", "5%", "--json"]
    return json.loads(subprocess.run(command, capture_output=True).stdout)


def describe(files: list[Path]) -> tuple[float, float]:
    """The median number of samples on a CPU, and the median share of the function."""
    answers = [hotframe_json("top", "-i", file, "-n", "0", "--time", "cpu") for file in files]
    shares = [
        row["self_seconds"] / answer["total_seconds"]
        for answer in answers
        for row in answer["rows"]
        if row["name"] == "grown"
    ]
    return statistics.median(a["samples"] for a in answers), statistics.median(shares)


def judge(folder: Path) -> list[str]:
    before, after = sorted(folder.glob("5-*")), sorted(folder.glob("8-*"))
    same = [diff(*pair) for runs in (before, after) for pair in itertools.combinations(runs, 2)]
    grown = [diff(*pair) for pair in itertools.product(before, after)]
    first = [[(row["name"], row["verdict"]) for row in answer["rows"][:1]] for answer in grown]
    (samples, share_before), (_, share_after) = describe(before), describe(after)
    speeds = [answer["speed"] for answer in same]

    def rate(count: int, answers: list) -> str:
        return f"{count} of {len(answers)} ({count / len(answers):.0%})"

    return [
        f"{samples:.0f}",
        f"{share_before:.1%} to {share_after:.1%}",
        f"{min(speeds):.2f} to {max(speeds):.2f}",
        rate(sum(bool(answer["rows"]) for answer in same), same),
        rate(sum(answer["failed"] for answer in same), same),
        rate(first.count([("grown", "slower")]), grown),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=10, help="of each kind; each is in many pairs")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep and reuse the recordings")
    arguments = parser.parse_args()

    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        for library, mode in CASES:
            folder = (arguments.keep or Path(scratch)) / library
            if not folder.exists():
                folder.mkdir(parents=True)
                record_runs(folder, library, mode, arguments.runs)
            rows.append([f"{library}, {mode}", *judge(folder)])
    headings = ["Workload", "Samples", "Growth", "Machine speed", "Same code: any change"]
    print_table([*headings, "Same code: gate fails", "Grown function first"], rows)


if __name__ == "__main__":
    main()
