"""The parameters of a core, and the widths and cycle counts that follow from them."""

import math
import zlib
from abc import ABC, abstractmethod
from dataclasses import dataclass
from numbers import Integral
from typing import Any, ClassVar

from assocore.base.errors import AssocoreError, check_choice, check_range
from assocore.quant import Format
from assocore.quant.packing import word_count
from assocore.spec.faults import GAIN_BITS, GAIN_SHIFT, Store
from assocore.spec.kinds import KINDS, Kind
from assocore.spec.layout import TILE, StoreLayout, ceil_div, log2
from assocore.spec.limits import DEFAULT_FAULT_SLOTS, MAX_FAULT_SLOTS, MAX_LANES, check_neurons
from assocore.spec.model import (
    BamModel,
    HopfieldModel,
    Model,
    ProductModel,
    check_model,
    threshold_bits,
)
from assocore.spec.protection import PROTECTIONS

# Fault logic makes a lane some ten times as large.
DEFAULT_LANES, DEFAULT_LANES_WITH_FAULTS = 128, 16
_LANES = [1 << power for power in range(MAX_LANES.bit_length())]
# More than a scrubber takes for a tile, and may have to wait for a host's read, at any lanes.
_SCRUB_SLACK = 32


@dataclass(frozen=True)
class TraceField:
    """``count`` values of ``bits`` each on the trace port, the first in the lowest bits."""

    name: str
    bits: int
    count: int = 1
    signed: bool = False

    @property
    def width(self) -> int:
        return self.bits * self.count


_TRACE_PLACE = (TraceField("layer", 2), TraceField("neuron", 13))


@dataclass(frozen=True, kw_only=True)
class CoreConfig(ABC):
    """What every core has. It reads ``lanes`` weights a cycle, as ``outs`` rows of ``ins``.

    ``faults`` adds the fault multiplexers, with room for ``fault_slots`` explicit sites.
    """

    kind: ClassVar[str]

    n: int
    p: int
    format: Format
    lanes: int = 16
    faults: bool = False
    fault_slots: int = DEFAULT_FAULT_SLOTS
    trace: bool = False
    protection: str = "none"

    def __post_init__(self) -> None:
        object.__setattr__(self, "format", Format.of(self.format))
        check_neurons(self.n)
        check_neurons(self.p)
        if not isinstance(self.lanes, Integral) or self.lanes not in _LANES:
            raise AssocoreError(
                f"lanes must be a power of two from 1 to {MAX_LANES}, not {self.lanes!r}"
            )
        check_range("the number of fault sites in hardware", self.fault_slots, 1, MAX_FAULT_SLOTS)
        check_choice("the protection", self.protection, PROTECTIONS)

    @classmethod
    @abstractmethod
    def settings_for(cls, model: Any) -> dict[str, Any]:
        """The kind's own fields for that model."""

    @staticmethod
    def useful_lanes(n: int, p: int) -> int:
        """By default a core has about this many lanes, within limits."""
        return min(n, p)

    @property
    def memory(self) -> Kind:
        """The description of its kind."""
        return KINDS[self.kind]

    @property
    def slots(self) -> int:
        """The room for explicit sites that is built: none without fault logic."""
        return self.fault_slots if self.faults else 0

    @property
    def gain_shift(self) -> int:
        """With fault logic, sums count in sixteenths of the format's unit."""
        return GAIN_SHIFT if self.faults else 0

    @property
    def protected(self) -> bool:
        return self.protection != "none"

    @property
    def check_cycles(self) -> int:
        """What checking the weights adds to each pass over them."""
        return self.stores[Store.WEIGHTS].code.latency

    @property
    def scrub_period(self) -> int:
        """The most cycles between two visits of the scrubber to a word, however busy the core is.

        At worst its read of each tile, and its repair of each, waits for a whole pass of a recall.
        """
        accesses = max(s.tiles * (1 + (s.code.kind == "secded")) for s in self.stores.values())
        return accesses * (self._longest_pass + _SCRUB_SLACK)

    @property
    def ins(self) -> int:
        return max(self.lanes // TILE, min(self.lanes, TILE))

    @property
    def outs(self) -> int:
        return self.lanes // self.ins

    def size(self, layer: str) -> int:
        return self.n if layer == "x" else self.p

    def state_words(self, layer: str) -> int:
        return word_count(self.size(layer))

    @property
    def result_layers(self) -> str:
        """Those whose states a result frame has."""
        return self.memory.layers

    @property
    def result_words(self) -> int:
        """The length of a result frame: states, the cycle count and the status word."""
        return sum(map(self.state_words, self.result_layers)) + 2

    @property
    def gain_bound(self) -> int:
        """The most that a weight is multiplied by."""
        return 1 << (GAIN_BITS - 1) if self.faults else 1

    @property
    def fingerprint(self) -> int:
        """A 32-bit digest of all that a model must match. The lanes and options are not in it."""
        stores = [(int(s.store), s.rows, s.columns, s.bits) for s in self.stores.values()]
        baked = (*self._baked(), self.protection) if self.protected else self._baked()
        return zlib.crc32(repr((self.kind, str(self.format), stores, baked)).encode())

    @property
    @abstractmethod
    def stores(self) -> dict[Store, StoreLayout]: ...

    @property
    @abstractmethod
    def sum_bits(self) -> int:
        """A signed width that no sum overflows, whatever the stores hold."""

    @property
    @abstractmethod
    def trace_fields(self) -> tuple[TraceField, ...]:
        """The trace port, after its valid bit."""

    @property
    def hidden_trace(self) -> tuple[int, tuple[str, ...]]:
        """The units that the trace shows before each layer, and the fields that they fill."""
        return 0, ()

    @property
    @abstractmethod
    def update_bits(self) -> int:
        """The states that the engine writes at once."""

    @abstractmethod
    def cycles(self, half_steps: int, start: str = "x") -> int:
        """The clock cycles that the core counts for a recall from layer ``start``."""

    @abstractmethod
    def describe(self) -> str: ...

    @property
    @abstractmethod
    def _longest_pass(self) -> int:
        """The most cycles in a row in which a recall reads a store."""

    def _baked(self) -> tuple[Any, ...]:
        return ()

    def _layout(self, store: Store, *shape: int, transposable: bool = False) -> StoreLayout:
        rows, columns, bits, high, wide = shape
        return StoreLayout(
            store, rows, columns, bits, high, wide, transposable, protection=self.protection
        )

    def _described(self, text: str) -> str:
        return f"{text}, under {self.protection}" if self.protected else text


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
        return (*_TRACE_PLACE, sums, TraceField("states", 1, self.outs))

    def groups(self, target: str) -> tuple[int, int]:
        """For a half-step into ``target``: its groups of neurons, and the reads for each group."""
        fan_in = self.p if target == "x" else self.n
        return ceil_div(self.size(target), self.outs), ceil_div(fan_in, self.ins)

    def half_step_cycles(self, target: str) -> int:
        """One cycle a read, and then the pipeline drains."""
        groups, reads = self.groups(target)
        # Transposing takes a cycle, which the fault logic's five hide.
        extra = 5 if self.faults else int(self.memory.bidirectional)
        return groups * reads + 10 + log2(self.ins) + extra + self.check_cycles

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
        object.__setattr__(self, "exponent_format", Format.of(self.exponent_format))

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
            *_TRACE_PLACE,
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
        extra = (5 if self.faults else 0) + self.check_cycles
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
        return str(self.exponent_format), self.phase_bits, self.cosine


CONFIGS: dict[str, type[CoreConfig]] = {
    "bam": BamConfig,
    "hopfield": HopfieldConfig,
    "product": ProductConfig,
}


def core_config(
    model: Model,
    lanes: int | None = None,
    *,
    faults: bool = False,
    fault_slots: int | None = None,
    trace: bool = False,
) -> CoreConfig:
    """The core that runs ``model``. By default a small memory gets fewer lanes than a large one.

    A number of ``fault_slots`` implies ``faults``.
    """
    check_model(model)
    core, faults = CONFIGS[model.kind], faults or fault_slots is not None
    if lanes is None:
        span = core.useful_lanes(model.n, model.p)
        most = DEFAULT_LANES_WITH_FAULTS if faults else DEFAULT_LANES
        lanes = min(max(1 << (span - 1).bit_length(), TILE * TILE), most)
    return core(
        n=model.n,
        p=model.p,
        format=model.format,
        lanes=lanes,
        faults=faults,
        fault_slots=DEFAULT_FAULT_SLOTS if fault_slots is None else fault_slots,
        trace=trace,
        protection=model.protection,
        **core.settings_for(model),
    )
