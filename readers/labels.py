"""Labels: one a line, a column of a table, an array, or a name and a label for each picture.

A label stays the text that it is, so 007 is not 7, and it may be quoted as in CSV. Every row is a
label if there is one for each pattern. Only rows to spare can be comments or a heading, and any
other surplus is an error.
"""

import logging
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from assocore.base.errors import AssocoreError
from assocore.base.files import StrPath
from assocore.readers.cells import find_separator, is_value, split_cells
from assocore.readers.columns import find
from assocore.readers.folders import by_stem, check_paired, listed_order, stem
from assocore.readers.limits import MAX_LABEL_LENGTH, MAX_PATTERNS
from assocore.readers.options import ReadOptions
from assocore.readers.samples import Samples
from assocore.readers.source import Text
from assocore.readers.table import Table, TableRow

log = logging.getLogger(__name__)

_MAX_HEADINGS, _SAMPLE = 4, 100
_BLANK = re.compile(r"\s*|[\s,;]{2,}")
_COMMENT = re.compile(r"#\s+\S.*|sep=.")
# Words that often head a column of labels, and those of them that are hardly ever labels.
_HEADING = re.compile(
    r"(?i)(?<![a-z])(file|class|image)?(label|class|name|category|categories|target|letter|char"
    r"|character|digit|glyph|symbol|word|answer|output|title|species)(e?s|id)?(?![a-z])"
    r"|^(y|id|text|tag|type|value)$"
)
_SURE_HEADING = re.compile(r"(?i)(class[ _]?)?labels?|class(es)?|class[ _]?names?")
# What pandas and R call a column that has no name.
_UNNAMED = ("0", "x", "V1")
# How numpy.savetxt and MATLAB's save -ascii write a whole number.
_SAVED_NUMBER = re.compile(r"-?[0-9]\.[0-9]{7,18}e\+0[0-9]")


def text_labels(source: Text, x: Samples, options: ReadOptions) -> tuple[str, ...]:
    """A label for each of the patterns ``x``, in their order."""
    path, rows = source.path, label_rows(source)
    if len(rows) > 2 * MAX_PATTERNS:
        raise AssocoreError(f"{path} has more than {MAX_PATTERNS:,} labels, the limit")
    last = rows[-1].text if rows else ""
    separator = source.separator or find_separator(last, options.comma)
    if (names := _column_of_names(path, rows, separator or " ", x)) is not None:
        return _by_name(path, rows, separator or " ", names, x, options)
    # Outside a table, a label may hold commas.
    if options.label_column is None and Path(path).suffix.lower() != ".csv":
        separator = "\t"
    labels = _in_order(
        path, rows, separator or ("," if options.label_column is None else " "), x, options
    )
    return in_order_of(x, labels, path, options)


def label_rows(source: Text) -> list[TableRow]:
    """Every line that is not blank. A label may look like a comment, and in a list like a gap."""
    gaps = (",", ";") if Path(source.path).suffix.lower() == ".csv" else ()
    lines = enumerate(source.text.split("\n", 4 * MAX_PATTERNS), 1)
    return [
        TableRow(at, text) for at, text in lines if not (_BLANK.fullmatch(text) or text in gaps)
    ]


def column_labels(table: Table, column: int) -> tuple[str, ...]:
    """The labels of a table whose rows are known to be whole."""
    labels = []
    for row in table.rows:
        if table.separator.strip(" ") and '"' not in row.text:
            cells = row.text.split(table.separator, column + 1)
            cells[column] = cells[column].strip()
        else:
            cells = table.cells(row)
        labels.append(_label(table.place(row), cells, column))
    return _texts(labels)


def array_labels(path: StrPath, values: NDArray[Any]) -> tuple[str, ...]:
    """Texts, or whole numbers as texts."""
    if values.dtype.kind in "US":
        cells = [
            (v.decode(errors="replace") if isinstance(v, bytes) else v) for v in values.tolist()
        ]
    elif values.dtype.kind in "biuf" and (values % 1 == 0).all():
        cells = [str(int(value)) for value in values.tolist()]
    else:
        raise AssocoreError(f"{path}: labels must be texts or whole numbers")
    return tuple(_label(f"{path}, row {at}", [cell.strip()], 0) for at, cell in enumerate(cells, 1))


def in_order_of(
    x: Samples, labels: Sequence[str], path: StrPath, options: ReadOptions
) -> tuple[str, ...]:
    """The labels of a list, which for a folder follows the order of its names."""
    if len(labels) != len(x):
        raise _miscounted(path, len(labels), x)
    stems = [stem(file.name) for file in x.files]
    if not stems or list(labels) == stems:
        return tuple(labels)
    if sorted(labels) == sorted(stems) and options.order is None:
        raise AssocoreError(
            f"{path} lists the images' names, but not in their order; write each row as name,label"
        )
    log.info("%s: paired with the images in the order of their names", path)
    return tuple(labels[row] for row in listed_order(x.files, options.order, path))


def _in_order(
    path: StrPath, rows: list[TableRow], separator: str, x: Samples, options: ReadOptions
) -> Sequence[str]:
    # A label may start with "#" or be any word, so only rows to spare can be anything else.
    if len(rows) > len(x):
        rows = [row for row in rows if not _COMMENT.fullmatch(row.text)]
    if not 0 <= (spare := len(rows) - len(x)) <= _MAX_HEADINGS:
        raise _miscounted(path, len(rows), x)
    table = [split_cells(row.text, separator, f"{path}, line {row.line}") for row in rows]
    names, column = table[spare - 1] if spare else [], 0
    if options.label_column is not None:
        column = find(path, len(table[-1]), names, options.label_column)
    elif len(names) == 2 and not names[0]:
        # The index that pandas and R write.
        column = 1
    top = max(spare - 1, 0)
    heading, *below = ("".join(cells[column : column + 1]) for cells in table[top:])
    named = not heading.isdigit() and heading.lower() == (options.label_column or "").lower()
    sure = (options.header and spare == 1) or named or names[:1] == [""]
    if spare and not (sure or _heads(heading, below, spare)):
        raise _miscounted(path, len(rows), x)
    quoted = rows[0].text.lstrip().startswith('"') and not rows[-1].text.lstrip().startswith('"')
    if not (spare or quoted or options.header is False) and below and _heads(heading, below, spare):
        raise AssocoreError(
            f"{path}, line {rows[0].line}: if {heading!r} is a heading, a label is missing below "
            "it; if it is a label, give --no-header"
        )
    for row in rows[:spare]:
        log.info("%s, line %d: taken as a heading", path, row.line)
    width = column + 1 if options.label_column is None else len(table[-1])
    pairs = zip(rows[spare:], table[spare:], strict=True)
    return _texts([_label(f"{path}, line {r.line}", cells, column, width) for r, cells in pairs])


def _heads(heading: str, labels: Sequence[str], spare: int) -> bool:
    """A usual word for a column, or any word above values, which here are numbers or letters."""
    if heading in labels:
        return False
    # What pandas calls a Series that has no name, above labels that are no whole numbers.
    if heading == "0" and len(labels) > 1 and not any(it.lstrip("+-").isdigit() for it in labels):
        return True
    terse = all(len(label) == 1 or is_value(label) for label in labels)
    word = sum(map(str.isalpha, heading)) > 1 and not is_value(heading)
    if spare:
        return bool(_HEADING.search(heading)) or (word if terse else heading in _UNNAMED)
    usual = word and _HEADING.fullmatch(heading) and not any(map(_HEADING.search, labels))
    return bool(usual or _SURE_HEADING.fullmatch(heading) or (terse and word and len(labels) > 1))


def _column_of_names(path: StrPath, rows: list[TableRow], separator: str, x: Samples) -> int | None:
    """The column in which most rows name a picture of the folder, if there is one."""
    stems = {stem(file.name) for file in x.files}
    sample = rows[-len(stems) :][:_SAMPLE] if stems else []
    table = [[cell.strip(' "') for cell in row.text.split(separator)] for row in sample]
    scores = {}
    for column in range(max(map(len, table), default=0)):
        named = [r for r in table if len(r) > column and _name(r[column]) in stems and r[1:]]
        suffixed = sum(stem(row[column]) != row[column] for row in named)
        if 2 * sum(suffixed > 0 or sum(map(bool, row)) > 1 for row in named) >= len(sample):
            scores[column] = suffixed, len({row[column] for row in named}), -column
    best = max(scores, key=scores.__getitem__, default=None)
    if best is not None and separator == " " and not scores[best][0]:
        raise AssocoreError(
            f"{path}, line {sample[-1].line}: {sample[-1].text[:40]!r} may be a label, or a name "
            "and a label; write each row as name,label"
        )
    return best


def _by_name(
    path: StrPath,
    rows: list[TableRow],
    separator: str,
    names: int,
    x: Samples,
    options: ReadOptions,
) -> tuple[str, ...]:
    images, heading, column = by_stem(x.files), [""], int(not names)
    found: dict[str, tuple[TableRow, str]] = {}
    for row in (row for row in rows if not _COMMENT.fullmatch(row.text)):
        cells = split_cells(row.text, separator, place := f"{path}, line {row.line}")
        name = _name(cell := "".join(cells[names : names + 1]))
        wordy = options.header or len(cells) < 2 or _HEADING.search(row.text)
        if not found and name == cell and name not in images and wordy:
            log.info("%s: taken as a heading", place)
            heading = cells
            continue
        if not found:
            width = 2
            if options.label_column is not None:
                column = find(path, width := len(cells), heading, options.label_column)
            elif len(heading) == 3 and not heading[0]:
                width, column = 3, 3 - names
        if name in found:
            raise AssocoreError(
                f"{place}, column {names + 1}: {name!r} is also on line {found[name][0].line}"
            )
        found[name] = row, _label(place, cells, column, width)
    check_paired(images, found, x.path, path)
    return tuple(found[name][1] for name in images)


def _name(cell: str) -> str:
    """A table may give a picture with its suffix, and with its folder."""
    return stem(re.split(r"[/\\]", cell)[-1])


def _label(place: str, cells: Sequence[str], column: int, width: int | None = None) -> str:
    if width and len(cells) > width:
        raise AssocoreError(
            f"{place}, column {width + 1}: {cells[width][:20]!r} follows the label; choose a "
            "column with --label-column, or put a label that holds the separator in quotes"
        )
    if len(cells) <= column or not cells[column]:
        raise AssocoreError(f"{place}, column {column + 1}: the label is missing")
    if len(cells[column]) > MAX_LABEL_LENGTH:
        raise AssocoreError(
            f"{place}, column {column + 1}: a label of {len(cells[column]):,} characters; "
            f"the limit is {MAX_LABEL_LENGTH:,}"
        )
    return cells[column]


def _texts(labels: Sequence[str]) -> tuple[str, ...]:
    if all(_SAVED_NUMBER.fullmatch(label) and float(label).is_integer() for label in labels):
        return tuple(str(int(float(label))) for label in labels)
    return tuple(labels)


def _miscounted(path: StrPath, count: int, x: Samples) -> AssocoreError:
    remedy = "; give --header, or start a heading's line with '# '" * (count > len(x))
    return AssocoreError(
        f"{path} has {count:,} labels, but {x.path} has {len(x):,} patterns; "
        f"they pair up in order{remedy}"
    )
