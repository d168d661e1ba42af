"""Runs the regression against planted faults: ``make sim``, the bus benches and tests/hdl."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

import pytest

from assocore.base.errors import AssocoreError
from assocore.base.tools import ToolError, last_lines
from assocore.base.workers import map_unordered
from assocore.sim.cases import CASES, Case
from assocore.sim.regression import run_case
from assocore.sim.simulators import find_simulator
from verif.bus_system import BENCHES, BusSystem
from verif.planted import ROOT, Mutant, call_with
from verif.scratch import scratch_cache

# A check gives what it found wrong, or None. It raises an error if it could not be run.
Check = Callable[[], str | None]


@dataclass(frozen=True)
class Fate:
    """``killer`` is the check that failed. With none, ``detail`` is any error that stopped them."""

    mutant: Mutant
    killer: str | None
    detail: str

    @property
    def verdict(self) -> str:
        return "killed" if self.killer else "DID NOT RUN" if self.detail else "SURVIVED"


def mutate(planted: Sequence[Mutant], jobs: int) -> Iterator[Fate]:
    """Each fault's fate, as it comes. Then the checks that failed must pass without a fault."""
    for mutant in planted:
        mutant.source()
    killers = set()
    with scratch_cache():
        for fate in map_unordered(judge, planted, jobs):
            killers |= {fate.killer} if fate.killer else set()
            yield fate
        for wrong in map_unordered(_without_a_fault, sorted(killers), jobs):
            if wrong:
                raise AssocoreError(f"a check fails with no fault planted: {': '.join(wrong)}")


def judge(mutant: Mutant) -> Fate:
    words = mutant.likely.split()
    order = sorted(checks(Path()), key=lambda name: -sum(word in name for word in words))
    try:
        killer, detail = call_with(mutant, partial(_first_failure, order)) or (None, "")
    except ToolError as error:
        return Fate(mutant, None, last_lines(str(error), 1))
    return Fate(mutant, killer, detail)


def checks(folder: Path) -> dict[str, Check]:
    """By name, and roughly by cost. Those of the buses share a design, built in ``folder``."""
    system = cache(partial(BusSystem, "icarus", folder))

    def bench(name: str) -> str | None:
        passed = system().run(rf"^{name}\.(?!the_regressions)", stop_early=True)
        return next((test for test in passed if not passed[test]), None)

    cases = sorted(CASES, key=lambda case: (case.faults, case.lanes, case.n * case.p))
    return {
        **{
            str(case): partial(_cosimulate, replace(case, conformance=False))
            for case in cases
            if not case.large
        },
        **{name: partial(bench, name) for name in BENCHES},
        **{
            path.stem: partial(_unit_tests, path)
            for path in sorted(ROOT.glob("tests/hdl/test_*.py"))
        },
        **{f"{case} conformance": partial(_cosimulate, case) for case in cases if case.conformance},
        **{f"{case} large": partial(_cosimulate, case) for case in cases if case.large},
    }


def _cosimulate(case: Case) -> str | None:
    simulator = find_simulator("verilator" if case.large else "icarus")
    _, report = run_case(0, None, (case, simulator))
    return None if report.passed else report.failure()[0]


class _FirstFailure:
    """A plugin of pytest."""

    test: str | None = None
    error: BaseException | None = None

    def pytest_runtest_makereport(self, item: pytest.Item, call: pytest.CallInfo[None]) -> None:
        if call.excinfo and not self.test:
            self.test, self.error = item.name, call.excinfo.value


def _unit_tests(path: Path) -> str | None:
    """Only an assertion counts: another exception may mean that the design did not elaborate."""
    failure = _FirstFailure()
    status = pytest.main([str(path), "-x", "-q", "-p", "no:cacheprovider"], [failure])
    if status and not isinstance(failure.error, AssertionError):
        raise ToolError(f"{path.name} did not run: {failure.error!r}")
    return failure.test


def _first_failure(order: list[str]) -> tuple[str, str] | None:
    with tempfile.TemporaryDirectory() as folder:
        available = checks(Path(folder))
        return next(((name, found) for name in order if (found := available[name]())), None)


def _without_a_fault(name: str) -> tuple[str, str] | None:
    return call_with(None, partial(_first_failure, [name]))
