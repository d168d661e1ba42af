"""What a sweep measures: its axes, and the settings that all its points share."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from itertools import product, starmap
from typing import Any, NamedTuple

from assocore.base.arguments import listed
from assocore.base.errors import AssocoreError
from assocore.learning.rules import HEBB, Rule, RuleFunction, find_rule
from assocore.quant import ROUNDINGS, Format
from assocore.quant.scale import Scale
from assocore.spec.faults import Faults, Site
from assocore.spec.kinds import Kind, choose_kind, kind_named
from assocore.spec.limits import check_neurons
from assocore.studies.core.axes import MAX_LIBRARY_BITS, NO_FAULT, FaultSetting
from assocore.studies.core.folder import REVISION
from assocore.studies.sweep.checks import check_combinations, check_ranges
from assocore.studies.sweep.pool import PatternPool

EXACT = "exact"
# The fields of a grid that list values, in the order of ``GridPoint.coordinates``.
AXES = (
    *("n", "p", "pairs", "formats", "roundings", "scales", "hidden", "protections"),
    *("faults", "probe_errors"),
)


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

    @property
    def has_shifts(self) -> bool:
        return bool((fmt := self.fmt) and fmt.shift_bits)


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

    With ``patterns``, a library is a random choice of those, and the sizes are theirs. The kind
    and the rule are then by default those of ``train``, and the pairs double from point to point.
    """

    kind: str = ""
    rule: str | RuleFunction = ""
    n: tuple[int, ...] = ()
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
    noise: str = ""
    start: str = "x"
    criterion: str = "iterated"
    seed: int = 0
    patterns: PatternPool | None = None

    def __post_init__(self) -> None:
        for name in (*AXES, "sites"):
            self._set(name, listed(getattr(self, name)))
        self._take_sizes()
        if not callable(self.rule):
            object.__setattr__(self, "rule", self.learner.name)
        names = [str(name).lower() for name in self.formats]
        names = names or [EXACT if self.is_hebbian else str(self.learner.format)]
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
        self._set("pairs", self.pairs or self._usual_pairs())
        if not self.noise:
            object.__setattr__(self, "noise", "gaussian" if self.takes_real_noise else "hardware")
        check_ranges(self)
        check_combinations(self)

    @cached_property
    def memory(self) -> Kind:
        return kind_named(self.kind)

    @cached_property
    def learner(self) -> Rule:
        """By default the Hebb rule, where the theory covers it. It holds few real patterns."""
        usual = HEBB.name if self.kind in HEBB.kinds and not self.patterns else None
        return find_rule(self.memory, self.rule or usual)

    @property
    def by_label(self) -> bool:
        """Whether success is the right label."""
        return bool(self.patterns and self.patterns.labels)

    @property
    def is_hebbian(self) -> bool:
        """Whether one growing Hebb matrix serves all the points of a set."""
        return self.learner is HEBB and not self.by_label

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
        room = MAX_LIBRARY_BITS // (max(self.n) + max(self.p or self.n))
        return min(self.learner.most_pairs, len(self.patterns.x) if self.patterns else room)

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

    @cached_property
    def fault_groups(self) -> dict[Faults, dict[FaultSetting, float]]:
        """The faults, with the variance of each, under what is left without that noise.

        The hardware's own noise is part of its map, and stays there.
        """
        groups: dict[Faults, dict[FaultSetting, float]] = {}
        for setting in self.fault_settings:
            faults = setting.faults
            variance = 0.0 if self.noise == "hardware" else faults.noise
            rest = replace(faults, noise=faults.noise - variance, sites=self.sites)
            groups.setdefault(rest, {})[setting] = variance
        return groups

    def settings(self) -> dict[str, Any]:
        """The grid as JSON data, by which a folder knows its sweep and its pieces.

        A field added in a later release must be left out while it has its default.
        """
        values = {item.name: getattr(self, item.name) for item in fields(self)}
        if pool := values.pop("patterns"):
            values["patterns"] = pool.hash
        if self.learner.revision:
            values[REVISION] = self.learner.revision
        return values | {"rule": self.learner.name, "sites": list(map(str, self.sites))}

    def _set(self, name: str, value: Any) -> None:
        object.__setattr__(self, name, tuple(dict.fromkeys(value)))

    def _take_sizes(self) -> None:
        """The kind, and the sizes of the user's patterns."""
        pool = self.patterns
        kind = choose_kind(self.kind or None, paired=not pool or pool.paired)
        object.__setattr__(self, "kind", kind.name)
        if pool:
            kind.check_paired(pool.paired)
            for name, size in (("n", pool.x.shape[1]), ("p", pool.y.shape[1])):
                if getattr(self, name) not in ((), (size,)):
                    raise AssocoreError(f"the patterns make {name} {size:,}; leave {name} out")
                self._set(name, [size])
        self._set("n", self.n or [512])

    def _usual_pairs(self) -> Sequence[int]:
        if self.patterns or self.memory.keys:
            # No theory says where success falls. Keys have no limit but their number.
            most = min(self.most_pairs, min(self.n) * (4 if self.memory.keys else 1))
            return [*(1 << power for power in range(1, (most - 1).bit_length())), most]
        size = max(min(self.n + self.p), 2)
        step = max(round(size / (16 * math.log(size))), 1)
        return range(4 * step, 13 * step, step)

    @property
    def takes_real_noise(self) -> bool:
        return self.memory.hidden_units or (self.memory.recurrent and not self.by_label)

    def __getstate__(self) -> dict[str, Any]:
        """Workers get the fields, and find the rule again."""
        return {item.name: getattr(self, item.name) for item in fields(self)}
