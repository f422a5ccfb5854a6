"""Fixtures for every end-to-end test."""

import os

import pytest

pytest.register_assert_rewrite("harness")

from harness import Daemon  # noqa: E402

pytest_plugins = ["harness.statistical", "harness.suites"]


@pytest.fixture(autouse=True)
def no_inherited_settings(monkeypatch):
    for name in list(os.environ):
        if name.startswith(("PERF_", "PHP_PERF_")) or name == "HOTFRAME_SERVER":
            monkeypatch.delenv(name)


@pytest.fixture
def daemon():
    with Daemon() as running:
        yield running
