"""Files of any size, in the formats that the command reads."""

import random
import struct

ZSTD_BLOCK = 1 << 17
FIRST_SECOND = 1_700_000_000


def varint(number):
    return bytes([number]) if number < 128 else bytes([number % 128 + 128]) + varint(number >> 7)


def field(number, value):
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    return varint(number << 3 | 2) + varint(len(value)) + value


def pprof(samples, types=1, strings=(), functions=b""):
    """String 1 is "f", and location 1 is in the function of that name."""
    tables = field(4, field(1, 1) + field(4, field(1, 1))) + field(5, field(1, 1) + field(2, 1)) + functions
    return field(1, field(1, 1)) * types + samples + tables + b"".join(field(6, s) for s in (b"", b"f", *strings))


def pprof_sample(depth=1, values=1, labels=b""):
    return field(2, field(1, b"\1" * depth) + field(2, b"\1" * values) + labels)


def zstd(plain):
    """A frame in which only blocks of one repeated byte are compressed."""
    frame = [b"\x28\xb5\x2f\xfd\xc0\x38" + struct.pack("<Q", len(plain))]
    for at in range(0, len(plain), ZSTD_BLOCK):
        block = plain[at : at + ZSTD_BLOCK]
        is_run = block.count(block[0]) == len(block)
        header = len(block) << 3 | is_run << 1 | (at + ZSTD_BLOCK >= len(plain))
        frame += [header.to_bytes(3, "little"), block[:1] if is_run else block]
    return b"".join(frame)


def segment(depth=1, samples=1, climb=False, seconds=None, padding=0, sequence=1, name=b"f"):
    """One chain of calls. The samples are all at its end or, with `climb`, one at each frame."""
    functions = field(1, name) + field(2, b"a.php") + field(3, b"") + field(4, varint(1)) + field(5, b"\0")
    stacks = field(1, b"\0" + b"\1" * (depth - 1)) + field(2, b"\1" * depth) + field(3, bytes(depth))
    steps = b"\2" * samples if climb else varint(2 * depth) + bytes(samples - 1)
    times = b"".join(map(varint, seconds)) if seconds else bytes(samples)
    ones, zeros = b"\1" * samples, bytes(samples)
    rows = b"".join(field(n + 1, column) for n, column in enumerate([times, ones, steps, zeros, zeros, ones, zeros]))
    head = field(1, 1) + field(2, b"origin") + field(3, sequence) + field(4, FIRST_SECOND) + field(5, 1)
    body = field(6, functions) + field(7, stacks) + field(9, field(1, b"shop")) + field(10, rows + field(8, 10**6))
    return head + body + field(99, bytes(padding))


def recording(*frames):
    return b"HOTFRAME\1\0\0\0" + b"".join(struct.pack("<I", len(frame)) + frame for frame in (*frames, b""))


def folded(stacks):
    """Like a large application's: about forty frames, of which the last few are new."""
    choose = random.Random(1)
    known = [["index.php"] + [f"App\\Kernel::step{i}" for i in range(25)]]
    for _ in range(stacks):
        stack = choose.choice(known)[: choose.randrange(30, 50)]
        known.append(stack + [f"App\\Part{n % 997}::method{n}" for n in choose.choices(range(stacks // 4), k=3)])
    return "".join(f"{';'.join(stack)} {choose.randrange(1, 99)}\n" for stack in known[1:]).encode()


def perf_map(names):
    return b"".join(b"%x 40 TRACE-%d$App\\Part::method%d$12\n" % (0x1000 + 64 * i, i, i) for i in range(names))


JITDUMP_HEADER = struct.pack("<6I2Q", 0x4A695444, 1, 40, 62, 0, 1, 0, 0)


def jitdump_code(name, address, size=64, lines=0, file=lambda line: b"a.js"):
    def record(kind, body):
        return struct.pack("<2IQ", kind, 16 + len(body), address) + body

    entries = b"".join(struct.pack("<Q2I", address + i, i + 1, 0) + file(i) + b"\0" for i in range(lines))
    load = struct.pack("<2I4Q", 1, 1, address, address, size, address) + name + b"\0" + bytes(size)
    return record(2, struct.pack("<2Q", address, lines) + entries) + record(0, load)


def jitdump(names):
    return JITDUMP_HEADER + b"".join(jitdump_code(b"JS:*f%d a.js:1:1" % i, 0x1000 + 64 * i, lines=4) for i in range(names))
