"""A text table as people and spreadsheets save it: its rows, its separator and its heading.

Rows of words above the data are titles or column names. A row that holds values is data, however
damaged, and is never taken for a heading. Columns count by position and not by name.
"""

import copy
import logging
import re
from collections.abc import Collection, Iterator
from functools import cached_property
from itertools import islice
from typing import NamedTuple, Self

from assocore.base.errors import AssocoreError
from assocore.readers.cells import (
    SKIPPED,
    find_separator,
    is_heading,
    is_value,
    rough_cells,
    split_cells,
)
from assocore.readers.limits import MAX_NEURONS
from assocore.readers.source import Text

log = logging.getLogger(__name__)

_INDEX_NAMES = ("", "index", "idx", "id", "row", "unnamed: 0")
_MAX_HEADINGS, _LONGEST_ROW = 100, 64 * MAX_NEURONS


class TableRow(NamedTuple):
    line: int
    text: str


class Table:
    """The rows of a text, which are its lines less blank ones, ``#`` comments and the heading.

    The separator is the last row's, since a title above the table may hold any of them. ``names``
    are the cells of the heading's last row. ``words`` count as values, as numbers do. More than
    ``most_rows`` are refused as more than the ``limit``, and none with the words ``empty``.
    ``long_rows`` may hold many patterns.
    """

    def __init__(
        self,
        source: Text,
        most_rows: int,
        limit: str,
        empty: str,
        comma: str | None = None,
        words: Collection[str] = (),
        long_rows: bool = False,
    ) -> None:
        self.path, self.text, self.comma = source.path, source.text, comma
        self.names: list[str] = []
        self._longest = len(self.text) if long_rows else _LONGEST_ROW
        self._split: tuple[TableRow | None, str, list[str]] = None, "", []
        self._most_rows, self._limit, self._empty = most_rows, limit, empty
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
            if not is_heading(self.cells(self.first), words, self.last):
                break
            self.drop_heading()

    @cached_property
    def first(self) -> TableRow:
        """The first row, to which ``start`` then points."""
        if (found := next(self._scan(), None)) is None:
            raise AssocoreError(f"{self.path} {self._empty}")
        self.start, row = found
        self._line = row.line
        return row

    @cached_property
    def rows(self) -> list[TableRow]:
        # One more may yet turn out to be a heading.
        rows = [row for _, row in islice(self._scan(), self._most_rows + 2)]
        if len(rows) > self._most_rows + 1:
            raise AssocoreError(f"{self.path} has more than {self._limit}, the limit")
        return rows

    def place(self, row: TableRow) -> str:
        return f"{self.path}, line {row.line}"

    def cells(self, row: TableRow) -> list[str]:
        # Each doubt about the table looks at its first row again.
        if self._split[:2] != (row, self.separator):
            cells = split_cells(row.text, self.separator, self.place(row))
            self._split = row, self.separator, cells
        return self._split[2]

    def with_rows(self, rows: list[TableRow]) -> Self:
        table = copy.copy(self)
        table.rows, table.first, table.last, table.end = rows, rows[0], rows[-1].text, table.start
        return table

    def drop_heading(self) -> None:
        """Take the first row for the columns' names."""
        log.info("%s: taken as a heading", self.place(self.first))
        self.names = self.cells(self.first)
        self.start, self._line = self.start + len(self.first.text) + 1, self._line + 1
        for stale in ("first", "rows"):
            vars(self).pop(stale, None)

    def column_names(self) -> list[str]:
        """A name for each column, or none if the heading is only a title."""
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
            if above[0] != "#" or not all(names[1:]) or any(map(is_value, names)):
                return []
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

    def _scan(self) -> Iterator[tuple[int, TableRow]]:
        start, line = self.start, self._line
        while start < self.end:
            if (stop := self.text.find("\n", start, self.end)) < 0:
                stop = self.end
            if stop - start > self._longest:
                raise AssocoreError(
                    f"{self.path}, line {line} is too long; the limit is {MAX_NEURONS:,} values a "
                    "row, unless --shape WxH cuts it into patterns"
                )
            if not SKIPPED.match(text := self.text[start:stop]):
                yield start, TableRow(line, text)
            start, line = stop + 1, line + 1
