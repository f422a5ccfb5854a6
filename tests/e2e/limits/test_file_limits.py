"""Each limit on a file, at its value and just past it."""

import json
import os
import subprocess

import pytest
from harness.programs import HOTFRAME
from limits.caps import GIB, KIB, MIB, answered, capped, large, refusal
from limits.inputs import JITDUMP_HEADER, field, jitdump_code, pprof, pprof_sample, recording, segment, zstd

FORMATS = ["folded", "pprof", "speedscope", "firefox", "callgrind", "svg"]
COMMANDS = [["top"], ["tree"], ["callers", "f"], *(["export", "--format", name] for name in FORMATS)]


@pytest.fixture
def saved(tmp_path):
    def save(content):
        (tmp_path / "input").write_bytes(content)
        return tmp_path / "input"

    yield save
    (tmp_path / "input").unlink(missing_ok=True)


def with_labels(count):
    labels = b"".join(field(3, field(1, 2 + i) + field(2, 1)) for i in range(count))
    return pprof(pprof_sample(labels=labels), strings=[b"key%d" % i for i in range(count)])


def with_long_label(uses):
    """Each sample uses a mebibyte."""
    sample = pprof_sample(labels=field(3, field(1, 1) + field(2, 2)))
    return pprof(sample * uses, strings=[b"x" * (MIB - 1)])


def with_long_names(count):
    functions = b"".join(field(5, field(1, 2 + i) + field(2, 2) + field(5, i)) for i in range(count))
    return pprof(pprof_sample(), strings=[b"x" * MIB], functions=functions)


def with_frames(count):
    """In stacks of up to two million, which share none."""
    depths = [min(2_000_000, count - done) for done in range(0, count, 2_000_000)]
    return b"".join(b"f%d" % i + b";f" * (depth - 1) + b" 1\n" for i, depth in enumerate(depths))


def case(words, limit, make, memory=256 * MIB):
    return pytest.param(words, limit, make, memory, id=words, marks=[large] if memory > 256 * MIB else [])


@pytest.mark.parametrize(
    "words, limit, make, memory",
    [
        case("101 sample types", 100, lambda n: pprof(pprof_sample(values=n), types=n)),
        case("1,000 labels", 1000, with_labels),
        case("total is over 1e+21", 99, lambda n: b"f %d\n" % (n * 101 * 10**17)),
        case("more than 512 MiB", 512 * MIB, lambda n: b"f 1\n#".ljust(n, b"x"), 2 * GIB),
        case("5 million stacks", 5_000_000, lambda n: b"a;b;c;d;e 1\n" * (n - 1) + b"f 1\n", 2 * GIB),
        case("30 million frames", 30_000_000, with_frames, 3 * GIB),
        case("2 million frames deep", 2_000_000, lambda n: b"f;" * (n - 1) + b"f 1\n", GIB),
        case("10 million entries", 10_000_000, lambda n: pprof(pprof_sample(), strings=[b""] * (n - 2)), GIB),
        case("over 2 GiB", 2047, with_long_label, GIB),
        case("labels take more than 512 MiB", 511, with_long_names, 3 * GIB),
    ],
)
def test_a_file_at_a_limit_is_read_and_one_past_it_is_refused(saved, words, limit, make, memory):
    answered("top", "-n", "1", "-i", saved(make(limit)), memory=memory, seconds=60)
    assert words in refusal("top", "-i", saved(make(limit + 1)), memory=memory, seconds=60)


@pytest.mark.parametrize("command", COMMANDS, ids=" ".join)
def test_a_very_deep_stack_needs_no_deep_recursion(saved, command):
    answered(*command, "-i", saved(b"f;" * 200_000 + b"f 1\n"), memory=512 * MIB)


@large
@pytest.mark.parametrize("command", [c for c in COMMANDS if c[-1] not in ("folded", "pprof")], ids=" ".join)
def test_a_sample_at_every_depth_is_answered_or_too_large_to_export(saved, command):
    """Written out, its stacks would have five billion frames. Folded stacks and pprof do write them all."""
    path = saved(recording(zstd(segment(depth=100_000, samples=100_000, climb=True))))
    outcome = capped(*command, "-i", path, memory=2 * GIB)
    assert outcome.status == 0 or "the export exceeds 256 MiB" in outcome.errors


def test_a_recordings_false_sizes_cost_nothing(saved):
    claims_much = zstd(b"x")[:6] + (512 * MIB).to_bytes(8, "little") + zstd(b"x")[14:]
    path = saved(recording(zstd(segment()), *[claims_much] * 1000))
    answer = json.loads(answered("top", "--json", "-i", path).output)
    assert answer["partial"] and answer["samples"] == 1


@large
def test_a_recordings_segment_may_unpack_to_512_mib(saved):
    for padding, samples in (512 * MIB - KIB, 2), (512 * MIB, 1):
        path = saved(recording(zstd(segment()), zstd(segment(padding=padding))))
        answer = json.loads(answered("top", "--json", "-i", path, memory=2 * GIB).output)
        assert (answer["samples"], answer["partial"]) == (samples, samples == 1)


@large
@pytest.mark.parametrize("samples, is_read", [(9_500_000, True), (9_600_000, False), (70_000_000, False)])
def test_a_segment_may_have_67_million_numbers(saved, samples, is_read):
    path = saved(recording(zstd(segment(samples=samples))))
    answer = json.loads(answered("top", "--json", "-i", path, memory=2 * GIB).output)
    assert (answer["samples"], answer["partial"]) == ((samples, False) if is_read else (0, True))


def test_running_out_of_memory_is_said_in_words(saved):
    command = ["prlimit", f"--data={32 * MIB}", HOTFRAME, "top", "-i", saved(b"f;" * 5_000_000 + b"f 1\n")]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 1 and "out of memory" in result.stderr


@pytest.mark.parametrize("frames, is_cut", [(100_000, False), (100_001, True)])
def test_a_tree_has_100000_rows(saved, frames, is_cut):
    path = saved(b"".join(b"f%d 1\n" % i for i in range(frames)))
    assert bool(answered("tree", "--min", "0", "-i", path).errors) == is_cut


@pytest.mark.parametrize("size, is_shown", [(16 * MIB, True), (16 * MIB + 1, False)])
def test_a_source_file_may_have_16_mib(saved, tmp_path, size, is_shown):
    (tmp_path / "a.php").write_bytes((b"function f() {} //" + b"y" * 2000 + b"\n").ljust(size, b"\n"))
    output = answered("lines", "f", "--source-root", tmp_path, "-i", saved(recording(zstd(segment())))).output
    assert ("function f()" in output) == is_shown
    assert "y" * 1000 not in output


def code_at(path, address):
    return json.loads(answered("jit", "lookup", "--json", path, f"{address:x}").output)["rows"][0]


def test_a_jits_overlong_name_is_cut(saved):
    for length in 16 * KIB, 16 * KIB + 1, 3 * MIB:
        path = saved(b"1000 10 " + b"n" * length + b"\n2000 10 next\n")
        assert code_at(path, 0x1000)["name"] == "n" * 16 * KIB
        assert code_at(path, 0x2000)["name"] == "next"


def test_a_jitdump_gives_32768_lines_and_128_kib_of_file_names(saved):
    path = saved(JITDUMP_HEADER + jitdump_code(b"f", 0x1000, size=40_000, lines=32_769))
    assert [code_at(path, 0x1000 + offset)["source_line"] for offset in (32_767, 32_768)] == [32_768, 32_768]
    path = saved(JITDUMP_HEADER + jitdump_code(b"f", 0x1000, 200, 129, file=lambda line: b"%1024d" % line))
    assert [code_at(path, 0x1000 + offset)["source_file"].strip() for offset in (127, 128)] == ["127", ""]


@large
@pytest.mark.parametrize("size, status", [(4 * GIB, 0), (4 * GIB + 1, 1)])
def test_a_symbol_file_may_have_4_gib(saved, size, status):
    path = saved(b"1000 10 first\n")
    os.truncate(path, size)
    outcome = capped("jit", "list", path)
    assert (outcome.status, "first" in outcome.output) == (status, True)
    assert ("limit of 4 GiB" in outcome.errors) == (status == 1)


@large
@pytest.mark.parametrize("symbols, name", [(1_999_900, "spin"), (2_000_001, "program+0x")])
def test_an_elf_file_may_have_2_million_symbols(tmp_path, symbols, name):
    (tmp_path / "many.s").write_text("".join(f".type f{i},%function\nf{i}: nop\n" for i in range(symbols)))
    (tmp_path / "main.c").write_text("void spin() { for (volatile int i = 0; i < 5e8; i++); } int main() { spin(); }")
    subprocess.run(["gcc", "-Wl,-z,noexecstack", "-o", "program", "main.c", "many.s"], cwd=tmp_path, check=True)
    answered("record", "--native", "-o", tmp_path / "profile", "--", tmp_path / "program", memory=GIB)
    assert json.loads(answered("top", "--json", "-i", tmp_path / "profile").output)["rows"][0]["name"].startswith(name)
