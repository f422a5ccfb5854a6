"""Runs `hotframe web`, and the checks in the browsers."""

import contextlib
import json
import os
import subprocess
import time
import urllib.request
from pathlib import Path

import pytest

from harness import wait_until
from harness.programs import HOTFRAME, find_program

BROWSERS = {
    "chromium": os.environ.get("HOTFRAME_CHROMIUM", "chromium"),
    "firefox": os.environ.get("HOTFRAME_FIREFOX", "firefox-esr"),
}
CHOSEN_BROWSERS = os.environ.get("PAGE_BROWSERS", "chromium firefox").split()
NEEDS_BROWSERS = pytest.mark.needs(*[BROWSERS[name] for name in CHOSEN_BROWSERS])
# A check takes over twice as long in Firefox, so two of it share them.
PARTS = {"chromium": 1, "firefox": 2}


@contextlib.contextmanager
def web(*arguments, **options):
    """Gives the address that it prints."""
    command = [HOTFRAME, "web", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options) as process:
        try:
            url = process.stdout.readline().strip()
            assert url.startswith("http://"), "hotframe web did not start"
            yield url
        finally:
            process.terminate()
        assert process.wait(30) == 0


def settle(url):
    """Waits until the page's range has all that the daemon has now. It leaves out the last seconds."""
    now = time.time()

    def end_of_range():
        with urllib.request.urlopen(url + "api/v1/range") as response:
            return json.load(response)["until"]

    wait_until(lambda: end_of_range() > now, "the page's range to reach the present")


def start_checks(entry, folder, setup):
    """Gives the process, which writes its report to the file `log` in the folder."""
    (folder / "downloads").mkdir()
    programs = {"executable": find_program(BROWSERS[setup["browser"]]), "hotframe": str(HOTFRAME)}
    setup = {**programs, "downloads": str(folder / "downloads"), **setup}
    with open(folder / "log", "w") as log:
        return subprocess.Popen(
            ["node", "--test-reporter=spec", Path(__file__).parent / "checks" / entry],
            env={**os.environ, "HOTFRAME_CHECKS": json.dumps(setup)},
            stdout=log,
            stderr=subprocess.STDOUT,
        )


def run_checks(entry, folder, setup, browsers=CHOSEN_BROWSERS, prepare=lambda folder, stack: {}, ready=lambda: None):
    """Runs a file of checks/ in all browsers at once.

    What a check changes must be its browser's own. `prepare` makes such things in a folder, leaves them to an
    ExitStack, and returns more of the setup. `ready` is called after that.
    """
    with contextlib.ExitStack() as stack:
        runs = {}
        for browser in browsers:
            for part in range(PARTS[browser]):
                own = folder / f"{browser}-{part + 1}"
                own.mkdir()
                runs[own] = {**setup, "browser": browser, "part": part, "parts": PARTS[browser], **prepare(own, stack)}
        ready()
        processes = {own: start_checks(entry, own, whole) for own, whole in runs.items()}
        for own, process in processes.items():
            stack.callback(lambda own=own: print(f"In {own.name}:\n{(own / 'log').read_text()}"))
            stack.callback(process.terminate)
        assert [own.name for own, process in processes.items() if process.wait(800) != 0] == []
