"""States on a terminal."""

import sys
from collections.abc import Mapping, Sequence

from assocore.readers.options import Shape
from assocore.sim.frames import Frame
from assocore.spec.states import probe_string

# Half blocks draw two rows of pixels a line, which makes them square.
_BLOCKS = {"00": " ", "10": "\N{UPPER HALF BLOCK}", "01": "\N{LOWER HALF BLOCK}"}
_BLOCKS |= {"11": "\N{FULL BLOCK}"}
_UNKNOWN = "\N{LIGHT SHADE}"
_LARGEST_SIDE, _LINE = 64, 100


def print_frames(frames: Sequence[Frame], shapes: Mapping[str, Shape]) -> None:
    """Images side by side, and below them other states as bit strings."""
    drawable = "utf" in (sys.stdout.encoding or "").lower()
    columns, strings = [], []
    for frame in frames:
        shape, bits = shapes.get(frame.layer), probe_string(frame.state)
        if drawable and shape and max(shape) <= _LARGEST_SIDE:
            columns.append([f" {frame.title}", *_framed(bits, shape[1])])
        else:
            strings.append((frame.title, bits))
    if columns:
        _print_side_by_side(columns)
    for title, bits in strings:
        print(f"  {title:<{max(len(title) for title, _ in strings)}}  {bits}")


def _framed(bits: str, width: int) -> list[str]:
    rows = [bits[at : at + width] for at in range(0, len(bits), width)] + ["0" * width]
    lines = [
        "".join(_BLOCKS.get(top + bottom, _UNKNOWN) for top, bottom in zip(*pair, strict=True))
        for pair in zip(rows[::2], rows[1::2], strict=False)
    ]
    return [f"┌{'─' * width}┐", *(f"│{line}│" for line in lines), f"└{'─' * width}┘"]


def _print_side_by_side(columns: list[list[str]]) -> None:
    height, widths = max(map(len, columns)), [max(map(len, lines)) for lines in columns]
    padded = [
        [line.ljust(width) for line in lines + [""] * (height - len(lines))]
        for lines, width in zip(columns, widths, strict=True)
    ]
    abreast = _LINE // (max(widths) + 2)
    for first in range(0, len(padded), abreast):
        for line in zip(*padded[first : first + abreast], strict=True):
            print("  ".join(line).rstrip())
