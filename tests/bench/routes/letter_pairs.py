"""Prints proto/route_letter_pairs.h: how often each letter follows another, in eight languages and in code.

Needs the packages wamerican, wdutch, wfrench, witalian, wngerman, wpolish, wspanish, wswedish and
php-laravel-framework. The argument is the folder that the word lists are in, if that is not /usr/share/dict.
"""

import collections
import math
import re
import string
import sys
from pathlib import Path

LANGUAGES = ["dutch", "french", "italian", "ngerman", "polish", "spanish", "swedish"]
ABBREVIATIONS = """ajax cdn cfg cgi cms crm css csv dns docx faq gdpr gql graphql html http img ipv jpg js json jwks jwt kb ldap
mfa mgmt msg mysql nginx oauth oidc pdf php pkg png pwd qr rpc rss saml sdk sms smtp sql src ssl sso svg tmp txt url vpc webp wp
www xhr xlsx xml xmlrpc xsl""".split()
SYMBOLS = " " + string.ascii_lowercase
MOST_HALF_BITS = 22


def pair_shares(words):
    counts = collections.Counter(pair for word in words for pair in zip(f" {word}", f"{word} "))
    total = sum(counts.values())
    return {pair: count / total for pair, count in counts.items()}


def listed(path):
    return re.findall("^[a-z]+$", path.read_text(errors="replace").lower(), re.MULTILINE)


def in_code(folder):
    for path in sorted(folder.rglob("*.php")):
        yield from {word.lower() for word in re.findall("[A-Z]?[a-z]{2,}", path.read_text(errors="replace"))}


def main():
    lists = Path(sys.argv[1] if len(sys.argv) > 1 else "/usr/share/dict")
    sources = [(0.05, listed(lists / language)) for language in LANGUAGES]
    sources += [(0.2, listed(lists / "american-english")), (0.4, in_code(Path("/usr/share/php/Illuminate")))]
    sources += [(0.05, ABBREVIATIONS)]
    shares = collections.Counter()
    for weight, words in sources:
        shares.update({pair: weight * share for pair, share in pair_shares(words).items()})

    print("// Written by tests/bench/routes/letter_pairs.py.\n#pragma once\n")
    print("#include <array>\n#include <string_view>\n\nnamespace hotframe::route {\n")
    print("// What a letter (the column) costs after another (the row), in half bits above 'a'. The first row")
    print("// and the first column are the edge of a word.")
    print("inline constexpr std::array<std::string_view, 27> kLetterPairs{")
    for first in SYMBOLS:
        total = sum(shares[first, second] for second in SYMBOLS)
        costs = [-2 * math.log2(max(shares[first, second] / total, 1e-9)) for second in SYMBOLS]
        row = "".join(chr(ord("a") + min(round(cost), MOST_HALF_BITS)) for cost in costs)
        print(f'    "{row}",  // {first.strip() or "edge"}')
    print("};\n\n}  // namespace hotframe::route")


main()
