"""Drives the views of an incident, and the exported file, in both browsers. The checks are in checks/views/."""

import pytest
from incident_fleet import TRACE, incident
from serving import NEEDS_BROWSERS, run_checks, web

from harness import hotframe, php_command
from harness.engine import is_built_in
from harness.fake_agent import MS, FakeAgent, batch
from harness.fake_calls import RATES, Sent
from harness.measures import produce_level


def send_blog(daemon, second):
    """A plugin computes on one route and waits for a remote host on another. Of 10 s in all, 6 go to waiting for a core."""
    archive, rates = Sent(b"/archive"), Sent(b"/rates")
    for number in range(1, 5):
        archive.sample("index.php;sidebar:3", 500, number).end(number, cpu_ns=500 * MS)
        rates.sample("index.php:2;" + RATES, 500, number).call(number, [(RATES, 1, 0, 500)]).end(number)
        rates.samples[-1]["state"] = 1
    crowded = Sent(b"/crowded")
    for number in range(1, 13):
        crowded.sample("index.php", 500, number).end(number)
        crowded.samples[-1]["state"] = 2
    for sent in (archive, rates, crowded):
        FakeAgent(daemon, protocol_version=2).send(batch=sent.batch(time=second * 10**9)).finish()


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    folder = tmp_path_factory.mktemp("incident")
    with incident(folder) as fleet:
        central = fleet.central
        # As an agent merges the ticks of a long wait: two seconds at a time, from any moment.
        asleep = fleet.since - 30
        waits = [{"offset_us": at, "weight_ns": 2000 * MS, "ticks": 200, "stack": 2, "context": 1, "state": 1} for at in range(-120_000, 5_000_000, 2_000_000)]
        FakeAgent(central).send(batch=batch(service=b"sleeper", samples=waits, time=asleep * 10**9)).finish()

        blog = asleep - 30
        send_blog(central, blog + 2)

        level = produce_level(central)

        wide, recording = folder / "wide.folded", folder / "script.hotframe"
        wide.write_text("".join(f"main;step{number} {number + 1}\n" for number in range(120)))
        extensions = [f"-dextension={name}" for name in ["pdo", "pdo_sqlite"] if not is_built_in(name)]
        script = f"require '{fleet.root}/src/faults.php'; Shop\\listProducts(); Shop\\report();"
        hotframe("record", "--memory", "-o", recording, "--", *php_command(*extensions, "-r", script))

        # More kinds of error than a list shows, and each more frequent than the one that ends the script.
        noisy, throwing = folder / "noisy.hotframe", folder / "noisy.php"
        caught = "try { throw new Exception(); } catch (Exception) {}\n" * 210
        throwing.write_text(f"<?php foreach ([1, 2, 3] as $_) {{\n{caught} usleep(20000); }}\nthrow new RangeException();")
        hotframe("record", "-o", noisy, "--", *php_command(throwing), status=255)

        files = {name: folder / f"{name}.html" for name in ["central", "recording", "request"]}
        export = ["export", "--format", "html", "-o"]
        central.run(*export, files["central"], "--since", fleet.since, "--until", fleet.until, "--source-root", fleet.root)
        central.run(*export, files["request"], "--request", "export-1")
        hotframe(*export, files["recording"], "-i", recording)
        with (
            web("--server", central.query_socket, "--source-root", fleet.root) as url,
            web("-i", wide) as wide_url,
            web("-i", noisy) as noisy_url,
        ):
            yield {
                "server": str(central.query_socket),
                "since": fleet.since,
                "until": fleet.until,
                "asleep": asleep,
                "blog": blog,
                "level": level,
                "trace": TRACE,
                "wide": str(wide),
                "recording": str(recording),
                "files": {name: str(file) for name, file in files.items()},
                "urls": {"daemon": url, "wide": wide_url, "noisy": noisy_url},
            }


@NEEDS_BROWSERS
def test_the_views_lead_to_the_cause(scene, tmp_path):
    run_checks("views/all.mjs", tmp_path, scene)
