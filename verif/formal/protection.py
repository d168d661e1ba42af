"""The error-checking codes, from the check bits that a write makes to what a read gives."""

from typing import Any

from amaranth import Cat, Signal

from assocore.hdl.pipeline import wire
from assocore.hdl.protection import Checker, check_bits, codewords
from assocore.spec.protection import Code
from verif.formal.prover import Bench


def protection(bench: Bench, code: Code, marks_lost: bool = False) -> None:
    """Any data, with any bits of the stored word inverted, its check bits included."""
    m = bench.m
    m.submodules.checker = checker = Checker(code, marks_lost)
    data, error = Signal(code.data_bits), Signal(code.word_bits)
    bench.free(data, error)
    stored = wire(m, Cat(data, check_bits(code, data)), "stored")
    m.d.comb += checker.word.eq(stored ^ error)

    # A solver cannot find this for itself. It is proved first, and the other claims then use it.
    linear = _syndrome(code, checker.word) == _syndrome(code, error)
    bench.claims["the syndrome depends on the errors alone"] = linear
    stored, error, unlike = (bench.past(value, code.latency) for value in (stored, error, ~linear))
    checks = error[code.data_bits :]
    errors = [
        _count(bench, Cat(part, checks[at :: code.codewords]))
        for at, part in enumerate(codewords(code, error))
    ]
    parts = list(zip(codewords(code, checker.fields), codewords(code, stored), strict=True))
    most = int(code.kind == "secded")
    within, beyond = Cat(e <= most for e in errors), Cat(e == most + 1 for e in errors)
    right = Cat(read == written for read, written in parts)
    zeroed = Cat(read[: code.span - code.shift_bits] == 0 for read, _ in parts)
    if marks_lost:
        right, zeroed = right & ~checker.lost, checker.lost
    corrected, detected = checker.errors.corrected, checker.errors.detected
    claims = {
        f"a codeword with up to {most} errors reads as written": (~within | right).all(),
        f"one with {most + 1} adds nothing": (~beyond | zeroed).all(),
        "that is flagged as detected, and nothing less is": ~(within | beyond).all()
        | (detected == beyond.any()),
        "a correction is flagged, and nothing else is": ~(within | beyond).all()
        | (corrected == Cat(most & (e == 1) for e in errors).any()),
        "the scrubber gets the whole word as written": ~within.all() | (checker.repaired == stored),
    }
    bench.claims |= {name: unlike | claim for name, claim in claims.items()}
    bench.covers |= {
        "data is lost": beyond[0] & parts[0][1].any(),
        "more errors than that go unnoticed": ~right.all() & ~detected,
    }


def _syndrome(code: Code, word: Signal) -> Any:
    return check_bits(code, word[: code.data_bits]) ^ word[code.data_bits :]


def _count(bench: Bench, bits: Any) -> Signal:
    """How many bits are set, up to 3."""
    one: Any = 0
    two: Any = 0
    three: Any = 0
    for bit in bits:
        one, two, three = (
            wire(bench.m, more, "at_least")
            for more in (one | bit, two | one & bit, three | two & bit)
        )
    return wire(bench.m, one + two + three, "errors")
