"""The help and the manual pages."""

import re
import subprocess

import pytest
from harness import hotframe
from harness.programs import HOTFRAME, HOTFRAMED


def all_commands(*path):
    text = hotframe(*path, "--help").stdout
    yield path, text
    listed = text.partition("Subcommands:")[2].partition("Examples:")[0]
    for name in re.findall(r"^  (\w+)", listed, re.MULTILINE):
        yield from all_commands(*path, name)


def manual(program):
    page = subprocess.check_output([program, "--generate", "man"])
    shown = subprocess.run(["groff", "-man", "-ww", "-Tascii", "-P-cbou"], input=page, capture_output=True)
    assert shown.stderr == b""
    return shown.stdout.decode()


def test_every_command_has_examples():
    commands = dict(all_commands())
    assert {("diff",), ("jit", "list")} <= commands.keys()
    for path, text in commands.items():
        assert " ".join(["hotframe", *path]) in text.partition("Examples:")[2]


@pytest.mark.needs("groff")
def test_the_manual_pages_have_every_command_and_option():
    page = manual(HOTFRAME)
    for path, text in all_commands():
        for words in [" ".join(["hotframe", *path]), *re.findall(r"--[a-z-]+", text)]:
            assert words in page
    settings = manual(HOTFRAMED)
    assert "--retention" in settings and "PERF_INTERVAL, hotframe.interval" in settings


def test_a_stray_word_is_named_alone(tmp_path):
    assert 'there is no option "--sinc":' in hotframe("top", "--sinc", "1h", status=2).stderr
    assert "put -i before a file" in hotframe("top", tmp_path, status=2).stderr
    assert '"stray" was not expected:' in hotframe("status", "stray", status=2).stderr
