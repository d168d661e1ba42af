"""The longest recalls that can be arranged.

A BAM always settles. Its chain passes a -1 from x[0] to y[0], x[1], y[1] and so on, by one neuron
in each half-step. A single layer with lopsided weights need never settle.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from assocore.fpga.conformance.corners import with_thresholds
from assocore.fpga.conformance.edges import Trial
from assocore.golden.recall import recall
from assocore.quant import Codes
from assocore.spec.base_model import Integers
from assocore.spec.model import Model
from assocore.spec.recalls import Request


def endless_recall(model: Model, limit: int) -> Trial:
    """One half of a single layer follows the other, which opposes it, in a cycle of four steps.

    It is cut off at the highest count within ``limit`` that has all its bits set.
    """
    half, turns = model.n // 2, 1 - np.arange(model.n) % 2 * 2
    # Within a half, the signs alternate and so cancel.
    signs = -np.outer(turns, turns)
    signs[:half, half:], signs[half:, :half] = 1, -1
    codes = model.format.element.encode(signs * model.format.unit)
    probe = np.ones((1, model.n), np.int8)
    cut = (1 << (limit + 1).bit_length() - 1) - 1
    return with_thresholds(replace(model, codes=codes), 0), Request(probe, "x", cut)


def long_recalls(model: Model, limit: int) -> Iterator[Trial]:
    """A BAM's recalls of up to ``limit`` half-steps. Any tile shifts of the model must be equal.

    The longest chain is also cut off where the count's highest bit comes on, and just before.
    """
    n, p, fmt = model.n, model.p, model.format
    probe = np.ones((1, n), np.int8)
    probe[0, 0] = -1

    def half_steps(chain: Model) -> int:
        return int(recall(chain, probe, max_half_steps=limit).half_steps[0])

    best = with_thresholds(replace(model, codes=_sparse_codes(model)), -1)
    steps = half_steps(best)
    # A chain of signs breaks if it leaves too few neurons spare, so shorter ones are tried in turn.
    for links in reversed(range(1, min(n, p, limit // 2 + 2))):
        if steps < min(2 * links, limit) and (n - links) * (p - links) >= 2 * links:
            codes = fmt.element.encode(_signs(n, p, links) * fmt.unit)
            chain = with_thresholds(replace(model, codes=codes), 0)
            if (reached := half_steps(chain)) > steps:
                best, steps = chain, reached
    highest = 1 << steps.bit_length() - 1
    for cut in sorted({highest - 1, highest, limit} - {0, 1, 2}):
        yield best, Request(probe, "x", cut)


def _sparse_codes(model: Model) -> Codes:
    """A neuron follows the one before it by a threshold that breaks the tie, or a heavier weight.

    This is quick to load. But it needs zeros, and without thresholds it runs out of codes.
    """
    links = np.arange(min(2 * model.n - 1, 2 * model.p))
    falling = (model.format.largest_code - links).clip(0)
    codes = np.zeros_like(model.codes)
    codes[links // 2, (links + 1) // 2] = falling if model.thresholds("y") is None else 1
    return codes


def _signs(n: int, p: int, links: int) -> Integers:
    """Weights of +1 and -1 alone, for a chain of that many neurons in each layer.

    Those between distant neurons alternate, and so cancel. The spare neurons hold each other at +1,
    and take turns to bias a neuron so that its sum is 0 or 1 until the one before it changes.
    """
    ahead = np.arange(links) - np.arange(links)[:, None]
    distance = np.maximum(-ahead, ahead - 1)
    signs = np.ones((p, n), np.int64)
    signs[:links, :links] = chain = np.where((distance > 0) & (distance % 2 == 0), -1, 1)
    y_sums = np.where(ahead < 0, -chain, chain).sum(axis=1)
    x_sums = np.where(ahead > 1, -chain, chain).sum(axis=0)
    for rows, sums in ((signs, y_sums), (signs.T, x_sums)):
        spare = rows.shape[1] - links
        negative = (sums[:, None] + spare) // 2
        turn = (np.arange(spare) - negative.cumsum(axis=0) + negative) % spare
        rows[:links, links:] = np.where(turn < negative, -1, 1)
    return signs
