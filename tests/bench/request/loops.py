"""Times a program's loops in processes with and without the agent, which take shuffled turns.

The program prints the names of its loops as JSON. For each name that it reads, it prints the nanoseconds of one round.
"""

import contextlib
import json
import random
import statistics
import subprocess
from collections import defaultdict
from pathlib import Path

from figures import mean_and_margin, print_table
from harness import EXTENSION, PHP, Daemon


def time_in_turns(daemon: Daemon, program: Path, extensions: list[str], heading: str) -> None:
    plain = [PHP, "-n", *(f"-dextension={name}" for name in extensions)]
    loaded = [*plain, f"-dextension={EXTENSION}"]
    starts = [(plain, "off"), (loaded, "off"), (loaded, "10ms")]
    order = random.Random(1)
    times = defaultdict(list)
    # New processes get another layout of memory, which alone can change a call by a few per cent.
    for _ in range(10):
        with contextlib.ExitStack() as stack:
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
            phps = [stack.enter_context(subprocess.Popen([*php, program], env=daemon.env(every), **pipes)) for php, every in starts]
            [kinds, *_] = [json.loads(php.stdout.readline()) for php in phps]
            for kind in kinds:
                rounds = defaultdict(list)
                for _ in range(10):
                    for php in order.sample(phps, len(phps)):
                        print(kind, file=php.stdin)
                        rounds[php].append(float(php.stdout.readline()))
                times[kind].append([statistics.median(rounds[php]) for php in phps])
    rows = [
        [kind, f"{statistics.median(run[0] for run in runs):,.0f}"]
        + [mean_and_margin([run[place] - run[0] for run in runs], 0) for place in (1, 2)]
        + [mean_and_margin([100 * (run[2] / run[0] - 1) for run in runs])]
        for kind, runs in times.items()
    ]
    print_table([f"{heading}, ns", "Without the agent", "Added when off", "Added at 10 ms", "%"], rows)
