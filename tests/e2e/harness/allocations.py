"""Compares the agent's allocation samples with a count of every allocation."""

import json
import random
import subprocess
import tempfile
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from harness.engine import WORKLOADS, Recording, Stacks, php_in
from harness.overlap import with_common_names
from harness.programs import BUILD

COUNTER = f"-dextension={BUILD}/lib/every_allocation.so"


class Compared(NamedTuple):
    exact: Stacks
    sampled: Stacks
    ideal: Stacks  # as many samples, drawn from the exact bytes
    samples: int


def compare_allocations(library: str, mode: str, rounds: int, counted_rounds: int = 3) -> Compared:
    """The rounds are all alike, so the slow count needs only a few."""
    script = WORKLOADS / "count_allocations.php"
    with tempfile.TemporaryDirectory() as name:
        counts = Path(name, "counts")
        templates = json.loads(subprocess.check_output(php_in(mode, COUNTER, script, library, counted_rounds, counts)))
        exact: Stacks = Counter()
        for line in counts.read_text().splitlines():
            size, _blocks, stack = line.split(" ", 2)
            exact[tuple(reversed(stack.split(";")[:-1]))] += int(size) * rounds // counted_rounds
        exact = with_common_names(exact, templates)

        recording = Recording(Path(name), php_in(mode, script, library, rounds), "10ms", PERF_ROOT="/", PERF_MEMORY="on")
        measured = ["--measure", "allocated", "--label", "phase=measured"]
        samples = recording.query("top", *measured)["samples"]
        ideal = Counter(random.Random(1).choices(list(exact), list(exact.values()), k=samples))
        return Compared(exact, with_common_names(recording.stacks(*measured), {}), ideal, samples)
