"""Whose code is whose in a stand-in for Drupal. Its routes are in test_symfony.py."""

from pathlib import Path

from sites import NO_TICKS, Site, Visit, copied

from harness import Daemon


def test_only_a_modules_code_and_templates_are_the_callers_of_queries(tmp_path: Path, daemon: Daemon) -> None:
    root = copied("drupal", tmp_path)
    Site(root, root, ["pdo", "pdo_sqlite"]).visit(daemon, "opcache", NO_TICKS, [Visit("/", "/")])
    callers = {row["name"].split()[-1]: row.get("caller") for row in daemon.query("calls")["rows"]}
    assert {name: caller and (caller["file"], caller["line"]) for name, caller in callers.items()} == {
        "[connect]": None,
        "by_core": None,
        "by_core_theme": None,
        "by_module": ("modules/custom/harbour/harbour.module", 5),
        "by_template": ("modules/custom/harbour/berth.html.twig", 2),
    }
