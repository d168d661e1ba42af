"""One point of the search, and the core that it makes, which is known before any training."""

from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any, ClassVar

from assocore.quant import Format
from assocore.spec.core import CoreConfig
from assocore.spec.faults import Store
from assocore.studies.explore.workload import Workload


class FormatFamily(StrEnum):
    """Formats, by where their exponent bits are: nowhere, in each weight, or in each tile."""

    INTEGER = "integer"
    MINIFLOAT = "minifloat"
    BLOCK = "block"

    @classmethod
    def of(cls, fmt: Format) -> "FormatFamily":
        return cls.BLOCK if fmt.shift_bits else cls.INTEGER if fmt.is_integer else cls.MINIFLOAT

    @property
    def exponent(self) -> str:
        owner = {"minifloat": "weight", "block": "tile"}.get(self)
        return f"exponent per {owner}" if owner else "no exponent"


@dataclass(frozen=True)
class DesignPoint:
    """Settings of ``train``.

    A kind with more to choose has a subclass. ``format_fields`` has each of the formats, by the
    title of what it is for.
    """

    format_fields: ClassVar[dict[str, str]] = {"Weights": "format"}

    format: Format
    protection: str = "none"
    thresholds: bool = False

    def __str__(self) -> str:
        words = [str(self.format), *self.own_words, *["thresholds"] * self.thresholds]
        return ", ".join(words + [self.protection] * (self.protection != "none"))

    @property
    def own_words(self) -> list[str]:
        return []

    @property
    def options(self) -> dict[str, Any]:
        """The arguments of ``train`` that only its kind has."""
        return {}

    def core(self, workload: Workload) -> CoreConfig:
        """At the default lanes."""
        own: dict[str, Any] = {"thresholds": self.thresholds}
        return replace(workload.core, format=self.format, protection=self.protection, **own)


def memory_bits(config: CoreConfig) -> int:
    """All that the stores hold: weights, shifts, exponents, thresholds and check bits."""
    return sum(layout.stored_bits for layout in config.stores.values())


def weight_count(config: CoreConfig) -> int:
    """With a product unit's exponents, and the zeros that fill up the tiles at the edges."""
    stores = config.stores.values()
    matrices = Store.WEIGHTS, Store.EXPONENTS
    return sum(each.tiles * each.sites for each in stores if each.store in matrices)
