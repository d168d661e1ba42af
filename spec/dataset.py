"""What a memory is to learn: the patterns of X, paired with patterns or text labels from Y."""

from dataclasses import dataclass
from typing import Any

from assocore.base.files import StrPath, read_text
from assocore.spec.labels import LabelTable
from assocore.spec.model import as_pairs
from assocore.spec.patterns import read_patterns
from assocore.spec.states import States


@dataclass(frozen=True, eq=False)
class Dataset:
    """A row of ``x`` and ``y`` for each pair. ``y`` is None without a second file.

    ``names`` says what to call each pair in a message. With ``labels``, ``y`` holds their codes.
    ``record`` is for the model's ``training`` record; it has the shape of images.
    """

    x: States
    y: States | None
    labels: tuple[str, ...] | None
    names: tuple[str, ...]
    record: dict[str, Any]


def read_dataset(
    x_path: StrPath,
    y_path: StrPath | None = None,
    *,
    labels: bool | None = None,
    label_bits: int | None = None,
    table: LabelTable | None = None,
    seed: int = 0,
) -> Dataset:
    """Read and pair X and Y.

    ``labels`` says whether Y holds text labels; by default, its content does. Labels get codes of
    ``label_bits`` bits, or extend the ``table`` of a model to which the pairs will be added.
    """
    x = read_patterns(x_path)
    names = tuple(f"{x_path}, row {row + 1}" for row in range(len(x)))
    if y_path is None:
        return Dataset(x, None, None, names, {})
    if not labels and table is None:
        return Dataset(*as_pairs(x, read_patterns(y_path)), None, names, {})
    texts = tuple(filter(None, map(str.strip, read_text(y_path).split("\n"))))
    table = table.extended(texts, seed) if table else LabelTable.new(texts, label_bits, seed)
    return Dataset(*as_pairs(x, table.encode(texts)), texts, names, {})
