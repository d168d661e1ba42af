"""Files of labels: one a line, or a file name and a label for each image of a folder."""

import logging
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from assocore.base.errors import AssocoreError
from assocore.base.files import StrPath, read_text
from assocore.spec.folders import by_stem, check_paired, stem
from assocore.spec.limits import MAX_PATTERNS
from assocore.spec.patterns import Patterns
from assocore.spec.tables import split_cells

log = logging.getLogger(__name__)

_MAX_LABEL, _MAX_HEADINGS, _SAMPLE = 1024, 4, 100
_BLANK = re.compile(r"\s*|[\s,;]{2,}")
_COMMENT = re.compile(r"#\s+\S.*|sep=.")
# Words that head a column and are hardly ever labels, and words that often head one.
_SURE_HEADING = re.compile(r"(?i)(class[ _]?)?labels?|class(es)?|class[ _]?names?")
_HEADING = re.compile(
    r"(?i)(?<![a-z])(label|class|name|categor|target|letter|char|digit|glyph|symbol|word|answer"
    r"|output|title)|^(y|id|text|tag|type|value)$"
)
_BIT = re.compile(r"(?i)[+-]?[01]([.,]0*)?(e[+-]?0+)?|true|false")
_NUMBER = re.compile(r"(?i)[+-]?[0-9.]+(e[+-]?[0-9]+)?|true|false")
_BETWEEN_VALUES = re.compile(r'[\s,;|"]+')
_BETWEEN_NAME_AND_LABEL = "\t;,| "


class _Row(NamedTuple):
    line: int
    text: str


class LabelFile:
    """A text file that may hold a label for each of the patterns ``x``."""

    def __init__(self, path: StrPath, x: Patterns) -> None:
        self.path, self.x = path, x
        self._is_csv = Path(path).suffix.lower() == ".csv"
        lines = enumerate(read_text(path).split("\n"), 1)
        self._rows = [_Row(number, text) for number, text in lines if not self._is_blank(text)]
        self._name_separator = self._find_names()

    @property
    def names_images(self) -> bool:
        """Whether the rows are an image's name and its label."""
        return bool(self._name_separator)

    def is_like_patterns(self) -> bool:
        """Whether at least half of the rows look like patterns, however damaged."""
        rows = self._rows[-len(self.x.states) :]
        sample = rows[:: len(rows) // _SAMPLE + 1]
        return 2 * sum(_is_like_pattern(row.text[:_MAX_LABEL]) for row in sample) >= len(sample)

    def is_narrow(self) -> bool:
        """Whether the last row could be a label, alone or after an image's name."""
        return bool(self._rows) and (
            self.names_images or len(_BETWEEN_VALUES.split(self._rows[-1].text.strip())) == 1
        )

    def labels(self) -> tuple[str, ...]:
        """The labels, in the order of the patterns."""
        if len(self._rows) > 2 * MAX_PATTERNS:
            raise AssocoreError(f"{self.path} has more than {MAX_PATTERNS:,} labels, the limit")
        return self._by_name() if self.names_images else self._in_order()

    def _is_blank(self, text: str) -> bool:
        return bool(_BLANK.fullmatch(text)) or (self._is_csv and text in ",;")

    def _place(self, row: _Row) -> str:
        return f"{self.path}, line {row.line}"

    def _cells(self, row: _Row, separator: str, columns: int) -> list[str]:
        """Exactly ``columns`` cells, of which the last is a label."""
        cells = [cell.strip() for cell in split_cells(row.text, separator, self._place(row))]
        if len(cells) > columns:
            raise AssocoreError(
                f"{self._place(row)}, column {columns + 1}: {cells[columns][:20]!r} follows the "
                f"label; remove the column, or put a label that holds {separator!r} in quotes"
            )
        if len(cells) < columns:
            raise AssocoreError(f"{self._place(row)}, column {columns}: the label is missing")
        if len(cells[-1]) > _MAX_LABEL:
            raise AssocoreError(
                f"{self._place(row)}, column {columns}: a label of {len(cells[-1]):,} characters; "
                f"the limit is {_MAX_LABEL:,}"
            )
        return cells

    def _skip(self, headings: Sequence[_Row]) -> None:
        for row in headings:
            log.info("%s: taken as a heading", self._place(row))

    def _in_order(self) -> tuple[str, ...]:
        rows, count = self._rows, len(self.x.states)
        # A label may start with "#" or be any word, so only rows to spare can be anything else.
        if len(rows) > count:
            rows = [row for row in rows if not _COMMENT.fullmatch(row.text)]
        spare = len(rows) - count
        # A title may stand above a heading.
        if not 0 <= spare <= _MAX_HEADINGS or (
            spare and not _is_heading(rows[spare - 1].text, rows[spare:])
        ):
            remedy = "; start a heading's line with '# '" if spare > 0 else ""
            raise AssocoreError(
                f"{self.path} has {len(rows):,} labels, but {self.x.path} has {count:,} "
                f"patterns; they pair up in order{remedy}"
            )
        if not spare and count > 1 and _SURE_HEADING.fullmatch(rows[0].text.strip()):
            raise AssocoreError(
                f"{self._place(rows[0])}: if {rows[0].text!r} is a heading, a label is missing "
                "below it; if it is a label, put it in quotes"
            )
        self._skip(rows[:spare])
        separator = "\t"
        if self._is_csv:
            last = re.sub(r'"[^"]*"', "", rows[-1].text)
            separator = next((mark for mark in ";\t" if mark in last), ",")
        labels = tuple(self._cells(row, separator, 1)[0] for row in rows[spare:])
        if stems := tuple(stem(file.name) for file in self.x.files):
            if labels != stems and sorted(labels) == sorted(stems):
                raise AssocoreError(
                    f"{self.path} lists the images' names, but not in their order; "
                    "write each row as name,label"
                )
            log.info("%s: paired with the images in the order of their names", self.path)
        return labels

    def _find_names(self) -> str:
        """The separator after which most rows' first cell names an image, if there is one."""
        stems = {stem(file.name) for file in self.x.files}
        rows = self._rows[-len(stems) :] if stems else []
        for separator in _BETWEEN_NAME_AND_LABEL:
            names = []
            for row in rows:
                name, found, rest = row.text.partition(separator)
                name = name.strip(' "')
                # Without a suffix, it may be a label before a space or before empty cells.
                if found and (stem(name) != name or (separator != " " and rest.strip(found + " "))):
                    names.append(name)
            if rows and 2 * sum(_image_name(name) in stems for name in names) >= len(rows):
                return separator
        return ""

    def _by_name(self) -> tuple[str, ...]:
        images, separator = by_stem(self.x.files), self._name_separator
        rows = [row for row in self._rows if not _COMMENT.fullmatch(row.text)]
        found: dict[str, tuple[_Row, str]] = {}
        for row in rows:
            first = "".join(split_cells(row.text, separator, self._place(row))[:1]).strip()
            name = _image_name(first)
            wordy = _HEADING.search(row.text) or separator not in row.text.strip(separator)
            if not found and name == first and name not in images and wordy:
                self._skip([row])
                continue
            if name in found:
                raise AssocoreError(
                    f"{self._place(row)}, column 1: {name!r} is also on line {found[name][0].line}"
                )
            found[name] = row, self._cells(row, separator, 2)[1]
        check_paired(images, found, self.x.path, self.path)
        return tuple(found[name][1] for name in images)


def _image_name(cell: str) -> str:
    """A table may give an image with its suffix, and with its folder."""
    return stem(re.split(r"[/\\]", cell)[-1])


def _is_heading(text: str, labels: Sequence[_Row]) -> bool:
    """A usual word for a column, or a word above single characters or numbers."""
    text = text.strip(' \t,;"')
    below = {row.text.strip(' \t,;"') for row in labels}
    if text in below:
        return False
    terse = all(len(label) == 1 or _NUMBER.fullmatch(label) for label in below)
    return bool(_HEADING.search(text)) or (terse and sum(map(str.isalpha, text)) > 1)


def _is_like_pattern(text: str) -> bool:
    """One bit, a word that is mostly bits, or a row that is mostly numbers."""
    cells = [cell for cell in _BETWEEN_VALUES.split(text) if cell]
    if len(cells) != 1:
        return 2 * sum(bool(_NUMBER.fullmatch(cell)) for cell in cells) > len(cells) > 0
    word = cells[0]
    return bool(_BIT.fullmatch(word)) or 2 * (word.count("0") + word.count("1")) > len(word)
