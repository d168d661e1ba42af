"""Patterns, labels and formats, in the forms in which callers give them."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from assocore.base.errors import AssocoreError
from assocore.quant import Format
from assocore.spec.base_model import as_pairs
from assocore.spec.kinds import Kind
from assocore.spec.labels import label_codes
from assocore.spec.states import States, as_states, same_states


def chosen_format(format: Format | str | None, fmt: Format | str | None, default: Format) -> Format:
    if format is not None and fmt is not None:
        raise AssocoreError("format and fmt are the same argument; give one of them")
    return Format.of(next(each for each in (format, fmt, default) if each is not None))


def labelled_pairs(
    kind: Kind, x: ArrayLike, y: ArrayLike | None, labels: Sequence[str] | None, seed: int = 0
) -> tuple[States, States, tuple[str, ...] | None]:
    """Without ``y``, labels get codes of their own, and else each pattern recalls itself."""
    x, texts = as_states(x, "x"), None if labels is None else tuple(map(str, labels))
    if texts is not None and len(texts) != len(x):
        raise AssocoreError(f"there are {len(texts):,} labels; give one for each row of x")
    if y is None:
        y = x if texts is None else label_codes(texts, seed=seed)
    elif isinstance(y, Sequence | np.ndarray) and len(y) and isinstance(y[0], str):
        raise AssocoreError("y takes patterns; give texts as labels=")
    x, y = as_pairs(x, y)
    kind.check_paired(texts is not None or not same_states(x, y))
    return x, y, texts
