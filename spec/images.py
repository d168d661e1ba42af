"""Images as patterns: a neuron a pixel, row by row from the top left, with +1 for ink."""

import logging
import struct
import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps, UnidentifiedImageError

from assocore.base.errors import AssocoreError
from assocore.base.files import printable
from assocore.spec.limits import MAX_NEURONS
from assocore.spec.states import Shape, States, from_flags, size_text

log = logging.getLogger(__name__)

Grey = NDArray[np.uint8]

# Pillow opens more, but some of those formats run outside programs.
_FORMATS = ("PNG", "PPM", "BMP", "GIF", "JPEG", "TIFF", "WEBP")
_DAMAGE = (OSError, ValueError, SyntaxError, EOFError, TypeError, LookupError, struct.error)
_WHITE, _MIDDLE = 255, 128
_TIFF_BITS, _TIFF_PHOTOMETRIC, _TIFF_WHITE_IS_ZERO = 258, 262, 0
_TOO_LARGE = f"the limit is {MAX_NEURONS:,} pixels, one a neuron; scale the image down"


def read_images(files: Sequence[Path]) -> tuple[States, Shape]:
    """A row for each file, and the shape that all must have. Ink is darker than mid-grey."""
    with warnings.catch_warnings():
        # Pillow warns of odd metadata, and of sizes that are refused here in any case.
        warnings.filterwarnings("ignore", module="PIL")
        first = _read(files[0])
        greys = np.empty((len(files), *first.shape), np.uint8)
        for row, file in enumerate(files):
            grey = _read(file) if row else first
            if grey.shape != first.shape:
                raise AssocoreError(
                    printable(
                        f"{file} is {size_text(grey.shape)} pixels, but {files[0]} is "
                        f"{size_text(first.shape)}; all images must have one size"
                    )
                )
            greys[row] = grey
    pixels = greys.reshape(len(files), -1)
    darkest, lightest = pixels.min(axis=1), pixels.max(axis=1)
    lost = (darkest < lightest) & ((darkest >= _MIDDLE) | (lightest < _MIDDLE))
    for row in np.flatnonzero(lost).tolist():
        side = "lighter" if darkest[row] >= _MIDDLE else "darker"
        name = printable(str(files[row]))
        log.warning("%s: every pixel is %s than mid-grey, so its picture is lost", name, side)
    return from_flags(pixels < _MIDDLE), (first.shape[0], first.shape[1])


def _read(file: Path) -> Grey:
    cause: Exception
    try:
        with file.open("rb") as stream, Image.open(stream, formats=_FORMATS) as image:
            # So far only the header has been read.
            if image.width * image.height > MAX_NEURONS:
                raise ValueError(f"it is {image.width} x {image.height}; {_TOO_LARGE}")
            # A camera's JPEG (MPO) has a preview as its second frame.
            if image.format != "MPO" and getattr(image, "is_animated", False):
                raise ValueError("it has several frames; save each as a file")
            ImageOps.exif_transpose(image, in_place=True)
            return _grey(image)
    except UnidentifiedImageError as error:
        cause, reason = error, "it is not a PNG, PBM, PGM, PPM, BMP, GIF, JPEG, TIFF or WebP image"
    except Image.DecompressionBombError as error:
        cause, reason = error, _TOO_LARGE
    except _DAMAGE as error:
        cause, reason = error, str(getattr(error, "strerror", None) or error)
    raise AssocoreError(printable(f"cannot read {file}: {reason}")) from cause


def _grey(image: Image.Image) -> Grey:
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


def _deep_grey(image: Image.Image) -> Grey:
    """More than 8 bits a pixel, which Pillow's own conversion would clip and not scale."""
    levels, tags = np.asarray(image), getattr(image, "tag_v2", {})
    grey: Grey = (levels >> tags.get(_TIFF_BITS, (16,))[0] - 8).astype(np.uint8)
    if tags.get(_TIFF_PHOTOMETRIC) == _TIFF_WHITE_IS_ZERO:
        grey = ~grey
    if (clear := image.info.get("transparency")) is None:
        return grey
    return _on_white(grey, (levels != clear) * np.uint8(_WHITE))


def _on_white(grey: Grey, alpha: Grey) -> Grey:
    darkness = ((_WHITE - grey.astype(np.uint16)) * alpha + _WHITE // 2) // _WHITE
    # A light shape on a transparent ground would vanish on white; its outline is all that it has.
    if darkness.max() < _MIDDLE and alpha.min() < _MIDDLE <= alpha.max():
        return ~alpha
    return ~darkness.astype(np.uint8)
