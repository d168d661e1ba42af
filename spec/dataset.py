"""What a memory is to learn: the patterns of X, paired with patterns or text labels from Y."""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from assocore.base.errors import AssocoreError
from assocore.base.files import StrPath
from assocore.spec.folders import by_stem, check_paired, stem
from assocore.spec.label_text import LabelFile
from assocore.spec.labels import LabelTable
from assocore.spec.model import Model
from assocore.spec.patterns import Patterns, is_text, load_patterns
from assocore.spec.record import check_shape, pair_names
from assocore.spec.states import States

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Dataset:
    """A row of ``x`` and ``y`` for each pair. ``y`` is None without a second file.

    ``names`` says what to call each pair in a message. With ``labels``, ``y`` holds their codes.
    ``record`` is for the model's ``training`` record: the shapes and names of images.
    """

    x: States
    y: States | None
    labels: tuple[str, ...] | None
    names: tuple[str, ...]
    record: dict[str, Any]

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
    seed: int = 0,
) -> Dataset:
    """Read X and Y, and pair them: images by file name, and anything else in order.

    ``labels`` says whether Y holds text labels; by default, its content does. Labels get codes of
    ``label_bits`` bits, or extend the ``table`` of a model to which the pairs will be added.
    """
    if labels is None and (table is not None or label_bits is not None):
        labels = True
    if labels and (y_path is None or not is_text(y_path)):
        raise AssocoreError("labels come in a text file, given after the patterns")
    x = load_patterns(x_path, besides=y_path if y_path and is_text(y_path) else None)
    record: dict[str, Any] = {}
    if x.shape:
        record = {"x_shape": list(x.shape), "names": [stem(file.name) for file in x.files]}
    if y_path is None:
        return Dataset(x.states, None, None, x.names(), record)
    y = _read_y(y_path, x, labels)
    if isinstance(y, Patterns):
        record |= {"y_shape": list(y.shape)} if y.shape else {}
        return Dataset(x.states, _paired(x, y), None, x.names(), record)
    table = table.extended(y, seed) if table else LabelTable.new(y, label_bits, seed)
    log.info("%s: %d different labels, as codes of %d bits", y_path, len(set(y)), table.bits)
    return Dataset(x.states, table.encode(y), y, x.names(), record)


def _read_y(path: StrPath, x: Patterns, labels: bool | None) -> Patterns | tuple[str, ...]:
    if labels is False or not is_text(path):
        return load_patterns(path)
    if labels:
        return LabelFile(path, x).labels()
    # Rows such as "0,1" for the image 0.png would pass for patterns.
    if x.files and (file := LabelFile(path, x)).names_images and not file.is_like_patterns():
        return file.labels()
    try:
        y = load_patterns(path)
    except AssocoreError as error:
        if not (file := LabelFile(path, x)).is_like_patterns():
            return file.labels()
        if file.is_narrow():
            raise AssocoreError(f"{error}. If the file holds labels, give --labels") from error
        raise
    # In the labels A, B, 0, 1, the first two pass for headings.
    if len(y.states) != len(x.states) and not (file := LabelFile(path, x)).is_like_patterns():
        return file.labels()
    return y


def _paired(x: Patterns, y: Patterns) -> States:
    """The states of ``y`` in the order of ``x``."""
    if Path(x.path).is_dir() and Path(y.path).is_dir():
        ours, theirs = by_stem(x.files), by_stem(y.files)
        check_paired(ours, theirs, x.path, y.path)
        return y.states[[theirs[name] for name in ours]]
    if len(x.states) != len(y.states):
        raise AssocoreError(
            f"{x.path} has {len(x.states):,} patterns and {y.path} has {len(y.states):,}; "
            "they pair up row by row"
        )
    if len(x.files) > 1 or len(y.files) > 1:
        log.info("the images pair up with the rows in the order of their names")
    return y.states
