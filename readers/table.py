"""A text table as people and spreadsheets save it: its rows, its separator and its heading."""

import copy
import csv
import logging
import re
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import NamedTuple, Self

from assocore.base.errors import AssocoreError
from assocore.readers.source import Text

log = logging.getLogger(__name__)

# Blank, or a comment. A spreadsheet's error, such as #DIV/0! or #N/A, starts a row of data.
SKIPPED = re.compile(r'[\s,;|"]*$|\s*#(?![A-Z][A-Z/])|"# [^"]*"[\s,;]*$')
_CELL = re.compile(r'[^\s,;|"]+')
WITH_COMMAS = {
    "decimal": re.compile(r"[-+\N{MINUS SIGN}]?[0-9]+(,[0-9]+([eE][+-]?[0-9]+)?)?"),
    "thousands": re.compile(r"[^,]*|[-+\N{MINUS SIGN}]?[1-9][0-9]{0,2}(,[0-9]{3})+(\.[0-9]*)?"),
}
_QUOTED = re.compile(r'"(?:[^"]|"")*"')
# A number, however damaged, or what stands for a missing one. "1x1" and "1st" are names.
_VALUE = re.compile(
    r"[-+\N{MINUS SIGN}(.'$]*[0-9](?![0-9]*(x[0-9]+|st|nd|rd|th)$).*|#[A-Z/0]+[!?]?"
    r"|(?i:[+-]?(nan|inf(inity)?)|n/?a|null|none|true|false)"
)
_LETTER = re.compile(r"[^\W\d_]")
_RULE = re.compile(r"[-=_*~]{3,}")
_INDEX_NAMES = ("", "index", "idx", "id", "row", "unnamed: 0")
_MAX_HEADINGS = 100


class Row(NamedTuple):
    line: int
    text: str


class Table:
    """The rows of a text, which are its lines less blank ones, ``#`` comments and the heading.

    The separator is the last row's, since a title above the table may hold any of them. ``names``
    are the cells of the heading's last row. ``words`` count as values, as numbers do. More than
    ``most_rows`` are refused as more than the ``limit``.
    """

    def __init__(
        self,
        source: Text,
        most_rows: int,
        limit: str,
        comma: str | None = None,
        words: Collection[str] = (),
    ) -> None:
        self.path, self.text, self.comma = source.path, source.text, comma
        self.names: list[str] = []
        self._split: tuple[Row | None, str, list[str]] = None, "", []
        self._most_rows, self._limit = most_rows, limit
        # The rows lie between these offsets, and the first is on this line.
        self.start, self.end, self._line = 0, len(self.text), 1
        while True:
            start = self.text.rfind("\n", 0, self.end) + 1
            self.last = self.text[start : self.end]
            if not (start and SKIPPED.match(self.last)):
                break
            self.end = start - 1
        self.separator = source.separator or find_separator(self.last, comma) or " "
        for _ in range(_MAX_HEADINGS):
            if not (self.first and is_heading(self.cells(self.first), words, self.last)):
                break
            self.drop_heading()

    @cached_property
    def first(self) -> Row | None:
        for self.start, row in self._scan():  # noqa: B020
            self._line = row.line
            return row
        return None

    @cached_property
    def rows(self) -> list[Row]:
        # One more may yet turn out to be a heading.
        rows = [row for _, row in islice(self._scan(), self._most_rows + 2)]
        if len(rows) > self._most_rows + 1:
            raise AssocoreError(f"{self.path} has more than {self._limit}, the limit")
        return rows

    def place(self, row: Row) -> str:
        return f"{self.path}, line {row.line}"

    def cells(self, row: Row) -> list[str]:
        # Each doubt about the table looks at its first row again.
        if self._split[:2] != (row, self.separator):
            self._split = (
                row,
                self.separator,
                split_cells(row.text, self.separator, self.place(row)),
            )
        return self._split[2]

    def with_rows(self, rows: list[Row]) -> Self:
        table = copy.copy(self)
        table.rows, table.first, table.last, table.end = rows, rows[0], rows[-1].text, table.start
        return table

    def drop_heading(self) -> None:
        """Take the first row for the columns' names."""
        assert self.first
        log.info("%s: taken as a heading", self.place(self.first))
        self.names = self.cells(self.first)
        self.start, self._line = self.start + len(self.first.text) + 1, self._line + 1
        for stale in ("first", "rows"):
            vars(self).pop(stale, None)

    def column_names(self) -> list[str]:
        """A name for each column, or none if the heading is only a title."""
        assert self.first
        cells, names, text = self.cells(self.first), self.names, self.first.text.strip(" ")
        if self.separator.strip(" ") and len(cells) < len(names) <= text.count(self.separator) + 1:
            raise AssocoreError(
                f"{self.place(self.first)}, column {len(cells) + 1}: a named column is empty"
            )
        # R gives no name to its row names, and quotes them but not its numbers.
        if 0 < len(names) == len(cells) - 1 and text[0] == '"' and text.count('"') < 2 * len(cells):
            return ["", *names]
        if not names and self.start and self.separator.strip(" "):
            # NumPy writes the names as a comment.
            above = self.text[self.text.rfind("\n", 0, self.start - 1) + 1 : self.start]
            names = [name.strip() for name in above[1:].split(self.separator)]
            names *= above[0] == "#" and all(names[1:]) and not any(map(is_value, names))
        return names if len(names) == len(cells) else []

    def check_comments(self) -> None:
        """Refuse a comment that would be a row, in a table whose first column is text."""
        width = len(rough_cells(self.last))
        for match in re.finditer(r"(?m)^ *#.*", self.text if "#" in self.text else ""):
            cells = match[0].strip().split(self.separator or "\n")
            if len(cells) >= max(width, 2) and all(map(is_value, cells[1:][-2:])):
                line = self.text.count("\n", 0, match.start()) + 1
                raise AssocoreError(
                    f"{self.path}, line {line} may be a comment or a row; "
                    "remove it, or put its first cell in quotes"
                )

    def has_index(self) -> bool:
        """Whether the heading says that the first column names the rows."""
        names = self.column_names()
        return len(names) > 1 and names[0].lower() in _INDEX_NAMES and all(names[1:])

    def _scan(self) -> Iterator[tuple[int, Row]]:
        start, line = self.start, self._line
        while start < self.end:
            if (stop := self.text.find("\n", start, self.end)) < 0:
                stop = self.end
            if not SKIPPED.match(text := self.text[start:stop]):
                yield start, Row(line, text)
            start, line = stop + 1, line + 1


def find_separator(line: str, comma: str | None = None) -> str | None:
    """The first of the usual marks that stands outside quotes, and not inside numbers."""
    bare = (_QUOTED.sub("x", line) if '"' in line else line).strip()
    separator = next((mark for mark in ";\t|," if mark in bare), None)
    number = WITH_COMMAS.get(comma or "") if separator == "," else None
    if number and all(number.fullmatch(word) for word in bare.split() if "," in word):
        return None
    return separator


def split_cells(line: str, separator: str, place: str) -> list[str]:
    """The cells of one line, less trailing empty ones. With no separator, each is a character."""
    if not separator:
        return list(line.strip(' \t",;|'))
    if separator not in line and '"' not in line:
        return [line.strip()]
    try:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error as error:
        odd = (at for at, cell in enumerate(line.split(separator), 1) if _is_misquoted(cell))
        raise AssocoreError(
            f"{place}, column {next(odd, 1)} has a stray quote or is too long: {error}"
        ) from error
    while cells and not cells[-1].strip():
        cells.pop()
    return list(map(str.strip, cells))


def rough_cells(line: str) -> list[str]:
    """The words of a line between any of the separators, for a look at what it holds."""
    return _CELL.findall(line)


def is_value(cell: str) -> bool:
    """A number or a bit string, perhaps missing or mistyped, and not a name such as x1000."""
    return bool(_VALUE.fullmatch(cell)) or 5 * (cell.count("0") + cell.count("1")) > 4 * len(cell)


def is_heading(cells: Sequence[str], words: Collection[str], last: str) -> bool:
    """A title or column names. A row with values in it, as the last has, is data, however damaged.

    Split at spaces, a title such as "Table 1 of the glyphs" has a lone number among its words.
    """
    if cells and is_value(cells[0]):
        return False
    values = sum(is_value(cell) or cell.lower() in words for cell in cells)
    below = rough_cells(last) if values else []
    if values and len(cells) == len(below) and values >= sum(map(is_value, below)):
        return False
    names = sum(map(bool, map(_LETTER.search, cells))) - values
    return names > 2 * values or bool(_RULE.fullmatch("".join(cells)))


def _is_misquoted(cell: str) -> bool:
    cell = cell.lstrip(" ")
    return cell.startswith('"') and not _QUOTED.fullmatch(cell)
