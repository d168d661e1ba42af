"""The model of a best-match memory: a key in each used slot, and the answer that it gives."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from assocore.base.errors import AssocoreError, check_range
from assocore.quant import Format
from assocore.quant.packing import pack_bits, unpack_bits
from assocore.quant.tiles import tile_grid
from assocore.spec.base_model import BaseModel, Integers, Stored, code_matrix, integer_vector
from assocore.spec.faults import LAYER_ROW, Store
from assocore.spec.limits import MAX_SLOTS
from assocore.spec.states import States, as_states, from_flags


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class NearestModel(BaseModel):
    """``codes`` has a row for each slot, which holds a key if it is ``used``; by default all do.

    A key's score is its sum with the probe, plus its entry of any ``key_thresholds``, in the
    format's unit. Its answer is its row of ``key_y``; by default each key answers for the stored
    pair of its own row. ``y`` may be left out if it is ``x``.

    With labels, each answer is one of ``label_codes``, and a core holds only its index there and in
    ``label_names``. By default these are the labels in the order in which the pairs bring them.
    ``pattern_scale`` is that of ``spec.pattern_key``, kept from the first change of an entry on.

    >>> x = [[1, 1, 0, 0], [1, 0, 1, 0]]
    >>> model = NearestModel(format="binary", codes=1 - np.array(x), x=x).with_slots(8)
    >>> model, model.entries, model.slots
    (<4 x 4 binary best-match memory, 2 pairs>, 2, 8)
    """

    kind: ClassVar[str] = "nearest"

    key_y: States = None  # type: ignore[assignment]
    used: NDArray[np.bool_] = None  # type: ignore[assignment]
    key_thresholds: Integers | None = None
    label_names: tuple[str, ...] | None = None
    label_codes: States | None = None
    pattern_scale: tuple[int, int] | None = None

    def __post_init__(self) -> None:
        if np.ndim(self.codes) == 2:
            check_range("the number of keys", len(self.codes), 1, MAX_SLOTS)
        self._set("codes", code_matrix("codes", self.codes, Format.of(self.format)))
        if self.y is None:
            self._set("y", self.x)
        answers = self.y if self.key_y is None else self.key_y
        if answers is None or len(answers := as_states(answers, "key_y")) != self.slots:
            raise AssocoreError("give key_y, the answer of each key; or one stored pair per key")
        self._set("key_y", answers)
        super().__post_init__()
        used = np.ones(self.slots, np.bool_) if self.used is None else np.asarray(self.used)
        if used.shape != (self.slots,) or used.dtype != np.bool_:
            raise AssocoreError(f"used must be {self.slots} booleans")
        self._set("used", used)
        if self.key_thresholds is not None:
            limit = key_threshold_limit(self.n, self.format)
            values = integer_vector("key_thresholds", self.key_thresholds, self.slots, limit)
            self._set("key_thresholds", values)
        if self.pattern_scale is not None:
            size, offset = integer_vector("pattern_scale", self.pattern_scale, 2, 1 << 60).tolist()
            check_range("the size of a pattern's weights", size, 1, self.format.largest_units)
            self._set("pattern_scale", (size, offset))
        self._check_label_table()

    @property
    def n(self) -> int:
        return int(self.codes.shape[1])

    @property
    def p(self) -> int:
        return int(self.key_y.shape[1])

    @property
    def slots(self) -> int:
        return len(self.codes)

    @property
    def entries(self) -> int:
        """The slots that are used."""
        return int(self.used.sum())

    @property
    def format_version(self) -> int:
        return 2

    @property
    def neuron_rows(self) -> dict[int, int]:
        return {LAYER_ROW["x"]: self.n}

    @property
    def label_bits(self) -> int:
        """The width of a label's index, enough for a label of its own in each slot; or 0."""
        if self.label_names is None:
            return 0
        return (max(self.slots, len(self.label_names), 2) - 1).bit_length()

    @cached_property
    def label_indices(self) -> Integers:
        """For each slot, the index of its label; -1 if its answer is no label's code."""
        codes = () if self.label_codes is None else self.label_codes
        index = {code.tobytes(): at for at, code in enumerate(codes)}
        return np.array([index.get(answer.tobytes(), -1) for answer in self.key_y], np.int64)

    def labelled(self) -> tuple[tuple[str, ...] | None, States | None]:
        return self.label_names, self.label_codes

    def stored(self) -> Stored:
        """A column a slot. Bit 0 of its threshold's field says that it is used."""
        bits = 0 if self.key_thresholds is None else key_threshold_bits(self.n, self.format)
        thresholds = 0 if self.key_thresholds is None else self.key_thresholds % (1 << bits)
        if self.label_names is None:
            answers = pack_bits(self.key_y > 0).astype(np.int64).T
        else:
            answers = self.label_indices.clip(0)[None]
        return super().stored() | {
            Store.THRESHOLDS: (
                np.atleast_2d(thresholds * 2 + self.used.astype(np.int64)),
                bits + 1,
            ),
            Store.ANSWERS: (answers, min(self.label_bits or self.p, 32)),
        }

    def answer_states(self, words: NDArray[np.integer[Any]]) -> States:
        """The y of each row of words that a core answers with. No label's index gives all -1."""
        if self.label_codes is None:
            return from_flags(unpack_bits(words.astype(np.uint32))[:, : self.p])
        known = (words[:, 0] >= 0) & (words[:, 0] < len(self.label_codes))
        states = self.label_codes[np.where(known, words[:, 0], 0)]
        states[~known] = -1
        return states

    def with_slots(self, slots: int) -> Self:
        """The model with room for ``slots`` entries. Those that it has keep their rows."""
        last = int(np.flatnonzero(self.used).max(initial=0))
        check_range("the number of slots", slots, last + 1, MAX_SLOTS)

        def resized(table: Any, rows: int, filling: int) -> Any:
            if table is None:
                return None
            more = (max(rows - len(table), 0), *table.shape[1:])
            return np.concatenate([table[:rows], np.full(more, filling, table.dtype)])

        # A tile's shift is there for good, so a new one can hold the largest weights.
        shift = 0 if self.shifts is None else int(self.shifts.max())
        return replace(
            self,
            codes=resized(self.codes, slots, 0),
            shifts=resized(self.shifts, tile_grid((slots,))[0], shift),
            key_y=resized(self.key_y, slots, -1),
            used=resized(self.used, slots, False),
            key_thresholds=resized(self.key_thresholds, slots, 0),
        )

    def _check_label_table(self) -> None:
        names, codes = self.label_names, self.label_codes
        if names is None and codes is None:
            if self.labels is None or self.y is None:
                return
            rows = {label: row for row, label in enumerate(self.labels)}
            names, codes = tuple(rows), self.y[list(rows.values())]
        if names is None or codes is None or isinstance(names, str):
            raise AssocoreError("give label_names and label_codes together")
        names, codes = tuple(names), as_states(codes, "label_codes")
        texts = all(isinstance(name, str) for name in names)
        if not texts or codes.shape != (len(set(names)), self.p) or len(codes) != len(names):
            raise AssocoreError("label_names must be distinct texts, each with a code for y")
        self._set("label_names", names)
        self._set("label_codes", codes)
        if (self.label_indices[self.used] < 0).any():
            raise AssocoreError("the answer of each key must be the code of a label")
        table = {name: code.tobytes() for name, code in zip(names, codes, strict=True)}
        pairs = zip(self.labels or (), () if self.y is None else self.y, strict=False)
        if any(table.get(label) != y.tobytes() for label, y in pairs):
            raise AssocoreError("the model gives one label two different codes")


def key_threshold_bits(n: int, fmt: Format) -> int:
    """The width of a key's threshold, in two's complement. It can cancel any sum."""
    return (n * fmt.largest_units).bit_length() + 1


def key_threshold_limit(n: int, fmt: Format) -> int:
    return (1 << key_threshold_bits(n, fmt) - 1) - 1
