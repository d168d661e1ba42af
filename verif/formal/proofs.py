"""The proofs, each with a planted fault that it must catch."""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from assocore.quant import Format
from assocore.spec.config import BamConfig, HopfieldConfig, ProductConfig
from assocore.spec.nearest_config import NearestConfig
from assocore.spec.protection import Code
from verif.formal.arithmetic import decoders, dot_product
from verif.formal.buses import registers, streams
from verif.formal.engines import accumulator, ending
from verif.formal.framing import order
from verif.formal.mailbox import switch
from verif.formal.protection import protection
from verif.formal.prover import Bench, Verdict, prove
from verif.formal.widths import converters
from verif.planted import call_with, mutants


@dataclass(frozen=True)
class Result:
    """``caught`` are the claims that fail once the ``mutant`` is planted."""

    name: str
    verdicts: list[Verdict]
    mutant: str
    caught: list[Verdict]

    @property
    def passed(self) -> bool:
        return bool(self.caught) and all(verdict.passed for verdict in self.verdicts)

    def __str__(self) -> str:
        planted = f"if {self.mutant}, {self.caught[0] if self.caught else 'NO CLAIM FAILS'}"
        lines = [f"{'pass' if self.passed else 'FAIL'}  {self.name}", *self.verdicts, planted]
        return "\n    ".join(map(str, lines))


@dataclass(frozen=True)
class Proof:
    """``state`` puts the circuit and the goals on a bench."""

    name: str
    state: Callable[[Bench], None]
    checker: str
    mutant: str

    def decide(self, covers: bool = True) -> list[Verdict]:
        bench = Bench()
        self.state(bench)
        if not covers:
            bench.covers.clear()
        with tempfile.TemporaryDirectory() as folder:
            return prove(bench, Path(folder), self.checker)

    def run(self) -> Result:
        planted = call_with(mutants()[self.mutant], partial(self.decide, covers=False))
        return Result(self.name, self.decide(), self.mutant, [v for v in planted if not v.passed])


_E1M0, _E2M1 = Format(1, 0), Format(2, 1)
_BINARY = Format.parse("binary")
# Frames of more than one word, and layers that differ in words.
_FRAMED = BamConfig(n=33, p=3, format=_E1M0, lanes=1)
_BAM = BamConfig(n=5, p=3, format=_E2M1, lanes=2)
_HOPFIELD = HopfieldConfig(n=5, p=5, format=_E1M0, lanes=2, thresholds=True)
_PRODUCT = ProductConfig(
    n=2, p=2, hidden=3, lanes=1, format=_E1M0, exponent_format=_E1M0, phase_bits=1, cosine=(3, -3)
)
_NEAREST = NearestConfig(n=5, p=3, keys=3, format=_E1M0, lanes=2, thresholds=True)
_TWO_BUFFERS = replace(_NEAREST, keys=12)

# This finds the invariants of counts that go round buffers several times as fast.
_QUEUES = "pdr -nc"

PROOFS = (
    *(
        Proof(
            f"decoders of e{bits}m0 to e{bits}m10",
            partial(decoders, exponent_bits=bits),
            "dprove",
            "a subnormal is decoded as a normal",
        )
        for bits in range(1, 6)
    ),
    *(
        Proof(name, partial(dot_product, fmt=fmt, terms=terms, **more), "dprove", mutant)
        for name, fmt, terms, more, mutant in (
            ("adder tree of 4 e2m1", _E2M1, 4, {}, "an adder tree is one bit short"),
            ("count of 8 binary", _BINARY, 8, {}, "four negative terms count as none"),
            (
                "2 binary times gains",
                _BINARY,
                2,
                {"gains": True},
                "a masked binary weight is multiplied by its gain",
            ),
            ("shifter of 4 e1m1s3", Format.parse("e1m1s3"), 4, {}, "a shift loses its top bit"),
            ("two tiles of e1m0s1", Format.parse("e1m0s1"), 8, {}, "a shift is a cycle early"),
            (
                "2 e2m1 times gains",
                _E2M1,
                2,
                {"gains": True},
                "a short code's product with its gain lacks a carry",
            ),
            (
                "2 e2m1 times cosines",
                _E2M1,
                2,
                {"factor_bound": 7},
                "an adder tree is one bit short",
            ),
        )
    ),
    *(
        Proof(f"accumulator of a {c.describe()}", partial(accumulator, config=c), "dprove", mutant)
        for c, mutant in (
            (_BAM, "a sum is one bit short"),
            (_HOPFIELD, "a sum is one bit short"),
            (_PRODUCT, "an output sum is one bit short"),
            (_NEAREST, "a score is one bit short"),
            (replace(_HOPFIELD, format=_BINARY), "a sum is one bit short"),
            (replace(_BAM, format=Format.parse("e1m0s2")), "a sum is one bit short"),
        )
    ),
    *(
        Proof(f"ending of a {c.describe()}", partial(ending, config=c), checker, mutant)
        for mutant in ["reset leaves the pipeline running"]
        # With -t it leaves out the datapath, on which the end of a recurrent recall depends.
        for c, checker in (
            (_BAM, "pdr -t"),
            (_HOPFIELD, "pdr -t"),
            (_PRODUCT, "pdr"),
            (_NEAREST, "pdr"),
        )
    ),
    Proof("streams of a BAM", partial(streams, config=_FRAMED), _QUEUES, "TREADY is ignored"),
    Proof(
        "streams of a Hopfield network",
        partial(streams, config=HopfieldConfig(n=33, p=33, format=_E1M0, lanes=1)),
        _QUEUES,
        "TLAST comes a word early",
    ),
    Proof(
        "streams of a best-match memory",
        partial(streams, config=_TWO_BUFFERS),
        _QUEUES,
        "TREADY is ignored",
    ),
    *(
        Proof(f"order of a {c.describe()}", partial(order, config=c), _QUEUES, mutant)
        for c, mutant in (
            (_HOPFIELD, "each result of a batch has TLAST"),
            (_TWO_BUFFERS, "a one-pass recall starts a cycle too soon"),
        )
    ),
    Proof("mailbox", switch, "pdr", "the core changes hands as a frame begins"),
    Proof(
        "downsizers",
        partial(converters, pairs=((32, 8), (32, 16), (64, 32), (128, 32))),
        "pdr",
        "a wide beat's null words are sent",
    ),
    Proof(
        "upsizers",
        partial(converters, pairs=((8, 32), (16, 32), (32, 64), (32, 128))),
        "pdr",
        "a beat is overwritten while it waits",
    ),
    Proof(
        "AXI4-Lite",
        partial(registers, config=_BAM),
        _QUEUES,
        "a write does not wait for a recall",
    ),
    Proof(
        "AXI4-Lite of a protected core",
        partial(registers, config=replace(_HOPFIELD, protection="secded")),
        _QUEUES,
        "BREADY is ignored",
    ),
    *(
        Proof(name, partial(protection, code=code), "dprove", mutant)
        for name, code, mutant in (
            ("SECDED of an e1m0 tile", Code("secded", 16, 2), "a double error is not zeroed"),
            ("SECDED of an e2m1 tile", Code("secded", 16, 4), "SECDED does not correct"),
            (
                "SECDED of 4 thresholds",
                Code("secded", 4, 6, 4),
                "a wrong check bit is not repaired",
            ),
            ("parity of an e2m1 tile", Code("parity", 16, 4, 16), "a double error is not zeroed"),
            ("SECDED of an e1m0s3 tile", Code("secded", 16, 2, 1, 3), "SECDED does not correct"),
            (
                "parity of an e1m0s2 tile",
                Code("parity", 16, 2, 16, 2),
                "the shift is lost in the checker",
            ),
        )
    ),
    Proof(
        "SECDED of a binary tile",
        partial(protection, code=Code("secded", 16, 1), marks_lost=True),
        "dprove",
        "a lost binary weight is not marked",
    ),
)
