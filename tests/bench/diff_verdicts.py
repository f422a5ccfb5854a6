"""How often "diff --fail-over 10%" fails a slowdown of 20%, and how often it passes equal code, alone
and beside a noisy neighbour, for sides that were recorded together and for those minutes apart.

Each side is about two seconds of PHP-Parser, CommonMark or Twig at 1 ms. The slowdown computes or waits, in one function
or spread over 40. A neighbour is one busy PHP process for each core. Each recording is in several pairs, so the pairs are
not independent.
"""

import argparse
import contextlib
import itertools
import json
import os
import random
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from figures import print_table
from harness.programs import HOTFRAME, PHP, ROOT, hotframe

PROGRAM = ROOT / "tests/workloads/regression.php"
# The library, its rounds for about two seconds, and how they are run.
WORKLOADS = [("php-parser", 40, "script"), ("commonmark", 150, "requests"), ("twig", 1000, "waits")]
# The share, the number of functions, and what they do.
EQUAL = ("0", "1", "compute")
SLOWDOWNS = [("0.2", functions, how) for how in ("compute", "wait") for functions in ("1", "40")]
PLACES = ["alone", "neighbour"]
SETTINGS = ["Alone", "A neighbour on one side", "A neighbour on both sides", "Minutes apart"]
Pair = tuple[Path, Path]


@contextlib.contextmanager
def neighbours(count: int) -> Iterator[None]:
    """PHP that wants cores, caches and memory all the time."""
    command = [PHP, PROGRAM, "php-parser", "1000000", "script", *EQUAL]
    processes = [subprocess.Popen(command) for _ in range(count)]
    try:
        yield
    finally:
        for process in processes:
            process.kill()
            process.wait()


def record_run(folder: Path, run: int, places: list[str]) -> None:
    """The kinds take turns, so that none has the better half of the machine's day."""
    kinds = [EQUAL, *SLOWDOWNS[:2], EQUAL, *SLOWDOWNS[2:]]
    for (library, rounds, mode), place in itertools.product(WORKLOADS, places):
        with neighbours(len(os.sched_getaffinity(0)) if place == "neighbour" else 0):
            for turn, kind in enumerate(kinds):
                file = folder / "_".join([library, place, *kind, f"{run}-{turn}"])
                if not file.exists():
                    hotframe("record", "-o", file, "--", PHP, PROGRAM, library, rounds, mode, *kind)


def setting_of(base: Path, new: Path) -> str:
    if abs(base.stat().st_mtime - new.stat().st_mtime) > 60:
        return SETTINGS[-1]
    return SETTINGS[(base.name + new.name).count("neighbour")]


def pairs_of(folder: Path, library: str, kind: tuple[str, ...], setting: str, most: int) -> list[Pair]:
    def files(kind: tuple[str, ...]) -> list[Path]:
        return sorted(folder.glob("_".join([library, "*", *kind, "*"])))

    pairs = [
        (base, new)
        for base, new in itertools.product(files(EQUAL), files(kind))
        if base != new and setting_of(base, new) == setting
    ]
    return random.Random(1).sample(pairs, min(most, len(pairs)))


def judge(pair: Pair) -> dict:
    result = subprocess.run([HOTFRAME, "diff", *pair, "--fail-over", "10%", "--json"], capture_output=True)
    answer = json.loads(result.stdout)
    assert result.returncode == {"passed": 0, "undecided": 1, "failed": 3}[answer["gate"]], result.stderr
    return answer


def verdicts(answers: list[dict]) -> str:
    gates = Counter(answer["gate"] for answer in answers)
    return " / ".join(str(gates[gate]) for gate in ("failed", "undecided", "passed"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=6, help="each makes 18 recordings in each place")
    parser.add_argument("--place", choices=PLACES, help="record only there")
    parser.add_argument("--pairs", type=int, default=100, help="at most, for a workload in a row")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep and reuse the recordings")
    arguments = parser.parse_args()

    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        for run in range(arguments.runs):
            record_run(folder, run, [arguments.place] if arguments.place else PLACES)
        named = []
        for setting in SETTINGS:
            rows.append([setting])
            for kind in [EQUAL, *SLOWDOWNS]:
                pairs = [pairs_of(folder, library, kind, setting, arguments.pairs) for library, *_ in WORKLOADS]
                answers = [judge(pair) for pair in itertools.chain(*pairs)]
                rows[-1].append(verdicts(answers))
                if kind != EQUAL and kind[1] == "1":
                    named += [[row["name"] for row in answer["rows"][:1]] == ["slowdown0"] for answer in answers]
    kinds = [f"20%, {how}, in {functions}" for _, functions, how in SLOWDOWNS]
    print_table(["Failed / undecided / passed", "Equal code", *kinds], rows)
    print(f"A slowdown in one function was the first row in {sum(named)} of {len(named)} pairs.")


if __name__ == "__main__":
    main()
