"""What the fleet's tests share: certificates, tokens, a central daemon and raw HTTP."""

import functools
import http.client
import json
import re
import runpy
import secrets
import signal
import socket
import ssl
import subprocess
import tempfile
import time
from pathlib import Path

from harness import Daemon, wait_until
from harness.fake_agent import FakeAgent, batch
from harness.programs import ROOT

BATCH_PATH = "/fleet/v1/segments"
BATCH_TYPE = {"Content-Type": "application/x-protobuf"}


class Authority:
    """A certificate authority in a folder."""

    def __init__(self, folder, name="ca"):
        self.folder = Path(folder)
        self.file, self.key = self.request(name, "-addext", "keyUsage=keyCertSign")

    def request(self, name, *more):
        certificate, key = self.folder / f"{name}.pem", self.folder / f"{name}.key"
        command = ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"]
        command += ["-nodes", "-subj", f"/CN={name}", "-out", certificate, "-keyout", key, *more]
        subprocess.run(command, check=True, capture_output=True)
        return certificate, key

    def issue(self, name, names="IP:127.0.0.1"):
        """Returns the paths of a server's certificate and key."""
        extensions = ["-addext", f"subjectAltName={names}", "-addext", "basicConstraints=CA:false"]
        return self.request(name, "-CA", self.file, "-CAkey", self.key, *extensions)


def new_token(path):
    token = secrets.token_hex(16)
    path.write_text(token + "\n")
    return token


class Secrets:
    """A reading token, a free sending token, and one tied to each of web1 to web3."""

    def __init__(self, folder, names="IP:127.0.0.1"):
        self.folder = folder
        self.authority = Authority(folder)
        self.certificate, self.key = self.authority.issue("central", names)
        names = ["read", "any", "web1", "web2", "web3"]
        self.tokens = {name: new_token(self.file(name)) for name in names}
        tied = "".join(f"{self.tokens[host]} {host}\n" for host in names[2:])
        self.file("send").write_text(f"# Senders\n{self.tokens['any']}\n{tied}")

    def file(self, name):
        return self.folder / f"{name}.token"

    def bearer(self, name):
        return {"Authorization": f"Bearer {self.tokens[name]}"}

    def for_central(self):
        tls = ["--certificate-file", self.certificate, "--key-file", self.key]
        return tls + ["--send-tokens-file", self.file("send"), "--read-tokens-file", self.file("read")]

    def for_host(self, name):
        return ["--forward-token-file", self.file(name), "--forward-ca-file", self.authority.file]

    def for_reader(self):
        return ["--token-file", self.file("read"), "--ca-file", self.authority.file]


class Central(Daemon):
    """A daemon on a free loopback port, which it keeps when it is started again."""

    def __init__(self, *arguments, listen="127.0.0.1:0", trust=None):
        super().__init__("--listen", listen, *arguments)
        self.trust = trust

    def start(self):
        super().start()
        self.url, address, port = re.search(r"listening on (\w+://(\S+:(\d+)))", self.log()).groups()
        self.port = int(port)
        self.command[self.command.index("--listen") + 1] = address
        return self

    def connect(self):
        plain = socket.create_connection(("127.0.0.1", self.port), timeout=30)
        if not self.trust:
            return plain
        context = ssl.create_default_context(cafile=self.trust)
        return context.wrap_socket(plain, server_hostname="127.0.0.1")

    def fetch(self, target, method="GET", body=None, headers=None):
        """Returns the response, with its bytes in `body`."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port)
        with self.connect() as connection.sock:
            connection.request(method, target, body, headers or {})
            response = connection.getresponse()
            response.body = response.read()
        return response

    def post(self, body, headers=None):
        return self.fetch(BATCH_PATH, "POST", body, {**BATCH_TYPE, **(headers or {})})


def error_of(response):
    return json.loads(response.body)["error"]


@functools.cache
def fleet_messages():
    with tempfile.TemporaryDirectory() as out:
        subprocess.run(["protoc", f"-I{ROOT}/proto", f"--python_out={out}", "fleet.proto"], check=True)
        return runpy.run_path(f"{out}/fleet_pb2.py")


def forwarded(host=b"web1", segments=(), **report):
    report = {"host": host, "sent_ms": time.time_ns() // 10**6, **report}
    return fleet_messages()["Batch"](report=report, segments=segments).SerializeToString()


def add_sample(daemon, **fields):
    """Returns when the sample is in a segment of the daemon's store."""
    before = seconds_in(daemon)
    FakeAgent(daemon).send(batch=batch(**fields)).finish()
    wait_until(lambda: seconds_in(daemon) > before, "the sample")


def seconds_in(daemon, *selector):
    return daemon.query("top", *selector)["total_seconds"]


def counter(daemon, name):
    return daemon.query("status")["counters"][name]


def forwarding(daemon):
    return daemon.query("status")["forwarding"]


def reload(daemon):
    """Returns whether the new configuration was taken."""

    def counts():
        counters = daemon.query("status")["counters"]
        return counters["reloads"], counters["reload_failures"]

    before = counts()
    daemon.process.send_signal(signal.SIGHUP)
    wait_until(lambda: counts() != before, "the reload")
    return counts()[0] > before[0]
