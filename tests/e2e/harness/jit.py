"""libhotframe-jit through ctypes, and a process that calls it as it is told."""

import ctypes as c
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

DAEMON, PERF_MAP, JITDUMP = 1, 2, 4


class Options(c.Structure):
    _fields_ = [
        ("struct_size", c.c_size_t),
        ("outputs", c.c_uint64),
        ("socket", c.c_char_p),
        ("directory", c.c_char_p),
    ]


class Line(c.Structure):
    _fields_ = [
        ("offset", c.c_uint32),
        ("line", c.c_uint32),
        ("column", c.c_uint32),
        ("file", c.c_char_p),
    ]


class Code(c.Structure):
    _fields_ = [
        ("struct_size", c.c_size_t),
        ("name", c.c_char_p),
        ("address", c.c_uint64),
        ("size", c.c_uint64),
        ("bytes", c.c_char_p),
        ("lines", c.POINTER(Line)),
        ("line_count", c.c_size_t),
        ("eh_frame", c.c_char_p),
        ("eh_frame_size", c.c_size_t),
        ("eh_frame_hdr", c.c_char_p),
        ("eh_frame_hdr_size", c.c_size_t),
        ("eh_frame_mapped", c.c_uint64),
        ("from_a_later_release", c.c_uint64),
    ]


class Handle:
    """Each method returns the library's error code."""

    def __init__(self, library: str) -> None:
        self.library = c.CDLL(library)
        self.handle = c.c_void_p()

    def open(self, outputs: int, directory: str = "/tmp") -> int:
        options = Options(c.sizeof(Options), outputs, None, directory.encode())
        return self.library.hotframe_jit_open(c.byref(options), c.byref(self.handle))

    def load(self, name: bytes, address: int, size: int, lines: Sequence = (), **more: object) -> int:
        members = {"struct_size": c.sizeof(Code), "name": name, "address": address, "size": size}
        members |= {"lines": (Line * len(lines))(*lines), "line_count": len(lines), **more}
        return self.library.hotframe_jit_load(self.handle, c.byref(Code(**members)))

    def call(self, function: str, *addresses: int) -> int:
        return getattr(self.library, f"hotframe_jit_{function}")(
            self.handle, *map(c.c_uint64, addresses)
        )


class JitProcess:
    """Evaluates Python expressions in a process of its own, where `jit` is a Handle."""

    def __init__(self, library: Path, env: Mapping[str, str], prefix: Sequence[object] = ()) -> None:
        self.process = subprocess.Popen(
            [*prefix, sys.executable, "-c", Path(__file__).read_text(), library],
            env=env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        self.pid = self.process.pid

    def send(self, expression: str) -> None:
        print(expression, file=self.process.stdin, flush=True)

    def __call__(self, expression: str) -> int:
        self.send(expression)
        return int(self.process.stdout.readline())

    def stop(self) -> None:
        self.process.communicate(timeout=30)
        assert self.process.returncode == 0


if __name__ == "__main__":
    import os  # noqa: F401
    import resource  # noqa: F401

    def fork() -> int:
        """The child takes over, and the parent answers with its status once it has exited."""
        child = os.fork()
        return os.waitpid(child, 0)[1] if child else os.getpid()

    jit = Handle(sys.argv[1])
    while line := sys.stdin.readline():
        print(eval(line) or 0, flush=True)
