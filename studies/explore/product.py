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
from assocore.spec.kinds import Kind
from assocore.spec.model import ProductModel
from assocore.studies.explore import advice, survey
from assocore.studies.explore.design import DesignPoint
from assocore.studies.explore.evaluator import Stream
from assocore.studies.explore.findings import Candidate
from assocore.studies.explore.need import format_grid
from assocore.studies.explore.search import DesignSearch

WEIGHT_FORMATS, EXPONENT_FORMATS = format_grid(3, 3), format_grid(4, 3)
_MORE_UNITS = (1.25, 1.5, 2, 3)
_MOST_MOVES = 24


@dataclass(frozen=True, kw_only=True)
class ProductDesign(DesignPoint):
    """With 0 ``hidden`` units, training takes the fewest that will do."""

    format_fields: ClassVar = {"Output weights": "format", "Exponents": "exponent_format"}

    hidden: int
    exponent_format: Format
    table_bits: int = Precision.table_bits
    cosine_bits: int = Precision.cosine_bits

    @property
    def options(self) -> dict[str, Any]:
        return self.columns() | {"hidden": self.hidden or None}

    def columns(self) -> dict[str, Any]:
        table = {"table_bits": self.table_bits, "cosine_bits": self.cosine_bits}
        return {"hidden": self.hidden, "exponent_format": str(self.exponent_format), **table}

    def unprotected_core(self, kind: Kind, n: int, p: int) -> CoreConfig:
        table: dict[str, Any] = {"table_bits": self.table_bits, "cosine_bits": self.cosine_bits}
        precision = Precision(self.format, self.exponent_format, **table)
        blank = precision.model(Network(np.zeros((1, n)), np.zeros((1, p))))
        return replace(core_config(blank), **cast(Any, {"hidden": self.hidden}))

    @property
    def _own_key(self) -> str:
        return (
            f"Units(hidden={self.hidden}, exponent_format={self.exponent_format.key}, "
            f"table_bits={self.table_bits}, cosine_bits={self.cosine_bits})"
        )

    @property
    def _own_words(self) -> list[str]:
        table = f"{1 << self.table_bits} x {self.cosine_bits}-bit table"
        return [f"{self.hidden} units of {self.exponent_format}", table]


def search_products(search: DesignSearch) -> tuple[DesignPoint | None, list[Candidate]]:
    """The cheapest design that meets the need, if any, and all that were compared."""
    walk = _Walk(search)
    designs = walk.designs()
    chosen = search.cheapest(designs)
    # The report shows both grids of formats through the answer, so no cheaper one may hide there.
    while chosen and not set(grids := walk.grids(chosen)) <= set(designs):
        designs += grids
        chosen = search.cheapest(designs)
    candidates = survey.survey(search, designs, chosen)
    near = chosen or advice.closest(candidates, search.evaluator.need.min_success).design
    return chosen, survey.extended(search, candidates, walk.grids(near), chosen)


class _Walk:
    """Walks downhill in cost from the default precision, among designs that look good enough."""

    def __init__(self, search: DesignSearch) -> None:
        self._search, self._space = search, search.space
        self._formats = self._space.formats or WEIGHT_FORMATS
        self._exponent_formats = self._space.exponent_formats or EXPONENT_FORMATS
        self._protections = self._space.protections_for(search.evaluator.need)
        self._looks: dict[ProductDesign, float] = {}

    def designs(self) -> list[ProductDesign]:
        """All that were tried, among them both grids of formats through the last of the walk."""
        first = self._first()
        here = self._best([replace(first, protection=each) for each in self._protections])
        for factor in () if self._space.hidden else _MORE_UNITS:
            if not self._is_good(here) and (more := self._resized(first, factor)):
                here = self._best([here, *(replace(more, protection=p) for p in self._protections)])
        for _ in range(_MOST_MOVES):
            self._search.progress(f"Narrowing {here}", 0, 1)
            if not self._is_good(here) or (better := self._step(here)) == here:
                break
            here = better
        grids = self.grids(here)
        # The looks are short, so a few dearer designs stand by in case the cheapest fails.
        spare = [] if self._space.hidden else [self._resized(here, by) for by in _MORE_UNITS[:2]]
        costly = self._search.evaluator.condition.needs_training(self._search.evaluator.workload)
        tried = [design for design in self._looks if self._is_good(design) or not costly]
        return [*tried, *grids, *filter(None, spare)]

    def grids(self, through: DesignPoint) -> list[ProductDesign]:
        """The design in every format of the output weights, and in every one of the exponents."""
        design = cast(ProductDesign, through.untuned)
        others = [replace(design, format=fmt) for fmt in self._formats]
        return others + [replace(design, exponent_format=fmt) for fmt in self._exponent_formats]

    def _first(self) -> ProductDesign:
        usual, evaluator = Precision(), self._search.evaluator
        fmt = _nearest(usual.fmt, self._formats)
        exponents = _nearest(usual.exponent_format, self._exponent_formats)
        design = ProductDesign(fmt, hidden=self._space.hidden or 0, exponent_format=exponents)
        if design.hidden:
            return design
        (model,) = evaluator.sources(
            [(design, evaluator.library(Stream.SEARCH, 0))], "Counting hidden units"
        )
        assert isinstance(model, ProductModel)
        return replace(design, hidden=model.hidden + -model.hidden % TILE)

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
        cost = self._search.cost
        for group in ([*narrower, *fewer, *guarded], traded, tables):
            cheaper = [design for design in group if design and cost(design) < cost(here)]
            if (best := self._best([here, *cheaper])) != here:
                return best
        return here

    def _best(self, designs: list[ProductDesign]) -> ProductDesign:
        """The cheapest that looks good, or else the one that looks best."""
        new = list(dict.fromkeys(designs))
        scores = self._search.screen(new)
        self._looks |= {design: score.success for design, score in zip(new, scores, strict=True)}
        good = list(filter(self._is_good, new))
        return min(good, key=self._search.cost) if good else max(new, key=self._looks.__getitem__)

    def _is_good(self, design: ProductDesign) -> bool:
        """Clear of the target by enough for a longer look to agree."""
        return self._looks[design] >= 1 - 0.8 * (1 - self._search.evaluator.need.min_success)

    def _resized(self, design: ProductDesign, factor: float) -> ProductDesign | None:
        workload, old = self._search.evaluator.workload, design.hidden
        # A store holds four units to a row of tiles, so those in between cost no less.
        hidden = round(old * factor / TILE) * TILE
        hidden += (hidden == old) * (TILE if factor > 1 else -TILE)
        most = MAX_WEIGHTS // (workload.n + workload.p)
        return (
            None
            if self._space.hidden or not 1 <= hidden <= most
            else replace(design, hidden=hidden)
        )


def _nearest(wanted: Format, formats: tuple[Format, ...]) -> Format:
    return wanted if wanted in formats else max(formats, key=lambda fmt: fmt.bits)


def _narrower(fmt: Format, formats: tuple[Format, ...]) -> list[Format]:
    """Those of the next width down."""
    width = max((other.bits for other in formats if other.bits < fmt.bits), default=0)
    return [other for other in formats if other.bits == width]
