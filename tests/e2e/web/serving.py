"""Runs `hotframe web`."""

import contextlib
import json
import subprocess
import time
import urllib.request

from harness import wait_until
from harness.programs import HOTFRAME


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
