"""Folders of pictures: which files count, in what order, and how they pair up by name."""

import os
import re
import unicodedata
from collections.abc import Collection, Sequence
from pathlib import Path

from assocore.base.errors import AssocoreError
from assocore.base.files import StrPath, printable, reporting
from assocore.readers.limits import MAX_PATTERNS

IMAGE_SUFFIXES = frozenset(
    {".png", ".pbm", ".pgm", ".ppm", ".pnm", ".bmp", ".gif", ".jpg", ".jpeg"}
    | {".tif", ".tiff", ".webp"}
)
_SUFFIXES = IMAGE_SUFFIXES | {".txt", ".csv", ".tsv", ".dat", ".npy"}
# What Windows, macOS, editors and file servers leave in folders.
_LITTER = re.compile(
    r"\..*|.*~|~\$.*|.*:zone\.identifier|(eh)?thumbs\.db|desktop\.ini|__macosx|@eadir|icon\r",
    re.IGNORECASE,
)
_DIGITS = re.compile(r"([0-9]+)")
_SHOWN = 5


def list_files(folder: Path, besides: StrPath | None = None) -> list[Path]:
    """Every file but litter and ``besides``, in natural order: 2.png comes before 10.png.

    A folder that holds only folders, one for each class, gives their files.
    """
    entries = _entries(folder, besides)
    if not all(entry.is_dir() for entry in entries):
        return _files(folder, entries)
    files: list[Path] = []
    for entry in entries:
        files += _files(Path(entry), _entries(Path(entry), besides))
        _check_count(folder, len(files))
    return files


def listed_order(files: Sequence[Path], order: str | None, listing: StrPath) -> list[int]:
    """For each of ``files``, its row in a table that follows the order of their names."""
    rows = list(range(len(files)))
    lexical = sorted(rows, key=lambda row: str(files[row]))
    if order is None and lexical != rows:
        ours, theirs = next((a, b) for a, b in zip(rows, lexical, strict=True) if a != b)
        raise AssocoreError(
            f"{listing} pairs up with files whose names sort in two ways. Write labels as "
            f"name,label rows; or give --order natural if {files[ours].name!r} comes before "
            f"{files[theirs].name!r}, and --order lexical if after"
        )
    return sorted(rows, key=lexical.__getitem__) if order == "lexical" else rows


def stem(name: str) -> str:
    """A name less its suffix. Accents, which macOS stores apart, join their letters."""
    base, dot, suffix = name.rpartition(".")
    return unicodedata.normalize("NFC", base if dot + suffix.lower() in _SUFFIXES else name)


def by_stem(files: Sequence[Path]) -> dict[str, int]:
    """The position of each file, by the name under which it pairs up."""
    rows: dict[str, int] = {}
    for row, file in enumerate(files):
        if (first := rows.setdefault(stem(file.name), row)) != row:
            raise AssocoreError(
                printable(f"{files[first]} and {file} have the same name; remove or rename one")
            )
    return rows


def check_paired(x: Collection[str], y: Collection[str], x_path: StrPath, y_path: StrPath) -> None:
    """Refuse a name that only one side has."""
    lone = [
        f"only {path} has {_listing(names)}"
        for path, ours, theirs in ((x_path, x, y), (y_path, y, x))
        if (names := [name for name in ours if name not in theirs])
    ]
    if lone:
        raise AssocoreError(f"images pair up by name, but {' and '.join(lone)}")


def _entries(folder: Path, besides: StrPath | None) -> list[os.DirEntry[str]]:
    with reporting("read", folder), os.scandir(folder) as found:
        entries = [entry for entry in found if not _LITTER.fullmatch(entry.name)]
    if besides is not None and Path(besides).parent.resolve() == folder.resolve():
        entries = [entry for entry in entries if entry.name != Path(besides).name]
    if not entries:
        raise AssocoreError(f"{folder} holds no images")
    _check_count(folder, len(entries))
    return sorted(entries, key=lambda entry: _natural(entry.name))


def _files(folder: Path, entries: Sequence[os.DirEntry[str]]) -> list[Path]:
    if others := [entry.name for entry in entries if not entry.is_file()]:
        raise AssocoreError(
            f"{folder} must hold only image files, or only a folder of them for each class; "
            f"it has {_listing(others)}"
        )
    return [folder / entry.name for entry in entries]


def _check_count(folder: Path, count: int) -> None:
    if count > MAX_PATTERNS:
        raise AssocoreError(f"{folder} has more than {MAX_PATTERNS:,} files, the limit")


def _natural(name: str) -> tuple[list[str | int], str, str]:
    base = stem(name)
    parts = _DIGITS.split(base.casefold())
    return [int(part) if at % 2 else part for at, part in enumerate(parts)], base, name


def _listing(names: Sequence[str]) -> str:
    more = f" and {len(names) - _SHOWN:,} more" if len(names) > _SHOWN else ""
    return ", ".join(map(repr, names[:_SHOWN])) + more
