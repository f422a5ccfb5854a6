"""Each limit of the daemon's sockets and settings, at its value and just past it."""

import contextlib
import json
import os
import random
import socket
import subprocess

import pytest
from fleet.fleet_support import counter, error_of, forwarded
from harness import wait_until
from harness.fake_agent import MS, FakeAgent, batch, frame
from harness.programs import HOTFRAMED
from limits.agents import begin_message, of_size, send_names
from limits.caps import GIB, KIB, MIB, large, with_memory
from limits.inputs import field, segment, zstd

YEAR_NS = 366 * 86400 * 10**9


def sample(**fields):
    return {"weight_ns": MS, "ticks": 1, "stack": 2, "context": 1, **fields}


def with_fields(**makers):
    return lambda n: frame(batch=batch(**{name: make(n) for name, make in makers.items()}))


MESSAGE_LIMITS = {
    "message": (MIB, of_size),
    "functions": (65_535, with_fields(functions=lambda n: [{"name": b"f%d" % i} for i in range(n)])),
    "nodes": (16_384, with_fields(nodes=lambda n: [x for line in range(n) for x in (0, 1, line)])),
    "opcodes": (256, with_fields(opcodes=lambda n: [b"OP%d" % i for i in range(n)])),
    "contexts": (1024, with_fields(contexts=lambda n: [{"service": b"s%d" % i} for i in range(n)])),
    "depth": (512, with_fields(stack=lambda n: [b"f"] * n)),
    "name": (2048, with_fields(stack=lambda n: [b"f" * n])),
    "service": (256, with_fields(service=lambda n: b"s" * n)),
    "label": (256, with_fields(labels=lambda n: {b"key": b"v" * n})),
    "labels": (32, with_fields(labels=lambda n: {b"k%d" % i: b"v" for i in range(n)})),
    "request id": (256, with_fields(requests=lambda n: [{"context": 1, "id": b"r" * n}])),
    "weight": (YEAR_NS, with_fields(samples=lambda n: [sample(weight_ns=n)])),
    "offset": (YEAR_NS // 1000, with_fields(samples=lambda n: [sample(offset_us=n)])),
}


@pytest.mark.parametrize("what", MESSAGE_LIMITS)
def test_a_message_at_a_limit_counts_and_one_past_it_does_not(daemon, what):
    limit, make = MESSAGE_LIMITS[what]
    agent = FakeAgent(daemon)
    agent.socket.sendall(make(limit))
    agent.finish()
    samples = daemon.query("top")["samples"]
    assert samples > 0 and "closed the connection" not in daemon.log()

    agent = FakeAgent(daemon)
    with contextlib.suppress(ConnectionError):
        agent.socket.sendall(make(limit + 1))
    agent.wait_for_close()
    assert daemon.query("top")["samples"] == samples and "closed the connection" in daemon.log()


def test_a_connection_may_have_16_mib_of_names(daemon):
    send_names(FakeAgent(daemon), 0, 8192).send(batch=batch()).finish()
    send_names(FakeAgent(daemon), 0, 8193).send(batch=batch()).wait_for_close()
    assert daemon.query("top")["samples"] == 10 and "too much memory" in daemon.log()


@large
@with_memory(GIB)
def test_a_user_may_have_256_mib_of_names(daemon):
    agents = []
    with contextlib.suppress(ConnectionError):
        while len(agents) < 20:
            agents.append(send_names(FakeAgent(daemon), 8000 * len(agents), 8000))
    assert 14 <= len(agents) <= 16
    wait_until(lambda: "too much memory" in daemon.log())


def test_a_user_may_have_32_mib_in_unfinished_messages(daemon):
    agents = [begin_message(daemon) for _ in range(32)]
    assert counter(daemon, "connections_over_limit") == 0
    agents.append(begin_message(daemon))
    wait_until(lambda: counter(daemon, "connections_over_limit") == 1)


def test_a_connection_may_have_512_mappings(daemon):
    for count, refused in (512, 0), (513, 1):
        agent = FakeAgent(daemon)
        for i in range(count):
            agent.send(mapping={"start": i, "end": i + 1, "path": b"//anon"})
        agent.finish()
        assert counter(daemon, "mapping_refusals") == refused


def labelled(**labels):
    return {"service": b"shop", "labels": [{"key": k.encode(), "value": b"%d" % v} for k, v in labels.items()]}


@pytest.mark.parametrize(
    "limit, context",
    [
        pytest.param(500, lambda i: {"service": b"s%d" % i}, id="services"),
        pytest.param(500, lambda i: {"service": b"shop", "route": b"/%d" % i}, id="routes"),
        pytest.param(64, lambda i: labelled(**{f"k{i}": 1}), id="label keys"),
        pytest.param(100, lambda i: labelled(k=i), id="label values"),
        pytest.param(1000, lambda i: labelled(a=i % 50, b=i // 50), id="combinations"),
    ],
)
def test_names_past_their_limit_become_other_and_still_count(daemon, limit, context):
    def add(numbers):
        samples = [sample(context=i + 1) for i in range(len(numbers))]
        FakeAgent(daemon).send(batch=batch(contexts=[context(i) for i in numbers], samples=samples)).finish()
        assert daemon.query("top")["samples"] == numbers[-1] + 1
        return b"[other]" in daemon.fetch("/api/v1/choices").body

    assert not add(range(limit))
    assert add([limit])


@pytest.mark.parametrize("steps, omitted", [(32_768, 0), (32_769, 0.001)])
def test_a_timeline_has_32768_steps(daemon, steps, omitted):
    samples = [sample(stack=1 + i % 2, request=1, offset_us=(i - steps) * 1000) for i in range(steps)]
    request = {"number": 1, "context": 1, "id": b"long", "start_offset_us": -steps * 1000, "wall_ns": steps * MS}
    FakeAgent(daemon).send(batch=batch(samples=samples, requests=[request])).finish()
    assert daemon.query("top")["samples"] == steps
    assert json.loads(daemon.fetch("/api/v1/request?id=long").body)["omitted_seconds"] == omitted


def test_64_services_can_be_paused(daemon):
    for i in range(64):
        daemon.run("pause", "--service", f"s{i}")
    assert "64" in daemon.run("pause", "--service", "more", status=2).stderr


def test_1000_addresses_can_be_looked_up(daemon):
    addresses = [f"{0x7F00_0000_0000 + i:#x}" for i in range(1001)]
    assert len(daemon.query("jit", "lookup", "--pid", os.getpid(), *addresses[:1000])["rows"]) == 1000
    assert "1,000" in daemon.run("jit", "lookup", "--pid", os.getpid(), *addresses, status=2).stderr


def test_a_header_may_have_32_kib(daemon):
    assert daemon.fetch("/healthz", headers={"Filler": "x" * (32 * KIB - 200)}).status == 200
    assert daemon.fetch("/healthz", headers={"Filler": "x" * 32 * KIB}).status == 431


def test_a_batch_may_have_16_mib(daemon):
    report = forwarded()
    for size, status in (16 * MIB, 200), (16 * MIB + 1, 413):
        assert daemon.post(report + field(15, bytes(size - len(report) - 5))).status == status


def with_noise(plain, size):
    """Padded to that size, and so compressed about a hundredfold."""
    noise = field(98, random.Random(1).randbytes(size // 100))
    return plain(padding=size - len(noise) - len(plain(padding=0)) - 3) + noise


@pytest.mark.parametrize(
    "limit, make, words",
    [
        pytest.param(16_384, lambda n: [zstd(segment())] * n, "16384 segments", id="segments"),
        pytest.param(64 * MIB, lambda n: [zstd(with_noise(segment, n))], "too large", id="unpacked"),
        pytest.param(
            1000, lambda n: [zstd(segment(samples=n, seconds=range(0, 3600 * n, 3600)))], "1000 different hours",
            id="hours", marks=large,
        ),
        pytest.param(20_000, lambda n: [zstd(segment(10_000, n))], "200000000 frames", id="frames"),
    ],
)
def test_forwarded_segments_at_a_limit_are_stored_and_past_it_refused(daemon, limit, make, words):
    refused = daemon.post(forwarded(segments=make(limit + 1)))
    assert refused.status in (400, 422) and words in error_of(refused)
    assert daemon.post(forwarded(segments=make(limit))).status == 200
    assert daemon.query("top", "--since", "0")["samples"] > 0


@large
@with_memory(4 * GIB)
def test_the_densest_segment_that_may_be_forwarded_is_stored(daemon):
    noise = field(98, random.Random(1).randbytes(400 * KIB))
    assert daemon.post(forwarded(segments=[zstd(segment(samples=9_000_000) + noise)])).status == 200
    assert daemon.query("top", "--since", "0")["samples"] == 9_000_000


@large
def test_a_user_may_have_12288_connections(daemon, descriptors):
    for _ in range(12_288):
        descriptors.enter_context(FakeAgent(daemon).socket)
    wait_until(lambda: daemon.query("status")["agents"] == 12_288)
    with contextlib.suppress(ConnectionError):
        assert FakeAgent(daemon).receive() is None
    assert daemon.query("status")["agents"] == 12_288


@large
def test_idle_clients_past_8192_make_room_for_new_ones(daemon, descriptors):
    for _ in range(8300):
        descriptors.enter_context(socket.socket(socket.AF_UNIX)).connect(str(daemon.query_socket))
    assert daemon.query("status")["agents"] == 0
    assert len(os.listdir(f"/proc/{daemon.process.pid}/fd")) < 8192 + 50


@pytest.mark.parametrize("size, words", [(4 * MIB, ""), (4 * MIB + 1, "4 MiB")])
def test_a_config_file_may_have_4_mib(tmp_path, size, words):
    (tmp_path / "config").write_bytes(b"#".ljust(size, b"x"))
    result = subprocess.run([HOTFRAMED, "--check-config", "--config", tmp_path / "config"], capture_output=True, text=True)
    assert (result.returncode == 0) == (not words) and words in result.stderr
