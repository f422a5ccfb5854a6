"""A web application for the benchmarks and the soak: the user's own, or MediaWiki."""

import argparse
import re
from dataclasses import dataclass, field
from pathlib import Path

from . import fastcgi


@dataclass
class Application:
    root: Path
    uris: list[str]
    ini: list[str] = field(default_factory=list)
    env: list[str] = field(default_factory=list)
    varying: str = "^"

    def requests(self) -> list[bytes]:
        return [fastcgi.encode(self.script_of(uri), uri) for uri in self.uris]

    def script_of(self, uri: str) -> Path:
        """As a web server would choose it for WordPress, Laravel or Symfony."""
        path = uri.partition("?")[0].lstrip("/")
        return self.root / (path if path.endswith(".php") else "index.php")

    def pool_lines(self) -> str:
        return "".join("env[{}] = {}\n".format(*pair.split("=", 1)) for pair in self.env)

    def steady(self, body: bytes) -> bytes:
        """Without what differs between any two responses."""
        return re.sub(self.varying.encode(), b"", body)


def add_application_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("an application of your own")
    group.add_argument("--root", type=Path, metavar="FOLDER", help="its document root")
    group.add_argument("--uri", action="append", help="requested in turn; may be repeated (/index.php)")
    group.add_argument("--ini", action="append", default=[], metavar="KEY=VALUE", help="a line of php.ini")
    group.add_argument("--env", action="append", default=[], metavar="NAME=VALUE", help="a variable for the workers")
    group.add_argument("--varying", default="^", metavar="REGEX", help="what differs in any two responses")


def own_application(arguments: argparse.Namespace) -> Application | None:
    if not arguments.root:
        return None
    uris = arguments.uri or ["/index.php"]
    return Application(arguments.root.resolve(), uris, arguments.ini, arguments.env, arguments.varying)
