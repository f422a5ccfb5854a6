"""-i on the files of other tools."""

import gzip
import os
import subprocess
from pathlib import Path

import pytest
from consumers import pprof, pprof_times, speedscope_stacks
from harness import hotframe, hotframe_json, php_command
from harness.engine import Recording
from harness.programs import HOTFRAME, ROOT

CORPUS = Path(os.environ.get("HOTFRAME_CORPUS") or ROOT / "../shared/corpus")
needs_corpus = pytest.mark.skipif(not CORPUS.exists(), reason="no corpus")

SIMPLE = (14, 3, 3, {"c": 5, "b": 5, "d": 4})
RHINO = "org/mozilla/javascript/ScriptableObject:."
# The total, the distinct stacks, the deepest one, and the highest self values.
FOLDED = {
    "simple": SIMPLE,
    "simple-crlf": SIMPLE,
    "simple-with-invalids": SIMPLE,
    "recursion": (10, 7, 6, {"b": 5, "c": 4, "a": 1}),
    "tall": (1, 1, 26, {"z": 1}),
    "vertx": (285, 199, 69, {"hypercall_page_[k]": 23, RHINO + "createSlot_[j]": 20, RHINO + "getSlot_[j]": 13}),
    "austin": (291, 2, 13, {"<frozen importlib._bootstrap_external>:<module>:828": 186}),
    "fractional": (334.618, 6, 10, {"main": 274.321, "cksum": 56.33, "[unknown]": 2.567}),
    "semicolon-in-name": (334.618, 6, 10, {"main": 274.321, "cksum": 37.33, " _]>::default::h67c9877e6f2a615c": 19}),
}


def top(path, *options):
    answer = hotframe_json("top", "-n", "0", "-i", path, *options)
    return answer, {row["name"]: row["self_seconds"] for row in answer["rows"]}


def varint(number):
    number %= 1 << 64
    return bytes([number]) if number < 128 else bytes([number % 128 + 128]) + varint(number >> 7)


def message(*fields):
    """Protobuf, from pairs of a field's number and a number or bytes."""
    return b"".join(
        varint(field << 3) + varint(value) if isinstance(value, int) else varint(field << 3 | 2) + varint(len(value)) + value
        for field, value in fields
    )


def heap_profile(size=4096, location=7):
    """Unzipped and unpacked, with sparse ids, a label, and a location that has only an address."""
    strings = [b"", b"alloc_objects", b"count", b"alloc_space", b"bytes", b"make", b"zone", b"eu"]
    sample = message((1, location), (1, 900), (2, 3), (2, size), (3, message((1, 6), (2, 7))))
    return message(
        (2, sample),
        (2, message((1, 900), (2, 1), (2, 100))),
        (1, message((1, 1), (2, 2))),
        (1, message((1, 3), (2, 4))),
        (4, message((1, 7), (4, message((1, 50), (2, 12))))),
        (4, message((1, 900), (3, 0xABC))),
        (5, message((1, 50), (2, 5))),
        *((6, string) for string in strings),
    )


@needs_corpus
@pytest.mark.parametrize("name", FOLDED)
def test_folded_files_have_the_corpus_facts(name):
    total, distinct, deepest, highest = FOLDED[name]
    path = CORPUS / f"folded/{name}.txt"
    answer, own = top(path)
    assert (answer["unit"], answer["total_seconds"]) == ("samples", total)
    assert dict(list(own.items())[: len(highest)]) == highest
    result = hotframe("export", "--format", "folded", "-i", path)
    depths = [line.count(";") + 1 for line in result.stdout.splitlines()]
    assert (len(depths), max(depths)) == (distinct, deepest)
    assert answer["partial"] == ("without a count: line 8" in result.stderr) == (name == "simple-with-invalids")


@needs_corpus
def test_a_differential_file_has_two_totals():
    path = CORPUS / "folded/differential.txt"
    assert top(path)[0]["total_seconds"] == 513 and "two counts" in hotframe("top", "-i", path).stderr
    assert top(path, "--sample-type", "before")[0]["total_seconds"] == 333


@needs_corpus
@pytest.mark.parametrize(
    "name, samples, highest",
    [
        ("sample", 176, {"runtime.mapiternext": 1.28, "main.busyLoop": 0.15}),
        ("large", 24029, {"time.Now": 205.17, "time.now": 22.91}),
    ],
)
@pytest.mark.needs("go")
def test_pprof_files_have_the_corpus_facts(name, samples, highest):
    path = CORPUS / f"pprof/{name}.cpu"
    answer, own = top(path)
    assert (answer["unit"], answer["samples"], answer["total_seconds"]) == ("seconds", samples, samples / 100)
    assert dict(list(own.items())[:2]) == highest
    counted, _ = top(path, "--sample-type", "samples")
    assert (counted["unit"], counted["total_seconds"]) == ("samples", samples)
    ours = {row["name"]: (round(row["self_seconds"] * 1e9), round(row["total_seconds"] * 1e9)) for row in answer["rows"]}
    assert ours == pprof_times("-symbolize=none", path)


@needs_corpus
@pytest.mark.parametrize("name, words", [("folded/simple-utf16-le.txt", "UTF-16"), ("pprof/legacy-crc32.cpu", "legacy binary CPU")])
def test_the_corpus_files_that_are_not_supported_are_named(name, words):
    assert words in hotframe("top", "-i", CORPUS / name, status=1).stderr


def test_a_heap_profile_stays_in_its_own_units(tmp_path):
    path = tmp_path / "heap"
    path.write_bytes(heap_profile())
    answer, own = top(path)
    assert (answer["unit"], own) == ("bytes", {"make": 4096, "0xabc": 100})
    answer, own = top(path, "--sample-type", "alloc_objects", "--label", "zone=eu")
    assert (answer["unit"], own) == ("alloc_objects", {"make": 3, "0xabc": 0})
    wrong = hotframe("top", "-i", path, "--sample-type", "cpu", status=2)
    assert 'choose from "alloc_objects", "alloc_space"' in wrong.stderr

    hotframe("export", "--format", "speedscope", "-i", path, "-o", tmp_path / "again")
    assert sorted(speedscope_stacks(tmp_path / "again")) == [(["0xabc"], 100), (["0xabc", "make"], 4096)]


@pytest.mark.needs("go")
def test_a_heap_profile_is_exported_in_bytes(tmp_path):
    (tmp_path / "heap").write_bytes(heap_profile())
    hotframe("export", "--format", "pprof", "-i", tmp_path / "heap", "-o", tmp_path / "again")
    assert "of 4196B total" in pprof("-top", "-unit=B", tmp_path / "again")


REFUSED = {
    "is empty": b"",
    "UTF-16 text": "main;a 1\n".encode("utf-16-be"),
    "does not end in a count": b"Dear reader,\nthis is a letter.\n",
    'line 2 has the count "1,234"': b"a 1\nb 1,234\n",
    "is JSON": b'{"version": 1}',
    "a callgrind file": b"version: 1\ncreator: xdebug 3\n",
    "a perf.data file": b"PERFILE2" + bytes(100),
    "gzip stream is cut short": gzip.compress(heap_profile())[:-9],
    "protobuf is cut short": heap_profile()[:-1],
    "lacks the location 8": heap_profile(location=8),
    "negative values": heap_profile(size=-1),
    "total is over 9.2e+15 bytes": heap_profile(size=1 << 62),
    "unzips to more than 512 MiB": gzip.compress(bytes(1 << 20)) * 513,
}


@pytest.mark.parametrize("words", REFUSED)
def test_a_file_that_cannot_be_read_is_refused_with_the_cause(words, tmp_path):
    (tmp_path / "file").write_bytes(REFUSED[words])
    message = hotframe("top", "-i", tmp_path / "file", status=1).stderr
    assert words in message and str(tmp_path / "file") in message


def test_our_own_files_come_back_through_a_pipe(tmp_path):
    recording = Recording(tmp_path, php_command("-r", "usleep(50_000);"))
    folded = hotframe("export", "--format", "folded", "-i", recording.path).stdout.encode()
    assert b"usleep" in folded

    def piped(data, format, *options):
        command = [HOTFRAME, "export", "--format", format, "-i", "-", *options]
        return subprocess.run(command, input=data, stdout=subprocess.PIPE, check=True, timeout=60).stdout

    assert piped(gzip.compress(recording.path.read_bytes()), "folded") == folded
    assert piped(piped(recording.path.read_bytes(), "pprof"), "folded") == folded
    assert piped(piped(folded, "pprof", "--unit", "us"), "folded") == folded
