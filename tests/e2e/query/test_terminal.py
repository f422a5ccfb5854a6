"""What needs a terminal, in a tmux server of the test's own."""

import re
import shlex
import subprocess

import pytest
from harness import wait_until
from harness.programs import HOTFRAME

pytestmark = pytest.mark.needs("tmux")


class Terminal:
    def __init__(self, socket):
        self.socket = socket

    def tmux(self, *words):
        command = ["tmux", "-u", "-f", "/dev/null", "-S", self.socket, *words]
        return subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stdout

    def start(self, line):
        self.tmux("new-session", "-d", "-x", "120", "-y", "20", "sh", "-c", f"{line}; echo status $?; cat")

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def wait_for(self, text, without="\0"):
        def screen():
            shown = self.tmux("capture-pane", "-p", "-e")
            return text in shown and without not in shown and shown

        return wait_until(screen, f"{text!r} on the screen")


@pytest.fixture
def terminal(daemon):
    started = Terminal(daemon.folder / "tmux")
    yield started
    started.tmux("kill-server")


def command(daemon, *words):
    return shlex.join(map(str, [HOTFRAME, *words, "--server", daemon.query_socket]))


def test_live_top_refreshes_sorts_filters_and_opens(daemon, shop, send, terminal):
    (daemon.folder / "app.php").write_text("".join(f"statement({n});\n" for n in range(1, 14)))
    terminal.start(command(daemon, "top", "--live", "--since", "1h", "--source-root", daemon.folder))
    screen = terminal.wait_for("q quit")
    assert screen.index("md5") < screen.index("main")
    terminal.press("s")
    # A screen arrives line by line, so the heading can be there before the rows.
    wait_until(lambda: re.search(r"(?s)sorted by total.*main.*md5", terminal.wait_for("q quit")), "main above md5")

    send({"main:1 late\x1b[2J:1": 50})
    terminal.wait_for(r"late\x1b[2J")
    terminal.press("/", "c", "a", "r", "x", "BSpace", "Enter")
    terminal.wait_for("Enter open", without="md5")
    terminal.press("Down", "Enter")
    assert "statement(9);" in terminal.wait_for("Cart::tax at app.php")
    terminal.press("Left", "Left", "b")
    terminal.wait_for("100% in md5")

    terminal.tmux("resize-window", "-x", "20", "-y", "3")
    terminal.tmux("resize-window", "-x", "120", "-y", "20")
    daemon.stop()
    terminal.wait_for("no daemon at")
    terminal.press("q")
    terminal.wait_for("status 0", without="q quit")


@pytest.mark.parametrize("variable, styled", [("NO_COLOR=", True), ("NO_COLOR=1", False)])
def test_no_color_leaves_the_bars(daemon, shop, terminal, variable, styled):
    terminal.start(f"{variable} {command(daemon, 'top')}")
    screen = terminal.wait_for("status 0")
    assert "█" in screen and ("\x1b[" in screen) == styled


def test_live_top_needs_a_terminal(daemon):
    assert "needs a terminal" in daemon.run("top", "--live", status=2).stderr


@pytest.mark.needs("zsh", "fish")
@pytest.mark.parametrize("shell", ["bash --norc", "zsh -f", "fish --no-config --private"])
def test_shells_complete_commands_options_values_and_files(daemon, terminal, shell):
    name = shell.split()[0]
    (daemon.folder / "first.hotframe").touch()
    terminal.start(f"cd {daemon.folder}; HOME=$PWD PATH={HOTFRAME.parent}:$PATH {shell}")
    load = {
        "bash": "source <(hotframe completion bash)",
        "zsh": "autoload compinit; compinit -u; source <(hotframe completion zsh)",
        "fish": "set fish_autosuggestion_enabled 0; hotframe completion fish | source",
    }
    terminal.press(f"{load[name]}; printf 'load%s\\n' ed", "Enter")
    terminal.wait_for("loaded")
    for typed, completed in [
        ("hotframe calle", "hotframe callers"),
        ("hotframe top --sor", "hotframe top --sort"),
        ("hotframe top --by op", "hotframe top --by opcode"),
        ("hotframe tree -i fir", "hotframe tree -i first.hotframe"),
        ("hotframe jit loo", "hotframe jit lookup"),
    ]:
        terminal.press("C-u", typed, "Tab")
        wait_until(lambda: completed in terminal.tmux("capture-pane", "-p"), completed)
