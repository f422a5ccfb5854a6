"""Every exception and diagnostic is counted, and a failure is traced to its cause."""

import signal
import subprocess
import urllib.error
import urllib.request

import pytest

from harness import hotframe, hotframe_json, wait_until
from harness.engine import MODES, php_in, share
from harness.ports import free_port


def counts(recording, *more):
    rows = recording.query("errors", "-n", "0", *more)["rows"]
    return {(row["kind"], row["name"], row["function"], row["line"]): (row["count"], row["uncaught"]) for row in rows}


def has_no_secret(recording):
    """Recordings are compressed, so this looks at all that can be read from one."""
    answers = [recording.query("errors"), recording.stacks("--measure", "errors")]
    answers += [recording.query("request", row["id"]) for row in recording.query("requests")["rows"]]
    return "secret" not in repr(answers)


@pytest.mark.parametrize("mode", MODES)
def test_counts_are_exact_and_the_program_sees_no_difference(record, program, line_of, mode):
    times = 20_000
    command = program("errors.php", times, mode=mode)
    recording = record(command)

    def at(comment):
        return line_of("errors.php", comment)

    assert counts(recording) == {
        ("exception", "Declined", "pay", at("throws")): (2 * times, 0),
        ("exception", "DivisionByZeroError", "divide", at("divides")): (times, 0),
        ("warning", "E_WARNING", "read", at("reads")): (times, 0),
        ("deprecation", "E_USER_DEPRECATED", "retire", at("retires")): (2 * times, 0),
        ("notice", "E_USER_NOTICE", "remark", at("remarks")): (1, 0),
    }
    assert recording.output == subprocess.check_output(command, text=True)
    assert len(counts(recording, "--kind", "exception")) == 2
    assert recording.query("requests")["rows"] == []
    assert has_no_secret(recording)


def test_sampled_stacks_add_up_to_about_the_counts(record, program):
    stacks = record(program("errors.php", 20_000)).stacks("--measure", "errors")
    assert stacks["errors.php", "remark", "trigger_error", "[error] E_USER_NOTICE"] == 1
    # The last block is an eighth of them at most, and counts whole or not at all.
    assert stacks.total() == pytest.approx(120_000, rel=0.3)
    assert 0 < share(stacks, "seldom") and 0 < share(stacks, "often") and 0 < share(stacks, "retry")


@pytest.mark.parametrize("mode", ["plain", "tracing"])
@pytest.mark.parametrize(
    "way, outcome, name, function, comment",
    [
        ("uncaught", "error", "DomainException", "fail", "fails"),
        ("handled", "error", "DomainException", "fail", "fails"),
        ("rethrown", "error", "DomainException", "fail", "fails"),
        ("late", "error", "DomainException", "fail", "fails"),
        ("timeout", "timeout", "E_ERROR", "spin", "spins"),
        ("memory", "out_of_memory", "E_ERROR", "fill", "fills"),
        ("abort", "error", "E_USER_ERROR", "abort", "aborts"),
    ],
)
def test_a_script_that_dies_is_kept_with_its_cause(record, program, line_of, mode, way, outcome, name, function, comment):
    command = program("endings.php", way, mode=mode)
    # After a handler, it depends on PHP's release.
    recording = record(command, status=subprocess.call(command) if way == "handled" else 255)
    [request] = recording.query("requests", "--outcome", outcome)["rows"]
    place = (name, function, line_of("endings.php", comment))
    assert request["route"] == "endings.php"
    assert (request["error"]["name"], request["error"]["function"], request["error"]["line"]) == place
    assert [key[1:] for key, (_, uncaught) in counts(recording).items() for _ in range(uncaught)] == [place]
    assert name == "E_ERROR" or f"It failed with {name} at endings.php:{place[2]}" in hotframe("request", request["id"], "-i", recording.path).stdout
    assert recording.query("routes")["rows"][0]["errors"] == 1
    assert has_no_secret(recording)


def test_the_stack_is_that_of_the_exception_which_ended_it(record, program):
    recording = record(program("endings.php", "second"), status=255)
    [request] = recording.query("requests")["rows"]
    assert [frame["name"] for frame in recording.query("request", request["id"])["error_stack"]] == ["fail", "tidily", "endings.php"]


@pytest.mark.parametrize("way", ["forgiven", "overruled", "replaced"])
def test_an_error_that_the_program_gets_over_is_no_failure(record, program, way):
    recording = record(program("endings.php", way))
    assert recording.query("requests")["rows"] == []
    assert {uncaught for _, uncaught in counts(recording).values()} == {0}


@pytest.mark.parametrize("mode", ["plain", "opcache"])
def test_a_500_is_blamed_on_an_exception_only_if_its_clause_made_the_failure(daemon, program, mode):
    *php, script = program("answers.php", mode=mode)
    address = f"127.0.0.1:{free_port()}"
    got_over = ["logged", "ignored", "replaced", "later"]
    failed = ["returned", "assigned", "wrapped", "named", "shown", "shownUnnamed"]
    with subprocess.Popen([*php, "-S", address, script], env=daemon.env("10ms"), stderr=subprocess.PIPE) as server:
        try:
            assert b"started" in server.stderr.readline()
            for way in got_over + failed:
                with pytest.raises(urllib.error.HTTPError):
                    urllib.request.urlopen(f"http://{address}/{way}")
            wait_until(lambda: daemon.query("top")["requests"] == 10, "the requests")
        finally:
            server.kill()
    causes = {row["route"][1:]: row["error"] and row["error"]["name"] for row in daemon.query("requests", "--status", "5xx")["rows"]}
    assert causes == {**dict.fromkeys(got_over), **dict.fromkeys(failed, "DomainException")}


@pytest.mark.parametrize("mode", ["plain", "tracing"])
def test_the_counts_are_whole_while_the_script_waits(daemon, mode):
    code = "for ($i = 0; $i < 5000; $i++) @$none; fgets(STDIN);"
    with subprocess.Popen(php_in(mode, "-r", code), env=daemon.env("10ms"), stdin=subprocess.PIPE):
        wait_until(lambda: [row["count"] for row in daemon.query("errors")["rows"]] == [5000], "all of them")
    assert [row["count"] for row in daemon.query("errors")["rows"]] == [5000]


def test_a_killed_process_loses_none_of_its_errors(daemon):
    code = "hotframe_begin('job'); for ($i = 0; $i < 5000; $i++) @$none; echo \"\\n\"; sleep(100);"
    with subprocess.Popen(php_in("plain", "-r", code), env=daemon.env("1m"), stdout=subprocess.PIPE) as php:
        php.stdout.readline()
        wait_until(lambda: daemon.query("errors")["rows"], "the first errors")
        php.send_signal(signal.SIGKILL)
    wait_until(lambda: daemon.query("requests", "--outcome", "killed")["rows"], "the job")
    assert [row["count"] for row in daemon.query("errors")["rows"]] == [5000]


@pytest.mark.parametrize("mode", ["plain", "tracing"])
def test_an_exception_that_php_throws_while_another_is_on_its_way_counts_too(record, program, line_of, mode):
    recording = record(program("endings.php", "twice", mode=mode), status=255)
    found = {key[1:]: count for key, count in counts(recording, "--kind", "exception").items()}
    assert found["DivisionByZeroError", "twice", line_of("endings.php", "twice")] == (100, 1)
    assert found["DomainException", "fail", line_of("endings.php", "fails")] == (100, 0)


@pytest.mark.parametrize("included", [False, True])
def test_a_syntax_error_is_at_its_own_line(record, program, tmp_path, included):
    broken = tmp_path / "broken.php"
    broken.write_text("<?php\n\nsecret secret;\n")
    recording = record(program("endings.php", "syntax", broken) if included else program(broken), status=255)
    [row] = [row for row in recording.query("errors")["rows"] if row["uncaught"]]
    assert (row["name"], row["count"], row["line"]) == ("ParseError" if included else "E_PARSE", 1, 3)
    assert row["file"].endswith("broken.php")
    assert has_no_secret(recording)


def test_a_job_fails_of_what_the_program_says(record, program, line_of):
    recording = record(program("failing_jobs.php"))
    routes = {row["route"]: (row["requests"], row["errors"]) for row in recording.query("routes")["rows"]}
    assert routes == {"import": (12, 6), "forged": (1, 1)}
    jobs = recording.query("requests", "--route", "import")["rows"]
    causes = {(job["outcome"], job["error"] and (job["error"]["name"], job["error"]["line"])) for job in jobs}
    assert causes == {("ok", None), ("error", ("UnderflowException", line_of("failing_jobs.php", "fails")))}
    failed = next(job for job in jobs if job["error"])
    assert [error["name"] for error in recording.query("request", failed["id"])["errors"]] == ["JsonException", "UnderflowException"]
    assert has_no_secret(recording)


def test_diff_names_new_errors_and_more_frequent_ones(record, program, tmp_path):
    def kept(name, *arguments):
        return record(program(*arguments)).path.rename(tmp_path / name)

    def rises(base, new):
        return {(row["name"], row["base_count"], row["new_count"]) for row in hotframe_json("diff", base, new)["error_rises"]}

    few, again, many = kept("few", "errors.php", 5000), kept("again", "errors.php", 5000), kept("many", "errors.php", 10_000)
    assert rises(few, again) == rises(many, few) == set()
    assert ("Declined", 10_000, 20_000) in rises(few, many) and len(rises(few, many)) == 4
    other = kept("other", "endings.php", "overruled")
    assert "New exception: Declined at errors.php:" in hotframe("diff", other, few).stdout
