"""PHP's execution modes, and recordings of programs run in them."""

import contextlib
import ctypes
import functools
import json
import os
import re
import subprocess
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from harness.programs import PHP, ROOT, hotframe, hotframe_json, php_command

WORKLOADS = ROOT / "tests/workloads"
LIBRARIES = ["php-parser", "commonmark", "twig"]
MODES = ["plain", "opcache", "function", "tracing"]
ONE_CORE = ["taskset", "-c", str(min(os.sched_getaffinity(0)))]

Stacks = Counter[tuple[str, ...]]


@functools.cache
def ask_php(code: str) -> str:
    return subprocess.check_output([PHP, "-n", "-r", code], text=True)


def has_extension(name: str) -> bool:
    return is_built_in(name) or Path(ask_php("echo PHP_EXTENSION_DIR;"), f"{name}.so").exists()


def is_built_in(name: str) -> bool:
    return ask_php(f"echo extension_loaded('{name}');") == "1"


def ini_for(mode: str) -> list[str]:
    """The settings for one of MODES, and the extensions that the workloads use."""
    wanted = ["mbstring", "tokenizer", "ctype", "iconv", "posix"]
    ini = [f"extension={name}" for name in wanted if has_extension(name) and not is_built_in(name)]
    if mode == "plain":
        return ini
    ini += [] if is_built_in("Zend OPcache") else ["zend_extension=opcache"]
    ini += ["opcache.enable_cli=1", "opcache.file_update_protection=0"]
    if mode == "opcache":
        return [*ini, "opcache.jit=off"]
    return [*ini, f"opcache.jit={mode}", "opcache.jit_buffer_size=64M"]


def php_in(mode: str, *arguments: object) -> list[str]:
    return php_command(*(f"-d{setting}" for setting in ini_for(mode)), *arguments)


@contextlib.contextmanager
def old_kernel() -> Iterator[None]:
    """Processes that start meanwhile are told that they run on Linux 2.6, as under `setarch --uname-2.6`."""
    personality, uname26 = ctypes.CDLL(None).personality, 0x20000
    before = personality(uname26)
    try:
        yield
    finally:
        personality(before)


def parse_folded(text: str) -> Stacks:
    stacks: Stacks = Counter()
    for line in text.splitlines():
        names, _, weight = line.rpartition(" ")
        stacks[tuple(names.split(";"))] += int(weight)
    return stacks


def share(stacks: Stacks, name: str) -> float:
    """Of the stacks that have a frame of that name."""
    return sum(weight for stack, weight in stacks.items() if name in stack) / stacks.total()


def is_machine_code(frame: dict[str, Any]) -> bool:
    in_binary = re.search(r"\.so\b|^php[\d.]*$|^\[vdso", frame.get("file", ""))
    return bool(in_binary) or frame["name"].startswith(("TRACE-", "JIT$", "[jit]", "ESCAPE-"))


class Recording:
    """Runs a command under `hotframe record`."""

    def __init__(
        self, folder: Path, command: list[Any], interval: str = "1ms", status: int = 0, **env: str
    ) -> None:
        self.path = folder / "profile.hotframe"
        self.path.unlink(missing_ok=True)
        arguments = ["record", "-o", self.path, "--interval", interval, "--", *command]
        result = hotframe(*arguments, status=status, env={**os.environ, **env})
        self.output: str = result.stdout
        self.errors: str = result.stderr

    def query(self, *arguments: str) -> dict[str, Any]:
        return hotframe_json(*arguments, "-i", self.path)

    def self_seconds(self, *filters: str) -> Counter[str]:
        rows = self.query("top", "-n", "0", *filters)["rows"]
        return Counter({row["name"]: row["self_seconds"] for row in rows})

    def stacks(self, *filters: str) -> Stacks:
        return parse_folded(hotframe("export", "--format", "folded", "-i", self.path, *filters).stdout)

    def php_stacks(self, *filters: str) -> Stacks:
        """Without the machine code that native samples end in. Folded stacks would not do, since
        only the file tells PHP's usleep from libc's."""
        export = json.loads(hotframe("export", "--format", "speedscope", "-i", self.path, *filters).stdout)
        frames, [profile] = export["shared"]["frames"], export["profiles"]
        stacks: Stacks = Counter()
        for path, nanoseconds in zip(profile["samples"], profile["weights"]):
            names = tuple(frames[number]["name"] for number in path)
            stacks[names[:-1] if is_machine_code(frames[path[-1]]) else names] += round(nanoseconds / 1000)
        return stacks
