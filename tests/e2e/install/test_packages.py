"""The Debian packages, installed by dpkg on a machine that has neither the source nor the build."""

import os
import re
import signal
from pathlib import Path

import pytest
from harness import fastcgi, wait_until
from harness.fpm import BINARY as FPM
from machine import WORK, as_user, child_of, needs, run
from units import NATIVE, SERVICE, SYSTEMD, allowed_calls, start_service, values, words

CONFIG = "/etc/hotframe/hotframed.toml"
ENABLED = "/etc/systemd/system/multi-user.target.wants/hotframed.service"
TRACER = ["strace", "--follow-forks", "--quiet=all", "--output=/tmp/calls"]


def test_lintian_has_no_error_or_warning(packages):
    needs("lintian")
    assert set(packages) == {"hotframe", "php-hotframe", "libhotframe-jit1", "libhotframe-jit-dev"}
    run("lintian", "--allow-root", "--fail-on=error,warning", *packages.values())


def test_the_extension_needs_its_php_and_none_of_the_daemons_libraries(packages):
    depends = run("dpkg-deb", "--field", packages["php-hotframe"], "Depends").stdout
    api = run("php-config8.2", "--phpapi").stdout.strip()
    assert {part.split()[0] for part in depends.split(",")} == {"libc6", "php-common", f"phpapi-{api}"}


def test_record_the_manuals_and_the_jit_library_work(machine, packages):
    needs("man")
    machine.install(*packages.values())
    record = machine.run([*as_user("www-data"), *f"hotframe record -o /tmp/p -- php8.2 {WORK}".split()])
    assert record.stdout == "done\n"
    assert machine.seconds_in("hashAll", "-i /tmp/p") > 0

    assert "record" in machine.output("man -l /usr/share/man/man1/hotframe.1.gz")
    assert "--forward" in machine.output("man -l /usr/share/man/man8/hotframed.8.gz")
    completion = ". /usr/share/bash-completion/completions/hotframe && complete -p hotframe"
    machine.run(["bash", "-c", completion])

    example = "/usr/share/doc/libhotframe-jit-dev/examples/tiny_jit.c"
    machine.run(["sh", "-c", f"cc {example} -o /tmp/jit $(pkg-config --cflags --libs hotframe-jit)"])
    assert "/lib/libhotframe-jit.so.1" in machine.output("ldd /tmp/jit")


def test_an_upgrade_and_a_removal_keep_what_only_a_purge_deletes(machine, packages):
    def loads_extension():
        result = machine.run("php8.2 -m")
        assert "Warning" not in result.stdout + result.stderr
        return "hotframe" in result.stdout.split()

    both = packages["hotframe"], packages["php-hotframe"]
    machine.install(*both)
    assert loads_extension() and machine.path(ENABLED).is_symlink()
    assert "is fine" in machine.output([*as_user("hotframe"), "hotframed", "--check-config"])

    config = machine.write(CONFIG, 'retention = "3d"\n')
    data = machine.write("/var/lib/hotframe/data", "")
    machine.path(ENABLED).unlink()
    machine.install(*both)
    assert loads_extension() and not machine.path(ENABLED).is_symlink()
    assert config.read_text() == 'retention = "3d"\n'

    machine.run("dpkg --remove hotframe php-hotframe")
    assert not loads_extension() and config.exists() and data.exists()

    machine.run("dpkg --purge hotframe php-hotframe")
    assert machine.output("find /etc /var/lib/systemd -name *hotframe*") == ""
    assert not data.parent.exists()

    machine.install(packages["php-hotframe"])
    assert loads_extension()


def assert_inside_the_sandbox(machine, tracer, *units):
    """Stops the daemon, and returns the system calls that it made."""
    os.kill(child_of(tracer), signal.SIGTERM)
    assert tracer.wait(120) == 0, tracer.log.read_text()
    trace = machine.path("/tmp/calls").read_text().split('execve("/usr/bin/hotframed"', 1)[1]
    calls = set(re.findall(r"(?m)^\d+ +(\w+)\(", trace))
    assert calls - allowed_calls(*units) == set()
    families = set(re.findall(r" socket(?:pair)?\((\w+)", trace))
    assert families - set(words("RestrictAddressFamilies", *units)) == set()
    assert "PROT_WRITE|PROT_EXEC" not in trace
    written = re.findall(r'openat\(AT_FDCWD, "(/[^"]+)", O_(?:WRONLY|RDWR)', trace)
    # A file that has no name yet is opened by its folder.
    assert written and [path for path in written if not re.match("/var/(lib/hotframe|tmp)(/|$)", path)] == []
    return calls


def test_the_service_profiles_fpm_forwards_and_reloads_inside_its_sandbox(machine, packages):
    needs("strace", "systemd-socket-activate", "openssl", FPM)
    machine.install(packages["hotframe"], packages["php-hotframe"])
    machine.run(
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost"
        " -addext subjectAltName=DNS:localhost -out /etc/hotframe/c.pem -keyout /etc/hotframe/c.key"
    )
    machine.run("chown hotframe /etc/hotframe/c.key")
    port = 'listen = "127.0.0.1:{}"\ncertificate_file = "c.pem"\nkey_file = "c.key"\n'
    # The central daemon is root's, and its query socket would not admit the service's user.
    machine.write("/etc/hotframe/central.toml", port.format(7071) + "allow_no_token = true\n")
    machine.write(CONFIG, port.format(7072))
    paths = "--socket /tmp/a --query-socket /tmp/q --store /tmp/central"
    machine.start(f"hotframed --config /etc/hotframe/central.toml {paths}", until="is ready")
    service = start_service(machine, tracer=TRACER)

    pool = "[global]\nerror_log = /proc/self/fd/2\n[shop]\nuser = www-data\nlisten = /tmp/fpm\n"
    machine.write("/tmp/fpm.conf", pool + "pm = static\npm.max_children = 1\n")
    variables = dict(v.split("=") for v in values("Environment", SYSTEMD / "drop-ins/php-fpm.conf"))
    fpm = machine.start(f"{FPM} -F -y /tmp/fpm.conf", until="ready to handle", **variables)
    try:
        with fastcgi.Connection(machine.path("/tmp/fpm")) as connection:
            connection.send(fastcgi.encode(Path(WORK), "/cart"))
            connection.receive()
        member = ["setpriv", "--reuid=nobody", "--regid=nogroup", "--groups=hotframe"]
        wait_until(lambda: machine.seconds_in("hashAll", "--route /cart", member), "samples", 120)
        assert "group" in machine.run([*as_user("www-data"), "hotframe", "top"], status=1).stderr

        forward = 'forward = "https://localhost:7071"\nforward_ca_file = "c.pem"\n'
        machine.write(CONFIG, port.format(7072) + forward)
        os.kill(child_of(service), signal.SIGHUP)
        wait_until(lambda: "reloaded" in service.log.read_text(), "the reload", 120)
        machine.run(f"php8.2 -d hotframe.interval=1ms {WORK}")
        wait_until(lambda: machine.seconds_in("hashAll", "--server /tmp/q"), "forwarding", 120)
        over_tls = "--server https://localhost:7072 --ca-file /etc/hotframe/c.pem"
        assert machine.seconds_in("hashAll", over_tls) > 0
    finally:
        fpm.terminate()
        fpm.wait(60)
    assert {"accept4", "connect", "recvmsg"} <= assert_inside_the_sandbox(machine, service, SERVICE)


def test_the_native_drop_in_is_enough_to_sample_another_users_program(machine, packages):
    needs("strace", "systemd-socket-activate")
    machine.install(packages["hotframe"])
    if int(machine.output("cat /proc/sys/kernel/perf_event_paranoid")) > 2:
        pytest.skip("kernel.perf_event_paranoid is above 2")
    probe = machine.run("hotframe record --native -o /tmp/p -- true", status=None)
    if "perf_event" in probe.stderr and probe.returncode != 0:
        pytest.skip(probe.stderr)

    machine.run("install -o www-data -m 500 /usr/bin/php8.2 /srv/private-php")
    machine.write(CONFIG, 'native = ["private-php"]\n')
    service = start_service(machine, NATIVE, tracer=TRACER)
    sorting = "for (;;) { $numbers = range(5000, 1); sort($numbers); }"
    machine.start([*as_user("www-data"), "/srv/private-php", "-n", "-r", sorting])
    wait_until(lambda: machine.seconds_in("zend_sort"), "named native samples", 120)

    calls = assert_inside_the_sandbox(machine, service, SERVICE, NATIVE)
    assert calls - allowed_calls(SERVICE) == {"perf_event_open"}
