"""Functions and their files are named wherever PHP got the code from."""

import os
import subprocess

import pytest

from harness.engine import has_extension, is_built_in, php_in, share
from harness.programs import PHP

LIBRARY = """<?php
function spin() {
    (function () { for ($end = hrtime(true) + 100_000_000; hrtime(true) < $end;); })();
}
"""


@pytest.fixture
def library(tmp_path):
    (tmp_path / "library.php").write_text(LIBRARY)
    return tmp_path / "library.php"


@pytest.fixture
def is_named(record, tmp_path):
    def run(mode, settings, loading):
        (tmp_path / "main.php").write_text(f"<?php {loading} spin();")
        command = php_in(mode, *(f"-d{setting}" for setting in settings), tmp_path / "main.php")
        stacks = record(command, PERF_ROOT=str(tmp_path)).stacks("--focus", "^hrtime$")
        closures = {name for stack in stacks for name in stack if name.startswith("{closure:")}
        return len(closures) == 1 and all(share(stacks, name) > 0.9 for name in ["main.php", "spin", *closures])

    return run


@pytest.mark.parametrize(
    "settings",
    [
        "file_cache={folder}",
        "file_cache={folder} file_cache_only=1",
        "interned_strings_buffer=0",
        "max_file_size=1",
    ],
)
def test_under_opcaches_settings(is_named, library, settings):
    settings = [f"opcache.{each.format(folder=library.parent)}" for each in settings.split()]
    # The second run reads what the first has cached.
    for _ in range(2):
        assert is_named("opcache", settings, f"require '{library}';")


def test_preloaded(is_named, library):
    user = ["opcache.preload_user=root"] if os.getuid() == 0 else []
    assert is_named("opcache", [f"opcache.preload={library}", *user], "")


@pytest.mark.parametrize("mode", ["plain", "opcache"])
def test_from_a_stream(is_named, library, mode):
    assert is_named(mode, [], f"require 'php://filter/resource={library}';")


@pytest.mark.skipif(not has_extension("phar"), reason="this PHP has no phar")
@pytest.mark.parametrize("mode", ["plain", "opcache"])
def test_from_a_phar(is_named, library, mode):
    settings = [] if is_built_in("phar") else ["extension=phar"]
    archive = library.with_suffix(".phar")
    pack = f"(new Phar('{archive}'))->addFile('{library}', 'library.php');"
    subprocess.check_call([PHP, "-n", "-dphar.readonly=0", *(f"-d{each}" for each in settings), "-r", pack])
    assert is_named(mode, settings, f"require 'phar://{archive}/library.php';")
