"""Decoding weights, and exact dot products."""

from collections.abc import Callable
from typing import Any

from amaranth import Cat, Const, Module, Mux, Shape, Signal, signed, unsigned
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from assocore.hdl.pipeline import delay, register, split, wire
from assocore.quant import Format
from assocore.quant.tiles import TILE
from assocore.spec.faults import GAIN_BITS
from assocore.spec.layout import ceil_div, log2

# The bits that one look-up table counts, and for each bit of their count that table's contents.
_COUNTED = 4
_COUNT_TABLES = [
    sum((index.bit_count() >> bit & 1) << index for index in range(1 << _COUNTED))
    for bit in range(_COUNTED.bit_length())
]


class DotProducts(wiring.Component):
    """``rows`` sums of ``terms`` weights each, in the format's unit, ``latency`` cycles later.

    Term t of every row is left out unless ``enable[t]``, is negated if ``negate[t]``, and is
    multiplied by ``factors[t]`` if there is a ``factor_bound`` and by its own gain if there are
    ``gains``. A term that is left out adds 0 even if its inputs are unknown (X). Sums are exact,
    or modulo ``2 ** wrap_bits``. A new set can start every cycle.

    If the format has ``shifts``, each row takes one for every four terms. Binary has no code for
    zero, so a weight of it that must add nothing is ``masked``.
    """

    codes: list[list[Signal]]
    shifts: list[list[Signal]]
    masked: list[list[Signal]]
    gains: list[list[Signal]]
    factors: list[Signal]
    enable: Signal
    negate: Signal
    sums: list[Signal]

    def __init__(
        self,
        fmt: Format,
        rows: int,
        terms: int,
        *,
        gains: bool = False,
        factor_bound: int = 0,
        wrap_bits: int = 0,
    ) -> None:
        self._format, self._gains, self._factors = fmt, gains, bool(factor_bound)
        self._wrap_bits = wrap_bits
        gain_bound = 1 << (GAIN_BITS - 1) if gains else 1
        self._term_bound = fmt.element.largest_units * max(factor_bound, 1) * gain_bound
        self._term_latency = 2 + (gains or self._factors)
        self.latency = self._term_latency + log2(terms) + bool(fmt.shift_bits)
        ports = {
            "codes": In(fmt.bits).array(rows, terms),
            "enable": In(terms),
            "negate": In(terms),
            "sums": Out(self._shifted_shape(terms)).array(rows),
        }
        if fmt.shift_bits:
            ports["shifts"] = In(fmt.shift_bits).array(rows, ceil_div(terms, TILE))
        if not fmt.has_zero:
            ports["masked"] = In(1).array(rows, terms)
        if gains:
            ports["gains"] = In(signed(GAIN_BITS)).array(rows, terms)
        if factor_bound:
            ports["factors"] = In(signed(factor_bound.bit_length() + 1)).array(terms)
        super().__init__(ports)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        plain = not (self._format.has_zero or self._gains or self._factors)
        summed = self._counted if plain and len(self.enable) >= _COUNTED else self._summed
        for row, total in enumerate(self.sums):
            m.d.comb += total.eq(summed(m, row))
        return m

    def _summed(self, m: Module, row: int) -> Signal:
        terms = [self._term(m, row, term) for term in range(len(self.enable))]
        if not self._format.shift_bits:
            return _add_up(m, terms, 1, self._shape, f"sum{row}")
        size, tiles = min(len(terms), TILE), []
        for tile, shift in enumerate(self.shifts[row]):
            name, own = f"{row}_{tile}", slice(tile * size, (tile + 1) * size)
            part = _add_up(m, terms[own], 1, self._shape, f"part{name}")
            # A tile past the edge of the matrix was never written, so its shift is unknown.
            known = Mux(self.enable[own].any(), shift, 0)
            by = delay(m, known, self._term_latency + log2(size), f"shift{name}")
            tiles.append(register(m, part << by, f"shifted{name}", self._shifted_shape(size)))
        return _add_up(m, tiles, size, self._shifted_shape, f"sum{row}")

    def _counted(self, m: Module, row: int) -> Signal:
        """A sum of +1 and -1 is the number of its terms, less twice that of the negative ones."""
        terms = len(self.enable)
        absent = wire(m, ~self.enable | Cat(self.masked[row]), f"absent{row}")
        negative = (Cat(self.codes[row]) ^ self.negate) & ~absent
        # The absent are counted and not the present, so that synthesis drops a count of nothing.
        present = register(m, terms - _count(m, absent, f"absent{row}"), f"present{row}")
        negatives = delay(m, _count(m, negative, f"negative{row}"), 1, f"negatives{row}")
        return register(m, present - negatives.shift_left(1), f"sum{row}", self._shape(terms))

    def _shape(self, terms: int) -> Shape:
        exact = (terms * self._term_bound).bit_length() + 1
        return signed(min(exact, self._wrap_bits or exact))

    def _shifted_shape(self, terms: int) -> Shape:
        return self._shape(terms << self._format.largest_shift)

    def _term(self, m: Module, row: int, term: int) -> Signal:
        name, enable = f"{row}_{term}", self.enable[term]
        code: Any = self.codes[row][term]
        if not self._format.has_zero:
            # With a bit for its magnitude, it is a code of e1m0.
            code = Cat(~self.masked[row][term], code)
        code = wire(m, Mux(enable, Cat(code[:-1], code[-1] ^ self.negate[term]), 0), f"code{name}")
        mantissa, exponent = (
            code[: self._format.mantissa_bits],
            code[self._format.mantissa_bits : -1],
        )
        # A subnormal is doubled here and every value halved below, which saves subtracting 1 from
        # each normal exponent.
        size = Mux(exponent.any(), Cat(mantissa, Const(1)), Cat(Const(0), mantissa))
        size = wire(m, size, f"size{name}")
        if self._gains or self._factors:
            value = self._product(m, size, code[-1], self._factor(m, row, term), name)
        else:
            value = register(m, Mux(code[-1], -size, size), f"significand{name}")
        shift = delay(m, exponent, 1 + (self._gains or self._factors), f"exponent{name}")
        return register(m, (value << shift).shift_right(1), f"term{name}", self._shape(1))

    def _factor(self, m: Module, row: int, term: int) -> Any:
        if not self._factors:
            return self.gains[row][term]
        factor = Mux(self.enable[term], self.factors[term], 0)
        if self._gains:
            return wire(m, factor * self.gains[row][term], f"gained{row}_{term}")
        return wire(m, factor, f"enabled{row}_{term}")

    def _product(self, m: Module, size: Any, negative: Any, factor: Any, name: str) -> Any:
        """The signed product, two cycles later, by shifts and adds.

        A `*` would become a multiplier block, which for so few bits is slower and further away.
        """
        factor = register(m, Mux(negative, -factor, factor), f"factor{name}")
        rows = [Mux(bit, factor, 0) for bit in register(m, size, f"significand{name}")]
        pairs = [
            register(m, rows[at] + rows[at + 1].shift_left(1), f"pair{name}_{at}")
            if at + 1 < len(rows)
            else register(m, rows[at], f"pair{name}_{at}")
            for at in range(0, len(rows), 2)
        ]
        total: Any = pairs.pop()
        for lower in reversed(pairs):
            total = Cat(lower[:2], total + lower.shift_right(2)).as_signed()
        return wire(m, total, f"product{name}")


def _add_up(
    m: Module, level: list[Signal], covered: int, shape: Callable[[int], Shape], name: str
) -> Signal:
    """A tree of adders, a level a cycle, over sums of ``covered`` terms each."""
    while len(level) > 1:
        covered *= 2
        level = [
            register(m, left + right, f"{name}_{covered}_{at}", shape(covered))
            for at, (left, right) in enumerate(zip(level[::2], level[1::2], strict=True))
        ]
    return level[0]


def _count(m: Module, flags: Any, name: str) -> Signal:
    """How many flags are set, log2 of their number of cycles later."""
    tables = [Const(table, 1 << _COUNTED) for table in _COUNT_TABLES]
    counts = [
        register(m, Cat(table.bit_select(group, 1) for table in tables), f"{name}_{_COUNTED}_{at}")
        for at, group in enumerate(split(register(m, flags, f"{name}_flags"), _COUNTED))
    ]
    return _add_up(m, counts, _COUNTED, lambda covered: unsigned(covered.bit_length()), name)
