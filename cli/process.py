"""What every command's process has in common: its streams, its log, and how it ends."""

import io
import logging
import os
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from assocore.base.cache import library_caches
from assocore.base.errors import AssocoreError
from assocore.base.files import printable
from assocore.base.signals import exiting_on_signals

_BAD_INPUT, _BUG = 2, 3


def run_command(command: Callable[[], object]) -> None:
    """Call it. Whatever goes wrong, the exit status is not the 1 that stands for a mismatch."""
    _prepare()
    try:
        with exiting_on_signals():
            command()
    except (AssocoreError, OSError) as error:
        _fail(str(error), _BAD_INPUT)
    except MemoryError:
        _fail("out of memory; try fewer patterns or probes, or a smaller model", _BAD_INPUT)
    except Exception:
        _fail(f"an internal error, which is a bug:\n{traceback.format_exc()}", _BUG)


def _prepare() -> None:
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name)
        if stream is None:
            # It was closed, and `print` would put the messages among the results.
            setattr(sys, name, stream := Path(os.devnull).open("w"))  # noqa: SIM115
        if isinstance(stream, io.TextIOWrapper):
            # Labels and paths may have characters that the terminal's encoding lacks.
            stream.reconfigure(errors="backslashreplace")
    log = logging.getLogger("assocore")
    log.setLevel(logging.INFO)
    log.handlers = [logging.StreamHandler()]
    log.handlers[0].setFormatter(_PlainFormatter())
    os.environ.update(library_caches())


class _PlainFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return _plain(super().format(record))


def _plain(message: str) -> str:
    """Messages quote files' names and contents, and tools' output."""
    return "\n".join(map(printable, message.expandtabs().splitlines()))


def _fail(message: str, status: int) -> NoReturn:
    with suppress(OSError):
        print(f"assocore: {_plain(message)}", file=sys.stderr)
    for name in ("stdout", "stderr"):
        try:
            getattr(sys, name).flush()
        except OSError:
            # Python would try it again on the way out, and exit with a status of its own.
            setattr(sys, name, None)
    sys.exit(status)
