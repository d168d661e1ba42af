"""What a sweep measures: its axes, and the settings that all its points share."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from itertools import product, starmap
from typing import Any, NamedTuple

from assocore.base.arguments import listed
from assocore.base.errors import AssocoreError, check_choice, check_range
from assocore.golden.theory.predict import CRITERIA
from assocore.learning.rules import HEBB, Rule, RuleFunction, find_rule
from assocore.quant import ROUNDINGS, Format
from assocore.quant.scale import Scale, check_scale
from assocore.spec.faults import Faults, Site
from assocore.spec.kinds import Kind, kind_named
from assocore.spec.limits import MAX_NEURONS, check_neurons, check_seed
from assocore.spec.protection import PROTECTIONS
from assocore.studies.core.axes import MAX_LIBRARY_BITS, MAX_POINTS, NO_FAULT, FaultSetting
from assocore.studies.core.folder import REVISION

EXACT = "exact"
NOISES = ("gaussian", "uniform", "hardware")
# The fields of a grid that list values, in the order of ``GridPoint.coordinates``.
AXES = (
    *("n", "p", "pairs", "formats", "roundings", "scales", "hidden", "protections"),
    *("faults", "probe_errors"),
)
MAX_SETS = 10**9
MAX_COPIES = 10_000


class Storage(NamedTuple):
    """How the weights are kept. ``hidden`` is for product units."""

    format: str
    rounding: str
    scale: Scale
    hidden: int | None
    protection: str

    @property
    def fmt(self) -> Format | None:
        return None if self.format == EXACT else Format.parse(self.format)


class GridPoint(NamedTuple):
    n: int
    p: int
    pairs: int
    storage: Storage
    fault: FaultSetting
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
    a fault is ``"none"`` or rates such as ``"noise=0.2 open=0.1"``; objects serve as well.
    ``sites`` are faulty at every point. A probe with errors comes in ``copies`` noisy copies, which
    must end on their pair (``"iterated"``) or get no neuron wrong on the way (``"one-pass"``).
    """

    kind: str = "bam"
    rule: str | RuleFunction = ""
    n: tuple[int, ...] = (512,)
    p: tuple[int, ...] = ()
    pairs: tuple[int, ...] = ()
    formats: tuple[str | Format, ...] = ()
    roundings: tuple[str, ...] = ("nearest-even",)
    scales: tuple[Scale, ...] = ("auto",)
    hidden: tuple[int, ...] = ()
    protections: tuple[str, ...] = ("none",)
    faults: tuple[str | Faults, ...] = (NO_FAULT,)
    probe_errors: tuple[float, ...] = (0.0,)
    sites: tuple[Site, ...] = ()
    sets: int = 100
    copies: int = 10
    noise: str = "gaussian"
    start: str = "x"
    criterion: str = "iterated"
    seed: int = 0

    def __post_init__(self) -> None:
        for name in (*AXES, "sites"):
            self._set(name, listed(getattr(self, name)))
        if not callable(self.rule):
            object.__setattr__(self, "rule", self.learner.name)
        names = [str(name).lower() for name in self.formats]
        names = names or [EXACT if self.learner is HEBB else str(self.learner.format)]
        self._set("formats", [name if name == EXACT else str(Format.parse(name)) for name in names])
        self._set(
            "scales", [each if isinstance(each, str) else float(each) for each in self.scales]
        )
        self._set("probe_errors", map(float, self.probe_errors))
        self._set("faults", map(FaultSetting.of, self.faults))
        for name in ("n", "p", "pairs", "hidden"):
            self._set(name, map(int, getattr(self, name)))
        for size in self.n + self.p:
            check_neurons(size)
        size = max(min(self.n + self.p, default=1), 2)
        step = max(round(size / (16 * math.log(size))), 1)
        self._set("pairs", self.pairs or range(4 * step, 13 * step, step))
        self._check_ranges()
        self._check_combinations()

    @cached_property
    def memory(self) -> Kind:
        return kind_named(self.kind)

    @cached_property
    def learner(self) -> Rule:
        """By default the Hebb rule, which the theory covers, if the kind has it."""
        return find_rule(self.memory, self.rule or (HEBB.name if self.kind in HEBB.kinds else None))

    @property
    def recalls_itself(self) -> bool:
        """Whether y is x."""
        return self.memory.single_layer or not (self.memory.bidirectional or self.p)

    @property
    def sizes(self) -> list[tuple[int, int]]:
        return [(n, p) for n in self.n for p in self.p or (n,)]

    @cached_property
    def storages(self) -> list[Storage]:
        """Exact weights have no rounding, scale or protection, and so come once."""
        hidden = self.hidden or (None,)
        axes = product(
            map(str, self.formats), self.roundings, self.scales, hidden, self.protections
        )
        plain = Storage(EXACT, ROUNDINGS[0], 1.0, None, "none")
        storages = (plain if each.format == EXACT else each for each in starmap(Storage, axes))
        return list(dict.fromkeys(storages))

    @property
    def most_pairs(self) -> int:
        """The limit on the pairs of one library."""
        return min(
            self.learner.most_pairs, MAX_LIBRARY_BITS // (max(self.n) + max(self.p or self.n))
        )

    def points(self) -> Iterator[GridPoint]:
        axes = self.pairs, self.storages, self.fault_settings, self.probe_errors
        return (GridPoint(n, p, *rest) for n, p in self.sizes for rest in product(*axes))

    def only(self, point: GridPoint) -> "Grid":
        """The grid of that point alone."""
        return self.with_axes([(value,) for value in point.coordinates])

    def with_axes(self, values: Sequence[tuple[Any, ...]]) -> "Grid":
        """The grid of some of its points, given by their coordinates on each of ``AXES``."""
        axes: dict[str, Any] = dict(zip(AXES, values, strict=True))
        # An axis that was left out has a meaning of its own.
        return replace(self, **{name: axes[name] for name in AXES if getattr(self, name)})

    def wrong_bits(self, n: int, p: int, probe_errors: float) -> int:
        return round(probe_errors * (n if self.start == "x" else p))

    def trials(self, point: GridPoint) -> int:
        """The probes of one set."""
        noisy = self.wrong_bits(point.n, point.p, point.probe_errors)
        return point.pairs * (self.copies if noisy else 1)

    @cached_property
    def fault_settings(self) -> list[FaultSetting]:
        return list(map(FaultSetting.of, self.faults))

    def settings(self) -> dict[str, Any]:
        """The grid as JSON data, by which a folder knows its sweep and its pieces.

        A field added in a later release must be left out while it has its default.
        """
        values = {item.name: getattr(self, item.name) for item in fields(self)}
        if self.learner.revision:
            values[REVISION] = self.learner.revision
        return values | {"rule": self.learner.name, "sites": list(map(str, self.sites))}

    def _set(self, name: str, value: Any) -> None:
        object.__setattr__(self, name, tuple(dict.fromkeys(value)))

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
        self.memory.check_start(self.start)
        check_choice("the criterion", self.criterion, CRITERIA)
        check_seed(self.seed)

    def _check_combinations(self) -> None:
        faults = (replace(each.faults, sites=self.sites) for each in self.fault_settings)
        if EXACT in self.formats and any(each.hit("bit") for each in faults):
            raise AssocoreError(
                "exact weights have no bits to fault; choose a format, such as e4m1"
            )
        if EXACT in self.formats and self.learner is not HEBB:
            raise AssocoreError(f"{self.learner.title} has no exact weights; choose a format")
        if self.memory.single_layer and any(n != p for n, p in self.sizes):
            raise AssocoreError(f"a {self.memory.title} has one layer; leave p out")
        if self.hidden and not self.memory.hidden_units:
            raise AssocoreError("only product units are hidden; add --kind product")

    def __getstate__(self) -> dict[str, Any]:
        """Workers get the fields, and find the rule again."""
        return {item.name: getattr(self, item.name) for item in fields(self)}
