"""A FastCGI client, in the place of a web server. One connection serves many requests, which the
benchmarks need and cgi-fcgi cannot do."""

import socket
import struct
from dataclasses import dataclass
from pathlib import Path

BEGIN, END, PARAMS, STDIN, STDOUT, STDERR = 1, 3, 4, 5, 6, 7
RESPONDER, KEEP_CONNECTION = 1, 1
HEADER = struct.Struct(">BBHHBx")


@dataclass
class Response:
    status: int
    body: bytes
    log: str


def record(kind: int, content: bytes = b"") -> bytes:
    return HEADER.pack(1, kind, 1, len(content), 0) + content


def encode(script: Path, uri: str = "/", method: str = "GET", **variables: str) -> bytes:
    params = {
        "SCRIPT_FILENAME": str(script),
        "SCRIPT_NAME": "/" + script.name,
        "REQUEST_METHOD": method,
        "REQUEST_URI": uri,
        "QUERY_STRING": uri.partition("?")[2],
        "REMOTE_ADDR": "127.0.0.1",
        "SERVER_PROTOCOL": "HTTP/1.1",
        **variables,
    }
    pairs = b""
    for name, value in ((k.encode(), v.encode()) for k, v in params.items()):
        pairs += struct.pack(">II", len(name) | 1 << 31, len(value) | 1 << 31) + name + value
    begin = record(BEGIN, struct.pack(">HB5x", RESPONDER, KEEP_CONNECTION))
    return begin + record(PARAMS, pairs) + record(PARAMS) + record(STDIN)


class Connection:
    def __init__(self, path: Path) -> None:
        self.socket = socket.socket(socket.AF_UNIX)
        self.socket.connect(str(path))
        self.socket.settimeout(120)
        self.stream = self.socket.makefile("rb")

    def __enter__(self) -> "Connection":
        return self

    def __exit__(self, *_: object) -> None:
        self.stream.close()
        self.socket.close()

    def send(self, request: bytes) -> None:
        self.socket.sendall(request)

    def receive(self) -> Response:
        streams = {STDOUT: b"", STDERR: b"", END: b""}
        while not streams[END]:
            header = self.stream.read(HEADER.size)
            if not header:
                raise ConnectionError("the worker hung up")
            _, kind, _, length, padding = HEADER.unpack(header)
            streams[kind] += self.stream.read(length + padding)[:length]
        head, _, body = streams[STDOUT].partition(b"\r\n\r\n")
        status = next((int(line[8:11]) for line in head.split(b"\r\n") if line.startswith(b"Status: ")), 200)
        return Response(status, body, streams[STDERR].decode(errors="replace"))
