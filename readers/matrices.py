"""Real numbers from arrays and tables: weights and thresholds that were trained elsewhere."""

import logging
import math
from collections.abc import Collection
from typing import Any

import numpy as np
from numpy.typing import NDArray

from assocore.base.errors import AssocoreError
from assocore.base.files import StrPath
from assocore.readers.limits import MAX_NEURONS
from assocore.readers.numbers import (
    check_one_column,
    counts_rows,
    drop_column_numbers,
    read_numbers,
)
from assocore.readers.options import ReadOptions
from assocore.readers.source import Array, Text, read_source
from assocore.readers.table import Table

log = logging.getLogger(__name__)


def read_matrix(path: StrPath, **options: Any) -> NDArray[Any]:
    """A matrix of finite numbers. An array keeps its own precision.

    ``options`` are ``header``, ``index`` and ``comma``.
    """

    def check(shape: tuple[int, ...]) -> None:
        if len(shape) != 2 or not 0 < min(shape) <= max(shape) <= MAX_NEURONS:
            raise AssocoreError(
                f"{path} has the shape {shape}; the weights must be a matrix of "
                f"1 to {MAX_NEURONS:,} rows and columns"
            )

    given = ReadOptions.parse(**options)
    if isinstance(source := read_source(path, check), Array):
        return finite_values(source)
    table = _table(source, given, MAX_NEURONS, given.header)
    values = _values(table, given.index)
    if given.index is None and not table.has_index() and counts_rows(table, values):
        raise AssocoreError(f"{path}: column 1 may number the rows; give --index or --no-index")
    check(values.shape)
    return values


def read_vector(path: StrPath, counts: Collection[int] = (), **options: Any) -> NDArray[Any]:
    """Finite numbers in one column, or in one or two rows, which are joined.

    ``counts`` are the lengths that it may have, which tell a heading from a value. The ``options``
    are a matrix's, and count only where this file leaves the same doubt.
    """

    def check(shape: tuple[int, ...]) -> None:
        if math.prod(shape) > 2 * MAX_NEURONS:
            raise AssocoreError(f"{path}: too many values; a layer has at most {MAX_NEURONS:,}")

    given = ReadOptions.parse(**options)
    rows: Any
    if isinstance(source := read_source(path, check), Array):
        rows = np.atleast_2d(finite_values(source))
    else:
        check_one_column(table := _table(source, given, 2 * MAX_NEURONS, False, counts))
        if len(table.rows) <= 2 and not table.has_index():
            rows = [_values(table.with_rows([row]), False) for row in table.rows]
        else:
            rows = _values(table, None)
            # No vector has two columns, so the first can only be an index.
            rows = rows[:, 1:] if rows.shape[1] == 2 and counts_rows(table, rows) else rows
    if not len(rows) or (len(rows) > 2 and any(row.size > 1 for row in rows)):
        raise AssocoreError(f"{path} must have one column of numbers, or one or two rows")
    return np.concatenate([row.ravel() for row in rows])


def real_values(array: Array) -> NDArray[Any]:
    if array.values.dtype.kind not in "biuf" or array.kind == "image":
        what = "an image" if array.kind == "image" else array.values.dtype
        raise AssocoreError(f"{array.path} holds {what}, not real numbers; give a table of numbers")
    return array.values


def finite_values(array: Array) -> NDArray[Any]:
    values = real_values(array)
    if values.dtype.kind == "f" and not (finite := np.isfinite(values)).all():
        index = [int(at) for at in np.unravel_index(finite.argmin(), values.shape)]
        raise AssocoreError(f"{array.path}, index {index}: {values[*index]} is not a finite number")
    return values


def _table(
    source: Text,
    options: ReadOptions,
    most_rows: int,
    headed: bool | None,
    counts: Collection[int] = (),
) -> Table:
    table = Table(source, most_rows, f"{most_rows:,} rows", "holds no numbers", options.comma)
    drop_column_numbers(table, options.header, reals=True, counts=counts)
    if headed and not table.names:
        table.drop_heading()
    return table


def _values(table: Table, index: bool | None) -> NDArray[np.float64]:
    width, columns = len(table.cells(table.first)), None
    if (table.has_index() if index is None else index) and width > 1:
        log.info("%s: column 1 is taken as the names of the rows", table.path)
        columns = range(1, width)
    remedy = "; remove that column or, if it is the first and names the rows, give --index"
    return read_numbers(table, columns, remedy).values.astype(np.float64, copy=False)
