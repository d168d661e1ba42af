"""Text tables as people and spreadsheets save them."""

import csv
import re
from collections.abc import Iterator

from assocore.base.errors import AssocoreError
from assocore.base.files import StrPath, read_text
from assocore.spec.limits import MAX_NEURONS

_MAX_LINE = 64 * MAX_NEURONS
# Blank, or a comment. A spreadsheet's error, such as #DIV/0! or #N/A, starts a row of data.
_SKIPPED = re.compile(r"[\s,;|]*$|\s*#(?![A-Z][A-Z/])")
_QUOTED = re.compile(r'"(?:[^"]|"")*"')


class TextTable:
    """The rows of a file of numbers, which are its lines less blank ones and ``#`` comments.

    The separator is the last row's, since a title above the table may hold any of them.
    """

    def __init__(self, path: StrPath) -> None:
        self.path = path
        self.text = read_text(path).replace("\N{MINUS SIGN}", "-")
        self.end = len(self.text)
        while True:
            start = self.text.rfind("\n", 0, self.end) + 1
            last = self.text[start : self.end]
            if not (start and _SKIPPED.match(last)):
                break
            self.end = start - 1
        self.separator = next((mark for mark in ";\t|," if mark in last.strip()), " ")

    def lines(self) -> Iterator[tuple[int, int, str]]:
        """Each row's line number, offset in ``text``, and content."""
        number = start = 0
        while start < self.end:
            number += 1
            if (stop := self.text.find("\n", start)) < 0:
                stop = self.end
            if stop - start > _MAX_LINE:
                raise AssocoreError(
                    f"{self.path}, line {number} is too long; "
                    f"the limit is {MAX_NEURONS:,} values a row"
                )
            if not _SKIPPED.match(line := self.text[start:stop]):
                yield number, start, line
            start = stop + 1


def split_cells(line: str, separator: str, place: str) -> list[str]:
    """The cells of one line, less trailing empty ones. ``place`` names the line in an error."""
    try:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error as error:
        odd = (at for at, cell in enumerate(line.split(separator), 1) if _is_misquoted(cell))
        raise AssocoreError(
            f"{place}, column {next(odd, 1)} has a stray quote or is too long: {error}"
        ) from error
    while cells and not cells[-1].strip():
        cells.pop()
    return cells


def read_rows(path: StrPath) -> Iterator[tuple[int, list[str]]]:
    """The line number and the cells of each row that has any."""
    table = TextTable(path)
    for number, _, line in table.lines():
        if cells := split_cells(line, table.separator, f"{path}, line {number}"):
            yield number, cells


def _is_misquoted(cell: str) -> bool:
    cell = cell.lstrip(" ")
    return cell.startswith('"') and not _QUOTED.fullmatch(cell)
