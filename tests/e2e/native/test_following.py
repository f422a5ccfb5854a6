"""Threads, children, running processes, unusual files, losses and refusals."""

import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from harness import hotframe, hotframe_json, wait_until
from harness.programs import HOTFRAME
from harness.statistical import statistically
from recordings import FILE, SAMPLING, record, seconds, share, stacks, threads_with_timelines, top

pytestmark = pytest.mark.usefixtures("perf_event")


def attach(start, target, *prefix, program=HOTFRAME, output=FILE):
    """Samples a process that waits for input, from then to its end."""
    assert target.stdout.readline() == "ready\n"
    command = [program, "record", *SAMPLING, "--pid", target.pid, "-o", output]
    recorder = start(*prefix, *command, stderr=subprocess.PIPE)
    assert "sampling process" in recorder.stderr.readline()
    return recorder


def finish(target, recorder):
    target.communicate("\n")
    said = recorder.communicate()[1]
    assert recorder.returncode == 0, said
    return said


def check_each_counts_once(total):
    answer = top()
    for name, expected in [("inThread", 0.3), ("inChild", 0.3), ("both", total)]:
        with statistically():
            assert seconds(answer, name, "total_seconds") == pytest.approx(expected, rel=0.15)


@pytest.mark.statistical
def test_threads_and_children_count_once_each(built):
    record("sh", "-c", '"$0" 0.3 thread,fork; "$0" 0.3; exit 7', built / "split", status=7)
    check_each_counts_once(1.2)
    assert "second" in threads_with_timelines()


@pytest.mark.statistical
def test_a_running_process_with_its_later_threads_and_children(built, start):
    target = start(built / "split", 0.3, "wait,thread,fork")
    finish(target, attach(start, target))
    check_each_counts_once(0.9)
    with statistically():
        assert share(top()) == pytest.approx(70, abs=5)


def test_a_duration_ends_the_recording_and_not_the_process(built, start):
    target = start(built / "split", 300, "wait,thread")
    print(file=target.stdin, flush=True)
    wait_until(lambda: len(os.listdir(f"/proc/{target.pid}/task")) == 2)
    hotframe("record", *SAMPLING, "--pid", target.pid, "--duration", "2s")
    assert target.poll() is None
    assert {"main", "work::inThread"} <= {row["name"] for row in top()["rows"]}


def test_the_vdso_and_deep_stacks(built):
    record("sh", "-c", '"$0" 0.3 clock; "$0" 0.3 deep', built / "split")
    assert any(row["file"] == "[vdso]" for row in top()["rows"])
    deepest = stacks("--focus", "descend")[0]
    assert (deepest[0], deepest[-1]) == ("[truncated]", "work::heavy")


def test_time_in_the_kernel_stands_under_its_caller(built, root):
    record(built / "split", 0.3, "kernel")
    assert stacks()[0][-2:] == ["access", "[kernel]"]


@pytest.mark.statistical
def test_a_stripped_program_has_one_offset_for_each_function(built):
    subprocess.run(["strip", "-o", "bare", built / "split"], check=True)
    record("./bare", 1)
    symbols = subprocess.check_output(["nm", "-C", built / "split"], text=True)
    heavy, light = (
        f"bare+0x{re.search(rf'0*(.*) T work::{name}', symbols)[1]}" for name in ("heavy", "light")
    )
    with statistically():
        assert share(top(), heavy, light) == pytest.approx(70, abs=5)


def test_a_program_that_was_replaced_keeps_its_own_names(built, start):
    target = start(shutil.copy(built / "split", "./deployed"), 0.3, "wait")
    os.rename(shutil.copy(built / "tiny_jit", "next"), "deployed")
    finish(target, attach(start, target))
    assert (top()["rows"][0]["name"], top()["rows"][0]["file"]) == ("work::heavy", "deployed")


def test_another_mount_namespace_with_its_own_debug_files(built, start, root):
    if subprocess.run(["unshare", "-m", "true"]).returncode != 0:
        pytest.skip("mount namespaces are not allowed here")
    notes = subprocess.check_output(["readelf", "-n", built / "split"], text=True)
    build_id = re.search(r"Build ID: (\w+)", notes)[1]
    script = f"""set -e; mount -t tmpfs none /usr/lib/debug; cd /usr/lib/debug
        mkdir -p .build-id/{build_id[:2]}; strip -o inside "$0"
        objcopy --only-keep-debug "$0" .build-id/{build_id[:2]}/{build_id[2:]}.debug
        exec ./inside 0.3 wait"""
    target = start("unshare", "-m", "sh", "-c", script, built / "split")
    finish(target, attach(start, target))
    assert (top()["rows"][0]["name"], top()["rows"][0]["file"]) == ("work::heavy", "inside")


@pytest.mark.statistical
def test_what_the_kernel_dropped_is_shown_as_lost(built, start):
    target = start(built / "split", 1, "wait,deep")
    recorder = attach(start, target)
    recorder.send_signal(signal.SIGSTOP)
    target.communicate("\n")
    recorder.send_signal(signal.SIGCONT)
    said = recorder.communicate()[1]
    if tuple(map(int, re.findall(r"\d+", os.uname().release)[:2])) < (6, 0):
        pytest.skip("an older kernel does not tell of a loss at the very end")
    assert "the kernel dropped" in said
    answer = top()
    assert answer["lost_seconds"] > 0.1
    with statistically():
        assert answer["total_seconds"] + answer["lost_seconds"] == pytest.approx(1, rel=0.15)


def test_a_user_without_privileges_samples_only_their_own(built, start, as_nobody):
    folder = built / "nobody"
    folder.mkdir()
    os.chown(folder, 65534, 65534)
    target = start(*as_nobody, built / "split", 0.3, "wait")
    recorder = attach(start, target, *as_nobody, program=built / "hotframe", output=folder / FILE)
    assert "time in the kernel is left out" in finish(target, recorder)
    assert hotframe_json("top", "-i", folder / FILE)["rows"][0]["name"] == "work::heavy"

    foreign = start(built / "split", 0.3, "wait")
    command = [*as_nobody, built / "hotframe", "record", "--native", "--pid", str(foreign.pid)]
    refused = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert refused.returncode == 1
    assert "another user's" in refused.stderr


@pytest.mark.parametrize(
    "arguments, status, message",
    [
        (["--pid", "1"], 2, "need --native"),
        (["--native", "--pid", "1", "--", "true"], 2, "not both"),
        (["--native", "--duration", "1s", "--", "true"], 2, "--duration"),
        (["--native", "--pid", "me"], 2, "--pid"),
        (["--native", "--pid", "2147483647"], 1, "there is no process 2147483647"),
        (["--native", "--event", "misses", "--", "true"], 2, "cpu-clock"),
        (["--native", "--", "./missing"], 127, "cannot run"),
    ],
)
def test_wrong_usage_names_the_cause(arguments, status, message):
    assert message in hotframe("record", *arguments, status=status).stderr
    assert not Path(FILE).exists()
