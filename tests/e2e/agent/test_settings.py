"""Settings, phpinfo() and the PHP functions."""

import os
import subprocess

import pytest

from harness import wait_until
from harness.engine import ini_for, php_in
from harness.programs import EXTENSION, PHP, ROOT
from harness.statistical import statistically


def run(command, env):
    return subprocess.run(command, env=env, capture_output=True, text=True, check=True)


def info(env, *ini):
    output = run(php_in("plain", *ini, "--ri", "hotframe"), env).stdout
    return dict(line.split(" => ")[:2] for line in output.splitlines() if " => " in line)


def test_the_environment_beats_php_ini(daemon):
    ini = "-dhotframe.interval=2s"
    assert info(daemon.env(""), ini)["Interval"] == "2000ms"
    assert info(daemon.env("", PHP_PERF_INTERVAL="250"), ini)["Interval"] == "250us"
    assert info(daemon.env("1m", PHP_PERF_INTERVAL="250"), ini)["Interval"] == "60000ms"
    assert info(daemon.env("off"), ini)["Sampling"].startswith("off")


@pytest.mark.parametrize(
    ("variable", "value"),
    [("PERF_INTERVAL", "fast"), ("PERF_LABELS", "prod"), ("PERF_BUDGET", "5"), ("PERF_ROUTES", "a")],
)
def test_a_bad_value_logs_one_line_and_the_program_runs_unprofiled(daemon, variable, value):
    env = {**daemon.env(), variable: value}
    result = run(php_in("plain", "-ddisplay_errors=1", "-r", "echo 'done';"), env)
    assert result.stdout == "done"
    [line] = result.stderr.splitlines()
    assert line.startswith(f'hotframe: {variable} is "{value}", but it takes ')
    assert daemon.query("status")["counters"]["connections"] == 0


def test_at_the_longest_interval_requests_still_arrive_promptly(daemon):
    code = "hotframe_begin('job'); hotframe_end(); fgets(STDIN);"
    command = php_in("plain", "-r", code)
    with subprocess.Popen(command, env=daemon.env("60s"), stdin=subprocess.PIPE):
        wait_until(lambda: daemon.query("routes")["rows"], timeout=10)


def test_labels_the_service_and_the_release_group_samples(record, program):
    recording = record(program("timed.php", 0.2), PERF_LABELS="env=prod, v=1.4")
    wanted = ["--service", "timed.php", "--label", "v=1.4", "--label", "release=programs"]
    assert recording.query("top", *wanted)["total_seconds"] > 0.15
    assert recording.query("top", "--label", "env=test")["total_seconds"] == 0


def test_jobs_count_as_requests_with_their_own_labels(record, program):
    recording = record(program("jobs.php"))
    routes = {row["route"]: row for row in recording.query("routes")["rows"]}
    assert {route: row["requests"] for route, row in routes.items()} == {"mail": 10, "resize": 10}
    assert routes["mail"]["cpu_seconds"] < 0.3 * routes["mail"]["wall_seconds"]
    assert routes["resize"]["blocked_seconds"] < 0.3 * routes["resize"]["wall_seconds"]

    def leaves(*filters):
        own = recording.self_seconds(*filters)
        return {name for name, seconds in own.items() if seconds > 0.1 * own.total()}

    assert leaves("--route", "mail") == leaves("--label", "tenant=a") == {"usleep"}
    assert leaves("--route", "resize") == {"md5"}
    assert leaves("--label", "queue=main") == {"usleep", "md5", "time_nanosleep"}
    assert recording.errors.count("hotframe_label() was ignored") == 1


def test_the_functions_do_nothing_while_sampling_is_off(program):
    result = run(program("jobs.php"), os.environ)
    assert (result.stdout, result.stderr) == ("", "")


def test_the_stub_declares_what_the_extension_does():
    describe = """foreach (preg_grep('/^hotframe/', array_merge(...array_values(get_defined_functions()))) as $f) {
        $f = new ReflectionFunction($f);
        echo $f->name, implode($f->getParameters()), $f->getReturnType(), "\\n";
    }"""
    stub = f"require '{ROOT}/agent/php/hotframe.stub.php';"
    declared = run([PHP, "-n", "-r", stub + describe], os.environ).stdout
    assert declared == run(php_in("plain", "-r", describe), os.environ).stdout
    assert len(declared.splitlines()) == 6


def test_an_agent_over_its_budget_lengthens_its_interval_and_says_so(daemon, program):
    env = daemon.env("100us", PERF_BUDGET="0.5%")
    with subprocess.Popen(program("timed.php", 60), env=env) as php:
        try:
            wait_until(lambda: daemon.query("status")["slowed_agents"] == 1)
            [service] = daemon.query("status")["services"]
        finally:
            php.kill()
    assert service["interval_seconds"] == pytest.approx(100e-6)
    assert service["longest_interval_seconds"] >= 400e-6


@pytest.mark.statistical
def test_loading_it_twice_is_harmless(record):
    recording = record(php_in("plain", f"-dextension={EXTENSION}", "-r", "usleep(200000);"))
    assert recording.output == ""
    with statistically():
        assert 0.15 < recording.self_seconds()["usleep"] < 0.35


@pytest.mark.skipif("HOTFRAME_OTHER_EXTENSION" not in os.environ, reason="needs two releases of PHP")
def test_in_another_php_it_stays_out_of_the_way_and_says_why(record):
    other = os.environ["HOTFRAME_OTHER_EXTENSION"]
    recording = record([PHP, "-n", f"-dextension={other}", "-r", "echo 'done';"])
    assert recording.output == "done"
    assert "no samples: this is PHP 8." in recording.errors
    assert "was built for PHP 8.2" in recording.errors


@pytest.mark.skipif("HOTFRAME_OTHER_EXTENSION" not in os.environ, reason="needs two releases of PHP")
def test_the_doctor_sees_a_build_for_another_php(daemon):
    (daemon.folder / "php.ini").write_text(f"extension={os.environ['HOTFRAME_OTHER_EXTENSION']}")
    result = daemon.run("doctor", "--php", PHP, status=1, env=daemon.env(PHPRC=str(daemon.folder)))
    assert "was built for another PHP" in result.stdout


@pytest.mark.parametrize("mode", ["function", "tracing"])
def test_the_doctor_knows_whether_this_engine_can_crash_when_interrupted(daemon, mode):
    (daemon.folder / "php.ini").write_text("\n".join([f"extension={EXTENSION}", *ini_for(mode)]))
    env = daemon.env(PHPRC=str(daemon.folder), PHP_INI_SCAN_DIR="")
    report = daemon.run("doctor", "--php", PHP, env=env).stdout
    assert f"the {mode} JIT" in report and "without interrupts" in report
    assert ("fix: set opcache.jit=1105" in report) == (mode == "function")
