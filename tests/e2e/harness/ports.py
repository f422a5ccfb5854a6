"""Loopback ports for the servers that tests start."""

import contextlib
import random
import socket

# Below those that the kernel gives to clients, which could take one before its server has bound it.
PORTS = range(12_000, 32_000)


def free_port():
    for port in random.SystemRandom().sample(PORTS, 100):
        with contextlib.suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port
    raise OSError("no loopback port is free")
