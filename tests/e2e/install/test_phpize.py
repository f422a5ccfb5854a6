"""The build that PIE runs."""

import json
import shutil

import pytest
from harness.programs import ROOT
from limits.caps import large
from machine import needs, run


@pytest.fixture
def configured(tmp_path):
    needs("phpize8.2")
    for folder in "agent", "proto":
        shutil.copytree(ROOT / folder, tmp_path / folder)
    shutil.copy(ROOT / "CMakeLists.txt", tmp_path)
    folder = tmp_path / json.loads((ROOT / "composer.json").read_text())["php-ext"]["build-path"]
    run("sh", "-c", "phpize8.2 && ./configure --with-php-config=php-config8.2", cwd=folder)
    return folder


def test_it_compiles_every_source_of_the_extension(configured):
    commands = run("make", "--dry-run", cwd=configured).stdout
    sources = [path.relative_to(ROOT) for folder in ("core", "php") for path in (ROOT / "agent" / folder).rglob("*.cc")]
    assert sources and all(f"/{source} " in commands for source in sources)
    run("make", "objects/agent/php/module.o", "CXXFLAGS=-O0", cwd=configured)


@large
def test_what_it_installs_loads_without_a_cxx_runtime(configured, tmp_path):
    run("make", "-j2", "CXXFLAGS=", cwd=configured)
    run("make", "install", f"INSTALL_ROOT={tmp_path}/root", cwd=configured)
    [extension] = tmp_path.glob("root/**/hotframe.so")
    assert "libstdc++" not in run("ldd", extension).stdout
    assert "hotframe" in run("php8.2", "-n", f"-dextension={extension}", "-m").stdout
