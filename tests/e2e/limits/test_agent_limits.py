"""Each of the agent's limits, at its value and just past it, in a PHP with little memory."""

import subprocess
from pathlib import Path

import pytest
from harness import php_command
from harness.engine import Recording
from limits.caps import MIB

PROGRAM = Path(__file__).parent / "at_limit.php"


@pytest.fixture
def record(tmp_path):
    def run(*arguments, **env):
        caps = ["prlimit", f"--data={256 * MIB}", "--cpu=20"]
        return Recording(tmp_path, [*caps, *php_command("-dlog_errors=1", PROGRAM, *arguments)], **env)

    return run


def waiting_stack(recording):
    stacks = [stack for stack, _ in recording.stacks().most_common() if stack[-1] == "usleep"]
    return stacks[0]


@pytest.mark.parametrize("what, within, past", [("depth", 350, 450), ("generators", 32, 34)])
def test_too_many_frames_are_truncated(record, what, within, past):
    assert "[truncated]" not in waiting_stack(record(what, within))
    assert "[truncated]" in waiting_stack(record(what, past))


def test_a_stack_keeps_its_root_up_to_100000_frames(record):
    assert waiting_stack(record("depth", 99_000))[0].endswith("at_limit.php")
    assert waiting_stack(record("depth", 1_000_000))[0] == "[truncated]"


@pytest.mark.parametrize("length", [2048, 2049, 65_535, 65_536])
def test_a_name_is_cut(record, length):
    assert waiting_stack(record("name", length))[-3] == ("f" * 2048 if length < 65_536 else "[unresolved]")


@pytest.mark.parametrize("length", [256, 257, 1_000_000])
def test_a_route_and_a_labels_value_are_cut(record, length):
    recording = record("texts", length)
    assert recording.query("top", "--route", "r" * 256, "--label", "key=" + "v" * 255)["samples"] > 0


def test_a_program_may_set_14_labels_with_keys_of_64_bytes(record):
    recording = record("labels", 15)
    assert recording.query("top", "--label", f"{14:064}=v")["samples"] > 0
    assert recording.query("top", "--label", f"{15:064}=v")["samples"] == 0
    assert "hotframe_label" in recording.errors


@pytest.mark.parametrize(
    "variable, limit, make",
    [
        ("PERF_SERVICE", 256, lambda n: "s" * n),
        ("PERF_LABELS", 14, lambda n: ",".join(f"k{i}=v" for i in range(n))),
        ("PERF_LABELS", 64, lambda n: "k" * n + "=v"),
    ],
)
def test_a_setting_past_its_limit_is_refused(daemon, variable, limit, make):
    for size in limit, limit + 1:
        env = daemon.env(**{variable: make(size)})
        errors = subprocess.run(php_command("-r", ""), env=env, capture_output=True, text=True, check=True).stderr
        assert (variable in errors) == (size > limit)
