"""Nearest-neighbour matching: keep the patterns themselves, and answer with the closest."""

import numpy as np

from assocore.golden.memory import one_step
from assocore.spec.recalls import Recalls
from assocore.spec.states import States

_BLOCK_DISTANCES = 1 << 24


def match_nearest(x: States, y: States, probes: States) -> Recalls:
    """For each probe, the pair whose x is nearest. Of equally near ones, the first wins."""
    keys = x.T.astype(np.float32)
    blocks = np.array_split(probes, 1 + len(probes) * len(x) // _BLOCK_DISTANCES)
    rows = np.concatenate([(block.astype(np.float32) @ keys).argmax(axis=1) for block in blocks])
    return one_step(x[rows], y[rows])
