"""The second file of a pair: whether it holds patterns or labels, and whose partner each is."""

import os
import re
from dataclasses import replace
from functools import partial

from assocore.base.errors import AssocoreError
from assocore.base.files import StrPath
from assocore.readers.cells import SKIPPED, is_value, rough_cells
from assocore.readers.columns import find
from assocore.readers.drawings import is_drawing
from assocore.readers.folders import by_stem, check_paired, listed_order
from assocore.readers.labels import array_labels, in_order_of, label_rows, text_labels
from assocore.readers.options import ExpectedSizes, ReadOptions
from assocore.readers.pattern_files import check_dimensions, read_samples, samples_of
from assocore.readers.samples import Samples, are_bits
from assocore.readers.source import Array, Text, read_source

_SAMPLE, _SAMPLE_LENGTH = 100, 1024
_BIT = re.compile(r"(?i)[+-]?[01]([.,]0*)?(e[+-]?0+)?|true|false")
_NUMBER = re.compile(r"(?i)[+-]?[0-9.]+(e[+-]?[0-9]+)?|true|false")
_BIT_STRING = re.compile(r"0[01]+|[01]{3,}")
_WHOLE = re.compile(r"[+-]?[0-9]+(\.0*)?|[0-9]\.[0-9]+e\+[0-9]+")


def with_partners(
    x: Samples, path: StrPath, options: ReadOptions, labels: bool | None, expected: ExpectedSizes
) -> Samples:
    """``x`` with the ``y`` or the ``labels`` at ``path``. By default the content says which."""
    of_y = replace(options, columns=options.y_columns, y_columns=None, label_column=None)
    expected = replace(expected, count=len(x))
    if os.path.isdir(path):  # noqa: PTH112, since Path.is_dir raises where access is denied
        if labels:
            raise AssocoreError(f"labels come in a text file or an array, and {path} is a folder")
        return _paired(x, read_samples(path, of_y, expected), options)
    source = read_source(path, partial(check_dimensions, path, of_y, expected))
    if labels is None and not options.y_columns:
        labels = _holds_labels(source, x, bool(options.shape or expected.shape))
    if labels and isinstance(source, Text):
        return replace(x, labels=text_labels(source, x, options))
    if labels and isinstance(source, Array):
        return replace(x, labels=in_order_of(x, _vector_labels(source, options), path, options))
    try:
        y = samples_of(source, of_y, expected)
    except AssocoreError as error:
        rows = label_rows(source) if isinstance(source, Text) else []
        if rows and (width := len(rough_cells(rows[-1].text))) <= 2:
            option = "--labels" if width == 1 or x.files else "--label-column"
            raise AssocoreError(f"{error}. If the file holds labels, give {option}") from error
        raise
    return _paired(x, y, options)


def _holds_labels(source: Text | Array, x: Samples, shaped: bool) -> bool:
    if isinstance(source, Array):
        values = source.values
        if source.kind == "image" or values.dtype.kind not in "biuf":
            return source.kind != "image"
        # One pattern cannot be the partner of many, but a column of bits can.
        listed = values.size == len(x) and len(x) in values.shape
        return listed and ((len(x) > 1 and values.shape[-1] > 1) or not are_bits(values))
    lines = source.text.rstrip().rsplit("\n", len(x) + _SAMPLE)
    if shaped and is_drawing(source.text) and sum(map(bool, lines)) > len(x) + 1:
        return False
    rows = [line for line in lines[-len(x) - _SAMPLE :] if not SKIPPED.match(line)][-len(x) :]
    sample = [rough_cells(row[:_SAMPLE_LENGTH]) for row in rows[:: len(rows) // _SAMPLE + 1]]
    if not sample:
        return bool(source.text.strip())
    # An empty first name is that of an index, as pandas and R write it.
    width = 1 + bool(re.match(r'("")?[,;\t]"?\w', source.text))
    narrow = all(len(cells) == width for cells in sample)
    if narrow and _are_classes({cell for row in rows for cell in rough_cells(row)[-1:]}):
        return True
    return 2 * sum(map(_is_like_pattern, sample)) < len(sample)


def _are_classes(different: set[str]) -> bool:
    """Whole numbers that are neither bits, nor bit strings with a slip in them."""
    if not all(map(_WHOLE.fullmatch, different)) or all(map(_BIT.fullmatch, different)):
        return False
    digits = "".join(different)
    if "." in digits or "-" in digits:
        return True
    if 2 * sum(map(bool, map(_BIT_STRING.fullmatch, different))) >= len(different):
        return False
    bits = digits.count("0") + digits.count("1")
    return bits < len(digits) and (min(map(len, different)) < 3 or 4 * bits < 3 * len(digits))


def _is_like_pattern(cells: list[str]) -> bool:
    """One value that is a bit or mostly bits, or a row that is mostly numbers."""
    if len(cells) != 1:
        return 2 * sum(bool(_NUMBER.fullmatch(cell)) for cell in cells) > len(cells) > 0
    [word] = cells
    mostly_bits = 2 * sum(map(word.count, "01?")) > len(word)
    return bool(_BIT.fullmatch(word)) or (mostly_bits and is_value(word))


def _vector_labels(array: Array, options: ReadOptions) -> tuple[str, ...]:
    values = array.values
    if options.label_column is not None and values.ndim == 2:
        values = values[:, find(array.path, values.shape[1], (), options.label_column)]
    if array.kind == "image" or values.size != max(values.shape, default=1):
        raise AssocoreError(f"{array.path} must hold one row or one column of labels")
    return array_labels(array.path, values.ravel())


def _paired(x: Samples, y: Samples, options: ReadOptions) -> Samples:
    """Two folders pair up by name, and anything else in order."""
    if len(x) != len(y) and not (len(x.files) > 1 < len(y.files)):
        raise AssocoreError(
            f"{x.path} has {len(x):,} patterns and {y.path} has {len(y):,}; they pair up row by row"
        )
    if os.path.isdir(x.path) and os.path.isdir(y.path):  # noqa: PTH112
        ours, theirs = by_stem(x.files), by_stem(y.files)
        check_paired(ours, theirs, x.path, y.path)
        rows = [theirs[name] for name in ours]
    elif len(x.files) > 1:
        rows = listed_order(x.files, options.order, y.path)
    elif len(y.files) > 1:
        places = listed_order(y.files, options.order, x.path)
        rows = sorted(range(len(y)), key=places.__getitem__)
    else:
        return replace(x, y=y)
    files = [y.files[row] for row in rows] if y.files else ()
    return replace(x, y=replace(y, values=y.values[rows], files=files, lines=()))
