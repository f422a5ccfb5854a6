"""Makes a small wiki about made-up ferry lines, on SQLite, from the MediaWiki that build.sh unpacks."""

import os
import random
import secrets
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from xml.sax.saxutils import escape

from .application import Application
from .programs import BUILD, PHP

SOURCE = BUILD / "tools/usr/share/mediawiki"
EXTENSIONS = "ctype fileinfo iconv intl mbstring pdo pdo_sqlite tokenizer xml dom xmlreader xmlwriter".split()
LINES = 15
URIS = [
    "/index.php?title=Line_3",
    "/api.php?action=parse&format=json&contentmodel=wikitext&text=%7B%7B:Line_1%7D%7D",
    "/index.php?title=Special:Search&fulltext=1&search=winter",
    "/index.php?title=Line_1&action=history",
    "/index.php?title=Special:RecentChanges",
    "/load.php?modules=startup&only=scripts&raw=1&skin=vector&lang=en",
]
# Comments, ids and reports of time, and the time of day.
VARYING = r'(?s)<!--.*?-->|"wgRequestId":"\w+"|"wgPageParseReport".*?</script>|"wgBackendResponseTime":\d+|20\d{12}|\d\d(:|%3A)\d\d'
TEMPLATES = {
    "Fare": "{{#ifeq:{{{1}}}|0|free|{{formatnum:{{#expr:{{{1}}} / 100 round 2}}}} crowns}}",
    "Sailing": "|-\n| {{padleft:{{{hour}}}|2}}h || {{Fare|{{{fare}}}}} || {{#if:{{{cars|}}}|{{{cars}}} cars|on foot}}",
    "Pier": "<div class='pier'>''{{uc:{{{1}}}}}'' is open {{#switch:{{{2}}}|0=all year|1=in summer|in winter}}.</div>",
}


def timetable(line: int, piers: int) -> str:
    draw = random.Random(line)
    text = f"'''Line {line}''' calls at {piers} piers. [[Category:Ferry lines]]\n"
    for pier in range(1, piers + 1):
        text += f"== Pier {pier} ==\n{{{{Pier|Pier {pier}|{draw.randrange(3)}}}}}\n"
        text += f"Change to [[Line {draw.randint(1, LINES + 5)}]], except in winter.<ref>Notice {line}/{pier}.</ref>\n"
        text += '{| class="wikitable"\n! Leaves !! Fare !! Takes\n'
        for hour in sorted(draw.sample(range(5, 24), 4)):
            text += f"{{{{Sailing|hour={hour}|fare={draw.randrange(4000)}|cars={draw.choice(['', 12, 40])}}}}}\n"
        text += "|}\n"
    return text + "== Notices ==\n<references/>"


def pages() -> Iterator[tuple[str, list[str]]]:
    """Each with its revisions."""
    yield from ((f"Template:{name}", [text]) for name, text in TEMPLATES.items())
    yield "Line 1", [timetable(1, piers) for piers in range(4, 41, 4)]
    yield from ((f"Line {line}", [timetable(line, 12)]) for line in range(2, LINES + 1))


def dump() -> str:
    edited = int(time.time()) - 86_400
    text = '<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.11/" version="0.11">'
    for title, revisions in pages():
        text += f"<page><title>{title}</title>"
        for revision in revisions:
            edited += 60
            text += time.strftime("<revision><timestamp>%FT%TZ</timestamp>", time.gmtime(edited))
            text += f"<contributor><username>Admin</username></contributor><text>{escape(revision)}</text></revision>"
        text += "</page>"
    return text + "</mediawiki>"


def make_wiki(folder: Path, with_pages: bool = True) -> Application:
    if not SOURCE.exists():
        raise SystemExit(f"{SOURCE} is missing: ./build.sh test all, bench and soak unpack it")
    folder.mkdir()
    settings = folder / "LocalSettings.php"
    ini = [*(f"extension={name}" for name in EXTENSIONS), "memory_limit=256M"]

    def maintain(script: str, *words: object, stdin: str = "") -> None:
        command = [PHP, "-n", *(f"-d{line}" for line in ini), SOURCE / f"maintenance/{script}.php", *words]
        env = {**os.environ, "MW_CONFIG_FILE": str(settings)}
        result = subprocess.run(command, input=stdin, env=env, capture_output=True, text=True)
        if result.returncode != 0:
            raise SystemExit(f"MediaWiki's {script}.php failed:\n{result.stdout}{result.stderr}")

    database = ["--dbtype=sqlite", f"--dbpath={folder}", f"--confpath={folder}"]
    site = ["--server=http://localhost", "--scriptpath=", "--skins=Vector", f"--pass={secrets.token_hex()}"]
    maintain("install", *database, *site, "Ferries", "Admin")
    with settings.open("a") as file:
        file.write("""
            $wgExtensionDirectory = "$IP/extensions-core";
            wfLoadExtensions(['Cite', 'ParserFunctions']);
            $wgCacheDirectory = $wgTmpDirectory = $wgUploadDirectory = __DIR__;
            $wgDBerrorLog = false;
            $wgDebugLogGroups = [];
            $wgJobRunRate = 0;
            $wgPingback = $wgUseInstantCommons = $wgEnableEmail = false;
            // Where Excimer is loaded, these would give every pool its threads.
            $wgRequestTimeLimit = null;
            $wgCriticalSectionTimeLimit = INF;
        """)
    if with_pages:
        maintain("importDump", stdin=dump())
        maintain("rebuildall")
    return Application(SOURCE, URIS, ini, [f"MW_CONFIG_FILE={settings}"], VARYING)
