"""One function's figures within a release and across two."""

import subprocess

import pytest

from harness import php_command, wait_until

PROGRAM = """<?php
function work() {
%s    usleep(50000);
}
work();
"""


def test_the_headline_of_lines_has_the_self_time_of_its_rows(daemon, send):
    send({"f:4 md5": 500, "f:5 g:9": 300})
    assert daemon.run("lines", "f").stdout.splitlines()[0].endswith("500ms self, of which 500ms in internal functions")


def test_lines_shows_the_newest_release_even_if_the_function_begins_on_the_same_line(daemon, send):
    send({"f:4": 100, "f:5": 200}, ago=60, labels={b"release": b"b"})
    send({"f:5": 10, "f:6": 20}, labels={b"release": b"a"})
    answer = daemon.query("lines", "f")
    assert [(row["line"], row["self_seconds"]) for row in answer["rows"]] == [(5, 0.01), (6, 0.02)]
    assert round(answer["other_versions_seconds"], 6) == 0.3 and 'release "a"' in answer["note"]
    older = daemon.query("lines", "f", "--label", "release=b")
    assert (older["total_seconds"], older["note"]) == (0.3, "")


@pytest.mark.parametrize(("folders", "name"), [(["r1", "r2"], "app.php"), (["autumn", "winter"], "index.php")])
def test_a_deploy_into_a_new_folder_needs_no_root_and_no_composer(daemon, folders, name):
    for folder, added in zip(folders, ["", "    // A new line\n"]):
        script = daemon.folder / folder / name
        script.parent.mkdir()
        script.write_text(PROGRAM % added)
        subprocess.run([*php_command(), script], env=daemon.env(), check=True)
        release = script.parent if name == "index.php" else folder
        wait_until(lambda: daemon.query("top", "--label", f"release={release}", "--focus", "usleep")["samples"] > 0)
    assert [row["file"] for row in daemon.query("top")["rows"] if row["name"] == "work"] == [name]
    [row] = [row for row in daemon.query("lines", "work")["rows"] if row["inside"]]
    assert (row["line"], row["source"]) == (4, "    usleep(50000);" if name == "index.php" else None)
