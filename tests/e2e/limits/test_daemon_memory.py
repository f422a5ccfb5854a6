"""A daemon runs for months, so it must not keep what its busiest moment took."""

from harness import wait_until
from harness.fake_agent import MS, FakeAgent, batch
from harness.memory import peak_kib, private_kib
from limits.caps import KIB

FUNCTIONS, IN_A_BATCH = 100_000, 5_000


def send_functions(daemon):
    agent = FakeAgent(daemon)
    nodes = [number for i in range(IN_A_BATCH) for number in (0, i + 1, 1)]
    samples = [{"weight_ns": MS, "stack": i + 1, "context": 1} for i in range(IN_A_BATCH)]
    for first in range(0, FUNCTIONS, IN_A_BATCH):
        functions = [{"name": b"f%d" % i} for i in range(first, first + IN_A_BATCH)]
        agent.send(batch=batch(functions=functions, nodes=nodes, samples=samples))
    agent.finish()


def test_what_large_queries_took_is_given_back(daemon):
    send_functions(daemon)
    daemon.stop()
    pid = daemon.start().process.pid
    for _ in range(6):
        assert daemon.query("top")["total_seconds"] == FUNCTIONS / 1000
    assert peak_kib(pid) > 50 * KIB
    wait_until(lambda: private_kib(pid) < 28 * KIB, "the memory to be given back")
