"""-i on the files of other tools."""

import gzip
import os
import re
import subprocess
from pathlib import Path

import pytest
from consumers import callgrind_times, pprof, pprof_times, speedscope_stacks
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
    suffix = answer["unit"] if answer["unit"] in ("seconds", "bytes") else "count"
    return answer, {row["name"]: row[f"self_{suffix}"] for row in answer["rows"]}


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
    assert (answer["unit"], answer["total_count"]) == ("samples", total)
    assert dict(list(own.items())[: len(highest)]) == highest
    result = hotframe("export", "--format", "folded", "-i", path)
    depths = [line.count(";") + 1 for line in result.stdout.splitlines()]
    assert (len(depths), max(depths)) == (distinct, deepest)
    assert answer["partial"] == ("without a count: line 8" in result.stderr) == (name == "simple-with-invalids")


@needs_corpus
def test_a_differential_file_has_two_totals():
    path = CORPUS / "folded/differential.txt"
    assert top(path)[0]["total_count"] == 513 and "two counts" in hotframe("top", "-i", path).stderr
    assert top(path, "--sample-type", "before")[0]["total_count"] == 333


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
    assert (counted["unit"], counted["total_count"]) == ("samples", samples)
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
    answer, own = top(path, "--measure", "alloc_objects", "--label", "zone=eu")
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


def two_methods_of_one_name():
    """main calls `run` of line 6 for 1 s, and `run` of line 17 for 2 s, which calls the first for 4 s more."""
    strings = [b"", b"cpu", b"seconds", b"a.js", b"main", b"run"]
    functions = {1: (4, 1), 2: (5, 6), 3: (5, 17)}
    stacks = {1: [2, 1], 2: [3, 1], 4: [2, 3, 1]}
    return message(
        (1, message((1, 1), (2, 2))),
        *((2, message(*((1, at) for at in stack), (2, seconds))) for seconds, stack in stacks.items()),
        *((4, message((1, n), (4, message((1, n), (2, line + 1))))) for n, (_, line) in functions.items()),
        *((5, message((1, n), (2, name), (4, 3), (5, line))) for n, (name, line) in functions.items()),
        *((6, string) for string in strings),
    )


@pytest.fixture
def namesakes(tmp_path):
    (tmp_path / "namesakes").write_bytes(two_methods_of_one_name())
    return tmp_path / "namesakes"


def test_functions_of_one_name_in_one_file_stay_apart(namesakes, tmp_path):
    def rows(*words, keys=("name", "line", "total_seconds"), member="rows", path=namesakes):
        return [tuple(row[key] for key in keys) for row in hotframe_json(*words, "-i", path)[member]]

    hotframe("export", "--format", "pprof", "-i", namesakes, "-o", tmp_path / "again")
    assert rows("top") == rows("top", path=tmp_path / "again") == [("run", 6, 5), ("run", 17, 6), ("main", 1, 7)]
    assert rows("tree") == [("main", 1, 7), ("run", 17, 6), ("run", 6, 4), ("run", 6, 1)]
    assert rows("callers", "main", member="callees", keys=["total_seconds"]) == [(6,), (1,)]

    both = hotframe("lines", "run", "-i", namesakes, status=2)
    assert "a.js:6" in both.stdout and "a.js:17" in both.stdout and "--file" in both.stderr
    for line, seconds in [(6, 5), (17, 6)]:
        assert rows("lines", "run", "--file", f"a.js:{line}", keys=["line", "total_seconds"]) == [(line + 1, seconds)]


@pytest.mark.needs("callgrind_annotate")
def test_they_stay_apart_for_callgrind(namesakes, tmp_path):
    hotframe("export", "--format", "callgrind", "-i", namesakes, "-o", tmp_path / "out")
    assert callgrind_times(tmp_path / "out") == {"main": (0, 7e9), "run:6": (5e9, 5e9), "run:17": (2e9, 6e9)}


def test_an_empty_answer_speaks_of_the_file_and_not_of_php(tmp_path):
    path = tmp_path / "file"
    types = [(1, message((1, 1), (2, 2))), (1, message((1, 3), (2, 4)))]
    strings = [(6, text) for text in [b"", b"wall-time", b"nanoseconds", b"alloc-size", b"bytes"]]
    for content, words in [
        (message(*types, (2, message((2, 5), (2, 0))), *strings), '"alloc-size" is zero everywhere.*"wall-time"'),
        (message(*types, *strings), "the file has no stack"),
        (b"main 0\n", "the file has no stack"),
    ]:
        path.write_bytes(content)
        for command in ["top", "tree", "routes", "lines f", "export --format folded"]:
            assert re.search(words, hotframe_json(*command.split(), "-i", path)["note"]), command


def test_a_file_of_times_claims_no_number_of_samples(namesakes, tmp_path):
    (tmp_path / "folded").write_text("main;a 3000000\nmain;b 4000000\n")
    for file in [[namesakes], [tmp_path / "folded", "--unit", "us"]]:
        assert hotframe("top", "-i", *file).stdout.startswith("7.00s in all\n")
        assert "none of the stacks matches" in hotframe("top", "-i", *file, "--focus", "nothing").stderr


def test_a_skipped_line_is_named_and_not_called_damage(tmp_path):
    path = tmp_path / "folded"
    path.write_text("main;a 3\nno count\nmain;b 4\n")
    for command in [["top", "-i", path], ["diff", path, path]]:
        said = hotframe(*command).stderr
        assert "skipped 1 line without a count: line 2" in said and "partial" in said
        assert "damaged" not in said and "process" not in said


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
    "total is over 1e+21 bytes": heap_profile() + message((2, message((1, 900), (2, 1), (2, 1 << 62)))) * 220,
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
