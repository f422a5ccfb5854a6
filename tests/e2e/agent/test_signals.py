"""No other user of PHP's interrupt flag notices the agent's ticks."""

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
