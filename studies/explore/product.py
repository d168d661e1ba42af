"""Which product-unit designs are worth judging. There are far too many to train them all."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar, cast

import numpy as np

from assocore.golden.product.network import Network
from assocore.golden.product.precision import Precision
from assocore.golden.product.train import MAX_WEIGHTS
from assocore.quant import Format
from assocore.quant.tiles import TILE
from assocore.spec.config import core_config
from assocore.spec.core import CoreConfig
from assocore.spec.model import ProductModel
from assocore.studies.explore.design import DesignPoint
from assocore.studies.explore.formats import FormatRange
from assocore.studies.explore.need import format_grid
from assocore.studies.explore.search import DesignSearch
from assocore.studies.explore.workload import Workload

WEIGHT_FORMATS, EXPONENT_FORMATS = format_grid(3, 3), format_grid(4, 3)
_MORE_UNITS = (1.25, 1.5, 2, 3)
_MOST_MOVES = 24


@dataclass(frozen=True, kw_only=True)
class ProductDesign(DesignPoint):
    """Without a number of ``hidden`` units, training takes the fewest that will do."""

    format_fields: ClassVar = {"Output weights": "format", "Exponents": "exponent_format"}

    hidden: int | None
    exponent_format: Format
    table_bits: int = Precision.table_bits
    cosine_bits: int = Precision.cosine_bits

    @property
    def own_words(self) -> list[str]:
        table = f"{1 << self.table_bits} x {self.cosine_bits}-bit table"
        return [f"{self.hidden} units of {self.exponent_format}", table]

    @property
    def options(self) -> dict[str, Any]:
        table = {"table_bits": self.table_bits, "cosine_bits": self.cosine_bits}
        return {"hidden": self.hidden, "exponent_format": str(self.exponent_format), **table}

    def core(self, workload: Workload) -> CoreConfig:
        table: dict[str, Any] = {"table_bits": self.table_bits, "cosine_bits": self.cosine_bits}
        precision = Precision(self.format, self.exponent_format, **table)
        blank = precision.model(Network(np.zeros((1, workload.n)), np.zeros((1, workload.p))))
        own: dict[str, Any] = {"hidden": self.hidden}
        return replace(core_config(blank), protection=self.protection, **own)


class ProductRange(FormatRange):
    """Walks downhill in cost from the default precision, among designs that look good enough."""

    exhaustive = False

    def __init__(self, search: DesignSearch) -> None:
        self.search, space = search, search.space
        self._formats = space.formats or WEIGHT_FORMATS
        self._exponent_formats = space.exponent_formats or EXPONENT_FORMATS
        self._protections = space.protections_for(search.evaluator.need)

    def leaders(self) -> list[DesignPoint]:
        end = self._walk()
        # A look can flatter, so a few dearer designs stand by.
        spare = filter(None, (self._resized(end, factor) for factor in _MORE_UNITS[:2]))
        designs = {*self.search.scores, *spare, *self.beside(end)}
        # The report shows both grids of formats through the answer, so no cheaper one may be there.
        while (found := self.search.cheapest([[*designs]])) and {*self.beside(found[0])} - designs:
            designs.update(self.beside(found[0]))
        return found

    def beside(self, focus: DesignPoint) -> list[DesignPoint]:
        """The design in every format of the output weights, and in every one of the exponents."""
        design = cast(ProductDesign, focus)
        exponents = [replace(design, exponent_format=fmt) for fmt in self._exponent_formats]
        return [*(replace(design, format=fmt) for fmt in self._formats), *exponents]

    def _walk(self) -> ProductDesign:
        first = self._first()
        here = self._best([replace(first, protection=each) for each in self._protections])
        for factor in _MORE_UNITS:
            if not self._is_good(here) and (more := self._resized(first, factor)):
                here = self._best([here, *(replace(more, protection=p) for p in self._protections)])
        for _ in range(_MOST_MOVES):
            if not self._is_good(here) or (better := self._step(here)) == here:
                break
            here = better
        return here

    def _first(self) -> ProductDesign:
        usual, hidden = Precision(), self.search.space.hidden
        exponents = _nearest(usual.exponent_format, self._exponent_formats)
        fmt = _nearest(usual.fmt, self._formats)
        design = ProductDesign(fmt, hidden=hidden, exponent_format=exponents)
        fewest = hidden or cast(ProductModel, self.search.evaluator.model(design)).hidden
        return replace(design, hidden=hidden or fewest + -fewest % TILE)

    def _step(self, here: ProductDesign) -> ProductDesign:
        """The cheapest good neighbour: with less memory if there is one, and else fewer LUTs."""
        narrower = [replace(here, format=fmt) for fmt in _narrower(here.format, self._formats)]
        narrower += [
            replace(here, exponent_format=fmt)
            for fmt in _narrower(here.exponent_format, self._exponent_formats)
        ]
        fewer = [self._resized(here, factor) for factor in (0.75, 0.9)]
        guarded = [replace(here, protection=protection) for protection in self._protections]
        traded = [self._resized(design, 1.1) for design in narrower]
        tables = [
            replace(here, **cast(Any, {name: bits}))
            for name in ("table_bits", "cosine_bits")
            for bits in range(max(getattr(here, name) - 2, 1), getattr(here, name))
        ]
        cost = self.search.cost
        for group in ([*narrower, *fewer, *guarded], traded, tables):
            cheaper = [design for design in group if design and cost(design) < cost(here)]
            if (best := self._best([here, *cheaper])) != here:
                return best
        return here

    def _best(self, designs: list[ProductDesign]) -> ProductDesign:
        """The cheapest that looks good, or else the one that looks best."""
        self.search.look(designs)
        if good := list(filter(self._is_good, designs)):
            return min(good, key=self.search.cost)
        return max(designs, key=lambda design: self.search.scores[design].success)

    def _is_good(self, design: ProductDesign) -> bool:
        """Clear of the target by enough for a longer look to agree."""
        return self.search.scores[design].success >= 1 - 0.8 * (1 - self.search.target)

    def _resized(self, design: ProductDesign, factor: float) -> ProductDesign | None:
        workload, old = self.search.evaluator.workload, design.hidden or 0
        # A store holds four units to a row of tiles, so those in between cost no less.
        hidden = round(old * factor / TILE) * TILE
        hidden += (hidden == old) * (TILE if factor > 1 else -TILE)
        allowed = 1 <= hidden <= MAX_WEIGHTS // (workload.n + workload.p)
        return replace(design, hidden=hidden) if allowed and not self.search.space.hidden else None


def _nearest(wanted: Format, formats: tuple[Format, ...]) -> Format:
    return wanted if wanted in formats else max(formats, key=lambda fmt: fmt.bits)


def _narrower(fmt: Format, formats: tuple[Format, ...]) -> list[Format]:
    """Those of the next width down."""
    width = max((other.bits for other in formats if other.bits < fmt.bits), default=0)
    return [other for other in formats if other.bits == width]
