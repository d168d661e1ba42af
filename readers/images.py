"""Images as the shades of their pixels, laid on white as a viewer shows them.

A shade is the luma 0.299 R + 0.587 G + 0.114 B, after any EXIF orientation is applied. If laying an
image on white leaves no ink, its opaque pixels are the ink.
"""

import struct
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import IO

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps, UnidentifiedImageError

from assocore.base.errors import AssocoreError
from assocore.base.files import StrPath, printable
from assocore.readers.limits import MAX_NEURONS

# From 0 to 255, and with fractions if the image has more than 8 bits.
Shades = NDArray[np.uint8] | NDArray[np.float32]

# Pillow opens more, but some of those formats run outside programs.
_FORMATS = ("PNG", "PPM", "BMP", "GIF", "JPEG", "TIFF", "WEBP")
_DAMAGE = (OSError, ValueError, SyntaxError, EOFError, TypeError, LookupError, struct.error)
_WHITE, _MIDDLE = 255, 128
_TIFF_BITS, _TIFF_PHOTOMETRIC, _TIFF_WHITE_IS_ZERO = 258, 262, 0
_TOO_LARGE = f"the limit is {MAX_NEURONS:,} pixels, one per neuron; scale the image down"


def read_images(files: Sequence[IO[bytes] | Path], paths: Sequence[StrPath]) -> list[Shades]:
    """How much ink each pixel has, from 0 for white to 255 for black. ``paths`` name the files."""
    # Pillow warns of odd metadata, and of sizes that are refused here in any case.
    with warnings.catch_warnings(action="ignore"):
        return list(map(_ink, files, paths))


def _ink(file: IO[bytes] | Path, path: StrPath) -> Shades:
    cause: Exception
    try:
        with (
            file.open("rb") if isinstance(file, Path) else file as stream,
            Image.open(stream, formats=_FORMATS) as image,
        ):
            # So far only the header has been read.
            if image.width * image.height > MAX_NEURONS:
                raise ValueError(f"it is {image.width} x {image.height}; {_TOO_LARGE}")
            # A camera's JPEG (MPO) has a preview as its second frame.
            if image.format != "MPO" and getattr(image, "is_animated", False):
                raise ValueError("it has several frames; save each as a file")
            ImageOps.exif_transpose(image, in_place=True)
            return _WHITE - _grey(image)
    except UnidentifiedImageError as error:
        cause, reason = error, "it is not a PNG, PBM, PGM, PPM, BMP, GIF, JPEG, TIFF or WebP image"
    except Image.DecompressionBombError as error:
        cause, reason = error, _TOO_LARGE
    except _DAMAGE as error:
        cause, reason = error, str(getattr(error, "strerror", None) or error)
    raise AssocoreError(printable(f"cannot read {path}: {reason}")) from cause


def _grey(image: Image.Image) -> Shades:
    """The brightness of each pixel, from 0 to 255, on a white ground."""
    if image.mode.startswith("I;16") or (image.mode, image.format) == ("I", "PPM"):
        return _deep_grey(image)
    if image.mode in ("I", "F"):
        raise ValueError("signed, 32-bit and real pixels have no fixed white; save 8 or 16 bits")
    if image.has_transparency_data:
        both = np.asarray(image.convert("RGBA").convert("LA"))
        return _on_white(both[..., 0], both[..., 1])
    grey = image if image.mode == "L" else image.convert("L")
    return np.frombuffer(grey.tobytes(), np.uint8).reshape(image.height, image.width)


def _deep_grey(image: Image.Image) -> Shades:
    """More than 8 bits a pixel, which Pillow's own conversion would clip and not scale."""
    levels, tags = np.asarray(image), getattr(image, "tag_v2", {})
    top = (1 << tags.get(_TIFF_BITS, (16,))[0]) - 1
    if tags.get(_TIFF_PHOTOMETRIC) == _TIFF_WHITE_IS_ZERO:
        levels = top - levels
    grey: NDArray[np.float32] = (levels * (_WHITE / top)).astype(np.float32)
    if (clear := image.info.get("transparency")) is None:
        return grey
    return _on_white(grey.round(), (levels != clear) * np.uint8(_WHITE))


def _on_white(grey: Shades, alpha: NDArray[np.uint8]) -> Shades:
    darkness = ((_WHITE - grey.astype(np.uint16)) * alpha + _WHITE // 2) // _WHITE
    # A light shape on a transparent ground would vanish on white; its outline is all that it has.
    if darkness.max() < _MIDDLE and alpha.min() < _MIDDLE <= alpha.max():
        return ~alpha
    return ~darkness.astype(np.uint8)
