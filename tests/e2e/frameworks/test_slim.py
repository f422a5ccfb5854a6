"""Slim's routes."""

import pytest
from sites import NO_TICKS, Site, Visit

from harness import Daemon
from harness.engine import MODES, WORKLOADS

GARDEN = Site(WORKLOADS / "slim", WORKLOADS / "slim", [])
VISITS = [
    Visit("/beds/7", "/beds/{id}[/{plant}]"),
    Visit("/beds/7/leek", "/beds/{id}[/{plant}]"),
    Visit("/shed/spade", "/shed/{tool}", 403),
    Visit("/inner", "/inner"),
    Visit("/nowhere", "[not found]", 404),
]


@pytest.mark.parametrize("mode", MODES)
def test_a_request_without_a_tick_has_its_pattern(daemon: Daemon, mode: str) -> None:
    GARDEN.visit(daemon, mode, NO_TICKS, VISITS)
