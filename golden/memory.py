"""What the reference model of every kind can do."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from assocore.base.errors import AssocoreError
from assocore.spec.faults import Store
from assocore.spec.recalls import HalfStep, Recalls
from assocore.spec.states import States

# From the shape of a store's weights and the store, the real number that multiplies each.
Gains = Callable[[tuple[int, ...], Store], NDArray[Any]]


class GoldenModel(ABC):
    """A model as it reads under one set of faults, ready for any number of batches."""

    @abstractmethod
    def recall(self, probes: States, start: str, max_half_steps: int, trace: bool) -> Recalls: ...

    def energies(self, probes: States, trace: list[HalfStep]) -> list[list[int]]:
        """Each probe's energy after each of its half-steps, if the kind has an energy."""
        return []

    def with_gains(self, gains: Gains) -> Callable[[States], Recalls]:
        """Recall from x with weights that are real numbers, as no core has them."""
        raise AssocoreError("this kind takes the hardware's noise only; use --noise hardware")


def one_step(x: States, y: States) -> Recalls:
    """The recalls of a memory that answers at once, and so always converges."""
    ones = np.ones(len(x), np.int64)
    return Recalls(x, y, ones > 0, ones)
