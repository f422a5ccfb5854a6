"""Makes native recordings in the working folder, and reads them."""

import json
from pathlib import Path

from harness import hotframe, hotframe_json

PROGRAMS = Path(__file__).parent / "programs"
FILE = "profile.hotframe"
# The programs repeat themselves, so the interval is not a round number. The event is the same on
# every machine, and the same as perf's.
SAMPLING = ["--native", "--event", "cpu-clock", "--interval", "317us"]


def record(*command, **options):
    """Returns what hotframe said. The shell tells the PID, so that the perf map can be removed."""
    run = hotframe("record", *SAMPLING, "--", "sh", "-c", 'echo $$; exec "$@"', "sh", *command, **options)
    Path(f"/tmp/perf-{run.stdout.split()[0]}.map").unlink(missing_ok=True)
    return run.stderr


def top(*arguments):
    return hotframe_json("top", "-i", FILE, "-n", "0", *arguments)


def seconds(answer, name, column="self_seconds"):
    """Of the one function of that name. Java's and C++'s names are qualified."""
    names = (name, f"work::{name}", f"Split.{name}(int)")
    rows = [row for row in answer["rows"] if row["name"] in names]
    assert len(rows) == 1, (name, answer["rows"][:10])
    return rows[0][column]


def share(answer, first="heavy", second="light"):
    """The first function's percentage of the two."""
    return 100 * seconds(answer, first) / (seconds(answer, first) + seconds(answer, second))


def stacks(*arguments):
    """Each stack as a list of names, root first, heaviest first."""
    folded = hotframe("export", "--format", "folded", "-i", FILE, *arguments).stdout
    rows = [line.rsplit(" ", 1) for line in folded.splitlines()]
    return [stack.split(";") for stack, _ in sorted(rows, key=lambda row: -int(row[1]))]


def threads_with_timelines():
    """Their names."""
    tracks = json.loads(hotframe("export", "--format", "firefox", "-i", FILE).stdout)["threads"]
    return [marker["method"] for track in tracks for marker in track["markers"]["data"]]
