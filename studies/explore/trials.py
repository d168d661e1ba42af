"""Recalls of a design's model, in numbered sets that any worker can run."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from assocore.golden.measure import Measurer
from assocore.spec.faults import Faults
from assocore.spec.model import Model
from assocore.studies.core.rate import Rate
from assocore.studies.explore.hardware import Steps
from assocore.studies.explore.recipe import Recipe


@dataclass(frozen=True, kw_only=True)
class Score(Rate):
    """One model's successes in ``draws`` sets, and the half-steps that its recalls took.

    ``others`` are the rates of the same design trained with other seeds. The interval spans theirs.
    However many fault maps a test set meets, it says no more than its ``test_size`` allows.
    """

    steps: Steps
    draws: int
    trainings: int = 1
    others: tuple[Rate, ...] = ()
    test_size: int = 0

    @property
    def interval(self) -> tuple[float, float]:
        right = round(self.success * self.test_size)
        rates = [*self.others, *[Rate(1, self.test_size, right, right)] * bool(self.test_size)]
        lows, highs = zip(super().interval, *(each.interval for each in rates), strict=True)
        return min(lows), max(highs)


@dataclass(frozen=True, eq=False)
class Measurement:
    """Sets ``numbers`` of the probes and fault maps that ``seed`` starts, of ``count`` probes each.

    A ``model`` that is quick to make is None, and is made here. So is that of each random library.
    """

    recipe: Recipe
    model: Model | None
    protection: str
    faults: Faults
    seed: int
    count: int | None
    numbers: range

    @property
    def key(self) -> str:
        test = self.recipe.workload.test
        under = self.protection, self.faults.options(), self.seed, self.count, test and test.hash
        return f"{self.numbers} under {json.dumps(under)} of {self.recipe.key}"

    @property
    def cost(self) -> float:
        return len(self.numbers)

    def run(self) -> dict[str, Any]:
        recipe, right, steps = self.recipe, [], Counter[int]()
        batches, test = [(recipe, self.numbers)], recipe.workload.test
        errors = 0 if test else recipe.probe_errors
        if recipe.workload.is_random:
            seeds = {number: derived_seed(self.seed, number) for number in self.numbers}
            batches = [(replace(recipe, seed=seeds[at]), range(at, at + 1)) for at in seeds]
        for each, numbers in batches:
            model = (self.model or each.build()).protected(self.protection)
            measurer = Measurer(model, count=self.count, seed=self.seed, test=test)
            faults = partial(measurer.mapped, self.faults)
            for trials in measurer.under_maps(errors, numbers, faults):
                right.append(int(trials.correct.sum()))
                steps.update(trials.recalls.half_steps.tolist())
        return {"trials": len(trials.correct), "right": right, "steps": [*steps.items()]}


def derived_seed(seed: int, purpose: int) -> int:
    """The first word keeps it apart from the seeds of training and of ``faults``."""
    return int(np.random.default_rng([0x6578706C, purpose, seed]).integers(1 << 63))


def score_of(results: Sequence[dict[str, Any]], clustered: bool, exact: bool) -> Score:
    """From results of ``Measurement.run``. The probes of a ``clustered`` set share their luck."""
    right, trials = [count for each in results for count in each["right"]], results[0]["trials"]
    alone = Rate(1, len(right) * trials, sum(right), sum(right), exact=exact)
    steps = sum((Counter(dict(each["steps"])) for each in results), Counter[int]())
    rate = Rate.of(right, trials) if clustered and not exact else alone
    return Score(**vars(rate), steps=steps, draws=len(right))
