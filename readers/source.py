"""One file's content, read once so that a pipe will do: a text, or an array.

A file is known by its suffix or, without a known one, by its first bytes. Any other binary file is
refused by the name of its format, and no pickle is ever loaded.
"""

import io
import os
import re
import stat
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from numpy.typing import NDArray

from assocore.base.errors import AssocoreError
from assocore.base.files import StrPath, reporting
from assocore.readers import arrays
from assocore.readers.folders import IMAGE_SUFFIXES
from assocore.readers.limits import MAX_FILE_BYTES

_HEAD_BYTES, _CHUNK_BYTES = 1 << 12, 1 << 22
_MEMBER = re.compile(r"(?is)(.+?\.(?:npz|mat|xlsx)):(.+)")
# How files begin, for those whose name does not tell. A .mat file may be text.
_SIGNATURES = {
    ".npy": rb"\x93NUMPY",
    ".mat": rb"MATLAB \d\.\d MAT-file",
    ".xlsx": rb"PK\x03\x04.{26}(\[Content_Types\]|_rels/|docProps/|xl/)",
    ".npz": rb"PK\x03\x04.{26}[ -~]+\.npy",
    "image": rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|BM.{4}\0{4}|II\*\0|MM\0\*|RIFF.{4}WEBP"
    rb"|P[1-6](\s|#[^\n]*\n)+([2-9]|\d\d)\d*\s+\d",
}
_FOREIGN = {
    rb"\x1f\x8b|BZh\d|\xfd7zXZ|\(\xb5/\xfd|7z\xbc\xaf": "a compressed file; unpack it first",
    rb"PK\x03\x04.{26}mimetype": "an OpenDocument file; save it as .xlsx or CSV",
    rb"PK\x03\x04": "a ZIP archive, as PyTorch's files are; unpack it, or save the array as .npy",
    rb"\xd0\xcf\x11\xe0": "an old Excel or Office file; save it as .xlsx or CSV",
    rb"\x80[\x02-\x05]": "a Python pickle, which can run code; save the array as .npy",
    rb"\x89HDF": "an HDF5 file; save the array as .npy",
    rb"(PAR1|ARROW1)[\0-\x1f]": "a Parquet or Arrow table; save it as CSV",
    rb"%PDF": "a PDF document; save the table as CSV",
    rb"\0\0[\x08-\x0e][\x01-\x04]": "an IDX file, as MNIST's are; save the array as .npy",
    rb"\xff\xfe|\xfe\xff|([\t-~]\0){2}|(\0[\t-~]){2}": "UTF-16, not UTF-8 text; save it as UTF-8",
    rb"[^\0]*\0": "a binary file; give text, .npy, .npz, .mat, .xlsx or an image",
}


@dataclass(frozen=True)
class Text:
    """Lines that end in ``\\n``. A worksheet comes as a text too, with a known ``separator``."""

    path: StrPath
    text: str
    separator: str | None = None


@dataclass(frozen=True, eq=False)
class Array:
    """``kind`` is the file's usual suffix, or ``image``: then the values are its pixels' ink."""

    path: StrPath
    values: NDArray[Any]
    kind: str


def split_member(path: StrPath) -> tuple[Path, str | None]:
    """The file, and the array or sheet in it that ``FILE:NAME`` picks."""
    if (match := _MEMBER.fullmatch(os.fspath(path))) and not os.path.lexists(path):
        return Path(match[1]), match[2]
    return Path(path), None


def read_source(path: StrPath, check_shape: arrays.CheckShape | None = None) -> Text | Array:
    """``check_shape`` may refuse an array before it is read."""
    file_path, member = split_member(path)
    with reporting("read", file_path), file_path.open("rb") as opened:
        head = opened.read(_HEAD_BYTES)
        kind = _kind(head, file_path.suffix.lower(), path)
        file, size = _rewound(opened, head)
        if kind == "image":
            # Pillow is slow to import, and most commands do not need it.
            from assocore.readers.images import read_images

            return Array(path, read_images([file], [path])[0], kind)
        if kind in arrays.READERS:
            values = arrays.read_values(kind, file, size, file_path, member, check_shape)
            return (
                Text(path, values, "\t") if isinstance(values, str) else Array(path, values, kind)
            )
        if size > MAX_FILE_BYTES:
            raise _too_large(path)
        if member:
            raise AssocoreError(f"{file_path} is text, and has no part named {member!r}")
        return Text(path, _decoded(file.read(), path))


def read_text(path: StrPath) -> Text:
    """A file that is of use only as a text."""
    if not isinstance(source := read_source(path), Text):
        raise AssocoreError(f"{path} must be a text, and not an array or an image")
    return source


def _kind(head: bytes, suffix: str, path: StrPath) -> str:
    if suffix in IMAGE_SUFFIXES:
        return "image"
    if suffix in arrays.READERS and (suffix != ".mat" or b"\0" in head):
        return suffix
    if b"\0" in head or not head[:16].isascii() or head.startswith((b"P", b"%PDF")):
        for kind, signature in _SIGNATURES.items():
            if re.match(signature, head, re.DOTALL):
                return kind
        for signature, what in _FOREIGN.items():
            if re.match(signature, head, re.DOTALL):
                raise AssocoreError(f"{path} is {what}")
    return "text"


def _rewound(file: io.BufferedReader, head: bytes) -> tuple[IO[bytes], int]:
    """The file from its start, and its size. What a pipe gives is kept, since it cannot rewind."""
    if stat.S_ISREG((facts := os.fstat(file.fileno())).st_mode):
        file.seek(0)
        return file, facts.st_size
    kept, chunk = io.BytesIO(), head
    while chunk:
        if kept.tell() + kept.write(chunk) > MAX_FILE_BYTES:
            raise _too_large(file.name)
        chunk = file.read(_CHUNK_BYTES)
    size = kept.tell()
    kept.seek(0)
    return kept, size


def _too_large(path: StrPath) -> AssocoreError:
    return AssocoreError(f"{path} has more than {MAX_FILE_BYTES >> 30} GiB, the limit")


def _decoded(content: bytes, path: StrPath) -> str:
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise AssocoreError(f"{path} is not UTF-8 text; save it as UTF-8") from error
    if "\0" in text:
        raise AssocoreError(f"{path} is a binary file, or a damaged text")
    if text.startswith("# Created by Octave") and text.count("\n# name: ") > 1:
        raise AssocoreError(f"{path} holds several of Octave's variables; save it with -v7")
    return io.IncrementalNewlineDecoder(None, translate=True).decode(text, final=True)
