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


@pytest.mark.parametrize("code", ["$left == $right", "(fn () => $left == $right)()"], ids=["file", "closure"])
def test_code_that_has_returned_does_not_take_another_files_name(record, tmp_path, code, either_sampler):
    """No interrupt comes between the comparison and the exception, whose copy of "main.php" takes the freed name's memory."""
    (tmp_path / "part.php").write_text(f"<?php return {code};")
    (tmp_path / "main.php").write_text(
        """<?php
        [$left, $right] = [range(1, 200_000), range(1, 200_000)];
        for ($n = 0; $n < 200; $n++) {
            $errors[] = (include __DIR__ . '/part.php') ? new Exception() : null;
        }"""
    )
    stacks = record(php_in("plain", tmp_path / "main.php"), PERF_ROOT=str(tmp_path)).php_stacks()
    callees = {name for stack in stacks for name in stack[1:]}
    assert not {name for name in callees if "main.php" in name}
    assert share(stacks, "part.php") > 0.5


def test_nor_does_code_whose_name_has_since_been_given_out_again(record, tmp_path, either_sampler):
    (tmp_path / "part.php").write_text("<?php return fn () => $left == $right;")
    (tmp_path / "main.php").write_text(
        """<?php
        [$left, $right] = [range(1, 200_000), range(1, 200_000)];
        for ($n = 0; $n < 200; $n++) {
            $closures[] = include __DIR__ . '/part.php';
        }
        while ($closures) {
            $errors[] = array_pop($closures)() ? new Exception() : null;
        }"""
    )
    stacks = record(php_in("plain", tmp_path / "main.php"), PERF_ROOT=str(tmp_path)).php_stacks()
    assert share(stacks, "{closure:main.php:1}") == 0
    assert share(stacks, "{closure:part.php:1}") + share(stacks, "[unresolved]") > 0.5
