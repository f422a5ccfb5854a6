"""How closely each sampler agrees with an exact one in the same process, on real libraries."""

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
    parser.add_argument("--only", type=int, choices=[1, 10], metavar="MS")
    arguments = parser.parse_args()

    def pair(figures: tuple[float, float]) -> str:
        return "{:.3f} / {:.3f}".format(*figures)

    rows = []
    for milliseconds, seconds in [(1, arguments.seconds), (10, 4 * arguments.seconds)]:
        for library in LIBRARIES if arguments.only in (None, milliseconds) else []:
            runs = {jit: sample_together(library, mode, seconds, 1000 * milliseconds) for mode, jit in MODES}
            for jit, seen in runs.items():
                if jit == "off":
                    lines = pair(overlap_and_ceiling(seen, "lines"))
                else:
                    lines = f"({lines_within_functions(seen['hotframe'], runs['off']['reference']):.2f})"
                ours = [pair(overlap_and_ceiling(seen, by)) for by in ("functions", "stacks")]
                rows.append([f"{milliseconds} ms", library, jit, seen["hotframe"].samples, *ours, lines])

    print("Overlap with the reference / the ceiling\n")
    print_table(["Interval", "Library", "JIT", "Samples", "By function", "By stack", "By line"], rows)

    # Apart, since beside it the agent leaves the interrupt flag alone.
    rows = []
    for library in LIBRARIES if arguments.only is None else []:
        runs = [sample_together(library, mode, arguments.seconds / 2, 1000, arguments.excimer) for mode in ("plain", "tracing")]
        rows.append([library, *(pair(overlap_and_ceiling(seen, "functions", "Excimer")) for seen in runs)])
    print_table([f"{excimer_name(arguments.excimer)} at 1 ms, by function", "JIT off", "Tracing"], rows)


if __name__ == "__main__":
    main()
