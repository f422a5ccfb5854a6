"""What becomes of paths that hold secrets, names and a scanner's guesses."""

import fcntl
import itertools

from harness import fastcgi, wait_until

TOKEN = "Xk3vQ9-aLm2_Pz7RtY4w-Bn8cDe5"
WORDS = ["".join(parts) for parts in itertools.product("bdfglmnprt", "aeiou", "lmnrst", ["a", "o"])]


def ask(fpm, site, uris):
    with fpm.connect() as connection:
        for uri in uris:
            connection.send(fastcgi.encode(site, uri))
            connection.receive()


def requests_of(routes):
    return {route: row["requests"] for route, row in routes.items()}


def test_no_secret_reaches_the_store_or_ps(start_fpm, site, counted, daemon):
    fpm = start_fpm(PERF_ROUTE_KEYS="key")
    ask(fpm, site, [f"/reset/{TOKEN}", "/users/ada.lovelace%40example.com", "/users/ada", f"/?key={TOKEN}"])
    assert counted(4).keys() == {"/reset/{hash}", "/users/{email}", "/users/{name}", "/?key={hash}"}

    with open(site) as lock, fpm.connect() as connection:
        fcntl.flock(lock, fcntl.LOCK_EX)
        connection.send(fastcgi.encode(site, f"/reset/{TOKEN}?key=ada@example.com&do=stuck&in=flock&file={site}"))
        [process] = wait_until(lambda: [row for row in daemon.query("ps")["rows"] if row["function"] == "flock"])
        assert process["route"] == "/reset/{hash}?key={email}"
        assert process["route"] in daemon.run("dump", process["pid"]).stdout


def test_a_scanner_crowds_out_neither_routes_nor_kept_requests(start_fpm, site, counted, daemon):
    fpm = start_fpm(PERF_ROUTE_KEYS="")
    ask(fpm, site, [f"/{word}?do=missing" for word in WORDS])
    ask(fpm, site, [f"/{word}?do=redirect" for word in WORDS])
    ask(fpm, site, ["/pricing", "/cart?do=named"])
    routes = requests_of(counted(2 * len(WORDS) + 2))
    assert (routes.pop("[not found]"), routes.pop("/pricing"), routes.pop("checkout")) == (600, 1, 1)
    assert routes.pop("/{name}") >= 600 - 32 and len(routes) <= 32
    assert daemon.query("routes")["overflow_requests"] == 0
    assert len(daemon.query("requests", "--route", "[not found]", "-n", "0")["rows"]) < 40


def test_slugs_make_one_route_but_patterns_and_pages_stay(start_fpm, site, counted, daemon):
    patterns = [f"/blog/{word}" for word in WORDS[-3:]]
    fpm = start_fpm(PERF_ROUTES=",".join(patterns))
    ask(fpm, site, [f"/blog/{word}" for word in WORDS[:33]])
    counted(33)
    before = daemon.query("routes", "--route", "/blog/{name}")["rows"][0]["requests"]
    ask(fpm, site, [*(f"/blog/{word}" for word in WORDS), "/blog", "/about"])
    routes = requests_of(counted(33 + 602))
    assert routes["/blog/{name}"] == before + 597
    assert all(routes[route] == 1 for route in [*patterns, "/blog", "/about"])


def test_what_has_not_left_when_a_request_is_named_goes_under_the_name(start_fpm, site, counted, daemon):
    fpm = start_fpm(PERF_ROUTE_KEYS="")
    held = site.with_name("held")
    held.touch()
    with fpm.connect() as connection:
        connection.send(fastcgi.encode(site, f"/raw?do=named-late&file={held}"))
        wait_until(lambda: daemon.query("top", "--route", "/raw")["samples"] > 0)
        held.unlink()
        connection.receive()
    assert counted(1).keys() == {"checkout"}
    assert daemon.query("top", "--route", "checkout", "--focus", "justBeforeTheName")["samples"] > 0
