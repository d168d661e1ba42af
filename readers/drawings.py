"""Pictures in text, drawn in marks or in numbers, with blank lines, rules or captions between.

A file has two marks, the ink and the ground. On a ground of spaces, trailing spaces may be missing.
A block must make whole pictures, so that a lost row is an error and shifts nothing.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby, pairwise

import numpy as np

from assocore.base.errors import AssocoreError
from assocore.base.files import StrPath
from assocore.readers.cells import SKIPPED, is_value, rough_cells
from assocore.readers.limits import MAX_NEURONS
from assocore.readers.options import Shape, size_text
from assocore.readers.source import Text
from assocore.readers.table import Table, TableRow

# Of two marks, the one that comes first here is the ink.
_INK = "#\N{FULL BLOCK}\N{BLACK SQUARE}\N{BLACK CIRCLE}@Xx*+Oo"
_MARKS = _INK + ".-_\N{MIDDLE DOT}\N{LIGHT SHADE}\N{WHITE SQUARE}\N{WHITE CIRCLE}"
_INKED = re.compile(rf"(?=.*[{re.escape(_INK)}])[\s?{re.escape(_MARKS)}]{{2,}}")
_BANNER = re.compile(r"\s*#+ ?([-*]*|\w)\s*")
_NUMBERING = re.compile(r"\s*[0-9]{1,2}[:)]?\s*")
_NUMBER_FIRST = re.compile(r"\s*[+-]?[0-9]")
_SAMPLE = 1 << 14


def is_drawing(text: str) -> bool:
    """Whether the text has more lines of marks than lines with numbers."""
    sample = text[:_SAMPLE]
    if not any(mark in sample for mark in _INK):
        return False
    lines = [line for line in sample.split("\n") if line.strip("? ")]
    if not (drawn := [line for line in lines if _INKED.fullmatch(line)]):
        return False
    numeric = [line.strip() for line in lines if not SKIPPED.match(line) and _has_values(line)]
    # Beside numbers, lines that all start with # are comments, unless the numbers are captions.
    captions = all(len(line) < 3 for line in numeric) and not all(map(_BANNER.fullmatch, drawn))
    comments = numeric and not captions and all(map(SKIPPED.match, drawn))
    return len(drawn) > len(numeric) and not comments


def as_bit_strings(source: Text, shape: Shape, probes: bool = False) -> Text:
    """The drawing with 1 for ink and 0 for the ground, line for line. The rest becomes blank."""
    (height, width), lines = shape, source.text.removesuffix("\n").split("\n")
    inked = [line for line in lines if _INKED.fullmatch(line)]
    # A rule may be made of a mark that the pictures do not use.
    counts = Counter("".join([line for line in inked if len(set(line)) > 1] or inked))
    marks = [mark for mark, _ in counts.most_common() if mark in _MARKS][:2]
    ink, ground, *_ = (*sorted(marks, key=_MARKS.index), " ")
    digits = str.maketrans({"\t": None, " ": None} | {ink: "1", ground: "0"})
    rows: list[str | None] = []
    for number, line in enumerate(lines, 1):
        bare, stray = "".join(line.split()), set(line) - {ink, ground, " ", "\t"}
        # In a probe, a question mark is an unknown pixel, unless it stands alone as a caption.
        stray -= {"?"} if probes and len(bare) > 1 else set()
        row = line.rstrip().translate(digits).ljust(width * (ground == " "), "0")
        if not bare:
            rows.append(row if ground == " " and len(line) == width else "")
        elif len(set(bare)) == 1 and (stray or _is_rule(row, shape)):
            rows.append(None)
        elif not stray:
            rows.append(row)
        elif (
            re.match(r"#+ .*\w", line)
            or 2 * (bare.count(ink) + bare.count(ground)) <= len(bare)
            or (re.search(r"\w", "".join(stray)) and len(bare) % width)
        ):
            rows.append(None)
        else:
            column = min(map(line.index, stray))
            raise AssocoreError(
                f"{source.path}, line {number}, column {column + 1}: {line[column]!r} is neither "
                f"the ink {ink!r} nor the ground {ground!r}"
            )
    drawn: list[str] = []
    for _, group in groupby(rows, lambda row: row is None):
        section = [row or "" for row in group]
        # Drawn on spaces, an empty row is an empty line; only the count of lines tells it.
        if ground == " " and len(section) == height and any(section):
            section = [row or "0" * width for row in section]
        drawn += _without_rules(section, height, source.path)
    return replace(source, text="\n".join(drawn), separator=None)


def without_captions(source: Text, shape: Shape) -> Text:
    """Pictures drawn in numbers, with blank lines for the rules and captions between them."""
    (height, width), lines = shape, source.text.split("\n")
    numbered = height > 1 and width > 2 and not all(len(line) < 3 for line in lines)
    started = False
    for at, line in enumerate(lines):
        if numbered and _NUMBERING.fullmatch(line) and not _wraps(lines[at - 1], height * width):
            lines[at] = ""
        elif _NUMBER_FIRST.match(line):
            started = True
        elif (cells := rough_cells(line)) and not (is_value(cells[0]) or _has_values(line)):
            # Above the table, a name for each value is a heading, and may tell of a label.
            lines[at] = line if len(cells) >= height * width and not started else ""
    return replace(source, text="\n".join(lines))


def unwrapped(table: Table, size: int) -> Table:
    """The table with each run of full lines and the short one that ends it as one row."""
    rows = table.rows
    width = len(table.cells(rows[0]))
    if width >= size or len(table.cells(rows[-1])) >= width:
        return table
    run = next(at for at, row in enumerate(rows, 1) if len(table.cells(row)) != width)
    if len(rows) % run or (width * (run - 1) + len(table.cells(rows[run - 1]))) % size:
        return table
    joined = [
        table.separator.join(cell for row in rows[at : at + run] for cell in table.cells(row))
        for at in range(0, len(rows), run)
    ]
    return table.with_rows(list(map(TableRow, [row.line for row in rows[::run]], joined)))


def check_blocks(path: StrPath, lines: Sequence[int], width: int, shape: Shape | None) -> None:
    """Refuse blocks of rows that are not whole pictures, or that look like pictures unannounced."""
    if lines[-1] - lines[0] < len(lines):
        return
    ends = [0, *(np.flatnonzero(np.diff(lines) > 1) + 1).tolist(), len(lines)]
    heights = [stop - start for start, stop in pairwise(ends)]
    if shape is None:
        [(height, count)] = Counter(heights).most_common(1)
        alike = count > 1 and 2 * count >= len(heights)
        if alike and height > 1 and width <= 4 * height and width * height <= MAX_NEURONS:
            raise AssocoreError(
                f"{path} has blocks of {height} rows. If each block is a picture, give "
                f"--shape {width}x{height}; if each row is a pattern, give --shape {width}x1"
            )
    # A blank line after every row is only double spacing.
    elif max(heights) > 1:
        for start, height in zip(ends, heights, strict=False):
            if height * width % (shape[0] * shape[1]):
                raise AssocoreError(
                    f"{path}, line {lines[start]}: a block of {size_text((height, width))} "
                    f"values makes no whole pictures of {size_text(shape)}"
                )


def _has_values(line: str) -> bool:
    cells = rough_cells(line)
    return 2 * (sum(map(is_value, cells)) + cells.count("?") * (len(cells) > 1)) > len(cells)


def _is_rule(row: str, shape: Shape) -> bool:
    """Whether a line of one mark is of no length that a picture's rows can have."""
    return len(row) != shape[1] and len(row) % (shape[0] * shape[1]) != 0


def _wraps(line: str, size: int) -> bool:
    """Whether a short line must follow this one to complete a pattern."""
    count = len(rough_cells(line))
    return count > 1 and size % count == 1


def _without_rules(rows: list[str], height: int, path: StrPath) -> list[str]:
    """Blank the rules that are as wide as the pictures, and made of the same mark."""
    for first in (height, 0):
        rules = rows[first :: height + 1]
        rest = len(rows) - len(rules)
        if all(rows) and len(set("".join(rules))) == 1 and rest and rest % height == 0:
            if len(rows) % height == 0 and height > 1:
                raise AssocoreError(
                    f"{path}: the rules may be rows of the pictures; put blank lines between these"
                )
            if height > 1:
                return ["" if at % (height + 1) == first else row for at, row in enumerate(rows)]
    return rows
