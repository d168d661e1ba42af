"""What nearest-neighbour matching makes of a workload."""

from dataclasses import dataclass

import numpy as np

from assocore.golden.probes import draw_probes
from assocore.golden.success import Expected, succeeded
from assocore.studies.core.baseline import match_nearest
from assocore.studies.core.rate import Rate
from assocore.studies.explore.workload import Workload

_PROBES, _LIBRARIES = 4096, 16


@dataclass(frozen=True, kw_only=True)
class Baseline(Rate):
    """Its success without faults, and the bits of its patterns and their answers."""

    memory_bits: int


def nearest_neighbour(workload: Workload, probe_errors: float, seed: int) -> Baseline:
    """Judged as the memories are: on the layers that they compute, or on the label's code."""
    random, right = np.random.default_rng(seed), []
    libraries = _LIBRARIES if workload.is_random else 1
    layers = workload.memory.layers if workload.labels is None else "y"
    for _ in range(libraries):
        x, y = workload.library(int(random.integers(1 << 63)))
        rows, probes = next(draw_probes(x, _PROBES // libraries, probe_errors, random))
        expected: Expected = {layer: (x if layer == "x" else y)[rows] for layer in layers}
        if workload.test:
            probes, expected = workload.test.x, workload.test.expected(workload.outline)
        right += succeeded(match_nearest(x, y, probes), expected).tolist()
    answer_bits = workload.p * workload.paired
    if workload.labels is not None:
        answer_bits = (len(set(workload.labels)) - 1).bit_length()
    return Baseline(**vars(Rate.of(right)), memory_bits=workload.pairs * (workload.n + answer_bits))
