"""The routes of a stand-in for Magento."""

import pytest
from sites import NO_TICKS, Site, Visit

from harness import Daemon
from harness.engine import WORKLOADS

SHOP = Site(WORKLOADS / "magento", WORKLOADS / "magento", [])
VISITS = [
    Visit("/red-scarf.html", r"Shop\Controller\Product\View"),
    Visit("/nowhere", "[not found]", 404),
    Visit("/old/ADDITEM", "Shop_CartController::addItemAction"),
    Visit("/old/noroute", "[not found]", 404),
]


@pytest.mark.parametrize("mode", ["opcache", "function"])
def test_a_request_goes_by_its_controller(daemon: Daemon, mode: str) -> None:
    SHOP.visit(daemon, mode, NO_TICKS, VISITS)
