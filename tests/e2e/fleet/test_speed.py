"""A host's speed reaches the central daemon with its samples."""

import pytest
from fleet_support import add_sample, seconds_in
from harness import Daemon, wait_until


def test_host_against_host_has_each_hosts_own_speed(central):
    speeds = {}
    for name in ("web1", "web2"):
        with Daemon("--host", name, "--forward", central.url) as host:
            add_sample(host)
            speeds[name] = host.query("diff", f"host={name}", f"host={name}")["base"]["speed"]
            wait_until(lambda: seconds_in(central, "--label", f"host={name}") > 0, name)
    answer = central.query("diff", "host=web1", "host=web2", "--per", "total")
    assert [answer["base"]["speed"], answer["new"]["speed"]] == list(speeds.values())
    assert answer["speed"] == pytest.approx(speeds["web1"] / speeds["web2"])
