"""Nearest-neighbour matching: keep the patterns themselves, and answer with the closest."""

from dataclasses import dataclass

import numpy as np

from assocore.golden.conflicts import first_equal
from assocore.golden.probes import with_errors
from assocore.studies.explore.workload import Workload
from assocore.studies.intervals import Tally

_PROBES, _LIBRARIES = 4096, 16
_BLOCK_DISTANCES = 1 << 24


@dataclass(frozen=True)
class Baseline:
    """Its success without faults, and the bits of its patterns and their answers."""

    success: float
    ci_low: float
    ci_high: float
    probes: int
    memory_bits: int


def nearest_neighbour(workload: Workload, probe_errors: float, seed: int) -> Baseline:
    """Judged as the memories are. Of equally near patterns, the first wins."""
    random = np.random.default_rng(seed)
    libraries, right = _LIBRARIES if workload.is_random else 1, 0
    for _ in range(libraries):
        x, y = workload.library(int(random.integers(1 << 63)))
        whole = workload.kind == "bam" and workload.labels is None
        answers = first_equal(np.hstack([x, y]) if whole else y)
        pairs = np.resize(random.permutation(len(x)), _PROBES // libraries)
        stored = x.T.astype(np.float32)
        for block in np.array_split(pairs, 1 + len(pairs) * len(x) // _BLOCK_DISTANCES):
            overlaps = with_errors(x[block], probe_errors, random).astype(np.float32) @ stored
            right += int((answers[overlaps.argmax(axis=1)] == answers[block]).sum())
    tally = Tally(1, _PROBES, right, right)
    answer_bits = workload.p * workload.paired
    if workload.labels is not None:
        answer_bits = (len(set(workload.labels)) - 1).bit_length()
    bits = workload.pairs * (workload.n + answer_bits)
    return Baseline(tally.success, *tally.interval, _PROBES, bits)
