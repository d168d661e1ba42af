"""Exact recall in a Hopfield network whose neurons all change at once."""

import numpy as np

from assocore.golden.faults import flagged
from assocore.golden.recurrent import Recurrent
from assocore.spec.faults import NO_FAULTS, Faults
from assocore.spec.model import HopfieldModel
from assocore.spec.recalls import HalfStep, Recalls
from assocore.spec.states import States


class Hopfield(Recurrent):
    """A Hopfield network as it reads under one set of faults. Its diagonal is zero under any."""

    def __init__(self, model: HopfieldModel, faults: Faults = NO_FAULTS) -> None:
        super().__init__(model, faults)
        np.fill_diagonal(self._units, 0)
        self.alive["x"] = self.alive["y"]

    def recall(self, probes: States, start: str, max_half_steps: int, trace: bool) -> Recalls:
        """Step until a state equals the last one (converged) or the one before that (not)."""
        count = len(probes)
        answers = probes.copy()
        half_steps = np.zeros(count, np.int64)
        converged = np.zeros(count, np.bool_)
        steps = []
        running, old, older = np.arange(count), probes, probes
        for half_step in range(1, max_half_steps + 1):
            new, sums = self._step(old, old, "y", trace)
            answers[running] = new
            half_steps[running] = half_step
            if sums is not None:
                steps.append(HalfStep("y", running, sums, new))
            changed = (new != old).any(axis=1)
            converged[running[~changed]] = True
            going = changed & (new != older).any(axis=1)
            running, old, older = running[going], new[going], old[going]
            if not len(running):
                break
        recalls = Recalls(
            probes.copy(), answers, converged, half_steps, trace=steps if trace else None
        )
        return flagged(recalls, self.model, self._errors["y"])

    def energy(self, before: States, after: States) -> list[int]:
        """-(after W before) less the thresholds times both states, for each row of the two.

        At a fixed point that is twice Hopfield's energy. His can rise when all neurons change at
        once; this cannot, if W is symmetric.
        """
        return self._energy(before, after, self.thresholds.get("y"))
