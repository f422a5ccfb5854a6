"""Symfony's routes, commands and messages, and Twig's templates."""

import subprocess

import pytest
from sites import NO_TICKS, Site, Visit, copied, functions, outcomes, seconds_in, wait_until_idle

from harness import Daemon
from harness.engine import MODES

VISITS = [
    Visit("/loaves/rye", "loaf_show"),
    Visit("/staff/monday", "staff_rota", 403),
    Visit("/node/first", "/node/{node}"),
    Visit("/nowhere", "[not found]", 404),
]


@pytest.fixture(scope="module")
def bakery(tmp_path_factory: pytest.TempPathFactory) -> Site:
    root = copied("symfony", tmp_path_factory.mktemp("symfony"))
    return Site(root, root / "public", ["intl"])


@pytest.mark.parametrize("mode", MODES)
def test_a_request_without_a_tick_has_its_route(bakery: Site, daemon: Daemon, mode: str) -> None:
    bakery.visit(daemon, mode, NO_TICKS, VISITS)


def test_a_500_shows_the_exception_that_the_kernel_caught(bakery: Site, daemon: Daemon) -> None:
    bakery.visit(daemon, "opcache", NO_TICKS, [Visit("/fire", "oven_fire", 500)])
    [request] = daemon.query("requests", "--status", "5xx")["rows"]
    assert request["error"]["name"] == "DomainException"
    assert "'smoke'" in (bakery.documents / "index.php").read_text().splitlines()[request["error"]["line"] - 1]


@pytest.mark.parametrize("mode", MODES)
def test_twig_frames_have_their_templates_names_and_lines(bakery: Site, daemon: Daemon, mode: str) -> None:
    cached, evaluated = Visit("/loaves/rye", "loaf_show"), Visit("/preview/rye", "loaf_preview")
    bakery.visit(daemon, mode, "1ms", [cached, evaluated] * 3)
    found = functions(daemon)
    assert found["loaf.html.twig"]["file"] == "templates/loaf.html.twig"
    assert not [name for name in found if "__TwigTemplate" in name]
    for route in [cached.route, evaluated.route]:
        assert bakery.lines_calling(daemon, "loaf.html.twig", "knead", "--route", route) == {
            1: "{% extends 'base.html.twig' %}",
            7: "<p>{{ loaf|knead }}</p>",
            8: "{% include 'parts/price.html.twig' %}",
        }
    assert bakery.lines_calling(daemon, "parts/price.html.twig", "knead").keys() == {2}


def test_a_request_that_is_stuck_and_killed_has_its_route(bakery: Site, daemon: Daemon) -> None:
    assert bakery.route_when_killed(daemon, "/stuck/here") == "oven_wait"


def test_a_command_has_its_full_name_and_an_unknown_one_has_none(bakery: Site, daemon: Daemon) -> None:
    for words, status in [("secret", 1), ("o:h", 0), ("oven:burn", 1)]:
        command = bakery.php("plain", "bin/console", words)
        assert subprocess.run(command, env=daemon.env(NO_TICKS), capture_output=True).returncode == status
    assert outcomes(daemon, 2) == {"oven:heat": (1, 0), "oven:burn": (1, 1)}


@pytest.mark.parametrize("mode", MODES)
def test_messages_have_their_classes_and_outcomes_and_waits_are_idle(bakery: Site, daemon: Daemon, mode: str) -> None:
    command = bakery.php(mode, "bin/console", "messenger:consume", "lines", "--limit=5", "--sleep=0.2", "--quiet")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, env=daemon.env(), text=True, bufsize=1, **pipes) as worker:
        worker.stdin.write("Burn Bake Rescue\n\n")
        # The last of them has to be counted while the worker waits for more.
        assert outcomes(daemon, 3) == {r"Bakery\Burn": (1, 1), r"Bakery\Bake": (1, 0), r"Bakery\Rescue": (1, 0)}
        wait_until_idle(daemon, worker.pid)
        output, _ = worker.communicate("Unheard\nBake\n")
    assert (worker.returncode, output.split()) == (0, ["failed", "done", "done", "failed", "done"])
    later = outcomes(daemon, 5)
    assert (len(later), later[r"Bakery\Unheard"], later[r"Bakery\Bake"]) == (4, (1, 1), (2, 0))
    assert r"Bakery\bake" in functions(daemon, "--route", r"Bakery\Bake")
    assert seconds_in(daemon, "^(usleep|fgets)$") < 0.1
