"""One line of a table: its separator, its cells, and whether they are values or a heading."""

import csv
import re
from collections.abc import Collection, Sequence

from assocore.base.errors import AssocoreError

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
    r"|[01?]{2,}"
    r"|(?i:[+-]?(nan|inf(inity)?)|n/?a|null|none|true|false)"
)
_LETTER = re.compile(r"[^\W\d_]")
_RULE = re.compile(r"[-=_*~]{3,}")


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
