"""The designs that were tried, as rows: their verdicts, and the Pareto front."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from assocore.golden.theory import predict
from assocore.learning.rules import HEBB
from assocore.spec.core import CoreConfig
from assocore.studies.core.tolerance import Tolerance
from assocore.studies.explore.design import DesignPoint, FormatFamily, memory_bits, weight_count
from assocore.studies.explore.hardware import Hardware, Limit
from assocore.studies.explore.search import DesignSearch
from assocore.studies.explore.trials import Score

RECOMMENDED, MEETS, UNSURE, MISSES = "recommended", "meets", "unsure", "misses"
# So many more failures, as a share, are not worth a dearer design.
_SLIGHT = 0.02


@dataclass(frozen=True)
class Candidate:
    """A design, as its model did on probes that training never saw.

    ``verdict`` is one of the four above, or says what is wrong with the hardware. A design that
    ``leads`` is the cheapest of its kind and family to meet the need. ``tolerance`` has the flip
    rate at which it keeps nine tenths of its success, if that was measured.
    """

    design: DesignPoint
    config: CoreConfig
    score: Score
    hardware: Hardware
    verdict: str
    leads: bool = False
    predicted: float | None = None
    tolerance: Tolerance | None = None
    on_front: bool = False

    @property
    def memory_bits(self) -> int:
        return memory_bits(self.config)

    @property
    def bits_per_weight(self) -> float:
        return self.memory_bits / weight_count(self.config)

    @property
    def cost(self) -> tuple[int, int, str]:
        return self.memory_bits, self.hardware.luts, str(self.design)

    @property
    def family(self) -> FormatFamily:
        return FormatFamily.of(self.design.format)

    @property
    def is_integer(self) -> bool:
        return self.family is FormatFamily.INTEGER

    @property
    def flip_rate(self) -> float | None:
        return self.tolerance.rate if self.tolerance else None

    def row(self) -> dict[str, Any]:
        """A line of results.csv."""
        design, hardware, tolerance = self.design, self.hardware, self.tolerance
        return {
            "design": str(design),
            "kind": self.config.kind,
            "format": str(design.format),
            "family": str(self.family),
            **(design.options or {"thresholds": design.thresholds}),
            "protection": design.protection,
            "scale_factor": 1.0,
            "verdict": self.verdict,
            **self.score.columns(),
            "probes": self.score.probes,
            "trainings": self.score.trainings,
            "predicted": self.predicted,
            "bits_per_weight": self.bits_per_weight,
            "memory_bits": self.memory_bits,
            **hardware.columns(),
            "flip_rate": self.flip_rate,
            "flip_rate_low": tolerance.ci_low if tolerance else None,
            "flip_rate_high": tolerance.ci_high if tolerance else None,
            "integer_grid": self.is_integer,
            "pareto": self.on_front,
        }


def candidates_of(search: DesignSearch, leaders: Sequence[DesignPoint] = ()) -> list[Candidate]:
    """Every design that the search has tried."""
    found = []
    for design, score in search.scores.items():
        hardware = search.hardware(design)
        verdict = hardware.problem or (MEETS if score.low >= search.target else UNSURE)
        verdict = MISSES if score.high < search.target else verdict
        config = replace(design.core(search.evaluator.workload), lanes=hardware.lanes)
        found.append(Candidate(design, config, score, hardware, verdict, design in leaders))
    return sorted(found, key=lambda each: each.cost)


def predicted(search: DesignSearch, design: DesignPoint) -> float | None:
    """The theory's success, where it has one. It leaves out bit faults, which can only harm."""
    workload, need = search.evaluator.workload, search.evaluator.need
    covered = workload.is_random and workload.rule == HEBB.name
    if not covered or min(workload.n, workload.p) < 32:
        return None
    return predict.success(
        *(workload.n, workload.p, workload.pairs),
        kind=workload.kind,
        fmt=design.format,
        probe_errors=search.evaluator.probe_errors,
        **{name: getattr(need.faults, name) for name in predict.FAULTS},
    )


def closest(candidates: Sequence[Candidate], target: float) -> Candidate:
    """The cheapest that fails only on its hardware; or else the one that recalls best."""
    if blocked := [it for it in candidates if it.hardware.problem and it.score.low >= target]:
        return min(blocked, key=lambda each: (each.hardware.limit is not Limit.TIME, each.cost))
    usable = [each for each in candidates if not each.hardware.problem] or candidates
    best = max(each.score.success for each in usable)
    near = [each for each in usable if each.score.success >= best - _SLIGHT * (1 - best)]
    return min(near, key=lambda each: each.cost)


def best_by_width(candidates: Sequence[Candidate]) -> list[Candidate]:
    """For each whole number of bits per weight, the one that leads, or else recalls best."""
    ranked = sorted(candidates, key=lambda each: (each.leads, each.score.success))
    best = {int(each.bits_per_weight): each for each in ranked}
    return [best[width] for width in sorted(best)]


def pareto_front(candidates: Sequence[Candidate], by_luts: bool = True) -> list[Candidate]:
    """Those that recall measurably better than all others of no more memory and no more LUTs.

    A gain within the interval is luck, and would put nearly every wide format on the front.
    """
    front: list[Candidate] = []
    usable = [each for each in candidates if not each.hardware.problem] or candidates
    for each in sorted(usable, key=lambda candidate: candidate.cost):
        rivals = [it for it in front if not by_luts or it.hardware.luts <= each.hardware.luts]
        best = max((it.score.success for it in rivals), default=0)
        if each.verdict == RECOMMENDED or each.score.low > best:
            front.append(each)
    return front
