"""What `hotframe export --format html` writes. test_views.py opens it in browsers."""

import base64
import hashlib
import json
import time
from html.parser import HTMLParser

import pytest

from harness import Daemon, hotframe, hotframe_json, php_command
from harness.fake_agent import FakeAgent, batch

MARKUP = b"</script><!--<script>alert(1)</script>"


class Exported(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.elements = []
        self.feed(text)
        data = {attributes.get("id"): content for tag, attributes, content in self.elements if tag == "script"}
        self.index, self.answers = (json.loads("".join(data[name])) for name in ["index", "answers"])

    def handle_starttag(self, tag, attributes):
        self.elements.append((tag, dict(attributes), []))

    def handle_data(self, text):
        if self.cdata_elem:
            self.elements[-1][2].append(text)

    def answer(self, endpoint, *parameters):
        asked = [question for question in self.index["questions"] if question["endpoint"] == endpoint]
        return next((self.answers[question["answer"]] for question in asked if question["parameters"] == sorted(parameters)), None)


@pytest.fixture(scope="module")
def daemon():
    with Daemon() as running:
        earlier = time.time_ns() - 60 * 10**9
        for service in [b"shop", b"payroll"]:
            sent = batch(stack=(b"main", service + b"_work", MARKUP), service=service, route=b"/" + service, time=earlier)
            FakeAgent(running).send(batch=sent).finish()
        yield running


def test_the_file_has_the_commands_answers_and_nothing_outside_the_selector(daemon):
    text = daemon.run("export", "--format", "html", "--service", "shop").stdout
    file = Exported(text)
    assert file.answer("top", "limit=0") == daemon.query("top", "--service", "shop", "-n", 0)
    assert file.index["selector"] == ["service=shop"] and file.index["limits_reached"] == []
    assert file.index["until"] - file.index["since"] == 3600
    assert "payroll_work" not in text and "/payroll" not in text


def test_names_stay_data_under_a_policy_that_allows_only_the_page(daemon):
    file = Exported(daemon.run("export", "--format", "html").stdout)
    assert MARKUP.decode() in [row["name"] for row in file.answer("top", "limit=0")["rows"]]
    assert [attributes["type"] for tag, attributes, _ in file.elements if tag == "script"] == ["module", *["application/json"] * 2]
    assert all(value.startswith("data:") for _, attributes, _ in file.elements for name, value in attributes.items() if name in ("src", "href"))

    def hash_of(wanted):
        content = next(content for tag, _, content in file.elements if tag == wanted)
        return base64.b64encode(hashlib.sha256("".join(content).encode()).digest()).decode()

    policy = next(attributes["content"] for _, attributes, _ in file.elements if "http-equiv" in attributes)
    assert policy.startswith(f"default-src 'none'; script-src 'sha256-{hash_of('script')}'; style-src 'sha256-{hash_of('style')}'; img-src data:;")


def test_source_text_is_there_only_on_request(tmp_path):
    (tmp_path / "job.php").write_text("<?php\nusleep(50000); // hunter2\n")
    hotframe("record", "--", php_command()[0], "job.php", cwd=tmp_path)
    export = ["export", "--format", "html", "-i", "profile.hotframe"]
    assert "hunter2" in hotframe("lines", "job.php", "-i", "profile.hotframe", cwd=tmp_path).stdout
    assert "hunter2" not in hotframe(*export, cwd=tmp_path).stdout
    assert "hunter2" in hotframe(*export, "--source-root", ".", cwd=tmp_path).stdout


def test_a_file_stays_under_10_mb_and_says_what_that_has_cost(tmp_path):
    folded = tmp_path / "wide.folded"
    folded.write_text("".join(f"main;{number:0>900} 1\n" for number in range(6000)))
    result = hotframe("export", "--format", "html", "-i", folded)
    file = Exported(result.stdout)
    assert len(result.stdout) < 10**7 and "its limit on size" in result.stderr
    assert file.index["limits_reached"] == ["size"]
    assert file.answer("top", "limit=8") == hotframe_json("top", "-i", folded, "-n", 8)
    assert len(file.answer("flame")["calls"]["depth"]) == 6001


@pytest.mark.parametrize(
    "words, message",
    [
        (["html", "--focus", "("], "ocus"),
        (["html", "--json"], "leave out --json"),
        (["html", "--request", "any", "--route", "/"], "leave out --route"),
        (["html", "--request", "none"], "no request is known"),
        (["html", "--source-root", "/dev/null"], "not a folder"),
        (["svg", "--source-root", "."], "only for --format html"),
    ],
)
def test_a_wrong_question_gives_an_error_and_no_file(daemon, tmp_path, words, message):
    output = [] if "--json" in words else ["-o", tmp_path / "page.html"]
    result = daemon.run("export", "--format", *words, *output, status=1 if "none" in words else 2)
    assert message in result.stderr
    assert not list(tmp_path.iterdir())
