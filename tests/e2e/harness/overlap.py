"""Compares samplers that ran in one process with the exact reference sampler."""

import json
import re
import tempfile
from collections import Counter
from pathlib import Path

from harness.engine import WORKLOADS, Recording, Stacks, parse_folded, php_in
from harness.programs import BUILD


def read_reference(path: Path) -> Stacks:
    return Counter(tuple(reversed(line.split(";")[:-1])) for line in path.read_text().splitlines())


def read_excimer(path: Path) -> Stacks:
    return parse_folded(re.sub(r"\{closure:([^;]*)\((\d+)\)\}", r"{closure:\1:\2}", path.read_text()))


def by_line_alone(stacks: Stacks) -> Stacks:
    """The other samplers do not tell the closures of one line apart."""
    merged: Stacks = Counter()
    for stack, weight in stacks.items():
        merged[tuple(re.sub(r"#\d+\}", "}", name) for name in stack)] += weight
    return merged


def by_template(stacks: Stacks, templates: dict[str, str]) -> Stacks:
    """The methods and closures of a compiled template get its name."""

    def name_of(frame: str) -> str:
        return next((name for compiled, name in templates.items() if compiled in frame), frame)

    merged: Stacks = Counter()
    for stack, weight in stacks.items():
        merged[tuple(map(name_of, stack))] += weight
    return merged


def sample_together(
    library: str, mode: str, seconds: float, microseconds: int, excimer: str | None = None, **env: str
) -> dict[str, Stacks]:
    """Each sampler's stacks, by its name."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        extensions = [BUILD / "lib/reference.so", *([excimer] if excimer else [])]
        command = php_in(
            mode,
            *(f"-dextension={extension}" for extension in extensions),
            *(WORKLOADS / "compare_samplers.php", library, seconds, microseconds, folder),
        )
        recording = Recording(folder, command, f"{microseconds}us", PERF_ROOT="/", **env)
        templates = json.loads((folder / "templates").read_text())
        return {
            "reference": by_template(read_reference(folder / "reference"), templates),
            "second reference": by_template(read_reference(folder / "second-reference"), templates),
            "hotframe": by_line_alone(recording.php_stacks("--label", "phase=measured")),
            **({"Excimer": by_template(read_excimer(folder / "excimer"), templates)} if excimer else {}),
        }


def overlap(first: Stacks, second: Stacks, frames: int | None = None) -> float:
    """The sum over stacks, cut to their last `frames`, of the smaller of the two shares."""

    def shares(stacks: Stacks) -> Stacks:
        cut: Stacks = Counter()
        total = stacks.total()
        for stack, weight in stacks.items():
            cut[stack[-frames:] if frames else stack] += weight / total
        return cut

    return (shares(first) & shares(second)).total()
