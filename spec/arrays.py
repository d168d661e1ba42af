"""Reading ``.npy`` and ``.npz`` data without trusting the size that it claims."""

import io
import math
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tokenize import TokenError
from typing import IO, Any

from numpy.lib import format as npy
from numpy.typing import NDArray

from assocore.base.errors import AssocoreError
from assocore.base.files import StrPath, reporting

CheckShape = Callable[[tuple[int, ...]], None]

# NumPy reads as long a header as the file claims, and only then refuses one of over 10,000 bytes.
_HEADER_BYTES = 1 << 14
# An archive may unpack to this many bytes, and to so many times its own size besides.
_FREE_BYTES, _MOST_RATIO = 1 << 24, 32


def load_array(path: StrPath, check_shape: CheckShape) -> NDArray[Any]:
    """The array of a ``.npy`` file. ``check_shape`` may refuse it before it is read."""
    try:
        with reporting("read", path), Path(path).open("rb") as file:
            return read_array(file, Path(path).stat().st_size, check_shape)
    except ValueError as error:
        raise AssocoreError(f"{path} is not a readable .npy file: {error}") from error


@contextmanager
def open_archive(path: StrPath) -> Iterator[zipfile.ZipFile]:
    """An ``.npz`` file, unless it would take memory out of all proportion to its size."""
    if Path(path).is_char_device():
        raise ValueError("it is a device")
    with zipfile.ZipFile(path) as archive:
        entries = archive.infolist()
        # zipfile unpacks the other methods with no bound at all.
        if {each.compress_type for each in entries} - {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}:
            raise ValueError("it is compressed in a way that NumPy does not use")
        unpacked = sum(each.file_size for each in entries)
        if unpacked > _FREE_BYTES + _MOST_RATIO * Path(path).stat().st_size:
            raise AssocoreError(
                f"it would unpack to {unpacked:,} bytes, over {_MOST_RATIO} times its size; "
                "if that is right, save it without compression"
            )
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
