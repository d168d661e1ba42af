"""The prover must be able to say no. ``make formal`` runs the proofs themselves."""

import pytest
from amaranth import Mux, Signal
from amaranth.lib import memory

from assocore.base.tools import ToolError
from verif.formal.proofs import PROOFS, Result
from verif.formal.prover import Bench, Verdict, prove
from verif.planted import mutants

pytestmark = pytest.mark.slow


def counter(last, bits=8):
    bench, count, enable = Bench(), Signal(bits), Signal()
    bench.free(enable)
    with bench.m.If(enable):
        bench.m.d.sync += count.eq(Mux(count == last, 0, count + 1))
    return bench, count, enable


@pytest.mark.parametrize("checker", ["pdr", "dprove"])
def test_claims_are_decided_at_any_depth(checker, tmp_path):
    bench, count, _ = counter(20)
    bench.claims |= {"at most 20": count <= 20, "below 20": count < 20}
    bench.covers |= {"5": count == 5, "21": count == 21}
    verdicts = prove(bench, tmp_path, checker)
    assert [verdict.passed for verdict in verdicts] == [True, False, True, False]
    assert verdicts[1].cycle >= 20
    assert verdicts[2].cycle == 5


def test_a_cover_exposes_assumptions_that_leave_nothing(tmp_path):
    bench, count, enable = counter(20)
    bench.assume(~enable)
    bench.claims["never counts"] = count == 0
    bench.covers["counts"] = count == 1
    assert [verdict.passed for verdict in prove(bench, tmp_path, "pdr")] == [True, False]


def test_a_ram_starts_as_anything(tmp_path):
    bench = Bench()
    bench.m.submodules.ram = ram = memory.Memory(shape=8, depth=2, init=[])
    ram.write_port()
    bench.covers["77"] = ram.read_port(domain="comb").data == 77
    assert prove(bench, tmp_path, "pdr") == [Verdict("77", False, 0)]


def test_an_open_claim_is_an_error_even_after_a_proved_one(tmp_path):
    bench, count, _ = counter(2**40 - 2, bits=40)
    bench.claims |= {"easy": ~bench.past(bench.reset) | (count == 0), "deep": count != 2**40 - 3}
    with pytest.raises(ToolError, match="did not decide whether deep"):
        prove(bench, tmp_path, "pdr", seconds=1)


def test_every_proof_has_a_fault_and_fails_unless_it_catches_it():
    assert {proof.mutant for proof in PROOFS} <= set(mutants())
    holds = [Verdict("claim", True, None)]
    assert Result("", holds, "", [Verdict("claim", True, 3)]).passed
    assert not Result("", holds, "", []).passed
