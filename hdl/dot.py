"""Minifloat decoding and exact dot products."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Shape, Signal, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from assocore.hdl.pipeline import delay, register, wire
from assocore.quant import Format
from assocore.spec.faults import GAIN_BITS
from assocore.spec.layout import log2


class DotProducts(wiring.Component):
    """``rows`` sums of ``terms`` weights each, in the format's unit, ``latency`` cycles later.

    Term t of every row is left out unless ``enable[t]``, is negated if ``negate[t]``, and is
    multiplied by ``factors[t]`` if there is a ``factor_bound`` and by its own gain if there are
    ``gains``. A term that is left out adds 0 even if its inputs are unknown (X). Sums are exact,
    or modulo ``2 ** wrap_bits``. A new set can start every cycle.
    """

    codes: list[list[Signal]]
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
        self._term_bound = fmt.largest_units * max(factor_bound, 1) * gain_bound
        self.latency = 2 + (gains or self._factors) + log2(terms)
        ports = {
            "codes": In(fmt.bits).array(rows, terms),
            "enable": In(terms),
            "negate": In(terms),
            "sums": Out(self._shape(terms)).array(rows),
        }
        if gains:
            ports["gains"] = In(signed(GAIN_BITS)).array(rows, terms)
        if factor_bound:
            ports["factors"] = In(signed(factor_bound.bit_length() + 1)).array(terms)
        super().__init__(ports)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        for row, total in enumerate(self.sums):
            level = [self._term(m, row, term) for term in range(len(self.enable))]
            covered = 1
            while len(level) > 1:
                covered *= 2
                level = [
                    register(m, left + right, f"sum{row}_{covered}_{at}", self._shape(covered))
                    for at, (left, right) in enumerate(zip(level[::2], level[1::2], strict=True))
                ]
            m.d.comb += total.eq(level[0])
        return m

    def _shape(self, terms: int) -> Shape:
        exact = (terms * self._term_bound).bit_length() + 1
        return signed(min(exact, self._wrap_bits or exact))

    def _term(self, m: Module, row: int, term: int) -> Signal:
        name, enable = f"{row}_{term}", self.enable[term]
        code = self.codes[row][term]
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
