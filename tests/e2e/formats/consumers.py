"""Opens an export with the program that it is for, and returns what that program makes of it."""

import json
import os
import re
import subprocess
import tempfile
from collections import Counter
from contextlib import contextmanager
from pathlib import Path
from xml.etree import ElementTree

import pytest
from harness import wait_until
from harness.programs import find_program

NPM = Path(__file__).parent / "node_modules"
SVG = "{http://www.w3.org/2000/svg}"


def from_npm(path):
    if not (NPM / path).exists():
        pytest.skip("needs npm ci --prefix tests/e2e/formats")
    return NPM / path


def run(*command, **options):
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=300, **options)
    assert result.returncode == 0, result.stderr
    return result


def pprof(*arguments):
    with tempfile.TemporaryDirectory() as saved:
        return run(find_program("go"), "tool", "pprof", *arguments, env={"PPROF_TMPDIR": saved, "HOME": saved}).stdout


def pprof_times(*arguments):
    """Each reader of this kind gives self and total nanoseconds by name."""
    table = pprof("-top", "-unit=ns", "-nodefraction=0", *arguments)
    rows = re.findall(r"^ *(\d+)(?:ns)? +\S+% +\S+% +(\d+)(?:ns)? +\S+%  (.*?)(?: \(inline\))?$", table, re.M)
    return {name: (int(own), int(total)) for own, total, name in rows}


def callgrind_annotate(*arguments, **options):
    result = run("callgrind_annotate", *arguments, **options)
    assert "malformed" not in result.stderr
    return result.stdout


def callgrind_times(path):
    def column(inclusive):
        table = callgrind_annotate("--auto=no", "--threshold=100", "--show-percs=no", f"--inclusive={inclusive}", path)
        rows = re.findall(r"^ *([\d,]+)  [^:\n]*:(.*)$", table, re.M)
        return Counter({name: int(cost.replace(",", "")) for cost, name in rows})

    own, total = column("no"), column("yes")
    assert total.pop("[all]") == own.total()
    return {name: (own[name], total[name]) for name in total}


def times_of(weighted_stacks):
    own, total = Counter(), Counter()
    for stack, weight in weighted_stacks:
        own[stack[-1]] += weight
        total.update(dict.fromkeys(stack, weight))
    return {name: (own[name], total[name]) for name in total}


def folded_times(path):
    lines = (line.rpartition(" ") for line in path.read_text().splitlines())
    return times_of((stack.split(";"), int(count) * 1000) for stack, _, count in lines)


def speedscope_stacks(path):
    """In the file's order, once it has passed speedscope's schema."""
    schema = json.loads(from_npm("speedscope/dist/release/file-format-schema.json").read_text())
    file = json.loads(path.read_text())
    pytest.importorskip("jsonschema").validate(file, schema)
    (profile,) = file["profiles"]
    assert sum(profile["weights"]) == pytest.approx(profile["endValue"])
    names = [frame["name"] for frame in file["shared"]["frames"]]
    return [([names[i] for i in s], w) for s, w in zip(profile["samples"], profile["weights"], strict=True)]


def speedscope_times(path):
    return times_of(speedscope_stacks(path))


def svg_times(path):
    """From where the frames are drawn and how wide they are."""
    frames = ElementTree.parse(path).find(f".//{SVG}g[@id='frames']")
    whole = float(frames[0].get("data-w"))
    stacks, above = Counter(), []
    for frame in frames[1:]:
        left, width, y = float(frame.get("x")[:-1]), float(frame.get("width")[:-1]), int(frame.get("y"))
        seconds = float(frame.get("data-w"))
        assert width == pytest.approx(100 * seconds / whole, abs=1e-3)
        above = [row for row in above if row[1] < y]
        if above:
            assert above[-1][2] - 1e-3 <= left <= left + width <= above[-1][3] + 1e-3
            stacks[tuple(row[0] for row in above)] -= seconds * 1e9
        above.append((frame.find(f"{SVG}title").text.split("\n")[0], y, left, left + width))
        stacks[tuple(row[0] for row in above)] += seconds * 1e9
    return times_of(stacks.items())


@contextmanager
def firefox_profiler(path):
    """Gives a function that puts a question to profiler-cli and returns the parsed answer."""
    program = from_npm("@firefox-devtools/profiler-cli/dist/profiler-cli.js")
    if int(run("node", "-p", "parseInt(process.versions.node)").stdout) < 20:
        pytest.skip("profiler-cli needs Node 20 or later")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        env = {**os.environ, "PROFILER_CLI_NO_SYMBOLICATE": "1", "PROFILER_CLI_SESSION_DIR": folder}

        def attempt(*words):
            return subprocess.run(["node", program, *words], env=env, capture_output=True, text=True, timeout=300)

        def ask(*words):
            return json.loads(run("node", program, *words, "--json", env=env).stdout)

        # It gives its daemon half a second, which a busy machine overruns. The daemon starts all the same.
        loaded = attempt("load", path)
        assert loaded.returncode == 0 or "did not become ready" in loaded.stderr, loaded.stderr
        try:
            if loaded.returncode != 0:
                wait_until(lambda: attempt("profile", "info").returncode == 0, "profiler-cli", timeout=120)
            yield ask
        finally:
            attempt("stop")


def firefox_times(path):
    """Track by track, since the profiler drops the weights when it merges tracks."""
    own, total = Counter(), Counter()
    with firefox_profiler(path) as ask:
        for i, _ in enumerate(json.loads(path.read_text())["threads"]):
            for row in ask("thread", "functions", "--thread", f"t-{i}", "--limit", "100000")["functions"]:
                own[row["name"]] += row["selfSamples"] * 1e6
                total[row["name"]] += row["totalSamples"] * 1e6
    return {name: (own[name], total[name]) for name in total}


READERS = {
    "folded": folded_times,
    "pprof": pprof_times,
    "speedscope": speedscope_times,
    "firefox": firefox_times,
    "callgrind": callgrind_times,
    "svg": svg_times,
}
# As a test's parameters, each with the program that its reader needs.
FORMATS = [
    pytest.param(name, marks=pytest.mark.needs(*{"pprof": ["go"], "callgrind": ["callgrind_annotate"]}.get(name, [])))
    for name in READERS
]
