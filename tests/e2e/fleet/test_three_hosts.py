"""Three hosts with real PHP, over TLS, through a partition and a crash on each side."""

import collections
import contextlib
import json
import subprocess
from pathlib import Path

import pytest
from fleet_support import Central, Secrets, counter, forwarding, seconds_in
from harness import Daemon, php_command, wait_until
from harness.programs import HOTFRAME
from harness.statistical import statistically
from network import CENTRAL_ADDRESS, Namespace, can_make_namespaces

SHOP = Path(__file__).parent / "programs/shop.php"
NAMES = ["web1", "web2", "web3"]


def started_in(namespace, daemon):
    daemon.command[:0] = namespace.enter
    return daemon


def totals(ask):
    """Everything that adds up, in whole nanoseconds and counts."""
    top = ask("top", "-n", 0)
    sums = collections.Counter(samples=top["samples"], lost=round(top["lost_seconds"] * 1e9))
    for row in top["rows"]:
        sums["self", row["name"]] += round(row["self_seconds"] * 1e9)
        sums["total", row["name"]] += round(row["total_seconds"] * 1e9)
    for row in ask("routes")["rows"]:
        sums["requests", row["route"]] += row["requests"]
        sums["wall", row["route"]] += round(row["wall_seconds"] * 1e9)
    return +sums


def wait_for_more(daemon, name):
    before = seconds_in(daemon, "--label", f"host={name}")
    wait_until(lambda: seconds_in(daemon, "--label", f"host={name}") > before, name, timeout=90)


@pytest.mark.skipif(not can_make_namespaces(), reason="it needs network namespaces, veth and nftables")
@pytest.mark.statistical
def test_the_central_totals_are_exactly_the_sum_of_the_hosts(tmp_path):
    keys = Secrets(tmp_path, f"IP:{CENTRAL_ADDRESS}")
    with contextlib.ExitStack() as stack:
        hub = stack.enter_context(Namespace())
        hub.become_central()
        central = Central(*keys.for_central(), listen=f"{CENTRAL_ADDRESS}:7071")
        stack.enter_context(started_in(hub, central))
        spaces, hosts, programs = {}, {}, []
        for number, name in enumerate(NAMES):
            space = spaces[name] = stack.enter_context(Namespace())
            hub.wire(space, number)
            host = Daemon("--host", name, "--forward", central.url, *keys.for_host(name))
            hosts[name] = stack.enter_context(started_in(space, host))
            command = space.enter + php_command(SHOP, *["slow"] * (name == "web3"))
            php = subprocess.Popen(command, env=host.env(PERF_BUDGET="off"), stdin=subprocess.PIPE)
            programs.append(stack.enter_context(php))

        def ask_central(*arguments):
            command = [*spaces["web2"].enter, HOTFRAME, *map(str, arguments), "--json"]
            return json.loads(subprocess.check_output([*command, "--server", central.url, *keys.for_reader()]))

        for name in NAMES:
            wait_for_more(hosts[name], name)
        wait_until(lambda: len(central.query("top", "--by", "host")["rows"]) == 3)

        # What web1 sends on its open connection still arrives, but it never hears so.
        spaces["web1"].cut_off()
        wait_until(lambda: forwarding(hosts["web1"])["backlog_segments"] >= 2)
        hosts["web2"].kill()
        hosts["web2"].start()
        wait_for_more(hosts["web2"], "web2")
        central.kill()
        wait_until(lambda: counter(hosts["web3"], "forward_failures") > 0)
        central.start()
        wait_for_more(central, "web3")
        hosts["web1"].kill()
        hosts["web1"].start()
        wait_for_more(hosts["web1"], "web1")
        spaces["web1"].heal()
        wait_for_more(central, "web1")

        for php in programs:
            php.communicate(timeout=30)
        for host in hosts.values():
            wait_until(lambda: host.query("status")["agents"] == 0)
            wait_until(lambda: forwarding(host)["backlog_segments"] == 0, timeout=90)

        expected = {name: totals(host.query) for name, host in hosts.items()}
        assert all(sums["requests", "/cart"] > 0 and sums["self", "usleep"] > 0 for sums in expected.values())
        assert totals(ask_central) == sum(expected.values(), collections.Counter())
        for name in NAMES:
            assert totals(lambda *words: ask_central(*words, "--label", f"host={name}")) == expected[name]

        rows = ask_central("hosts")["rows"]
        assert [(row["host"], row["address"]) for row in rows] == [(NAMES[i], f"10.77.0.1{i}") for i in range(3)]
        changes = ask_central("diff", "host=web2", "host=web3")["rows"]
        with statistically():
            assert (changes[0]["name"], changes[0]["verdict"]) == ("waitForStock", "slower")
        for question in [["lines", "waitForStock"], ["callers", "usleep"], ["export", "--format", "folded"]]:
            assert ask_central(*question, "--label", "host=web3") == hosts["web3"].query(*question)
        kept = ask_central("requests", "--label", "host=web3")["rows"][0]
        assert ask_central("request", kept["id"]) == hosts["web3"].query("request", kept["id"])
