"""Reads the manual: its pages, the code in them, and the command lines in that."""

import re
import shlex

from harness.programs import ROOT

PAGES = {path: path.read_text() for path in [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]}
EVERYTHING = "\n".join(PAGES.values())
FENCED = re.compile(r"(?ms)^```\w*\n(.*?)^```$")


def page(name):
    return PAGES[ROOT / "docs" / name]


def prose(text):
    return FENCED.sub("", text)


def spans(text):
    """What stands between backticks."""
    return [" ".join(span.split()).replace("\\|", "|") for span in re.findall(r"`([^`]+)`", prose(text))]


def first_cells(text):
    """The spans in the first column of each table."""
    return [span for cell in re.findall(r"(?m)^\| (.*?) \|", prose(text)) for span in spans(cell)]


def command_lines():
    """Each call of our two programs as words, without what the shell or a remark adds."""
    for text in PAGES.values():
        lines = "\n".join(FENCED.findall(text)).replace("\\\n", " ").splitlines()
        for line in lines + spans(text):
            for part in re.split(r" \| | && |<\(", line):
                found = re.match(r"(?:\$ |sudo |[A-Z_]+=\S* |build/bin/)*(hotframed? .*)", part)
                if found:
                    yield shlex.split(re.split(r"   | #| >|\)$", found[1])[0])
