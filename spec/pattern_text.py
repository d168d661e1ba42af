"""Patterns in text: bit strings or delimited values, with one pattern a row."""

import logging
import re
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from assocore.base.errors import AssocoreError
from assocore.base.files import StrPath
from assocore.spec.limits import MAX_NEURONS, MAX_PATTERNS
from assocore.spec.regular import regular_rows
from assocore.spec.states import States, from_flags
from assocore.spec.tables import TextTable, split_cells

log = logging.getLogger(__name__)

# While a file is read, a row is a string with one of these marks for each neuron.
# No line holds a NUL, so nothing in a file can pass for the mark of -1.
_ONE, _ZERO, _MINUS, _STRAY = "1", "0", "\0", "?"
_NUMBER = re.compile(r"([+-]?)([01])(?:[.,]0*)?(?:e[+-]?0+)?")
# A value, or what stands for a missing one, where a heading would have a name.
_NO_NAME = re.compile(r"[+-]?[01].*|#[A-Z/0]+[!?]?|(?i:[+-]?(?:nan|inf)|n/?a|null|none|true|false)")
_INDEX_NAMES = ("", "index", "idx", "id", "row", "unnamed: 0")
_INDEX_REMEDY = "if the first column holds row numbers or labels, remove it"


def read_text_patterns(path: StrPath, width: int | None = None) -> tuple[States, Sequence[int]]:
    """The patterns, and the line of each."""
    table = TextTable(path)
    rows: list[str] = []
    lines: list[int] = []
    headings: list[int] = []
    first_use: dict[str, str] = {}
    names = 0
    for line, offset, text in table.lines():
        place = f"{path}, line {line}"
        if not (row := _plain_row(text, table.separator)):
            cells = split_cells(text, table.separator, place)
            if not cells or (not rows and _is_heading(cells, place)):
                headings.append(line)
                names = len(cells)
                continue
            row = _parse_row(cells, place)
        if not rows:
            if table.separator != " " and len(row) < names <= text.count(table.separator) + 1:
                raise AssocoreError(f"{place}, column {len(row) + 1}: a named column is empty")
            _check_width(len(row), width, place)
            # Most files are regular from here on. The loop goes on only for the others.
            if (states := regular_rows(table, offset, len(row), _value)) is not None:
                _log_headings(path, headings)
                return states, range(line, line + len(states))
        elif len(row) != len(rows[0]):
            raise AssocoreError(
                f"{place}, column {min(len(row), len(rows[0])) + 1}: the row has {len(row):,} "
                f"values, but line {lines[0]} has {len(rows[0]):,}"
            )
        for mark in (_ZERO, _MINUS):
            if mark not in first_use and mark in row:
                first_use[mark] = f"line {line}, column {row.index(mark) + 1}"
        if len(first_use) == 2:
            remedy = f"; {_INDEX_REMEDY}" if first_use[_ZERO].endswith("column 1") else ""
            raise AssocoreError(
                f"{path} has both 0 ({first_use[_ZERO]}) and -1 ({first_use[_MINUS]}); "
                f"use 0/1 or -1/+1 throughout{remedy}"
            )
        rows.append(row)
        lines.append(line)
        if len(rows) > MAX_PATTERNS:
            raise AssocoreError(f"{path} has more than {MAX_PATTERNS:,} patterns, the limit")
    if not rows:
        raise AssocoreError(f"{path} holds no patterns; write one a line, as 0/1 or -1/+1")
    _log_headings(path, headings)
    marks = np.frombuffer("".join(rows).encode(), np.uint8).reshape(len(rows), -1)
    return from_flags(marks == ord(_ONE)), lines


def _log_headings(path: StrPath, lines: list[int]) -> None:
    for line in lines:
        log.info("%s, line %d: taken as a heading", path, line)


def _check_width(bits: int, width: int | None, place: str) -> None:
    if bits > MAX_NEURONS:
        raise AssocoreError(f"{place}: {bits:,} neurons; the limit is {MAX_NEURONS:,}")
    if width not in (None, bits):
        raise AssocoreError(
            f"{place}, column {min(bits, width or 0) + 1}: "
            f"the pattern has {bits} bits, but the layer has {width} neurons"
        )


def _value(cell: str) -> int | None:
    return {_ONE: 1, _ZERO: 0, _MINUS: -1}.get(_mark(cell))


def _plain_row(text: str, separator: str) -> str:
    """The marks of a bit string or of bare 0, 1 and -1, with no work per cell. Else nothing."""
    if separator in text:
        text = text.replace("-1", _MINUS)
        if text[1::2] != separator * (len(text) // 2):
            return ""
        text = text[::2]
    return "" if text.encode().translate(None, (_ONE + _ZERO + _MINUS).encode()) else text


def _parse_row(cells: list[str], place: str) -> str:
    # Alone on a line, "1,0" is two cells with the wrong separator, and no decimal comma.
    if len(cells) == 1 and ("," in cells[0] or _mark(cells[0]) == _STRAY):
        bits = cells[0].strip()
        if not bits.strip("01"):
            return bits
        column = len(bits) - len(bits.lstrip("01"))
        stray = bits[column]
        remedy = "; every row must have the last row's separator" if stray in ";\t|, " else ""
    else:
        row = "".join(map(_mark, cells))
        if _STRAY not in row:
            return row
        column = row.index(_STRAY)
        stray = cells[column].strip()[:20]
        remedy = "" if column else f"; {_INDEX_REMEDY}"
    what = repr(stray) if stray else "an empty cell"
    raise AssocoreError(f"{place}, column {column + 1}: {what} is not 0, 1 or -1{remedy}")


@lru_cache(maxsize=256)
def _mark(cell: str) -> str:
    text = cell.strip().lower()
    match = _NUMBER.fullmatch({"true": "1", "false": "0"}.get(text, text))
    if not match:
        return _STRAY
    if match[2] == "0":
        return _ZERO
    return _MINUS if match[1] == "-" else _ONE


def _is_heading(cells: list[str], place: str) -> bool:
    """A title or column names. A row with anything like data in it is data, however damaged."""
    names = [cell.strip() for cell in cells]
    if len(names) > 2 and any(
        names == [str(start + column) for column in range(len(names))] for start in (0, 1)
    ):
        return True
    data = list(map(_is_like_data, names))
    # Split at spaces, a title such as "Table 1 of the glyphs" has a lone number among its words.
    words = sum(any(map(str.isalpha, name)) for name, d in zip(names, data, strict=True) if not d)
    if data[0] or words <= 2 * sum(data):
        return False
    # Rows 0 and 1 of an index would pass for a neuron.
    if len(names) > 1 and all(names[1:]) and names[0].lower() in _INDEX_NAMES:
        raise AssocoreError(f"{place}: the first column is headed as a row index; remove it")
    return True


def _is_like_data(name: str) -> bool:
    """A value or a bit string, perhaps missing or mistyped, and not a name such as x1000."""
    mostly_bits = 5 * (name.count("0") + name.count("1")) > 4 * len(name)
    return mostly_bits or bool(_NO_NAME.fullmatch(name))
