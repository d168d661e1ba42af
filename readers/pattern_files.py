"""Patterns from wherever users keep them: a text, an array, an image or a folder."""

import math
import os
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from assocore.base.errors import AssocoreError
from assocore.base.files import StrPath, printable
from assocore.readers.columns import choose_columns
from assocore.readers.folders import IMAGE_SUFFIXES, list_files
from assocore.readers.labels import array_labels
from assocore.readers.limits import MAX_NEURONS, MAX_PATTERNS
from assocore.readers.matrices import finite_values, real_values
from assocore.readers.options import ExpectedSizes, ReadOptions, Shape, size_text
from assocore.readers.pattern_text import text_samples
from assocore.readers.samples import Samples, check_bits, check_size, framed
from assocore.readers.source import Array, Text, read_source


def read_samples(
    path: StrPath, options: ReadOptions, expected: ExpectedSizes, besides: StrPath | None = None
) -> Samples:
    """Without ``options.levels``, numbers must be bits. A folder's file ``besides`` is left out."""
    if os.path.isdir(path):  # noqa: PTH112, since Path.is_dir raises where access is denied
        return _folder_samples(path, list_files(Path(path), besides), options, expected)
    source = read_source(path, partial(check_dimensions, path, options, expected))
    return samples_of(source, options, expected)


def samples_of(source: Text | Array, options: ReadOptions, expected: ExpectedSizes) -> Samples:
    if isinstance(source, Text):
        return text_samples(source, options, expected)
    if source.kind != "image":
        return _array_samples(source, options, expected)
    image = Samples(source.path, source.values.reshape(1, -1), "ink", files=[Path(source.path)])
    return _pictures(replace(image, shape=source.values.shape), options, expected)


def check_dimensions(
    path: StrPath, options: ReadOptions, expected: ExpectedSizes, dimensions: tuple[int, ...]
) -> None:
    """Refuse an array that can hold no patterns, before it is read."""
    whole = not (options.shape or options.selects_columns or expected.count)
    if whole and len(dimensions) == 2 and dimensions != expected.shape:
        check_size(path, *dimensions, expected)
    if not 0 < math.prod(dimensions) <= (expected.count or MAX_PATTERNS) * MAX_NEURONS:
        raise AssocoreError(
            f"{path} has the shape {dimensions}; the limit is 1 to "
            f"{expected.count or MAX_PATTERNS:,} patterns of 1 to {MAX_NEURONS:,} neurons"
        )


def _array_samples(array: Array, options: ReadOptions, expected: ExpectedSizes) -> Samples:
    path, shape = array.path, options.shape

    def known(samples: Samples) -> Samples:
        return samples.filled() if options.probes else samples

    values = np.atleast_2d(real_values(array))
    if options.levels:
        finite_values(replace(array, values=known(Samples(path, array.values)).values))
    if values.ndim == 4 and 1 in values.shape[1:]:
        # One channel: last for Keras, second for PyTorch, third for MATLAB.
        values = values.squeeze(next(axis for axis in (3, 1, 2) if values.shape[axis] == 1))
    if values.ndim > 3:
        raise AssocoreError(
            f"{path} has the shape {values.shape}; save a pattern per row, or grey images N x H x W"
        )
    if values.ndim == 3:
        if _counts_last(array, values.shape, shape or expected.shape):
            values = np.moveaxis(values, 2, 0)
        images = Samples(path, values.reshape(len(values), -1), shape=values.shape[1:])
        if not options.levels:
            check_bits(known(images), range(images.values.shape[1]))
        return _pictures(images, options, expected)
    if values.shape == expected.shape and values.shape[1] not in expected.widths:
        shape = shape or expected.shape
    columns = choose_columns(path, values.shape[1], (), options)

    def part(chosen: Sequence[int]) -> Samples:
        rows = Samples(path, values if len(chosen) == values.shape[1] else values[:, chosen])
        if not options.levels:
            check_bits(known(rows), chosen)
        return rows

    rows = replace(part(columns.x), y=part(columns.y) if columns.y else None)
    if columns.label is not None:
        rows = replace(rows, labels=array_labels(path, values[:, columns.label]))
    return framed(rows, shape, expected)


def _counts_last(array: Array, dimensions: tuple[int, ...], shape: Shape | None) -> bool:
    """Whether images are stacked H x W x N, as is usual in MATLAB, and not N x H x W."""
    a, b, c = dimensions
    if shape in ((a, b), (b, c)):
        return shape != (b, c)
    if shape is None and b != c and (a == b or array.kind == ".mat"):
        raise AssocoreError(
            f"{array.path} may hold {a:,} images or {c:,}; give --shape {c}x{b} or --shape {b}x{a}"
        )
    return False


def _pictures(samples: Samples, options: ReadOptions, expected: ExpectedSizes) -> Samples:
    """Patterns that bring their own shape, which the options must not contradict."""
    assert samples.shape
    if options.selects_columns:
        raise AssocoreError(f"{samples.path} holds images, which have no columns to choose")
    check_size(samples.path, len(samples), samples.values.shape[1], expected)
    if options.shape not in (None, samples.shape) and expected == ExpectedSizes():
        raise AssocoreError(
            f"{samples.path} holds images of {size_text(samples.shape)}, not of --shape"
        )
    return samples


def _folder_samples(
    folder: StrPath, files: list[Path], options: ReadOptions, expected: ExpectedSizes
) -> Samples:
    """A pattern a file. Among images every file must be one, so that none is dropped unseen."""
    if any(file.suffix.lower() in IMAGE_SUFFIXES for file in files):
        from assocore.readers.images import read_images

        form, pictures = "ink", read_images(files, files)
    else:
        found = [_one_picture(file, options, expected) for file in files]
        if len(forms := {each.form == "ink" for each in found}) > 1:
            raise AssocoreError(f"{folder} holds both images and other files")
        form = "ink" if forms.pop() else found[0].form
        pictures = [each.values.reshape(each.shape or (1, -1)) for each in found]
    for file, picture in zip(files, pictures, strict=True):
        if picture.shape != pictures[0].shape:
            raise AssocoreError(
                printable(
                    f"{file} is {size_text(picture.shape)} pixels, but {files[0]} is "
                    f"{size_text(pictures[0].shape)}; all images must have one size"
                )
            )
    values = np.array(pictures).reshape(len(files), -1)
    classes = tuple(file.parent.name for file in files) if files[0].parent != Path(folder) else None
    samples = Samples(folder, values, form, files=files, shape=pictures[0].shape, labels=classes)
    return _pictures(samples, options, expected)


def _one_picture(file: Path, options: ReadOptions, expected: ExpectedSizes) -> Samples:
    found = read_samples(file, options, replace(expected, count=None))
    if len(found) > 1:
        guess = size_text(found.values.shape).replace(" ", "")
        remedy = f"; if it is one picture, give --shape {guess}" * (not options.shape)
        raise AssocoreError(f"{file} holds {len(found):,} patterns, not one per file{remedy}")
    return found
