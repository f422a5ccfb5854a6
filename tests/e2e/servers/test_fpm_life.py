"""PHP-FPM's life cycle."""

import getpass
import os
import signal
import time
from pathlib import Path

import pytest

from harness import fastcgi, wait_until
from harness.statistical import statistically

JIT = ["opcache.jit=tracing", "opcache.jit_buffer_size=32M"]


def threads_of(pid):
    return list(Path(f"/proc/{pid}/task").iterdir())


@pytest.mark.statistical
def test_workers_are_sampled_though_their_environment_is_cleared(start_fpm, site, counted, daemon):
    fpm = start_fpm({"shop": "pm.max_children = 3"})
    for _ in range(12):
        fpm.get(site, "/?do=compute")
    counted(12, "--service", "shop")
    top = daemon.query("top", "--sort", "total")
    with statistically():
        assert top["total_seconds"] == pytest.approx(12 * 0.02, rel=0.25)
    assert [row["file"] for row in top["rows"] if row["name"] == "compute"] == ["work.php"]
    assert len(threads_of(fpm.process.pid)) == 1


@pytest.mark.parametrize("opcache", ["opcache.enable=1", "opcache.enable=0"])
def test_the_root_is_that_of_the_script_not_of_files_around_it(start_fpm, site, counted, daemon, opcache):
    around = daemon.folder / "around.php"
    around.write_text("<?php ")
    fpm = start_fpm(ini=[opcache, f"auto_prepend_file={around}", f"auto_append_file={around}"])
    for _ in range(2):
        fpm.get(site)
    counted(2, "--label", "release=site")


def test_on_demand_workers_deliver_before_they_go(start_fpm, site, counted):
    fpm = start_fpm({"www": "pm = ondemand\npm.process_idle_timeout = 1s"})
    first = fpm.get(site, "/?do=compute").body
    wait_until(lambda: not fpm.workers(), "the idle worker to be stopped")
    assert fpm.get(site, "/?do=compute").body != first
    counted(2)


@pytest.mark.parametrize("ini", [[], JIT], ids=["interpreter", "JIT"])
@pytest.mark.parametrize(
    ("interval", "on", "off"),
    [
        ("", "php_admin_value[hotframe.interval] = 1ms", ""),
        ("", "env[PERF_INTERVAL] = 1ms", ""),
        ("1ms", "", "php_admin_value[hotframe.interval] = off"),
        ("1ms", "clear_env = no", "clear_env = no\nphp_admin_value[hotframe.interval] = 0"),
        ("1ms", "", "env[PERF_INTERVAL] = 0"),
    ],
)
def test_one_pool_alone_is_sampled(start_fpm, site, counted, daemon, interval, on, off, ini):
    fpm = start_fpm({"on": on, "off": off}, ini, interval)
    # The pools share opcache, so the unsampled one compiles the code that both run.
    assert fpm.get(site, "/?do=jit", "off").body == (b"on" if ini else b"off")
    unsampled = int(fpm.get(site, "/", "off").body)
    fpm.get(site, "/?do=jit", "on")

    assert counted(1)["/?do=jit"]["service"] == "on"
    top = daemon.query("top")
    assert top["rows"][0]["name"] == "md5" and top["rows"][0]["self_seconds"] > 0.15
    assert len(threads_of(unsampled)) == 1


def test_workers_that_retire_lose_nothing(start_fpm, site, counted, daemon):
    fpm = start_fpm({"www": "pm.max_requests = 3"})
    assert len({fpm.get(site, "/?do=compute&ms=5").body for _ in range(12)}) == 4
    counted(12)
    assert daemon.query("status")["counters"]["ended_without_goodbye"] == 0


def test_a_reload_keeps_the_settings_and_loses_nothing(start_fpm, site, counted):
    fpm = start_fpm()
    for _ in range(3):
        fpm.get(site, "/?do=compute")
        fpm.reload()
    counted(3)


def test_preloading_starts_nothing_and_its_functions_are_named(start_fpm, site, counted, daemon):
    user = "nobody" if os.geteuid() == 0 else getpass.getuser()
    fpm = start_fpm(ini=[f"opcache.preload={site.parent}/work.php", f"opcache.preload_user={user}"])
    assert daemon.query("status")["counters"]["connections"] == 0
    assert len(threads_of(fpm.process.pid)) == 1
    fpm.get(site, "/?do=compute&ms=100")
    counted(1)
    assert daemon.query("top", "--focus", "^compute$")["total_seconds"] > 0.08


@pytest.mark.parametrize("ini", [[], ["opcache.enable=0"]], ids=["opcache", "no opcache"])
def test_a_new_function_at_an_old_address_gets_its_own_name(start_fpm, site, counted, daemon, ini):
    fpm = start_fpm(ini=ini)
    script = site.parent / "changing.php"
    names = ["aaa", "bbb", "ccc"]
    for name in names:
        script.write_text(f"<?php function {name}() {{ usleep(50000); }} {name}();")
        fpm.get(script, f"/{name}")
        fpm.get(site, "/?do=reset")
    counted(6)
    for name in names:
        rows = daemon.query("top", "--route", f"/{name}", "-n", "0")["rows"]
        assert {row["name"] for row in rows} & set(names) == {name}


def test_work_after_the_response_belongs_to_the_request(start_fpm, site, counted, hottest):
    start_fpm().get(site, "/?do=finish")
    assert counted(1)["/?do=finish"]["wall_seconds"] > 0.2
    assert hottest("--route", "/?do=finish") == "md5"


def test_a_killed_worker_has_delivered_all_but_its_last_second(start_fpm, site, daemon):
    fpm = start_fpm()
    with fpm.connect() as connection:
        started = time.monotonic()
        connection.send(fastcgi.encode(site, "/?do=compute&ms=60000"))
        wait_until(lambda: daemon.query("top")["total_seconds"] > 1.5)
        ran = time.monotonic() - started
        os.kill(fpm.workers()[0], signal.SIGKILL)
    wait_until(lambda: daemon.query("status")["counters"]["ended_without_goodbye"])
    assert daemon.query("top", "--route", "/?do=compute")["total_seconds"] > ran - 1


def test_an_idle_worker_is_never_woken(start_fpm, site, counted):
    worker = int(start_fpm().get(site, "/?do=compute").body)
    counted(1)

    def time_slices():
        return [(task / "schedstat").read_text() for task in threads_of(worker)]

    def sleeps_for_longer_than_any_period():
        before = time_slices()
        time.sleep(1.5)
        return time_slices() == before

    assert len(threads_of(worker)) == 3
    wait_until(sleeps_for_longer_than_any_period, timeout=4)


def test_a_deploy_by_symlink_changes_the_release_but_not_the_paths(start_fpm, site, counted, daemon):
    current = daemon.folder / "current"
    fpm = start_fpm(PERF_ROOT=str(current))
    for release in ["41", "42"]:
        folder = daemon.folder / "releases" / release
        folder.mkdir(parents=True)
        for file in site.parent.glob("*.php"):
            (folder / file.name).write_bytes(file.read_bytes())
        current.unlink(missing_ok=True)
        current.symlink_to(folder)
        fpm.get(folder / "index.php", "/?do=compute")
    for release in ["41", "42"]:
        counted(1, "--label", f"release={release}")
    rows = daemon.query("top", "-n", "0")["rows"]
    assert [row["file"] for row in rows if row["name"] == "compute"] == ["work.php"]


def test_a_function_that_takes_anothers_address_after_an_opcache_reset_has_its_own_name(start_fpm, counted, daemon):
    fpm, script = start_fpm(ini=["opcache.validate_timestamps=0"]), daemon.folder / "renamed.php"
    for name in ["before", "behind"]:
        script.write_text(f"<?php function {name}() {{ usleep(30000); }} {name}(); opcache_reset();")
        fpm.get(script)
    counted(2)
    totals = {row["name"]: row["total_seconds"] for row in daemon.query("top", "-n", "0")["rows"]}
    assert min(totals["before"], totals["behind"]) > 0.01
