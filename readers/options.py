"""What a user can say of a file, where its content leaves a doubt."""

import operator
import re
from dataclasses import dataclass
from typing import Any, Self

from assocore.base.errors import AssocoreError, check_choice, check_range
from assocore.readers.limits import MAX_NEURONS

# The rows and columns of a pattern that is an image.
Shape = tuple[int, int]


@dataclass(frozen=True)
class ReadOptions:
    """The command line's options of the same names. Columns are counted from 0 here.

    A ``?`` among values is read as NaN, an unknown one. Only ``probes`` may also have NaN itself,
    or ``?`` in a drawing.
    """

    shape: Shape | None = None
    columns: range | None = None
    y_columns: range | None = None
    label_column: str | None = None
    levels: int | None = None
    header: bool | None = None
    index: bool | None = None
    comma: str | None = None
    order: str | None = None
    probes: bool = False

    def __post_init__(self) -> None:
        if self.levels is not None:
            check_range("--levels", operator.index(self.levels), 0, MAX_NEURONS)
        if self.comma is not None:
            check_choice("--comma", self.comma, ("decimal", "thousands", "separator"))
        if self.order is not None:
            check_choice("--order", self.order, ("natural", "lexical"))
        if self.y_columns is not None and self.label_column is not None:
            raise AssocoreError("give --y-columns or --label-column, not both")

    @classmethod
    def parse(
        cls,
        *,
        shape: str | Shape | None = None,
        columns: str | tuple[int, int] | None = None,
        y_columns: str | tuple[int, int] | None = None,
        label_column: str | int | None = None,
        **plain: Any,
    ) -> Self:
        """From what users write: ``"WxH"`` or (rows, columns), and ``"A:B"`` or (A, B) from 1.

        >>> options = ReadOptions.parse(shape="5x7", columns="2:36")
        >>> options.shape, options.columns
        ((7, 5), range(1, 36))
        """
        return cls(
            None if shape is None else _shape(shape),
            None if columns is None else _columns(columns, "--columns"),
            None if y_columns is None else _columns(y_columns, "--y-columns"),
            None if label_column is None else str(label_column),
            **plain,
        )

    @property
    def selects_columns(self) -> bool:
        return (self.columns, self.y_columns, self.label_column) != (None, None, None)


@dataclass(frozen=True)
class ExpectedSizes:
    """What a model, or the other file of a pair, says of the patterns in a file.

    ``widths`` are the numbers of values that a pattern may have, the layer's own first. ``shape``
    is that of the images learnt, and ``count`` the number of patterns.
    """

    widths: tuple[int, ...] = ()
    shape: Shape | None = None
    count: int | None = None


def size_text(shape: tuple[int, ...]) -> str:
    """The size of an image as people write it, the width first."""
    return f"{shape[1]} x {shape[0]}"


def _shape(given: str | Shape) -> Shape:
    text = given if isinstance(given, str) else "x".join(map(str, reversed(given)))
    match = re.fullmatch(r" *([0-9]{1,9}) ?[xX] ?([0-9]{1,9}) *", text)
    if not match or not 0 < int(match[1]) * int(match[2]) <= MAX_NEURONS:
        raise AssocoreError(
            f"--shape is WIDTHxHEIGHT, with 1 to {MAX_NEURONS:,} pixels in all, not {text!r}"
        )
    return int(match[2]), int(match[1])


def _columns(given: str | tuple[int, int], option: str) -> range:
    text = given if isinstance(given, str) else ":".join(map(str, given))
    match = re.fullmatch(r" *([0-9]{1,9})(?::([0-9]{1,9}))? *", text)
    if not match or not 0 < int(match[1]) <= int(match[2] or match[1]):
        raise AssocoreError(f"{option} is FIRST:LAST, counted from 1, not {text!r}")
    return range(int(match[1]) - 1, int(match[2] or match[1]))
