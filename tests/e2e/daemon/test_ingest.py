"""The agent socket: merging, bad peers, and accounting for every sample."""

import signal
import struct
import subprocess
import time
from pathlib import Path
from resource import RLIM_INFINITY, RLIMIT_FSIZE, prlimit

import pytest
from harness import php_command, wait_until
from harness.fake_agent import MS, FakeAgent, batch, frame
from harness.statistical import statistically

PROGRAMS = Path(__file__).parent / "programs"


def sample(**fields):
    return [{"weight_ns": MS, "stack": 2, "context": 1, **fields}]


def counter(daemon, name):
    return daemon.query("status")["counters"][name]


def losses(daemon):
    return {row["cause"]: row["seconds"] for row in daemon.query("status")["losses"]}


def test_many_agents_merge_and_survive_a_restart(daemon):
    agents = [FakeAgent(daemon).send(batch=batch()) for _ in range(200)]
    wait_until(lambda: daemon.query("status")["agents"] == len(agents))
    daemon.stop()
    answer = daemon.start().query("top")
    assert (answer["total_seconds"], answer["samples"]) == (2.0, 2000)
    assert [row["name"] for row in answer["rows"]] == ["work", "main"]


def test_sigterm_takes_in_agents_that_were_not_yet_accepted(daemon):
    daemon.process.send_signal(signal.SIGSTOP)
    for _ in range(100):
        FakeAgent(daemon).send(batch=batch()).socket.close()
    daemon.stop()
    assert daemon.start().query("top")["total_seconds"] == 1.0


def test_the_daemon_stamps_host_and_uid_itself(daemon):
    FakeAgent(daemon).send(batch=batch(labels={b"host": b"forged", b"uid": b"forged"})).finish()
    assert daemon.query("top", "--label", "host=" + daemon.query("status")["host"])["samples"] == 10
    assert 'uid label "forged"' in daemon.query("top", "--label", "uid=forged")["note"]


BAD_BATCHES = {
    "unknown stack": {"samples": sample() + sample(stack=3)},
    "no stack": {"samples": sample(stack=0)},
    "unknown context": {"samples": sample(context=2)},
    "unknown opcode": {"samples": sample(opcode=1)},
    "unknown state": {"samples": sample(state=9)},
    "absurd weight": {"samples": sample(weight_ns=2**64 - 1)},
    "absurd offset": {"samples": sample(offset_us=-(2**63))},
    "absurd request": {"requests": [{"wall_ns": 2**63, "context": 1}]},
    "own parent": {"nodes": [1, 1, 1]},
    "ragged nodes": {"nodes": [0, 1, 1, 1]},
    "too deep": {"stack": [b"f"] * 513},
    "long name": {"stack": [b"f" * 2049]},
    "long route": {"route": b"/" * 257},
}


@pytest.mark.parametrize("problem", BAD_BATCHES)
def test_a_malformed_batch_closes_only_its_connection(daemon, problem):
    good = FakeAgent(daemon)
    FakeAgent(daemon).send(batch=batch(**BAD_BATCHES[problem])).wait_for_close()
    good.send(batch=batch()).finish()
    assert counter(daemon, "malformed_messages") == 1
    assert "closed the connection" in daemon.log()
    assert daemon.query("top")["total_seconds"] == 0.01


@pytest.mark.parametrize(
    "data, name",
    [
        (struct.pack("<I", 3) + b"\xff\xff\xff", "malformed_messages"),
        (struct.pack("<I", 2**20 + 1), "oversized_messages"),
        (struct.pack("<I", 100) + b"half", "stalled_connections"),
    ],
)
def test_a_bad_frame_closes_its_connection(daemon, data, name):
    agent = FakeAgent(daemon)
    agent.socket.sendall(data)
    agent.wait_for_close()
    assert counter(daemon, name) == 1


def test_a_half_sent_message_is_counted_and_the_log_is_limited(daemon):
    for _ in range(30):
        agent = FakeAgent(daemon)
        agent.socket.sendall(frame(batch=batch())[:-1])
        agent.socket.close()
    wait_until(lambda: counter(daemon, "half_sent_messages") == 30)
    assert counter(daemon, "ended_without_goodbye") == 30
    assert daemon.log().count("in the middle of a message") == 10


def test_a_wrong_clock_hides_no_samples(daemon):
    FakeAgent(daemon).send(batch=batch(time=1)).send(batch=batch(time=2**64 - 1)).finish()
    assert daemon.query("top")["samples"] == 20
    assert counter(daemon, "wrong_clock_batches") == 2


def test_a_wait_of_several_seconds_counts_in_each_of_them(daemon):
    start = int(time.time()) - 60
    wait = sample(offset_us=880_000, weight_ns=2500 * MS, ticks=250)
    FakeAgent(daemon).send(batch=batch(samples=wait, time=start * 10**9)).finish()
    seconds = [daemon.query("top", "--since", second, "--until", second + 1) for second in range(start, start + 5)]
    assert [(top["samples"], top["total_seconds"]) for top in seconds] == [(12, 0.12), (100, 1), (100, 1), (38, 0.38), (0, 0)]


def test_what_a_crash_took_counts_as_lost_once(daemon):
    FakeAgent(daemon, agent_id=7).send(batch=batch(ms=30))
    wait_until(lambda: daemon.query("top")["samples"] == 30)
    daemon.kill()
    daemon.start()
    for sent in (100, 110):
        history = {"sent_ns": sent * MS, "last_sent_at": time.time_ns()}
        FakeAgent(daemon, agent_id=7, history=history).send(batch=batch()).receive()
    wait_until(lambda: daemon.query("top")["samples"] == 50)
    assert losses(daemon) == {"undelivered": 0.07}
    assert daemon.query("top", "--service", "shop")["lost_seconds"] == 0.07


def test_what_went_to_another_store_is_not_lost(daemon):
    history = {"store_id": b"other", "sent_ns": 100 * MS, "last_sent_at": time.time_ns()}
    FakeAgent(daemon, history=history).send(batch=batch()).finish()
    assert losses(daemon) == {}


def test_a_store_that_cannot_be_written_turns_samples_into_losses(daemon):
    prlimit(daemon.process.pid, RLIMIT_FSIZE, (1, RLIM_INFINITY))
    FakeAgent(daemon).send(batch=batch()).finish()
    assert daemon.query("status")["store"]["error"]
    prlimit(daemon.process.pid, RLIMIT_FSIZE, (RLIM_INFINITY, RLIM_INFINITY))
    assert losses(daemon) == {"store_failed": 0.01}


def test_a_connection_outlasts_a_sweep_of_the_shared_names(daemon):
    steady = FakeAgent(daemon).send(batch=batch(stack=[b"steady", b"leaf"]))
    for i in range(20):
        FakeAgent(daemon).send(batch=batch([b"%2000d" % (i * 400 + j) for j in range(400)])).finish()
    daemon.query("status")
    steady.send(batch={"time": time.time_ns(), "samples": sample()}).finish()
    folded = daemon.run("export", "--format", "folded", "--focus", "steady").stdout
    assert folded == "steady;leaf 11000\n"


def test_status_shows_refusals_and_slowed_agents(daemon):
    FakeAgent(daemon, refusal=b"built for another PHP").finish()
    slowed = FakeAgent(daemon).send(batch=batch(interval_ns=4 * MS))
    wait_until(lambda: daemon.query("status")["slowed_agents"] == 1)
    text = daemon.run("status").stdout
    assert "built for another PHP" in text and "slowed down, to 4.00ms" in text
    slowed.finish()


@pytest.mark.statistical
def test_real_php_adds_up_across_a_crash_of_the_daemon(daemon):
    command = php_command(PROGRAMS / "busy_until_input.php")
    php = subprocess.Popen(command, env=daemon.env(), stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    wait_until(lambda: daemon.query("top")["total_seconds"] > 0.5)
    daemon.kill()
    daemon.start()
    wait_until(lambda: counter(daemon, "batches") >= 3)
    elapsed = float(php.communicate(b"stop")[0])
    wait_until(lambda: daemon.query("status")["agents"] == 0)
    answer = daemon.query("top")
    with statistically():
        assert answer["total_seconds"] + answer["lost_seconds"] == pytest.approx(elapsed, rel=0.05)


def test_a_burst_of_failures_on_one_route_leaves_the_others_their_places(daemon):
    def fail(route, count, ms):
        requests = [{"number": n, "context": 1, "wall_ns": ms * MS, "status": 500} for n in range(1, count + 1)]
        FakeAgent(daemon).send(batch=batch(route=route, requests=requests)).finish()

    fail(b"before", 1, 1)
    fail(b"burst", 20_000, 50)
    fail(b"after", 1, 1)
    routes = [row["route"] for row in daemon.query("requests")["rows"]]
    assert (routes.count("before"), routes.count("after")) == (1, 1) and 5 <= routes.count("burst") <= 8
