"""Which product-unit designs are worth judging. There are far too many to train them all."""

from dataclasses import replace

from assocore.golden.product.precision import Precision
from assocore.golden.product.train import MAX_WEIGHTS
from assocore.quant import Format
from assocore.spec.layout import TILE
from assocore.spec.model import ProductModel
from assocore.studies.explore.design import Design, Units
from assocore.studies.explore.lab import Stream
from assocore.studies.explore.need import format_grid
from assocore.studies.explore.search import Search

WEIGHT_FORMATS, EXPONENT_FORMATS = format_grid(3, 3), format_grid(4, 3)
_MORE_UNITS = (1.25, 1.5, 2, 3)
_MOST_MOVES = 24


class ProductSearch:
    """Walks downhill in cost from the default precision, among designs that look good enough."""

    def __init__(self, search: Search) -> None:
        self._search, self._space = search, search.space
        self._formats = self._space.formats or WEIGHT_FORMATS
        self._exponent_formats = self._space.exponent_formats or EXPONENT_FORMATS
        self._protections = self._space.protections_for(search.lab.need)
        self._looks: dict[Design, float] = {}

    def designs(self) -> list[Design]:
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
        dear = self._search.lab.condition.is_dear(self._search.lab.workload)
        tried = [design for design in self._looks if self._is_good(design) or not dear]
        return [*tried, *grids, *filter(None, spare)]

    def grids(self, design: Design) -> list[Design]:
        """The design in every format of the output weights, and in every one of the exponents."""
        others = [replace(design, format=fmt) for fmt in self._formats]
        return others + [_with(design, exponent_format=fmt) for fmt in self._exponent_formats]

    def _first(self) -> Design:
        usual, lab = Precision(), self._search.lab
        fmt = _nearest(usual.fmt, self._formats)
        exponents = _nearest(usual.exponent_format, self._exponent_formats)
        units = Units(self._space.hidden or 0, exponents, usual.table_bits, usual.cosine_bits)
        design = Design(fmt, units=units)
        if units.hidden:
            return design
        (model,) = lab.sources([(design, lab.library(Stream.SEARCH, 0))], "Counting hidden units")
        assert isinstance(model, ProductModel)
        return _with(design, hidden=model.hidden + -model.hidden % TILE)

    def _step(self, here: Design) -> Design:
        """The cheapest good neighbour: with less memory if there is one, and else fewer LUTs."""
        assert here.units
        narrower = [replace(here, format=fmt) for fmt in _narrower(here.format, self._formats)]
        narrower += [
            _with(here, exponent_format=fmt)
            for fmt in _narrower(here.units.exponent_format, self._exponent_formats)
        ]
        fewer = [self._resized(here, factor) for factor in (0.75, 0.9)]
        guarded = [replace(here, protection=protection) for protection in self._protections]
        traded = [self._resized(design, 1.1) for design in narrower]
        tables = [
            _with(here, **{name: bits})
            for name in ("table_bits", "cosine_bits")
            for bits in range(max(getattr(here.units, name) - 2, 1), getattr(here.units, name))
        ]
        cost = self._search.cost
        for group in ([*narrower, *fewer, *guarded], traded, tables):
            cheaper = [design for design in group if design and cost(design) < cost(here)]
            if (best := self._best([here, *cheaper])) != here:
                return best
        return here

    def _best(self, designs: list[Design]) -> Design:
        """The cheapest that looks good, or else the one that looks best."""
        new = list(dict.fromkeys(designs))
        scores = self._search.screen(new)
        self._looks |= {design: score.success for design, score in zip(new, scores, strict=True)}
        good = list(filter(self._is_good, new))
        return min(good, key=self._search.cost) if good else max(new, key=self._looks.__getitem__)

    def _is_good(self, design: Design) -> bool:
        """Clear of the target by enough for a longer look to agree."""
        return self._looks[design] >= 1 - 0.8 * (1 - self._search.lab.need.min_success)

    def _resized(self, design: Design, factor: float) -> Design | None:
        assert design.units
        workload, old = self._search.lab.workload, design.units.hidden
        # A store holds four units to a row of tiles, so those in between cost no less.
        hidden = round(old * factor / TILE) * TILE
        hidden += (hidden == old) * (TILE if factor > 1 else -TILE)
        most = MAX_WEIGHTS // (workload.n + workload.p)
        return (
            None if self._space.hidden or not 1 <= hidden <= most else _with(design, hidden=hidden)
        )


def _with(design: Design, **changes: object) -> Design:
    assert design.units
    return replace(design, units=replace(design.units, **changes))  # type: ignore[arg-type]


def _nearest(wanted: Format, formats: tuple[Format, ...]) -> Format:
    return wanted if wanted in formats else max(formats, key=lambda fmt: fmt.bits)


def _narrower(fmt: Format, formats: tuple[Format, ...]) -> list[Format]:
    """Those of the next width down."""
    width = max((other.bits for other in formats if other.bits < fmt.bits), default=0)
    return [other for other in formats if other.bits == width]
