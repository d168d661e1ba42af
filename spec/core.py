"""What the cores of all kinds have in common: lanes, stores, options and the trace port."""

import logging
import zlib
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any, ClassVar, Self

from assocore.base.errors import AssocoreError, check_choice, check_range
from assocore.quant import Format
from assocore.quant.packing import word_count
from assocore.quant.tiles import TILE
from assocore.spec.faults import FAULT_KINDS, GAIN_BITS, GAIN_SHIFT, Store, fault_kinds_named
from assocore.spec.kinds import KINDS, Kind
from assocore.spec.layout import StoreLayout, ceil_div
from assocore.spec.limits import (
    DEFAULT_FAULT_SLOTS,
    DEFAULT_STREAM_WIDTH,
    MAX_FAULT_SLOTS,
    MAX_LANES,
    STREAM_WIDTHS,
    check_neurons,
)
from assocore.spec.protection import PROTECTIONS

log = logging.getLogger(__name__)

_LANES = [1 << power for power in range(MAX_LANES.bit_length())]
# Further lanes sum more rows. Their wider words fill a block RAM even with one bit per weight.
_MOST_INS = 512
_CHAIN_BITS, _SHARED_LEVELS = 40, 4
# More than a scrubber takes for a tile, and may have to wait for a host's read, at any lanes.
_SCRUB_SLACK = 32


def chain_sharing(bits: int, level: int) -> int:
    """How many rows' adders of so many bits share one carry chain, at that level of their trees.

    Entering and leaving a chain costs the ECP5 four LUTs. Timing analysis follows it from end to
    end, which limits its length, and the upper levels need that time for their wires. An X would
    spread along a chain, so the rows are those of one tile.
    """
    if level >= _SHARED_LEVELS:
        return 1
    return next((rows for rows in (TILE, 2) if rows * bits <= _CHAIN_BITS), 1)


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


TRACE_PLACE = (TraceField("layer", 2), TraceField("neuron", 13))


@dataclass(frozen=True, kw_only=True)
class CoreConfig(ABC):
    """What every core has. It reads ``lanes`` weights a cycle, as ``outs`` rows of ``ins``.

    ``faults`` adds the fault multiplexers, with room for ``fault_slots`` explicit sites. Only
    those of ``fault_kinds`` are built, which changes no port and no cycle count.
    With ``mask``, each word of a probe is followed by one that marks its unknown bits.
    ``stream_width`` is that of TDATA. ``mailbox`` lets a host recall through the registers.
    A ``preloaded`` core powers up with a model. ``first_release`` describes a core of release 0.1
    that a driver has found; none is built.
    """

    kind: ClassVar[str]

    n: int
    p: int
    format: Format
    lanes: int = 16
    faults: bool = False
    fault_slots: int = DEFAULT_FAULT_SLOTS
    fault_kinds: tuple[str, ...] = tuple(FAULT_KINDS)
    trace: bool = False
    protection: str = "none"
    mask: bool = False
    stream_width: int = DEFAULT_STREAM_WIDTH
    mailbox: bool = False
    preloaded: bool = False
    first_release: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "format", Format.of(self.format))
        object.__setattr__(self, "fault_kinds", fault_kinds_named(self.fault_kinds))
        check_neurons(self.n)
        check_neurons(self.p)
        if not isinstance(self.lanes, Integral) or self.lanes not in _LANES:
            raise AssocoreError(
                f"lanes must be a power of two from 1 to {MAX_LANES}, not {self.lanes!r}"
            )
        if not isinstance(self.stream_width, Integral) or self.stream_width not in STREAM_WIDTHS:
            raise AssocoreError(
                f"the stream width must be a power of two from {STREAM_WIDTHS[0]} to "
                f"{STREAM_WIDTHS[-1]} bits, not {self.stream_width!r}"
            )
        check_range("the number of fault sites in hardware", self.fault_slots, 1, MAX_FAULT_SLOTS)
        check_choice("the protection", self.protection, PROTECTIONS)
        if self.mask and not self.memory.unknown_bits:
            raise AssocoreError(f"a {self.memory.title} takes no unknown bits, and so no mask")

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
    def site_slots(self) -> int:
        """The room for explicit sites that is built: none without fault logic."""
        return self.fault_slots if self.faults else 0

    @property
    def omitted_faults(self) -> list[str]:
        """The kinds that its fault logic, if it has any, leaves out."""
        return [kind for kind in FAULT_KINDS if self.faults and kind not in self.fault_kinds]

    @property
    def noise(self) -> bool:
        """Whether weights are multiplied by gains."""
        return self.faults and "noise" in self.fault_kinds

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
    def dot_cycles(self) -> int:
        """What shifting the tiles' sums adds to each pass."""
        return int(self.format.shift_bits > 0)

    @property
    def scrub_period(self) -> int:
        """The most cycles between two visits of the scrubber to a word, however busy the core is.

        At worst its read of each tile, and its repair of each, waits for a whole pass of a recall.
        """
        accesses = max(s.tiles * (1 + (s.code.kind == "secded")) for s in self.stores.values())
        return accesses * (self._longest_pass + _SCRUB_SLACK)

    @property
    def ins(self) -> int:
        return min(max(self.lanes // TILE, min(self.lanes, TILE)), _MOST_INS)

    @property
    def outs(self) -> int:
        return self.lanes // self.ins

    def warn_of_idle_lanes(self) -> None:
        """Say so if a narrower core recalls in as few cycles. Two half-steps go both ways."""
        cycles = {lanes: replace(self, lanes=lanes).cycles(2) for lanes in _LANES}
        best = min(_LANES[: _LANES.index(self.lanes) + 1], key=cycles.__getitem__)
        if best < self.lanes:
            text = "%d lanes only add area: this memory recalls in as few cycles with %d"
            log.warning(text, self.lanes, best)

    def size(self, layer: str) -> int:
        return self.n if layer == "x" else self.p

    def state_words(self, layer: str) -> int:
        return word_count(self.size(layer))

    def probe_words(self, layer: str) -> int:
        """The length of a probe's frame."""
        return self.state_words(layer) * (2 if self.mask else 1)

    @property
    def result_layers(self) -> str:
        """Those whose states a result frame has."""
        return self.memory.layers

    @property
    def match_words(self) -> int:
        """Those of the winning row and its score, if the core has keys."""
        return 0

    @property
    def result_words(self) -> int:
        """The length of a result frame: states, any match, the cycle count and the status word."""
        return sum(map(self.state_words, self.result_layers)) + self.match_words + 2

    def result_length(self, y_only: bool) -> int:
        """The words of a result under that setting of CONTROL.y_only."""
        left_out = self.state_words("x") if y_only and self.memory.bidirectional else 0
        return self.result_words - left_out

    def stream_cycles(self, words: int) -> int:
        """The least cycles in which so many words pass a stream. The framing takes one a cycle."""
        return words * max(32 // self.stream_width, 1)

    @property
    def beat_words(self) -> int:
        """The words that move together on a stream."""
        return max(self.stream_width // 32, 1)

    def start_interval(self, half_steps: int = 1, start: str = "x") -> int:
        """The fewest cycles from the start of such a recall to that of the next.

        A one-pass core starts while earlier recalls are still in its pipeline. It leaves a cycle
        free if it has scrubbers, or if two stages share its trace port.
        """
        if self.memory.recurrent:
            return self.cycles(half_steps, start)
        rests = self.protected or (self.trace and self.memory.hidden_units)
        return max(self._longest_pass + rests, self.result_words)

    @property
    def buffers(self) -> int:
        """The probes that it holds at once. A one-pass core has enough never to wait for one."""
        if self.memory.recurrent:
            return 2
        words = self.probe_words("x")
        trip = words + self.cycles(1) + self.result_words + 1
        return 1 << (ceil_div(trip, max(self.start_interval(), words)) - 1).bit_length()

    @property
    def model_words(self) -> int:
        """The words that DATA takes for all the stores."""
        return sum(store.tiles * store.tile_words for store in self.stores.values())

    @property
    def first_min_score(self) -> int | None:
        """The rejection threshold after a reset, if the core has one."""
        return None

    def starting_with(self, min_score: int | None) -> Self:
        """The preloaded core, with that as its ``first_min_score`` if it has one."""
        return replace(self, preloaded=True)

    @property
    def gain_bound(self) -> int:
        """The most that a weight is multiplied by."""
        return 1 << (GAIN_BITS - 1) if self.faults else 1

    @property
    def fingerprint(self) -> int:
        """A 32-bit digest of all that a model must match. The lanes and options are not in it."""
        stores = [(int(s.store), s.rows, s.columns, s.bits) for s in self.stores.values()]
        baked = (*self._baked(), self.protection) if self.protected else self._baked()
        return zlib.crc32(repr((self.kind, str(self.format.unrestricted), stores, baked)).encode())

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
            store,
            rows,
            columns,
            bits,
            high,
            wide,
            transposable,
            protection=self.protection,
            shift_bits=self.format.shift_bits if store == Store.WEIGHTS else 0,
        )

    def _described(self, text: str) -> str:
        return f"{text}, under {self.protection}" if self.protected else text
