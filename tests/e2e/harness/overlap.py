"""Compares samplers that ran in one process with the exact reference sampler."""

import json
import random
import re
import statistics
import tempfile
from collections import Counter
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from pathlib import Path

from harness.engine import WORKLOADS, Recording, Stacks, parse_folded, php_in
from harness.programs import BUILD


@dataclass
class Seen:
    """What one sampler saw."""

    stacks: Stacks
    lines: Counter[tuple[str, int]]  # the innermost of PHP code
    samples: int

    @property
    def functions(self) -> Counter[str]:
        return merged(self.stacks, lambda stack: stack[-1:])


def merged(weights: Counter, key: Callable[..., Hashable]) -> Counter:
    sums: Counter = Counter()
    for each, weight in weights.items():
        sums[key(each)] += weight
    return sums


def read_reference(path: Path) -> Seen:
    samples = [line.split(" ", 1) for line in path.read_text().splitlines()]
    stacks = Counter(tuple(reversed(names.split(";")[1:-1])) for _, names in samples)
    return Seen(stacks, Counter((names.partition(";")[0], int(line)) for line, names in samples), len(samples))


def read_excimer(path: Path) -> Seen:
    stacks = parse_folded(re.sub(r"\{closure:([^;]*)\((\d+)\)\}", r"{closure:\1:\2}", path.read_text()))
    return Seen(stacks, Counter(), stacks.total())


def read_recording(recording: Recording) -> Seen:
    measured = ["--label", "phase=measured", "--time", "cpu"]
    top = recording.query("top", "--by", "line", "-n", "0", *measured)
    lines: Counter[tuple[str, int]] = Counter()
    for row in top["rows"]:
        lines[row["name"], row.get("line") or 0] += row["self_seconds"]
    return Seen(recording.php_stacks(*measured), lines, top["samples"])


def common_name(frame: str, templates: dict[str, str]) -> str:
    """The other samplers neither tell the closures of one line apart, nor know a template's name."""
    frame = re.sub(r"#\d+\}", "}", frame)
    return next((name for compiled, name in templates.items() if compiled in frame), frame)


def with_common_names(stacks: Stacks, templates: dict[str, str]) -> Stacks:
    return merged(stacks, lambda stack: tuple(common_name(frame, templates) for frame in stack))


def in_common_terms(seen: Seen, templates: dict[str, str]) -> Seen:
    def line_of(leaf: tuple[str, int]) -> tuple[str, int]:
        name = common_name(leaf[0], templates)
        return name, 0 if name in templates.values() else leaf[1]

    return Seen(with_common_names(seen.stacks, templates), merged(seen.lines, line_of), seen.samples)


def sample_together(
    library: str, mode: str, seconds: float, microseconds: int, excimer: str | None = None, **env: str
) -> dict[str, Seen]:
    """By the sampler's name. The references take at least a sample a millisecond."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        extensions = [BUILD / "lib/reference.so", *([excimer] if excimer else [])]
        command = php_in(
            mode,
            *(f"-dextension={extension}" for extension in extensions),
            *(WORKLOADS / "compare_samplers.php", library, seconds, microseconds, folder),
        )
        recording = Recording(folder, command, f"{microseconds}us", PERF_ROOT="/", PERF_BUDGET="off", **env)
        templates = json.loads((folder / "templates").read_text())
        seen = {
            "reference": read_reference(folder / "reference"),
            "second reference": read_reference(folder / "second-reference"),
            "hotframe": read_recording(recording),
            **({"Excimer": read_excimer(folder / "excimer")} if excimer else {}),
        }
        return {sampler: in_common_terms(each, templates) for sampler, each in seen.items()}


def overlap(first: Counter, second: Counter, frames: int | None = None) -> float:
    """The sum of the smaller of each two shares. Stacks are first cut to their last `frames`."""

    def shares(weights: Counter) -> Counter:
        cut, total = merged(weights, lambda each: each[-frames:] if frames else each), weights.total()
        return Counter({each: weight / total for each, weight in cut.items()})

    return (shares(first) & shares(second)).total()


def overlap_and_ceiling(seen: dict[str, Seen], by: str, sampler: str = "hotframe") -> tuple[float, float]:
    """`by` is functions, stacks or lines. The ceiling is what as many of the second reference's samples reach."""
    reference, second = getattr(seen["reference"], by), list(getattr(seen["second reference"], by).elements())
    chance, count = random.Random(1), min(seen[sampler].samples, len(second))
    ceiling = statistics.mean(overlap(Counter(chance.sample(second, count)), reference) for _ in range(5))
    return overlap(getattr(seen[sampler], by), reference), ceiling
