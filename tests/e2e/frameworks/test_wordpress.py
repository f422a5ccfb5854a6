"""WordPress's routes and hooks."""

import re
from collections.abc import Iterator

import pytest
from sites import NO_TICKS, Site, Visit, callers_of, make_wordpress

from harness import Daemon
from harness.databases import MariaDb
from harness.engine import MODES

AJAX = "/wp-admin/admin-ajax.php"
COACH = {"HTTP_X_COACH": "1"}
MAIN_KINDS = [
    Visit("/boathouse/", "page"),
    Visit("/wp-json/wp/v2/categories/1", "/wp-json/wp/v2/categories/{id}"),
    Visit(f"{AJAX}?action=next_race", f"{AJAX}?action=next_race"),
    Visit("/wp-admin/admin.php?page=races", "/wp-admin/admin.php?page=races", variables=COACH),
    Visit("/nowhere/", "[not found]", 404),
]
OTHER_KINDS = [
    Visit("/", "front-page"),
    Visit("/2020/spring-regatta/", "single"),
    Visit("/boat/kingfisher/", "single-boat"),
    Visit("/boat/", "archive-boat"),
    Visit("/category/uncategorized/", "category"),
    Visit("/tag/eights/", "tag"),
    Visit("/author/coach/", "author"),
    Visit("/2020/", "date"),
    Visit("/?s=secret", "search"),
    Visit("/feed/", "feed"),
    Visit("/robots.txt", "robots"),
    Visit("/wp-sitemap.xml", "sitemap"),
    Visit("/2020/never-rowed/", "[not found]", 404),
    Visit("/2020/spring/", "[not found]", 301),
    Visit("/?rest_route=/wp/v2/tags", "/wp-json/wp/v2/tags"),
    Visit("/wp-json/wp/v2/posts/999", "/wp-json/wp/v2/posts/{id}", 404),
    Visit("/wp-json/made/up", "[not found]", 404),
    Visit(f"{AJAX}?action=made_up", AJAX, 400),
    Visit(f"{AJAX}?action=rest-nonce", f"{AJAX}?action=rest-nonce", variables=COACH),
    Visit("/wp-admin/admin-post.php?action=enter_race", "/wp-admin/admin-post.php?action=enter_race"),
    Visit("/wp-admin/admin.php?page=made-up", "/wp-admin/admin.php", 403, variables=COACH),
    Visit("/wp-admin/edit.php?post_type=boat", "/wp-admin/edit.php?post_type=boat", variables=COACH),
    Visit("/wp-cron.php?doing_wp_cron=1", "/wp-cron.php"),
]


@pytest.fixture(scope="module")
def club(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Site]:
    with MariaDb(database="club") as database:
        site = make_wordpress(tmp_path_factory.mktemp("wordpress"), database.socket)
        # Nonces and the time of day.
        site.steady = lambda body: re.sub(rb'\b[0-9a-f]{10}\b', b"", body)
        yield site


@pytest.mark.parametrize("mode", MODES)
def test_a_request_without_a_tick_has_its_kind(club: Site, daemon: Daemon, mode: str) -> None:
    club.visit(daemon, mode, NO_TICKS, MAIN_KINDS + (OTHER_KINDS if mode == "opcache" else []))


@pytest.mark.parametrize("mode", MODES)
def test_a_hook_has_a_frame_with_its_name(club: Site, daemon: Daemon, mode: str) -> None:
    club.visit(daemon, mode, "1ms", [Visit("/2020/spring-regatta/", "single")] * 3)
    hooks = {tuple(name for name in stack if name.startswith("[hook]")) for stack in callers_of(daemon, "hash_pbkdf2")}
    assert hooks == {("[hook] the_content",), ("[hook] club_footer", "[hook] regattas_crew_{number}")}


def test_only_plugins_and_themes_are_the_callers_of_queries(club: Site, daemon: Daemon) -> None:
    club.visit(daemon, "opcache", NO_TICKS, [Visit("/", "front-page"), Visit(f"{AJAX}?action=next_race", f"{AJAX}?action=next_race")])
    callers = {row["name"]: (row.get("caller") or {}).get("file") for row in daemon.query("calls", "-n", "0")["rows"]}
    assert callers["[connect]"] is None
    assert callers["SELECT COUNT(*) FROM wp_postmeta WHERE post_id = ?"] == "wp-content/plugins/regattas/regattas.php"
    assert all(file is None or file.startswith("wp-content/") for file in callers.values()), callers


@pytest.mark.parametrize(
    ("uri", "route"), [("/?s=oar&stuck", "search"), (f"{AJAX}?action=wait_for_tide", f"{AJAX}?action=wait_for_tide")]
)
def test_a_request_that_is_stuck_and_killed_has_its_kind(club: Site, daemon: Daemon, uri: str, route: str) -> None:
    assert club.route_when_killed(daemon, uri) == route
