"""The check of a core that takes a mask of unknown bits with each probe."""

from dataclasses import replace
from typing import Any

import numpy as np

from assocore.fpga.conformance.corners import corner_model
from assocore.fpga.conformance.host import Host
from assocore.golden.probes import random_states
from assocore.spec.recalls import Request

_HALF_STEPS = 4


async def unknown_bits(host: Host) -> None:
    """Each input as the only unknown one, and as the only known one; then ties and random sums."""
    for corner in ("largest", "zero", "random"):
        model = corner_model(host.model, corner, host.rng)
        # A threshold as large as the corner's would hide every input.
        if host.model.thresholds("y") is not None:
            level: dict[str, Any] = {
                f"{layer}_thresholds": np.zeros(model.size(layer), int) for layer in model.layers
            }
            model = replace(model, **level)
        for start in model.starts:
            size = model.size(start)
            count = host.times(12 * host.recall_cycles(_HALF_STEPS), 1, size)
            alone = np.eye(size, dtype=np.int8)[host.rng.permutation(size)[:count]]
            if corner == "largest":
                # The first kind settles a step later than if all were known. In the second, the
                # one known bit decides every sum.
                probes = np.vstack([1 - alone, -alone, np.ones_like(alone[:1])])
            else:
                probes = random_states(count + 1, size, host.rng)
                probes *= host.rng.random(probes.shape) < np.linspace(0, 0.9, count + 1)[:, None]
            await host.compare(model, Request(probes, start, _HALF_STEPS))
            await host.compare(model, Request(probes[:2], start, 1))
