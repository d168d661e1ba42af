"""The numbers of a table, and the doubts that only numbers raise."""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from assocore.base.errors import AssocoreError
from assocore.readers.cells import WITH_COMMAS, is_value
from assocore.readers.regular import regular_rows
from assocore.readers.table import Table

BIT_STRING = re.compile(r'[\s"]*[01?]{2,}[\s",;|]*')
_WORDS = {"true": "1", "false": "0"}
# How pandas writes the items of a Series that does not hold whole numbers.
_NOT_WHOLE = re.compile(r"-?[0-9]+(\.[0-9]+|(\.[0-9]+)?e[+-][0-9]+)|True|False")
# Joins the cells of a row on their way to NumPy.
_JOINT = "\x1f"


class Numbers(NamedTuple):
    values: NDArray[Any]
    lines: Sequence[int]


def read_numbers(
    table: Table,
    columns: Sequence[int] | None = None,
    remedy: str = "",
    unknown: Collection[str] = (),
) -> Numbers:
    """Finite numbers from some columns, or all. ``remedy`` is for text in the first or the last.

    Cells that are among the ``unknown`` words become NaN.
    """
    cells = table.cells(table.first)
    if columns is None or all(map(is_value, cells[:1] + cells[-1:])):
        # A bit string beside a label must not be taken for one large number.
        spelt = columns is not None and len(columns) == 1 and len(cells[columns[0]]) > 1
        if not spelt and (found := _plain(table, len(cells))):
            return found if columns is None else Numbers(found.values.take(columns, 1), found.lines)
    columns = range(len(cells)) if columns is None else columns
    rows = [_JOINT.join(map(each.__getitem__, columns)) for each in full_rows(table)]
    rows = _with_points(table, [_spelt_plainly(row) for row in rows])
    gaps = {at: row.split(_JOINT) for at, row in enumerate(rows) if any(w in row for w in unknown)}
    for at, each in gaps.items():
        rows[at] = _JOINT.join(["0" if cell in unknown else cell for cell in each])
    if (values := _parsed(rows, _JOINT, len(columns))) is not None:
        for at, each in gaps.items():
            values[at, [cell in unknown for cell in each]] = np.nan
        return Numbers(values, [row.line for row in table.rows])
    at = next(at for at, text in enumerate(rows) if _parsed([text], _JOINT, len(columns)) is None)
    row, parts = table.rows[at], zip(columns, rows[at].split(_JOINT), strict=False)
    column = next((at for at, part in parts if _parsed([part], _JOINT, 1) is None), columns[0])
    cell = table.cells(row)[column]
    if cell.replace(" ", "").isdigit() and " " in cell and table.separator == ",":
        remedy = "; if its commas are decimal marks, give --comma decimal"
    elif not cell or column not in (0, len(cells) - 1) or is_value(cell) or at:
        remedy = ""
    what = repr(cell[:20]) if cell else "an empty cell"
    raise AssocoreError(f"{table.place(row)}, column {column + 1}: {what} is not a number{remedy}")


def full_rows(table: Table) -> Iterator[list[str]]:
    """The cells of each row, which must have as many as the first."""
    width = 0
    for row in table.rows:
        cells = table.cells(row)
        if len(cells) != (width := width or len(cells)):
            caption = not all(map(is_value, cells[:1] + table.cells(table.rows[0])[:1]))
            caption |= min(len(cells), width) < 3 <= max(len(cells), width)
            remedy = "; for pictures between captions, give --shape WxH" * caption
            raise AssocoreError(
                f"{table.place(row)}, column {min(len(cells), width) + 1}: the row has "
                f"{len(cells):,} values, but line {table.rows[0].line} has {width:,}{remedy}"
            )
        yield cells


def drop_column_numbers(
    table: Table, header: bool | None, *, reals: bool, counts: Collection[int] = ()
) -> None:
    """Drop a first row of 0, 1, 2, ... or 1, 2, 3, ..., if it is a heading. Among bits, it is.

    ``counts`` are the numbers of rows that the table may have, if they are known.
    """
    cells = table.cells(table.first)
    if cells == ["0"] and not table.names and len(table.rows) > 1:
        header = _heads_a_series(table, reals, counts) if header is None else header
    elif table.first.text == table.last:
        return
    # Beside the numbers, pandas writes the names of an index and of a label.
    names = [cell for cell in cells[:2] + cells[2:][-1:] if not is_value(cell)]
    numbers = [cell for cell in cells if cell not in names] if names else cells
    if not (numbers and _counts(numbers)):
        return
    if header is None and not cells[0]:
        header = numbers[0] == "0"
    elif header is None and not reals:
        header = "2" in numbers
    elif header is None and len(numbers) > 1:
        header = _numbers_columns(table, numbers, names)
    if header:
        table.drop_heading()


def _heads_a_series(table: Table, reals: bool, counts: Collection[int]) -> bool:
    """Whether a lone 0 on top is what pandas calls a Series that has no name.

    It may be if the rows below are written in another way, or if there is a row to spare.
    """
    below = [row.text.strip() for row in table.rows[1:]]
    fits, spare = len(table.rows) in counts, len(below) in counts
    unlike = all(map(_NOT_WHOLE.fullmatch, below))
    if not reals:
        signs = "-1" in below and set(below) <= {"-1", "1"}
        unlike = unlike or signs or all(map(BIT_STRING.fullmatch, below))
    if unlike and spare and not fits:
        return True
    # People write 0 among fractions too, so there the right count settles it.
    if (fits and reals and not spare) or not (unlike or (spare and not fits)):
        return False
    raise AssocoreError(
        f"{table.place(table.rows[0])}: 0 may be a value, or the heading that pandas gives a "
        "Series; give --header or --no-header, or save it with header=False"
    )


def _numbers_columns(table: Table, numbers: list[str], names: list[str]) -> bool:
    """Whether a first row that counts, above real values, is a heading."""
    marks = "." if table.separator == "," else ".,"
    fractions = any(table.text.find(mark, table.start, table.end) >= 0 for mark in marks)
    if len(numbers) < 3 and not fractions:
        return False
    if names and all(map(is_value, table.cells(table.rows[-1]))):
        return True
    # These are the names that pandas gives, and it writes no whole numbers among fractions.
    if numbers[0] == "0" and len(numbers) > 2 and fractions and not names:
        return True
    if _counts(numbers + table.cells(table.rows[1])):
        return False
    raise AssocoreError(
        f"{table.place(table.rows[0])} may number the columns or hold values; "
        "give --header or --no-header"
    )


def counts_rows(table: Table, values: NDArray[Any]) -> bool:
    """Whether the first column may number the rows, though no heading says that it does."""
    rows, width = values.shape
    enough = width > 1 and (rows > 2 or (rows > 1 and width > 2 and bool(table.names)))
    return enough and values[0, 0] in (0, 1) and bool((np.diff(values[:, 0]) == 1).all())


def check_one_column(table: Table) -> None:
    """Refuse rows such as 0,5, which are two whole numbers or one with a decimal comma."""
    is_number = WITH_COMMAS["decimal"].fullmatch
    if table.comma is None and table.separator == "," and is_number(last := table.last.strip()):
        rows = table.rows
        if len(rows) > 1 and all(is_number(row.text.strip()) for row in rows):
            raise AssocoreError(
                f"{table.place(rows[-1])}: {last!r} may be one number or two; "
                "give --comma decimal or --comma separator"
            )


def _counts(cells: Sequence[str]) -> bool:
    start = cells[0] == "1"
    return all(cell == str(number) for number, cell in enumerate(cells, start))


def _plain(table: Table, width: int) -> Numbers | None:
    """A table of bare numbers in one go. Any other needs its cells looked at, one by one."""
    bits = regular_rows(table.text, table.start, table.end, table.separator, width)
    if bits is not None:
        return Numbers(bits, range(table.first.line, table.first.line + len(bits)))
    ends = table.separator or '"'
    rows = [row.text.rstrip(ends).lstrip("" if table.separator else ends) for row in table.rows]
    joined = "\n".join(rows)
    values: NDArray[Any] | None = regular_rows(joined, 0, len(joined), table.separator, width)
    del joined
    if values is None and table.separator:
        values = _parsed(rows, None if table.separator == " " else table.separator, width)
    return None if values is None else Numbers(values, [row.line for row in table.rows])


def _parsed(rows: Sequence[str], separator: str | None, width: int) -> NDArray[np.float64] | None:
    with suppress(ValueError):
        # NumPy would pass over an empty row.
        if all(rows):
            values = np.loadtxt(rows, delimiter=separator, comments=None, ndmin=2)
            if values.shape == (len(rows), width) and np.isfinite(values).all():
                return values
    return None


def _spelt_plainly(row: str) -> str:
    row = row.replace("\N{MINUS SIGN}", "-").lower()
    if "true" in row or "false" in row:
        return _JOINT.join(_WORDS.get(cell, cell) for cell in row.split(_JOINT))
    return row


def _with_points(table: Table, rows: list[str]) -> list[str]:
    """The rows with decimal points for decimal commas, or without commas between thousands."""
    at = next((at for at, row in enumerate(rows) if "," in row), None)
    if at is None:
        return rows
    if table.separator == " " and not any(map(is_value, table.cells(table.rows[-1]))):
        raise AssocoreError(f"{table.place(table.rows[-1])}: text below the data; start it with #")
    grouped = all(
        WITH_COMMAS["thousands"].fullmatch(cell) for row in rows for cell in row.split(_JOINT)
    )
    points = any("." in row for row in rows)
    if table.comma == "thousands" and grouped:
        return [row.replace(",", "") for row in rows]
    # Those who write decimal commas put semicolons between their numbers.
    sure = table.separator == ";" or (table.separator != " " and not grouped)
    if not points and (table.comma == "decimal" or (table.comma is None and sure)):
        return [row.replace(",", ".") for row in rows]
    row = table.rows[at]
    cell = next(cell for cell in rows[at].split(_JOINT) if "," in cell)[:20]
    readings = ["decimal"] * (not points) + ["thousands"] * grouped
    remedy = " or ".join(f"--comma {reading}" for reading in readings if table.comma is None)
    raise AssocoreError(
        f"{table.place(row)}: the comma in {cell!r} is in doubt; "
        + (f"give {remedy}, or else " if remedy else "")
        + "write every row with the same decimal mark and separator"
    )
