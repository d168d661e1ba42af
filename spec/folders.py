"""Folders of images: which files count, in what order, and how they pair up by name."""

import os
import re
import unicodedata
from collections.abc import Collection, Sequence
from pathlib import Path

from assocore.base.errors import AssocoreError
from assocore.base.files import StrPath, printable, reporting
from assocore.spec.limits import MAX_PATTERNS

IMAGE_SUFFIXES = frozenset(
    {".png", ".pbm", ".pgm", ".ppm", ".pnm", ".bmp", ".gif", ".jpg", ".jpeg"}
    | {".tif", ".tiff", ".webp"}
)
# What Windows, macOS, editors and file servers leave in folders.
_LITTER = re.compile(
    r"\..*|.*~|~\$.*|.*:zone\.identifier|(eh)?thumbs\.db|desktop\.ini|__macosx|@eadir|icon\r",
    re.IGNORECASE,
)
_DIGITS = re.compile(r"([0-9]+)")
_SHOWN = 5


def image_files(folder: Path, besides: StrPath | None = None) -> list[Path]:
    """Every file but litter and ``besides``, in natural order: 2.png comes before 10.png."""
    with reporting("read", folder), os.scandir(folder) as entries:
        regular = {
            item.name: item.is_file() for item in entries if not _LITTER.fullmatch(item.name)
        }
    if besides is not None and Path(besides).parent.resolve() == folder.resolve():
        regular.pop(Path(besides).name, None)
    if not regular:
        raise AssocoreError(f"{folder} holds no images")
    if len(regular) > MAX_PATTERNS:
        raise AssocoreError(f"{folder} has more than {MAX_PATTERNS:,} files, the limit")
    names = sorted(regular, key=_natural)
    if others := [name for name in names if not regular[name]]:
        raise AssocoreError(
            f"{folder} must hold only image files, not folders or broken links: {_listing(others)}"
        )
    return [folder / name for name in names]


def stem(name: str) -> str:
    """A name less its image suffix. Accents, which macOS stores apart, join their letters."""
    base, dot, suffix = name.rpartition(".")
    return unicodedata.normalize("NFC", base if dot + suffix.lower() in IMAGE_SUFFIXES else name)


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


def _natural(name: str) -> tuple[list[str | int], str, str]:
    base = stem(name)
    parts = _DIGITS.split(base.casefold())
    return [int(part) if at % 2 else part for at, part in enumerate(parts)], base, name


def _listing(names: Sequence[str]) -> str:
    more = f" and {len(names) - _SHOWN:,} more" if len(names) > _SHOWN else ""
    return ", ".join(map(repr, names[:_SHOWN])) + more
