"""Programs with a known split, by our names and by perf's."""

import os
import re
import subprocess
from pathlib import Path

import pytest

from harness import hotframe_json
from harness.programs import HOTFRAME, PHP, ROOT
from harness.statistical import statistically
from recordings import FILE, PROGRAMS, record, seconds, share, stacks, top

pytestmark = pytest.mark.usefixtures("perf_event")

TINY = ROOT / "agent/jit/example/split.tiny"


def share_by_perf(*command, inject=False):
    def perf(*arguments):
        env = {**os.environ, "HOME": os.getcwd(), "DEBUGINFOD_URLS": ""}
        return subprocess.run(["perf", *arguments], env=env, check=True, capture_output=True).stdout

    shell = ["sh", "-c", 'echo $$; exec "$@"', "sh"]
    options = ["-o", "perf.data", "-e", "cpu-clock", "-F3001", "-kmono", "-NB"]
    pid = int(perf("record", *options, "--", *shell, *command))
    if inject:
        perf("inject", "--jit", "-i", "perf.data", "-o", "named.data")
    data = "named.data" if inject else "perf.data"
    report = perf("report", "-i", data, "--stdio", "--sort=symbol", "-n").decode(errors="replace")
    Path(f"/tmp/perf-{pid}.map").unlink(missing_ok=True)
    heavy, light = (
        sum(map(int, re.findall(rf"(\d+) +\[\.\] .*\b{name}\b", report))) for name in ("heavy", "light")
    )
    return 100 * heavy / (heavy + light)


def check_split(by_perf):
    ours = share(top())
    with statistically():
        assert ours == pytest.approx(70, abs=5)
        assert ours == pytest.approx(by_perf, abs=5)


@pytest.mark.statistical
def test_cpp(built):
    record(built / "split", 1)
    check_split(share_by_perf(built / "split", "1"))
    assert stacks()[0][-4:] == ["main", "work::repeat", "work::both", "work::heavy"]


@pytest.mark.statistical
def test_node_needs_no_flag_and_leaves_no_log(tmp_path):
    record("node", PROGRAMS / "split.js")
    assert [path.name for path in tmp_path.iterdir()] == [FILE]
    assert top()["rows"][0]["file"] == str(PROGRAMS / "split.js")
    assert "node::Start" in stacks()[0]
    check_split(share_by_perf("node", "--perf-basic-prof", PROGRAMS / "split.js"))


def test_node_keeps_the_users_options_and_log(tmp_path, monkeypatch):
    monkeypatch.setenv("NODE_OPTIONS", "--title=mine")
    record("node", "--log-code", "-e", "process.exit(process.title == 'mine' ? 0 : 1)")
    assert len(list(tmp_path.glob("isolate-*-v8.log"))) == 1


@pytest.mark.statistical
def test_nodes_buffered_jitdump_gives_lines():
    record("env", "-u", "NODE_OPTIONS", "node", "--perf-prof", PROGRAMS / "split.js", 200)
    with statistically():
        assert share(top()) == pytest.approx(70, abs=5)
    hottest = top("--by", "line")["rows"][0]
    assert (hottest["name"], hottest["line"] in (2, 3, 4)) == ("heavy", True)


def test_a_runtime_without_symbols_gets_its_flag_named():
    said = record("env", "-u", "NODE_OPTIONS", "node", PROGRAMS / "split.js", 60)
    assert "start Node with --perf-basic-prof" in said
    assert top()["rows"][0]["name"] == "[unresolved]"


@pytest.mark.statistical
@pytest.mark.needs("jsc")
def test_jsc():
    record("jsc", PROGRAMS / "split.js")
    check_split(share_by_perf("jsc", "--useJITDump=1", PROGRAMS / "split.js", inject=True))


@pytest.mark.statistical
@pytest.mark.needs("java", "javac")
def test_java_whose_map_appears_only_at_exit():
    subprocess.run(["javac", "-d", ".", PROGRAMS / "Split.java"], check=True)
    record("java", "-Xbatch", "Split")
    flags = ["-XX:+UnlockDiagnosticVMOptions", "-XX:+DumpPerfMapAtExit"]
    check_split(share_by_perf("java", *flags, "-Xbatch", "Split"))
    assert "JavaMain" in stacks("--focus", "Split.heavy")[0]


@pytest.mark.statistical
def test_the_example_jit_over_the_socket_alone(built):
    record(built / "tiny_jit", TINY, 2, "daemon")
    hottest = top("--by", "line")["rows"][0]
    assert (hottest["name"], hottest["file"], hottest["line"]) == ("heavy", str(TINY), 3)
    check_split(share_by_perf(built / "tiny_jit", TINY, "2", "map"))


@pytest.mark.parametrize("how", ["daemon", "jitdump", "counter", "map"])
@pytest.mark.statistical
def test_code_replaced_at_one_address_has_each_name_for_its_time(built, how):
    record(built / "replaced", how)
    with statistically():
        assert share(top(), "first", "second") == pytest.approx(70, abs=15)


HASHING = """function hot() { for ($i = 0; $i < 20000; $i++) md5("a$i"); }
function used() { $u = getrusage(); return $u["ru_utime.tv_sec"] + $u["ru_utime.tv_usec"] / 1e6; }
for ($sum = 0; $sum < 1; $sum += min(used() - $before, 0.05)) { $before = used(); hot(); }"""


def test_php_is_left_to_its_agent_and_its_neighbours_are_not(built):
    record("sh", "-c", '"$0" 0.5; exec "$1" -r "$2"', built / "split", PHP, HASHING)
    answer = top("--time", "cpu")
    assert seconds(answer, "hot", "total_seconds") > 0.4
    assert seconds(answer, "both", "total_seconds") > 0.25
    # Whatever perf_event saw of PHP's work would be outside PHP's own frames.
    assert {"hot" in stack for stack in stacks("--focus", "MD5|^md5$")} == {True}
    assert hotframe_json("top", "-i", FILE, "--service", Path(PHP).name[:15])["samples"] == 0


def test_php_without_the_agent_is_sampled_like_any_program():
    record(PHP, "-n", "-r", HASHING)
    assert top()["total_seconds"] > 0.5


FORBID = """import ctypes, os, struct, sys
rules = [(0x20, 0, 0, 0), (0x15, 0, 1, 298), (6, 0, 0, 0x50001), (6, 0, 0, 0x7FFF0000)]
code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *rule) for rule in rules))
prctl = ctypes.CDLL(None).prctl
assert prctl(38, 1, 0, 0, 0) == 0 == prctl(22, 2, struct.pack("HP", 4, ctypes.addressof(code)), 0, 0)
os.execv(sys.argv[1], sys.argv[1:])"""


def test_php_is_sampled_where_seccomp_forbids_perf_event():
    command = ["python3", "-c", FORBID, HOTFRAME, "record", "--native", "--", PHP, "-r", HASHING]
    said = subprocess.run(command, check=True, capture_output=True, text=True).stderr
    assert "only PHP can be sampled" in said and "a seccomp filter forbids" in said
    assert seconds(top(), "hot", "total_seconds") > 0.4
