"""Frames that PHP makes for a moment, or gives no name of their own, are still named rightly."""

from collections import Counter

import pytest

from harness import php_command
from harness.engine import MODES, has_extension
from harness.statistical import statistically


def beneath(stacks, caller):
    """The shares of what that function called, by the path from it."""
    paths = Counter()
    for stack, weight in stacks.items():
        if caller in stack:
            paths[stack[stack.index(caller) + 1 :]] += weight
    return {path: weight / paths.total() for path, weight in paths.items()}


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.statistical
def test_a_closure_of_a_built_in_function_has_that_functions_name(record, program, mode):
    stacks = record(program("built_in_callables.php", 0.6, mode=mode), "100us").stacks()
    with statistically():
        assert beneath(stacks, "by_callback")["array_map", "md5"] > 0.9
        assert beneath(stacks, "directly")["md5",] > 0.8
        assert beneath(stacks, "as_method")["ArrayObject::natsort", "natsort"] > 0.8


@pytest.mark.skipif(not has_extension("ffi"), reason="this PHP has no FFI")
@pytest.mark.parametrize("mode", MODES)
@pytest.mark.statistical
def test_a_c_function_has_a_frame(record, program, mode):
    php, no_ini, *rest = program("foreign_calls.php", mode=mode)
    stacks = record([php, no_ini, "-dextension=ffi", *rest]).stacks()
    with statistically():
        assert beneath(stacks, "plainly")["FFI::usleep",] > 0.9
        assert beneath(stacks, "as_argument")["FFI::usleep",] > 0.9


@pytest.mark.parametrize("mode", MODES)
def test_closures_and_classes_that_share_a_line_are_numbered(record, program, line_of, mode):
    stacks = record(program("shared_lines.php", mode=mode)).stacks("--focus", "^usleep$")
    closures, classes, method = (
        f"shared_lines.php:{line_of('shared_lines.php', comment)}" for comment in ["closures", "classes", "in a method"]
    )
    assert {stack[1:-1] for stack in stacks} == {
        (f"{{closure:{closures}}}", "one"),
        (f"{{closure:{closures}#2}}", f"{{closure:{closures}#3}}", "two"),
        (f"{{closure:{closures}#4}}", "three"),
        (f"{{class@anonymous:{classes}}}::__invoke", "one"),
        (f"{{class@anonymous:{classes}#2}}::__invoke", "two"),
        (f"{{closure:{method}}}", "one"),
        (f"{{closure:{method}#2}}", "two"),
    }


@pytest.mark.parametrize("mode", MODES)
def test_a_generator_or_fiber_that_the_engine_resumes_is_the_root(record, program, line_of, mode):
    stacks = record(program("resumed_by_engine.php", mode=mode)).stacks("--focus", "^usleep$")
    dropped = f"{{closure:resumed_by_engine.php:{line_of('resumed_by_engine.php', 'dropped')}}}"
    assert stacks.keys() == {("generator", "usleep"), ("in_fiber", "usleep"), (dropped, "in_fiber", "usleep")}


def test_no_string_passes_for_a_files_name_however_many_files_there_are(record, program):
    php, no_ini, *rest = program("lookalikes.php")
    ini = ["-dallow_url_include=1", "-derror_reporting=0", "-dmemory_limit=1G"]
    rows = record([php, no_ini, *ini, *rest], "200us").query("top", "-n", "0")["rows"]
    assert "[unresolved]" in {row["name"] for row in rows}
    assert not [row for row in rows if "secretse" in row["name"] + row["file"]]


def test_long_text_is_cut_between_characters(record):
    code = """$text = 'ab' . str_repeat('€', 700);
        hotframe_label('note', $text); hotframe_route("/$text");
        eval("function x$text() { usleep(50000); }"); ("x$text")();"""
    recording = record(php_command("-r", code))
    assert [row["route"] for row in recording.query("routes")["rows"]] == ["/ab" + "€" * 84]
    assert recording.query("top", "--label", "note=ab" + "€" * 84)["total_seconds"] > 0.04
    assert "xab" + "€" * 681 in recording.self_seconds()


def test_names_stay_right_when_the_agent_has_to_forget_its_functions(record, program):
    stacks = record(program("more_functions_than_fit.php"), PERF_BUDGET="off").stacks()
    chains = [[name.split("_")[:2] for name in stack[1:-1]] for stack in stacks if len(stack) == 53]
    # One catalog has room for 17 chains. Those that come while a busy machine delays its clearing are lost.
    assert len({chain[0][0] for chain in chains}) > 17
    for chain in chains:
        assert chain == [[chain[0][0], str(depth)] for depth in range(51)]
