"""The config file, its mistakes, and reloading it."""

import re
import subprocess

import pytest
from fleet_support import add_sample, reload, seconds_in
from harness import Daemon
from harness.programs import HOTFRAMED, ROOT

EXAMPLE = ROOT / "daemon/service/hotframed.toml"
TOKEN = "0123456789abcdef"


def check(folder, text, *options):
    path = folder / "hotframed.toml"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    command = [HOTFRAMED, "--config", path, "--check-config", *options]
    return subprocess.run(command, capture_output=True, text=True, timeout=30)


def test_the_example_names_every_setting_and_is_valid_with_all_of_them(keys, tmp_path):
    assert check(tmp_path, EXAMPLE.read_text()).returncode == 0
    for name, ours in [("forward.token", "web1"), ("send.tokens", "send"), ("read.tokens", "read")]:
        (tmp_path / name).symlink_to(keys.file(ours))
    result = check(tmp_path, re.sub(r"(?m)^#(\w+ = )", r"\1", EXAMPLE.read_text()))
    assert result.returncode == 0 and "is fine" in result.stdout, result.stderr

    described = {key.replace("_", "-") for key in re.findall(r"(?m)^#(\w+) = ", EXAMPLE.read_text())}
    options = re.findall(r"(?m)^  --([\w-]+)", subprocess.check_output([HOTFRAMED, "--help"], text=True))
    plural = {"label": "labels", "server-name": "server-names"}
    assert described == {plural.get(o, o) for o in options} - {"config", "check-config", "import-store", "version"}


@pytest.mark.parametrize("start, newline", [("", "\n"), ("\ufeff", "\r\n")])
@pytest.mark.parametrize(
    "mistake, advice",
    [
        ('retension = "3d"', 'did you mean "retention"?'),
        ('label = { a = "b" }', 'labels'),
        ('tls_cert = "a.pem"', 'did you mean "certificate_file"?'),
        ('forward_url = "https://a"', 'did you mean "forward"?'),
        ('colour = "red"', "--help"),
        ("retention = 3d", 'write retention = "DURATION"'),
        ('retention = "3 parsecs"', "retention: "),
        ('max_size = "5kB"', "at least 1MB"),
        ('allow_no_token = "no"', "allow_no_token = true"),
        ("labels = { version = 1.10 }", "wrong kind of value"),
        ('labels = { host = "a" }', "sets host and uid itself"),
        ('listen = "localhost"', "has no port"),
        ('forward = "central:7071"', "not a URL"),
        ('HOST = "b"', "set twice"),
        ("[forward]", 'forward = "URL"'),
    ],
)
def test_a_mistake_names_its_line_and_the_likely_key(tmp_path, start, newline, mistake, advice):
    result = check(tmp_path, start + newline.join(["# Ours", 'host = "a"', "", mistake, ""]))
    assert result.returncode == 1
    assert "hotframed.toml:4: " in result.stderr and advice in result.stderr


def test_a_setting_below_the_labels_heading_is_not_taken_for_a_label(tmp_path):
    result = check(tmp_path, '[labels]\nenv = "prod"\nretention = "3d"\n')
    assert ":3: retention would be a label" in result.stderr


def test_files_that_are_no_config_are_named(tmp_path):
    assert "save it as UTF-8" in check(tmp_path, 'host = "a"'.encode("utf-16")).stderr
    assert check(tmp_path, "a." * 500_000 + "b = 1").returncode == 1
    missing = subprocess.run([HOTFRAMED, "--config", tmp_path / "no"], capture_output=True, text=True)
    assert missing.returncode == 1 and "No such file" in missing.stderr


@pytest.mark.parametrize(
    "config, advice",
    [
        ('listen = ":7071"', "allow_plain_http"),
        ('listen = "192.0.2.1:7071"\nallow_plain_http = true', "allow_no_token"),
        ('forward = "http://192.0.2.1"', "allow_plain_http"),
        ('forward = "http://127.0.0.1.example.com"', "allow_plain_http"),
        ('forward = "https://central.example.com"', "forward_token_file"),
        ('listen = ":7071"\nallow_plain_http = true\nallow_no_token = true', None),
        ('listen = "[::1]:7071"\nforward = "HTTP://LocalHost:7072/"', None),
    ],
)
def test_beyond_loopback_tls_and_tokens_are_needed(tmp_path, config, advice):
    result = check(tmp_path, config)
    assert advice in result.stderr if advice else result.returncode == 0, result.stderr


@pytest.mark.parametrize(
    "config, advice",
    [
        ('certificate_file = "central.pem"', "go together"),
        ('certificate_file = "central.pem"\nkey_file = "ca.key"', "is not the key of"),
        ('certificate_file = "read.token"\nkey_file = "central.key"', "must be PEM"),
        ('send_tokens_file = "read.token"\nread_tokens_file = "read.token"', "separate"),
        ('read_tokens_file = "send.token"', "only sending tokens are tied"),
        ('read_tokens_file = "short"', "line 2"),
        ('read_tokens_file = "/dev/null"', "holds no token"),
    ],
)
def test_the_files_that_it_names_are_checked(keys, tmp_path, config, advice):
    (tmp_path / "short").write_text(f"{TOKEN}\nhunter2\n")
    result = check(tmp_path, f'listen = "127.0.0.1:0"\n{config}')
    assert result.returncode != 0 and advice in result.stderr and "hunter2" not in result.stderr


def test_options_win_and_a_reload_applies_all_or_nothing(tmp_path):
    path = tmp_path / "hotframed.toml"
    path.write_text('\ufeffRetention = "3d"\r\nmax-size = "1GB"\r\nhost = "a"\r\n[labels]\r\nv = 1\r\n')
    with Daemon("--config", path, "--max-size", "2GB", "--label", "env=prod") as daemon:

        def limits():
            store = daemon.query("status")["store"]
            return store["retention_seconds"] / 86400, store["max_bytes"]

        assert limits() == (3, 2e9)
        add_sample(daemon, ms=1)

        path.write_text('retention = "4d"\nlabels = { v = "2" }\nhost = "b"\n')
        assert reload(daemon)
        assert limits() == (4, 2e9) and "a change of host needs a restart" in daemon.log()
        add_sample(daemon, ms=2)

        path.write_text('retention = "5d"\nlabels = { v = "3" }\nforwrd = ""\n')
        assert not reload(daemon)
        assert limits() == (4, 2e9) and ':3: there is no key "forwrd"' in daemon.log()
        add_sample(daemon, ms=4)

        assert seconds_in(daemon, "--label", "v=1") == 0.001
        assert seconds_in(daemon, "--label", "v=2") == 0.006
        assert seconds_in(daemon, "--label", "env=prod", "--label", "host=a") == 0.007
