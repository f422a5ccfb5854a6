"""The two error rates of the rule that keeps a path's segment only when it reads as words.

Needs the packages wordpress, python3-botocore, wngerman and wfrench, as sources of real names.
"""

import argparse
import base64
import json
import random
import re
import string
import subprocess
import uuid
from pathlib import Path
from urllib.parse import quote

LOWER, UPPER, DIGITS = string.ascii_lowercase, string.ascii_uppercase, string.digits
RANDOM = random.Random(1)


def drawn(alphabet, length):
    return "".join(RANDOM.choices(alphabet, k=length))


def base64url(data):
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


def jwt():
    claims = json.dumps({"sub": drawn(DIGITS, 6), "exp": RANDOM.randrange(2**31)}).encode()
    return ".".join(map(base64url, [b'{"alg":"HS256","typ":"JWT"}', claims, RANDOM.randbytes(32)]))


def address():
    return f"{drawn(LOWER, 5)}.{drawn(LOWER, 7)}@{drawn(LOWER, 6)}.org"


SECRETS = {
    "JWT": jwt,
    "e-mail address": address,
    "e-mail address, encoded": lambda: quote(address()),
    "UUID": lambda: str(uuid.UUID(bytes=RANDOM.randbytes(16))),
    "base64, encoded, 24": lambda: quote(base64.b64encode(RANDOM.randbytes(18)), safe=""),
    "five groups of five capitals and digits": lambda: "-".join(drawn(UPPER + DIGITS, 5) for _ in range(5)),
}
for name, alphabet, lengths in [
    ("hex", DIGITS + "abcdef", (8, 12, 16, 22, 32)),
    ("base64url", LOWER + UPPER + DIGITS + "-_", (8, 12, 16, 22, 32)),
    ("letters and digits", LOWER + UPPER + DIGITS, (8, 12, 16, 22, 32)),
    ("small letters and digits", LOWER + DIGITS, (8, 12, 16, 22, 32)),
    ("capitals and digits", UPPER + DIGITS, (8, 12, 16, 22, 32)),
    ("small letters", LOWER, (8, 12, 16, 22, 32)),
]:
    SECRETS |= {f"{name}, {n}": lambda alphabet=alphabet, n=n: drawn(alphabet, n) for n in lengths}


def real_names(root):
    wordpress = list(Path("/usr/share/wordpress").rglob("*.php"))
    code = "".join(path.read_text(errors="replace") for path in wordpress)
    yield "WordPress's file names", {path.name for path in wordpress}
    yield "WordPress's hooks and actions", set(re.findall(r"(?:do_action|apply_filters)\( '([\w-]+)'", code))
    services = (root / "usr/lib/python3/dist-packages/botocore/data").glob("*/*/service-2.json")
    operations = [one for path in services for one in json.loads(path.read_text())["operations"].values()]
    paths = " ".join(re.sub(r"\{.*?\}|[?#].*", "", one["http"]["requestUri"]) for one in operations)
    yield "Segments of AWS's REST paths", set(re.findall(r"[^/ ]+", paths))
    names = {one["name"] for one in operations}
    yield "AWS's operations", names
    yield "Those with a digit and 20 characters", {name for name in names if re.match(r"(?=.*\d).{20}", name)}
    for language in "ngerman", "french":
        words = (root / "usr/share/dict" / language).read_text().split()
        yield f"Three words of {language}", {quote("-".join(RANDOM.sample(words, 3))) for _ in range(10_000)}


def shapes(program, segments):
    paths = "".join(f"/x/{segment}\n" for segment in segments)
    routes = subprocess.run([program], input=paths, capture_output=True, text=True, check=True).stdout
    return zip(segments, (route[3:] for route in routes.splitlines()), strict=True)


def shows_four_characters(shape):
    return len(re.sub(r"\{\w+\}|[^a-zA-Z0-9]", "", shape)) >= 4


def report(kind, wrong, count):
    print(f"{kind:42}{len(wrong):7} of {count:6} {len(wrong) / count:8.3%}  {' '.join(wrong[:6])[:110]}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", default=Path(__file__).parents[2] / "build/bin/name_routes")
    parser.add_argument("--root", type=Path, default="/", help="where botocore and the word lists are unpacked")
    parser.add_argument("--count", type=int, default=100_000, help="secrets of each kind")
    options = parser.parse_args()

    print("Secrets of which four or more letters or digits stay")
    for kind, make in SECRETS.items():
        pairs = shapes(options.program, [make() for _ in range(options.count)])
        report(kind, [shape for _, shape in pairs if shows_four_characters(shape)], options.count)
    print("\nNames that become {hash}")
    for kind, names in real_names(options.root):
        report(kind, [name for name, shape in shapes(options.program, sorted(names)) if "{hash}" in shape], len(names))


main()
