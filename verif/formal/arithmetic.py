"""The decoder, the adder trees and the accumulators, against arithmetic that has bits to spare."""

from typing import Any

from amaranth import Cat, Const, Mux

from assocore.hdl.dot import DotProducts
from assocore.hdl.pipeline import wire
from assocore.quant import Format
from assocore.quant.tiles import TILE
from verif.formal.prover import Bench


def units(fmt: Format, code: Any) -> Any:
    """A code's value as docs/arithmetic.md defines it, in units of the smallest subnormal."""
    if not fmt.has_zero:
        return Mux(code, -1, 1)
    mantissa, exponent = code[: fmt.mantissa_bits], code[fmt.mantissa_bits : -1]
    normal = Cat(mantissa, Const(1)) << (exponent - 1)[: fmt.exponent_bits]
    size = Mux(exponent == 0, mantissa, normal)
    return Mux(code[-1], -size, size)


def decoders(bench: Bench, exponent_bits: int) -> None:
    """Each format with that many exponent bits, for every code: plain, negated and left out."""
    for mantissa_bits in range(11):
        dot_product(bench, Format(exponent_bits, mantissa_bits), terms=1)


def dot_product(
    bench: Bench, fmt: Format, terms: int, gains: bool = False, factor_bound: int = 0
) -> None:
    """The pipeline gives the exact sum, which Amaranth's operators make as wide as it must be."""
    dot = DotProducts(fmt, 1, terms, gains=gains, factor_bound=factor_bound)
    bench.m.submodules += dot
    bench.free(dot.enable, dot.negate, *dot.codes[0])
    if fmt.shift_bits:
        bench.free(*dot.shifts[0])
    if not fmt.has_zero:
        bench.free(*dot.masked[0])
    exact: Any = 0
    for term, code in enumerate(dot.codes[0]):
        value = units(fmt, code)
        if fmt.shift_bits:
            value <<= dot.shifts[0][term // TILE]
        if not fmt.has_zero:
            value = Mux(dot.masked[0][term], 0, value)
        if gains:
            bench.free(dot.gains[0][term])
            value *= dot.gains[0][term]
        if factor_bound:
            bench.free(factor := dot.factors[term])
            bench.assume((factor >= -factor_bound) & (factor <= factor_bound))
            value *= factor
        value = wire(bench.m, value, "value")
        exact += Mux(dot.enable[term], Mux(dot.negate[term], -value, value), 0)
    largest = terms * fmt.largest_units * (64 if gains else 1) * max(factor_bound, 1)
    filled = bench.past(Const(1), dot.latency)
    bench.claims[f"{fmt} is exact"] = ~filled | (dot.sums[0] == bench.past(exact, dot.latency))
    bench.covers[f"{fmt} reaches {largest}"] = filled & (dot.sums[0] == largest)
