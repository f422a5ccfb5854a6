"""hotframe record, on real PHP."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from harness import PHP, hotframe, hotframe_json
from harness.programs import HOTFRAME

PROGRAMS = Path(__file__).parent / "programs"
HASHING = PROGRAMS / "hashing.php"


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def top(*arguments):
    return hotframe_json("top", "-i", "profile.hotframe", *arguments)


def test_calls_are_not_among_the_samples_that_it_reports():
    script = "$db = new SQLite3(':memory:'); for ($i = 0; $i < 50; $i++) $db->exec('SELECT 1'); usleep(20000);"
    result = hotframe("record", "--", PHP, "-r", script)
    assert hotframe_json("calls", "-i", "profile.hotframe")["calls"] >= 50
    assert f" in {top()['samples']} samples" in result.stderr


def test_input_output_and_status_pass_through():
    result = hotframe("record", "--", PHP, HASHING, 7, input="hello", status=7)
    assert result.stdout == "hello" and "hotframe top -i profile.hotframe" in result.stderr
    assert top()["rows"][0]["name"] == "md5"
    line = top("--by", "line")["rows"][0]
    assert (line["name"], line["line"], line["inside"][0]["name"]) == ("hashAll", 6, "md5")


def test_arguments_reach_the_command_untouched():
    words = ["-o", "--", "[a,b]", "", "--help", "top"]
    assert hotframe("record", "printf", "%s|", *words).stdout == "|".join(words) + "|"


def test_every_php_under_a_shell_is_profiled():
    script = f"PERF_SERVICE=a {PHP} {HASHING}; PERF_SERVICE=b {PHP} {HASHING}"
    hotframe("record", "--", "sh", "-c", script, input="")
    assert top("--service", "a")["samples"] > 0 and top("--service", "b")["samples"] > 0


@pytest.mark.parametrize("folders", [None, "", "own", ":own"])
def test_the_users_ini_files_stay_as_they_were(monkeypatch, folders):
    Path("own").mkdir()
    Path("own/own.ini").write_text("precision=5")
    if folders is not None:
        monkeypatch.setenv("PHP_INI_SCAN_DIR", folders)
    command = [PHP, "-r", "echo php_ini_scanned_files();"]
    plain = subprocess.check_output(command, text=True).replace(",", "").split()
    *recorded, ours = hotframe("record", "--", *command).stdout.replace(",", "").split()
    assert recorded == plain and ours.endswith("hotframe.ini") and not Path(ours).exists()


@pytest.mark.parametrize(
    "arguments, reason",
    [
        (["sleep", "0.1"], "no PHP process"),
        ([PHP, "-n", "-r", ""], "php -n"),
        (["sh", "-c", f"{PHP} -nr 'sleep(1);'; true"], "php -n"),
        (["--interval", "1m", PHP, "-r", "echo 1;"], "too short"),
    ],
)
def test_no_samples_come_with_a_reason(arguments, reason):
    assert reason in hotframe("record", *arguments).stderr


def test_a_command_that_fails_at_once_is_not_blamed_on_the_interval():
    assert "command failed" in hotframe("record", "--interval", "1m", PHP, "-r", "exit(3);", status=3).stderr


def test_a_refusal_is_the_reason_for_no_samples(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[1]))
    result = hotframe("record", sys.executable, PROGRAMS / "refusing_agent.py")
    assert "no samples: built for 8.2" in result.stderr


def test_a_failure_leaves_an_earlier_recording():
    Path("profile.hotframe").write_text("earlier")
    assert "cannot run" in hotframe("record", "./missing", status=127).stderr
    assert "left as it was" in hotframe("record", "false", status=1).stderr
    assert [path.read_text() for path in Path().iterdir()] == ["earlier"]


def test_a_run_without_a_tick_replaces_an_earlier_recording_with_what_it_counted():
    Path("profile.hotframe").write_text("earlier")
    code = "try { throw new RangeException(); } catch (Exception) {}"
    assert "left as it was" not in hotframe("record", "--interval", "1m", "--", PHP, "-r", code).stderr
    assert "RangeException" in hotframe("errors", "-i", "profile.hotframe").stdout


def test_an_unwritable_output_stops_it_before_the_command():
    result = hotframe("record", "-o", "missing/out", "touch", "ran", status=1)
    assert "cannot write" in result.stderr and not Path("ran").exists()


@pytest.mark.parametrize("send, number", [(os.killpg, signal.SIGINT), (os.kill, signal.SIGTERM)])
def test_a_signal_ends_the_command_and_keeps_the_recording(send, number):
    with subprocess.Popen(
        [HOTFRAME, "record", PHP, PROGRAMS / "endless.php"],
        stdout=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),
    ) as record:
        record.stdout.readline()
        send(record.pid, number)
        assert record.wait(30) == -number
    assert top()["rows"][0]["name"] == "sleep"
