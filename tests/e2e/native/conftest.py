import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from harness import BUILD
from harness.programs import HOTFRAME, ROOT
from recordings import PROGRAMS


@pytest.fixture(scope="session")
def perf_event():
    """Skips where the kernel refuses. perf decides, so that a fault of ours cannot cause a skip."""
    probe = ["perf", "stat", "-e", "cpu-clock", "true"]
    if subprocess.run(probe, capture_output=True).returncode != 0:
        pytest.skip("perf_event is not allowed here")


@pytest.fixture(scope="session")
def built():
    """A folder that any user can read, with the compiled programs and with hotframe."""
    with tempfile.TemporaryDirectory(prefix="hotframe-test-") as name:
        folder = Path(name)
        folder.chmod(0o755)
        jit = [f"-I{ROOT}", f"-I{ROOT}/agent/jit", f"-L{BUILD}/lib", f"-Wl,-rpath,{BUILD}/lib"]
        for compiler, source, more in [
            ("c++", PROGRAMS / "split.cc", ["-pthread"]),
            ("c++", PROGRAMS / "nameless.cc", ["-std=c++20", "-pthread"]),
            ("c++", PROGRAMS / "replaced.cc", [*jit, "-lhotframe-jit"]),
            ("cc", ROOT / "agent/jit/example/tiny_jit.c", [*jit, "-lhotframe-jit"]),
        ]:
            flags = ["-O1", "-fno-omit-frame-pointer", "-Wl,--build-id", "-o", folder / source.stem]
            subprocess.run([compiler, source, *flags, *more], check=True)
        shutil.copy(HOTFRAME, folder)
        yield folder


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("JSC_jitDumpDirectory", str(tmp_path))


@pytest.fixture
def start():
    """Starts a process, and in the end kills it and removes its perf map."""
    started = []

    def run(*command, **options):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        started.append(subprocess.Popen(list(map(str, command)), **pipes, **options))
        return started[-1]

    yield run
    for process in started:
        process.kill()
        process.wait()
        Path(f"/tmp/perf-{process.pid}.map").unlink(missing_ok=True)


@pytest.fixture
def root():
    if os.geteuid() != 0:
        pytest.skip("other users and namespaces need root")


@pytest.fixture
def as_nobody(root):
    """The words that run a command as a user without privileges."""
    if int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) != 2:
        pytest.skip("it takes kernel.perf_event_paranoid=2")
    return ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
