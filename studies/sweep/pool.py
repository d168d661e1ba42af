"""A user's patterns, from which a sweep draws its libraries."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from assocore.base.cache import digest
from assocore.learning.arguments import labelled_pairs
from assocore.spec.kinds import BAM
from assocore.spec.states import States


@dataclass(frozen=True, eq=False)
class PatternPool:
    """A row of ``x`` and ``y`` for each pair. With ``labels``, ``y`` holds their codes."""

    x: States
    y: States
    labels: tuple[str, ...] | None

    @classmethod
    def of(
        cls, x: ArrayLike, y: ArrayLike | None = None, labels: Sequence[str] | None = None
    ) -> Self:
        """From the arguments that ``train`` takes."""
        return cls(*labelled_pairs(BAM, x, y, labels))

    @cached_property
    def paired(self) -> bool:
        return self.labels is not None or not np.array_equal(self.x, self.y)

    @cached_property
    def hash(self) -> str:
        shapes = str((self.x.shape, self.y.shape))
        return digest([shapes, self.x.tobytes(), self.y.tobytes(), *(self.labels or ())])
