"""Statements through each of PHP's drivers, beside what the real servers have logged."""

import re

import pytest
from called import Called, line_of
from harness.databases import MariaDb, PostgreSql

MYSQL = "pdo mysqlnd mysqli pdo_mysql"
POSTGRES = "pdo pgsql pdo_pgsql"
SQLITE = "pdo sqlite3 pdo_sqlite"
CREATE = "CREATE TEMPORARY TABLE t (id INT PRIMARY KEY, name TEXT)"
MISSING = "SELECT ? FROM missing"
THROUGH_PDO = {
    "[connect]": 1,
    CREATE: 1,
    "BEGIN": 2,
    "INSERT INTO t VALUES (?)": 6,
    "COMMIT": 1,
    "SELECT id FROM t WHERE name = ? AND id IN (?)": 3,
    "SELECT COUNT(*) FROM t": 1,
    MISSING: 1,
    "ROLLBACK": 1,
}


@pytest.fixture(scope="module")
def mariadb():
    with MariaDb(log_statements=True) as server:
        yield server


@pytest.fixture(scope="module")
def postgres():
    with PostgreSql() as server:
        yield server


def logged_by_mariadb(server):
    """A statement that cannot be prepared is not logged."""
    return len(re.findall(r"\t *\d+ (?:Connect|Query|Execute)\t", server.statement_log()))


def logged_by_postgres(server):
    """PDO frees its statements with DEALLOCATE, when their objects go."""
    return len(re.findall(r"^LOG:  (?:connection authorized|(?:statement|execute \S+): (?!DEALLOCATE))", server.log(), re.M))


def check_pdo(called, target):
    assert called.sums() == THROUGH_PDO
    assert called.sums("errors") == {"INSERT INTO t VALUES (?)": 1, MISSING: 1}
    assert called.targets() == {target}
    called.check_that_nothing_has_leaked()
    called.check_that_the_output_is_as_without_the_agent()


@pytest.mark.parametrize("prepares", ["emulated", "native"])
def test_pdo_counts_what_mariadb_logs(tmp_path, mariadb, prepares):
    before = logged_by_mariadb(mariadb)
    called = Called(tmp_path, "pdo.php", MYSQL, f"mysql:host=127.0.0.1;port={mariadb.port};dbname=test", prepares)
    unlogged = 1 if prepares == "native" else 0
    assert logged_by_mariadb(mariadb) - before + unlogged == sum(called.sums().values())
    check_pdo(called, mariadb.address)


@pytest.mark.parametrize("prepares", ["emulated", "native"])
def test_pdo_counts_what_postgres_logs(tmp_path, postgres, prepares):
    before = logged_by_postgres(postgres)
    called = Called(tmp_path, "pdo.php", POSTGRES, f"pgsql:password=s3cret;host=127.0.0.1;port={postgres.port}", prepares)
    unlogged = 1 if prepares == "native" else 0
    assert logged_by_postgres(postgres) - before + unlogged == sum(called.sums().values())
    check_pdo(called, postgres.address)


@pytest.mark.parametrize("mode", ["plain", "function"])
def test_pdo_counts_what_goes_to_sqlite(tmp_path, mode):
    check_pdo(Called(tmp_path, "pdo.php", SQLITE, "sqlite::memory:", "native", mode=mode), ":memory:")


def test_mysqli_counts_what_mariadb_logs(tmp_path, mariadb, monkeypatch):
    monkeypatch.setenv("DATABASE_SOCKET", str(mariadb.socket))
    before = logged_by_mariadb(mariadb)
    called = Called(tmp_path, "mysqli.php", MYSQL, mariadb.port, mariadb.socket)
    assert logged_by_mariadb(mariadb) - before == sum(called.sums().values())
    assert called.sums(target=mariadb.address) == {
        "[connect]": 2,
        CREATE: 1,
        "BEGIN": 1,
        "INSERT INTO t VALUES (?)": 4,
        "COMMIT": 1,
        "SELECT name FROM t WHERE id = ? OR id = ?": 1,
        "UPDATE t SET name = ?": 1,
        "SELECT id FROM t WHERE id > ?": 1,
        "SELECT id FROM t WHERE name = ?": 1,
        "DELETE FROM t WHERE name = ? LIMIT ?": 1,
        "SET sql_mode = ?": 1,
        "DELETE FROM t WHERE name = …": 1,
        MISSING: 1,
        "SELECT SLEEP(?)": 1,
    }
    assert called.sums(target=str(mariadb.socket)) == {"[connect]": 1, "DO ?": 1}
    assert called.sums("errors") == {MISSING: 1}
    # The wait comes after the query, and a little of it may pass in between.
    assert called.sums("total_seconds")["SELECT SLEEP(?)"] > 0.05
    assert ("mysqli::reap_async_query", "[sql] SELECT SLEEP(?)") in {stack[-2:] for stack in called.stacks()}
    called.check_that_nothing_has_leaked()
    called.check_that_the_output_is_as_without_the_agent()


def test_the_time_of_an_unbuffered_query_includes_fetching_its_rows(tmp_path, mariadb):
    called = Called(tmp_path, "unbuffered.php", MYSQL, mariadb.port)
    seconds = {name.split()[4]: time for name, time in called.sums("total_seconds").items() if "SLEEP" in name}
    assert seconds.keys() == {"fetched", "iterated", "bound", "freed", "in_pdo"}
    # The query alone waits for one row of four, and the server goes on while PHP is held up.
    assert min(seconds.values()) > 0.1, seconds
    called.check_that_the_output_is_as_without_the_agent()


def test_pgsql_counts_what_postgres_logs(tmp_path, postgres):
    before = logged_by_postgres(postgres)
    called = Called(tmp_path, "pgsql.php", POSTGRES, postgres.port)
    assert logged_by_postgres(postgres) - before == sum(called.sums().values())
    assert called.sums(target=postgres.address) == {
        "[connect]": 2,
        CREATE: 1,
        "INSERT INTO t VALUES (?)": 3,
        "SELECT ?::int": 1,
        'SELECT "name" FROM t WHERE id = ?': 1,
        "SELECT ? || ? AS c": 1,
        "SELECT pg_sleep(?)": 1,
        MISSING: 2,
    }
    assert called.sums("errors") == {MISSING: 2}
    assert called.sums("total_seconds")["SELECT pg_sleep(?)"] > 0.05
    called.check_that_nothing_has_leaked()
    called.check_that_the_output_is_as_without_the_agent()


def test_the_time_of_sqlite_includes_fetching_its_rows(tmp_path, monkeypatch):
    monkeypatch.setenv("DATABASE", str(tmp_path / "shop.sqlite"))
    called = Called(tmp_path, "sqlite3.php", SQLITE, tmp_path / "shop.sqlite")
    naps = ["SELECT nap() FROM t", "SELECT nap() FROM json_each(?)", "SELECT nap() AS in_foreach FROM json_each(?)"]
    assert called.sums(target=str(tmp_path / "shop.sqlite")) == {
        "[connect]": 2,
        CREATE: 1,
        "INSERT INTO t VALUES (?)": 10,
        "SELECT id FROM t WHERE name = ?": 1,
        MISSING: 1,
        **dict.fromkeys(naps, 1),
    }
    assert called.sums("errors") == {MISSING: 1}
    assert all(called.sums("total_seconds")[name] >= 0.1 for name in naps)
    called.check_that_nothing_has_leaked()
    called.check_that_the_output_is_as_without_the_agent()


@pytest.mark.parametrize("driver", ["pdo_mysql", "mysqli", "pdo_pgsql", "pgsql"])
def test_a_call_through_doctrine_belongs_to_the_applications_line(tmp_path, mariadb, postgres, driver):
    extensions, server = (MYSQL, mariadb) if "mysql" in driver else (POSTGRES, postgres)
    called = Called(tmp_path, "doctrine.php", extensions, driver, server.port)
    [row] = [row for row in called.query("calls", "--repeated")["rows"] if row["name"] == "SELECT ? + ? AS total"]
    assert (row["calls"], row["target"], row["route"]) == (12, server.address, "report")
    assert row["caller"]["line"] == line_of("doctrine.php", "call")
    assert row["loop"]["line"] == line_of("doctrine.php", "loop")
