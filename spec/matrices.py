"""Real numbers from ``.npy`` files and text tables: weights and thresholds trained elsewhere."""

import logging
import math
import re
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from assocore.base.errors import AssocoreError
from assocore.base.files import StrPath
from assocore.spec.arrays import CheckShape, load_array
from assocore.spec.limits import MAX_NEURONS
from assocore.spec.tables import TextTable, split_cells

log = logging.getLogger(__name__)

Row = tuple[int, NDArray[np.float64]]

_NUMBER = re.compile(r"\s*[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?\s*")
# A value, however damaged, or what stands for a missing one.
_NO_NAME = re.compile(r"\W*[0-9].*|#[A-Z/0]+[!?]?|(?i:[+-]?(?:nan|inf\w*)|n/?a|null|none)")
_INDEX_NAMES = ("", "index", "idx", "id", "row", "unnamed: 0")


def read_matrix(path: StrPath) -> NDArray[Any]:
    """A matrix of finite numbers. A ``.npy`` file keeps its own precision."""

    def check(shape: tuple[int, ...]) -> None:
        if len(shape) != 2 or not 0 < min(shape) <= max(shape) <= MAX_NEURONS:
            raise AssocoreError(
                f"{path} has the shape {shape}; the weights must be a matrix of "
                f"1 to {MAX_NEURONS:,} rows and columns"
            )

    if _is_npy(path):
        return _read_npy(path, check)
    rows = _read_rows(path, MAX_NEURONS)
    first, width = rows[0][0], len(rows[0][1])
    for line, row in rows:
        if len(row) != width:
            raise AssocoreError(
                f"{path}, line {line}, column {min(len(row), width) + 1}: "
                f"the row has {len(row):,} values, but line {first} has {width:,}"
            )
    return np.array([row for _, row in rows])


def read_vector(path: StrPath) -> NDArray[Any]:
    """Finite numbers in one column, or in one or two rows, which are joined."""

    def check(shape: tuple[int, ...]) -> None:
        if math.prod(shape) > 2 * MAX_NEURONS:
            raise AssocoreError(f"{path}: too many values; a layer has at most {MAX_NEURONS:,}")

    rows: Any
    if _is_npy(path):
        rows = np.atleast_2d(_read_npy(path, check))
    else:
        rows = [row for _, row in _read_rows(path, 2 * MAX_NEURONS)]
    if not len(rows) or (len(rows) > 2 and any(row.size > 1 for row in rows)):
        raise AssocoreError(f"{path} must have one column of numbers, or one or two rows")
    return np.concatenate([row.ravel() for row in rows])


def _is_npy(path: StrPath) -> bool:
    if (suffix := Path(path).suffix.lower()) in (".npz", ".pt", ".pth", ".mat", ".xlsx"):
        raise AssocoreError(f"{path}: {suffix} files are not read; save the array as .npy or CSV")
    return suffix == ".npy"


def _read_npy(path: StrPath, check: CheckShape) -> NDArray[Any]:
    array = load_array(path, check)
    if array.dtype.kind not in "biuf":
        raise AssocoreError(f"{path} holds {array.dtype}, not real numbers")
    if not (finite := np.isfinite(array)).all():
        index = [int(at) for at in np.unravel_index(finite.argmin(), array.shape)]
        raise AssocoreError(f"{path}, index {index}: {array[*index]} is not a finite number")
    return array


def _read_rows(path: StrPath, most: int) -> list[Row]:
    """Each row of numbers with its line. Headings go, and a column that they call the index."""
    table = TextTable(path)
    rows: list[Row] = []
    heading: list[str] = []
    skipped = 0
    for line, _, text in table.lines():
        place = f"{path}, line {line}"
        cells = split_cells(text, table.separator, place)
        if not rows and _is_heading(cells, table):
            log.info("%s: taken as a heading", place)
            heading = cells
            continue
        if not rows and len(heading) > 1 and heading[0].strip().lower() in _INDEX_NAMES:
            log.info("%s: column 1 is taken as the names of the rows", path)
            skipped = 1
        if not rows and table.separator != " " and len(heading) > 1:
            _check_heading(len(heading), len(cells), text.count(table.separator) + 1, place)
        if len(rows) == most or len(cells) - skipped > most:
            raise AssocoreError(f"{place}: too many values; a layer has at most {MAX_NEURONS:,}")
        if table.separator not in ", " and "," in text:
            cells = [cell.replace(",", ".") for cell in cells]
        rows.append((line, _numbers(cells[skipped:], skipped, place)))
    if not any(len(row) for _, row in rows):
        raise AssocoreError(f"{path} holds no numbers")
    return rows


def _check_heading(names: int, values: int, cells: int, place: str) -> None:
    if values < names <= cells:
        raise AssocoreError(f"{place}, column {values + 1}: a named column is empty")
    if values == names + 1:
        raise AssocoreError(
            f"{place} has one value more than the heading has names; "
            "if the first column names the rows, remove it, or else remove the heading"
        )


def _numbers(cells: list[str], skipped: int, place: str) -> NDArray[np.float64]:
    good = list(map(_NUMBER.fullmatch, cells))
    if all(good):
        row = np.array(cells, np.float64)
        if (finite := np.isfinite(row)).all():
            return row
        column = int(finite.argmin())
    else:
        column = good.index(None)
    what = repr(cells[column].strip()[:20]) if cells[column].strip() else "an empty cell"
    raise AssocoreError(f"{place}, column {skipped + column + 1}: {what} is not a finite number")


def _is_heading(cells: list[str], table: TextTable) -> bool:
    """A title or column names. A row with anything like data in it is data, however damaged."""
    names = [cell.strip() for cell in cells]
    numbered = names[1:] if names[:1] == [""] else names
    if numbered == [str(column) for column in range(len(numbered))]:
        # These are the names that pandas gives. Among whole numbers, they could be weights.
        marks = "." if table.separator == "," else ".,"
        fractions = any(mark in table.text for mark in marks)
        if numbered is not names or (len(names) > 2 and fractions):
            return True
        if len(names) > 2:
            log.info("%s: the row 0, 1, 2, ... is taken as numbers, not as a heading", table.path)
    data = [bool(_NO_NAME.fullmatch(name)) for name in names]
    # Split at spaces, a title such as "Weights of run 3" has a lone number among its words.
    return not data[0] and len(names) > 3 * sum(data)
