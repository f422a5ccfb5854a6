"""Runs the programs of this folder with and without the agent, and reads what they called."""

import os
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from harness import PHP, php_command
from harness.engine import Recording, has_extension, ini_for, is_built_in

PROGRAMS = Path(__file__).parent / "programs"
# Every value in the programs has one of these in it.
SECRETS = ["s3cret", "31337"]


def settings(extensions, mode="plain"):
    # Only Debian's builds of redis and memcached need these two.
    wanted = [name for name in extensions.split() if name not in ("igbinary", "msgpack") or has_extension(name)]
    if missing := [name for name in wanted if not has_extension(name)]:
        pytest.skip(f"this PHP has no {missing[0]}")
    loaded = [f"extension={name}" for name in wanted if not is_built_in(name)]
    return [*ini_for(mode), *loaded, "include_path=/usr/share/php"]


def arguments_for(program, extensions, *arguments, mode="plain"):
    return [*(f"-d{setting}" for setting in settings(extensions, mode)), PROGRAMS / program, *map(str, arguments)]


def line_of(program, mark):
    """The one that ends in that comment."""
    lines = (PROGRAMS / program).read_text().splitlines()
    [number] = [number for number, line in enumerate(lines, 1) if line.endswith(f"// {mark}")]
    return number


class Called(Recording):
    def __init__(self, folder, program, extensions, *arguments, mode="plain", ini=(), **options):
        self.arguments = [*(f"-d{line}" for line in ini), *arguments_for(program, extensions, *arguments, mode=mode)]
        super().__init__(folder, php_command(*self.arguments), **options)
        self.rows = self.query("calls", "-n", "0")["rows"]

    def sums(self, member="calls", target=None):
        """By name. Those that are 0 are left out."""
        sums = Counter()
        for row in self.rows:
            sums[row["name"]] += row[member] if target in (None, row["target"]) else 0
        return dict(+sums)

    def targets(self):
        return {row["target"] for row in self.rows}

    def check_that_nothing_has_leaked(self):
        said = str([(row["name"], row["target"]) for row in self.rows]) + str(list(self.stacks()))
        assert not [secret for secret in SECRETS if secret in said.lower()], said

    def check_that_the_output_is_as_without_the_agent(self):
        plain = subprocess.run([PHP, "-n", *self.arguments], capture_output=True, text=True, env=os.environ)
        assert self.output == plain.stdout
        assert self.output.endswith("done\n"), self.output
