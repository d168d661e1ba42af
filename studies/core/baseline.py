"""Nearest-neighbour matching: keep the patterns themselves, and answer with the closest."""

import numpy as np

from assocore.golden.exact import BLOCK_SUMS, ExactMatrix, SignMatrix
from assocore.golden.memory import one_step
from assocore.spec.recalls import Recalls
from assocore.spec.states import States, row_blocks


def match_nearest(x: States, y: States, probes: States) -> Recalls:
    """For each probe, the pair whose x is nearest. Of equally near ones, the first wins."""
    rows, best = np.zeros(len(probes), np.intp), np.full(len(probes), -np.inf)
    for keys in row_blocks(x):
        matrix = SignMatrix(x[keys]) if probes.all() else ExactMatrix(x[keys])
        step = BLOCK_SUMS // len(x[keys]) + 1
        for block in (slice(first, first + step) for first in range(0, len(probes), step)):
            overlaps = matrix.overlaps(probes[block])
            found, top = overlaps.argmax(axis=1) + keys.start, overlaps.max(axis=1)
            rows[block] = np.where(top > best[block], found, rows[block])
            best[block] = np.maximum(top, best[block])
    return one_step(x[rows], y[rows])
