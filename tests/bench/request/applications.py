"""The real applications whose requests are timed."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from frameworks.sites import Site, Visit, make_laravel, make_wordpress
from harness.application import Application
from harness.databases import MariaDb
from harness.mediawiki import make_wiki
from request.pools import Workload

APPLICATIONS = {"mediawiki": "MediaWiki", "wordpress": "WordPress", "laravel": "Laravel"}


@contextlib.contextmanager
def requests_to(name: str, excimer: str, folder: Path) -> Iterator[Workload]:
    title = f"Requests to {APPLICATIONS[name]}"

    def of_site(site: Site, uris: list[str]) -> Workload:
        ini = [line for line in site.ini("opcache") if line != "zend_extension=opcache"]
        env = [f"{name}={value}" for name, value in site.env.items()]
        turns = [[site.request(Visit(uri, ""))] * 4 for uri in uris]
        return Workload(title, Application(site.documents, uris, ini, env), turns, excimer, folder, tiny=False)

    if name == "mediawiki":
        yield Workload.of_application(title, make_wiki(folder / name), excimer, folder)
    elif name == "wordpress":
        with MariaDb(database="club") as database:
            yield of_site(make_wordpress(folder / name, database.socket), ["/", "/boathouse/", "/?s=regatta", "/wp-json/wp/v2/posts"])
    else:
        yield of_site(make_laravel(folder / name), ["/", "/books", "/readers/ada/poetry"])
