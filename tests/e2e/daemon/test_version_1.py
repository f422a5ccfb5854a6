"""Agents and daemons of the protocol's first version work with those of today."""

import os
import socket
import struct
import subprocess
from pathlib import Path

import pytest

from harness import php_command, wait_until
from harness.fake_agent import FakeAgent, messages

HERE = Path(__file__).parent
SCRIPT = HERE / "programs/three_jobs.php"


def frames_in(stream):
    while stream:
        (length,) = struct.unpack_from("<I", stream)
        yield messages()["AgentMessage"].FromString(stream[4 : 4 + length])
        stream = stream[4 + length :]


@pytest.mark.parametrize(("offered", "agreed"), [(1, 1), (2, 2), (99, 2)])
def test_the_welcome_has_the_lower_version(daemon, offered, agreed):
    assert FakeAgent(daemon, protocol_version=offered).receive().welcome.protocol_version == agreed


def test_all_that_a_released_agent_sent_is_stored(daemon):
    """The file is what the agent of version 1 wrote to its socket while it ran three_jobs.php."""
    stream = (HERE / "version-1.stream").read_bytes()
    samples = [sample for message in frames_in(stream) for sample in message.batch.samples]
    with socket.socket(socket.AF_UNIX) as agent:
        agent.connect(str(daemon.socket))
        agent.sendall(stream)
    # Its batches keep their dates for a week, and are then dated by their arrival.
    since = "--since", "8d"
    top = wait_until(lambda: (answer := daemon.query("top", *since))["requests"] == 3 and answer)
    assert top["total_seconds"] == pytest.approx(sum(sample.weight_ns for sample in samples) / 1e9, abs=1e-6)
    assert top["lost_seconds"] == 0
    assert daemon.query("top", *since, "--route", "job2", "--label", "step=2", "--focus", "Worker::wait")["samples"] > 0


def test_the_agent_sends_a_daemon_of_version_1_nothing_newer(tmp_path):
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(tmp_path / "s"))
        listener.listen()
        listener.settimeout(30)
        env = {**os.environ, "PERF_SOCKET": str(tmp_path / "s"), "PERF_INTERVAL": "1ms"}
        with subprocess.Popen(php_command(SCRIPT), env=env), listener.accept()[0] as agent:
            welcome = messages()["DaemonMessage"](welcome={"protocol_version": 1}).SerializeToString()
            agent.sendall(struct.pack("<I", len(welcome)) + welcome)
            stream = b""
            while (received := socket.recv_fds(agent, 1 << 16, 1))[0]:
                assert received[1] == []
                stream += received[0]

    sent = list(frames_in(stream))
    assert {message.WhichOneof("body") for message in sent} == {"hello", "batch", "goodbye"}
    batches = [message.batch for message in sent]
    assert sum(len(batch.requests) for batch in batches) == 3 and any(batch.samples for batch in batches)
    for batch in batches:
        # It skips those two, and a request's outcome. They may leave before its Welcome has come.
        assert {field.name for field, _ in batch.ListFields() if field.number > 12} <= {"measured", "calls"}
        for entries, last_field in (batch.functions, 5), (batch.samples, 10):
            assert all(field.number <= last_field for entry in entries for field, _ in entry.ListFields())
