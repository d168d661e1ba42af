"""Pipelined trees of unsigned adders, for several rows of terms at once."""

from typing import Any, NamedTuple

from amaranth import Cat, Const, Module

from assocore.hdl.pipeline import register, split, wire
from assocore.spec.core import chain_sharing


class Term(NamedTuple):
    """Worth ``value`` plus ``carry``, a bit that an adder takes in for nothing."""

    value: Any
    carry: Any = None


def flip_top(value: Any, bits: int) -> Any:
    """From two's complement in so many ``bits`` to offset binary, or back.

    A tree's terms are in offset binary and its sums are one bit wider at each level, so the
    offsets always add up to the top bit.
    """
    return (value ^ Const(1 << bits - 1, bits))[:bits]


def add_up(
    m: Module, rows: list[list[Term]], name: str, *, most_bits: int = 0, last: Any = None
) -> list[Term]:
    """The sum of each row, a level a cycle, modulo ``2 ** most_bits`` if that is given.

    Each adder takes the carry of its left term, so that of a row's last term is left over.
    ``last`` is a function that the sums go through on their way into the last register.
    """
    level, height = list(zip(*rows, strict=True)), 0
    while len(level) > 1:
        finish, first = last if len(level) == 2 else None, level[0][0]
        # Yosys cuts a chain wherever both operands have the same constant.
        sharing = 1 if first.carry is None else chain_sharing(len(first.value) + 1, height)
        height += 1
        level = [
            tuple(_add(m, left, right, f"{name}{len(level)}_{at}", sharing, most_bits, finish))
            for at, (left, right) in enumerate(zip(level[::2], level[1::2], strict=True))
        ]
    return list(level[0])


def count(m: Module, rows: list[Any], name: str) -> list[Any]:
    """How many flags are set in each row of four or more, 1 + log2 of their number cycles later."""
    fours = []
    for row, flags in enumerate(rows):
        flags = register(m, flags, f"{name}{row}_flags")
        a, b, c, d = (flags[at::4] for at in range(4))
        # A full adder counts three, and the fourth is a carry.
        ones = register(m, a ^ b ^ c, f"{name}{row}_ones")
        twos = register(m, a & b | a & c | b & c, f"{name}{row}_twos")
        fourths = register(m, d, f"{name}{row}_fourths")
        fours.append([Term(Cat(x, y), z) for x, y, z in zip(ones, twos, fourths, strict=True)])
    return [
        register(m, term.value + term.carry, f"{name}{row}")
        for row, term in enumerate(add_up(m, fours, f"{name}_count"))
    ]


def _add(
    m: Module, lefts: Any, rights: Any, name: str, sharing: int, most_bits: int, finish: Any
) -> list[Term]:
    """One adder for each row, of which so many are ``sharing`` a carry chain."""
    bits = len(lefts[0].value) + 1
    sums = []
    for at in range(0, len(lefts), sharing):
        left, right, own = lefts[at : at + sharing], rights[at : at + sharing], f"{name}_{at}"
        # Between two adders both operands have the upper one's carry. That bit of the sum is then
        # the lower one's carry out.
        a, b = [left[0].value], [right[0].value]
        for one, other in zip(left[1:], right[1:], strict=True):
            a += [one.carry, one.value]
            b += [one.carry, other.value]
        total = Cat(a) + Cat(b)
        if left[0].carry is not None:
            total = (total + left[0].carry)[:-1]
        if finish:
            total = Cat(finish(part) for part in split(wire(m, total, f"{own}_sums"), bits))
        values = split(register(m, total, own), bits)
        passed: Any = [None] * len(right)
        if right[0].carry is not None:
            passed = register(m, Cat(term.carry for term in right), f"{own}_carries")
        sums += [Term(v[: most_bits or bits], c) for v, c in zip(values, passed, strict=True)]
    return sums
