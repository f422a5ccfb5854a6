"""What "cmake --install" gives, the units in it, and building the agent alone."""

import json
import re
import shutil

import pytest
from harness import BUILD, wait_until
from harness.programs import ROOT
from machine import WORK, needs, run
from units import NATIVE

UNITS = ["hotframed.service", "hotframed-agent.socket", "hotframed-query.socket"]


def test_manuals_completions_and_the_example_config_are_installed(prefix):
    expected = ["man/man1/hotframe.1", "man/man8/hotframed.8", "doc/hotframe/running/install.md"]
    for name in ("hotframe", "hotframed"):
        expected += [f"bash-completion/completions/{name}", f"zsh/site-functions/_{name}"]
        expected += [f"fish/vendor_completions.d/{name}.fish"]
    for path in expected:
        assert "hotframe" in (prefix / "share" / path).read_text()
    config = prefix / "share/hotframe/hotframed.toml"
    assert "is fine" in run(prefix / "bin/hotframed", "--config", config, "--check-config").stdout


@pytest.mark.parametrize("drop_in", [None, NATIVE], ids=["plain", "native"])
def test_systemd_accepts_the_units(prefix, drop_in):
    needs("systemd-analyze")
    folder = prefix / "lib/systemd/system"
    if drop_in:
        (folder / "hotframed.service.d").mkdir()
        shutil.copy(prefix / "share/hotframe/systemd" / drop_in.name, folder / "hotframed.service.d")
    # It also checks that the programs in the service exist.
    result = run("systemd-analyze", "verify", "--man=no", "--recursive-errors=no", *UNITS, cwd=folder)
    assert "hotframe" not in result.stderr

    report = run("systemd-analyze", "security", "--offline=true", UNITS[0], cwd=folder).stdout
    exposure = float(re.search(r"Overall exposure level for \S+ ([\d.]+)", report)[1])
    assert 2.0 < exposure < 3.5 if drop_in else exposure <= 2.0


def test_an_installation_works_without_the_build(machine, prefix):
    extension = machine.install_tree(prefix)
    assert machine.output(f"hotframe record -o /tmp/p -- php8.2 {WORK}") == "done\n"
    assert machine.seconds_in("hashAll", "-i /tmp/p") > 0

    machine.start("hotframed", until="is ready")
    machine.run(f"php8.2 -d extension={extension} -d hotframe.interval=1ms {WORK}")
    wait_until(lambda: machine.seconds_in("hashAll"), "samples")


def test_the_agent_alone_asks_for_none_of_the_daemons_dependencies(tmp_path):
    php_config = re.search(r"(?m)^PHP_CONFIG:\w+=(.*)", (BUILD / "CMakeCache.txt").read_text())[1]
    run("cmake", "-S", ROOT, "-B", tmp_path, "-DHOTFRAME_DAEMON=OFF", f"-DPHP_CONFIG={php_config}")
    cache = (tmp_path / "CMakeCache.txt").read_text()
    wanted = set(re.findall(r"(?m)^(\w+?)(?:_INCLUDE)?_DIR:PATH=", cache))
    assert not wanted and "PKG_CONFIG_EXECUTABLE" not in cache
    sources = [entry["file"] for entry in json.loads((tmp_path / "compile_commands.json").read_text())]
    assert sources and all(source.startswith(f"{ROOT}/agent/") for source in sources)
