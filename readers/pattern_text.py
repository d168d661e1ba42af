"""Patterns in text: bit strings, delimited values or pictures."""

import logging
import math
from collections.abc import Sequence
from dataclasses import replace

from assocore.base.errors import AssocoreError
from assocore.readers import drawings
from assocore.readers.columns import Columns, check_no_label, choose_columns
from assocore.readers.labels import column_labels
from assocore.readers.limits import MAX_NEURONS, MAX_PATTERNS
from assocore.readers.numbers import (
    BIT_STRING,
    check_one_column,
    counts_rows,
    drop_column_numbers,
    full_rows,
    read_numbers,
)
from assocore.readers.options import ExpectedSizes, ReadOptions, Shape
from assocore.readers.samples import Samples, check_bits, check_size, framed
from assocore.readers.source import Text
from assocore.readers.table import Table, TableRow

log = logging.getLogger(__name__)

_TEXT_COLUMN = "; if that column holds labels, give --label-column, or leave it out with --columns"


def text_samples(source: Text, options: ReadOptions, expected: ExpectedSizes) -> Samples:
    path, shape = source.path, options.shape
    if drawings.is_drawing(source.text):
        if not (shape := shape or expected.shape):
            raise AssocoreError(f"{path} is drawn in marks; give its pictures' size as --shape WxH")
        source = drawings.as_bit_strings(source, shape, options.probes)
    elif shape and not options.selects_columns:
        source = drawings.without_captions(source, shape)
    most_rows = MAX_PATTERNS * (shape or expected.shape or (1,))[0]
    table = _table(source, options, most_rows, [expected.count] if expected.count else [])
    if shape and not options.selects_columns:
        table = drawings.unwrapped(table, math.prod(shape))
    width, names = len(table.cells(table.first)), table.column_names()
    if not (shape or options.selects_columns) and width > MAX_NEURONS + 1:
        check_size(path, 1, width, expected)
    index = table.has_index()
    columns = choose_columns(path, width, names, options, index)
    if index and 0 not in (*columns.x[:1], columns.label):
        log.info("%s: column 1 is taken as the names of the rows", path)
    # What the user or the model has said of the columns leaves no doubt about them.
    settled = options.selects_columns or len(columns.x) in expected.widths
    if not settled:
        check_no_label(path, names, columns.x)
    if columns.x[0]:
        table.check_comments()
    rows = _part(table, columns.x, width, options)
    if options.levels and not (settled or index or shape) and counts_rows(table, rows.values):
        raise AssocoreError(f"{path}: column 1 may number the rows; choose with --columns A:B")
    return _framed(_with_partners(rows, table, columns, options), shape, expected, settled)


def _table(source: Text, options: ReadOptions, most_rows: int, counts: list[int]) -> Table:
    limit = f"{MAX_PATTERNS:,} patterns"
    empty = "holds no patterns; write one per line, as 0/1 or -1/+1"
    table = Table(source, most_rows, limit, empty, options.comma, long_rows=bool(options.shape))
    # The row 0,1,2 may be two bits and their label.
    narrow = bool(options.label_column and len(table.cells(table.first)) < 4)
    drop_column_numbers(table, options.header, reals=bool(options.levels) or narrow, counts=counts)
    if options.header and options.levels and not table.names:
        table.drop_heading()
    if options.levels:
        check_one_column(table)
    if _holds_bit_strings(table, bool(options.levels)):
        table.separator, table.names = "", []
    return table


def _holds_bit_strings(table: Table, reals: bool) -> bool:
    ends = [BIT_STRING.fullmatch(text) for text in (table.first.text, table.last)]
    if reals and all(ends):
        # 10 and 11 may be two of a column of real values.
        lengths = {BIT_STRING.fullmatch(row.text) and len(row.text.strip()) for row in table.rows}
        return len(lengths) == 1
    return not reals and any(ends) and len(table.cells(table.first)) == 1


def _part(table: Table, columns: Sequence[int], width: int, options: ReadOptions) -> Samples:
    """The patterns in some columns. One column may hold them as bit strings."""
    if len(columns) == 1 < width:
        pairs = zip(table.rows, full_rows(table), strict=True)
        cells = [TableRow(row.line, each[columns[0]]) for row, each in pairs]
        if _holds_bit_strings(column := table.with_rows(cells), bool(options.levels)):
            column.separator, width = "", len(cells[0].text)
            table, columns = column, range(width)
    chosen, unknown = None if len(columns) == width else columns, ("?", "nan")[: 1 + options.probes]
    values, lines = read_numbers(table, chosen, _TEXT_COLUMN, unknown)
    rows = Samples(table.path, values, "numbers" if table.separator else "bits", lines)
    if not (options.levels and table.separator):
        check_bits(rows.filled(), columns)
    return rows


def _with_partners(rows: Samples, table: Table, columns: Columns, options: ReadOptions) -> Samples:
    if columns.label is not None:
        return replace(rows, labels=column_labels(table, columns.label))
    if columns.y:
        return replace(rows, y=_part(table, columns.y, len(table.cells(table.rows[0])), options))
    return rows


def _framed(rows: Samples, shape: Shape | None, expected: ExpectedSizes, settled: bool) -> Samples:
    count, width = rows.values.shape
    if not (shape or settled) and expected.shape and width == expected.shape[1]:
        shape = expected.shape
    if count != expected.count and (shape or not settled):
        drawings.check_blocks(rows.path, rows.lines, width, shape)
    return framed(rows, shape, expected)
