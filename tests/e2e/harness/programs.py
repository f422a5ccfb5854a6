"""Finds and runs the programs under test."""

import json
import os
import shutil
import signal
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
BUILD = Path(os.environ.get("HOTFRAME_BUILD") or ROOT / "build").resolve()
HOTFRAME = BUILD / "bin/hotframe"
HOTFRAMED = BUILD / "bin/hotframed"
EXTENSION = BUILD / "lib/hotframe.so"
PHP = os.environ.get("HOTFRAME_PHP") or os.path.realpath(shutil.which("php") or "php")
CRASHES = [signal.SIGSEGV, signal.SIGBUS, signal.SIGILL, signal.SIGABRT, signal.SIGFPE, signal.SIGSYS]


def find_program(name):
    """Also where Debian or build.sh puts it outside the PATH. None if it is not installed."""
    folders = [os.environ["PATH"], "/usr/sbin", BUILD / "tools/usr/bin", BUILD / "tools/usr/sbin", BUILD / "tools/conda/bin"]
    return shutil.which(name, path=":".join(map(str, [*Path("/usr/lib").glob("go-*/bin"), *folders])))


def hotframe(*arguments, status=0, timeout=300, **options):
    """Runs the command and checks its exit status. Options go to subprocess.run."""
    result = subprocess.run(
        [HOTFRAME, *map(str, arguments)], capture_output=True, text=True, timeout=timeout, **options
    )
    died = result.returncode < 0 or result.returncode - 128 in CRASHES
    assert result.returncode == status or not died, f"crashed ({result.returncode}): {result.stderr}"
    assert result.returncode == status, result.stderr
    return result


def hotframe_json(*arguments, **options):
    return json.loads(hotframe(*arguments, "--json", **options).stdout)


def php_command(*arguments, ini=None):
    """PHP with the extension and the given settings, and no ini file."""
    settings = {"extension": EXTENSION, **(ini or {})}
    return [PHP, "-n", *(f"-d{key}={value}" for key, value in settings.items()), *map(str, arguments)]


def extension_calling(other, in_place_of, folder):
    """A copy of the extension that imports another function, whose name must be no longer."""
    copy, name = folder / EXTENSION.name, in_place_of.encode() + b"\0"
    assert name in EXTENSION.read_bytes()
    copy.write_bytes(EXTENSION.read_bytes().replace(name, other.encode().ljust(len(name), b"\0")))
    return copy
