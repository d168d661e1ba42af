"""How a pattern becomes a key beside those that a best-match memory already has."""

from typing import NamedTuple

import numpy as np

from assocore.quant import Codes
from assocore.spec.base_model import Integers
from assocore.spec.nearest import NearestModel

# A new key may win this share of the stored patterns that have other answers.
_CAPTURED = 1e-3
_SAMPLED_PAIRS = 1024


class PatternKey(NamedTuple):
    """By a tile's shift: the ``codes`` for -1 and for +1, and the ``sizes`` of those weights.

    The key's threshold is ``own_score`` less the sum of the sizes, so that is what its own pattern
    scores. A memory without thresholds cannot take a pattern that would score more.
    """

    codes: Codes
    sizes: Integers
    own_score: int
    fits: bool


def pattern_key(model: NearestModel) -> PatternKey:
    (size, own_score), fmt = pattern_scale(model), model.format.element
    shifts = np.arange(model.format.largest_shift + 1)
    codes = fmt.encode(np.outer(size * fmt.unit / 2.0**shifts, [-1, 1]))
    fits = model.key_thresholds is not None or own_score >= model.n * size
    return PatternKey(codes, fmt.units(codes[:, 1]) << shifts, own_score, fits)


def pattern_scale(model: NearestModel) -> tuple[int, int]:
    """The size of a pattern's weights, which is the largest among the keys, and its own score.

    That score makes the keys compete by Euclidean distance. Trained keys are far from all patterns,
    though, and would lose every probe to one. So it is lowered until the stored patterns are safe.
    """
    if model.pattern_scale is not None:
        return model.pattern_scale
    fmt, keys = model.format.element, model.units()[model.used].astype(np.float64)
    size = int(np.abs(keys).max(initial=0) or fmt.largest / fmt.unit)
    own_score, thresholds = float(model.n * size), np.zeros(len(keys), np.int64)
    if model.key_thresholds is not None and len(keys):
        thresholds = model.key_thresholds[model.used]
        own_score = own_score / 2 + np.mean(thresholds + np.square(keys).sum(axis=1) / (2 * size))
    if model.x is None or model.y is None or not len(keys):
        return size, round(own_score)
    rows = np.random.default_rng(0).permutation(len(model.x))[:_SAMPLED_PAIRS]
    x, y = model.x[rows].astype(np.float32), model.y[rows].astype(np.float32)
    best = (x @ keys.T + thresholds).max(axis=1)
    # What each pattern, as a key, may score for itself before it wins each other pattern.
    limits = (best + size * (model.n - x @ x.T).astype(np.float64))[y @ y.T < model.p]
    safe = np.quantile(limits, _CAPTURED, method="lower") if len(limits) else np.inf
    least = best.max() + (best.max() != own_score)
    return size, round(max(min(own_score, safe), least))
