"""Which names of tables and hosts leave the process."""

import re
import socket

import pytest
from called import Called


@pytest.mark.parametrize("mode", ["plain", "opcache"])
def test_a_name_stays_only_if_the_code_or_its_settings_spell_it_out(tmp_path, monkeypatch, mode):
    (tmp_path / "settings.php").write_text("<?php return ['prefix' => 'boutique_'];")
    (tmp_path / "report.sql").write_text("SELECT turnover FROM quarters")
    (tmp_path / "services.ini").write_text("tax = vat.revenue.test")
    monkeypatch.setenv("SEARCH_HOST", "finder-12-west.example.test")
    with socket.socket() as refusing:
        refusing.bind(("127.0.0.1", 0))
        arguments = [tmp_path, refusing.getsockname()[1], "globex"]
        called = Called(tmp_path, "tenants.php", "pdo pdo_sqlite curl", *arguments, mode=mode)
    assert called.output == "done\n"
    assert {row["name"] for row in called.rows if row["kind"] == "sql"} == {
        "[connect]",
        "SELECT id FROM orders_{name}",
        "SELECT {name}.orders.id FROM {name}.orders",
        "SELECT id FROM boutique_orders",
        "SELECT nickname FROM delivery_categories",
        "SELECT id FROM ledger_lines",
        "SELECT turnover FROM quarters",
    }
    assert sorted(re.sub("#[0-9]+$", "#", row["target"]) for row in called.rows if row["kind"] == "http") == [
        "192.0.2.8",
        "api.stripe.test",
        "finder-12-west.example.test",
        "vat.revenue.test",
        "www.{name}.test#",
        "{address}#",
        "{name}.tenants.example.test#",
        "{name}.tenants.example.test#",
    ]
    assert "globex" not in str(called.rows) + str(list(called.stacks()))
