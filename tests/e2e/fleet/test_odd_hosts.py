"""Hosts with a wrong clock, with another's name, or with far too much to send."""

import os

import pytest
from fleet_support import Central, counter, forwarding, reload, seconds_in
from harness import Daemon, wait_until
from harness.fake_agent import FakeAgent, batch
from harness.preload import Preload


def deliver(host, **fields):
    FakeAgent(host).send(batch=batch(**fields)).finish()
    host.query("status")
    reload(host)
    wait_until(lambda: forwarding(host)["backlog_segments"] == 0, "an empty backlog")


def by_host(central):
    return {row["name"]: row["self_seconds"] for row in central.query("top", "--by", "host")["rows"]}


@pytest.mark.parametrize("days", [400, -400])
def test_a_wrong_clocks_samples_get_the_time_when_they_were_taken(central, tmp_path, days):
    with Preload(tmp_path, "wrong_clock", days * 86400).under(Daemon("--forward", central.url)) as host:
        deliver(host)
        wait_until(lambda: seconds_in(central, "--since", "1m") == 0.01)
        assert counter(central, "redated_segments") > 0


def test_two_hosts_with_one_name_are_kept_apart(central):
    options = ["--forward", central.url, "--host", "web"]
    with Daemon(*options) as first:
        deliver(first, ms=1)
        with Daemon(*options) as second:
            wait_until(lambda: forwarding(second)["last_success"])
            deliver(first, ms=2)
            deliver(second, ms=4)
            other = "web~" + second.query("status")["store"]["id"][:6]
            assert by_host(central) == {"web": 0.003, other: 0.004}
            assert "two hosts send as" in central.log() and "another host is called" in central.run("hosts").stdout


def test_a_host_that_floods_evicts_only_itself():
    with Central("--max-size", "2MB") as central:
        with Daemon("--forward", central.url, "--host", "quiet") as quiet:
            deliver(quiet, ms=700)
        with Daemon("--forward", central.url, "--host", "flooder") as flooder:
            for _ in range(6):
                deliver(flooder, stack=[os.urandom(2000) for _ in range(400)])
        wait_until(lambda: central.query("status")["store"]["bytes"] <= 2e6, "the store to shrink")
        theirs = central.query("top", "--label", "host=flooder")
        assert theirs["lost_seconds"] > 0 and theirs["total_seconds"] + theirs["lost_seconds"] == pytest.approx(0.06)
        assert by_host(central)["quiet"] == 0.7
