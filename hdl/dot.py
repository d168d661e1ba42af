"""Exact dot products of weights with states."""

from functools import partial
from typing import Any

from amaranth import Cat, Module, Mux, Shape, Signal, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from assocore.hdl.adders import Term, add_up, count, flip_top
from assocore.hdl.decoder import Decoder
from assocore.hdl.pipeline import delay, register, wire
from assocore.quant import Format
from assocore.quant.tiles import TILE
from assocore.spec.faults import GAIN_BITS, GAIN_SHIFT
from assocore.spec.layout import ceil_div, log2


class DotProducts(wiring.Component):
    """``rows`` sums of ``terms`` weights each, in the format's unit, ``latency`` cycles later.

    Term t of every row is left out unless ``enable[t]``, is negated if ``negate[t]``, and is
    multiplied by ``factors[t]`` if there is a ``factor_bound`` and by its own gain if there are
    ``gains``. A term that is left out adds 0 even if its inputs are unknown (X). Sums are exact,
    or modulo ``2 ** wrap_bits``. A new set can start every cycle.

    Without ``noise`` a gain is 0 or 16, which needs no multiplier.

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
        noise: bool = True,
        factor_bound: int = 0,
        wrap_bits: int = 0,
    ) -> None:
        self._format, self._gains, self._factors = fmt, gains, bool(factor_bound)
        self._wrap_bits, self._noise = wrap_bits, gains and noise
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
        sums = self._counted(m) if plain and len(self.enable) >= TILE else self._summed(m)
        m.d.comb += [port.eq(total) for port, total in zip(self.sums, sums, strict=True)]
        return m

    def _summed(self, m: Module) -> list[Any]:
        terms = len(self.enable)
        size = min(terms, TILE) if self._format.shift_bits else terms
        rows = [
            [self._term(m, row, term, closing=(term + 1) % size == 0) for term in range(terms)]
            for row in range(len(self.sums))
        ]
        if self._format.shift_bits:
            tiles = [self._shifted(m, rows, tile, size) for tile in range(terms // size)]
            rows = [list(row) for row in zip(*tiles, strict=True)]
        # If the sums wrap below the top bit, the offsets add up to nothing.
        bits = len(rows[0][0].value) + log2(len(rows[0]))
        flip = partial(flip_top, bits=bits)
        if len(rows[0]) == 1:
            return [flip(term.value) for (term,) in rows]
        last = flip if bits == len(self.sums[0]) else None
        return [term.value for term in add_up(m, rows, "sum", most_bits=self._wrap_bits, last=last)]

    def _shifted(self, m: Module, rows: list[list[Term]], tile: int, size: int) -> list[Term]:
        """Each row's sum over one tile, shifted."""
        own, shifted = slice(tile * size, (tile + 1) * size), []
        for row, part in enumerate(add_up(m, [terms[own] for terms in rows], f"tile{tile}_sum")):
            # A tile past the edge of the matrix was never written, so its shift is unknown.
            known = Mux(self.enable[own].any(), self.shifts[row][tile], 0)
            by = delay(m, known, self._term_latency + log2(size), f"shift{row}_{tile}")
            value = flip_top(part.value, len(part.value)).as_signed() << by
            value = flip_top(value, self._shifted_shape(size).width)
            shifted.append(Term(register(m, value, f"shifted{row}_{tile}")))
        return shifted

    def _counted(self, m: Module) -> list[Any]:
        """A sum of +1 and -1 is the number of its terms, less twice that of the negative ones."""
        masked = [wire(m, Cat(flags), f"masked{row}") for row, flags in enumerate(self.masked)]
        negative = [
            (Cat(codes) ^ self.negate) & self.enable & ~flags
            for codes, flags in zip(self.codes, masked, strict=True)
        ]
        # The absent are counted and not the present, so that synthesis drops a count of nothing.
        (left_out,) = count(m, [~self.enable], "left_out")
        zeros = count(m, [flags & self.enable for flags in masked], "zeros")
        enabled, shape = wire(m, len(self.enable) - left_out, "enabled"), self.sums[0].shape()
        return [
            register(m, enabled - zeros[row] - negatives.shift_left(1), f"sum{row}", shape)
            for row, negatives in enumerate(count(m, negative, "negatives"))
        ]

    def _shape(self, terms: int) -> Shape:
        exact = (terms * self._term_bound).bit_length() + 1
        return signed(min(exact, self._wrap_bits or exact))

    def _shifted_shape(self, terms: int) -> Shape:
        return self._shape(terms << self._format.largest_shift)

    def _term(self, m: Module, row: int, term: int, closing: bool) -> Term:
        """A term in offset binary. No adder is left for the carry of the one ``closing`` a sum."""
        name = f"{row}_{term}"
        code: Any = self.codes[row][term]
        if not self._format.has_zero:
            # With a bit for its magnitude, it is a code of e1m0.
            code = Cat(~self.masked[row][term], code)
        enable, unit_gain = self.enable[term], self._gains and not self._noise
        if unit_gain:
            enable &= self.gains[row][term][GAIN_SHIFT]
        code = Mux(enable, Cat(code[:-1], code[-1] ^ self.negate[term]), 0)
        decoder, carry = Decoder(m, self._format, code, name), None
        if self._noise and decoder.is_sparse:
            value, lacks = decoder.sparse_times(self._factor(m, row, term), exact=closing)
            carry = None if closing else register(m, lacks, f"carry{name}")
        elif self._noise or self._factors:
            value = decoder.times(self._factor(m, row, term))
        elif unit_gain:
            value = register(m, decoder.twos_complement(), f"value{name}")
        elif closing:
            value = decoder.twos_complement()
        else:
            value, lacks = decoder.ones_complement()
            carry = register(m, lacks, f"carry{name}")
        if unit_gain:
            value = value.shift_left(GAIN_SHIFT)
        return Term(register(m, flip_top(value, self._shape(1).width), f"term{name}"), carry)

    def _factor(self, m: Module, row: int, term: int) -> Any:
        if not self._factors:
            return self.gains[row][term]
        factor = Mux(self.enable[term], self.factors[term], 0)
        if self._noise:
            return wire(m, factor * self.gains[row][term], f"gained{row}_{term}")
        return wire(m, factor, f"enabled{row}_{term}")
