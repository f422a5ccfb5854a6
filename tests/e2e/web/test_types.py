"""The page's types are generated from the answers' definitions."""

import subprocess
from pathlib import Path

from harness import BUILD

TYPES = Path(__file__).parents[3] / "daemon/web/src/api/answers.ts"


def test_the_pages_types_are_up_to_date():
    generated = subprocess.check_output([BUILD / "bin/answer_types"], text=True)
    assert TYPES.read_text() == generated, "run: ninja -C build update_answer_types"
