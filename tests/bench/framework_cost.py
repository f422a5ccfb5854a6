"""Counts the instructions that the agent adds to PHP's thread in a WordPress and a Laravel request."""

import argparse
import re
import statistics
import tempfile
from pathlib import Path

from frameworks.sites import Site, Visit, make_laravel, make_wordpress
from harness import EXTENSION, Daemon, fpm
from harness.databases import MariaDb

WARM_UP = 4


def instructions(site: Site, uris: list[str], extension: Path | None, arguments: argparse.Namespace) -> list[float]:
    """The mean for each URI."""
    with Daemon() as daemon:
        counted = ["valgrind", "-q", "--tool=callgrind", "--separate-threads=yes", "--dump-before=php_request_startup"]
        counted += [f"--callgrind-out-file={daemon.folder}/counts.%p"]
        ini = [*site.ini("opcache"), "opcache.validate_timestamps=0", *([f"extension={extension}"] if extension else [])]
        env = daemon.env(arguments.interval, PERF_BUDGET="off", **site.env)
        each = WARM_UP + arguments.requests
        with fpm.Fpm(daemon.folder / "fpm", ini, env, {"www": "clear_env = no"}, under=counted) as server:
            # A request's count is written as the next one starts.
            for uri in [uri for uri in uris for _ in range(each)] + uris[:1]:
                site.answer(server, Visit(uri, ""))
            [worker] = server.workers()
        dumps = [daemon.folder / f"counts.{worker}.{2 + index}-01" for index in range(each * len(uris))]
        counts = [int(re.findall(r"^totals: (\d+)", dump.read_text(), re.MULTILINE)[0]) for dump in dumps]
    return [statistics.mean(counts[start + WARM_UP : start + each]) for start in range(0, len(counts), each)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--before", type=Path, metavar="FILE", help="another hotframe.so to compare with, and not none")
    parser.add_argument("--requests", type=int, default=5, help="for each page (5)")
    parser.add_argument("--interval", default="1m", help="Callgrind slows PHP so much that 500ms stands for 10 ms (1m)")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, MariaDb(database="club") as database:
        applications = {
            "WordPress": (make_wordpress(Path(folder, "wordpress"), database.socket), ["/boathouse/", "/"]),
            "Laravel": (make_laravel(Path(folder, "laravel")), ["/", "/books"]),
        }
        print("| Request | Instructions before | Added | Share |\n| --- | --- | --- | --- |")
        for name, (site, uris) in applications.items():
            before, after = (instructions(site, uris, agent, arguments) for agent in [arguments.before, EXTENSION])
            for uri, old, new in zip(uris, before, after):
                print(f"| {name} `{uri}` | {old:,.0f} | {new - old:,.0f} | {(new - old) / old:.3%} |")


if __name__ == "__main__":
    main()
