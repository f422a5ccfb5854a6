"""What the benchmarks share: their options, and how they print figures."""

import argparse
import math
import os
import statistics
import subprocess
from collections.abc import Sequence
from pathlib import Path

from harness.memory import peak_kib
from harness.programs import PHP


def options(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "--excimer",
        default=os.environ.get("HOTFRAME_EXCIMER") or "excimer",
        metavar="FILE",
        help="an excimer.so other than Debian's (HOTFRAME_EXCIMER)",
    )
    return parser


def excimer_name(extension: str) -> str:
    command = [PHP, "-n", f"-dextension={extension}", "-r", "echo phpversion('excimer');"]
    return "Excimer " + subprocess.check_output(command, text=True)


def cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def peak_mib(pid: int) -> float:
    return peak_kib(pid) / 1024


def median_and_range(values: Sequence[float], digits: int = 1) -> str:
    """The range is a confidence interval for the median, whatever the distribution: the narrowest
    pair of values around it that has 93% or more. Five values are the fewest that give one."""
    ordered, count = sorted(values), len(values)

    def confidence(cut: int) -> float:
        return 1 - 2 * sum(math.comb(count, below) for below in range(cut + 1)) / 2**count

    cut = max((cut for cut in range(count // 2) if confidence(cut) >= 0.93), default=0)
    low, middle, high = ordered[cut], statistics.median(ordered), ordered[-1 - cut]
    return f"{middle:,.{digits}f} ({low:,.{digits}f} to {high:,.{digits}f})"


def middle_of(values: Sequence[float]) -> list[float]:
    """Leaves out the highest and the lowest fifth, which other guests of the machine cause."""
    cut = len(values) // 5
    return sorted(values)[cut : len(values) - cut]


def trimmed_mean(values: Sequence[float]) -> float:
    return statistics.mean(middle_of(values))


def mean_and_margin(values: Sequence[float], digits: int = 1) -> str:
    """The trimmed mean, and two standard errors from the winsorised variance."""
    kept = middle_of(values)
    winsorised = [min(max(value, kept[0]), kept[-1]) for value in values]
    margin = 2 * statistics.stdev(winsorised) * len(values) ** 0.5 / len(kept)
    return f"{statistics.mean(kept):.{digits}f} ± {margin:.{digits}f}"


def print_table(headings: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    for row in [headings, ["---"] * len(headings), *rows]:
        print("| " + " | ".join(map(str, row)) + " |")
    print(flush=True)
