"""What a sweep measures: its axes, and the settings that all its points share."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from itertools import product, starmap
from typing import Any, NamedTuple

from assocore.base.errors import AssocoreError, check_choice, check_range
from assocore.golden.product.train import DEFAULT_FORMAT
from assocore.golden.product.train import MAX_PAIRS as MAX_PRODUCT_PAIRS
from assocore.golden.theory.predict import CRITERIA
from assocore.golden.train import DEFAULT_FORMATS, RULES
from assocore.quant import ROUNDINGS, Format
from assocore.quant.scale import Scale, check_scale
from assocore.spec.faults import BIT_KINDS, Faults, Site
from assocore.spec.limits import MAX_NEURONS, MAX_PATTERNS, check_neurons, check_seed
from assocore.spec.protection import PROTECTIONS
from assocore.studies.axes import MAX_POINTS, NO_FAULT, parse_rates

EXACT = "exact"
NOISES = ("gaussian", "uniform", "hardware")
# The fields of a grid that list values, in the order of ``Point.coordinates``.
AXES = (
    *("n", "p", "pairs", "formats", "roundings", "scales", "hidden", "protections"),
    *("faults", "probe_errors"),
)
MAX_SETS = 10**9
MAX_COPIES = 10_000
# A library is held as float32, so this is a gigabyte.
MAX_LIBRARY_BITS = 1 << 28


class Storage(NamedTuple):
    """How the weights are kept. ``hidden`` is for product units."""

    format: str
    rounding: str
    scale: Scale
    hidden: int | None
    protection: str


class Point(NamedTuple):
    n: int
    p: int
    pairs: int
    storage: Storage
    fault: str
    probe_errors: float

    @property
    def coordinates(self) -> tuple[Any, ...]:
        """Its value on each of ``AXES``."""
        return self.n, self.p, self.pairs, *self.storage, self.fault, self.probe_errors


@dataclass(frozen=True, kw_only=True)
class Grid:
    """Every combination of the tuples, each measured on ``sets`` random libraries.

    Without ``p`` both layers have n neurons, and product units recall x itself. Without
    ``pairs``, they lie around the Hebb rule's capacity. A format is ``"eXmY"`` or ``"exact"``, and
    a fault is ``"none"`` or rates such as ``"noise=0.2 open=0.1"``.
    ``sites`` are faulty at every point. A probe with errors comes in ``copies`` noisy copies, which
    must end on their pair (``"iterated"``) or get no neuron wrong on the way (``"one-pass"``).
    """

    kind: str = "bam"
    rule: str = ""
    n: tuple[int, ...] = (512,)
    p: tuple[int, ...] = ()
    pairs: tuple[int, ...] = ()
    formats: tuple[str, ...] = ()
    roundings: tuple[str, ...] = ("nearest-even",)
    scales: tuple[Scale, ...] = ("auto",)
    hidden: tuple[int, ...] = ()
    protections: tuple[str, ...] = ("none",)
    faults: tuple[str, ...] = (NO_FAULT,)
    probe_errors: tuple[float, ...] = (0.0,)
    sites: tuple[Site, ...] = ()
    sets: int = 100
    copies: int = 10
    noise: str = "gaussian"
    start: str = "x"
    criterion: str = "iterated"
    seed: int = 0

    def __post_init__(self) -> None:
        check_choice("the kind", self.kind, RULES)
        self._set("rule", self.rule or (RULES["product"][0] if self.kind == "product" else "hebb"))
        check_choice(f"the rule for {self.kind}", self.rule, RULES[self.kind])
        default = EXACT if self.rule == "hebb" else DEFAULT_FORMATS.get(self.rule, DEFAULT_FORMAT)
        names = [name.lower() for name in self.formats] or [str(default)]
        self._set("formats", [name if name == EXACT else str(Format.parse(name)) for name in names])
        self._set("scales", [scale if scale == "auto" else float(scale) for scale in self.scales])
        self._set("probe_errors", map(float, self.probe_errors))
        for name in ("n", "p", "pairs", "hidden"):
            self._set(name, map(int, getattr(self, name)))
        for name in ("roundings", "protections", "faults", "sites"):
            self._set(name, getattr(self, name))
        for size in self.n + self.p:
            check_neurons(size)
        size = max(min(self.n + self.p, default=1), 2)
        step = max(round(size / (16 * math.log(size))), 1)
        self._set("pairs", self.pairs or range(4 * step, 13 * step, step))
        self._check_ranges()
        self._check_combinations()

    @property
    def sizes(self) -> list[tuple[int, int]]:
        return [(n, p) for n in self.n for p in self.p or (n,)]

    @cached_property
    def storages(self) -> list[Storage]:
        """Exact weights have no rounding, scale or protection, and so come once."""
        hidden = self.hidden or (None,)
        axes = product(self.formats, self.roundings, self.scales, hidden, self.protections)
        plain = Storage(EXACT, ROUNDINGS[0], 1.0, None, "none")
        storages = (plain if each.format == EXACT else each for each in starmap(Storage, axes))
        return list(dict.fromkeys(storages))

    @property
    def most_pairs(self) -> int:
        """The limit on the pairs of one library."""
        most = MAX_PRODUCT_PAIRS if self.kind == "product" else MAX_PATTERNS
        return min(most, MAX_LIBRARY_BITS // (max(self.n) + max(self.p or self.n)))

    def points(self) -> Iterator[Point]:
        axes = self.pairs, self.storages, self.faults, self.probe_errors
        return (Point(n, p, *rest) for n, p in self.sizes for rest in product(*axes))

    def only(self, point: Point) -> "Grid":
        """The grid of that point alone."""
        return self.with_axes([(value,) for value in point.coordinates])

    def with_axes(self, values: Sequence[tuple[Any, ...]]) -> "Grid":
        """The grid of some of its points, given by their coordinates on each of ``AXES``."""
        axes: dict[str, Any] = dict(zip(AXES, values, strict=True))
        # An axis that was left out has a meaning of its own.
        return replace(self, **{name: axes[name] for name in AXES if getattr(self, name)})

    def wrong_bits(self, n: int, p: int, probe_errors: float) -> int:
        return round(probe_errors * (n if self.start == "x" else p))

    def trials(self, point: Point) -> int:
        """The probes of one set."""
        noisy = self.wrong_bits(point.n, point.p, point.probe_errors)
        return point.pairs * (self.copies if noisy else 1)

    @cached_property
    def rates(self) -> dict[str, Faults]:
        """Each item of ``faults``, parsed."""
        return {text: parse_rates(text) for text in self.faults}

    def has_bit_faults(self, faults: Faults) -> bool:
        kinds = {site.kind for site in self.sites}
        return any(getattr(faults, kind) or kind in kinds for kind in BIT_KINDS)

    def settings(self) -> dict[str, Any]:
        """The grid as JSON data, by which a folder knows its sweep and its pieces.

        A field added in a later release must be left out while it has its default.
        """
        values = {item.name: getattr(self, item.name) for item in fields(self)}
        return values | {"sites": list(map(str, self.sites))}

    def _set(self, name: str, value: Any) -> None:
        object.__setattr__(self, name, value if name == "rule" else tuple(dict.fromkeys(value)))

    def _check_ranges(self) -> None:
        axes = self.n, self.pairs, self.formats, self.roundings, self.scales, self.faults
        count = math.prod(map(len, (*axes, self.protections, self.probe_errors)))
        count *= max(len(self.p), 1) * max(len(self.hidden), 1)
        check_range("the number of points", count, 1, MAX_POINTS)
        for pairs in self.pairs:
            check_range("at this size, the number of pairs", pairs, 1, self.most_pairs)
        for hidden in self.hidden:
            check_range("the number of hidden units", hidden, 1, MAX_NEURONS)
        for rounding in self.roundings:
            check_choice("rounding", rounding, ROUNDINGS)
        for protection in self.protections:
            check_choice("the protection", protection, PROTECTIONS)
        for scale in self.scales:
            check_scale(scale)
        for share in self.probe_errors:
            check_range("the share of probe errors", share, 0, 1)
        check_range("the number of sets", self.sets, 1, MAX_SETS)
        check_range("the number of copies", self.copies, 1, MAX_COPIES)
        check_choice("the noise", self.noise, NOISES)
        check_choice("the layer", self.start, "xy")
        check_choice("the criterion", self.criterion, CRITERIA)
        check_seed(self.seed)

    def _check_combinations(self) -> None:
        rates = self.rates.values()
        if any(faults.sites for faults in rates):
            raise AssocoreError("a grid takes explicit sites as `sites`, not among its faults")
        if EXACT in self.formats and any(map(self.has_bit_faults, rates)):
            raise AssocoreError(
                "exact weights have no bits to fault; choose a format, such as e4m1"
            )
        if EXACT in self.formats and self.rule != "hebb":
            raise AssocoreError(f"the {self.rule} rule learns through rounding; choose a format")
        if self.kind != "bam" and self.start != "x":
            raise AssocoreError("only a BAM recalls from y")
        if self.kind == "hopfield" and any(n != p for n, p in self.sizes):
            raise AssocoreError("a Hopfield network has one layer; leave p out")
        if self.hidden and self.kind != "product":
            raise AssocoreError("only product units are hidden; add --kind product")
