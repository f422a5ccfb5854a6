"""Each export, as the program that it is for reads it."""

import itertools
import json
import os
import pty
import re
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest
from consumers import (FORMATS, READERS, SVG, callgrind_annotate, firefox_profiler, pprof, pprof_times, run,
                       speedscope_stacks)
from harness import Daemon, hotframe, php_command, wait_until
from harness.engine import Recording, php_in
from harness.fake_agent import MS, FakeAgent, batch
from harness.programs import HOTFRAME

PROGRAMS = Path(__file__).parent / "programs"
PHASES = ["Shop\\digest", "Shop\\rest", "Shop\\compute", "Shop\\digest"]

# What was sent, and how an export spells it.
HOSTILE = {
    b"</text></title><script>alert(1)</script>]]>&amp;": "</text></title><script>alert(1)</script>]]>&amp;",
    b"a\nfn=(1) b\r\x1b[2J\x00": r"a\x0afn=(1) b\x0d\x1b[2J\x00",
    b"(1) \"quoted\\\" {0} %s": "(1) \"quoted\\\" {0} %s",
    b"caf\xc3\xa9 \xff\xed\xa0\x80\xe2\x80\xae": r"café \xff\xed\xa0\x80\xe2\x80\xae",
    b"Box<int>::get(a) \xef\xbf\xbf": "Box<int>::get(a) \uffff",
}


@pytest.fixture(scope="module")
def script(tmp_path_factory):
    folder = tmp_path_factory.mktemp("script")
    return Recording(folder, php_command(PROGRAMS / "phases.php"), PERF_ROOT=str(PROGRAMS))


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    return Recording(tmp_path_factory.mktemp("job"), php_command(PROGRAMS / "phases.php", "report"))


@pytest.fixture(scope="module")
def hostile():
    """A daemon that has one stack of all those names, with them in its context too, and a loss."""
    nasty = b"".join(HOSTILE)
    request = {"number": 1, "context": 1, "id": b"<r>", "method": nasty, "wall_ns": 10 * MS}
    sent = batch(list(HOSTILE), service=nasty, route=nasty, labels={b"service": nasty}, requests=[request])
    sent["samples"][0]["request"] = 1
    sent["functions"][0]["file"] = b"<a>\n\xff.php"
    with Daemon() as daemon:
        FakeAgent(daemon).send(batch={**sent, "losses": [{"cause": 1, "weight_ns": 5 * MS, "context": 1}]}).finish()
        yield daemon


def export(recording, format, folder, *options):
    hotframe("export", "--format", format, "-i", recording.path, "-o", folder / "export", *options)
    return folder / "export"


def times_in_top(answer):
    times = {row["name"]: (row["self_seconds"] * 1e9, row["total_seconds"] * 1e9) for row in answer["rows"]}
    return {**times, "[lost]": (answer["lost_seconds"] * 1e9,) * 2} if answer["lost_seconds"] else times


def assert_same(theirs, ours, nanoseconds=1):
    for name in {*theirs, *ours}:
        assert theirs.get(name, (0, 0)) == pytest.approx(ours.get(name, (0, 0)), abs=nanoseconds), name


def phases_in(stacks):
    names = [stack[1] for stack in stacks if len(stack) > 1 and stack[1] in PHASES]
    return [name for name, _ in itertools.groupby(names)]


def firefox_samples(path):
    """The first track's times and stacks. That is a process's, unless there are none."""
    profile = json.loads(path.read_text())
    assert re.search(r", pid \d+$|^no samples$", profile["threads"][0]["name"])
    shared, samples = profile["shared"], profile["threads"][0]["samples"]

    def names(stack):
        if stack is None:
            return []
        function = shared["frameTable"]["func"][shared["stackTable"]["frame"][stack]]
        name = shared["stringArray"][shared["funcTable"]["name"][function]]
        return [*names(shared["stackTable"]["prefix"][stack]), name]

    return samples["time"], [names(stack) for stack in samples["stack"]]


@pytest.mark.parametrize("format", FORMATS)
def test_the_reader_finds_the_times_that_top_shows(script, format, tmp_path):
    ours = times_in_top(script.query("top", "-n", "0"))
    assert ours["Shop\\rest"][1] > 0 and ours["Shop\\fibonacci"][1] > 0
    # Each line of folded stacks is rounded to a microsecond.
    assert_same(READERS[format](export(script, format, tmp_path)), ours, 100_000 if format == "folded" else 1)


@pytest.mark.parametrize("format", FORMATS)
def test_hostile_names_stay_text_and_lost_time_is_shown(hostile, format, tmp_path):
    hostile.run("export", "--format", format, "-o", tmp_path / "export")
    names = list(HOSTILE.values())
    if format == "folded":
        names = [name.replace(";", "_").replace(r"\x0a", "_").replace(r"\x0d", "_") for name in names]
    if format == "svg":
        names[-1] = names[-1].replace("\uffff", r"\xef\xbf\xbf")
    expected = {name: (10e6 if name == names[-1] else 0, 10e6) for name in names}
    assert_same(READERS[format](tmp_path / "export"), {**expected, "[lost]": (5e6, 5e6)})


@pytest.mark.parametrize("format", FORMATS)
def test_an_empty_export_is_a_valid_file_and_says_why(hostile, format, tmp_path):
    path = tmp_path / "export"
    checks = {
        "folded": lambda: path.read_text() == "",
        "pprof": lambda: "Type: wall" in pprof("-top", path),
        "speedscope": lambda: speedscope_stacks(path) == [],
        "firefox": lambda: firefox_samples(path) == ([], []),
        "callgrind": lambda: "PROGRAM TOTALS" in callgrind_annotate(path),
        "svg": lambda: READERS["svg"](path) == {},
    }
    result = hostile.run("export", "--format", format, "--service", "<none>", "-o", path)
    assert 'no samples have the service "<none>"' in result.stderr
    assert checks[format]()


@pytest.mark.needs("go")
def test_pprof_can_choose_by_state_and_route(job, tmp_path):
    path = export(job, "pprof", tmp_path)
    on_cpu = times_in_top({**job.query("top", "-n", "0", "--time", "cpu"), "lost_seconds": 0})
    assert_same(pprof_times("-sample_index=cpu", path), on_cpu)
    assert_same(pprof_times("-tagfocus=thread_state=cpu", path), on_cpu)
    assert pprof_times("-tagfocus=route=report", path)["Shop\\rest"][1] > 0
    assert re.search(r"Shop\\rest \S*phases.php:20$", pprof("-top", "-lines", path), re.M)
    counted = pprof("-top", "-sample_index=samples", path)
    assert f" of {job.query('top')['samples']} total" in counted


@pytest.mark.needs("callgrind_annotate")
def test_callgrind_puts_costs_beside_the_source(script, tmp_path):
    path = export(script, "callgrind", tmp_path)
    listing = callgrind_annotate("--show-percs=no", "--threshold=100", "--context=100", path, cwd=PROGRAMS)
    cost = re.search(r"usleep\(300_000\);\n(?:.*=>.*\n)*? *([\d,]+) +=> \?\?\?:usleep", listing)[1]
    assert int(cost.replace(",", "")) == pytest.approx(script.self_seconds()["usleep"] * 1e9)


def test_a_recording_has_its_real_timeline(script, tmp_path):
    times, stacks = firefox_samples(export(script, "firefox", tmp_path))
    assert phases_in(stacks) == PHASES and times == sorted(times)
    starts = [next(t for t, stack in zip(times, stacks) if name in stack) for name in PHASES[:3]]
    assert starts[2] - starts[0] > 200
    assert phases_in(stack for stack, _ in speedscope_stacks(export(script, "speedscope", tmp_path))) == PHASES


def test_one_request_has_its_timeline_and_a_marker(job, tmp_path):
    (row,) = job.query("requests")["rows"]
    path = export(job, "firefox", tmp_path, "--request", row["id"])
    assert phases_in(firefox_samples(path)[1]) == PHASES
    with firefox_profiler(path) as ask:
        total = ask("thread", "samples", "--thread", "t-0")["categoryBreakdown"]["totalSamples"]
        (marker,) = ask("thread", "markers", "--thread", "t-0", "--list")["flatMarkers"]
    assert total == pytest.approx(job.query("request", row["id"])["sampled_seconds"] * 1e3)
    assert marker["duration"] == pytest.approx(row["wall_seconds"] * 1e3) and "report" in marker["label"]

    focused = READERS["folded"](export(job, "folded", tmp_path, "--request", row["id"], "--focus", "usleep"))
    assert "Shop\\rest" in focused and "Shop\\digest" not in focused
    missing = hotframe("export", "--format", "svg", "--request", "x", "-i", job.path, status=1)
    assert "no request is known" in missing.stderr


def test_firefox_shows_the_jit_as_a_library_with_tiers(tmp_path):
    recording = Recording(tmp_path, php_in("tracing", PROGRAMS / "phases.php"), PERF_NATIVE="1")
    path = export(recording, "firefox", tmp_path)
    with firefox_profiler(path) as ask:
        categories = ask("thread", "samples", "--thread", "t-0")["categoryBreakdown"]["categories"]
        functions = ask("thread", "functions", "--thread", "t-0", "--limit", "1000")["functions"]
    by_name = {category["name"]: category for category in categories}
    assert {"JIT", "Native", "Internal"} <= set(by_name)
    assert "trace" in [tier["name"] for tier in by_name["JIT"]["subcategories"]]
    assert any(function["nameWithLibrary"].startswith("JIT!") for function in functions)
    shared = json.loads(path.read_text())["shared"]
    assert any(shared["stringArray"][name].endswith(" [trace]") for name in shared["nativeSymbols"]["name"])
    assert phases_in(firefox_samples(path)[1]) == PHASES
    assert_same(READERS["firefox"](path), times_in_top(recording.query("top", "-n", "0")))


@pytest.mark.needs("chromium")
def test_the_flame_graph_zooms_and_searches_in_a_browser(tmp_path):
    name = "<script>alert(1)</script>"
    (tmp_path / "stacks").write_text(f"main;{name};leaf 1\nmain;{name} 1\nmain;other;leaf 2\nmain 4\n")
    picture = hotframe("export", "--format", "svg", "-i", tmp_path / "stacks").stdout
    assert re.findall(r"https?://[^\"]*", picture) == ["http://www.w3.org/2000/svg", "http://www.w3.org/1999/xhtml"]
    user = f"<script><![CDATA[{(PROGRAMS / 'use_flame_graph.js').read_text()}]]></script></svg>"
    (tmp_path / "used.svg").write_text(picture.removesuffix("</svg>\n") + user)
    flags = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking", "--no-first-run"]
    flags += ["--host-resolver-rules=MAP * ~NOTFOUND", f"--user-data-dir={tmp_path}/browser", "--dump-dom"]
    page = run("chromium", *flags, (tmp_path / "used.svg").as_uri()).stdout
    seen = json.loads(ElementTree.fromstring(page).find(f"{SVG}title").text)
    whole = [["[all]", 100], ["main", 100], [name, 25], ["leaf", 13], ["other", 25], ["leaf", 25]]
    assert seen["zoomed"] == [["[all]", 100], ["main", 100], [name, 100], ["leaf", 50]]
    assert seen["found"] == "Matching frames hold 37.5%"
    assert [name for name, _ in seen["reset"]] == [name for name, _ in whole]
    assert [width for _, width in seen["reset"]] == pytest.approx([width for _, width in whole], abs=1)


def test_pprof_goes_neither_into_json_nor_to_a_terminal(script):
    command = ["export", "--format", "pprof", "-i", script.path]
    assert "binary" in hotframe(*command, "--json", status=2).stderr
    ours, terminal = pty.openpty()
    result = subprocess.run([HOTFRAME, *command], stdout=terminal, stderr=subprocess.PIPE, timeout=60)
    os.close(ours)
    os.close(terminal)
    assert result.returncode == 2 and b"add -o" in result.stderr
    assert script.query("export", "--format", "callgrind")["text"].startswith("# callgrind format")


def test_an_export_that_is_killed_leaves_no_file(tmp_path):
    command = [HOTFRAME, "export", "--format", "folded", "-i", "-", "-o", tmp_path / "out"]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as export:
        opened = f"ls -l /proc/{export.pid}/fd"
        wait_until(lambda: str(tmp_path) in subprocess.getoutput(opened), "the output file")
        export.kill()
    assert list(tmp_path.iterdir()) == []
