"""hotframe jit list and lookup, on files that real runtimes write and on damaged ones."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from harness import PHP, hotframe, hotframe_json, wait_until
from harness.engine import is_built_in
from harness.programs import ROOT

PROGRAMS = Path(__file__).parent / "programs"
CORPUS = Path(os.environ.get("HOTFRAME_CORPUS") or ROOT / "../shared/corpus")


@pytest.fixture
def run(litter, tmp_path):
    def to_its_end(*command):
        with subprocess.Popen(command, cwd=tmp_path) as process:
            litter(process.pid)
        assert process.returncode == 0
        return process.pid

    return to_its_end


def rows_of(path):
    answer = hotframe_json("jit", "list", path)
    assert answer["problems"] == []
    return answer["rows"]


def kinds(rows, function=None):
    return {(row["runtime"], row["tier"]) for row in rows if function in (None, row["function"])}


@pytest.mark.parametrize("mode, tier", [("function", "function"), ("tracing", "trace")])
def test_php(run, mode, tier):
    ini = ["enable_cli=1", f"jit={mode}", "jit_buffer_size=16M", "jit_debug=0x20"]
    ini = [f"-dopcache.{setting}" for setting in [*ini, "file_update_protection=0"]]
    ini += [] if is_built_in("Zend OPcache") else ["-dzend_extension=opcache"]
    pid = run(PHP, "-n", *ini, PROGRAMS / "hot.php")
    rows = rows_of(f"/tmp/jit-{pid}.dump")
    assert rows == rows_of(f"/tmp/perf-{pid}.map")
    assert kinds(rows) == {("php", "stub"), ("php", tier)}
    assert kinds(rows, "App\\Cart::total") == kinds(rows, "caf\\xe9") == {("php", tier)}


def test_node(run, tmp_path):
    pid = run("node", "--no-concurrent-recompilation", "--perf-basic-prof", "--perf-prof", PROGRAMS / "hot.js")
    dump = tmp_path / f"jit-{pid}.dump"
    for rows in (rows_of(f"/tmp/perf-{pid}.map"), rows_of(dump)):
        assert {("v8", "builtin"), ("v8", "regexp"), ("wasm", "baseline")} <= kinds(rows)
        assert ("v8", "optimized") in kinds(rows, "hot")
        hot = [row for row in rows if row["function"] == "hot"]
        assert {(row["file"], row["line"]) for row in hot} == {(str(PROGRAMS / "hot.js"), 1)}
    # Were V8's shift of its line tables left in, the code's first bytes would have no line.
    start, size = int(hot[-1]["start"], 16), hot[-1]["size"]
    found = hotframe_json("jit", "lookup", dump, *(f"{start + i:x}" for i in range(size)))["rows"]
    # Code that was compiled for a running loop begins at that loop.
    assert found[0]["source_line"] in (1, 2)
    assert {3, 4} <= {row["source_line"] for row in found} <= set(range(1, 8))


@pytest.mark.needs("jsc")
def test_javascriptcore(run):
    pid = run("jsc", "--useJITDump=1", "--useConcurrentJIT=0", PROGRAMS / "hot.js")
    rows = rows_of(f"/tmp/jit-{pid}.dump")
    assert kinds(rows, "hot") == {("jsc", "baseline"), ("jsc", "dfg"), ("jsc", "ftl")}
    assert {("jsc", "regexp"), ("jsc", "stub")} <= kinds(rows)
    assert ("", "") not in kinds(rows)


@pytest.mark.needs("java")
def test_java(run):
    flags = ["-XX:+UnlockDiagnosticVMOptions", "-XX:+DumpPerfMapAtExit"]
    rows = rows_of(f"/tmp/perf-{run('java', *flags, PROGRAMS / 'Hot.java')}.map")
    assert kinds(rows, "Hot.hot(int)") == {("jvm", "compiled")}
    assert {("jvm", "interpreter"), ("jvm", "stub")} <= kinds(rows)
    assert all(row["runtime"] == "jvm" for row in rows if row["name"].endswith(")"))


def test_the_daemon_finds_a_running_nodes_jitdump(known, tmp_path):
    script = f"require('{PROGRAMS / 'hot.js'}'); process.chdir('/'); process.stdin.resume()"
    with subprocess.Popen(["node", "--no-concurrent-recompilation", "--perf-prof", "-e", script], cwd=tmp_path, stdin=subprocess.PIPE) as node:
        wait_until(lambda: any(":*hot " in name for name in known(node.pid)))


@pytest.mark.skipif(not CORPUS.exists(), reason="no corpus")
@pytest.mark.parametrize("name", ["php", "julia", "jitlink", "wasmtime"])
def test_a_corpus_dump_agrees_with_its_published_decoding(name):
    decoded = json.loads((CORPUS / f"jitdump/{name}.json").read_text())
    dump = CORPUS / f"jitdump/{name}.dump"
    assert hotframe("jit", "list", dump).stdout.splitlines() == [
        f"{load['CodeAddr']:x} {load['CodeSize']:x} {load['Name']}" for load in decoded["CodeLoads"]
    ]
    ends = {load["CodeAddr"]: load["CodeAddr"] + load["CodeSize"] for load in decoded["CodeLoads"]}
    lines = {
        entry["Addr"] - 0x40: (entry["Name"], entry["Lineno"])
        for table in decoded["DebugInfo"] or []
        for entry in table["Entries"]
        if entry["Addr"] - 0x40 < ends[table["CodeAddr"]]
    }
    assert bool(lines) == (name in ("julia", "jitlink"))
    if lines:
        rows = hotframe_json("jit", "lookup", dump, *map(hex, lines))["rows"]
        assert [(row["source_file"], row["source_line"]) for row in rows] == list(lines.values())


def test_names_stay_text_and_flaws_go_to_standard_error(tmp_path):
    path = tmp_path / "perf.map"
    path.write_bytes(b"0xA0 10 \x1b[2J\xff\r\nnonsense\nb0 8 last")
    result = hotframe("jit", "lookup", path, "0XAF", "b7", "b8")
    assert result.stdout == "\\x1b[2J\\xff\nlast\n[unknown]\n"
    assert "skipped 1 bad line; line 2 at offset 15" in result.stderr
    assert "line 3 at offset 24 has no line end" in result.stderr
    assert hotframe_json("jit", "list", path)["partial"]


@pytest.mark.parametrize(
    "content, message",
    [
        (b"DTiJ\1\0\0\0\x28" + bytes(60), "record at offset 40 declares a size of 0"),
        (b"DTiJ\7\0\0\0\x28" + bytes(60), "unknown version 7"),
        ("1 1 f\n".encode("utf-16"), "convert it"),
        (b"Dear diary,\n", "is it a perf map or a jitdump?"),
    ],
)
def test_an_unreadable_file_is_a_failure(tmp_path, content, message):
    (tmp_path / "file").write_bytes(content)
    assert message in hotframe("jit", "list", tmp_path / "file", status=1).stderr


def test_wrong_usage_is_explained(tmp_path):
    for words, status, message in [
        ([], 2, "lookup"),
        (["lsit"], 2, 'see "hotframe jit --help"'),
        (["list"], 2, "give one FILE"),
        (["list", "--pid", "0"], 2, "not a PID"),
        (["list", tmp_path], 1, "not a regular file"),
        (["list", tmp_path / "absent"], 1, "No such file"),
        (["lookup", __file__], 2, "at least one ADDRESS"),
        (["lookup", __file__, "0xg"], 2, "not an address"),
        (["add", __file__], 2, "--pid PID"),
    ]:
        assert message in hotframe("jit", *words, status=status).stderr
