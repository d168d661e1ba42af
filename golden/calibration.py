"""Setting the rejection threshold, between the scores of chance and those of noisy patterns."""

import math
from dataclasses import replace
from statistics import NormalDist

import numpy as np

from assocore.golden.probes import (
    DEFAULT_PROBE_ERRORS,
    draw_probes,
    random_states,
    wrong_bits,
)
from assocore.golden.recall import memory
from assocore.spec.answer_table import answer_table
from assocore.spec.base_model import MinScore
from assocore.spec.model import Model
from assocore.spec.states import States

# The share of random probes that may reach the level of chance.
_FALSE_ACCEPTS = 5e-4
# The threshold lies this far up from chance towards the trained noise. Nearer to that, it would
# refuse noisier or half-known probes that the memory recalls well.
_RISE = 0.25
_SAMPLED_PROBES, _SAMPLED_MISSES = 1024, 0.002
# The highest of many sums has a longer tail than a normal law, as in Gumbel's.
_GUMBEL_DEVIATIONS = 5.5
_STREAM = 0x63616C69


def calibrated(
    model: Model, probe_errors: float | None = None, min_score: MinScore = None
) -> Model:
    """The model with thresholds that refuse random probes, and pass those with ``probe_errors``.

    Where it cannot do both, it passes them. By default they are those that it was trained for.
    A model that keeps no patterns has nothing to measure, and gets no threshold.
    A ``min_score`` overrules that of layer x, and ``"none"`` those of both layers.
    """
    if min_score == "none":
        return replace(model, min_score=None, y_min_score=None)
    if probe_errors is None:
        probe_errors = model.training.get("probe_errors", DEFAULT_PROBE_ERRORS)
    levels = _sampled_levels if model.memory.keys else _overlap_levels
    found = {start: levels(model, start, probe_errors) for start in model.starts}
    for start, ends in found.items():
        if ends is not None:
            chance, noisy = ends
            model = model.rejecting(min(noisy, math.ceil(chance + _RISE * (noisy - chance))), start)
    return model.rejecting(min_score)


def _overlap_levels(model: Model, start: str, errors: float) -> tuple[float, int] | None:
    """Overlaps need no recall: a random probe's is binomial, whatever the weights and faults."""
    if (table := answer_table(model, start)) is None:
        return None
    size = model.size(start)
    deviations = -NormalDist().inv_cdf(_FALSE_ACCEPTS / len(table.pairs))
    return deviations * math.sqrt(size), size - 2 * wrong_bits(errors, size)


def _sampled_levels(model: Model, start: str, errors: float) -> tuple[float, int] | None:
    if (patterns := model.patterns(start)) is None:
        return None
    golden, rng = memory(model), np.random.default_rng(_STREAM)

    def scores(probes: States) -> States:
        return np.asarray(golden.recall(probes, start, 1, False).score)

    chance = scores(random_states(_SAMPLED_PROBES, patterns.shape[1], rng))
    # Noise can raise the score of a trained key, so clean patterns are tried too.
    drawn = (next(draw_probes(patterns, _SAMPLED_PROBES, share, rng)) for share in (0, errors))
    noisy = min(np.quantile(scores(each.states), _SAMPLED_MISSES, method="lower") for each in drawn)
    return float(chance.mean() + _GUMBEL_DEVIATIONS * chance.std()), int(noisy)
