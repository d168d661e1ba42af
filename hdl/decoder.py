"""From a weight's code to its value, in the way that is smallest for the format."""

from functools import reduce
from operator import or_
from typing import Any

from amaranth import Cat, Const, Module, Mux

from assocore.hdl.pipeline import delay, register, wire
from assocore.quant import Format

_LUT_INPUTS = 4


class Decoder:
    """The value of one ``code``, in the format's unit. Each method gives it in another form.

    A subnormal is doubled on the way in and every value halved on the way out, which saves
    subtracting 1 from each normal exponent.
    """

    def __init__(self, m: Module, fmt: Format, code: Any, name: str) -> None:
        self._m, self._format, self._code, self._name = m, fmt, code, name
        # Each bit of a short code's value is one look-up table, if no register divides the decoder.
        self._tabled = fmt.exponent_bits > 1 and len(code) <= _LUT_INPUTS

    def twos_complement(self) -> Any:
        """The value, a cycle later."""
        negative, exponent, size = self._fields(self._tabled)
        significand = self._halfway(Mux(negative, -size, size), "significand")
        return (significand << self._halfway(exponent, "exponent")).shift_right(1)

    def ones_complement(self) -> tuple[Any, Any]:
        """The value less 1 if it is negative, which needs no adder, and that 1; a cycle later."""
        negative, exponent, size = self._fields(self._tabled)
        sign = self._halfway(negative, "sign")
        if len(exponent) == 1:
            # An integer's code is its magnitude, and the transposing LUTs have room to invert it.
            inverted = (size << exponent)[1:] ^ negative.replicate(len(size))
            return Cat(self._halfway(inverted, "inverted"), sign).as_signed(), sign
        # If the fine shift comes first, one LUT a bit does the coarse shift and the inversion.
        fine = min(len(exponent) - 1, 2)
        shifted, seams = size << exponent[:fine], 0
        coarse = self._halfway(exponent[fine:], "exponent").shift_left(fine)
        if self._format.decodes_seams_apart:
            shifted, seams = shifted[:4] & 0b1110, self._seams(exponent, coarse[-1])
        magnitude = self._halfway(shifted, "significand") << coarse | seams
        return magnitude.shift_right(1) ^ sign.as_signed(), sign

    def _seams(self, exponent: Any, upper: Any) -> Any:
        """Every fourth bit of an E4M1 magnitude. Two coarse steps reach it, which costs a LUT more.

        But at most one such bit is set. Two registers say which, of the three in the lower or the
        ``upper`` half.
        """
        first, second, third = (Cat(self._code[0], Const(1)) << exponent[:3])[::4]
        which = self._halfway(Cat(first | third, second | third), "seam")
        return Cat(Cat(which == at, Const(0, 3)) for at in (1, 2, 3))[:-3] << upper.shift_left(3)

    def times(self, factor: Any) -> Any:
        """The product with a signed factor, two cycles later, by shifts and adds.

        A `*` would become a multiplier block, which for so few bits is slower and further away.
        """
        m, name = self._m, self._name
        negative, exponent, size = self._fields(False)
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
        product = wire(m, total, f"product{name}")
        return (product << delay(m, exponent, 2, f"exponent{name}")).shift_right(1)

    @property
    def is_sparse(self) -> bool:
        """Whether a magnitude has at most four bits, and at most two adjacent ones are set."""
        return self._format.mantissa_bits <= 1 and self._format.element.largest_units < 16

    def sparse_times(self, factor: Any, *, exact: bool) -> tuple[Any, Any]:
        """As ``times``, but unless ``exact`` the product may lack a 1, which comes with it.

        One set bit of the magnitude has an even place and the other an odd one. So each operand
        of a single adder is one of two shifts of the factor, which takes a LUT for each bit.
        """
        m, name, step = self._m, self._name, self._format.mantissa_bits + 1
        negative, exponent, size = self._fields(False)
        bits = self._format.element.largest_units.bit_length()
        magnitude = register(m, (size << exponent)[1:], f"magnitude{name}", bits)
        inverted = factor ^ negative.as_signed()
        owed: Any
        if exact:
            factor, owed = register(m, inverted + negative, f"factor{name}"), Const(0)
        else:
            factor, owed = (
                register(m, inverted, f"factor{name}"),
                register(m, negative, f"owed{name}"),
            )
        operands, lacks = [], []
        for first in range(min(step, bits)):
            shifts = (
                Mux(magnitude[at], Cat(owed.replicate(at), factor).as_signed(), 0)
                for at in range(first, bits, step)
            )
            operands.append(register(m, reduce(or_, shifts), f"operand{name}_{first}"))
            lack = owed & magnitude[first::step].any()
            lacks.append(owed if exact else register(m, lack, f"lacks{name}_{first}"))
        product = operands[0] + operands[1] + lacks[1] if operands[1:] else operands[0]
        return wire(m, product, f"product{name}"), lacks[0]

    def _fields(self, late: bool) -> tuple[Any, Any, Any]:
        """The sign, the exponent and the significand; if ``late``, a cycle later."""
        code = (register if late else wire)(self._m, self._code, f"code{self._name}")
        bits = self._format.mantissa_bits
        mantissa, exponent = code[:bits], code[bits:-1]
        size = Mux(exponent.any(), Cat(mantissa, Const(1)), Cat(Const(0), mantissa))
        return code[-1], exponent, wire(self._m, size, f"size{self._name}")

    def _halfway(self, value: Any, name: str) -> Any:
        return value if self._tabled else register(self._m, value, f"{name}{self._name}")
