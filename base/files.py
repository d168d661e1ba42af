"""Reading text, and writing files that are never seen half-written."""

import os
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from assocore.base.errors import AssocoreError
from assocore.base.signals import signals_held

StrPath = str | os.PathLike[str]

_CHUNK = 1 << 22


@contextmanager
def reporting(action: str, path: StrPath) -> Iterator[None]:
    """Turn the operating system's errors into a message such as "cannot read x.csv: ..."."""
    try:
        yield
    except OSError as error:
        raise AssocoreError(f"cannot {action} {path}: {error.strerror or error}") from error


def read_text(path: StrPath) -> str:
    """The text of a UTF-8 file, with or without a byte-order mark.

    A file that is no text is refused at the first sign of that, however large it is.
    """
    chunks: list[str] = []
    with (
        suppress(UnicodeDecodeError),
        reporting("read", path),
        Path(path).open(encoding="utf-8-sig") as file,
    ):
        # But for its NULs, UTF-16 without a byte-order mark passes for UTF-8.
        while "\0" not in (chunk := file.read(_CHUNK)):
            if not chunk:
                return "".join(chunks)
            chunks.append(chunk)
    raise AssocoreError(f"{path} is not UTF-8 text; save it as UTF-8")


def write_atomically(path: StrPath, content: str | bytes) -> None:
    """Replace ``path`` in one step, making its folder if need be. A failure keeps the old file."""
    write_together({Path(path): content})


def write_together(files: Mapping[Path, str | bytes]) -> None:
    """Replace all the files or, on a full disk or Ctrl-C, none of them."""
    with ExitStack() as held, ExitStack() as drafts:
        for path, content in files.items():
            with drafts.enter_context(replacing(path)).open("wb") as file:
                # A file name that is not UTF-8 reaches Python with surrogates in it.
                if isinstance(content, str):
                    content = content.encode(errors="backslashreplace")
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
        held.enter_context(signals_held())


@contextmanager
def replacing(path: StrPath) -> Iterator[Path]:
    """The name of a draft, which takes the place of ``path`` if the block ends well."""
    with reporting("write", path):
        # A link is written through and not replaced.
        target = Path(os.path.realpath(path))
        if os.path.lexists(target) and not target.is_file():
            raise AssocoreError(f"cannot write {path}: it is not a regular file")
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = target.with_name(f".{os.urandom(8).hex()}.part")
        try:
            yield draft
            with suppress(OSError):
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


def can_write_in(folder: Path) -> bool:
    """Whether files can be made in ``folder``, which may itself have to be made first."""
    found = next(filter(os.path.exists, [folder, *folder.absolute().parents]))
    return found.is_dir() and os.access(found, os.W_OK)


def check_not_input(output: StrPath | None, inputs: Iterable[StrPath | None]) -> None:
    """Refuse to write over a file that the same command reads, or into a folder that it reads."""
    if output is None:
        return
    for path in filter(None, inputs):
        with suppress(OSError):
            if Path(output).samefile(path):
                raise AssocoreError(f"{output} is an input; choose another name for the output")
        with suppress(OSError):
            if Path(path).is_dir() and Path(os.path.realpath(output)).parent.samefile(path):
                raise AssocoreError(f"{output} is in the input folder {path}; write it elsewhere")


def printable(text: str) -> str:
    """Users' text with control characters spelt out, so that it cannot drive a terminal."""
    if text.isprintable():
        return text
    return "".join(mark if mark.isprintable() else ascii(mark)[1:-1] for mark in text)
