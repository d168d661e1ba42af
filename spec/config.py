"""The parameters of each kind's core, and the widths and cycle counts that follow from them."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, ClassVar

from assocore.base.errors import AssocoreError
from assocore.quant import Format
from assocore.quant.tiles import TILE
from assocore.spec.core import TRACE_PLACE, CoreConfig, TraceField
from assocore.spec.faults import Store, fault_kinds_named
from assocore.spec.layout import StoreLayout, ceil_div, log2
from assocore.spec.limits import DEFAULT_FAULT_SLOTS
from assocore.spec.model import (
    BamModel,
    HopfieldModel,
    Model,
    ProductModel,
    as_exponent_format,
    check_model,
    threshold_bits,
)
from assocore.spec.nearest_config import NearestConfig

# Fault logic makes a lane some ten times as large.
DEFAULT_LANES, DEFAULT_LANES_WITH_FAULTS = 128, 16


@dataclass(frozen=True, kw_only=True)
class RecurrentConfig(CoreConfig):
    """A core that takes signs of sums until they settle. With two layers it reads W both ways."""

    thresholds: bool = False

    @classmethod
    def settings_for(cls, model: BamModel | HopfieldModel) -> dict[str, Any]:
        return {"thresholds": model.y_thresholds is not None}

    @property
    def update_bits(self) -> int:
        return self.outs

    @property
    def stores(self) -> dict[Store, StoreLayout]:
        shape = (self.p, self.n, self.format.bits, self.outs, self.ins)
        layouts = [self._layout(Store.WEIGHTS, *shape, transposable=self.memory.bidirectional)]
        if self.thresholds:
            shape = (
                len(self.memory.layers),
                max(self.n, self.p),
                self.threshold_bits,
                1,
                self.outs,
            )
            layouts.append(self._layout(Store.THRESHOLDS, *shape))
        return {layout.store: layout for layout in layouts}

    @property
    def threshold_bits(self) -> int:
        return threshold_bits(self.n, self.p, self.format)

    @property
    def sum_bits(self) -> int:
        bound = max(self.n, self.p) * self.format.largest_units * self.gain_bound
        if self.thresholds:
            bound += 1 << (self.threshold_bits - 1 + self.gain_shift)
        return bound.bit_length() + 1

    @property
    def trace_fields(self) -> tuple[TraceField, ...]:
        sums = TraceField("sums", self.sum_bits, self.outs, signed=True)
        return (*TRACE_PLACE, sums, TraceField("states", 1, self.outs))

    def groups(self, target: str) -> tuple[int, int]:
        """For a half-step into ``target``: its groups of neurons, and the reads for each group."""
        fan_in = self.p if target == "x" else self.n
        return ceil_div(self.size(target), self.outs), ceil_div(fan_in, self.ins)

    def half_step_cycles(self, target: str) -> int:
        """One cycle a read, and then the pipeline drains."""
        groups, reads = self.groups(target)
        # Transposing takes a cycle, which the fault logic's five hide.
        extra = 5 if self.faults else int(self.memory.bidirectional)
        return groups * reads + 10 + log2(self.ins) + extra + self.check_cycles + self.dot_cycles

    @property
    def _longest_pass(self) -> int:
        return max(math.prod(self.groups(layer)) for layer in self.memory.layers)

    def cycles(self, half_steps: int, start: str = "x") -> int:
        away, back = (self.half_step_cycles(layer) for layer in ("yx" if start == "x" else "xy"))
        return 1 + (half_steps + 1) // 2 * away + half_steps // 2 * back

    def describe(self) -> str:
        thresholds = " with thresholds" if self.thresholds else ""
        return self._described(f"{self.n} x {self.p} {self.format} {self.memory.title}{thresholds}")


@dataclass(frozen=True, kw_only=True)
class BamConfig(RecurrentConfig):
    """A BAM core.

    >>> core = BamConfig(n=512, p=512, format=Format.parse("e4m1"), lanes=128)
    >>> core.half_step_cycles("y"), core.cycles(half_steps=3)
    (2064, 6193)
    """

    kind: ClassVar[str] = "bam"


@dataclass(frozen=True, kw_only=True)
class HopfieldConfig(RecurrentConfig):
    """A Hopfield core, in which ``p`` equals ``n``. Each of its steps counts as a half-step.

    >>> HopfieldConfig(n=100, p=100, format=Format.parse("e2m1"), lanes=128).cycles(half_steps=3)
    346
    """

    kind: ClassVar[str] = "hopfield"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.n != self.p:
            raise AssocoreError(f"a Hopfield core is square, not {self.n} x {self.p}")


@dataclass(frozen=True, kw_only=True)
class ProductConfig(CoreConfig):
    """A product-unit core. Each of its two stores has ``lanes`` lanes; the cosines are in ROM."""

    kind: ClassVar[str] = "product"

    hidden: int
    exponent_format: Format
    phase_bits: int
    cosine: tuple[int, ...]

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "exponent_format", as_exponent_format(self.exponent_format))

    @classmethod
    def settings_for(cls, model: ProductModel) -> dict[str, Any]:
        shared = {
            name: getattr(model, name) for name in ("hidden", "exponent_format", "phase_bits")
        }
        return shared | {"cosine": tuple(model.cosine.tolist())}

    @staticmethod
    def useful_lanes(n: int, p: int) -> int:
        return max(n, p)

    @property
    def update_bits(self) -> int:
        return self.ins

    @property
    def hidden_trace(self) -> tuple[int, tuple[str, ...]]:
        return self.hidden, ("phases", "activations")

    @property
    def stores(self) -> dict[Store, StoreLayout]:
        return {
            store: self._layout(store, self.hidden, columns, fmt.bits, self.outs, self.ins)
            for store, columns, fmt in (
                (Store.WEIGHTS, self.p, self.format),
                (Store.EXPONENTS, self.n, self.exponent_format),
            )
        }

    @property
    def table_bits(self) -> int:
        return log2(len(self.cosine))

    @property
    def activation_bound(self) -> int:
        return max(1, *map(abs, self.cosine))

    @property
    def sum_bits(self) -> int:
        term = self.format.largest_units * self.activation_bound * self.gain_bound
        return (self.hidden * term).bit_length() + 1

    @property
    def trace_fields(self) -> tuple[TraceField, ...]:
        activation_bits = self.activation_bound.bit_length() + 1
        return (
            *TRACE_PLACE,
            TraceField("phases", self.table_bits, self.outs),
            TraceField("activations", activation_bits, self.outs, signed=True),
            TraceField("sums", self.sum_bits, self.ins, signed=True),
            TraceField("states", 1, self.ins),
        )

    @property
    def groups(self) -> tuple[int, int]:
        """The groups of hidden units, and the cycles that each takes in either stage."""
        return ceil_div(self.hidden, self.outs), ceil_div(max(self.n, self.p), self.ins)

    @property
    def sums_in_registers(self) -> bool:
        """Whether the running output sums are few enough to circulate in registers, not in RAM."""
        return self.groups[1] <= 4

    def cycles(self, half_steps: int = 1, start: str = "x") -> int:
        groups, reads = self.groups
        extra = (5 if self.faults else 0) + self.check_cycles + self.dot_cycles
        return (groups + 1) * reads + 14 + log2(self.lanes) + extra

    @property
    def _longest_pass(self) -> int:
        return math.prod(self.groups)

    def describe(self) -> str:
        return self._described(
            f"{self.n} x {self.hidden} x {self.p} product-unit memory "
            f"({self.exponent_format} exponents, {self.format} weights)"
        )

    def _baked(self) -> tuple[Any, ...]:
        return str(self.exponent_format.unrestricted), self.phase_bits, self.cosine


CONFIGS: dict[str, type[CoreConfig]] = {
    "bam": BamConfig,
    "hopfield": HopfieldConfig,
    "product": ProductConfig,
    "nearest": NearestConfig,
}


def core_config(
    model: Model,
    lanes: int | None = None,
    *,
    faults: bool = False,
    fault_slots: int | None = None,
    fault_kinds: str | Iterable[str] | None = None,
    **options: Any,
) -> CoreConfig:
    """The core that runs ``model``. By default a small memory gets fewer lanes than a large one.

    Either of ``fault_slots`` and ``fault_kinds`` implies ``faults``. ``options`` are the other
    fields of ``spec.build.Build``.
    """
    check_model(model)
    core, faults = CONFIGS[model.kind], faults or fault_slots is not None or fault_kinds is not None
    if lanes is None:
        span = core.useful_lanes(model.n, model.p)
        most = DEFAULT_LANES_WITH_FAULTS if faults else DEFAULT_LANES
        lanes = min(max(1 << (span - 1).bit_length(), TILE * TILE), most)
    return core(
        n=model.n,
        format=model.format,
        lanes=lanes,
        faults=faults,
        fault_slots=DEFAULT_FAULT_SLOTS if fault_slots is None else fault_slots,
        fault_kinds=fault_kinds_named("all" if fault_kinds is None else fault_kinds),
        protection=model.protection,
        **{"p": model.p, **core.settings_for(model)},
        **options,
    )
