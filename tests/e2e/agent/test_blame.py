"""Time goes to the code that was running when the timer fired."""

import pytest

from harness.engine import LIBRARIES, MODES, share
from harness.overlap import overlap_and_ceiling, sample_together
from harness.statistical import statistically


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("place", ["leaf", "md5", "usleep", "concat"])
@pytest.mark.statistical
def test_a_function_that_has_returned_by_the_interrupt_gets_its_time(
    record, program, line_of, place, mode
):
    recording = record(program("one_place.php", place, 0.4, mode=mode), "500us")
    # The JIT's work on the long function is real time too.
    running = ["--ignore", r"^\[compile\]$"]

    own = recording.self_seconds(*running)
    with statistically():
        assert own[place] >= 0.95 * own.total()

    lines = recording.query("top", "--by", "line", "--sort", "total", *running)
    call = next(row for row in lines["rows"] if row["name"] == "run")
    assert call["line"] == line_of("one_place.php", f"calls {place}")
    with statistically():
        assert call["total_seconds"] >= 0.95 * lines["total_seconds"]


@pytest.mark.parametrize("mode", ["plain", "opcache"])
def test_a_closure_is_not_taken_for_the_next_one_in_its_memory(record, program, mode):
    stacks = record(program("closure_replaced.php", mode=mode), "500us").stacks()
    called = {stack[-1].partition(":")[0] for stack in stacks if stack[-2:-1] == ("caller",)}
    assert "idle" not in called and "{closure" in called


@pytest.mark.parametrize("mode", ["plain", "tracing"])
@pytest.mark.parametrize("library", LIBRARIES)
@pytest.mark.statistical
def test_real_libraries_look_as_they_do_to_an_exact_sampler(library, mode):
    seen = sample_together(library, mode, seconds=2, microseconds=300)
    for by in ["functions", "stacks", *(["lines"] if mode == "plain" else [])]:
        ours, ceiling = overlap_and_ceiling(seen, by)
        with statistically():
            assert ours >= ceiling - 0.04, by
    with statistically():
        assert share(seen["hotframe"].stacks, "[unresolved]") < 0.01


@pytest.mark.parametrize("interval", ["1ms", "10ms"])
def test_a_line_of_arithmetic_gets_its_time(record, program, line_of, interval):
    """PHP saves its position on neither line."""
    rows = record(program("arithmetic.php"), interval).query("top", "--by", "line", "--time", "cpu")["rows"]
    assert (rows[0]["name"], rows[0]["line"]) == ("mix", line_of("arithmetic.php", "long"))


def test_a_built_in_function_keeps_its_frame_under_what_it_calls(record, program):
    """PHP 8.4 calls these without one."""
    recording = record(program("frameless_callbacks.php"))
    callers = {stack[2 : stack.index("compute")] for stack in recording.stacks("--focus", "^compute$")}
    assert callers == {("implode", "Slow::__toString"), ("trim", "Replacing::__toString", "Dying::__destruct")}


@pytest.mark.parametrize("interval", ["100us", "1ms", "10ms"])
@pytest.mark.usefixtures("either_sampler")
@pytest.mark.statistical
def test_weights_add_up_to_the_elapsed_time(record, program, interval):
    recording = record(program("timed.php", 1.5), interval)
    top = recording.query("top", "--label", "phase=timed")
    lost = recording.query("top")["lost_seconds"]
    with statistically():
        assert top["total_seconds"] + lost == pytest.approx(float(recording.output), rel=0.02)


def test_ticks_do_not_fall_in_step_with_a_periodic_program(record, program):
    recording = record(program("in_step.php", 1000, 1), "3ms")
    [request] = recording.query("requests")["rows"]
    spans = recording.query("request", request["id"])["spans"]
    turns = sum(span["name"] in ("first", "second") for span in spans)
    # Independent ticks change sides every second time. Those that keep a phase for long hardly ever do.
    assert turns > recording.query("top")["samples"] / 6


def test_the_leaf_has_its_opcode(record, program):
    rows = record(program("opcode.php")).query("top", "--by", "opcode")["rows"]
    assert rows[0]["name"] == "ZEND_IS_EQUAL"


@pytest.mark.statistical
def test_code_that_never_checks_for_interrupts_is_sampled(record, program):
    recording = record(program("no_interrupts.php", mode="function"))
    with statistically():
        assert recording.self_seconds()["fib"] >= 0.9 * float(recording.output)
        assert share(recording.stacks("--focus", "^fib$"), "no_interrupts.php") > 0.99


@pytest.mark.statistical
def test_garbage_collection_and_compilation_show_under_their_cause(record, program):
    stacks = record(program("engine_work.php")).stacks()
    for cause, work in [("make_cycles", "[gc]"), ("load", "[compile]"), ("evaluate", "[compile]")]:
        with statistically():
            assert stacks["engine_work.php", cause, work] > 0.03 * stacks.total()
