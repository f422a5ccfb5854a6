"""How closely each sampler agrees with an exact one in the same process, on real libraries.

An exact sampler is a wall-clock signal on PHP's thread, which finds the line by unwinding to the interpreter's register.
The overlap of two profiles is the sum, over functions, stacks or lines, of the smaller of the two shares. The ceiling is
the overlap that as many samples of a second exact sampler reach. JIT code has no exact lines, so there each function's
lines are compared with those that it has in the interpreter. A template counts as one line.
"""

import statistics
from collections import Counter

from figures import excimer_name, options, print_table
from harness.engine import LIBRARIES
from harness.overlap import Seen, merged, overlap, overlap_and_ceiling, sample_together

MODES = [("plain", "off"), ("function", "function"), ("tracing", "tracing")]


def lines_within_functions(seen: Seen, interpreted: Seen) -> float:
    """JIT code has no exact reference for lines. So each function's lines are held to those that it has in the
    interpreter, although the JIT makes some of them cheaper than others."""
    ours, theirs = (merged(each.lines, lambda leaf: leaf[0]) for each in (seen, interpreted))
    expected = Counter({leaf: weight / theirs[leaf[0]] * ours[leaf[0]] for leaf, weight in interpreted.lines.items()})
    return overlap(seen.lines, expected)


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("--seconds", type=float, default=6, help="at 1 ms; at 10 ms it is four times as long (6)")
    parser.add_argument("--runs", type=int, default=3, help="whose mean is taken; one alone varies by about 0.01 (3)")
    parser.add_argument("--only", type=int, choices=[1, 10], metavar="MS")
    arguments = parser.parse_args()

    def pair(runs: list[dict[str, Seen]], by: str, sampler: str = "hotframe") -> str:
        figures = [overlap_and_ceiling(seen, by, sampler) for seen in runs]
        return "{:.3f} / {:.3f}".format(*map(statistics.mean, zip(*figures)))

    rows = []
    for milliseconds, seconds in [(1, arguments.seconds), (10, 4 * arguments.seconds)]:
        for library in LIBRARIES if arguments.only in (None, milliseconds) else []:
            by_jit = {jit: [sample_together(library, mode, seconds, 1000 * milliseconds) for _ in range(arguments.runs)] for mode, jit in MODES}
            for jit, runs in by_jit.items():
                if jit == "off":
                    lines = pair(runs, "lines")
                else:
                    overlaps = (lines_within_functions(seen["hotframe"], plain["reference"]) for seen, plain in zip(runs, by_jit["off"]))
                    lines = f"({statistics.mean(overlaps):.2f})"
                rows.append([f"{milliseconds} ms", library, jit, runs[0]["hotframe"].samples, pair(runs, "functions"), pair(runs, "stacks"), lines])

    print("Overlap with the reference / the ceiling\n")
    print_table(["Interval", "Library", "JIT", "Samples", "By function", "By stack", "By line"], rows)

    # Apart, since beside it the agent leaves the interrupt flag alone.
    rows = []
    for library in LIBRARIES if arguments.only is None else []:
        runs = [sample_together(library, mode, arguments.seconds / 2, 1000, arguments.excimer) for mode in ("plain", "tracing")]
        rows.append([library, *(pair([seen], "functions", "Excimer") for seen in runs)])
    print_table([f"{excimer_name(arguments.excimer)} at 1 ms, by function", "JIT off", "Tracing"], rows)


if __name__ == "__main__":
    main()
