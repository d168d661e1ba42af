"""What a memory is to learn: the patterns of X, paired with patterns or text labels from Y."""

import logging
from dataclasses import dataclass, replace
from typing import Any

from assocore.base.arguments import check_keywords
from assocore.base.errors import AssocoreError
from assocore.base.files import StrPath
from assocore.readers.folders import stem
from assocore.readers.options import ExpectedSizes, ReadOptions
from assocore.readers.partners import with_partners
from assocore.readers.pattern_files import read_samples
from assocore.readers.samples import Samples, are_bits
from assocore.spec.labels import LabelTable
from assocore.spec.model import Model
from assocore.spec.patterns import Patterns, as_patterns, as_probes, for_layer
from assocore.spec.record import check_shape, pair_names
from assocore.spec.states import States, shareable
from assocore.spec.thermometer import Thermometer
from assocore.spec.unknown_bits import with_nan

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """A row of ``x`` and ``y`` for each pair. ``y`` is None if the patterns have no partners.

    ``names`` says what to call each pair in a message. With ``labels``, ``y`` holds their codes.
    ``record`` is for the model's ``training`` record: the shapes and names of images, and the
    steps of real values.
    """

    x: States
    y: States | None
    labels: tuple[str, ...] | None
    names: tuple[str, ...]
    record: dict[str, Any]

    def __post_init__(self) -> None:
        for states in (self.x, self.x if self.y is None else self.y):
            shareable(states)

    def __repr__(self) -> str:
        text = f"{len(self.x):,} patterns of {self.x.shape[1]:,} bits"
        if self.labels is not None:
            text += f", with {len(set(self.labels)):,} labels"
        elif self.y is not None:
            text += f", with partners of {self.y.shape[1]:,}"
        return f"<{text}>"

    def record_after(self, model: Model) -> dict[str, Any]:
        """The record for the pairs of ``model`` followed by these."""
        record = {}
        for layer in "xy":
            key = f"{layer}_shape"
            if key in self.record:
                check_shape(model, layer, tuple(self.record[key]), self.names[0])
            if shape := self.record.get(key) or model.training.get(key):
                record[key] = shape
        names = [*pair_names(model), *self.record.get("names", [""] * len(self.x))]
        return record | ({"names": names} if any(names) else {})


def read_dataset(
    x_path: StrPath,
    y_path: StrPath | None = None,
    *,
    labels: bool | None = None,
    label_bits: int | None = None,
    table: LabelTable | None = None,
    model: Model | None = None,
    seed: int = 0,
    **options: Any,
) -> Dataset:
    """Read X and Y, and pair them: two folders by file name, and anything else in order.

    Without Y, the partners are X's own ``y_columns`` or ``label_column``, or its subfolders' names.
    ``labels`` says whether they are text labels; by default, the content does. Labels get codes of
    ``label_bits`` bits, or extend a ``table``. Pairs for a ``model`` that exists are read with its
    shapes, steps and table. ``options`` are those of ``read_patterns``. With ``probes=True``, X is
    a test set and may have unknown bits, which come as NaN.
    """
    check_keywords(read_dataset, options, ReadOptions)
    given = ReadOptions.parse(**options)
    if model is not None and model.labels is not None:
        table = table or LabelTable.of(model)
    if labels is None and (table or label_bits is not None or given.label_column is not None):
        labels = True
    samples = _read(x_path, y_path, given, labels, model)
    if labels and samples.labels is None:
        raise AssocoreError("labels come in a text file after the patterns, or in a --label-column")
    x = (
        as_probes(samples, model, "x", given.levels)
        if model
        else as_patterns(samples, given.levels)
    )
    if not given.probes:
        x.check_known()
    states, record = with_nan(x.states), _record("x", x)
    if samples.files:
        record["names"] = [stem(file.name) for file in samples.files]
    if samples.y is not None:
        y = _y_patterns(samples.y, given.levels, model)
        y.check_known()
        return Dataset(states, y.states, None, samples.names(), record | _record("y", y))
    if (texts := samples.labels) is None or labels is False:
        return Dataset(states, None, None, samples.names(), record)
    table = table.extended(texts, seed) if table else LabelTable.new(texts, label_bits, seed)
    source = y_path or x_path
    log.log(
        logging.DEBUG if given.probes else logging.INFO,
        "%s: %d different labels, as codes of %d bits",
        source,
        len(set(texts)),
        table.bits,
    )
    return Dataset(states, table.encode(texts), texts, samples.names(), record)


def _read(
    x_path: StrPath,
    y_path: StrPath | None,
    options: ReadOptions,
    labels: bool | None,
    model: Model | None,
) -> Samples:
    of_x, expected = for_layer(model, "x", options) if model else (options, ExpectedSizes())
    if y_path is None:
        return read_samples(x_path, of_x, expected)
    of_x = replace(of_x, y_columns=None, label_column=None)
    x = read_samples(x_path, of_x, expected, besides=y_path)
    if x.labels is not None:
        raise AssocoreError(f"the subfolders of {x_path} are its labels; leave out {y_path}")
    expected = ExpectedSizes()
    if model and not labels:
        options, expected = for_layer(model, "y", replace(options, levels=None))
    return with_partners(x, y_path, options, labels, expected)


def _y_patterns(y: Samples, levels: int | None, model: Model | None) -> Patterns:
    """Partners that are bits already, such as one-hot columns or black and white, stay so."""
    if model:
        return as_probes(y, model, "y", levels if Thermometer.of(model, "y") else None)
    bits = are_bits(y.values / 255 if y.form == "ink" else y.values) if levels else True
    return as_patterns(y, None if bits else levels)


def _record(layer: str, patterns: Patterns) -> dict[str, Any]:
    record: dict[str, Any] = {}
    if patterns.shape:
        record[f"{layer}_shape"] = list(patterns.shape)
    if patterns.code:
        record[f"{layer}_steps"] = list(patterns.code.steps)
    return record
