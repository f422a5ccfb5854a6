"""Why requests fail, under FPM."""

from harness.engine import ask_php


def test_a_failed_request_shows_what_ended_it(start_fpm, site, counted, daemon):
    fpm = start_fpm()
    for way in ["throw"] * 30 + ["late", "unavailable", "warn", "warn", "fine"]:
        fpm.get(site.with_name("errors.php"), f"/?do={way}")
    routes = counted(35)
    assert {route[5:]: row["errors"] for route, row in routes.items()} == {"throw": 30, "late": 1, "unavailable": 1, "warn": 0, "fine": 0}

    def found(*filters):
        rows = daemon.query("requests", "-n", "0", *filters)["rows"]
        return {(row["route"][5:], row["status"], row["error"] and row["error"]["function"]) for row in rows}

    assert found("--status", "500") == {("throw", 500, "checkout")}
    assert {row[:2] for row in found("--status", "5XX")} == {("throw", 500), ("unavailable", 503)}
    assert found("--status", "2xx", "--outcome", "error") == {("late", 200, "errors.php")}
    assert found("--outcome", "ok") == {("warn", 200, None), ("fine", 200, None)}
    assert found("--outcome", "timeout") == set()

    rows = {row["name"]: row for row in daemon.query("errors")["rows"]}
    assert {name: row["count"] for name, row in rows.items()} == {
        "OutOfBoundsException": 3 * 30 + 1 + 2 * 4,
        "DomainException": 30,
        "E_WARNING": 2,
        "E_USER_ERROR": 1,
        # PHP 8.4 deprecates raising that one.
        **({"E_DEPRECATED": 1} if ask_php("echo PHP_VERSION_ID >= 80400;") else {}),
    }
    assert [(route["route"], route["count"]) for route in rows["E_WARNING"]["routes"]] == [("/?do=warn", 2)]
    assert [row["count"] for row in daemon.query("errors", "--route", "/?do=fine")["rows"]] == [2]
    assert "30 (100.0%)" in daemon.run("routes").stdout


def test_a_status_that_is_none_is_refused(daemon):
    for status in ["5", "x00", "5x0", "1000", "fifty"]:
        assert "is no HTTP status" in daemon.run("requests", "--status", status, status=2).stderr
