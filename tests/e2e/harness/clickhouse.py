"""Real ClickHouse servers on free loopback ports, each from a config of its own."""

import contextlib
import http.client
import shutil
import signal
import subprocess
import tempfile
import urllib.parse
from pathlib import Path

from harness import free_port, wait_until
from harness.programs import find_program

CHDB = Path(__file__).parent.parent / "clickhouse"
SERVER = find_program("clickhouse-server")
PASSWORD = "it's: s3cret"

CONFIG = """<yandex>
  <logger><level>warning</level><log>{folder}/log</log></logger>
  <path>{folder}/data/</path>
  <tmp_path>{folder}/tmp/</tmp_path>
  <listen_host>{host}</listen_host>
  <http_port>{port}</http_port>
  <timezone>Asia/Kathmandu</timezone>
  <mark_cache_size>500000000</mark_cache_size>
  <merge_tree><old_parts_lifetime>1</old_parts_lifetime></merge_tree>
  <profiles><default><poll_interval>1</poll_interval></default></profiles>
  <quotas><default/></quotas>
  <users>
    <default><password/>{access}</default>
    <hotframe><password>{password}</password>{access}</hotframe>
  </users>
  {more}
</yandex>
"""
ACCESS = "<networks><ip>127.0.0.0/8</ip></networks><profile>default</profile><quota>default</quota>"


class ClickHouse:
    """Debian's server. As a context manager it starts, and in the end removes its folder."""

    def __init__(self, more="", host="127.0.0.1", port=None):
        self.folder = Path(tempfile.mkdtemp(prefix="hotframe-test-"))
        self.host, self.port = host, port or free_port()
        self.address = f"{host}:{self.port}"
        self.more = more
        self.process = None

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        if self.process:
            self.kill()
        shutil.rmtree(self.folder)

    def command(self):
        config = self.folder / "config.xml"
        config.write_text(CONFIG.format(**vars(self), access=ACCESS, password=PASSWORD))
        return [SERVER, f"--config-file={config}"]

    def start(self):
        with open(self.folder / "output", "w") as output:
            self.process = subprocess.Popen(self.command(), stdout=output, stderr=output, cwd=self.folder)
        wait_until(self.answers, "ClickHouse", timeout=120)
        return self

    def answers(self):
        assert self.process.poll() is None, (self.folder / "output").read_text()
        try:
            return self.sql("SELECT 1", "default")
        except ConnectionError:
            return False

    def kill(self):
        process, self.process = self.process, None
        process.kill()
        process.wait()

    def freeze(self):
        self.process.send_signal(signal.SIGSTOP)

    def thaw(self):
        self.process.send_signal(signal.SIGCONT)

    def store(self, database="hotframe"):
        return f"clickhouse://{self.address}/{database}"

    def sql(self, statement, database="hotframe", **parameters):
        """Returns the rows, each as a list of texts."""
        connection = http.client.HTTPConnection(self.host, self.port, timeout=300)
        try:
            target = "/?" + urllib.parse.urlencode({"database": database, **parameters})
            connection.request("POST", target, statement.encode())
            response = connection.getresponse()
            text = response.read().decode(errors="replace")
        finally:
            connection.close()
        assert response.status == 200, text
        return [line.split("\t") for line in text.splitlines()]

    def end_the_hour(self):
        """Does what the server's clock does once an hour, which makes every roll-up due."""
        epoch = "greatest(max(epoch), intDiv(toUInt32(now()), 3600)) + 1"
        times = "toDateTime(1), toDateTime(0), now()"
        row = f"0, {epoch}, rand64(), max(through), max(through) + 1, {times}, emptyArrayString(), emptyArrayUInt64()"

        def commit():
            with contextlib.suppress(AssertionError):
                return self.sql(f"INSERT INTO commits SELECT {row} FROM commits", query_id="hotframe-hotframe-commit") == []

        wait_until(commit, "a turn to commit")


class CurrentClickHouse(ClickHouse):
    """A current release: chdb behind the same HTTP interface."""

    installed = (CHDB / "node_modules/chdb").exists()

    def command(self):
        return ["node", CHDB / "chdb_server.mjs", self.folder, str(self.port)]
