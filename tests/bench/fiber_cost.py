"""What following fibers adds to a loop that does nothing but switch between them."""

from pathlib import Path

from figures import options
from harness import Daemon
from request.loops import time_in_turns

if __name__ == "__main__":
    options(__doc__).parse_args()
    with Daemon() as daemon:
        time_in_turns(daemon, Path(__file__).parent / "request/switch_fibers.php", [], "Fibers")
