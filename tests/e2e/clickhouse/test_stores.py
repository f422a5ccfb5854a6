"""Runs the tests in stores/, which put the same questions to SQLite and to ClickHouse."""

import os
import subprocess

import pytest

from harness.clickhouse import ClickHouse, CurrentClickHouse
from harness.programs import BUILD


def run_suite(*servers, only="*"):
    shards = " ".join(server.address for server in servers)
    result = subprocess.run(
        [BUILD / "bin/clickhouse_tests", f"--gtest_filter={only}"],
        env={**os.environ, "HOTFRAME_TEST_SHARDS": shards, "RC_PARAMS": "seed=1"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
    )
    print(result.stdout)
    assert result.returncode >= 0, "crashed"
    assert result.returncode == 0 and "[       OK ] BothStores" in result.stdout


def test_on_two_shards_of_debians_release(clickhouse):
    with ClickHouse() as second:
        run_suite(clickhouse, second)


@pytest.mark.skipif(not CurrentClickHouse.installed, reason="it needs chdb, which ./build.sh test installs")
def test_on_a_current_release():
    with CurrentClickHouse() as current:
        assert int(current.sql("SELECT version()", "default")[0][0].split(".")[0]) >= 26
        # It runs one statement at a time, so nothing races there. The other three have no SQL of their own.
        run_suite(current, only="BothStores.*:PushQueues.Give*:Projections.NeedOnly*:Projections.Know*:Subsets.OfRows*-*Race:*NobodyWaits:*Repeat*:*TooLarge:*BreaksOff")
