"""What a profiler adds to PHP-FPM's requests: hotframe with its daemon, and Excimer with its export.

The requests are empty, then take 5 ms, and then go to MediaWiki, WordPress and Laravel. With --root they go to your
application instead.
A worker can be lucky in its memory for life, so FPM is restarted often, and margins count only restarts as independent.

A figure is the mean over the restarts, without the highest and the lowest fifth. Excimer is started for each request, and
its log is appended to a file. Debian's Excimer 1.0.4 is used unless HOTFRAME_EXCIMER names another. For empty and short
requests PHP is pinned to a core, since waking the client would otherwise cost more than a profiler. That favours Excimer,
whose threads inherit the core.
"""

import argparse
import contextlib
import statistics
import subprocess
import tempfile
from pathlib import Path

from figures import excimer_name, mean_and_margin, options, print_table, trimmed_mean
from harness import PHP, Daemon, fastcgi
from harness.application import Application, add_application_options, own_application
from harness.memory import private_kib
from request.applications import APPLICATIONS, requests_to
from request.parts import Beside, beside_php
from request.pools import OFF, Profiler, Workload, add_restarts_option, start_workers
from request.race import on_php
from request.turns import Turns, take_turns

HERE = Path(__file__).parent
AGAIN = Profiler("Agent off, again")
IDLE_THREAD = Profiler("No profiler, but an idle thread", idle_thread=True)
UNLOADED = Profiler("Agent not loaded", extension="none")
# On a quiet daemon, compaction comes round this often.
DAEMON_SECONDS = 20


def print_whole(turns: dict[Profiler, Turns], profilers: list[Profiler], beside: dict[Profiler, Beside]) -> None:
    rows = []
    for profiler in profilers:
        daemon = beside[profiler].daemon if profiler in beside else 0
        shares, added = [], []
        for ours, base in zip(turns[profiler].microseconds, turns[profiler.baseline].microseconds):
            shares.append(trimmed_mean([100 * (each / of - 1) for each, of in zip(ours, base)]) + daemon)
            added.append(shares[-1] * statistics.mean(base) / 100)
        pairs = zip(turns[profiler].beside_microseconds, turns[OFF].microseconds)
        threads = [100 * each / statistics.mean(base) for each, base in pairs]
        figures = [mean_and_margin(added), mean_and_margin(shares), mean_and_margin(threads, 2)]
        rows.append([profiler, *figures, turns[profiler].added_kib, turns[profiler].differing])
    costs = ["Added µs", "Added %", "In other threads, %"]
    print_table(["From end to end", *costs, "Private KiB", "Responses that differ"], rows)


def print_parts(beside: dict[Profiler, Beside], php: dict[Profiler, list[float]]) -> None:
    rows = []
    for profiler, own in php.items():
        rest = beside.get(profiler, beside[OFF])
        sums = [each + rest.threads + rest.daemon for each in own]
        added = [f"{ours - base:.1f}" for ours, base in zip(rest.counts, beside[OFF].counts)] or [""] * 3
        rows.append([profiler, mean_and_margin(own, 2), f"{rest.threads:.2f}", f"{rest.daemon:.2f}", mean_and_margin(sums, 2), *added])
    counts = ["System calls", "Switches", "Signals"]
    print_table(["In parts: %, and for a request", "PHP's thread", "Other threads", "The daemon", "Sum", *counts], rows)


def compare(workload: Workload, arguments: argparse.Namespace) -> None:
    excimer, real = excimer_name(workload.excimer), not workload.tiny
    full = not arguments.brief
    with contextlib.ExitStack() as stack:
        sampling = []
        for milliseconds in (10, 1) if full else (10,):
            sampling.append(Profiler("hotframe", milliseconds, stack.enter_context(Daemon())))
            sampling.append(Profiler(excimer, milliseconds, extension="excimer"))
        if real and full:
            sampling.append(Profiler("hotframe", 10, stack.enter_context(Daemon()), native=True))
        profilers = [UNLOADED] * full + [AGAIN, IDLE_THREAD, *sampling]
        turns = take_turns(workload, profilers, arguments.restarts, arguments.rounds or (6 if real else 10))
        # The minute takes in one roll-up too.
        seconds = {each: arguments.seconds if each.daemon else 2 for each in [OFF, *sampling]}
        seconds |= {sampling[0]: 60} if real and full else {}
        beside = {each: beside_php(workload, each, length) for each, length in seconds.items()}
        php = on_php(workload, [AGAIN, *sampling], arguments.restarts, 3 if real else 10)

    base = sum(turns[OFF].microseconds, [])
    print(f"{workload.title}: {len(base) * len(workload.turns[0])} for each pool, of {statistics.mean(base):.0f} µs\n")
    print_whole(turns, profilers, beside)
    print_parts(beside, php)


def growth(workload: Workload) -> None:
    script = HERE.parent / "e2e/servers/site/index.php"
    with Daemon() as daemon, start_workers(workload, [Profiler("hotframe", 10, daemon)]) as [worker]:
        sizes = []
        for start in range(0, 120_000, 20_000):
            uris = (f"/item/{n}/word{n}?do=compute&ms=0.05" for n in range(start, start + 20_000))
            worker.serve([fastcgi.encode(script, uri) for uri in uris])
            sizes.append(private_kib(worker.pid))
    print("A worker's private memory, as every request brings a new route\n")
    print_table(["Requests", *range(20_000, 140_000, 20_000)], [["KiB", *sizes]])


def run(arguments: argparse.Namespace, folder: Path) -> None:
    def of_script(title: str, script: Path, uri: str, together: int) -> Workload:
        turn = [fastcgi.encode(script, uri)] * together
        return Workload(title, Application(script.parent, []), [turn], arguments.excimer, folder, tiny=True)

    if own := own_application(arguments):
        compare(Workload.of_application("Requests", own, arguments.excimer, folder), arguments)
        return
    (folder / "empty.php").write_text("<?php ")
    empty = of_script("Empty requests", folder / "empty.php", "/users/42", 500)
    if arguments.only in (None, "empty"):
        compare(empty, arguments)
    if arguments.only in (None, "short"):
        script = HERE / "request/short_request.php"
        rounds = subprocess.check_output([PHP, "-n", script], text=True)
        compare(of_script("Short requests", script, f"/users/42?rounds={rounds}", 10), arguments)
    for name in APPLICATIONS:
        if arguments.only in (None, name):
            with requests_to(name, arguments.excimer, folder) as workload:
                compare(workload, arguments)
    if arguments.only in (None, "growth"):
        growth(empty)


def main() -> None:
    parser = options(__doc__)
    add_application_options(parser)
    add_restarts_option(parser, 16)
    parser.add_argument("--only", choices=["empty", "short", *APPLICATIONS, "growth"])
    parser.add_argument("--brief", action="store_true", help="only at 10 ms")
    parser.add_argument("--rounds", type=int, help="of turns after each restart (6, and 10 for tiny requests)")
    parser.add_argument("--seconds", type=float, default=DAEMON_SECONDS, help="for which the daemon is timed (20)")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        run(arguments, Path(folder))


if __name__ == "__main__":
    main()
