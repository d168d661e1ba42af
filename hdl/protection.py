"""Check bits: making them, and acting on them."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from assocore.hdl.pipeline import register, split, wire
from assocore.spec.protection import ERROR_FLAGS, Code

ERRORS = data.StructLayout(dict.fromkeys(ERROR_FLAGS, 1))


def codewords(code: Code, word: Any) -> list[Any]:
    """The data bits of each codeword: its own fields, and the shift that all share."""
    shift = word[code.field_bits : code.data_bits]
    parts = split(word[: code.field_bits], code.field_bits // code.codewords)
    return [Cat(part, shift) for part in parts]


def check_bits(code: Code, fields: Any) -> Any:
    """The check bits that belong to a word's data bits."""
    covers = [
        sum((column >> check & 1) << bit for bit, column in enumerate(code.columns))
        for check in range(code.checks)
    ]
    return Cat((part & cover).xor() for cover in covers for part in codewords(code, fields))


class Checker(wiring.Component):
    """Checks a ``word`` every cycle, and answers ``code.latency`` cycles later.

    ``repaired`` is the whole word with each correctable error undone. ``fields`` is its data, with
    zeros for each codeword that is beyond repair. For fields that have no code for zero, a checker
    ``marks_lost`` codewords in ``lost`` instead.
    """

    word: Signal
    repaired: Signal
    fields: Signal
    lost: Signal
    errors: Any

    def __init__(self, code: Code, marks_lost: bool = False) -> None:
        self._code, self._marks_lost = code, marks_lost
        super().__init__(
            {
                "word": In(code.word_bits),
                "repaired": Out(code.word_bits),
                "fields": Out(code.data_bits),
                "errors": Out(ERRORS),
                **({"lost": Out(code.codewords)} if marks_lost else {}),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m, code = Module(), self._code
        failed = check_bits(code, self.word[: code.data_bits]) ^ self.word[code.data_bits :]
        failed = register(m, failed, "failed")
        word = register(m, self.word, "checked")
        lost = failed
        if code.kind == "secded":
            word, single, lost = self._correct(m, word, failed)
            m.d.comb += self.errors.corrected.eq(single)
        parts = split(word[: code.field_bits], code.field_bits // code.codewords)
        if self._marks_lost:
            m.d.comb += self.lost.eq(lost)
        else:
            parts = [Mux(bad, 0, part) for bad, part in zip(lost, parts, strict=True)]
        m.d.comb += [
            self.repaired.eq(word),
            self.fields.eq(Cat(*parts, word[code.field_bits : code.data_bits])),
            self.errors.detected.eq(lost.any()),
        ]
        return m

    def _correct(self, m: Module, word: Signal, failed: Signal) -> tuple[Signal, Signal, Signal]:
        """A cycle later: the word, whether it was changed, and the codewords that are lost."""
        code = self._code
        syndromes = [
            wire(m, Cat(failed[at :: code.codewords]), f"syndrome{at}")
            for at in range(code.codewords)
        ]
        units = [1 << check for check in range(code.checks)]
        wrong = Cat(
            *(syndrome == column for syndrome in syndromes for column in code.columns),
            *(syndrome == unit for unit in units for syndrome in syndromes),
        )
        # As a table of the syndrome, this is a few LUTs; as the OR of `wrong`, one for each bit.
        table = Const(sum(1 << column for column in (*code.columns, *units)), 1 << code.checks)
        single = wire(m, Cat(table.bit_select(syndrome, 1) for syndrome in syndromes), "single")
        lost = Cat(syndrome.any() for syndrome in syndromes) & ~single
        return (
            register(m, word ^ wrong, "corrected_word"),
            register(m, single.any(), "any_single"),
            register(m, lost, "lost"),
        )
