"""The search. Whether a design meets the need is settled by that design alone.

So a narrower range can only leave designs out, and never finds a cheaper one.

1. A grid of formats gets a first look.
2. In each family, the cheapest design that may meet the need is measured again, on a number of new
   trials that is fixed beforehand. Its whole 95% interval must clear the target.
3. If its rule trains, it must do that with the next two seeds as well.
4. Every cheaper design of the family is then tried in the same way, unless it cannot fit the device
   or meet the time. If nothing in step 1 met the need, other formats are not tried.
"""

import logging
import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import takewhile

from assocore.studies.explore.design import DesignPoint, memory_bits
from assocore.studies.explore.evaluator import CLEAN_PROBES, Evaluator, Sample, Stream
from assocore.studies.explore.hardware import Hardware, choose_lanes, routed
from assocore.studies.explore.need import Space
from assocore.studies.explore.trials import Score

log = logging.getLogger(__name__)

TRAININGS = 3
# Routing takes minutes, and dearer designs are seldom smaller or faster.
MOST_FAILED_ROUTES = 3
# The designs of a group that are tried side by side, so that the workers have something to share.
_AHEAD = 4
_COSTLY_LOOK, _LOOK, _LONGEST_LOOK, _CONFIRM = 4, 16, 128, 32


@dataclass
class DesignSearch:
    """``scores`` has every design that was tried, and ``settled`` those whose score is final."""

    evaluator: Evaluator
    space: Space
    synth: bool = False
    scores: dict[DesignPoint, Score] = field(default_factory=dict)
    settled: set[DesignPoint] = field(default_factory=set)
    routed: dict[DesignPoint, Hardware] = field(default_factory=dict)
    _hardware: dict[tuple[DesignPoint, str], Hardware] = field(default_factory=dict)

    @property
    def target(self) -> float:
        return self.evaluator.need.min_success

    @property
    def gave_up(self) -> bool:
        return sum(bool(each.problem) for each in self.routed.values()) >= MOST_FAILED_ROUTES

    def cheapest(
        self,
        groups: Sequence[Sequence[DesignPoint]],
        optional: Callable[[DesignPoint], bool] = lambda _: False,
    ) -> list[DesignPoint]:
        """Of each group that has one, the cheapest design to meet the need; the best comes first.

        Every cheaper design of the group is tried. An ``optional`` one is tried only to make sure
        of that or, in a group where nothing meets the need, if it would beat all groups.
        """
        workload = self.evaluator.workload
        bits = {design: memory_bits(design.core(workload)) for group in groups for design in group}
        while True:
            passed = [[bits[design] for design in group if self.meets(design)] for group in groups]
            least = min((each for some in passed for each in some), default=0)
            unseen, leaders = [], []
            for group, some in zip(groups, passed, strict=True):
                bound = min(some, default=least)
                wanted = [
                    it for it in group if bits[it] <= bound or it in self.scores or not optional(it)
                ]
                order = sorted(filter(self._could_fit, wanted), key=self.cost)
                before = list(takewhile(lambda design: not self._is_hopeful(design), order))
                unseen += (new := [each for each in before if each not in self.scores][:_AHEAD])
                leaders += [] if new else order[len(before) :][:1]
            leaders.sort(key=self.cost)
            if unseen or not self.settled.issuperset(leaders):
                self.look(unseen)
                self._confirm([design for design in leaders if design not in self.settled])
            elif not (self.synth and leaders) or leaders[0] in self.routed:
                return leaders
            elif self.gave_up:
                return []
            else:
                self.route(leaders[0])

    def look(self, designs: Iterable[DesignPoint], title: str = "Trying designs") -> None:
        """A first score for each new one, from more sets if a few leave the verdict open."""
        new = [design for design in dict.fromkeys(designs) if design not in self.scores]
        costly = self.evaluator.is_costly
        self._measure(dict.fromkeys(new, _COSTLY_LOOK if costly else _LOOK), Stream.LOOK, title)
        close = [it for it in new if self.scores[it].low < self.target <= self.scores[it].high]
        more = min(max(self._proof, _CONFIRM), _LONGEST_LOOK)
        self._measure(dict.fromkeys([] if costly else close, more), Stream.LOOK, title)

    def retrain(self, designs: Iterable[DesignPoint]) -> None:
        """Widen each score's interval by the luck of training. Random libraries have that in."""
        workload = self.evaluator.workload
        if workload.is_random or not workload.is_trained:
            return
        new = [design for design in designs if not self.scores[design].others]
        samples = [
            Sample(design, Stream.CONFIRM, max(self.scores[design].draws, _CONFIRM), training)
            for training in range(1, TRAININGS)
            for design in new
        ]
        scores = self.evaluator.measure(samples, "Trying other seeds")
        for at, design in enumerate(new):
            others = tuple(scores[at :: len(new)])
            self.scores[design] = replace(self.scores[design], trainings=TRAININGS, others=others)
        self.settled.update(new)

    def meets(self, design: DesignPoint) -> bool:
        """Whether that has been shown."""
        return design in self.settled and self._is_hopeful(design)

    def cost(self, design: DesignPoint) -> tuple[int, int, str]:
        """Memory decides, and LUTs break a tie."""
        core, luts = design.core(self.evaluator.workload), self._estimate(design, Counter([3])).luts
        return memory_bits(core), luts, str(design)

    def hardware(self, design: DesignPoint) -> Hardware:
        return self.routed.get(design) or self._estimate(design, self.scores[design].steps)

    def route(self, design: DesignPoint) -> None:
        if design not in self.routed:
            log.info("Synthesising %s", design)
            evaluator, estimate = self.evaluator, self.hardware(design)
            model = evaluator.model(design)
            self.routed[design] = routed(model, estimate, evaluator.need, evaluator.seed)

    def _confirm(self, designs: list[DesignPoint]) -> None:
        """On new probes, whose number is fixed before any is seen, so that the interval holds."""
        wanted = {design: self._sets_to_confirm(self.scores[design]) for design in designs}
        sets = 2 * _COSTLY_LOOK
        while self.evaluator.is_costly and sets < max(wanted.values(), default=0):
            # Giving up early can only turn a design down.
            self._measure(dict.fromkeys(wanted, sets), Stream.CONFIRM, "Confirming")
            wanted = {it: n for it, n in wanted.items() if self.scores[it].success >= self.target}
            sets *= 2
        self._measure(wanted, Stream.CONFIRM, "Confirming")
        self.settled.update(designs)
        self.retrain([design for design in designs if self.meets(design)])

    def _sets_to_confirm(self, look: Score) -> int:
        """Enough, within reason, for an interval half as wide as the lead that the look saw."""
        least, lead = max(self._proof, _CONFIRM), look.success - self.target
        if lead <= 0 or self.evaluator.is_costly:
            return least
        enough = math.ceil(look.draws * (2 * (look.success - look.low) / lead) ** 2)
        return min(max(enough, least), 8 * least)

    @property
    def _proof(self) -> int:
        """The sets in which seeing no failure at all puts the interval above the target."""
        trials = 4 / max(1 - self.target, 1e-4)
        return math.ceil(round(trials / (1 if self.evaluator.is_clustered else CLEAN_PROBES), 6))

    def _measure(self, sets: dict[DesignPoint, int], stream: Stream, title: str) -> None:
        samples = [Sample(design, stream, count) for design, count in sets.items()]
        self.scores |= dict(zip(sets, self.evaluator.measure(samples, title), strict=True))

    def _is_hopeful(self, design: DesignPoint) -> bool:
        if (score := self.scores.get(design)) is None:
            return False
        end = score.low if design in self.settled else score.high
        return end >= self.target and not self.hardware(design).problem

    def _could_fit(self, design: DesignPoint) -> bool:
        """Whether the device has room for it, and its shortest recall is fast enough."""
        fewest = Counter([len(self.evaluator.workload.memory.layers)])
        return not self._estimate(design, fewest).problem

    def _estimate(self, design: DesignPoint, steps: Counter[int]) -> Hardware:
        if (key := (design, str(steps))) not in self._hardware:
            core = design.core(self.evaluator.workload)
            self._hardware[key] = choose_lanes(core, steps, self.evaluator.need, self.space.lanes)
        return self._hardware[key]
