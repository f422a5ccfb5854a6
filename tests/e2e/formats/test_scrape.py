"""/debug/pprof/profile, as Go's pprof and the scrapers of Parca and Pyroscope ask for it."""

import gzip
import http.client
import itertools
import re
import subprocess
import time

import pytest
from consumers import pprof_times
from harness import Daemon, php_command, wait_until
from harness.fake_agent import MS, FakeAgent, batch


@pytest.fixture
def served():
    with Daemon("--listen", "127.0.0.1:0") as daemon:
        daemon.port = int(re.search(r"listening on http://127.0.0.1:(\d+)", daemon.log())[1])
        yield daemon


def scrape(daemon, query):
    connection = http.client.HTTPConnection("127.0.0.1", daemon.port, timeout=60)
    connection.request("GET", f"/debug/pprof/profile?{query}")
    response = connection.getresponse()
    return response, response.read()


def fields(message):
    """Protobuf's fields by number, each a list of numbers or bytes."""
    stream, found = iter(message), {}

    def varint(first):
        return first if first < 128 else first - 128 + 128 * varint(next(stream))

    for first in stream:
        key, value = varint(first), varint(next(stream))
        found.setdefault(key >> 3, []).append(bytes(itertools.islice(stream, value)) if key & 7 else value)
    return found


@pytest.mark.needs("go")
def test_go_pprof_profiles_a_running_php(served):
    command = php_command("-r", "while (true) md5(str_repeat('x', 100000));")
    with subprocess.Popen(command, env=served.env(PERF_SERVICE="busy")) as php:
        try:
            url = f"http://127.0.0.1:{served.port}/debug/pprof/profile?service=busy"
            wait_until(lambda: "md5" in pprof_times("-seconds=1", url), "md5 in a profile", timeout=120)
        finally:
            php.kill()


@pytest.mark.needs("go")
def test_a_scrape_has_one_seconds_cpu_time_in_the_shape_that_scrapers_check(served, tmp_path):
    names = (b"shop%d" % i for i in itertools.count())

    def scrape_known_seconds():
        service = next(names)
        both = {"stack": 2, "context": 1, "weight_ns": 30 * MS, "ticks": 3}
        samples = [{**both, "offset_us": -s * 10**6, "state": state} for s in range(10) for state in (0, 1)]
        FakeAgent(served).send(batch=batch(service=service, samples=samples, time=int(time.time()) * 10**9)).send(batch=batch()).finish()
        asked = time.time()
        response, body = scrape(served, f"seconds=1&service={service.decode()}")
        assert response.status == 200 and time.time() - asked >= 0.99
        profile = fields(gzip.decompress(body))
        # After a stall, the range may lie beyond what was sent.
        return 2 in profile and (response, body, profile, asked)

    response, body, profile, asked = wait_until(scrape_known_seconds, "a scrape with samples", timeout=120)
    assert response.getheader("Content-Type") == "application/octet-stream"
    (tmp_path / "scraped").write_bytes(body)
    assert pprof_times(tmp_path / "scraped") == {"main": (0, 30 * MS), "work": (30 * MS, 30 * MS)}

    strings = profile[6]
    types = [[strings[index] for (index,) in fields(each).values()] for each in profile[1] + profile[11]]
    assert strings[0] == b"" and types == [[b"samples", b"count"], *[[b"cpu", b"nanoseconds"]] * 2]
    assert (profile[12], profile[10]) == ([10 * MS], [10**9])
    assert asked - 3 <= profile[9][0] / 1e9 <= time.time()
    for table in (3, 4, 5):
        assert [fields(entry)[1][0] for entry in profile[table]] == list(range(1, len(profile[table]) + 1))
    assert all(strings[fields(label)[1][0]] for label in fields(profile[2][0])[3])


def test_a_scrape_of_nothing_is_an_empty_profile_of_the_time_that_was_asked_for(served):
    response, body = scrape(served, "seconds=1&time=wall")
    profile = fields(gzip.decompress(body))
    assert response.status == 200 and 2 not in profile
    assert b"wall" in profile[6] and profile[10] == [10**9]


def test_a_wrong_question_is_refused_without_waiting(served):
    for query, words in {
        "seconds=0": b"from 1 to 300",
        "seconds=301": b"from 1 to 300",
        "seconds=300&focus=(": b"--focus",
        "seconds=300&since=1h": b'no parameter "since"',
    }.items():
        response, body = scrape(served, query)
        assert response.status == 400 and words in body
