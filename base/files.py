"""Writing files that are never seen half-written."""

import logging
import os
import shutil
import subprocess
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from itertools import chain
from pathlib import Path

from assocore.base.errors import AssocoreError
from assocore.base.signals import signals_held

log = logging.getLogger(__name__)

StrPath = str | os.PathLike[str]

_MOVER = """
import os, sys
for source, target in zip(sys.argv[1::2], sys.argv[2::2]):
    os.replace(source, target) if target else os.remove(source)
"""


@contextmanager
def reporting(action: str, path: StrPath) -> Iterator[None]:
    """Turn the operating system's errors into a message such as "cannot read x.csv: ..."."""
    try:
        yield
    except OSError as error:
        raise AssocoreError(f"cannot {action} {path}: {error.strerror or error}") from error


def write_atomically(path: StrPath, content: str | bytes) -> None:
    """Replace ``path`` in one step, making its folder if need be. A failure keeps the old file."""
    write_together({Path(path): content})


def write_together(files: Mapping[Path, str | bytes], remove: Iterable[Path] = ()) -> None:
    """Replace and remove all these files or, on a full disk, Ctrl-C or a kill, none of them."""
    with ExitStack() as drafts:
        moves = []
        for path, content in files.items():
            draft, target = drafts.enter_context(_drafting(path))
            with draft.open("wb") as file:
                file.write(encoded(content))
                file.flush()
                os.fsync(file.fileno())
            with suppress(OSError):
                shutil.copymode(target, draft)
            moves.append((draft, target))
        removals = list(remove)
        if len(moves) == 1 and not removals:
            draft.replace(target)
        elif moves or removals:
            _move_together(moves, removals)


def encoded(content: str | bytes) -> bytes:
    """As it is written. A file name that is not UTF-8 reaches Python with surrogates in it."""
    return content.encode(errors="backslashreplace") if isinstance(content, str) else content


@contextmanager
def replacing(path: StrPath) -> Iterator[Path]:
    """The name of a draft, which takes the place of ``path`` if the block ends well."""
    with _drafting(path) as (draft, target):
        yield draft
        with suppress(OSError):
            shutil.copymode(target, draft)
        draft.replace(target)


def write_target(path: StrPath) -> Path:
    """The file that a write changes: a link is written through and not replaced."""
    target = Path(os.path.realpath(path))
    if os.path.lexists(target) and not target.is_file():
        raise AssocoreError(f"cannot write {path}: it is not a regular file")
    return target


@contextmanager
def _drafting(path: StrPath) -> Iterator[tuple[Path, Path]]:
    """The name of a draft, which does not outlast the block, and the file that it is for."""
    with reporting("write", path):
        target = write_target(path)
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = target.with_name(f".{os.urandom(8).hex()}.part")
        try:
            yield draft, target
        finally:
            draft.unlink(missing_ok=True)


def _move_together(moves: list[tuple[Path, Path]], removals: list[Path]) -> None:
    """No system call renames several files, so a process that our death does not reach does it."""
    steps = [*moves, *((path, "") for path in removals)]
    command = [sys.executable, "-I", "-S", "-c", _MOVER, *map(str, chain(*steps))]
    with signals_held():
        done = subprocess.run(command, capture_output=True, start_new_session=True, check=False)
    if done.returncode:
        cause = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise AssocoreError(f"not every file could be put in place ({cause}); run this again")


@contextmanager
def locked(lock_file: Path, doing: str, quiet_seconds: float = 0) -> Iterator[None]:
    """Keep other runs out of the block. If one is in it, say what it is ``doing``, and wait."""
    # It is slow to import, and most runs lock nothing.
    from filelock import FileLock, Timeout

    lock = FileLock(lock_file)
    try:
        held = lock.acquire(timeout=quiet_seconds)
    except Timeout:
        log.info("Waiting for another run, which is %s", doing)
        held = lock.acquire()
    with held:
        yield


def can_write_in(folder: Path) -> bool:
    """Whether files can be made in ``folder``, which may itself have to be made first."""
    found = next(filter(os.path.exists, [folder, *folder.absolute().parents]))
    return found.is_dir() and os.access(found, os.W_OK)


def printable(text: str) -> str:
    """Users' text with control characters spelt out, so that it cannot drive a terminal."""
    if text.isprintable():
        return text
    return "".join(mark if mark.isprintable() else ascii(mark)[1:-1] for mark in text)
