"""For "test-platforms gvisor": computing and waiting get their shares although the CPU clock is coarse."""

import pytest

from harness.engine import php_in
from harness.statistical import statistically

PROGRAM = """
    function work() { for ($start = hrtime(true); hrtime(true) < $start + 5e6;) for ($i = 0; $i < 300; $i++); return hrtime(true) - $start; }
    for ($worked = 0, $start = hrtime(true); hrtime(true) < $start + 1.5e9; usleep(mt_rand(3000, 9000))) $worked += work();
    echo $worked / (hrtime(true) - $start);"""


@pytest.mark.statistical
def test_bursts_that_are_shorter_than_a_step_of_the_clock_get_their_share(record):
    recording = record(php_in("plain", "-r", PROGRAM), "1ms", PERF_BUDGET="off")
    whole, working = recording.query("top"), recording.query("top", "--focus", "^work$")
    with statistically():
        assert working["total_seconds"] / whole["total_seconds"] == pytest.approx(float(recording.output), abs=0.1)
        assert 1 - whole["blocked_seconds"] / whole["total_seconds"] == pytest.approx(float(recording.output), abs=0.1)
