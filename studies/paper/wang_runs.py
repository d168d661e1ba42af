"""Wang's experiment as pieces for the engine: 16 random patterns of 30 bits, 2 of them wrong."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from assocore.golden.memory import one_step
from assocore.golden.probes import random_states
from assocore.golden.product.compact import CompactRule
from assocore.golden.product.goal import Attempt, Goal
from assocore.golden.product.hebbian import (
    capacity,
    links,
    numbered_units,
    principal_weights,
    products,
    second_order_weights,
    unit_count,
)
from assocore.golden.product.paper import PaperRule
from assocore.golden.product.pdc import SAMPLE, Task, count_pdc
from assocore.golden.product.precision import Precision
from assocore.golden.success import succeeded
from assocore.spec.base_model import Integers
from assocore.spec.model import ProductModel
from assocore.spec.states import from_flags

BITS, PATTERNS, WRONG_BITS = 30, 16, 2
ITERATIONS, TARGET = 6000, 0.99
UNITS, ALL_UNITS = 303, unit_count(BITS)
PROBES = PATTERNS * unit_count(BITS)
COMPACT = CompactRule.name
SETS, QUICK_SETS = 10, 2

Result = dict[str, Any]
Value = TypeVar("Value")


@dataclass(frozen=True)
class PatternSet:
    """The ``number``-th set of patterns of a seed. Every rule and size learns the same sets."""

    seed: int
    number: int

    def goal(self, patterns: int = PATTERNS, errors: int = WRONG_BITS) -> Goal:
        rng = np.random.default_rng(np.random.SeedSequence(self.seed, spawn_key=(self.number,)))
        seed = int(rng.integers(1 << 32))
        task = Task.of(random_states(patterns, BITS, rng), None, errors)
        return Goal(task, Precision(), TARGET, seed)


def libraries(seed: int, quick: bool) -> list[PatternSet]:
    return [PatternSet(seed, number) for number in range(QUICK_SETS if quick else SETS)]


def setting(seed: int, quick: bool) -> str:
    return f"{len(libraries(seed, quick))} sets of {PATTERNS} patterns of {BITS} bits"


@dataclass(frozen=True)
class TrainingRun:
    """One library learnt by one rule: ``compact``, or a start of the paper's rule."""

    library: PatternSet
    rule: str
    hidden: int

    @property
    def key(self) -> str:
        return f"training {self.rule} {self.hidden} {self.library.number}"

    @property
    def cost(self) -> float:
        return 1 if self.rule == COMPACT else 2

    def run(self) -> Result:
        """Probes recalled ``before`` and ``after`` phase 2, the ``iterations`` that the target took
        (None if it was missed), and the CPU ``seconds`` of each phase up to that target.
        """
        goal = self.library.goal()
        if self.rule == COMPACT:
            trial, rest = _timed(self._fit, goal)
            before, after, setup = None, trial.pdc.recalled, 0.0
        else:
            first, last, setup, rest = self._phases(goal)
            before, after = (count_pdc(model, goal.task).recalled for model in (first, last))
            trial = self._fit(goal)
            # Counting Pdc takes longer than learning, so time comes from the run without counts.
            rest *= trial.iterations / ITERATIONS
        iterations = trial.iterations if trial.pdc.value >= TARGET else None
        return {
            "before": before,
            "after": after,
            "iterations": iterations,
            "seconds": [setup, rest],
        }

    def model(self) -> ProductModel:
        """The memory after all of its training."""
        goal = self.library.goal()
        return self._fit(goal).model if self.rule == COMPACT else self._phases(goal)[1]

    def _fit(self, goal: Goal) -> Attempt:
        rule = (
            CompactRule(attempts=1)
            if self.rule == COMPACT
            else PaperRule(self.rule, iterations=ITERATIONS)
        )
        return rule.fit(goal, self.hidden, goal.training_stream(), lambda *_: None)

    def _phases(self, goal: Goal) -> tuple[ProductModel, ProductModel, float, float]:
        rule, rng = PaperRule(self.rule), goal.training_stream()
        wiring, setup = _timed(rule.phase_one, goal.task, self.hidden, rng)
        first = goal.precision.model(wiring.network)
        _, rest = _timed(rule.phase_two, wiring, goal.task, ITERATIONS, rng)
        return first, goal.precision.model(wiring.network), setup, rest


@dataclass(frozen=True)
class Hebbian:
    """The second-order memory of one library, whole and cut down to its principal weights."""

    library: PatternSet
    cost: float = 1

    @property
    def key(self) -> str:
        return f"hebbian {self.library.number}"

    def run(self) -> Result:
        task, units = self.library.goal().task, numbered_units(np.arange(ALL_UNITS))
        full = self.library.goal(int(capacity(BITS)), 0).task
        principal, rng = principal_weights(task, units), np.random.default_rng(self.library.seed)

        def pdc(task: Task, weights: Integers) -> float:
            probes, rows = map(np.concatenate, zip(*task.blocks(SAMPLE, rng), strict=True))
            sums = products(probes, units).astype(np.float32) @ weights.astype(np.float32)
            recalls = one_step(probes, from_flags(sums >= 0))
            return float(succeeded(recalls, {"y": task.y[rows]}).mean())

        return {
            "principal_share": float(np.count_nonzero(principal) / links(task, units).sum()),
            "principal_pdc": pdc(task, principal),
            "whole_pdc": pdc(task, second_order_weights(task, units)),
            "held_at_capacity": pdc(full, second_order_weights(full, units)),
        }


def _timed(work: Callable[..., Value], *arguments: object) -> tuple[Value, float]:
    # The thread's clock, because a Dask worker may run several pieces at once.
    began = time.thread_time()
    return work(*arguments), time.thread_time() - began
