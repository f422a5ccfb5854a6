"""The limits in docs/reference/native.md on waiting samples, timelines and names, at their values."""

import shutil
import uuid
from pathlib import Path

import pytest
from harness import Daemon, wait_until
from limits.caps import GIB, MIB, answered, cap_daemon, large, peak_of
from recordings import threads_with_timelines, top

pytestmark = [large, pytest.mark.usefixtures("perf_event")]
IMPATIENCE = "could not wait any longer"


def record(*command, interval="100us", memory=2 * GIB):
    sampling = ["--native", "--event", "cpu-clock", "--interval", interval]
    return answered("record", *sampling, "--", *command, memory=memory, seconds=200)


def assert_whole(seconds):
    answer = top()
    assert not answer["partial"]
    assert answer["total_seconds"] + answer["lost_seconds"] == pytest.approx(seconds, rel=0.1)


# A sample of 120 frames that no other has takes a little over a kibibyte.
@pytest.mark.parametrize("seconds, impatient", [(22, False), (32, True)])
def test_256_mib_of_samples_may_wait_for_names(built, seconds, impatient):
    assert (IMPATIENCE in record(built / "nameless", 120, 1, seconds).errors) == impatient
    assert_whole(seconds)


@pytest.mark.needs("java")
def test_32_mib_may_wait_for_a_jvm_in_the_daemon(built, start):
    name = uuid.uuid4().hex[:12]
    program = shutil.copy(built / "nameless", f"./{name}")
    jvm = next(Path("/usr/lib/jvm").glob("*/lib/server/libjvm.so"))
    with Daemon("--native", name, "--native-interval", "100us") as daemon:
        cap_daemon(daemon, memory=GIB)
        start(program, 120, 1, 12, env={"LD_PRELOAD": str(jvm)})
        wait_until(lambda: IMPATIENCE in daemon.run("status").stdout, timeout=10)
        wait_until(lambda: daemon.query("top", "--service", name)["total_seconds"] > 2)
        print(f"hotframed: {peak_of(daemon) // MIB} MiB")


@pytest.mark.parametrize("threads", [1000, 1100])
def test_1024_threads_have_timelines(built, threads):
    record(built / "nameless", 2, threads, 0.005, memory=16 * GIB)  # for their stacks
    assert len(threads_with_timelines()) in ([1024] if threads > 1024 else [threads, threads + 1])
    assert_whole(threads * 0.005)


@pytest.mark.parametrize("processes, dropped", [(2, False), (3, True)])
def test_names_from_files_may_take_a_gib(built, processes, dropped):
    script = f"for i in $(seq {processes}); do {built}/nameless 2 1 4 400000 & echo $!; done; wait"
    outcome = record("sh", "-c", script, interval="1ms")
    for pid in outcome.output.split():
        Path(f"/tmp/perf-{pid}.map").unlink()
    assert ("dropped its oldest names" in outcome.errors) == dropped
