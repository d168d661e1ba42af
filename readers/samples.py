"""The values of each pattern in a text, an array, an image or a folder, before they are bits."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from assocore.base.errors import AssocoreError, check_range
from assocore.base.files import StrPath, printable
from assocore.readers.limits import MAX_NEURONS, MAX_PATTERNS
from assocore.readers.options import ExpectedSizes, Shape, size_text


@dataclass(frozen=True, eq=False)
class Samples:
    """A row of ``values`` for each pattern, and where it came from: ``lines`` or ``files``.

    ``form`` is ``numbers``, ``bits`` for what cannot be anything else, or ``ink`` for the shades
    of images. ``y`` and ``labels`` are the partners that the same table or folder gives.
    NaN is an unknown value.
    """

    path: StrPath
    values: NDArray[Any]
    form: str = "numbers"
    lines: Sequence[int] = ()
    files: Sequence[Path] = ()
    shape: Shape | None = None
    y: "Samples | None" = None
    labels: tuple[str, ...] | None = None

    def __len__(self) -> int:
        return len(self.values)

    def filled(self) -> Self:
        """The samples with a value that they already have in place of each unknown one."""
        if self.values.dtype.kind != "f" or not (unknown := np.isnan(self.values)).any():
            return self
        known = 1 if unknown.all() else self.values.flat[unknown.argmin()]
        return replace(self, values=np.where(unknown, known, self.values))

    def names(self) -> tuple[str, ...]:
        """What to call each pattern in a message."""
        if self.files:
            return tuple(printable(str(file)) for file in self.files)
        if self.lines:
            return tuple(f"{self.path}, line {line}" for line in self.lines)
        return tuple(f"{self.path}, row {row + 1}" for row in range(len(self)))


def framed(rows: Samples, shape: Shape | None, expected: ExpectedSizes) -> Samples:
    """The rows' values, in reading order, as patterns of ``shape``. No row may straddle two."""
    count, width = rows.values.shape
    if shape and count == expected.count and width != math.prod(shape):
        shape = None
    if shape:
        size = math.prod(shape)
        if (size % width and width % size) or count * width % size:
            remedy = "; choose among them with --columns or --label-column" * (width > size)
            raise AssocoreError(
                f"{rows.path}: {count:,} rows of {width:,} values make no whole patterns of "
                f"{size_text(shape)}{remedy}"
            )
        if width != size and (rows.y or rows.labels):
            raise AssocoreError(f"{rows.path}: beside a label or a y, a row must be one pattern")
        check_size(rows.path, count * width // size, size, expected)
        lines = rows.lines[:: size // width] if width <= size else ()
        return replace(rows, values=rows.values.reshape(-1, size), lines=lines, shape=shape)
    check_size(rows.path, count, width, expected, rows.lines[0] if rows.lines else None)
    return rows


def check_size(
    path: StrPath, count: int, width: int, expected: ExpectedSizes, line: int | None = None
) -> None:
    """``line`` is that of the first pattern, in a text."""
    if count > MAX_PATTERNS and line:
        raise AssocoreError(f"{path} has more than {MAX_PATTERNS:,} patterns, the limit")
    check_range(f"{path}: the number of rows", count, 1, MAX_PATTERNS)
    if expected.widths and width not in expected.widths:
        neurons, values = expected.widths[0], expected.widths[-1]
        place = f"{path}, line {line}, column {min(width, values) + 1}" if line else path
        remedy = "; see --columns and --label-column" * (width > values)
        if width and (values % width == 0 or width % values == 0):
            remedy = "; see --shape"
        has = f"{width:,} bits, but the layer has {neurons:,} neurons"
        if values != neurons:
            has = f"{width:,} values, but the layer takes {values:,}"
        raise AssocoreError(f"{place}: the patterns have {has}{remedy}")
    if not 0 < width <= MAX_NEURONS:
        remedy = "; if a row holds several patterns, give --shape WxH" * (width > 0)
        raise AssocoreError(
            f"{path}: the number of neurons is {width:,}, and the limit is 1 to "
            f"{MAX_NEURONS:,}{remedy}"
        )


def are_bits(values: NDArray[Any]) -> bool:
    """Whether all are 0 or 1, or all are -1 or +1."""
    if values.dtype.kind != "f":
        low = values.min()
        return bool(values.max() <= 1 and (low >= 0 or (low == -1 and values.all())))
    others = values.size - np.count_nonzero(values == 1)
    return any(np.count_nonzero(values == low) == others for low in (0, -1))


def check_bits(rows: Samples, columns: Sequence[int]) -> None:
    """Refuse other values than bits, and say what they may be. ``columns`` are their places."""
    values = rows.values
    if are_bits(values):
        return

    def first(flags: NDArray[np.bool_]) -> str:
        row, column = divmod(int(flags.argmax()), flags.shape[1])
        line = f"line {rows.lines[row]}" if rows.lines else f"row {row + 1}"
        return f"{line}, column {columns[column] + 1}"

    remedy = "; for grey or real values, give --levels N"
    for end, rest in ((0, values[:, 1:]), (-1, values[:, :-1])):
        if (
            rest.size
            and (rest.shape[1] == 1 or are_bits(rest))
            and (values[:, end].round() == values[:, end]).all()
        ):
            remedy = (
                f"; if that column holds labels, give --label-column {columns[end] + 1}, and to "
                f"leave out row numbers, --columns{remedy}"
            )
            break
    if not np.isfinite(values).all():
        raise AssocoreError(f"{rows.path}, {first(~np.isfinite(values))}: nan or inf is no value")
    if (stray := (values != 1) & (values != 0) & (values != -1)).any():
        value = values.flat[stray.argmax()]
        raise AssocoreError(
            f"{rows.path}, {first(stray)}: '{value:.15g}' is not 0, 1 or -1{remedy}"
        )
    raise AssocoreError(
        f"{rows.path} has both 0 ({first(values == 0)}) and -1 ({first(values == -1)}); "
        f"use 0/1 or -1/+1 throughout{remedy}"
    )
