"""What a central daemon needs of its ClickHouse, without the operator's care."""

import contextlib
import http.client
import http.server
import itertools
import subprocess
import threading
import urllib.parse

import pytest
from fleet_support import add_sample, counter, seconds_in
from harness import Daemon, wait_until
from harness.clickhouse import ClickHouse, CurrentClickHouse
from harness.preload import Preload

current_release = pytest.mark.skipif(not CurrentClickHouse.installed, reason="it needs chdb")


class Between(http.server.ThreadingHTTPServer):
    """Gives each request to the next server. It never answers the first that `swallows` accepts.
    The first statement that has the text `empties` gets no rows."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            parameters = dict(urllib.parse.parse_qsl(self.path.partition("?")[2]))
            self.server.seen.append((parameters, body))
            if self.server.swallows(parameters):
                self.server.swallows = lambda _: False
                self.rfile.read()
                return
            if self.server.empties and self.server.empties in body:
                self.server.empties, body = None, b"SELECT 1 WHERE 0 FORMAT RowBinary"
            target = next(self.server.targets)
            with contextlib.closing(http.client.HTTPConnection(target.host, target.port)) as connection:
                connection.request("POST", self.path, body)
                response = connection.getresponse()
                self.send_response(response.status)
                self.end_headers()
                self.wfile.write(response.read())

        def log_message(self, *_):
            pass

    def __init__(self, *targets):
        super().__init__(("127.0.0.1", 0), self.Handler)
        self.targets, self.seen, self.swallows = itertools.cycle(targets), [], lambda _: False
        self.empties = None
        self.store = f"clickhouse://127.0.0.1:{self.server_port}/hotframe"
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


def number(server, statement):
    return int(server.sql(statement)[0][0])


def rows_of(server, level):
    return number(server, f"SELECT count() FROM host_samples_rows WHERE level = {level}")


def test_an_address_of_several_servers_is_refused():
    with ClickHouse() as first, ClickHouse() as second, Between(first, second) as balancer:
        daemon = Daemon("--store", balancer.store)
        refused = subprocess.run(daemon.command, capture_output=True, text=True, timeout=60)
        assert refused.returncode == 1 and "leads to several ClickHouse servers" in refused.stderr
        assert not any(b"CREATE" in body for _, body in balancer.seen)

        balancer.targets = itertools.cycle([first])
        with daemon:
            balancer.targets = itertools.cycle([first, second])
            wait_until(lambda: "leads to several" in daemon.log(), "the running daemon to notice")


@current_release
def test_on_a_current_release_inserts_are_synchronous_and_synced():
    with CurrentClickHouse() as server, Between(server) as between:
        with Daemon("--store", between.store) as daemon:
            add_sample(daemon)
            tables = "SELECT engine_full FROM system.tables WHERE database = 'hotframe' AND engine != 'View'"
            for (engine,) in server.sql(tables):
                assert "fsync_after_insert = 1" in engine and "fsync_part_directory = 1" in engine
            assert "too old" not in daemon.log()
        inserts = [each for each, body in between.seen if "query" in each or body.startswith(b"INSERT")]
        assert {(each["async_insert"], each["max_partition_size_to_drop"]) for each in inserts} == {("0", "0")}


def test_a_roll_up_whose_answer_never_comes_is_made_again():
    with ClickHouse() as server, Between(server) as between, Daemon("--store", between.store) as daemon:
        add_sample(daemon)
        assert "too old to sync" in daemon.log()
        between.swallows = lambda parameters: parameters.get("query_id") == "hotframe-hotframe-hours"
        server.end_the_hour()
        wait_until(lambda: rows_of(server, level=2), "the hour's roll-up", timeout=90)
        assert "nor has answered" in daemon.log() and seconds_in(daemon, "--since", "2h") == 0.01


def test_a_query_starts_again_if_the_retention_drops_what_it_has_read():
    with ClickHouse() as server, Between(server) as between, Daemon("--store", between.store) as daemon:
        add_sample(daemon)
        wait_until(lambda: seconds_in(daemon) == 0.01)
        between.empties = b"SELECT level, min(epoch) FROM commits"
        assert seconds_in(daemon, "--since", "2h") == 0.01
        assert between.empties is None


def test_a_partition_too_large_to_drop_still_goes():
    with ClickHouse("<max_partition_size_to_drop>5000</max_partition_size_to_drop>") as server:
        with Daemon("--store", server.store(), "--retention", "1s") as daemon:
            columns = "level, epoch, commit_id"
            server.sql(f"INSERT INTO host_samples_rows ({columns}) SELECT 0, 1, rand64() FROM numbers(10000)")
            server.sql("INSERT INTO stacks (day, id) SELECT 1, MD5(toString(number)) FROM numbers(10000)")
            server.end_the_hour()
            left = "SELECT count() FROM system.parts WHERE active AND partition_id IN ('0-1', '1')"
            wait_until(lambda: number(server, left) == 0, "the partitions to go", timeout=90)
            assert counter(daemon, "maintenance_failures") == 0


def test_a_server_whose_clock_is_a_month_ahead_deletes_nothing(tmp_path):
    clock = Preload(tmp_path, "wrong_clock", 0, "-DTIME_ONLY")

    class Deceived(ClickHouse):
        def command(self):
            return clock.prefix + super().command()

    def looks_at_partitions():
        return sum(b"GROUP BY table, partition_id" in body for _, body in between.seen)

    with Deceived() as server, Between(server) as between, Daemon("--store", between.store) as daemon:
        add_sample(daemon)
        daemon.stop()
        clock.value = 30 * 86400
        daemon.start()
        wait_until(lambda: number(server, "SELECT count() FROM commits WHERE level = 2"), "the hour", timeout=90)
        before = looks_at_partitions()
        wait_until(lambda: looks_at_partitions() >= before + 2, "a whole turn of retention", timeout=90)
        clock.value = 0
        assert seconds_in(daemon, "--since", "2h") == 0.01
