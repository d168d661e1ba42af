"""Random cores, models, faults and probes against the golden model.

Configuration ``number`` of a ``seed`` is always the same, whatever else runs with it.
"""

import os
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from unittest import mock

import numpy as np

from assocore.base.cache import cache_root
from assocore.base.workers import map_unordered
from assocore.fpga.conformance.corners import Scenario, corner_model
from assocore.golden.probes import random_states
from assocore.sim.cases import Case
from assocore.sim.cosim import compare
from assocore.sim.job import Job
from assocore.sim.scoreboard import Tally
from assocore.sim.simulators import find_simulator
from assocore.sim.target import Target
from assocore.spec.core import CoreConfig
from assocore.spec.faults import FAULT_KINDS, Faults
from assocore.spec.kinds import KINDS
from assocore.spec.limits import STREAM_WIDTHS
from assocore.spec.protection import PROTECTIONS
from assocore.spec.recalls import Request
from verif.scratch import scratch_cache

# Verilator takes seconds to build a core and then compares most of the values. Icarus starts at
# once and sees unknown bits, so it takes most of the cores.
_VERILATOR_EVERY = 5
_DIRECTED = {"verilator": 100, "icarus": 4}
# Cycles of random recalls, times lanes, on a core without fault logic.
_WORK = {"verilator": 160_000_000, "icarus": 30_000}
_FAULT_LOGIC_SLOWS = 10
_MOST_PROBES = 30_000
_RANDOM_MODELS = 3
_FINITE = ("e4m3f", "e5m2f", "e5m10f", "e4m3fs2", "e5m2fs1")


@dataclass(frozen=True)
class Soaked:
    number: int
    name: str
    tally: Tally
    failure: list[str]


def soak(numbers: Iterable[int], seed: int, jobs: int, failures: Path) -> Iterator[Soaked]:
    """Each configuration's result, as it comes. Mismatches are kept under ``failures``."""
    with scratch_cache():
        yield from map_unordered(partial(_run, seed, failures), numbers, jobs)


def configuration(seed: int, number: int) -> tuple[str, Case, CoreConfig, list[Scenario]]:
    """A simulator and a core; some of the regression's scenarios, and then random ones."""
    rng = np.random.default_rng([seed, number])
    simulator = "icarus" if number % _VERILATOR_EVERY else "verilator"
    case = replace(_random_case(rng), stream_width=STREAM_WIDTHS[number % len(STREAM_WIDTHS)])
    masked = number % 4 == 3 and KINDS[case.kind].unknown_bits
    case = replace(case, mailbox=number % 3 == 0, mask=masked)
    config, directed = case.build(int(rng.integers(2**32)))
    chosen = sorted(rng.permutation(len(directed))[: _DIRECTED[simulator]])
    scenarios = [directed[at] for at in chosen]
    work = _WORK[simulator] // _RANDOM_MODELS // (_FAULT_LOGIC_SLOWS if case.faults else 1)
    for count in range(_RANDOM_MODELS):
        model = corner_model(directed[0].model, "random", rng) if count else directed[0].model
        start, limit = str(rng.choice(list(model.starts))), int(rng.integers(1, 9))
        probes = work // (config.cycles(limit, start) * max(case.lanes, 16))
        states = random_states(min(max(probes, 1), _MOST_PROBES), model.size(start), rng)
        faults = _random_faults(rng) if case.faults else Faults()
        scenarios.append(Scenario(f"random {count}", model, Request(states, start, limit, faults)))
    return simulator, case, config, scenarios


def _random_case(rng: np.random.Generator) -> Case:
    """Any format and protection. Builds take the time, so most cores are small and few are wide."""

    def skewed(least: int, most: int) -> int:
        return least + int((most + 1 - least) * rng.random() ** 2)

    def any_format() -> str:
        return f"e{rng.integers(1, 6)}m{skewed(0, 10)}"

    def weight_format() -> str:
        """A fifth are binary, and a third have shifts."""
        family = rng.random()
        if family < 0.2:
            return "binary"
        if family < 0.53:
            return f"e{rng.integers(1, 5)}m{skewed(0, 6)}s{rng.integers(1, 5)}"
        return str(rng.choice(_FINITE)) if family < 0.58 else any_format()

    kind, faults = rng.choice(list(KINDS)), bool(rng.random() < 0.3)
    lanes = 1 << int(rng.binomial(6 if faults else 8, 0.4))
    # The regression's list of fault sites needs two columns.
    n, p = (skewed(2, 24) if faults else skewed(1, min(20 + 10 * lanes, 100)) for _ in "np")
    case = Case(
        weight_format(),
        n,
        n if kind == "hopfield" else p,
        lanes=lanes,
        faults=faults,
        kind=str(kind),
        protection=str(rng.choice(PROTECTIONS)),
    )
    if kind == "nearest":
        case = replace(case, keys=skewed(2 if faults else 1, 40), labelled=bool(rng.integers(2)))
    if kind != "product":
        return replace(case, thresholds=bool(rng.integers(2)))
    return replace(
        case, hidden=skewed(1, 24), exponent_format=any_format(), table_bits=skewed(1, 8)
    )


def _random_faults(rng: np.random.Generator) -> Faults:
    rates = {kind: 10 ** rng.uniform(-3, 0) for kind in FAULT_KINDS if rng.integers(2)}
    return Faults.parse([f"{k}={rate}" for k, rate in rates.items()], int(rng.integers(2**63)))


def _run(seed: int, failures: Path, number: int) -> Soaked:
    simulator, case, config, scenarios = configuration(seed, number)
    runtime = cache_root() / "verilator-runtime"
    runtime.mkdir(exist_ok=True)
    # Only Verilator's library is kept, so a soak of any length needs the disk of one build.
    with tempfile.TemporaryDirectory() as own, mock.patch.dict(os.environ, ASSOCORE_CACHE=own):
        Path(own, runtime.name).symlink_to(runtime)
        job = Job(scenarios, compare=True, trace=True, batch=number % 2 == 1)
        report = compare(Target(find_simulator(simulator), config), job, failures)
    return Soaked(number, f"{case} on {simulator}", report.total, report.failure())
