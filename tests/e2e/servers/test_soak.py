"""One quick cycle of the soak, on the test site."""

import os
import subprocess
import sys

from harness.programs import ROOT


def test_the_soak_passes(site):
    command = [sys.executable, ROOT / "tests/soak/soak.py", "--root", site.parent, "--varying", r"\d+"]
    command += ["--uri", "/index.php?do=compute", "--uri", "/index.php?do=wait"]
    command += ["--minutes", "0.01", "--step", "0.7", "--load", "1", "--margin", "25"]
    env = {**os.environ, "PYTHONPATH": str(ROOT / "tests/e2e")}
    result = subprocess.run(command, env=env, capture_output=True, text=True, timeout=300)
    assert result.returncode == 0, result.stdout + result.stderr
    assert result.stdout.count("ok ") == 7
