"""ClickHouse beside SQLite as the central store: what a host of 4 busy workers costs, and
questions about an hour of 1,000 such hosts.

Two cores cannot take 1,000 hosts in real time, so each part stands in for them in its own way:
- live: 200 hosts send for 40 seconds. They have just started, and so keep more requests than usual.
- hour: a whole hour of one host, for the disk that it takes.
- fill- and ask-sqlite or -clickhouse: twelve seconds of 1,000 hosts at full density, after a history with one sample in
  6,000. ClickHouse's history is padded with rows of zeros for the rarer functions. SQLite's is not, which flatters it.
- fill- and ask-stacks: one minute of 4,000 workers is made sample by sample, and the rest of the hour is copies of it.
  Copies bring no new functions, and spare a tree its second pass.
- ask-days: the same with copies of that hour.
- ask-rows, ask-hour-of-rows: data without blocks, as 0.1.0 wrote it.
- blocks: what the hosts' own blocks take.

ClickHouse 18.16 does not sync its files, so its figures leave that cost out. The number of different stacks grows as the
samples to the power 0.7, which is how the disk for 10,000 hosts' stacks is worked out.
"""

import argparse
import contextlib
import json
import os
import re
import shutil
import socket
import socketserver
import statistics
import struct
import subprocess
import sys
import tempfile
import threading
import time
import urllib.parse
from collections.abc import Callable
from pathlib import Path

from figures import cpu_seconds, median_and_range, peak_mib, print_table
import store as host_store
from harness import Daemon, free_port
from harness.clickhouse import ClickHouse
from harness.programs import BUILD, ROOT

sys.path.append(str(ROOT / "tests/e2e/fleet"))
from fleet_support import Central, Secrets  # noqa: E402

FLEET = 1000
THINNING = 6000
# On average, "the last hour" begins with half a minute of seconds, and ends with 40 that are not
# rolled up yet.
SECONDS_READ = 70
# The thinned history would flatter those that read stacks or hosts.
QUESTIONS = [["top"], ["top", "--time", "cpu"], ["routes"]]


class Meter(socketserver.ThreadingTCPServer):
    """Passes connections on to a server, and counts the bytes that go to it."""

    daemon_threads = True

    class Handler(socketserver.BaseRequestHandler):
        def handle(self) -> None:
            with socket.create_connection(self.server.target) as target:
                threading.Thread(target=self.pass_on, args=[target, self.request, 0], daemon=True).start()
                self.pass_on(self.request, target, 1)

        def pass_on(self, source: socket.socket, sink: socket.socket, counts: int) -> None:
            with contextlib.suppress(OSError):
                sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                while data := source.recv(1 << 20):
                    self.server.bytes += counts * len(data)
                    sink.sendall(data)
                sink.shutdown(socket.SHUT_WR)

    def __init__(self, server: ClickHouse) -> None:
        super().__init__(("127.0.0.1", 0), self.Handler)
        self.target, self.bytes = (server.host, server.port), 0
        self.store = f"clickhouse://127.0.0.1:{self.server_address[1]}/hotframe"
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def server_close(self) -> None:
        # Left running, its thread would poll whichever socket next gets the descriptor, and keep that open.
        self.shutdown()
        super().server_close()


class History(subprocess.Popen):
    def __init__(self, store: object, workers: list[int]) -> None:
        """It takes the number of each host's workers."""
        command = [BUILD / "bin/fleet_history", store, *map(str, workers)]
        super().__init__(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        self.samples, self.cpu = 0, 0.0

    def tell(self, *words: object) -> None:
        print(*words, file=self.stdin, flush=True)
        samples, cpu = self.stdout.readline().split()
        self.samples, self.cpu = int(samples), float(cpu)

    def send(self, start: int, seconds: int, thinning: int = 1, measures: bool = False) -> None:
        self.tell("send", start, seconds, thinning, int(measures))


def number(server: ClickHouse, statement: str) -> int:
    return int(server.sql(statement)[0][0])


def disk(server: ClickHouse, tables: str, level: str = "") -> int:
    """The bytes of the tables that match, in the partitions of that level."""
    chosen = f"match(table, '{tables}') AND partition_id LIKE '{level}%'"
    return number(server, f"SELECT sum(bytes_on_disk) FROM system.parts WHERE active AND {chosen}")


def settle(server: ClickHouse) -> None:
    """Waits for merges, and for the removal of what they replace. Asking often would cost it CPU time."""
    while number(server, "SELECT count() FROM system.merges") + number(server, "SELECT countIf(NOT active) FROM system.parts"):
        time.sleep(1)


def copy_data(folder: Path, server: ClickHouse) -> None:
    """ClickHouse never changes the files of a part, so links will do. Its lock is left out."""
    shutil.copytree(folder, server.folder / "data", copy_function=os.link, ignore=shutil.ignore_patterns("status"))


def folder_bytes(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*.db"))


def live(folder: Path, hosts: int, seconds: int) -> None:
    """Hosts send in real time, at full density and over TLS."""
    keys = Secrets(folder)

    def measure(*store: str) -> list[str]:
        with Central(*keys.for_central(), *store) as central:
            pid = central.process.pid
            target = [central.url, keys.authority.file, keys.file("any"), str(hosts), str(seconds // 4)]
            sent = json.loads(subprocess.check_output([BUILD / "bin/fleet_load", *target]))
            cpu, memory = cpu_seconds(pid), peak_mib(pid)
            assert central.query("top")["samples"] == sent["samples"]
        delays = f"{statistics.median(sent['delays']):.2f}, at most {max(sent['delays']):.2f}"
        each = 1000 / hosts / seconds
        return [f"{cpu * each:.2f}", f"{memory:.0f}", f"{sent['bytes'] * each / 1e6:.1f}", delays]

    sqlite = measure()
    with ClickHouse() as server:
        clickhouse = measure("--store", server.store())
        clickhouse.append(f"{cpu_seconds(server.process.pid) * 1000 / hosts / seconds:.2f}")
    names = ["The daemon's CPU, ms a second for each host", "Its peak memory, MiB", "From each host, kB/s"]
    names += ["From sealed to acknowledged, s", "ClickHouse's CPU, ms a second for each host"]
    print_table([f"{hosts} hosts in real time", "SQLite", "ClickHouse"], list(zip(names, [*sqlite, ""], clickhouse)))


def one_hour(folder: Path) -> None:
    """One host's hour at full density, for the room that it takes at each level."""
    now = int(time.time())
    start = now // 3600 * 3600 - 3600
    with ClickHouse() as server:
        for store in [folder / "one", server.store()]:
            with History(store, [4]) as history:
                for minute in range(start, start + 3600, 60):
                    history.send(minute, 60)
                history.tell("maintain", now + 3 * 3600)
        sizes = [folder_bytes(folder / "one"), *(disk(server, "^host_|^requests", level) for level in "12")]
    names = ["SQLite, with its minutes", "ClickHouse's minutes", "ClickHouse's hour"]
    print_table(["A host's own data", "MB an hour"], [[name, f"{size / 1e6:.1f}"] for name, size in zip(names, sizes)])


def send_thinned(history: History) -> int:
    """The hour up to the last whole minute, which it returns."""
    end = int(time.time()) // 60 * 60
    for start in range(end - 3600, end, 600):
        history.send(start, 600, THINNING)
    history.tell("maintain", int(time.time()) + 70)
    return end


def send_full(history: History, start: int, seconds: int, facts: Path) -> list[str]:
    before = history.cpu
    for second in range(start, start + seconds, 4):
        history.send(second, 4)
    facts.write_text(json.dumps({"since": start - 3600, "samples": history.samples}))
    return ["The daemon's CPU, ms", f"{(history.cpu - before) * 1000 / FLEET / seconds:.2f}"]


def fill_sqlite(kept: Path, seconds: int) -> None:
    with History(kept / "sqlite", [4] * FLEET) as history:
        row = send_full(history, send_thinned(history), seconds, kept / "sqlite.json")
    print_table([f"SQLite, {FLEET} hosts at full density", "A second, for each host"], [row])


def fill_clickhouse(kept: Path, seconds: int) -> None:
    unrolled = ClickHouse()
    with ClickHouse() as server, Meter(server) as meter, History(meter.store, [4] * FLEET) as history:

        def used() -> list[float]:
            settle(server)
            stored = [disk(server, "_rows", "0"), disk(server, "^fleet_|^function_t", "1"), disk(server, "^stacks")]
            amounts = [cpu_seconds(server.process.pid) * 1000, *(size / 1000 for size in [meter.bytes, *stored])]
            return [amount / FLEET / seconds for amount in amounts]

        end = send_thinned(history)
        before = used()
        rows = [send_full(history, end, seconds, kept / "clickhouse.json")]
        inserted = used()
        copy_data(server.folder / "data", unrolled)
        history.tell("maintain", int(time.time()) + 70)
        after = used()
        rows.append(["The server's CPU for inserts and merges, ms", f"{inserted[0] - before[0]:.2f}"])
        rows.append(["The same for the roll-up into minutes, ms", f"{after[0] - inserted[0]:.2f}"])
        names = ["Sent to the server", "Disk, for seconds", "Disk, for minutes without a host", "Disk, for new stacks"]
        rows += [[f"{name}, kB", f"{b - a:.1f}"] for name, a, b in zip(names, before[1:], after[1:])]
        print_table([f"ClickHouse, {FLEET} hosts at full density", "A second, for each host"], rows)
    with unrolled:
        pad(unrolled, end, seconds)
        unrolled.kill()
        shutil.move(unrolled.folder / "data", kept / "clickhouse")


def pad(server: ClickHouse, end: int, seconds: int) -> None:
    """Thinning leaves out the rarer functions. This adds rows of zeros, until the tables that top and
    routes read have as many as at full density."""
    rolled = number(server, "SELECT max(through) FROM commits WHERE level = 1")
    tail = f"commit_id IN (SELECT commit_id FROM commits WHERE through > {rolled})"
    for table, keys, sums in [
        ("function_times_rows", "service, function_id, state", 2),
        ("fleet_totals_rows", "service, context_id, kind, code", 6),
    ]:
        zeros = ", ".join(f"0 AS zero{i}" for i in range(sums))
        everything = f"SELECT DISTINCT 1 AS one, {keys} FROM {table}"
        minutes = f"SELECT DISTINCT 1 AS one, level, epoch, commit_id, time FROM {table} WHERE level = 1"
        place = f"INSERT INTO {table} SELECT level, epoch, commit_id, time, {keys}, {zeros}"
        server.sql(f"{place} FROM ({minutes} AND time < {end}) AS a ALL INNER JOIN ({everything}) AS b USING one")
        server.sql(f"{place} FROM {table} ARRAY JOIN range({-(-SECONDS_READ // seconds) - 1}) AS copy WHERE {tail}")
    settle(server)


def ask(central: Central, kept: Path, store: str) -> None:
    facts = json.loads((kept / f"{store.lower()}.json").read_text())

    def milliseconds(question: list[str]) -> float:
        began = time.monotonic()
        central.query(*question, "--since", facts["since"])
        return (time.monotonic() - began) * 1000

    assert central.query("top", "--since", facts["since"])["samples"] == facts["samples"]
    rows = [[f"`{' '.join(each)}`", median_and_range([milliseconds(each) for _ in range(3)], 0)] for each in QUESTIONS]
    print_table([f"{store}, an hour of {FLEET} hosts ({facts['samples']:,} samples)", "ms"], rows)


def ask_sqlite(kept: Path) -> None:
    central = Central("--max-size", "100GB")
    shutil.copytree(kept / "sqlite", central.store)
    with central:
        ask(central, kept, "SQLite")


def holding(server: ClickHouse, lock: str) -> socket.socket:
    """While this is open, no daemon makes those roll-ups."""
    rival = socket.create_connection((server.host, server.port))
    sleep = "SELECT sleep(1) FROM numbers(3600) SETTINGS max_block_size = 1"
    head = f"POST /?query_id=hotframe-hotframe-{lock} HTTP/1.0\r\nContent-Length: {len(sleep)}"
    rival.sendall(f"{head}\r\n\r\n{sleep}".encode())
    return rival


def ask_clickhouse(kept: Path) -> None:
    server = ClickHouse()
    copy_data(kept / "clickhouse", server)
    with server, holding(server, "minutes"), Central("--store", server.store()) as central:
        ask(central, kept, "ClickHouse")
        assert central.query("status")["counters"]["compactions"] == 0


def fill_stacks(kept: Path) -> None:
    """One minute of the fleet's 4,000 workers, sample by sample and with other measures. Like a roll-up in life, it
    begins 8 seconds after a minute. The host that is asked about has 4 workers, and 36 have the rest, which is quicker."""
    minute = int(time.time()) // 3600 * 3600 - 1800
    with ClickHouse() as server, History(server.store(), [4] + [111] * 36) as history:
        for second in range(minute + 8, minute + 68, 4):
            history.send(second, 4, measures=True)
        peak = peak_mib(history.pid)
        history.tell("maintain", int(time.time()) + 70)
        print_table(["Peak MiB with the generator, before the roll-up", "After"], [[round(peak), round(peak_mib(history.pid))]])
        counts = "SELECT sum(ticks), uniqExact(stack_id), count() FROM fleet_samples_rows WHERE level = 1"
        print_table(["Samples in the minute", "Stacks", "Rows"], server.sql(counts))
        (kept / "stacks.json").write_text(json.dumps({"minute": minute}))
        settle(server)
        server.kill()
        shutil.move(server.folder / "data", kept / "stacks")


def block_costs(hosts: int) -> None:
    """A minute of hosts of 4 workers."""
    minute = int(time.time()) // 3600 * 3600 - 1800
    with ClickHouse() as server, History(server.store(), [4] * hosts) as history:
        for second in range(minute, minute + 60, 4):
            history.send(second, 4)
        spent = [history.cpu]
        history.tell("maintain", int(time.time()) + 70)
        spent.append(history.cpu - spent[0])
        blocks = "SELECT sum(length(bytes)) / 1000 FROM blocks WHERE level = {} AND (block_id > 0xffffffff) = {}"
        sizes = [float(server.sql(blocks.format(level, of_hosts))[0][0]) for of_hosts in (0, 1) for level in (0, 1)]
    names = ["The daemon's CPU for commits, ms", "For the minute's roll-up, ms"]
    names += [f"{whose} blocks of {level}, kB" for whose in ("The fleet's", "Its own") for level in ("seconds", "minutes")]
    amounts = [1000 * each for each in spent] + sizes
    print_table([f"{hosts} hosts", "A second, for each host"], [[name, f"{n / hosts / 60:.2f}"] for name, n in zip(names, amounts)])


def repeat_minute(server: ClickHouse) -> None:
    """Copies the roll-up to each of the 60 minutes before it, and its seconds to the first of those. The rows
    with stacks are not copied, since only commits without blocks need them, and neither are the large hosts."""
    earlier = lambda column: f"toDateTime(toUInt32({column}) - 60 * copy)"
    changes = {name: earlier(name) for name in ("time", "first_time", "last_time")} | {"commit_id": "commit_id + copy"}
    # A list of blocks begins with the time from which theirs count.
    base = "toFixedString(reinterpretAsString(toUInt32(reinterpretAsUInt32(substring(bytes, 1, 4)) - 60 * copy)), 4)"
    changes["bytes"] = f"if(part <= 1 AND piece = 0, concat({base}, substring(bytes, 5)), bytes)"
    key = "intDiv(block_id, 0x100000000)"
    small = number(server, f"SELECT {key} AS host FROM blocks WHERE part = 4 GROUP BY host ORDER BY count() LIMIT 1")
    chosen = {"blocks": f"part <= 1 OR {key} IN (0, {small})", "function_times_rows": "1", "commits": "1"}
    for totals in ("totals_rows", "measured_totals_rows"):
        chosen |= {f"fleet_{totals}": "1", f"host_{totals}": "host = 'web0'"}
    for table, rows in chosen.items():
        columns = ", ".join(changes.get(name, name) for name, *_ in server.sql(f"DESCRIBE {table}"))
        for level, copies in [(1, "arrayMap(i -> i + 1, range(60))"), (0, "[60]")]:
            copied = f"SELECT {columns} FROM {table} ARRAY JOIN {copies} AS copy WHERE level = {level} AND ({rows})"
            server.sql(f"INSERT INTO {table} {copied}", max_block_size=256, min_insert_block_size_bytes=100_000_000)
    settle(server)


def keep_level(server: ClickHouse, level: int) -> None:
    """Drops the other commits, which have none of the copies."""
    others = f"table = 'commits' AND active AND partition_id NOT LIKE '{level}-%'"
    for (partition,) in server.sql(f"SELECT DISTINCT partition_id FROM system.parts WHERE {others}"):
        server.sql(f"ALTER TABLE commits DROP PARTITION ID '{partition}'")


def repeat_as_hours(server: ClickHouse, hour: int, hours: int) -> None:
    """Makes the roll-up one of hours for each of those before `hour`. Its totals count 60 times. So do its
    stacks of time, which each list names 60 times, as if a fleet's minutes had gone into their hour unchanged."""
    listed = bytes.fromhex(server.sql("SELECT hex(bytes) FROM blocks WHERE level = 1 AND part = 0")[0][0])
    heads, ids, at = b"", [], 6
    while at < len(listed):
        measure = at + 44 + listed[at + 43]
        end = measure + 2 + listed[measure + 1]
        if not listed[measure + 2 : end].startswith((b"allocated", b"retained")):
            ids.append(struct.unpack_from("<Q", listed, at)[0])
            heads += (listed[at : at + 8] + bytes(24) + listed[at + 32 : end]) * (60 if listed[measure + 2 : end] == b"time" else 1)
        at = end
    moment = f"toUInt32({hour} - 3600 * copy)"
    changes = {name: f"toDateTime({moment})" for name in ("time", "first_time", "last_time")}
    changes |= {name: f"60 * {name}" for name in ("weight_ns", "quantity", "cpu_ns", "self_ns", "total_ns")}
    changes |= {"level": "2", "epoch": f"intDiv({moment}, 3600)", "commit_id": "commit_id + copy"}
    # Commits are in the order of these numbers.
    changes |= {"after": f"{hours} - copy", "through": f"{hours} + 1 - copy"}
    changes["bytes"] = f"if(part = 0, concat(toFixedString(reinterpretAsString({moment}), 4), unhex('0000{heads.hex()}')), bytes)"
    blocks = f"part = 0 OR part > 1 AND block_id IN ({', '.join(map(str, ids))})"
    for table in ["blocks", "function_times_rows", "fleet_totals_rows", "fleet_measured_totals_rows", "commits"]:
        columns = ", ".join(f"{changes.get(name, name)} AS new_{name}" for name, *_ in server.sql(f"DESCRIBE {table}"))
        for day in range(0, hours, 24):
            copied = f"SELECT {columns} FROM {table} ARRAY JOIN arrayMap(i -> i + {day + 1}, range(24)) AS copy WHERE level = 1"
            chosen = f" AND ({blocks})" if table == "blocks" else " AND first_time <= last_time" if table == "commits" else ""
            server.sql(f"INSERT INTO {table} {copied}{chosen}", max_block_size=256, min_insert_block_size_bytes=300_000_000)
    for table in ("functions", "contexts"):
        columns = ", ".join(name for name, *_ in server.sql(f"DESCRIBE {table}")[1:])
        server.sql(f"INSERT INTO {table} SELECT day - copy - 1, {columns} FROM {table} ARRAY JOIN range({hours // 24 + 1}) AS copy")
    keep_level(server, 2)
    settle(server)


def repeat_rows(server: ClickHouse) -> None:
    """Copies the roll-up's rows of time to the 59 minutes before it. Eight sets of stacks take turns, with other ids."""
    server.sql("TRUNCATE TABLE blocks")
    other = lambda column: f"toFixedString(concat(substring({column}, 1, 15), reinterpretAsString(toUInt8(1 + copy % 8))), 16)"
    changes = {name: f"toDateTime(toUInt32({name}) - 60 * copy)" for name in ("time", "first_time", "last_time")}
    changes |= {"commit_id": "commit_id + copy", "stack_id": other("stack_id"), "id": other("id")}
    commit = number(server, "SELECT any(commit_id) FROM fleet_totals_rows WHERE level = 1")

    def copy(table: str, source: str, rows: str, copies: int) -> None:
        columns = ", ".join(f"{changes.get(name, name)} AS new_{name}" for name, *_ in server.sql(f"DESCRIBE {table}"))
        for each in range(1, copies + 1):
            server.sql(f"INSERT INTO {table} SELECT {columns} FROM {source} ARRAY JOIN [{each}] AS copy WHERE {rows}")

    server.sql("CREATE TABLE first AS stacks")
    server.sql("INSERT INTO first SELECT * FROM stacks")
    copy("stacks", "first", "1", 8)
    for table in ["fleet_samples_rows", "fleet_totals_rows", "function_times_rows", "commits"]:
        copy(table, table, f"commit_id = {commit}", 59)
    keep_level(server, 1)
    settle(server)


def derived(kept: Path, name: str, change: Callable[[ClickHouse], None]) -> ClickHouse:
    """A server, not yet started, with what that change makes of the filled minute. The result is kept."""
    if not (kept / name).exists():
        server = ClickHouse()
        copy_data(kept / "stacks", server)
        with server:
            change(server)
            server.kill()
            shutil.move(server.folder / "data", kept / name)
    server = ClickHouse()
    copy_data(kept / name, server)
    return server


def ask_long(server: ClickHouse, asked: list[tuple[str, int]], until: int, only: str) -> None:
    """Each question once, about that many seconds."""
    port = free_port()
    rows = []
    with server, holding(server, "hours"), holding(server, "blocks"):
        with Daemon("--listen", f"127.0.0.1:{port}", "--store", server.store(), "--retention", "30d") as daemon:
            hottest = urllib.parse.quote(host_store.ask(port, "top?limit=1", until - 3600, until)[1]["rows"][0]["name"])
            for question, seconds in [each for each in asked if re.search(only, f"{each[0]} {each[1] // 3600} h")]:
                named = question.replace("function=", "function=" + hottest)
                named = named.replace("at=", f"window={seconds // 2}s&at={until - seconds // 2}")
                taken, answer = host_store.ask(port, named, until - seconds, until)
                assert taken and not answer["partial"] and "no samples" not in answer["note"], (question, answer)
                rows.append([f"`{question}`", f"{seconds // 3600} h", host_store.describe_time([taken], answer)])
                rows[-1].append(round(peak_mib(daemon.process.pid)))
                print(*rows[-1], file=sys.stderr)
    print_table([f"ClickHouse, {FLEET} hosts", "Range", "ms", "Peak MiB so far"], rows)


def ask_days(kept: Path, only: str) -> None:
    hour = json.loads((kept / "stacks.json").read_text())["minute"] // 3600 * 3600
    questions = [question for each in ("", host_store.ROUTE) for question, _ in host_store.questions_about(0, each)]
    asked = [*host_store.questions_about(host_store.RANGES[1]), ("calls", host_store.RANGES[2])]
    asked += host_store.estimated([*questions, *host_store.WITHOUT_DIGESTS])
    ask_long(derived(kept, "days", lambda server: repeat_as_hours(server, hour, 14 * 24)), asked, hour, only)


def ask_hour_of_rows(kept: Path, only: str) -> None:
    minute = json.loads((kept / "stacks.json").read_text())["minute"]
    asked = [(each + "&estimate=1", 3600) for each in ("flame?time=wall", "top?by=line" + host_store.ROUTE, "diff?at=")]
    ask_long(derived(kept, "rows", repeat_rows), asked, minute + 60, only)


def ask_stacks(kept: Path, only: str, runs: int) -> None:
    """The range has 50 seconds that are read by the second, 59 whole roll-ups and a part of two more."""
    minute = json.loads((kept / "stacks.json").read_text())["minute"]
    since, until = minute - 3590, minute + 60
    server = derived(kept, "hour", repeat_minute)
    port = free_port()
    rows = []
    with server, holding(server, "hours"), Daemon("--listen", f"127.0.0.1:{port}", "--store", server.store()) as daemon:
        top = host_store.ask(port, "top?limit=1", since, until)[1]
        assert top["samples"] == (until - since) * FLEET * 400
        filters = ["", host_store.ROUTE, "&label=host%3Dweb0", "&measure=allocated"]
        asked = [question for each in filters for question, _ in host_store.questions_about(0, each)]
        asked += ["calls", "calls?repeated=1", "top?measure=retained", "top?measure=errors", f"diff?at={minute - 1800}"]
        asked += [f"diff?at={minute - 1800}{filters[2]}", "top?by=package", "flame?time=cpu"]
        for question in [each for each in asked if re.search(only, each)]:
            named = question.replace("function=", "function=" + urllib.parse.quote(top["rows"][0]["name"]))
            times = []
            while len(times) < runs and sum(times) < 2500:
                taken, answer = host_store.ask(port, named, since, until)
                assert taken and not answer["partial"], question
                if question.startswith("flame?time=wall") and "measure" not in question:
                    assert round(sum(answer["calls"]["self"]) * answer["quantum"] * 100) == answer["samples"]
                times.append(taken)
            rows.append([f"`{question}`", median_and_range(times, 0), round(peak_mib(daemon.process.pid))])
    print_table([f"ClickHouse, an hour of {FLEET} hosts ({top['samples']:,} samples)", "ms", "Peak MiB so far"], rows)


def ask_rows(kept: Path) -> None:
    """The minute without its blocks, as 0.1.0 leaves it, and then the time until the daemon has made those."""
    minute = json.loads((kept / "stacks.json").read_text())["minute"]
    server = ClickHouse()
    copy_data(kept / "stacks", server)
    port = free_port()
    with server, holding(server, "hours"):
        for table in ("blocks", "measured_rows"):
            server.sql(f"TRUNCATE TABLE {table}")
        with History(server.store(), []) as history, holding(server, "blocks"):
            with Daemon("--listen", f"127.0.0.1:{port}", "--store", server.store()) as daemon:
                flame = lambda filters: host_store.ask(port, "flame?time=wall" + filters, minute, minute + 120)[0]
                rows = [["A flame graph", flame("")], ["The same for one host", flame("&label=host%3Dweb0")]]
                peak = peak_mib(daemon.process.pid)
            server.sql("KILL QUERY WHERE query_id = 'hotframe-hotframe-blocks' SYNC")
            began = time.monotonic()
            history.tell("maintain", minute)
            rows.append(["Making the fleet's blocks", 1000 * (time.monotonic() - began)])
            peaks = [peak, peak, peak_mib(history.pid)]
        assert number(server, "SELECT count() FROM blocks WHERE part = 0") == 1
    print_table([f"A minute of {FLEET} hosts from rows", "ms", "Peak MiB"], [[name, round(ms), round(mib)] for (name, ms), mib in zip(rows, peaks)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", action="append", help="live, hour, blocks, ask-rows, ask-days, ask-hour-of-rows, or fill- or ask- and sqlite, clickhouse or stacks")
    parser.add_argument("--only", default="", help="only the questions about stacks that match this pattern")
    parser.add_argument("--runs", type=int, default=3, help="how often it asks each")
    parser.add_argument("--hosts", type=int, default=200, help="how many send in real time")
    parser.add_argument("--seconds", type=int, default=40, help="and for how long")
    parser.add_argument("--full-seconds", type=int, default=12, help="how long all send at full density")
    parser.add_argument("--history", type=Path, help="where fill leaves the stores for ask")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        kept = options.history or folder / "history"
        kept.mkdir(parents=True, exist_ok=True)
        parts = {
            "live": lambda: live(folder, options.hosts, options.seconds),
            "hour": lambda: one_hour(folder),
            "fill-sqlite": lambda: fill_sqlite(kept, options.full_seconds),
            "fill-clickhouse": lambda: fill_clickhouse(kept, options.full_seconds),
            "ask-sqlite": lambda: ask_sqlite(kept),
            "ask-clickhouse": lambda: ask_clickhouse(kept),
            "fill-stacks": lambda: fill_stacks(kept),
            "ask-stacks": lambda: ask_stacks(kept, options.only, options.runs),
            "ask-rows": lambda: ask_rows(kept),
            "ask-days": lambda: ask_days(kept, options.only),
            "ask-hour-of-rows": lambda: ask_hour_of_rows(kept, options.only),
            "blocks": lambda: block_costs(options.hosts),
        }
        for part in options.part or parts:
            parts[part]()


if __name__ == "__main__":
    main()
