"""One point of the search, and the core that it makes, which is known before any training."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np

from assocore.golden.product.network import Network
from assocore.golden.product.precision import Precision
from assocore.quant import Format
from assocore.spec.config import CoreConfig, core_config
from assocore.spec.faults import Store
from assocore.spec.model import BamModel, HopfieldModel, Model
from assocore.studies.explore.workload import Workload


@dataclass(frozen=True)
class Units:
    """What product units add to a design."""

    hidden: int
    exponent_format: Format
    table_bits: int
    cosine_bits: int


@dataclass(frozen=True)
class Design:
    """``scale`` multiplies the fitted scale. With ``afresh``, the margin rule starts from nothing.

    Those two change the model and not the core.
    """

    format: Format
    protection: str = "none"
    thresholds: bool = False
    units: Units | None = None
    scale: float = 1.0
    afresh: bool = False

    @property
    def untuned(self) -> "Design":
        return replace(self, scale=1.0, afresh=False)

    @property
    def key(self) -> str:
        """Names it in the journal, so it never changes."""
        units = self.units and (
            f"Units(hidden={self.units.hidden}, exponent_format={self.units.exponent_format.key}, "
            f"table_bits={self.units.table_bits}, cosine_bits={self.units.cosine_bits})"
        )
        return (
            f"Design(format={self.format.key}, protection='{self.protection}', "
            f"thresholds={self.thresholds}, units={units}, scale={self.scale}, "
            f"afresh={self.afresh})"
        )

    def __str__(self) -> str:
        """Sets it apart from every design with another core."""
        words = [str(self.format)]
        if units := self.units:
            words.append(f"{units.hidden} units of {units.exponent_format}")
            words.append(f"{1 << units.table_bits} x {units.cosine_bits}-bit table")
        words += ["thresholds"] * self.thresholds + [self.protection] * (self.protection != "none")
        return ", ".join(words)

    def core(self, workload: Workload) -> CoreConfig:
        """At the default lanes."""
        return _core(self.untuned, workload.kind, workload.n, workload.p)


def memory_bits(config: CoreConfig) -> int:
    """All that the stores hold: weights, exponents, thresholds and check bits."""
    return sum(layout.stored_bits for layout in config.stores.values())


def weight_count(config: CoreConfig) -> int:
    """With a product unit's exponents, and the zeros that fill up the tiles at the edges."""
    stores = config.stores.values()
    return sum(each.tiles * each.sites for each in stores if each.store != Store.THRESHOLDS)


def fault_maps(design: Design, workload: Workload) -> int:
    """Enough for a rough figure. A large memory's maps differ little, unless a threshold is hit."""
    fewest = 8 if design.thresholds else 2
    return min(max((1 << 19) // weight_count(design.core(workload)), fewest), 8)


@lru_cache(maxsize=4096)
def _core(design: Design, kind: str, n: int, p: int) -> CoreConfig:
    blank: Model
    changes: dict[str, Any] = {"protection": design.protection}
    if units := design.units:
        widths: dict[str, Any] = {"table_bits": units.table_bits, "cosine_bits": units.cosine_bits}
        precision = Precision(design.format, units.exponent_format, **widths)
        blank = precision.model(Network(np.zeros((1, n)), np.zeros((1, p))))
        changes["hidden"] = units.hidden
    else:
        memory = BamModel if kind == "bam" else HopfieldModel
        blank = memory(format=design.format, codes=np.broadcast_to(np.uint8(0), (p, n)))
        changes["thresholds"] = design.thresholds
    return replace(core_config(blank), **changes)
