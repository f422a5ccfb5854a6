"""One quick cycle of the soak, on the test site."""

import os
import re
import subprocess
import sys

import pytest

from harness.programs import ROOT
from harness.statistical import statistically


def soak(site, *options):
    command = [sys.executable, ROOT / "tests/soak/soak.py", "--root", site.parent, *options]
    command += ["--minutes", "0.01", "--step", "0.7", "--load", "1"]
    env = {**os.environ, "PYTHONPATH": str(ROOT / "tests/e2e")}
    return subprocess.run(command, env=env, capture_output=True, text=True, timeout=300)


@pytest.mark.statistical
def test_the_soak_passes(site):
    result = soak(site, "--uri", "/digest.php?of=a", "--uri", "/digest.php?of=b", "--margin", "3")
    checks = re.findall(r"(?m)^(ok|FAILED) +(.*)", result.stdout)
    failed = [text for verdict, text in checks if verdict != "ok"]
    assert len(checks) == 6 and result.returncode == bool(failed), result.stdout + result.stderr
    assert [text for text in failed if "s delivered" not in text] == [], result.stdout
    with statistically():
        assert failed == []


def test_it_refuses_to_compare_nothing(site):
    result = soak(site, "--uri", "/index.php", "--varying", r"\d+")
    assert result.returncode == 1 and "nothing to compare" in result.stderr
