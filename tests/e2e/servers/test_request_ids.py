"""From a line of the access log, or from a trace, to that request's profile."""

import contextlib

import pytest

from harness import fastcgi, wait_until

TRACE, SPAN = "0af7651916cd43dd8448eb211c80319c", "b7ad6b7169203331"
PARENT = f"00-{TRACE}-{SPAN}-01"


@pytest.fixture
def marked(site):
    return site.with_name("marked.php")


def in_order(daemon):
    return sorted(daemon.query("requests", "-n", 0)["rows"], key=lambda row: row["start"])


def test_every_request_opens_by_its_id_its_trace_or_a_prefix(start_fpm, site, counted, daemon):
    fpm = start_fpm()
    for n in range(1, 41):
        fpm.get(site, "/?do=wait&ms=5", HTTP_X_REQUEST_ID=f"{n:02}-line", HTTP_TRACEPARENT=f"00-f{n:02}{n:029}-{SPAN}-00")
    counted(40)
    assert len(daemon.query("requests")["rows"]) <= 16  # of two windows
    daemon.stop()
    daemon.start()
    sampled = 0
    for n in range(1, 41):
        request = daemon.query("request", [f"{n:02}-line", f"f{n:02}{n:029}", f"{n:02}-", f"f{n:02}"][n % 4])
        assert (request["id"], request["trace_id"], request["span_id"]) == (f"{n:02}-line", f"f{n:02}{n:029}", SPAN)
        assert request["others"] == []
        sampled += "usleep" in [span["name"] for span in request["spans"]]
    assert sampled > 20
    assert "several ids begin with" in daemon.run("request", "1", status=2).stderr
    assert "no request is known" in daemon.run("request", "41-line", status=1).stderr


def test_a_retry_and_its_first_attempt_can_both_be_opened(start_fpm, site, counted, daemon):
    fpm = start_fpm()
    fpm.get(site, "/?do=wait", HTTP_X_REQUEST_ID="twice")
    fpm.get(site, "/?do=missing", HTTP_X_REQUEST_ID="twice")
    counted(2)
    one = daemon.query("request", "twice")
    (other,) = one["others"]
    assert {one["status"], other["status"]} == {200, 404}
    assert other["key"] in daemon.run("request", "twice").stdout
    opened = daemon.query("request", other["key"])
    assert (opened["status"], opened["others"]) == (other["status"], [])


def test_only_what_has_the_form_of_an_id_is_taken(start_fpm, marked, counted, daemon):
    good_ids = ["f81d4fae-7dec-11d0-a765-00a0c91e6bf6", "x" * 128]
    bad_ids = ["x" * 129, "a b", "\x1b[2J", "<b>", "ann@example.com"]
    good_parents = [PARENT, f"cc-{TRACE}-{SPAN}-01-later"]
    bad_parents = [PARENT.upper(), PARENT[:-1], PARENT + "-x", "ff" + PARENT[2:], PARENT.replace(TRACE, "0" * 32)]
    bad_parents += [PARENT.replace(SPAN, "0" * 16), PARENT.replace("-", "_"), PARENT.replace("b7", "g7")]
    fpm = start_fpm()
    for text in good_ids + bad_ids:
        fpm.get(marked, "/?keep", HTTP_X_REQUEST_ID=text, UNIQUE_ID="Z3k@9n8AAQEAAC-x")
    for text in good_parents + bad_parents:
        fpm.get(marked, "/?keep", HTTP_TRACEPARENT=text)
    counted(17)
    rows = in_order(daemon)
    assert [row["id"] for row in rows[:7]] == good_ids + ["Z3k@9n8AAQEAAC-x"] * 5
    assert [row["trace_id"] for row in rows] == [""] * 7 + [TRACE] * 2 + [""] * 8


@pytest.mark.parametrize("how", [{"PERF_REQUEST_ID": "off"}, {"ini": ["hotframe.request_id=off"]}])
def test_the_headers_can_be_left_alone(start_fpm, site, counted, daemon, how):
    start_fpm(**how).get(site, HTTP_X_REQUEST_ID="mine", UNIQUE_ID="mine", HTTP_TRACEPARENT=PARENT)
    counted(1)
    (row,) = in_order(daemon)
    assert row["id"] != "mine" and row["trace_id"] == ""


def test_the_program_sets_the_trace_and_a_killed_request_has_it_too(start_fpm, marked, counted, daemon):
    fpm, own = start_fpm(ini=["extension=posix"]), "1" * 32
    for query in [f"trace={own}&span={'2' * 16}", f"trace={own}", "trace=nonsense", f"trace={'0' * 32}"]:
        fpm.get(marked, f"/?keep&{query}", HTTP_TRACEPARENT=PARENT)
    counted(4)
    wait_until(lambda: "hotframe_trace() was ignored" in fpm.log.read_text())
    with contextlib.suppress(OSError, EOFError):
        fpm.get(marked, f"/?trace={own}&die")
    counted(5)
    found = [(row["trace_id"], row["span_id"], row["outcome"]) for row in in_order(daemon)]
    assert found == [(own, "2" * 16, "ok"), (own, "", "ok"), *[(TRACE, SPAN, "ok")] * 2, (own, "", "killed")]


def test_kept_requests_have_their_labels_whole_and_keeping_has_a_limit(start_fpm, marked, counted, daemon):
    with start_fpm().connect() as connection:
        for n in range(2100):
            connection.send(fastcgi.encode(marked, f"/?keep&order={n}", HTTP_X_REQUEST_ID=f"r{n}"))
            connection.receive()
    counted(2100)
    rows = daemon.query("requests", "-n", 0)["rows"]
    assert all(row["id"] == "r" + row["labels"]["order"] for row in rows)
    assert {f"r{n}" for n in range(1000)} <= {row["id"] for row in rows}
    assert [row["id"] for row in daemon.query("requests", "--label", "order=999")["rows"]] == ["r999"]
    assert daemon.query("status")["counters"]["keeps_over_limit"] >= 100  # with two windows
