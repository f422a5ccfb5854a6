"""Holds the includes between folders to the table in docs/internals/architecture.md."""

import re

from harness.programs import ROOT
from pages import first_cells, page

LISTED = first_cells(page("internals/architecture.md").partition("## Folders")[2].partition("\n## ")[0])


def test_every_folder_is_listed():
    folders = [path for top in ("agent", "daemon") for path in (ROOT / top).iterdir() if path.is_dir()]
    assert {"proto", "systemd", *(str(path.relative_to(ROOT)) for path in folders)} == set(LISTED)


def test_a_folder_includes_only_those_above_it_on_its_own_side():
    includes = [
        (folder, path.name, included)
        for folder in LISTED
        for path in [*(ROOT / folder).glob("*"), *(ROOT / folder).glob("*/*")]
        if path.suffix in (".h", ".cc")
        for included in re.findall(r'#include ["<](proto|(?:agent|daemon|tests)/\w+)/', path.read_text())
    ]
    assert len(includes) > 500

    def is_allowed(folder, included):
        is_above = included in LISTED[: LISTED.index(folder) + 1]
        return is_above and (included == "proto" or included.split("/")[0] == folder.split("/")[0])

    assert [include for include in includes if not is_allowed(include[0], include[2])] == []


def test_the_agents_core_knows_nothing_of_php():
    for path in (ROOT / "agent/core").rglob("*.*"):
        assert not re.search(r"#include <(php|zend|Zend|SAPI)", path.read_text()), path
