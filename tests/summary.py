"""usage: summary.py FOLDER

Adds up the JUnit reports that ctest and pytest left there, and lists the repeated and skipped tests,
of which ctest says nothing. If HOTFRAME_ALLOWED_SKIPS is set, it is a regular expression, and a skip
whose reason does not match it makes the exit status 1.
"""

import os
import re
import sys
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree


def tests_in(folder: Path) -> list[ElementTree.Element]:
    """Without ctest's entries for pytest's files, which have reports of their own."""
    tests = [test for path in sorted(folder.rglob("*.xml")) for test in ElementTree.parse(path).iter("testcase")]
    return [test for test in tests if not test.get("name").startswith("e2e/")]


def has_failed(test: ElementTree.Element) -> bool:
    return test.find("failure") is not None or test.find("error") is not None


def reason_for_skip(test: ElementTree.Element) -> str | None:
    if (skip := test.find("skipped")) is None:
        return None
    # GoogleTest prints it, and pytest has only "collection skipped" as the message for a whole file.
    printed = re.search(r": Skipped\n(.*)|'Skipped: (.*)'\)", f"{test.findtext('system-out')}{skip.text}")
    return printed[printed.lastindex] if printed else skip.get("message")


def main(folder: Path, allowed: str) -> int:
    tests = tests_in(folder)
    repeats = [(test, miss) for test in tests for miss in test.iterfind(".//property[@name='repeated']")]
    skips = Counter(reason for test in tests if (reason := reason_for_skip(test)) is not None)
    failed = sum(map(has_failed, tests))
    passed = len(tests) - failed - skips.total()

    print(f"\n{passed} passed, {failed} failed, {len(repeats)} repeated, {skips.total()} skipped")
    for test, miss in repeats:
        print(f"  repeated {test.get('classname')}.{test.get('name')}: {miss.get('value')}")
    needless = [reason for reason in skips if not re.search(allowed, reason)]
    for reason, count in skips.most_common():
        print(f"  {count} skipped{', which is NOT ALLOWED here' if reason in needless else ''}: {reason}")
    return 1 if needless or not passed else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), os.environ.get("HOTFRAME_ALLOWED_SKIPS", "")))
