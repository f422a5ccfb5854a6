"""libhotframe-jit, called as a JIT calls it."""

import errno
import os
import re
import shutil
import signal
import struct
import subprocess
from pathlib import Path

import pytest

from harness import BUILD, hotframe, hotframe_json, wait_until
from harness.jit import DAEMON, JITDUMP, PERF_MAP
from harness.programs import ROOT
from harness.statistical import statistically


def run(*command, **options):
    return subprocess.check_output(list(map(str, command)), text=True, **options)


def records(path):
    data, at = path.read_bytes(), 40
    while at < len(data):
        kind, size = struct.unpack_from("<II", data, at)
        yield kind, data[at + 16 : at + size]
        at += size
    assert at == len(data)


def listed(path):
    result = hotframe("jit", "list", path)
    assert result.stderr == ""
    return result.stdout.splitlines()


def test_all_outputs_get_loads_moves_and_unloads(daemon, start_jit, known, tmp_path):
    jit = start_jit()
    assert jit(f"jit.open({DAEMON | PERF_MAP | JITDUMP}, '{tmp_path}')") == 0
    unwind = "eh_frame=b'frame', eh_frame_size=5, eh_frame_hdr=b'hd', eh_frame_hdr_size=2"
    lines = "[(0, 7, 1, b'a.src'), (2, 9, 0, None)]"
    assert jit(f"jit.load(b'two\\nlines', 0x100, 4, {lines}, bytes=b'code', {unwind})") == 0
    assert jit("jit.load(b'unloaded', 0x200, 8) or jit.call('unload', 0x200)") == 0
    assert jit("jit.load(b'overlapped', 0x4fc, 6) or jit.call('move', 0x100, 0x500)") == 0
    wait_until(lambda: known(jit.pid) == ["two\nlines"])
    [row] = daemon.query("jit", "lookup", "--pid", jit.pid, "503")["rows"]
    assert (row["start"], row["source_file"], row["source_line"]) == ("0x500", "a.src", 9)
    assert daemon.query("ps")["rows"] == []
    dump = tmp_path / f"jit-{jit.pid}.dump"
    assert re.search(rf"r-xp .*{dump}", Path(f"/proc/{jit.pid}/maps").read_text())

    assert jit("jit.call('close')") == 0
    assert [kind for kind, _ in records(dump)] == [2, 4, 0, 0, 0, 1, 3]
    bodies = [body for _, body in records(dump)]
    assert bodies[1] == struct.pack("<3Q", 7, 2, 0) + b"framehd"
    assert bodies[2].endswith(b"two\nlines\0code")
    assert listed(dump)[-1] == "500 4 two\\x0alines"
    assert listed(tmp_path / f"perf-{jit.pid}.map")[::3] == ["100 4 two lines", "500 4 two lines"]
    assert {path.stat().st_mode & 0o777 for path in tmp_path.iterdir()} == {0o600}


def test_live_code_returns_after_the_daemon_restarts(daemon, start_jit, known):
    daemon.kill()
    jit = start_jit()
    assert jit(f"jit.open({DAEMON}) or jit.load(b'a', 16, 8) or jit.load(b'b', 32, 8)") == 0
    assert jit("jit.call('daemon_status')") == errno.ECONNREFUSED
    daemon.start()
    wait_until(lambda: known(jit.pid) == ["a", "b"])
    assert jit("jit.call('unload', 16) or jit.call('move', 32, 64) or jit.call('daemon_status')") == 0
    daemon.kill()
    daemon.start()
    wait_until(lambda: daemon.run("jit", "list", "--pid", jit.pid).stdout == "40 8 b\n")


def test_a_stopped_daemon_holds_nobody_up_and_misses_nothing(daemon, start_jit, known):
    jit = start_jit()
    assert jit(f"jit.open({DAEMON})") == 0
    daemon.process.send_signal(signal.SIGSTOP)
    # The first lot is far more than the library keeps for a daemon that does not read.
    assert jit("sum(jit.load(b'x' * 16000, 8, 8) for i in range(2000))") == 0
    assert jit("sum(jit.load(b'%d' % i, 8 + 8 * i, 8) for i in range(25000))") == 0
    assert jit("jit.call('daemon_status')") in (errno.EAGAIN, errno.ENOBUFS)
    daemon.process.send_signal(signal.SIGCONT)
    wait_until(lambda: jit("jit.call('daemon_status')") == 0)
    wait_until(lambda: known(jit.pid) == [str(i) for i in range(25000)])


def test_a_forked_child_has_the_code_and_files_of_its_own(start_jit, known, tmp_path):
    jit = start_jit()
    assert jit(f"jit.open({DAEMON | PERF_MAP | JITDUMP}, '{tmp_path}') or jit.load(b'both', 16, 8)") == 0
    child = jit("fork()")
    wait_until(lambda: known(jit.pid) == ["both"])
    assert known(child) == ["both"]
    assert jit("jit.load(b'child', 32, 8) or jit.call('unload', 16)") == 0
    wait_until(lambda: known(child) == ["child"])
    assert jit("sys.exit()") == 0
    assert jit("jit.load(b'parent', 48, 8)") == 0
    wait_until(lambda: known(jit.pid) == ["both", "parent"])
    jit.stop()
    for pattern in ("perf-{}.map", "jit-{}.dump"):
        assert listed(tmp_path / pattern.format(child)) == ["10 8 both", "20 8 child"]
        assert listed(tmp_path / pattern.format(jit.pid)) == ["10 8 both", "30 8 parent"]


def test_forks_while_another_thread_registers_neither_hang_nor_tear(start_jit, tmp_path):
    jit = start_jit()
    assert jit(f"jit.open({DAEMON | JITDUMP}, '{tmp_path}')") == 0
    work = "lambda: [jit.load(b'f', 8 + i % 50 * 8, 8) for i in range(30000)]"
    assert jit(f"__import__('threading').Thread(target={work}).start()") == 0
    for _ in range(20):
        assert jit("fork()") != jit.pid
        assert jit("os._exit(jit.load(b'child', 4096, 8) or jit.call('close'))") == 0
    jit.stop()
    assert len(list(tmp_path.iterdir())) == 21
    for dump in tmp_path.iterdir():
        assert listed(dump)[-1].endswith(" f" if dump.name == f"jit-{jit.pid}.dump" else " child")
    assert len(listed(tmp_path / f"jit-{jit.pid}.dump")) == 30000


def test_files_are_made_without_following_what_is_there(start_jit, tmp_path):
    jit = start_jit()
    victim, name = tmp_path / "victim", tmp_path / f"perf-{jit.pid}.map"
    victim.write_text("precious")
    name.symlink_to(victim)
    assert jit(f"jit.open({PERF_MAP}, '{tmp_path}')") == errno.EEXIST
    name.unlink()
    os.link(victim, name)
    assert jit(f"jit.open({PERF_MAP}, '{tmp_path}')") == 0
    assert (victim.read_text(), name.read_text()) == ("precious", "")
    assert jit(f"Handle(sys.argv[1]).open({PERF_MAP})") == errno.EBUSY


def test_failures_are_error_codes(start_jit, tmp_path):
    jit = start_jit()
    for expression, error in [
        ("jit.open(0)", errno.EINVAL),
        ("jit.open(64)", errno.ENOTSUP),
        (f"jit.open({JITDUMP}, '{tmp_path}/absent')", errno.ENOENT),
        ("jit.load(b'no handle', 8, 8)", errno.EINVAL),
        (f"jit.open({PERF_MAP}, '{tmp_path}')", 0),
        ("jit.load(None, 8, 8)", errno.EINVAL),
        ("jit.load(b'f', 8, 0)", errno.EINVAL),
        ("jit.load(b'f', 2**64 - 4, 8)", errno.EINVAL),
        ("jit.load(b'f', 8, 8, [(4, 1, 0, b'a'), (2, 1, 0, None)])", errno.EINVAL),
        ("jit.load(b'f' * 16385, 8, 8)", errno.E2BIG),
        ("jit.load(b'f', 8, 8, from_a_later_release=1)", errno.ENOTSUP),
        ("jit.load(b'short', 8, 8, struct_size=32, line_count=99)", 0),
        ("jit.call('unload', 9) or jit.call('flush')", errno.ENOENT),
        ("resource.setrlimit(resource.RLIMIT_FSIZE, (15, 15))", 0),
        ("jit.load(b'does not fit', 16, 8) or jit.call('flush')", errno.EFBIG),
    ]:
        assert jit(expression) == error, expression
    assert listed(tmp_path / f"perf-{jit.pid}.map") == ["8 8 short"]


def test_the_shared_library_is_a_quiet_guest():
    library = BUILD / "lib/libhotframe-jit.so"
    exported = re.findall(r" [TWVBD] (\S+)", run("nm", "-D", "--defined-only", library))
    assert len(exported) == 7 and all(name.startswith("hotframe_jit_") for name in exported)
    assert not re.search(r"stdc\+\+|protobuf|boost", run("ldd", library))


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    """The installed example, built with the CMake package and with pkg-config."""
    if os.uname().machine != "x86_64":
        pytest.skip("the example generates x86-64 code")
    prefix = tmp_path_factory.mktemp("installed")
    run("cmake", "--install", BUILD, "--component", "jit", "--prefix", prefix)
    source, out = next(prefix.rglob("jit-example")), prefix / "out"
    run("cmake", "-S", source, "-B", out, "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", out)
    env = {**os.environ, "PKG_CONFIG_PATH": next(prefix.rglob("pkgconfig"))}
    flags = run("pkg-config", "--static", "--cflags", "--libs", "hotframe-jit", env=env).split()
    strict = ["-std=gnu99", "-Wall", "-Wextra", "-Werror", "-static"]
    run("cc", *strict, source / "tiny_jit.c", "-o", out / "tiny_jit_pkg", *flags)
    shutil.copy(ROOT / "agent/jit/example/split.tiny", out)
    return out


@pytest.mark.parametrize("program", ["tiny_jit", "tiny_jit_static", "tiny_jit_pkg"])
def test_the_example_reaches_the_daemon(daemon, known, example, program):
    command = [example / program, "split.tiny", "60", "daemon"]
    with subprocess.Popen(command, cwd=example, env=daemon.env()) as jit:
        try:
            wait_until(lambda: known(jit.pid) == ["heavy", "light"])
        finally:
            jit.kill()


@pytest.mark.parametrize("output", ["map", "jitdump"])
@pytest.mark.statistical
def test_perf_names_the_examples_functions_and_lines(example, litter, tmp_path, output):
    perf = ["perf", "--buildid-dir", tmp_path]
    data = tmp_path / "perf.data"
    record = [*perf, "record", "-q", "-e", "cpu-clock:u", "-k", "mono", "-o", data]
    if subprocess.run([*record, "true"]).returncode != 0:
        pytest.skip("perf may not record here")
    jit = ["sh", "-c", f"echo $$; exec ./tiny_jit split.tiny 0.5 {output}"]
    pid = int(run(*record, *jit, cwd=example))
    litter(pid)

    def shares(key):
        report = run(*perf, "report", "--stdio", "-i", data, "--sort", key)
        return {name: float(share) for share, name in re.findall(r"([\d.]+)% +(?:\[.\] )?(\S+)", report)}

    if output == "jitdump":
        run(*perf, "inject", "--jit", "-i", data, "-o", data := tmp_path / "injected.data")
        lines = shares("srcline")
        with statistically():
            assert 60 < lines["split.tiny:3"] < 80 and 20 < lines["split.tiny:7"] < 40
        rows = hotframe_json("jit", "list", f"/tmp/jit-{pid}.dump")["rows"]
        assert [(row["name"], row["source_line"]) for row in rows] == [("heavy", 1), ("light", 5)]
    functions = shares("symbol")
    with statistically():
        assert 60 < functions["heavy"] < 80 and 20 < functions["light"] < 40
