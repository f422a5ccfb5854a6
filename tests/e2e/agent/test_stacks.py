"""Every feature of the language gives a sensible stack."""

from collections import Counter

import pytest

from harness.engine import MODES, has_extension, is_built_in
from harness.statistical import statistically


@pytest.mark.parametrize("mode", MODES)
def test_the_callers_of_a_function_are_named_however_it_was_reached(record, program, line_of, mode):
    recording = record(program("language.php", mode=mode), "200us")

    def callers(feature):
        """The frames between the feature's own closure and burn(), of all but stray stacks."""
        found = Counter()
        stacks = recording.stacks("--label", f"feature={feature}", "--focus", "burn")
        for stack, weight in stacks.items():
            start = 2 if stack[1].startswith("{closure:language.php:") else 1
            found[(stack[0], *stack[start : stack.index("App\\burn")])] += weight
        common = {stack for stack, weight in found.items() if weight > 0.05 * found.total()}
        assert {stack[0] for stack in common} == {"language.php"}
        return {stack[1:] for stack in common}

    def place(comment):
        return f"language.php:{line_of('language.php', comment)}"

    assert callers("closure") == {(f"{{closure:{place('closure')}#2}}",)}
    assert callers("invoke") == {("Closure::__invoke", f"{{closure:{place('invoke')}#2}}")}
    assert callers("callable") == {()}
    assert callers("callback") == {("array_map",)}
    assert callers("generator") == {("App\\plain",)}
    assert callers("delegation") == {("App\\outer", "App\\middle", "App\\inner")}
    assert callers("fiber") == {
        ("Fiber::start", "App\\in_fiber"),
        ("Fiber::resume", "App\\in_fiber"),
    }
    assert callers("magic") == {
        ("App\\Magic::__call",),
        ("App\\Magic::__callStatic",),
        ("App\\Base::inherited",),
        ("App\\Magic::__destruct",),
    }
    assert callers("anonymous") == {(f"{{class@anonymous:{place('anonymous')}}}::run",)}
    assert callers("eval") == {(f"language.php({line_of('language.php', 'eval')}) : eval()'d code",)}
    assert callers("include") == {("included.php",)}
    assert callers("exception") == {("App\\thrower",), ()}

    [(deep, _)] = recording.stacks("--label", "feature=recursion", "--focus", "burn").most_common(1)
    assert (deep[0], deep[2]) == ("language.php", "App\\recurse") and 300 < len(deep) < 512
    assert set(deep[2 : deep.index("App\\burn")]) == {"App\\recurse", "[truncated]"}


@pytest.mark.statistical
@pytest.mark.parametrize("mode", MODES)
def test_closures_keep_their_names_while_the_next_is_made_in_their_place(record, program, line_of, mode):
    stacks = record(program("callables.php", 0.5, mode=mode), "100us").stacks()
    reverses, spells = (f"{{closure:callables.php:{line_of('callables.php', end)}}}" for end in ["reverses", "spells"])
    callers = {"md5": "App\\named", "sha1": "App\\Cart::total", "strrev": reverses, "bin2hex": spells}
    found = {name for stack in stacks for name in stack if name.startswith(("{", "App"))}
    assert found and found <= set(callers.values())

    # Each calls a function that no other does. Only a torn note shows that under another's name.
    right, wrong = Counter(), Counter()
    for stack, weight in stacks.items():
        if stack[-1] in callers and stack[-2] in found:
            (right if stack[-2] == callers[stack[-1]] else wrong)[stack[-2]] += weight
    with statistically():
        assert found == set(callers.values())
        assert wrong.total() < 0.02 * right.total()
        # These two are so brief that they could swap names within that allowance.
        assert wrong[reverses] + wrong[spells] <= right[reverses] + right[spells]


@pytest.mark.parametrize("mode", MODES)
def test_the_applications_data_is_never_taken_for_a_name_that_was_freed(record, program, mode):
    rows = record(program("secrets.php", 0.3, mode=mode), "200us").query("top", "-n", "0")["rows"]
    assert "Magic::__call" in {row["name"] for row in rows}
    assert not [row for row in rows if "secretse" in row["name"] + row["file"]]


@pytest.mark.skipif(not has_extension("pdo_sqlite"), reason="this PHP has no pdo_sqlite")
def test_a_method_that_an_extension_makes_at_run_time_is_named(record, program):
    php, *arguments = program("driver_method.php")
    extensions = [f"-dextension={name}" for name in ["pdo", "pdo_sqlite"] if not is_built_in(name)]
    assert "PDO::sqliteCreateFunction" in record([php, *extensions, *arguments], "200us").self_seconds()


def test_more_functions_than_the_dictionaries_hold_keep_their_names(record, program):
    stacks = record(program("many_functions.php"), "100us").stacks("--focus", "^inner")
    pairs = {tuple(name for name in stack if name[:5] in ("outer", "inner")) for stack in stacks}
    assert len(pairs) > 5000
    # A note that is torn between two calls mixes them. A dictionary that is out of step mixes all.
    assert sum(pair != ("outer" + pair[-1][5:], pair[-1]) for pair in pairs) < 0.02 * len(pairs)


def test_names_that_are_not_text_arrive(record, program):
    names = record(program("odd_names.php")).self_seconds()
    assert {"caf\\xe9", "long" + "g" * 2044} <= names.keys()
