"""MediaWiki's routes."""

import pytest
from sites import NO_TICKS, Site, Visit

from harness import Daemon
from harness.engine import MODES
from harness.mediawiki import EXTENSIONS, make_wiki

MAIN_KINDS = [
    Visit("/index.php?title=Main_Page&action=raw", "/index.php?action=raw"),
    Visit("/index.php?title=Special:BlankPage", "Special:Blankpage"),
    Visit("/api.php?action=query&meta=userinfo&format=json", "/api.php?action=query"),
]
OTHER_KINDS = [
    Visit("/index.php?title=Main_Page", "/index.php?action=view"),
    Visit("/index.php?title=Never_written", "[not found]", 404),
    Visit("/index.php?title=Special:MadeUp", "[not found]", 404),
    Visit("/index.php?title=Main_Page&action=madeup", "[not found]", 404),
    Visit("/api.php?action=madeup&format=json", "/api.php"),
]


@pytest.fixture(scope="module")
def wiki(tmp_path_factory: pytest.TempPathFactory) -> Site:
    made = make_wiki(tmp_path_factory.mktemp("mediawiki") / "wiki", with_pages=False)
    return Site(made.root, made.root, EXTENSIONS, dict(pair.split("=", 1) for pair in made.env), made.steady)


@pytest.mark.parametrize("mode", MODES)
def test_a_request_without_a_tick_has_its_route(wiki: Site, daemon: Daemon, mode: str) -> None:
    wiki.visit(daemon, mode, NO_TICKS, MAIN_KINDS + (OTHER_KINDS if mode == "opcache" else []))
