"""What the end-to-end tests share: the built programs, a daemon, PHP and waiting."""

from harness.daemon import Daemon
from harness.ports import free_port
from harness.programs import BUILD, EXTENSION, PHP, hotframe, hotframe_json, php_command
from harness.waiting import wait_until

__all__ = [
    "BUILD",
    "EXTENSION",
    "PHP",
    "Daemon",
    "free_port",
    "hotframe",
    "hotframe_json",
    "php_command",
    "wait_until",
]
