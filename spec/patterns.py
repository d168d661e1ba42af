"""The patterns and probes in users' files, as states of a layer."""

import logging
import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from assocore.base.arguments import check_keywords
from assocore.base.errors import AssocoreError
from assocore.base.files import StrPath
from assocore.readers.options import ExpectedSizes, ReadOptions, Shape, size_text
from assocore.readers.pattern_files import read_samples
from assocore.readers.samples import Samples, are_bits, check_bits
from assocore.spec.model import Model
from assocore.spec.record import check_shape, image_shape
from assocore.spec.states import States, from_flags
from assocore.spec.thermometer import Thermometer
from assocore.spec.unknown_bits import with_nan

log = logging.getLogger(__name__)

_MID_GREY = 127.5


@dataclass(frozen=True, eq=False)
class Patterns:
    """States, the ``samples`` that they were read as, and the ``code`` that made real ones bits.

    The state 0 is an unknown bit.
    """

    states: States
    samples: Samples
    code: Thermometer | None = None

    @property
    def shape(self) -> Shape | None:
        """The rows and columns of a state that is an image. A pixel's bits lie side by side."""
        shape = self.samples.shape
        return shape and (shape[0], self.states.shape[1] // shape[0])

    def check_known(self) -> None:
        if not self.states.all():
            place = self.samples.names()[int(self.states.all(axis=1).argmin())]
            raise AssocoreError(f"{place} has unknown bits, which only a probe may have")


def read_patterns(path: StrPath, width: int | None = None, **options: Any) -> NDArray[Any]:
    """The patterns at ``path``, as rows of -1 and +1. Each must have ``width`` bits, if given.

    ``options`` are those of the command line, as ``readers.options.ReadOptions.parse`` takes them.
    With ``levels`` the steps follow this file's range; ``read_probes`` applies a model's.
    A file with ``?`` for unknown bits gives floats, with NaN for those.
    """
    check_keywords(read_patterns, options, ReadOptions)
    given = ReadOptions.parse(**options)
    expected = ExpectedSizes(() if width is None else (width // (given.levels or 1),))
    return with_nan(as_patterns(read_samples(path, given, expected), given.levels).states)


def read_probes(path: StrPath, model: Model, start: str = "x", **options: Any) -> NDArray[Any]:
    """Probes for layer ``start``, read with the shape and the steps that the model learnt.

    Unknown bits, which the file marks with ``?`` or NaN, come as NaN.
    """
    return with_nan(load_probes(path, model, start, ReadOptions.parse(**options)).states)


def read_mask(
    path: StrPath, model: Model, start: str = "x", shape: str | Shape | None = None
) -> NDArray[np.bool_]:
    """Which neurons of layer ``start`` are unknown: the 1s, or the ink, of one or more patterns.

    For a model of real values, a mask may have a bit for each value.
    """
    reading, expected = for_layer(model, start, ReadOptions.parse(shape=shape))
    samples = read_samples(path, replace(reading, levels=0), expected)
    flags = as_patterns(samples, 0).states >= 0
    return flags.repeat(model.size(start) // flags.shape[1], axis=1)


def load_probes(path: StrPath, model: Model, start: str, options: ReadOptions) -> Patterns:
    """As ``read_probes``, with their origin."""
    reading, expected = for_layer(model, start, replace(options, probes=True))
    return as_probes(read_samples(path, reading, expected), model, start, options.levels)


def for_layer(model: Model, layer: str, options: ReadOptions) -> tuple[ReadOptions, ExpectedSizes]:
    """How to read patterns for a layer: as its neurons or, if it has steps, as real values."""
    code, neurons = Thermometer.of(model, layer), model.size(layer)
    levels = options.levels if options.levels is not None or not code else len(code.steps)
    if code and levels not in (0, len(code.steps)):
        raise AssocoreError(f"the model was trained with --levels {len(code.steps)}, not {levels}")
    if neurons % (bits := levels or 1):
        raise AssocoreError(
            f"--levels {levels} cannot give the {neurons:,} neurons of layer {layer}"
        )
    widths = tuple(dict.fromkeys((neurons, neurons // bits)))
    shape = image_shape(model, layer)
    if (given := options.shape) and math.prod(given) not in widths:
        if math.prod(given) not in (model.n, model.p):
            sizes = " or ".join(map(str, dict.fromkeys((*widths, model.n, model.p))))
            raise AssocoreError(f"--shape must have {sizes} pixels in all, not {size_text(given)}")
        # It is the shape in which to draw the other layer.
        given = None
    expected = ExpectedSizes(widths, shape and (shape[0], shape[1] // bits))
    return replace(options, shape=given, levels=levels), expected


def as_probes(samples: Samples, model: Model, layer: str, levels: int | None) -> Patterns:
    """Samples that were read ``for_layer``. ``levels`` is what the user said, if anything."""
    code = None if levels == 0 else Thermometer.of(model, layer)
    width = samples.values.shape[1]
    if width == model.size(layer) and (len(code.steps) if code else levels or 0) > 1:
        if samples.form != "ink":
            check_bits(samples.filled(), range(width))
        code, levels = None, 0
    elif code and width == model.size(layer) and samples.form == "bits":
        code, levels = None, 0
    elif code and levels is None and samples.form == "numbers":
        _check_scale(samples.filled(), code, model.size(layer))
    patterns = as_patterns(samples, levels, code)
    check_shape(model, layer, patterns.shape, str(samples.path))
    return patterns


def as_patterns(samples: Samples, levels: int | None, code: Thermometer | None = None) -> Patterns:
    """Bits as they are, images cut at mid-grey, and with ``levels`` or a ``code`` real values."""
    found = _known_patterns(filled := samples.filled(), levels, code)
    if filled is not samples:
        bits = found.states.shape[1] // samples.values.shape[1]
        found.states[np.isnan(samples.values).repeat(bits, axis=1)] = 0
    return found


def _known_patterns(samples: Samples, levels: int | None, code: Thermometer | None) -> Patterns:
    values = samples.values
    if levels and not code:
        try:
            code = Thermometer.fit(values, levels)
        except AssocoreError as error:
            raise AssocoreError(f"{samples.path}: {error}") from error
    if code:
        states = code.encode(values)
        if len(lost := _lost(values, states)):
            first = samples.names()[lost[0]]
            log.warning(
                "%s: comes out blank or solid at these levels (%d in all)", first, len(lost)
            )
        return Patterns(states, samples, code)
    if samples.form != "ink":
        return Patterns(from_flags(values > 0), samples)
    states = from_flags(values > _MID_GREY)
    if len(lost := _lost(values, states)):
        side = "darker" if states[lost[0], 0] > 0 else "lighter"
        raise AssocoreError(
            f"{samples.names()[lost[0]]}: every pixel is {side} than mid-grey, so its picture "
            "would be lost; give --levels 1 to cut at the middle of the images' own range"
        )
    return Patterns(states, samples)


def _lost(values: NDArray[Any], states: States) -> NDArray[np.intp]:
    """The rows whose values differ, and whose bits do not."""
    plain = np.flatnonzero(states.min(axis=1) == states.max(axis=1))
    return np.extract(values[plain].min(axis=1) < values[plain].max(axis=1), plain)


def _check_scale(samples: Samples, code: Thermometer, neurons: int) -> None:
    """Refuse bits, or values up to 1, for a model of larger ones such as 0 to 255."""
    values, step = samples.values, code.steps[0]
    bits = values.shape[1] == neurons and are_bits(values)
    if (bits and not np.array_equal(values >= step, values > 0) and values.any()) or (
        values.min() >= -1 and 0 < values.max() <= 1 < step
    ):
        remedy = "; if they are the neurons' bits, give --levels 0" if bits else ""
        raise AssocoreError(
            f"{samples.path} has no value above 1, but the model's first step is {step:g}. "
            f"If they are on its scale, give --levels {len(code.steps)}{remedy}"
        )
