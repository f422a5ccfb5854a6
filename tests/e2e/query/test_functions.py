"""lines, callers and tree, on samples whose answers are known exactly."""

import os

import pytest
from harness import hotframe, hotframe_json
from harness.fake_agent import FakeAgent, batch

SOURCE = "<?php\n" + "".join(f"\tline {number};\n" for number in range(2, 14))


def sources(answer):
    return {row["line"]: row["source"] for row in answer["rows"]}


def test_lines_has_the_time_and_what_each_line_was_in(daemon, shop):
    answer = daemon.query("lines", "total")
    assert (answer["name"], answer["total_seconds"]) == (r"App\Cart::total", 0.9)
    times = [(row["line"], row["self_seconds"], row["total_seconds"]) for row in answer["rows"]]
    assert times == [(4, 0.1, 0.1), (5, 0.5, 0.5), (6, 0, 0.3)]
    result = daemon.run("lines", "total")
    assert "100% in md5" in result.stdout and r"100% in App\Cart::tax" in result.stdout
    assert "point --source-root" in result.stderr
    assert "has no lines" in daemon.run("lines", "md5").stderr


@pytest.mark.parametrize("start, ending", [("", "\n"), ("\ufeff", "\r\n"), ("", "\r")])
def test_source_is_read_however_its_lines_end(daemon, shop, tmp_path, start, ending):
    (tmp_path / "app.php").write_bytes((start + SOURCE.replace("\n", ending)).encode())
    found = sources(daemon.query("lines", "total", "--source-root", tmp_path))
    assert (found[1], found[5]) == ("<?php", "\tline 5;")
    assert "    line 5;" in daemon.run("lines", "total", cwd=tmp_path).stdout


def test_the_source_of_another_checkout_is_found_and_that_of_another_release_is_not(daemon, send, tmp_path):
    send({"f:5": 1, "g:500": 1}, file=b"/srv/shop/src/app.php")
    (tmp_path / "src").mkdir()
    (tmp_path / "src/app.php").write_text(SOURCE)
    assert sources(daemon.query("lines", "f", "--source-root", tmp_path))[5] == "\tline 5;"
    assert "has no line 500" in daemon.run("lines", "g", "--source-root", tmp_path).stderr


@pytest.mark.parametrize("archive", [b"tool.phar", b"/usr/local/bin/tool"])
def test_the_source_of_a_phar_is_found_in_its_checkout(daemon, send, tmp_path, archive):
    send({r"Tool\Job::work:3": 1, "other:3": 1}, file=b"phar://%s/src/Job.php" % archive)
    (tmp_path / "src").mkdir()
    (tmp_path / "src/Job.php").write_text("<?php\nfunction work() {\nusleep(1);\n}\n")
    assert sources(daemon.query("lines", "work", "--source-root", tmp_path))[3] == "usleep(1);"
    assert "usleep(1);" in daemon.run("lines", "work", cwd=tmp_path).stdout
    assert "no source for" in daemon.run("lines", "other", "--source-root", tmp_path).stderr


def test_long_text_is_cut_between_characters(daemon, shop, tmp_path):
    text = "x" + "é" * 10_000
    (tmp_path / "app.php").write_text(f"{text}\n" * 9)
    assert sources(daemon.query("lines", "total", "--source-root", tmp_path))[5] == text[:500]
    assert f'"{text[:128]}..."' in daemon.query("top", "--service", text[:200])["note"]
    (tmp_path / "perf.map").write_text(f"10 8 {text}\n")
    assert hotframe_json("jit", "list", tmp_path / "perf.map")["rows"][0]["name"] == text[:8192]


def test_a_sample_cannot_have_other_files_shown(daemon, send, tmp_path):
    root, secret = tmp_path / "root", tmp_path / "secret"
    root.mkdir()
    secret.write_text("hunter2\n")
    (root / "link.php").symlink_to(secret)
    os.mkfifo(root / "pipe.php")
    for number, file in enumerate(["../secret", secret, "link.php", "pipe.php", "/dev/zero", ".", "phar://a/../secret"]):
        send({f"f{number}:1": 1}, file=os.fsencode(file))
        for options in (["--source-root", root], []):
            result = daemon.run("lines", f"f{number}", *options, cwd=root)
            assert "hunter2" not in result.stdout and "no source for" in result.stderr


def test_a_part_of_a_name_works_if_it_fits_one_function(daemon, shop, send):
    for typed in (r"\App\Cart::tax()", "cart->TAX", "tax"):
        assert daemon.query("callers", typed)["name"] == r"App\Cart::tax"
    several = daemon.run("lines", "cart", status=2)
    assert "Cart::total" in several.stdout and "Cart::tax" in several.stdout
    assert "none of the 5 functions" in daemon.run("tree", "nothing", status=1).stderr
    send({"tiny:1": 7}, file=b"other.php")
    assert "--file" in daemon.run("callers", "tiny", status=2).stderr
    assert daemon.query("callers", "tiny", "--file", "other.php")["total_seconds"] == 0.007


def test_callers_shows_both_directions(daemon, shop):
    def brief(rows):
        return [(row["name"], row["line"], row["total_seconds"]) for row in rows]

    assert brief(daemon.query("callers", "tax")["callers"]) == [(r"App\Cart::total", 6, 0.3), ("main", 2, 0.095)]
    assert brief(daemon.query("callers", "total")["callees"]) == [("md5", 5, 0.5), (r"App\Cart::tax", 6, 0.3)]


def test_tree_is_in_order_and_hides_small_calls(daemon, shop):
    def brief(*arguments):
        answer = daemon.query("tree", *arguments)
        return [(row["depth"], row["name"][-3:]) for row in answer["rows"]], answer["hidden_calls"]

    assert brief() == ([(0, "ain"), (1, "tal"), (2, "md5"), (2, "tax"), (1, "tax")], 1)
    assert brief("--min", "0", "--depth", "2") == ([(0, "ain"), (1, "tal"), (1, "tax"), (1, "iny")], 2)
    assert brief("total") == ([(0, "tal"), (1, "md5"), (1, "tax")], 0)
    assert "│  ├─ md5" in daemon.run("tree").stdout


@pytest.mark.parametrize("command", ["lines f", "callers f", "tree", "diff 2h..1h 1h.."])
def test_an_empty_answer_says_why(daemon, command):
    result = daemon.run(*command.split())
    assert result.stdout == "" and "no samples at all" in result.stderr


def test_other_units_are_shown_as_they_are(tmp_path):
    file = tmp_path / "heap.folded"
    file.write_text("main;load 3000000\nmain 1000000\n")
    for command in (["top"], ["tree"], ["callers", "load"]):
        assert "3.00MB" in hotframe(*command, "-i", file, "--unit", "bytes").stdout
        assert hotframe_json(*command, "-i", file)["unit"] == "samples"
    assert hotframe_json("top", "-i", file)["rows"][0]["self_count"] == 3000000


def test_a_sample_in_a_files_closing_return_does_not_hide_its_source(daemon, tmp_path):
    (tmp_path / "app.php").write_text("<?php\nwork();\n")
    samples = [{"weight_ns": 10**6, "ticks": 1, "stack": stack, "context": 1} for stack in (1, 2)]
    FakeAgent(daemon).send(batch=batch([b"main"], nodes=[0, 1, 2, 0, 1, 3], samples=samples)).finish()
    rows = daemon.query("lines", "main", "--source-root", tmp_path)["rows"]
    assert {row["line"]: row["source"] for row in rows}[2] == "work();"


def test_a_pattern_finds_a_name_that_is_typed_as_it_is_printed(daemon):
    names = [r"App\shared", r"App\Models\User::find", "main.(*Server).handle", "[sql] SELECT ?"]
    for name in [*names, "Apphared"]:
        FakeAgent(daemon).send(batch=batch([b"main", name.encode()])).finish()

    def found(pattern):
        return [row["name"] for row in daemon.query("top", "--focus", pattern)["rows"] if row["self_seconds"]]

    for name in names:
        assert found(name) == [name]
    for pattern in (r"^App\Models\User::f.nd$", r"App\\Models", r"User\W+find"):
        assert found(pattern) == [names[1]]


def test_every_focus_and_every_ignore_holds(daemon):
    for ms, stack in [(1, "a"), (2, "b"), (4, "a b"), (8, "c")]:
        FakeAgent(daemon).send(batch=batch([f"f_{name}".encode() for name in stack.split()], ms=ms)).finish()
    assert daemon.query("top", "--focus", "f_a", "--focus", "f_b")["samples"] == 4
    assert daemon.query("top", "--ignore", "f_a", "--ignore", "f_b")["samples"] == 8
    assert "--focus: give at most 6" in daemon.run("top", *["--focus", "f"] * 7, status=2).stderr
