"""No other user of PHP's interrupt flag, or of the CPU timer's signal, notices the agent's ticks."""

import bisect
import subprocess

import pytest

from harness import BUILD
from harness.engine import MODES, has_extension, share

needs_pcntl = pytest.mark.skipif(not has_extension("pcntl"), reason="this PHP has no pcntl")


@needs_pcntl
@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(
    ("scenario", "expected"),
    [
        ("waiting", "debit credit handler "),
        ("throwing", "debit caught credit handler "),
        ("async", "debit handler credit "),
    ],
)
@pytest.mark.usefixtures("either_sampler")
def test_a_signal_handler_runs_when_the_program_lets_it(record, program, scenario, expected, mode):
    recording = record(program("signals.php", scenario, mode=mode), "100us")
    assert recording.output == expected
    assert share(recording.stacks(), "compute") > 0


@pytest.mark.parametrize(("loaded", "hooks"), [("first", "startup"), ("last", "startup"), ("last", "later")])
def test_another_extension_gets_its_own_interrupts_and_no_others(record, program, loaded, hooks):
    php, no_ini, *rest = program("beside_neighbour.php", hooks)
    neighbour = f"-dextension={BUILD / 'lib/neighbour.so'}"
    rest.insert(0 if loaded == "first" else 1, neighbour)
    variables = {"NEIGHBOUR_HOOKS": "startup"} if hooks == "startup" else {}
    recording = record([php, no_ini, *rest], "100us", **variables)
    assert recording.output == "3"
    assert share(recording.stacks(), "compute") > 0.5


@needs_pcntl
@pytest.mark.parametrize("how", ["block", "default", "handle"])
@pytest.mark.parametrize("interval", ["1ms", "5ms"])
def test_a_program_that_takes_the_cpu_timers_signal_gets_none_and_is_still_sampled(record, program, how, interval):
    recording = record(program("takes_the_signal.php", how), interval)
    seconds, signals = recording.output.split()
    assert signals == "0"
    assert recording.query("top", "--focus", "^compute$")["total_seconds"] > float(seconds) / 2


def test_the_signal_needs_no_room_on_a_fibers_stack(record, program):
    """Beside that neighbour there are no interrupts, whose handler runs on the stack as any C function does."""

    def command(depth):
        php, *rest = program("small_fiber.php", depth)
        return ["prlimit", "--core=0", php, f"-dextension={BUILD / 'lib/neighbour.so'}", *rest]

    def fits(depth):
        return subprocess.run(command(depth), capture_output=True).stdout == b"%d" % depth

    deepest = bisect.bisect(range(2000), False, key=lambda depth: not fits(depth)) - 1
    assert 20 < deepest < 1999
    recording = record(command(deepest - 1), "200us", NEIGHBOUR_HOOKS="startup", PERF_MEMORY="off")
    assert recording.output == str(deepest - 1)
