"""One point of the search, and the core that it makes, which is known before any training."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, ClassVar, Self

import numpy as np

from assocore.learning.rounding import matrix_model
from assocore.quant import Format
from assocore.spec.config import core_config
from assocore.spec.core import CoreConfig
from assocore.spec.faults import Store
from assocore.spec.kinds import Kind
from assocore.studies.explore.workload import Workload


@dataclass(frozen=True)
class DesignPoint:
    """``scale`` multiplies the fitted scale. With ``afresh``, the margin rule starts from nothing.

    Those two change the model and not the core. A kind with more to choose has a subclass.
    ``format_fields`` has each of the formats, by the title of what it is for.
    """

    format_fields: ClassVar[dict[str, str]] = {"Weights": "format"}

    format: Format
    protection: str = "none"
    thresholds: bool = False
    scale: float = 1.0
    afresh: bool = False

    @property
    def untuned(self) -> Self:
        return replace(self, scale=1.0, afresh=False)

    @property
    def key(self) -> str:
        """Names it in the journal, so it never changes."""
        return (
            f"Design(format={self.format.key}, protection='{self.protection}', "
            f"thresholds={self.thresholds}, units={self._own_key}, scale={self.scale}, "
            f"afresh={self.afresh})"
        )

    @property
    def options(self) -> dict[str, Any]:
        """What it adds to the arguments of ``train``, besides those of the margin rule."""
        return {}

    def __str__(self) -> str:
        """Sets it apart from every design with another core."""
        words = [str(self.format), *self._own_words, *["thresholds"] * self.thresholds]
        return ", ".join(words + [self.protection] * (self.protection != "none"))

    def columns(self) -> dict[str, Any]:
        """Its cells in results.csv, between the format and the protection."""
        return {"thresholds": self.thresholds}

    def core(self, workload: Workload) -> CoreConfig:
        """At the default lanes."""
        return _core(self.untuned, workload.memory, workload.n, workload.p)

    def unprotected_core(self, kind: Kind, n: int, p: int) -> CoreConfig:
        codes = np.broadcast_to(np.uint8(0), (p, n))
        own: dict[str, Any] = {"thresholds": self.thresholds}
        return replace(core_config(matrix_model(kind, format=self.format, codes=codes)), **own)

    @property
    def _own_key(self) -> str | None:
        return None

    @property
    def _own_words(self) -> list[str]:
        return []


def memory_bits(config: CoreConfig) -> int:
    """All that the stores hold: weights, exponents, thresholds and check bits."""
    return sum(layout.stored_bits for layout in config.stores.values())


def weight_count(config: CoreConfig) -> int:
    """With a product unit's exponents, and the zeros that fill up the tiles at the edges."""
    stores = config.stores.values()
    return sum(each.tiles * each.sites for each in stores if each.store != Store.THRESHOLDS)


def fault_maps(design: DesignPoint, workload: Workload) -> int:
    """Enough for a rough figure. A large memory's maps differ little, unless a threshold is hit."""
    fewest = 8 if design.thresholds else 2
    return min(max((1 << 19) // weight_count(design.core(workload)), fewest), 8)


@lru_cache(maxsize=4096)
def _core(design: DesignPoint, kind: Kind, n: int, p: int) -> CoreConfig:
    return replace(design.unprotected_core(kind, n, p), protection=design.protection)
