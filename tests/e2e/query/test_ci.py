"""Repeated runs, and a comparison for a pull request."""

import re
import subprocess

import pytest
from harness import hotframe, hotframe_json
from harness.fake_agent import MS, FakeAgent, batch
from harness.programs import PHP, ROOT, find_program


def test_each_run_has_its_number_and_a_failure_ends_them(tmp_path):
    code = "file_put_contents('n', $n = @file_get_contents('n') . 'x'); usleep(30000); exit(strlen($n) == 5 ? 7 : 0);"
    for name, runs, status in [("three", 3, 0), ("two", 9, 7)]:
        hotframe("record", "--runs", runs, "-o", name, "--", PHP, "-r", code, cwd=tmp_path, status=status)
    rows = hotframe_json("top", "-i", "three", "--by", "label:hotframe.run", cwd=tmp_path)["rows"]
    assert sorted(row["name"] for row in rows) == ["1", "2", "3"]
    assert all(row["total_seconds"] > 0.025 for row in rows)
    answer = hotframe_json("diff", "three", "two", cwd=tmp_path)
    assert (answer["base"]["runs"], answer["new"]["runs"]) == (3, 2)
    assert "--runs" in hotframe("record", "--runs", 0, "--", "true", status=2).stderr


def send(daemon, side, runs_ms, requests=0, name=b"work"):
    """Each run waits for so long in all, in that many equal requests."""
    agent = FakeAgent(daemon)
    for run, ms in enumerate(runs_ms, 1):
        labels = {b"side": side, b"hotframe.run": b"%d" % run}
        sample = {"weight_ns": ms * MS, "ticks": ms, "stack": 2, "context": 1, "state": 1}
        ended = [{"number": run * 1000 + n, "context": 1, "wall_ns": ms * MS // requests} for n in range(requests)]
        route = b"/cart" if requests else b""
        agent.send(batch=batch([b"main", name], route=route, labels=labels, samples=[sample], requests=ended))
    agent.finish()


@pytest.mark.parametrize("how", [("--per", "total"), ("--per", "request"), ("--by", "route")])
def test_a_change_within_the_spread_of_the_runs_is_noise(daemon, how):
    requests = 0 if "total" in how else 100
    send(daemon, b"steady", [10_000] * 3, requests)
    send(daemon, b"slower", [12_000, 12_100, 11_900, 12_000], requests)
    send(daemon, b"scattered", [7_000, 17_000, 9_000, 15_000], requests)

    def compared(side):
        answer = daemon.query("diff", "side=steady", f"side={side}", "--noise", *how)
        assert answer["total"]["share"] == pytest.approx(0.2)
        assert answer["rows"][0]["change_seconds"] == pytest.approx(2 / (requests or 1))
        return answer["total"]["verdict"], answer["rows"][0]["verdict"], answer["remarks"]

    assert compared("slower")[:2] == ("slower", "slower")
    *verdicts, remarks = compared("scattered")
    assert verdicts == ["noise", "noise"]
    assert any("3 runs that differ by 0.0%, and the new side 4 runs that differ by 39.7%" in text for text in remarks)


def test_markdown_has_the_verdict_and_the_rows_and_no_markup_from_names(daemon):
    name = b"a|b <img src=x> [c](http://d) @team #1 GH-2 :smile: www.f.org `e`\n"
    send(daemon, b"base", [10_000], name=name)
    send(daemon, b"new", [15_000], name=name)
    sides = ["diff", "side=base", "side=new", "--per", "total", "--markdown"]
    text = daemon.run(*sides, "--fail-over", "10%", status=3).stdout
    assert text.startswith("### hotframe: failed\n\n**Reason:** the total is 50% slower")
    assert "\n- The total is up: +50.0%" in text
    heading, rule, row = (re.split(r"(?<!\\)\|", line) for line in text.splitlines() if line.startswith("|"))
    assert len(heading) == len(rule) == len(row)
    assert [cell.strip() for cell in row[1:2] + row[3:6]] == ["**slower**", "10.0s", "15.0s", "+5.00s"]
    assert re.findall(r"(?<!\\)(?:<img|\[|`)|@team|#1|://|GH-2|:smile:|www\.", text) == []
    same = daemon.run("diff", "side=base", "side=base", "--per", "total", "--markdown").stdout
    assert "No function has changed" in same and "|" not in same
    assert "give one" in daemon.run(*sides, "--json", status=2).stderr


@pytest.mark.needs("actionlint")
def test_the_manuals_workflow_passes_actionlint():
    (workflow,) = re.findall(r"(?s)```yaml\n(.*?)```", (ROOT / "docs/guides/deploy.md").read_text())
    result = subprocess.run([find_program("actionlint"), "-"], input=workflow, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout
