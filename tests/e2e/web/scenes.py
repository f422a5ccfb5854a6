"""Profiles whose figures are known exactly, for the checks of what must agree and what must be said."""

import contextlib
import os
import subprocess
import time

from serving import web

from harness import Daemon, free_port, hotframe, php_command, wait_until
from harness.fake_agent import MS, FakeAgent, batch
from harness.measures import BYTES, COUNT

CPU, RUNNABLE = 0, 2
SLOW_REQUEST = "hotframe_begin('/job'); usleep(30000); hotframe_end();"


def send_stack(daemon, frames, ms, **fields):
    """Each frame is a name, a file and a first line."""
    functions = [{"name": name, "file": file, "first_line": line} for name, file, line in frames]
    FakeAgent(daemon).send(batch=batch(frames, ms=ms, functions=functions, **fields)).finish()


def add_twins(daemon):
    """Two functions of one name, and one that a deploy has moved."""
    main, shared = (b"main", b"main.php", 1), [(b"App\\shared", b"shared.php", 1), (b"hash", b"shared.php", 5)]
    for file, own, inside in [(b"a.php", 500, 84), (b"b.php", 200, 164)]:
        send_stack(daemon, [main, (b"run", file, 1)], own, service=b"twins")
        send_stack(daemon, [main, (b"run", file, 1), *shared], inside, service=b"twins")
    for line, ms in [(2, 170), (7, 130)]:
        send_stack(daemon, [main, (b"moved", b"a.php", line)], ms, service=b"twins")


def slow_request(daemon, service):
    """Makes one request of the service, and returns how to make another."""
    command = php_command("-r", SLOW_REQUEST)
    env = {name: value for name, value in daemon.env(PERF_SERVICE=service).items() if name.startswith("PERF_")}
    subprocess.run(command, env={**os.environ, **env}, check=True)
    wait_until(lambda: daemon.query("top", "--service", service)["requests"] == 1)
    return {"command": list(map(str, command)), "env": env, "service": service}


def send_requests(daemon, second, ms_by_state, count=10, functions=1, **context):
    """That many requests, whose time is spread evenly over that many functions."""
    names = [b"step%d" % number for number in range(functions)]
    samples = [
        {"weight_ns": round(count * ms * MS / functions), "ticks": max(1, round(count * ms / functions))}
        | {"state": state, "stack": stack + 1, "context": 1}
        for stack in range(functions)
        for state, ms in ms_by_state.items()
    ]
    wall, cpu = (round(ms * MS) for ms in (sum(ms_by_state.values()), ms_by_state[CPU]))
    requests = [{"number": n + 1, "context": 1, "wall_ns": wall, "cpu_ns": cpu, "status": 200} for n in range(count)]
    nodes = [number for function in range(functions) for number in (0, function + 1, 10)]
    sent = batch(names, nodes=nodes, samples=samples, requests=requests, time=second * 10**9, **context)
    FakeAgent(daemon).send(batch=sent).finish()


def add_history(daemon, first):
    # The oldest release is the busiest, and the newest comes first in the alphabet.
    for age, (release, count, ms) in enumerate([(b"dead", 90, 20), (b"f00d", 60, 20), (b"beef", 30, 60)]):
        for second in range(first + 100 * age, first + 100 * (age + 1), 10):
            context = {"service": b"deployed", "route": b"/checkout/payment", "labels": {b"release": release}}
            send_requests(daemon, second, {CPU: ms}, count // 10, **context)
    for machine, states in [(b"usual", {CPU: 100}), (b"hot", {CPU: 141}), (b"crowded", {CPU: 100, RUNNABLE: 160})]:
        context = {"service": b"fleet", "route": b"/", "labels": {b"machine": machine}}
        send_requests(daemon, first, states, functions=100, **context)
    for service, ms in [(b"billing", 7), (b"archive", 9)]:
        send_requests(daemon, first, {CPU: ms}, service=service, route=b"/invoice--draft")


def add_methods(daemon, first):
    """One route with a slow GET, and a POST that fails quickly."""
    for method, ms, status in [(b"GET", 90, 200), (b"POST", 3, 500)]:
        request = {"number": 1, "context": 1, "wall_ns": ms * MS, "method": method, "status": status}
        contexts = [{"service": b"forms", "route": b"/form", "method": method}]
        FakeAgent(daemon).send(batch=batch(contexts=contexts, requests=[request], time=first * 10**9)).finish()


def write_heap_profile(daemon, first, file):
    measured = [
        {"name": name, "unit": unit, "samples": [{"weight_ns": amount, "ticks": 1, "stack": 2, "context": 1}]}
        for name, unit, amount in [(b"allocated", BYTES, 3_000_000), (b"allocations", COUNT, 12)]
    ]
    frames = [(b"main.main", b"server.go", 1), (b"main.(*Server).load", b"server.go", 5)]
    send_stack(daemon, frames, 1, service=b"go", samples=[], measured=measured, time=first * 10**9)
    daemon.run("export", "--format", "pprof", "--measure", "allocated", "-o", file)


@contextlib.contextmanager
def history(folder):
    """A host with five minutes of history and a process that never answers, and its central daemon."""
    heap = folder / "heap.pprof"
    address = f"127.0.0.1:{free_port()}"
    first = int(time.time()) - 400
    with Daemon("--listen", address) as central, Daemon("--forward", f"http://{address}") as host:
        add_history(host, first)
        add_methods(host, first)
        write_heap_profile(host, first, heap)
        silent = FakeAgent(host)
        wait_until(lambda: central.query("top")["samples"], "the host's first samples")
        with silent.socket, web("--server", host.query_socket) as host_url, web("-i", heap) as heap_url:
            urls = {"url": host_url, "centralUrl": f"http://{address}/", "heapUrl": heap_url}
            yield {**urls, "server": str(host.query_socket), "pid": host.process.pid, "first": first}


@contextlib.contextmanager
def rerecorded(folder):
    """Serves a recording beside its script. Gives its address, and how to record it again."""
    script, file = folder / "work.php", folder / "work.hotframe"
    script.write_text("<?php\nfunction work() {\n  usleep(100000);\n}\nwork();\n")
    record = ["record", "-o", str(file), "--", str(php_command()[0]), str(script)]
    hotframe(*record)
    with web("-i", file, cwd=folder) as url:
        yield {"url": url, "script": str(script), "record": record}
