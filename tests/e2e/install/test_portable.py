"""The tarball and the RPMs, whose programs bring all their libraries."""

import shutil
from pathlib import Path

import pytest
from harness import BUILD
from harness.programs import ROOT
from machine import WORK, needs, run


@pytest.fixture(scope="module")
def portable(tmp_path_factory):
    needs("rpmbuild")
    folder = tmp_path_factory.mktemp("portable")
    run(ROOT / "systemd/portable/make-packages", BUILD, folder)
    return folder


def start_daemon(machine, command):
    daemon = machine.start([command, "--store", "/tmp/store"], until="is ready")
    process = Path(f"/proc/{daemon.pid}")
    assert (process / "comm").read_text() == "hotframed\n"
    libraries = {line.split()[-1] for line in (process / "maps").read_text().splitlines() if ".so" in line}
    assert libraries and all("/lib/hotframe/runtime/" in library for library in libraries)


def test_the_tarball_runs_from_any_folder_through_a_link(machine, portable):
    [tarball] = portable.glob("*.tar.gz")
    folder = machine.path("/opt/odd folder")
    folder.mkdir()
    run("tar", "-xf", tarball, "-C", folder, "--strip-components=1")
    machine.run(["ln", "-s", "/opt/odd folder/bin/hotframe", "/usr/local/bin"])
    start_daemon(machine, "/opt/odd folder/bin/hotframed")
    shutil.copy(BUILD / "lib/hotframe.so", machine.path("/tmp"))
    machine.run(f"env PERF_INTERVAL=1ms php8.2 -dextension=/tmp/hotframe.so {WORK}")
    assert machine.seconds_in("hashAll") > 0


def test_the_rpms_record_and_leave_only_a_changed_config(machine, portable):
    for package in portable.glob("*.rpm"):
        shutil.copy(package, machine.path("/tmp"))
    # This machine's PHP is not in rpm's database.
    machine.run(["sh", "-c", "rpm --install --nodeps /tmp/*.rpm"])
    machine.run("id hotframe")
    start_daemon(machine, "hotframed")
    machine.run(f"hotframe record -o /tmp/work.hotframe -- php8.2 {WORK}")
    assert machine.seconds_in("hashAll", "-i /tmp/work.hotframe") > 0
    machine.write("/etc/hotframe/hotframed.toml", 'retention = "1d"\n')
    machine.run("rpm --erase hotframe php-hotframe")
    assert machine.output("ls /etc/hotframe") == "hotframed.toml.rpmsave\n"
    assert not machine.path("/usr/lib/hotframe").exists()
