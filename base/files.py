"""Reading text, and writing files that are never seen half-written."""

import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from assocore.base.errors import AssocoreError

StrPath = str | os.PathLike[str]


@contextmanager
def reporting(action: str, path: StrPath) -> Iterator[None]:
    """Turn the operating system's errors into a message such as "cannot read x.csv: ..."."""
    try:
        yield
    except OSError as error:
        raise AssocoreError(f"cannot {action} {path}: {error.strerror or error}") from error


def read_text(path: StrPath) -> str:
    """The text of a UTF-8 file, with or without a byte-order mark."""
    try:
        with reporting("read", path):
            return Path(path).read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise AssocoreError(f"{path} is not UTF-8 text; save it as UTF-8") from error


def write_atomically(path: StrPath, content: str | bytes) -> None:
    """Replace ``path`` in one step, making its folder if need be. A failure keeps the old file."""
    with reporting("write", path):
        # Resolved, so that a link is written through and not replaced.
        target = Path(path).resolve()
        if target.exists() and not target.is_file():
            raise AssocoreError(f"cannot write {path}: it is not a regular file")
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = target.with_name(f".{secrets.token_hex(8)}.part")
        try:
            with draft.open("xb") as file:
                file.write(content.encode() if isinstance(content, str) else content)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


def check_not_input(output: StrPath | None, inputs: Iterable[StrPath | None]) -> None:
    """Refuse to write over a file that the same command reads, or into a folder that it reads."""
    if output is None:
        return
    for path in filter(None, inputs):
        with suppress(OSError):
            if Path(output).samefile(path):
                raise AssocoreError(f"{output} is an input; choose another name for the output")
        with suppress(OSError):
            if Path(path).is_dir() and Path(output).resolve().parent.samefile(path):
                raise AssocoreError(f"{output} is in the input folder {path}; write it elsewhere")


def printable(text: str) -> str:
    """Users' text with control characters spelt out, so that it cannot drive a terminal."""
    if text.isprintable():
        return text
    return "".join(mark if mark.isprintable() else ascii(mark)[1:-1] for mark in text)
