"""Deceives one process with a library of preloads/, and leaves the machine alone."""

import mmap
import os
import subprocess
from pathlib import Path


class Preload:
    """`prefix` goes before the command. `value` is the library's dial, and can change at any time."""

    def __init__(self, folder, name, value=0, *flags):
        library, dial = folder / f"{name}.so", folder / f"{name}.dial"
        source = Path(__file__).parent / f"preloads/{name}.cc"
        subprocess.run(["c++", "-shared", "-fPIC", *flags, source, "-o", library], check=True)
        dial.write_bytes(bytes(8))
        with open(dial, "r+b") as file:
            self.dial = memoryview(mmap.mmap(file.fileno(), 8)).cast("q")
        self.value = value
        sanitizer = os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"
        self.prefix = ["env", f"LD_PRELOAD={library}", f"DIAL={dial}", f"ASAN_OPTIONS={sanitizer}"]

    @property
    def value(self):
        return self.dial[0]

    @value.setter
    def value(self, number):
        self.dial[0] = number

    def under(self, daemon):
        daemon.command[:0] = self.prefix
        return daemon
