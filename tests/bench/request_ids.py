"""What it costs that every recent request can be opened by its id.

Each request has an id and a trace. The daemon's baseline is a build that holds only the kept requests.
"""

import itertools
import random
import time
from pathlib import Path

from figures import mean_and_margin, options, print_table
from harness import EXTENSION, Daemon, fastcgi
from harness.fake_agent import MS, FakeAgent, batch
from harness.fpm import Fpm

TURNS, REQUESTS_A_TURN = 60, 500
SENT, SENT_A_BATCH = 60_000, 100


def cpu_ns(pid: int) -> int:
    return sum(int(path.read_text().split()[0]) for path in Path(f"/proc/{pid}/task").glob("*/schedstat"))


def digits(count: int) -> str:
    return f"{random.getrandbits(4 * count):0{count}x}"


def agent_cost() -> None:
    """Pools of one master take turns at an empty script. All get the same headers."""
    pools = {"off": "off", "off, again": "off", "auto": "auto"}
    with Daemon() as daemon:
        script = daemon.folder / "empty.php"
        script.write_text("<?php echo getmypid();")
        config = {f"p{n}": f'env[PERF_REQUEST_ID] = "{value}"' for n, value in enumerate(pools.values())}
        ini = [f"extension={EXTENSION}", "zend_extension=opcache", "opcache.file_update_protection=0"]
        request = fastcgi.encode(script, HTTP_X_REQUEST_ID=digits(32), HTTP_TRACEPARENT=f"00-{digits(32)}-{digits(16)}-01")
        spent: dict[str, list[float]] = {pool: [] for pool in config}
        for _ in range(6):
            with Fpm(daemon.folder / "fpm", ini, daemon.env("10ms"), config) as fpm:
                for _, pool in itertools.product(range(TURNS // 6), config):
                    pid = int(fpm.get(script, pool=pool).body)
                    with fpm.connect(pool) as connection:
                        before = cpu_ns(pid)
                        for _ in range(REQUESTS_A_TURN):
                            connection.send(request)
                            connection.receive()
                        spent[pool].append((cpu_ns(pid) - before) / REQUESTS_A_TURN)
    rows = [[name, mean_and_margin([a - b for a, b in zip(spent[pool], spent["p0"])], 0)] for name, pool in zip(pools, config)]
    print_table(["PERF_REQUEST_ID", "Added to a request, ns"], rows[1:])


def daemon_cost(program: str | None, samples: int) -> list[str]:
    """Each request has an id, a trace, and that many samples in 200 stacks."""
    daemon = Daemon()
    daemon.command[0] = program or daemon.command[0]
    with daemon:
        agent, before = FakeAgent(daemon), cpu_ns(daemon.process.pid)
        agent.send(batch=batch([b"f%d" % n for n in range(200)], route=b"/cart"))
        for first in range(1, SENT, SENT_A_BATCH):
            numbers = range(first, first + SENT_A_BATCH)
            ended = [{"number": n, "context": 1, "wall_ns": random.randrange(MS, 99 * MS), "cpu_ns": random.randrange(MS)} for n in numbers]
            for request in ended:
                request.update(id=digits(32).encode(), trace_id=digits(32).encode(), span_id=digits(16).encode())
            sample = {"context": 1, "weight_ns": 10 * MS, "ticks": 1}
            taken = [
                {**sample, "request": n, "stack": random.randint(1, 200), "offset_us": 10_000 * k + random.randrange(5000)}
                for n in numbers
                for k in range(samples)
            ]
            agent.send(batch={"time": time.time_ns(), "samples": taken, "requests": ended})
            if first % 4000 == 1:
                daemon.query("top")  # seals a segment, as four seconds would
        agent.finish()
        daemon.query("top")
        time.sleep(2.5)  # for compaction
        cpu = cpu_ns(daemon.process.pid) - before
        status = daemon.query("status")
        assert status["counters"]["requests"] == SENT and not status["counters"].get("requests_not_held")
    return [f"{cpu / SENT / 1000:.1f}", f"{status['store']['bytes'] / SENT:.0f}"]


if __name__ == "__main__":
    parser = options(__doc__)
    parser.add_argument("--baseline", metavar="FILE", help="a hotframed that holds only the picked requests")
    baseline = parser.parse_args().baseline
    agent_cost()
    programs = [("This one", None)] + ([("Baseline", baseline)] if baseline else [])
    rows = [[name, samples, *daemon_cost(program, samples)] for samples in (0, 10) for name, program in programs]
    print_table(["Daemon", "Samples a request", "CPU for a request, µs", "Bytes stored"], rows)
