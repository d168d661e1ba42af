"""The search: designs in order of cost, until one meets the need and does so again."""

import logging
import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from assocore.golden.theory import predict
from assocore.learning.rules import HEBB
from assocore.spec.progress import Progress
from assocore.studies.explore.design import DesignPoint, memory_bits, weight_count
from assocore.studies.explore.evaluator import CHUNK, CLEAN_PROBES, Evaluator, Stream
from assocore.studies.explore.hardware import Hardware, Steps, choose_lanes, routed
from assocore.studies.explore.need import Space
from assocore.studies.explore.trials import Condition, Score

log = logging.getLogger(__name__)

# Designs that are screened side by side, so that the workers have something to share.
_AHEAD = 4
# A design that theory or a first look puts this far below the target is not worth more.
_HOPELESS = 0.25
# Other scales are tried for a design that comes this near; where that takes training, for a few.
_NEAR, _MOST_RETRAINED = 0.15, 4
_SCALES, _SCALES_UNDER_FLIPS = (0.7, 1.4), (0.7, 0.5, 0.35)
# Routing takes minutes, and dearer designs are seldom smaller or faster.
_MOST_FAILED_ROUTES = 3
_FEWEST_SETS, _MOST_EXAMPLES = 16, 16


@dataclass
class DesignSearch:
    """``tuned`` has the form in which each design was tried, and ``confirmed`` its fresh sets."""

    evaluator: Evaluator
    space: Space
    synth: bool
    progress: Progress
    tuned: dict[DesignPoint, DesignPoint] = field(default_factory=dict)
    confirmed: dict[DesignPoint, int] = field(default_factory=dict)
    routed: dict[DesignPoint, Hardware] = field(default_factory=dict)
    _retrained: int = 0

    def cheapest(self, designs: Iterable[DesignPoint]) -> DesignPoint | None:
        """The first design to pass on the search's probes, and then on the report's."""
        order = sorted(filter(self.is_hopeful, dict.fromkeys(designs)), key=self.cost)
        for place, design in enumerate(order):
            # No time left can be given: the search ends with its first find.
            core = design.core(self.evaluator.workload)
            self.progress(f"Searching at {memory_bits(core) // weight_count(core)} bits", 0, 1)
            if place % _AHEAD == 0:
                self.screen(order[place : place + _AHEAD])
            if design not in self.tuned:
                self.tuned[design] = self._tune(design)
            if self._confirm(self.tuned[design]):
                return self.tuned[design]
            if sum(bool(each.problem) for each in self.routed.values()) >= _MOST_FAILED_ROUTES:
                break
        return None

    def cost(self, design: DesignPoint) -> tuple[int, int]:
        """Memory decides, and LUTs break a tie."""
        core = design.core(self.evaluator.workload)
        return memory_bits(core), self.hardware(design, Counter({3: 1})).luts

    def hardware(self, design: DesignPoint, steps: Steps) -> Hardware:
        core = design.core(self.evaluator.workload)
        return self.routed.get(design) or choose_lanes(
            core, steps, self.evaluator.need, self.space.lanes
        )

    def is_hopeful(self, design: DesignPoint) -> bool:
        """Whether neither the device, the time nor the theory rules it out."""
        fewest = Counter({len(self.evaluator.workload.memory.layers): 1})
        expected = predicted(self.evaluator, design)
        too_poor = expected is not None and expected < self.evaluator.need.min_success - _HOPELESS
        return not (too_poor or self.hardware(design, fewest).problem)

    def screen(self, designs: Iterable[DesignPoint], times: int = 1) -> list[Score]:
        """A first look on the search's probes, or one so many ``times`` as long."""
        condition = self.evaluator.condition
        sets = times * self._first_sets(condition)
        return self.evaluator.measure(
            Stream.SEARCH, {(design, condition): sets for design in designs}
        )

    def decide(self, design: DesignPoint, condition: Condition) -> Score:
        """Doubles the sets until the interval lies on one side of the target, within reason."""
        target, first = self.evaluator.need.min_success, self._first_sets(condition)
        sets = first
        while True:
            score = self.evaluator.score(Stream.SEARCH, design, condition, sets)
            # A design that is behind by now could only ever scrape past the target.
            behind = score.success < target - _HOPELESS * (sets < 4 * first)
            enough = sets >= 4 * self.proof(condition, 2 * _FEWEST_SETS)
            if score.low >= target or score.high < target or behind or enough:
                return score
            sets *= 2

    def proof(self, condition: Condition, least: int = _FEWEST_SETS) -> int:
        """The sets in which seeing no failure at all puts the interval above the target."""
        trials = 4 / max(1 - self.evaluator.need.min_success, 1e-9)
        sets = trials if condition.is_clustered(self.evaluator.workload) else trials / CLEAN_PROBES
        return max(math.ceil(round(sets, 6) / CHUNK) * CHUNK, least)

    def passes(self, design: DesignPoint, condition: Condition) -> tuple[Score, Score | None]:
        """Its score in the search and, if that met the target, on probes that are new."""
        evaluator, found = self.evaluator, self.decide(design, condition)
        if found.low < evaluator.need.min_success:
            return found, None
        # The number is fixed before any is seen, so the interval holds. Rare ruinous fault maps
        # could hide in fewer than `proof`. Libraries differ mildly, so dear ones may be fewer.
        costly = condition.needs_training(evaluator.workload) and not condition.faults
        least = _FEWEST_SETS if costly else self.proof(condition)
        sets = max(found.draws * (1 if found.success == 1 else 2), least)
        return found, evaluator.score(Stream.REPORT, design, condition, sets)

    def example(self, design: DesignPoint) -> tuple[int, Score]:
        """A random library on which the design's own model meets the target too; or the best."""
        tried: dict[int, Score] = {}
        for number in range(_MOST_EXAMPLES):
            library = self.evaluator.library(Stream.EXAMPLE, number)
            found, fresh = self.passes(design, replace(self.evaluator.condition, library=library))
            tried[library] = fresh or found
            if tried[library].low >= self.evaluator.need.min_success:
                return library, tried[library]
        return max(tried.items(), key=lambda item: item[1].success)

    def route(self, design: DesignPoint, steps: Steps) -> Hardware:
        if design not in self.routed:
            log.info("Synthesising %s", design)
            model = self.evaluator.model(design, self.evaluator.library(Stream.EXAMPLE, 0))
            estimated = self.hardware(design, steps)
            self.routed[design] = routed(model, estimated, self.evaluator.need, self.evaluator.seed)
        return self.routed[design]

    def _first_sets(self, condition: Condition) -> int:
        return 1 if condition.needs_training(self.evaluator.workload) else CHUNK

    def _confirm(self, design: DesignPoint) -> bool:
        if self.hardware(design, self.screen([design])[0].steps).problem:
            return False
        _, fresh = self.passes(design, self.evaluator.condition)
        if fresh is None:
            return False
        self.confirmed[design] = fresh.draws
        if fresh.low < self.evaluator.need.min_success:
            log.info("%s passed the search but not its confirmation; going on", design)
            return False
        hardware = self.hardware(design, fresh.steps)
        if self.synth and not hardware.problem:
            hardware = self.route(design, fresh.steps)
        return not hardware.problem

    def _tune(self, design: DesignPoint) -> DesignPoint:
        """The design at its best scale, if it needs one and is near enough to gain by it."""
        evaluator, need = self.evaluator, self.evaluator.need
        first = self.decide(design, evaluator.condition)
        # Under bit faults the scale can make all the difference.
        near = first.success >= need.min_success - _NEAR * (3 if need.has_bit_faults else 1)
        if first.low >= need.min_success or (evaluator.workload.is_trained and not near):
            return design
        if predicted(evaluator, design) is not None and not need.has_bit_faults:
            # By the theory, no scale is better for random patterns than the fitted one.
            return design
        if self._retrained == _MOST_RETRAINED:
            return design
        self._retrained += evaluator.workload.is_trained
        scales = _SCALES_UNDER_FLIPS if need.has_bit_faults else _SCALES
        forms = [design, *(replace(design, scale=scale) for scale in scales)]
        forms += [replace(design, afresh=True)] * evaluator.workload.adapts
        scores = self.screen(forms, 2)
        return max(zip(forms, scores, strict=True), key=lambda pair: pair[1].success)[0]


def predicted(evaluator: Evaluator, design: DesignPoint) -> float | None:
    """The theory's success, where it has one. It leaves out bit faults, which can only harm."""
    workload, faults = evaluator.workload, evaluator.need.faults
    if not workload.is_random or workload.rule != HEBB.name or min(workload.n, workload.p) < 32:
        return None
    return predict.success(
        *(workload.n, workload.p, workload.pairs),
        kind=workload.kind,
        fmt=design.format,
        probe_errors=evaluator.condition.probe_errors,
        **{name: getattr(faults, name) for name in predict.FAULTS},
    )
