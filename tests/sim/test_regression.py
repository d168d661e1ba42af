"""What `make sim` runs on each simulator, and the long runs that it leaves to the slow tests."""

from types import SimpleNamespace

import pytest

from assocore.sim.cases import CASES
from assocore.sim.regression import plan, run_case
from assocore.sim.simulators import find_simulator
from assocore.spec.kinds import KINDS

VERILATOR, ICARUS = (SimpleNamespace(name=name) for name in ("verilator", "icarus"))
CONFORMING = [case for case in CASES if case.conformance]


def conforming(on, *simulators):
    return [case for case, each in plan(CASES, simulators) if each is on and case.conformance]


def test_every_small_core_runs_on_both_simulators():
    runs = plan(CASES, [VERILATOR, ICARUS])
    assert [case for case, each in runs if each is VERILATOR] == list(CASES)
    small = [str(case) for case in CASES if not case.large]
    assert [str(case) for case, each in runs if each is ICARUS] == small


def test_icarus_repeats_the_conformance_test_for_one_core_and_alone_runs_them_all():
    assert {case.kind for case in CONFORMING} == set(KINDS)
    assert conforming(ICARUS, VERILATOR, ICARUS) == CONFORMING[-1:]
    assert conforming(ICARUS, ICARUS) == CONFORMING


@pytest.mark.slow
@pytest.mark.parametrize(
    "case", [c for c in CONFORMING if c not in conforming(ICARUS, VERILATOR, ICARUS)], ids=str
)
def test_the_other_cores_conform_on_icarus_too(case):
    _, report = run_case(0, None, (case, find_simulator("icarus")))
    assert report.passed, report.failure()
    assert report.job.effort
