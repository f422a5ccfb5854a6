"""Agents that take as much of a daemon's memory as they can."""

import contextlib

from harness.fake_agent import FakeAgent, batch, frame
from limits.caps import KIB, MIB
from limits.inputs import field


def of_size(size):
    """A message of that many bytes, most of them in a field of a later release."""
    message = frame(batch=batch())[4:]
    return size.to_bytes(4, "little") + message + field(15, bytes(size - len(message) - 4))


def send_names(agent, first, count):
    """Each takes two kilobytes."""
    for start in range(first, first + count, 400):
        names = [{"name": b"%2045d" % i} for i in range(start, min(start + 400, first + count))]
        agent.send(batch={"functions": names})
    return agent


def begin_message(daemon):
    """It leaves nearly a mebibyte unfinished."""
    agent = FakeAgent(daemon)
    with contextlib.suppress(ConnectionError):
        agent.socket.sendall(of_size(MIB)[:-KIB])
    return agent
