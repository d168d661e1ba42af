"""Recalls as an image: a row a probe, with the probe, each step and the result."""

import io
import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import matplotlib
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from assocore.base.errors import AssocoreError, check_choice
from assocore.base.files import StrPath, write_atomically
from assocore.golden.outcome import outcomes
from assocore.readers.options import Shape
from assocore.sim.frames import Frame, layer_shapes, result_frames, step_frames
from assocore.spec.limits import DEFAULT_HALF_STEPS
from assocore.spec.model import Model
from assocore.spec.recalls import Recalls
from assocore.spec.states import States

MAX_PROBES = 100
_FORMATS = {".png": "PNG", ".bmp": "BMP", ".gif": "GIF", ".tif": "TIFF", ".tiff": "TIFF"}
_FORMATS |= {".jpg": "JPEG", ".jpeg": "JPEG"}
# Sizes in pixels of the picture.
_SIDE, _GAP, _LINE, _FONT = 96, 12, 18, 12
_LONGEST_CAPTION = 160
# JPEG and GIF stop a little above this side.
_MAX_SIDE, _MAX_PIXELS = 65_000, 1 << 27
# A neuron's colour, by state + 2 * changed; the last is for unknown bits, and for padding.
_COLOURS = np.array(
    [(255, 255, 255), (20, 20, 20), (150, 205, 245), (200, 70, 0), (200, 200, 200)], np.uint8
)
_GROUND, _BORDER = (240, 240, 240), (130, 130, 130)
_KEY = "Black is 1. A step set the orange neurons and cleared the blue."


def check_picture(path: StrPath, probes: int) -> None:
    """Refuse, before the recall, a picture that could not be written after it."""
    check_choice("the picture's suffix", Path(path).suffix.lower(), _FORMATS)
    if probes > MAX_PROBES:
        raise AssocoreError(f"a picture holds at most {MAX_PROBES} probes, not {probes:,}")


def save_picture(path: StrPath, picture: Image.Image) -> None:
    buffer = io.BytesIO()
    picture.save(buffer, _FORMATS[Path(path).suffix.lower()])
    write_atomically(path, buffer.getvalue())


def draw_recalls(
    model: Model,
    probes: States,
    recalls: Recalls,
    *,
    start: str = "x",
    shapes: Mapping[str, Shape] | None = None,
    titles: Sequence[str] | None = None,
) -> Image.Image:
    """Draw ``recalls`` of ``probes``. Steps appear if they were traced, up to the first 64."""
    shapes = layer_shapes(model) if shapes is None else shapes
    titles = titles or [f"probe {at}" for at in range(len(probes))]
    font = ImageFont.truetype(Path(matplotlib.get_data_path(), "fonts/ttf/DejaVuSans.ttf"), _FONT)
    rows = []
    for at, outcome in enumerate(outcomes(model, recalls)):
        steps = step_frames(model, probes[at], start, recalls, at)
        frames = steps[: 1 + DEFAULT_HALF_STEPS]
        phrases = outcome.phrases() + ([] if recalls.converged[at] else ["not converged"])
        if len(frames) < len(steps):
            phrases.append(f"the first {len(frames) - 1} of {len(steps) - 1:,} steps")
        frames += [replace(f, title=f"result {f.title}") for f in result_frames(model, recalls, at)]
        caption = f"{titles[at]}: {', '.join(phrases) or 'recalled'}"[:_LONGEST_CAPTION]
        rows.append((caption, [(f.title, _tile(f, shapes.get(f.layer))) for f in frames]))
    return _lay_out(rows, font)


def _tile(frame: Frame, shape: Shape | None) -> Image.Image:
    """A state that is no image is wrapped into a square."""
    size = len(frame.state)
    side = math.isqrt(size - 1) + 1
    rows, columns = shape or (-(-size // side), side)
    colours = np.full(rows * columns, len(_COLOURS) - 1)
    colours[:size] = frame.state > 0
    if frame.before is not None:
        colours[:size] += 2 * (frame.state != frame.before)
    colours[:size][frame.state == 0] = len(_COLOURS) - 1
    zoom = max(_SIDE // max(rows, columns), 1)
    tile = Image.fromarray(_COLOURS[colours].reshape(rows, columns, 3))
    return tile.resize((columns * zoom, rows * zoom), Image.Resampling.NEAREST)


def _lay_out(
    rows: list[tuple[str, list[tuple[str, Image.Image]]]], font: ImageFont.FreeTypeFont
) -> Image.Image:
    tiles = [tile for _, row in rows for tile in row]
    across = _GAP + max(max(tile.width, int(font.getlength(title))) for title, tile in tiles)
    down = _GAP + 2 * _LINE + max(tile.height for _, tile in tiles)
    width = max(
        across * max(len(row) for _, row in rows),
        *(_GAP + int(font.getlength(text)) for text in (_KEY, *(caption for caption, _ in rows))),
    )
    size = (_GAP + width, 2 * _GAP + down * len(rows) + _LINE)
    if max(size) > _MAX_SIDE or math.prod(size) > _MAX_PIXELS:
        raise AssocoreError("the picture would be too large; draw fewer probes or half-steps")
    picture = Image.new("RGB", size, _GROUND)
    pen = ImageDraw.Draw(picture)
    for number, (caption, row) in enumerate(rows):
        top = _GAP + number * down
        pen.text((_GAP, top), caption, "black", font)
        for column, (title, tile) in enumerate(row):
            x, y = _GAP + column * across, top + 2 * _LINE
            pen.text((x, y - _LINE), title, "dimgray", font)
            pen.rectangle((x - 1, y - 1, x + tile.width, y + tile.height), outline=_BORDER)
            picture.paste(tile, (x, y))
    pen.text((_GAP, _GAP + down * len(rows)), _KEY, "dimgray", font)
    return picture
