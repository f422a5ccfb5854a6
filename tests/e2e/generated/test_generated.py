"""Generated programs print what they print unprofiled, and never show a stack that they cannot have."""

import subprocess
from collections import Counter

import pytest

from call_graph import Call, is_possible, reachable
from harness.engine import Recording, old_kernel, php_in
from harness.programs import PHP
from harness.statistical import statistically
from php_generator import Program

SEEDS = "1-2"
ROUNDS = 40
INTERVAL_MICROSECONDS = 100
UNSAMPLED = ("[unsampled]",)  # time that the clocks show, and that no sample fell into
VAGUE = {"[unresolved]", "[truncated]", *UNSAMPLED}  # they name no function


def record(script, mode, **env):
    command = php_in(mode, script, ROUNDS)
    interval = f"{INTERVAL_MICROSECONDS}us"
    return Recording(script.parent, command, interval, PERF_ROOT=str(script.parent), PERF_BUDGET="off", **env)


def impossible(stacks, program):
    sampled = {stack: weight for stack, weight in stacks.items() if stack != UNSAMPLED}
    return Counter({stack: weight for stack, weight in sampled.items() if not is_possible(stack, program.roots)})


@pytest.mark.parametrize(
    ("mode", "zend_alloc"),
    [("plain", "1"), ("function", "1"), ("tracing", "1"), ("opcache", "0")],
    ids=["no JIT", "function JIT", "tracing JIT", "system allocator"],
)
@pytest.mark.statistical
def test_the_output_is_unchanged_and_no_stack_is_impossible(generated, mode, zend_alloc, record_property):
    program, script = generated
    recording = record(script, mode, USE_ZEND_ALLOC=zend_alloc)
    assert recording.output == subprocess.check_output([PHP, "-n", script, str(ROUNDS)], text=True)
    assert "Warning" not in recording.output

    stacks = recording.stacks()
    assert {name for stack in stacks for name in stack} - VAGUE <= {call.name for call in reachable(program.roots)}
    wrong = impossible(stacks, program)
    samples = stacks.total() // INTERVAL_MICROSECONDS
    record_property("stacks", (samples, list(wrong.items())))
    assert not wrong, "\n".join(map(";".join, wrong))
    # A check that vague stacks filled would say nothing.
    vague = [stack for stack in stacks if VAGUE & set(stack)]
    assert len(stacks) - len(vague) > 100
    with statistically():
        assert sum(stacks[stack] for stack in vague) < 0.25 * stacks.total()


@pytest.mark.statistical
def test_the_ticker_alone_makes_up_no_function_and_few_stacks(generated):
    """It reads from another core, while these programs change their stacks every few dozen nanoseconds."""
    program, script = generated
    with old_kernel():
        stacks = record(script, "plain").stacks()
    assert {name for stack in stacks for name in stack} - VAGUE <= {call.name for call in reachable(program.roots)}
    with statistically():
        assert impossible(stacks, program).total() <= 0.04 * stacks.total()


@pytest.mark.parametrize("mode, share", [("plain", "on"), ("tracing", "on"), ("tracing", "60%")])
def test_allocations_are_sampled_with_no_change_and_no_impossible_stack(generated, mode, share):
    program, script = generated
    recording = record(script, mode, PERF_MEMORY=share)
    assert recording.output == subprocess.check_output([PHP, "-n", script, str(ROUNDS)], text=True)
    stacks = recording.stacks("--measure", "allocated")
    # The script is so short that a few coins decide whether it is watched.
    assert len(stacks) > 3 or share != "on"
    assert not impossible(stacks, program)


def test_stacks_with_one_frame_wrong_missing_or_out_of_order_are_refused():
    leaf, other = Call("leaf"), Call("other")
    roots = [Call("main", [Call("a", [Call("array_map", [leaf])]), Call("b", [Call("array_map", [other])])])]
    for stack in ["main", "main a array_map leaf", "main [unresolved] array_map other", "[truncated] leaf"]:
        assert is_possible(stack.split(), roots)
    for stack in [
        "main a array_map other",
        "main a leaf",
        "a array_map leaf",
        "main array_map a leaf",
        "main [unresolved] leaf",
        "main a [truncated] other",
    ]:
        assert not is_possible(stack.split(), roots)


def test_the_stacks_of_one_program_are_impossible_for_another(tmp_path):
    stacks = record(Program(1, forks=False).write(tmp_path), "plain").stacks()
    assert len(impossible(stacks, Program(2, forks=False))) > 0.8 * len(stacks)
