"""Laravel's routes, templates, commands and queue jobs."""

import subprocess
from collections.abc import Iterator

import pytest
from sites import NO_TICKS, Site, Visit, functions, make_laravel, outcomes, routes, seconds_in, wait_until_idle

from harness import Daemon, wait_until
from harness.engine import MODES

VISITS = [
    Visit("/", "/"),
    Visit("/books", "/books"),
    Visit("/books/atlas-a", "/books/{slug}", method="POST"),
    Visit("/books/never-written", "/books/{slug}", 404),
    Visit("/readers/ada/poetry", "/readers/{name}/{shelf?}"),
    Visit("/inner", "/inner"),
    Visit("/named/1", "my own name"),
    Visit("/broken/1", "/broken/{id}", 500),
    Visit("/nowhere", "[not found]", 404),
    Visit("/old/anything", "[not found]", 404),
    # Laravel makes this route from the path, so it needs placeholders.
    Visit("/books/ada@example.com", "/books/{email}", method="OPTIONS"),
]


@pytest.fixture(scope="module")
def library(tmp_path_factory: pytest.TempPathFactory) -> Site:
    return make_laravel(tmp_path_factory.mktemp("laravel"))


def artisan(site: Site, daemon: Daemon, *words: str, mode: str = "opcache", status: int = 0, **env: str) -> None:
    result = subprocess.run(site.php(mode, "artisan", *words), env=daemon.env(**env), capture_output=True, text=True)
    assert result.returncode == status, result.stdout + result.stderr


@pytest.mark.parametrize("mode", MODES)
def test_a_request_without_a_tick_has_its_pattern(library: Site, daemon: Daemon, mode: str) -> None:
    library.visit(daemon, mode, NO_TICKS, VISITS)
    [failed] = daemon.query("requests", "--outcome", "error")["rows"]
    assert [failed["error"][member] for member in ["name", "file", "line"]] == ["RuntimeException", "routes/web.php", 29]


@pytest.mark.parametrize("mode", MODES)
def test_blade_frames_have_their_templates_names_and_lines(library: Site, daemon: Daemon, mode: str) -> None:
    library.visit(daemon, mode, "1ms", [Visit("/books/atlas-b", "/books/{slug}")] * 4)
    found = functions(daemon)
    assert found["books/page.blade.php"]["file"] == "resources/views/books/page.blade.php"
    assert not [name for name, row in found.items() if "storage/framework" in name + row["file"]]
    assert library.lines_calling(daemon, "books/page.blade.php", "hash_pbkdf2") == {
        10: "<x-badge",
        14: "{{ $book->checksum() }}",
        15: "@include('books.label')",
        18: "</x-badge>",
    }
    assert library.lines_calling(daemon, "books/label.blade.php", "hash_pbkdf2").keys() == {2, 5}
    assert library.lines_calling(daemon, "components/badge.blade.php", "hash_pbkdf2").keys() == {3}


@pytest.mark.parametrize("mode", ["plain", "opcache"])
def test_a_template_that_is_edited_gets_its_new_lines(library: Site, daemon: Daemon, mode: str) -> None:
    template = library.root / "resources/views/notice.blade.php"
    with library.serve(mode, daemon, "1ms") as fpm:
        for line, function in [(2, "usleep(80_000)"), (5, "time_nanosleep(0, 80_000_000)")]:
            template.write_text("{{--" + "\n" * (line - 1) + "--}}{{ " + function + " }}")
            library.answer(fpm, Visit("/notice", "/notice"))
    routes(daemon, 2)
    assert library.lines_calling(daemon, "notice.blade.php", "usleep").keys() == {2}
    assert library.lines_calling(daemon, "notice.blade.php", "time_nanosleep").keys() == {5}


def test_the_users_patterns_and_keys_win(library: Site, daemon: Daemon) -> None:
    visits = [Visit("/readers/ada/poetry", "/readers/*"), Visit("/?tab=new", "/?tab=new")]
    library.visit(daemon, "opcache", NO_TICKS, visits, PERF_ROUTES="/readers/*", PERF_ROUTE_KEYS="tab")


def test_a_request_that_is_stuck_and_killed_has_its_pattern(library: Site, daemon: Daemon) -> None:
    assert library.route_when_killed(daemon, "/stuck/here") == "/stuck/{id}"


def test_a_command_is_one_request_and_fails_by_its_status(library: Site, daemon: Daemon) -> None:
    for status in [0, 3]:
        artisan(library, daemon, "library:audit", str(status), status=status)
    assert outcomes(daemon, 2) == {"library:audit": (2, 1)}
    assert r"Illuminate\Foundation\Application::bootstrapWith" in functions(daemon, "--route", "library:audit")


@pytest.mark.parametrize("mode", MODES)
def test_jobs_have_their_classes_and_outcomes(library: Site, daemon: Daemon, mode: str) -> None:
    library.run("artisan", "library:queue", "Remind", "Crash", "Reindex", "GiveUp", "Remind")
    artisan(library, daemon, "library:drain", mode=mode)
    assert outcomes(daemon, 5) == {
        r"App\Jobs\Remind": (2, 0),
        r"App\Jobs\Crash": (1, 1),
        r"App\Jobs\Reindex": (1, 0),
        r"App\Jobs\GiveUp": (1, 1),
    }
    [crash] = daemon.query("requests", "--route", r"App\Jobs\Crash")["rows"]
    assert (crash["outcome"], crash["error"]["function"], crash["error"]["line"]) == ("error", r"App\Jobs\Crash::handle", 12)
    reminding = functions(daemon, "--route", r"App\Jobs\Remind")
    assert r"App\Jobs\Remind::handle" in reminding and r"App\Jobs\Reindex::handle" not in reminding
    # The thread is sampled again once the worker has stopped.
    wait_until(lambda: "time_nanosleep" in functions(daemon))


@pytest.fixture
def worker(library: Site, daemon: Daemon) -> Iterator[subprocess.Popen[bytes]]:
    command = library.php("opcache", "artisan", "queue:work", "--sleep=0.2", "--rest=0.2")
    with subprocess.Popen(command, env=daemon.env(), stdout=subprocess.DEVNULL) as process:
        yield process
        process.terminate()
    assert process.returncode == 0


def test_a_worker_that_waits_is_not_sampled(library: Site, daemon: Daemon, worker: subprocess.Popen[bytes]) -> None:
    for done in [1, 2]:
        library.run("artisan", "library:queue", "Remind")
        [job] = routes(daemon, done)
    assert job["route"] == r"App\Jobs\Remind"
    wait_until_idle(daemon, worker.pid)
    # It has rested between the two. A tick may come just as it lies down.
    assert seconds_in(daemon, "Worker::(sleep|getNextJob)") < 0.1


def test_the_scheduler_is_idle_while_it_sleeps(library: Site, daemon: Daemon) -> None:
    command = library.php("opcache", "artisan", "schedule:work")
    with subprocess.Popen(command, env=daemon.env(), stdout=subprocess.DEVNULL) as scheduler:
        try:
            wait_until_idle(daemon, scheduler.pid)
        finally:
            scheduler.terminate()


def test_a_program_that_marks_its_own_jobs_gets_those_alone(library: Site, daemon: Daemon) -> None:
    library.run("artisan", "library:queue", "GiveUp", "GiveUp")
    artisan(library, daemon, "queue:work", "--stop-when-empty", "--sleep=0", OWN_JOBS="1")
    artisan(library, daemon, "library:import")
    assert outcomes(daemon, 4) == {r"own App\Jobs\GiveUp": (2, 0), "import first": (1, 0), "import second": (1, 0)}
