"""Trains and measures designs on the engine, and never does the same thing twice."""

import enum
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from assocore.learning.rules import RULES
from assocore.spec.faults import BIT_KINDS, NO_FAULTS
from assocore.spec.model import Model
from assocore.studies.core.engine import Piece, StudyEngine
from assocore.studies.core.journal import judge_mark
from assocore.studies.explore.design import DesignPoint, fault_maps
from assocore.studies.explore.need import Need
from assocore.studies.explore.recipe import WIDE, Recipe, unpacked
from assocore.studies.explore.trials import (
    Condition,
    FlipSearch,
    Measurement,
    Score,
    Source,
    built,
    score_of,
)
from assocore.studies.explore.workload import Workload

# Sets that share a model run in pieces of this many, and so grow by whole pieces.
CHUNK = 4
CLEAN_PROBES = 256
# The first word of every seed here, which keeps them apart from those of training and of `faults`.
_OURS = 0x6578706C


class Stream(enum.IntEnum):
    """Independent draws of libraries, probes and fault maps. All designs get the same ones."""

    SEARCH, REPORT, EXAMPLE = range(3)


class Evaluator:
    """A ``title`` is what the progress bar calls the work; without one, there is no bar."""

    def __init__(self, workload: Workload, need: Need, engine: StudyEngine, seed: int) -> None:
        self.workload, self.need, self.seed, self._engine = workload, need, seed, engine
        self.condition = Condition.of(workload, need)
        self._done: dict[str, Any] = {}

    def stream_seed(self, stream: Stream, *more: int) -> int:
        return int(
            np.random.default_rng([_OURS, stream, len(more), *more, self.seed]).integers(1 << 63)
        )

    def library(self, stream: Stream, number: int) -> int:
        return self.stream_seed(stream, number) if self.workload.is_random else self.seed

    def model(self, design: DesignPoint, library: int) -> Model:
        return built(self.sources([(design, library)])[0], design.protection)

    def sources(self, wanted: Sequence[tuple[DesignPoint, int]], title: str = "") -> list[Source]:
        """Each design's model of a library, unprotected."""
        recipes = [self._recipe(design, library) for design, library in wanted]
        return list(self._trained(recipes, title) if self.workload.is_trained else recipes)

    def measure(
        self,
        stream: Stream,
        wanted: Mapping[tuple[DesignPoint, Condition], int],
        title: str = "",
    ) -> list[Score]:
        """At least so many of the first sets of the stream, for each design under its condition."""
        jobs = [
            (place, design, condition, library, numbers)
            for place, ((design, condition), sets) in enumerate(wanted.items())
            for library, numbers in self._split(stream, condition, sets)
        ]
        sources = self.sources([(job[1], job[3]) for job in jobs], title and "Training")
        pieces, seed = [], self.stream_seed(stream)
        for (_, design, condition, library, numbers), source in zip(jobs, sources, strict=True):
            count = self._count(condition)
            under = condition.probe_errors, condition.faults.options(), count
            name = f"{stream.name}: {self._name(design, library)}"
            key = f"{self._mark(condition)}{numbers} of {name}, {under}"
            pieces.append(
                Measurement(key, source, design.protection, condition, seed, count, numbers)
            )
        parts: list[list[dict[str, Any]]] = [[] for _ in wanted]
        for (place, *_), result in zip(jobs, self._run(pieces, title), strict=True):
            parts[place].append(result)
        return [
            score_of(results, condition, self.workload)
            for (_, condition), results in zip(wanted, parts, strict=True)
        ]

    def score(self, stream: Stream, design: DesignPoint, condition: Condition, sets: int) -> Score:
        return self.measure(stream, {(design, condition): sets})[0]

    def flip_rates(
        self, targets: Mapping[DesignPoint, float], library: int, effort: int, title: str = ""
    ) -> list[float | None]:
        """For each design, the highest flip rate at which its success reaches its target."""
        sources = self.sources([(design, library) for design in targets])
        errors, seed = self.condition.probe_errors, self.stream_seed(Stream.REPORT)
        pieces = []
        for (design, target), source in zip(targets.items(), sources, strict=True):
            maps = effort * fault_maps(design, self.workload)
            name = f"{self._name(design, library)}, {target}, {maps}"
            key = f"{self._mark(self.condition)}flips: {name}"
            pieces.append(FlipSearch(key, source, design.protection, errors, target, maps, seed))
        return self._run(pieces, title)

    def _mark(self, condition: Condition) -> str:
        return judge_mark(condition.probe_errors, self.workload.labels is not None)

    def _name(self, design: DesignPoint, library: int) -> str:
        return f"{self._recipe(design, library).key}, {design.protection}"

    def _count(self, condition: Condition) -> int | None:
        if condition.is_clustered(self.workload):
            return None
        return self.workload.pairs if condition.is_exact(self.workload) else CLEAN_PROBES

    def _split(
        self, stream: Stream, condition: Condition, sets: int
    ) -> Iterator[tuple[int, range]]:
        if condition.varies(self.workload):
            yield from ((self.library(stream, at), range(at, at + 1)) for at in range(sets))
            return
        library = self.seed if condition.library is None else condition.library
        if condition.is_exact(self.workload):
            yield library, range(1)
        else:
            yield from ((library, range(at, at + CHUNK)) for at in range(0, sets, CHUNK))

    def _recipe(self, design: DesignPoint, library: int) -> Recipe:
        """Training sees the need's faults, but for those that protection will deal with."""
        faults, rule = self.need.faults, RULES.get(self.workload.rule)
        if not self.workload.adapts or design.format == WIDE:
            faults = NO_FAULTS
        elif design.protection != "none":
            faults = faults.with_rates(dict.fromkeys(BIT_KINDS, 0))
        # Above the target, so that a model's interval can clear it too.
        aim = (
            round(1 - 0.7 * (1 - self.need.min_success), 6)
            if rule and "target" in rule.options
            else None
        )
        bare = replace(design, protection="none")
        return Recipe(self.workload, bare, library, self.condition.probe_errors, faults, aim)

    def _trained(self, recipes: list[Recipe], title: str) -> list[Model]:
        """First the models that others start from: wide ones, and those at the fitted scale."""
        new = {recipe.key: recipe for recipe in recipes if recipe.key not in self._done}
        wide = {
            key: self._recipe(DesignPoint(WIDE, thresholds=each.design.thresholds), each.library)
            for key, each in new.items()
            if self.workload.adapts
            if each.design.format != WIDE and not each.design.afresh
        }
        fitted = {
            key: replace(each, design=replace(each.design, scale=1.0))
            for key, each in new.items()
            if each.design.scale != 1
        }
        if wide or fitted:
            self._trained([*wide.values(), *fitted.values()], title and "Training a wide model")
        for key, earlier in wide.items():
            new[key] = replace(new[key], initial=self._done[earlier.key])
        for key, earlier in fitted.items():
            new[key] = replace(new[key], fitted_scale=self._done[earlier.key].scale)
        self._run(list(new.values()), title, unpacked)
        return [self._done[recipe.key] for recipe in recipes]

    def _run(
        self, pieces: Sequence[Piece], title: str, read: Callable[[Any], Any] = lambda data: data
    ) -> list[Any]:
        new = {piece.key: piece for piece in pieces if piece.key not in self._done}
        for piece, result in self._engine.run(title, new.values):
            self._done[piece.key] = read(result)
        return [self._done[piece.key] for piece in pieces]
