"""The parameters of a best-match core, and the widths and cycle counts that follow from them."""

import math
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

from assocore.base.errors import check_range
from assocore.quant.packing import word_count
from assocore.spec.core import TRACE_PLACE, CoreConfig, TraceField
from assocore.spec.faults import GAIN_BITS, GAIN_SHIFT, Store
from assocore.spec.layout import StoreLayout, ceil_div, log2
from assocore.spec.limits import MAX_SLOTS
from assocore.spec.nearest import NearestModel, key_threshold_bits

# More than any score.
REJECT_ALL = (1 << 63) - 1


@dataclass(frozen=True, kw_only=True)
class NearestConfig(CoreConfig):
    """A best-match core with room for ``keys`` keys.

    An answer has ``p`` bits: a state of y, or if the core is ``labelled`` the index of a label.
    ``min_score`` is the rejection threshold after a reset; None accepts any score.

    >>> core = NearestConfig(n=512, p=10, labelled=True, keys=1024, format="binary", lanes=128)
    >>> core.cycles(), sum(store.stored_bits for store in core.stores.values())
    (4119, 535552)
    """

    kind: ClassVar[str] = "nearest"

    keys: int
    labelled: bool = False
    thresholds: bool = False
    min_score: int | None = REJECT_ALL

    def __post_init__(self) -> None:
        super().__post_init__()
        check_range("the number of slots", self.keys, 1, MAX_SLOTS)

    @classmethod
    def settings_for(cls, model: NearestModel) -> dict[str, Any]:
        return {
            "p": model.label_bits or model.p,
            "keys": model.slots,
            "labelled": model.label_names is not None,
            "thresholds": model.key_thresholds is not None,
        }

    @staticmethod
    def useful_lanes(n: int, p: int) -> int:
        return n

    @property
    def update_bits(self) -> int:
        return 32

    @property
    def threshold_bits(self) -> int:
        return key_threshold_bits(self.n, self.format) if self.thresholds else 0

    @property
    def stores(self) -> dict[Store, StoreLayout]:
        shapes = {
            Store.WEIGHTS: (self.keys, self.n, self.format.bits, self.outs, self.ins),
            Store.THRESHOLDS: (1, self.keys, 1 + self.threshold_bits, 1, self.outs),
            Store.ANSWERS: (self.state_words("y"), self.keys, min(self.p, 32), 1, 1),
        }
        return {store: self._layout(store, *shape) for store, shape in shapes.items()}

    @property
    def sum_bits(self) -> int:
        return self._sum_bits(self.gain_bound, self.gain_shift)

    @property
    def score_words(self) -> int:
        """Those of a score in a result, with or without fault logic."""
        return word_count(self._sum_bits(1 << GAIN_BITS - 1, GAIN_SHIFT) - GAIN_SHIFT)

    @property
    def match_words(self) -> int:
        return 1 + self.score_words

    @property
    def first_min_score(self) -> int | None:
        return self.min_score

    def starting_with(self, min_score: int | None) -> Self:
        return replace(self, preloaded=True, min_score=min_score)

    @property
    def hidden_trace(self) -> tuple[int, tuple[str, ...]]:
        return self.keys, ("sums",)

    @property
    def trace_fields(self) -> tuple[TraceField, ...]:
        return (*TRACE_PLACE, TraceField("sums", self.sum_bits, self.outs, signed=True))

    @property
    def groups(self) -> tuple[int, int]:
        """The groups of keys, and the reads for each group."""
        return ceil_div(self.keys, self.outs), ceil_div(self.n, self.ins)

    def cycles(self, half_steps: int = 1, start: str = "x") -> int:
        """One cycle a read of the keys, one a word of the answer, and the pipeline's length."""
        checks = self.check_cycles + self.stores[Store.ANSWERS].code.latency
        pipeline = 15 + log2(self.lanes) + self.dot_cycles + checks + (9 if self.faults else 0)
        return math.prod(self.groups) + self.state_words("y") + pipeline

    @property
    def _longest_pass(self) -> int:
        return max(math.prod(self.groups), self.state_words("y"))

    def describe(self) -> str:
        answers = "labels" if self.labelled else f"answers of {self.p} bits"
        return self._described(
            f"{self.memory.title} of {self.keys} {self.format} keys of {self.n} inputs "
            f"with {'thresholds and ' if self.thresholds else ''}{answers}"
        )

    def _baked(self) -> tuple[Any, ...]:
        return self.p, self.labelled

    def _sum_bits(self, gain: int, shift: int) -> int:
        bound = self.n * self.format.largest_units * gain
        if self.thresholds:
            bound += 1 << (self.threshold_bits - 1 + shift)
        return bound.bit_length() + 1
