"""What a command may write: never its own inputs, and unless forced, only what it could have made.

A file is judged by its content, since a slip of the hand gives a file of patterns any name.
"""

import os
import re
import warnings
import zipfile
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from assocore.base.errors import AssocoreError
from assocore.base.files import StrPath, can_write_in, reporting, write_target

_HEAD_BYTES = 4096


@dataclass(frozen=True)
class FileType:
    """Something that a command writes. ``name`` completes "it is not ..."."""

    name: str
    recognises: Callable[[Path], bool]


def check_output(
    path: StrPath | None,
    file_type: FileType,
    *,
    inputs: Iterable[StrPath | None] = (),
    force: bool = False,
) -> None:
    """Refuse an output before the work, which may take minutes, and not after it.

    ``inputs`` are the files and folders that the command reads. ``force`` lets it replace a file
    of another type, but never an input. An empty file has nothing to lose.
    """
    if path is None:
        return
    check_not_input(path, inputs)
    target = write_target(path)
    if not can_write_in(target.parent):
        raise AssocoreError(
            f"cannot write {path}: {target.parent} is not a folder that you can write to"
        )
    with reporting("read", path):
        if force or not target.exists() or not target.stat().st_size:
            return
        if not file_type.recognises(target):
            raise AssocoreError(
                f"{path} exists and is not {file_type.name}, and it would be lost; "
                "write elsewhere, or replace it with --force"
            )


def check_not_input(output: StrPath, inputs: Iterable[StrPath | None]) -> None:
    """Refuse to write over a file that the same command reads, or into a folder that it reads."""
    target = Path(os.path.realpath(output))
    for path in map(Path, filter(None, inputs)):
        if same_file(target, path):
            raise AssocoreError(f"{output} is an input; choose another name for the output")
        if os.path.isdir(path):  # noqa: PTH112, since Path.is_dir raises where access is denied
            # The folder's pictures, and its subfolders for classes, may be links to anywhere.
            links = filter(os.path.islink, [*path.glob("*"), *path.glob("*/*")])
            read = {Path(os.path.realpath(each)) for each in (path, *links)}
            if target in read or any(same_file(up, path) or up in read for up in target.parents):
                raise AssocoreError(f"{output} is in the input folder {path}; write it elsewhere")


def same_file(one: Path, other: StrPath) -> bool:
    with suppress(OSError):
        return one.samefile(other)
    return False


def begins_with(pattern: bytes) -> Callable[[Path], bool]:
    """A test of a file's first bytes against a regular expression."""

    def recognises(path: Path) -> bool:
        with path.open("rb") as file:
            return re.match(pattern, file.read(_HEAD_BYTES), re.DOTALL) is not None

    return recognises


def _is_model(path: Path) -> bool:
    with (
        suppress(zipfile.BadZipFile, ValueError, NotImplementedError),
        zipfile.ZipFile(path) as npz,
    ):
        return {"settings.npy", "format_version.npy"} <= set(npz.namelist())
    return False


def _is_recall_picture(path: Path) -> bool:
    """BMP has no place for a signature, so this looks for our margins and the first tile's edge."""
    from PIL import Image

    unreadable = (OSError, ValueError, SyntaxError, Image.DecompressionBombError)
    with suppress(*unreadable), warnings.catch_warnings(action="ignore"), Image.open(path) as image:
        grey = image.convert("L")

        def is_shade(box: tuple[int, int, int, int], shade: int, jpeg_error: int) -> bool:
            return all(abs(pixel - shade) <= jpeg_error for pixel in grey.crop(box).tobytes())

        margins = (0, 0, grey.width, 8), (0, 0, 8, grey.height)
        return all(is_shade(box, 240, 1) for box in margins) and is_shade((11, 47, 14, 48), 130, 50)
    return False


MODEL = FileType("an assocore model", _is_model)
PICTURE = FileType("a picture of recalls", _is_recall_picture)
WAVEFORM = FileType(
    "a VCD waveform", begins_with(rb"\s*\$(comment|date|timescale|version)\s.*\$end\s")
)
JUNIT = FileType(
    "a JUnit report of assocore's", begins_with(rb'<\?xml[^>]*>\s*<testsuites name="assocore"')
)
# Lattice's formats: an optional comment, then the preamble of the iCE40 or of the ECP5.
BITSTREAM = FileType(
    "a bitstream", begins_with(rb"(\xff\x00[\0 -~]*)?\xff*(\x7e\xaa\x99\x7e|\xff\xff\xbd\xb3)")
)
