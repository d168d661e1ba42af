"""``.npy``, ``.npz``, ``.mat`` and ``.xlsx`` files, without trusting the size that they claim."""

import csv
import io
import math
import struct
import warnings
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from tokenize import TokenError
from typing import IO, Any

from numpy.lib import format as npy
from numpy.typing import NDArray

from assocore.base.errors import AssocoreError

CheckShape = Callable[[tuple[int, ...]], None]

# NumPy reads as long a header as the file claims, and only then refuses one of over 10,000 bytes.
_HEADER_BYTES = 1 << 14
# A file may unpack to this many bytes, and to so many times its own size besides.
_FREE_BYTES, _MOST_RATIO = 1 << 24, 32
# MATLAB compresses by default, and its doubles of 0 and 1 shrink further than that.
_MOST_MAT_RATIO, _MAT_HEADER_BYTES, _MAT_COMPRESSED = 128, 128, 15
_MAT_TYPES = {*range(1, 8), 9, 12, 13, 14, 16, 17, 18}
_SHEET_ROWS = 1 << 20


def read_values(
    kind: str, file: IO[bytes], size: int, path: Path, member: str | None, check: CheckShape | None
) -> NDArray[Any] | str:
    """An array of the file, or a worksheet as tab-separated text."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return READERS[kind](file, size, lambda names: _pick(path, member, names), check)
    except (AssocoreError, MemoryError):
        raise
    # Each library has its own errors for a damaged file, and lets those of its parsers through.
    except Exception as error:
        raise AssocoreError(f"{path} is not a readable {kind} file: {error}") from error


@contextmanager
def open_archive(file: IO[bytes], size: int) -> Iterator[zipfile.ZipFile]:
    """A ZIP file of ``size`` bytes, unless it would take memory out of all proportion to that."""
    with zipfile.ZipFile(file) as archive:
        entries = archive.infolist()
        # zipfile unpacks the other methods with no bound at all.
        if {each.compress_type for each in entries} - {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}:
            raise ValueError("it is compressed in a way that NumPy does not use")
        _check_unpacked(sum(each.file_size for each in entries), size, _MOST_RATIO)
        yield archive


def read_array(
    file: IO[bytes], max_bytes: int, check_shape: CheckShape | None = None
) -> NDArray[Any]:
    """Read one array. Pickles, damage and a size above ``max_bytes`` raise ``ValueError``."""
    start = io.BytesIO(file.read(_HEADER_BYTES))
    version = npy.read_magic(start)
    header = npy.read_array_header_1_0 if version == (1, 0) else npy.read_array_header_2_0
    try:
        shape, _, dtype = header(start)
    except (SyntaxError, TokenError, TypeError, RecursionError) as error:
        raise ValueError("its header is damaged") from error
    if max((math.prod(shape) * dtype.itemsize, *map(abs, shape))) > max_bytes:
        raise ValueError(f"its array of shape {shape} is larger than it can be")
    if check_shape:
        check_shape(shape)
    file.seek(0)
    array: NDArray[Any] = npy.read_array(file, allow_pickle=False)
    # Reading to the end also makes an archive verify its checksum.
    if file.read(1):
        raise ValueError("more data follows its first array")
    return array


_Pick = Callable[[Collection[str]], str]


def _pick(path: Path, member: str | None, names: Collection[str]) -> str:
    if not names:
        raise AssocoreError(f"{path} holds no data")
    if member in names or (member is None and len(names) == 1):
        return member or next(iter(names))
    first, *_ = shown = list(names)[:10]
    raise AssocoreError(
        f"{path} holds {', '.join(map(repr, shown))}; name one, as in {path}:{first}"
    )


def _check_unpacked(unpacked: int, size: int, ratio: int) -> None:
    if unpacked > _FREE_BYTES + ratio * size:
        raise ValueError(
            f"it would unpack to over {ratio} times its size; "
            "if that is right, save it without compression"
        )


def _npy(file: IO[bytes], size: int, _: _Pick, check: CheckShape | None) -> NDArray[Any]:
    return read_array(file, size, check)


def _npz(file: IO[bytes], size: int, pick: _Pick, check: CheckShape | None) -> NDArray[Any]:
    with open_archive(file, size) as archive:
        entries = {entry.filename.removesuffix(".npy"): entry for entry in archive.infolist()}
        with archive.open(entry := entries[pick(entries)]) as array:
            return read_array(array, entry.file_size, check)


def _mat(file: Any, size: int, pick: _Pick, check: CheckShape | None) -> NDArray[Any]:
    from scipy.io import matlab

    version = matlab.matfile_version(file)[0]
    if version == 2:
        raise ValueError("it is of version 7.3, which is HDF5; save it with -v7")
    if version == 1:
        _check_mat_tags(file, size)
    variables = {name: (shape, kind) for name, shape, kind in matlab.whosmat(file)}
    shape, kind = variables[name := pick(variables)]
    if kind in ("cell", "struct", "object", "function", "opaque", "unknown"):
        raise ValueError(f"{name} is a {kind}; save a numeric, logical or char array")
    _check_unpacked(math.prod(shape), size, _MOST_MAT_RATIO)
    if check:
        check(shape)
    value = matlab.loadmat(file, variable_names=[name])[name]
    array: NDArray[Any] = value.toarray() if hasattr(value, "toarray") else value
    return array


def _check_mat_tags(file: IO[bytes], size: int) -> None:
    """SciPy believes the tags in a variable: it allocates any size, and crashes on odd types."""
    file.seek(_MAT_HEADER_BYTES - 2)
    layout, unpacked = "<II" if file.read(2) == b"IM" else ">II", 0
    while len(tag := file.read(8)) == 8:
        kind, length = struct.unpack(layout, tag)
        packed, stream = memoryview(file.read(min(length, size))), zlib.decompressobj()
        for at in range(0, len(packed) if kind == _MAT_COMPRESSED else 0, _HEADER_BYTES):
            unpacked += len(stream.decompress(packed[at : at + _HEADER_BYTES]))
            _check_unpacked(unpacked, size, _MOST_MAT_RATIO)
        # What is not compressed has no checksum. A short part has its length beside its type.
        at = 0
        while kind != _MAT_COMPRESSED and at + 8 <= len(packed):
            tagged, length = struct.unpack_from(layout, packed, at)
            if tagged & 0xFFFF not in _MAT_TYPES:
                raise ValueError("it is damaged")
            at += 8 if tagged >> 16 else 8 + length + -length % 8


def _xlsx(file: IO[bytes], size: int, pick: _Pick, _: CheckShape | None) -> str:
    import openpyxl

    def rows(sheet: Any) -> Iterator[tuple[Any, ...]]:
        """The gaps between cells take no room in the file, so they are counted here."""
        cells = 0
        sheet.reset_dimensions()
        for row in sheet.iter_rows(values_only=True):
            _check_unpacked(cells := cells + len(row) + _FREE_BYTES // _SHEET_ROWS, size, 2)
            yield row

    with open_archive(file, size):
        book = openpyxl.load_workbook(file, read_only=True, data_only=True)
    used = [s.title for s in book.worksheets if any(set(row) - {None} for row in rows(s))]
    table = list(rows(book[pick(used)]))
    margin = min(
        next((at for at, cell in enumerate(row) if cell is not None), size) for row in table
    )
    text = io.StringIO()
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(
        [cell.replace("\n", " ") if isinstance(cell, str) else cell for cell in row[margin:]]
        for row in table
    )
    return text.getvalue()


READERS: dict[str, Callable[[IO[bytes], int, _Pick, CheckShape | None], NDArray[Any] | str]] = {
    ".npy": _npy,
    ".npz": _npz,
    ".mat": _mat,
    ".xlsx": _xlsx,
}
