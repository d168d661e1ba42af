"""What nearest-neighbour matching makes of a workload: in principle, and as a core."""

import shlex
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from assocore.golden.probes import draw_probes
from assocore.golden.success import Expected, succeeded
from assocore.learning.rules import PATTERNS
from assocore.spec.kinds import NEAREST
from assocore.spec.limits import MAX_SLOTS
from assocore.studies.core.baseline import match_nearest
from assocore.studies.core.rate import Rate
from assocore.studies.explore.design import DesignPoint, memory_bits
from assocore.studies.explore.evaluator import Evaluator, Sample, Stream
from assocore.studies.explore.hardware import Hardware, choose_lanes
from assocore.studies.explore.workload import Workload

_PROBES, _LIBRARIES = 4096, 16


@dataclass(frozen=True, kw_only=True)
class Baseline(Rate):
    """Its success without faults, and the bits of its patterns and their answers."""

    memory_bits: int


@dataclass(frozen=True)
class NearestCore:
    """The best-match core with a binary key for each pattern, under the need's faults."""

    success: float
    memory_bits: int
    hardware: Hardware
    probe_errors: float
    arguments: tuple[str, ...]

    def command(self, model: str) -> str:
        """Builds it: from the user's files or, without any, from the patterns of ``model``."""
        kind = "--kind", "nearest", "--probe-errors", f"{self.probe_errors:g}"
        core = "-o", "nearest", "--lanes", str(self.hardware.lanes)
        if not self.arguments:
            return shlex.join(["assocore", "explore", model, *kind, *core])
        training = shlex.join(["assocore", "train", *self.arguments, *kind, "-o", "nearest.npz"])
        return f"{training} && {shlex.join(['assocore', 'verilog', 'nearest.npz', *core])}"

    def columns(self) -> dict[str, Any]:
        return {"success": self.success, "memory_bits": self.memory_bits, **self.hardware.columns()}


def nearest_core(evaluator: Evaluator, lanes: int | None) -> NearestCore | None:
    """None if there are more patterns than it can have keys."""
    if evaluator.workload.pairs > MAX_SLOTS:
        return None
    plain: dict[str, Any] = {
        "kind": NEAREST.name,
        "rule": PATTERNS.name,
        "matrix": None,
        "options": {},
    }
    workload, design = replace(evaluator.workload, **plain), DesignPoint(PATTERNS.format)
    sample = Sample(design, Stream.LOOK, 4 if workload.is_random else 16)
    (score,) = replace(evaluator, workload=workload).measure([sample], "Trying a best-match core")
    core, errors = design.core(workload), evaluator.probe_errors
    hardware = choose_lanes(core, score.steps, evaluator.need, lanes)
    return NearestCore(score.success, memory_bits(core), hardware, errors, workload.arguments)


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
