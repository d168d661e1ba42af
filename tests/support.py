"""What tests of several folders share."""

import subprocess
import sys
from pathlib import Path

from assocore.golden.hebb import train_hebb
from assocore.quant import Format

ROOT = Path(__file__).resolve().parent.parent
EXAMPLES = ROOT / "examples"


def assocore(*arguments, status=0, **options):
    """Run the command as a user does, and demand an exit status and no traceback."""
    command = [sys.executable, "-m", "assocore.cli", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert done.returncode == status, done.stdout + done.stderr
    assert "Traceback" not in done.stderr
    return done


def bits(*states):
    return [[int(bit) for bit in state] for state in states]


def textbook():
    return train_hebb(bits("101010", "111000"), bits("1100", "1010"), Format(2, 1), scale=1)


def recorded_part(new, old):
    """What ``new`` has of the keys in ``old``: later releases may report more."""
    if isinstance(old, dict):
        return {key: recorded_part(new[key], part) for key, part in old.items()}
    if isinstance(old, list):
        return [recorded_part(*pair) for pair in zip(new, old, strict=True)]
    return new
