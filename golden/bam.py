"""Exact recall in a bidirectional associative memory."""

import numpy as np

from assocore.golden.faults import flagged
from assocore.golden.recurrent import Recurrent
from assocore.spec.recalls import HalfStep, Recalls
from assocore.spec.states import States, other_layer


class Bam(Recurrent):
    """A BAM as it reads under one set of faults."""

    def recall(self, probes: States, start: str, max_half_steps: int, trace: bool) -> Recalls:
        """Recall from layer ``start``. A probe leaves the batch as soon as it has converged."""
        count, target = len(probes), other_layer(start)
        states = {start: probes.copy(), target: np.ones((count, self.model.size(target)), np.int8)}
        half_steps = np.zeros(count, np.int64)
        converged = np.zeros(count, np.bool_)
        steps = []
        running, source = np.arange(count), probes
        for half_step in range(1, max_half_steps + 1):
            # A slice is faster than the numbers of all rows.
            rows = running if len(running) < count else slice(None)
            old = states[target][rows]
            new, sums = self._step(source, old, target, trace)
            changed = (new != old).any(axis=1) if half_step > 1 else None
            states[target][rows], half_steps[rows] = new, half_step
            if sums is not None:
                steps.append(HalfStep(target, running, sums, new))
            if changed is not None and (going := np.count_nonzero(changed)) < len(running):
                converged[rows] = ~changed
                if not going:
                    break
                running, new = running[changed], new[changed]
            source, target = new, other_layer(target)
        # An unknown neuron that was never computed reads as +1.
        states[start] |= 1
        recalls = Recalls(
            states["x"], states["y"], converged, half_steps, trace=steps if trace else None
        )
        errors = self._errors[other_layer(start)] | self._errors[start] & (max_half_steps > 1)
        return flagged(recalls, self.model, errors)

    def energy(self, x: States, y: States) -> list[int]:
        """-(y W x) less each layer's thresholds times its states, for each row of x and y.

        No half-step raises it.
        """
        return self._energy(x, y, self.thresholds.get("x"))
