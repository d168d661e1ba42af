"""Trains and measures designs on the engine, and never does the same thing twice."""

import enum
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from assocore.golden.measure import Measurer
from assocore.golden.probes import wrong_bits
from assocore.learning.rules import RULES
from assocore.spec.faults import NO_FAULTS, Faults
from assocore.spec.limits import MAX_SEED
from assocore.spec.model import Model
from assocore.studies.core.engine import Piece, StudyEngine
from assocore.studies.core.tolerance import (
    DEFAULT_MAPS,
    MOST_TESTED,
    TOLERATED_SHARE,
    Tolerance,
    find_tolerance,
)
from assocore.studies.explore.design import DesignPoint
from assocore.studies.explore.need import Need
from assocore.studies.explore.recipe import Recipe, unpacked
from assocore.studies.explore.trials import Measurement, Score, derived_seed, score_of
from assocore.studies.explore.workload import Workload

CLEAN_PROBES = 256
_SETS_PER_PIECE = 8


class Stream(enum.IntEnum):
    """Independent draws of libraries, probes and fault maps. All designs get the same ones."""

    LOOK, CONFIRM, EXAMPLE = range(3)
    # The very probes and maps of ``assocore faults``.
    CAMPAIGN = 3


class Sample(NamedTuple):
    """The first ``sets`` of a stream, for one training. By default the faults are the need's."""

    design: DesignPoint
    stream: Stream
    sets: int
    training: int = 0
    faults: Faults | None = None


@dataclass(frozen=True, eq=False)
class Evaluator:
    """A figure depends on the design, the workload, the need and the seed, and on no other design.

    A copy with another workload or need shares the work that is ``done``.
    """

    workload: Workload
    need: Need
    engine: StudyEngine
    seed: int
    done: dict[str, Any] = field(default_factory=dict)

    @property
    def probe_errors(self) -> float:
        """Those of training and, unless there is a test set, of every probe."""
        return float(self.need.probe_errors or 0)

    @property
    def test_size(self) -> int:
        return len(self.workload.test.x) if self.workload.test else 0

    @property
    def is_clustered(self) -> bool:
        """Whether the probes of a set share the luck of a library or a fault map."""
        return self.workload.is_random or bool(self.need.faults)

    @property
    def is_costly(self) -> bool:
        """Whether each set takes a training."""
        return self.workload.is_random and self.workload.is_trained

    def model(self, design: DesignPoint) -> Model:
        recipe = self._recipe(design, 0)
        (model,) = self._models([recipe], "Training")
        self.done[recipe.key] = model = model or recipe.build()
        return model.protected(design.protection)

    def measure(self, samples: Sequence[Sample], title: str) -> list[Score]:
        recipes = [self._recipe(each.design, each.training) for each in samples]
        models = self._models(recipes, f"{title}: training")
        pieces = [self._pieces(*each) for each in zip(samples, recipes, models, strict=True)]
        self._run([piece for some in pieces for piece in some], title)
        return [self._score(each.stream, some) for each, some in zip(samples, pieces, strict=True)]

    def tolerance(self, design: DesignPoint, target: float | None = None) -> Tolerance | None:
        """The flip rate that ``assocore faults`` reports for the design's model, if it recalls."""

        def success(faults: Faults) -> Score:
            sample = Sample(design, Stream.CAMPAIGN, DEFAULT_MAPS, faults=faults)
            return self.measure([sample], "Finding the highest tolerable rate of flips")[0]

        model = self.model(design)
        if not (clean := success(NO_FAULTS).success):
            return None
        return find_tolerance(
            Measurer(model, seed=self.seed, test=self.workload.test),
            TOLERATED_SHARE * clean if target is None else target,
            probe_errors=0 if self.test_size else self.probe_errors,
            interval=target is None,
            success=lambda setting: success(setting.faults),
        )

    def _recipe(self, design: DesignPoint, training: int) -> Recipe:
        """Further trainings take the seeds that follow the user's."""
        workload, need, aim = self.workload, self.need, None
        if not (workload.adapts and need.faults):
            # Training then takes no notice of the protection, so one model serves for all.
            design = replace(design, protection="none")
        if workload.matrix is None and "target" in RULES[workload.rule].options:
            # Above the need, so that a model's interval can clear it too.
            aim = round(1 - 0.7 * (1 - need.min_success), 6)
        seed = (self.seed + training) % (MAX_SEED + 1)
        return Recipe(workload, design, seed, self.probe_errors, need.faults, aim)

    def _models(self, recipes: list[Recipe], title: str) -> list[Model | None]:
        """Of those that serve more than one set, the trained ones and any that ``model`` made."""
        if self.workload.is_random:
            return [None] * len(recipes)
        if self.workload.is_trained:
            self._run(recipes, title, unpacked)
        return [self.done.get(recipe.key) for recipe in recipes]

    def _pieces(self, sample: Sample, recipe: Recipe, model: Model | None) -> list[Measurement]:
        faults = self.need.faults if sample.faults is None else sample.faults
        seed, sets, count = self.seed, sample.sets, min(self.test_size, MOST_TESTED) or None
        if sample.stream is not Stream.CAMPAIGN:
            seed = derived_seed(seed, sample.stream)
            count = None if self.is_clustered else CLEAN_PROBES
            if is_fixed(self.workload, self.probe_errors, faults):
                sets, count = 1, self.workload.pairs
            elif self.test_size and not faults:
                sets, count = 1, self.test_size
        step, protection = 1 if self.is_costly else _SETS_PER_PIECE, sample.design.protection
        spans = [range(at, min(at + step, sets)) for at in range(0, sets, step)]
        return [Measurement(recipe, model, protection, faults, seed, count, it) for it in spans]

    def _score(self, stream: Stream, pieces: list[Measurement]) -> Score:
        results = [self.done[piece.key] for piece in pieces]
        exact = is_fixed(self.workload, self.probe_errors, pieces[0].faults)
        if stream is Stream.CAMPAIGN:
            return score_of(results, True, exact)
        score = score_of(results, self.is_clustered, exact)
        trainings = score.draws if self.workload.is_random else 1
        return replace(score, trainings=trainings, test_size=self.test_size)

    def _run(
        self, pieces: Sequence[Piece], title: str, read: Callable[[Any], Any] = lambda data: data
    ) -> None:
        new = {piece.key: piece for piece in pieces if piece.key not in self.done}
        for piece, result in self.engine.run(title, new.values):
            self.done[piece.key] = read(result)


def is_fixed(workload: Workload, probe_errors: float, faults: Faults) -> bool:
    """Whether nothing is random, so that one recall of each pattern says all.

    A test set is a sample too.
    """
    sampled = workload.is_random or workload.test is not None
    return not (sampled or faults or wrong_bits(probe_errors, workload.n))
