"""What Wang's paper says of its two phases, against the runs."""

import math
from statistics import fmean

from assocore.golden.product.hebbian import capacity
from assocore.studies.paper.claims import Claim
from assocore.studies.paper.wang_points import Runs, typical_iterations
from assocore.studies.paper.wang_runs import (
    ALL_UNITS,
    BITS,
    ITERATIONS,
    PROBES,
    TARGET,
    UNITS,
    Result,
)

BASELINES = {"random-weights": "random weights", "scratch": "random weights and exponents"}


def recall_claims(runs: list[Result], hebbian: list[Result]) -> list[Claim]:
    """``runs`` are those of the paper's rule and number of units."""
    mean = {name: fmean(result[name] for result in hebbian) for name in hebbian[0]}
    before, after = (fmean(run[when] for run in runs) / PROBES for when in ("before", "after"))
    return [
        Claim(
            "wang3",
            f"With all weights, {BITS} bits hold {int(capacity(BITS))} patterns (eq. 3)",
            "at least 0.99 of them are fixed points",
            f"{mean['held_at_capacity']:.3f}",
            mean["held_at_capacity"] >= 0.99,
        ),
        Claim(
            "wang3",
            "Fewer than half of the weights are principal",
            "their share is below 50%",
            f"{mean['principal_share']:.1%}",
            mean["principal_share"] < 0.5,
        ),
        Claim(
            "wang3",
            "The principal weights recall nearly as well as all",
            "Pdc falls by at most 0.05",
            f"{mean['principal_pdc']:.3f} against {mean['whole_pdc']:.3f}",
            mean["whole_pdc"] - mean["principal_pdc"] <= 0.05,
        ),
        Claim(
            "wang3",
            "Phase 1 alone gives a high Pdc, such as 0.85",
            f"at least 0.85 with {UNITS} units",
            f"{before:.3f}",
            before >= 0.85,
        ),
        Claim(
            "wang3",
            f"{UNITS} units pass a Pdc of {TARGET} in {ITERATIONS:,} iterations",
            f"the mean Pdc is above {TARGET}",
            f"{after:.4f}",
            after > TARGET,
        ),
    ]


def time_claims(points: Runs) -> list[Claim]:
    typical = {place: typical_iterations(runs) for place, runs in points.items()}
    ours = typical["principal", ALL_UNITS]
    claims = [
        Claim(
            "wang4",
            f"Phase 1 at least halves the training, against {start}",
            f"at most half the median iterations, with {ALL_UNITS} units",
            f"{_count(ours)} against {_count(typical[rule, ALL_UNITS])}",
            ours < math.inf and ours <= typical[rule, ALL_UNITS] / 2,
        )
        for rule, start in BASELINES.items()
    ]
    sizes = sorted((size for rule, size in points if rule == "principal"), reverse=True)
    costs = [typical["principal", size] for size in sizes]
    setup, rest = (sum(run["seconds"][at] for run in points["principal", UNITS]) for at in (0, 1))
    return [
        *claims,
        Claim(
            "wang4",
            "Fewer units need more training",
            f"the median iterations rise, and never fall, from {sizes[0]} units to {sizes[-1]}",
            "; ".join(map(_count, costs)),
            costs == sorted(costs) and costs[0] < costs[-1],
        ),
        Claim(
            "wang4",
            "Phase 1 takes at most 10% of the training time",
            f"its share of the CPU time to the target, with {UNITS} units (timed, so it varies)",
            f"{setup / (setup + rest):.1%}",
            setup <= 0.1 * (setup + rest),
        ),
    ]


def _count(iterations: float) -> str:
    return f"{iterations:,.0f}" if iterations < math.inf else f"over {ITERATIONS:,}"
