"""Measuring points, for a number of maps or until their intervals are narrow enough."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import astuple, dataclass, field
from enum import Enum

from assocore.base.errors import check_range
from assocore.golden.measure import MAX_MAPS
from assocore.studies.campaign.outcomes import never_fails
from assocore.studies.campaign.points import CampaignPoint, Rates
from assocore.studies.campaign.subject import Subject
from assocore.studies.core.engine import StudyEngine
from assocore.studies.core.rate import Rate
from assocore.studies.core.spans import Gaps, cut
from assocore.studies.core.tolerance import DEFAULT_MAPS

# Rough seconds of work in a piece. On hardware, each piece starts a simulator and loads it.
_PIECE_SECONDS = {"golden": 0.1, "verilator": 2.0}
_SLOW_PIECE_SECONDS = 10.0
_MOST_MAPS_PER_PIECE = 1000
_NARROWEST = 1e-4


class Stage(Enum):
    """A part of a campaign. Its value begins the keys of its pieces, so it never changes."""

    INJECT = "Injecting faults"
    CLEAN = "Recalling without faults"
    SEARCH = "Searching for the highest rate"
    RANK = "Ranking bit positions"
    MISSION = "Simulating intervals"
    REGISTERS = "Upsetting registers"


@dataclass(frozen=True)
class Counts:
    """How often each flag was set at one point. An ``exact`` point has nothing random in it."""

    rates: Mapping[str, Rate] = field(default_factory=dict)
    exact: bool = False

    def __add__(self, piece: Mapping[str, Sequence[int]]) -> "Counts":
        more = {name: Rate(*sums, exact=self.exact) for name, sums in piece.items()}
        added = {n: self.rates[n] + rate if self.rates else rate for n, rate in more.items()}
        return Counts(added, self.exact)

    @property
    def maps(self) -> int:
        return self.rates["correct"].sets if self.rates else 0

    def share(self, name: str = "correct") -> float:
        return self.rates[name].success

    def interval(self, name: str = "correct") -> tuple[float, float]:
        """95%, over the maps."""
        return self.rates[name].interval

    def columns(self) -> dict[str, float]:
        """The numbers of a line of a table: the share of successes, then a count for each flag."""
        correct, flags = self.rates["correct"], {n: r.successes for n, r in self.rates.items()}
        return {**correct.columns(), "maps": self.maps, "trials": correct.probes, **flags}


@dataclass(frozen=True)
class _Maps:
    prefix: str
    subject: Subject
    point: CampaignPoint
    numbers: range

    @property
    def key(self) -> str:
        return f"{self.prefix}{self.numbers}"

    @property
    def cost(self) -> float:
        return self.point.seconds(self.subject) * len(self.numbers)

    def run(self) -> dict[str, Sequence[int]]:
        """Each flag's rate, as its four counts."""
        counts, trials = defaultdict(list), {}
        for flags in self.point.run(self.subject, self.numbers):
            for name, values in flags.items():
                counts[name].append(values.sum())
                trials[name] = len(values)
        return {name: astuple(Rate.of(counts[name], trials[name]))[:4] for name in counts}


def check_effort(maps: int, width: float | None) -> None:
    check_range("the number of maps", maps, 1, MAX_MAPS)
    if width is not None:
        check_range("the width of an interval", width, _NARROWEST, 1)


def measure(
    subject: Subject,
    points: Sequence[CampaignPoint],
    maps: int = DEFAULT_MAPS,
    *,
    width: float | None = None,
    engine: StudyEngine | None = None,
    stage: Stage = Stage.INJECT,
) -> list[Counts]:
    """Each point under ``maps`` maps, and then more while its interval is wider than ``width``.

    More are added in whole rounds, so the result is the same for any number of workers. Without
    an ``engine`` the work is done in this process and kept nowhere.
    """
    check_effort(maps, width)
    counts = {point: Counts(exact=point.is_exact(subject)) for point in points}
    wanted = {point: range(1 if counts[point].exact else maps) for point in counts}
    while wanted:
        for point, piece in _round(subject, wanted, engine, stage):
            counts[point] += piece
        wanted = {point: more for point in wanted if (more := _next_maps(counts[point], width))}
    return [counts[point] for point in points]


def _next_maps(counts: Counts, width: float | None) -> range:
    low, high = counts.interval()
    if width is None or high - low <= width:
        return range(0)
    # An interval narrows with the root of the maps, or faster where nothing fails.
    growth = min(1.1 * ((high - low) / width) ** 2, 2)
    return range(counts.maps, min(math.ceil(counts.maps * growth), MAX_MAPS))


def _round(
    subject: Subject,
    wanted: Mapping[CampaignPoint, range],
    engine: StudyEngine | None,
    stage: Stage,
) -> Iterator[tuple[CampaignPoint, dict[str, Sequence[int]]]]:
    gaps, kept = {point: Gaps(numbers) for point, numbers in wanted.items()}, 0
    prefixes = {point: _key_prefix(stage, subject, point) for point in wanted}
    for point, prefix in prefixes.items():
        for numbers, result in engine.folder.journal.spans(prefix) if engine else ():
            if gaps[point].fill(numbers):
                kept += 1
                yield point, result

    def pieces() -> Iterator[_Maps]:
        seconds = _PIECE_SECONDS.get(subject.on, _SLOW_PIECE_SECONDS)
        for point, prefix in prefixes.items():
            step = min(math.ceil(seconds / point.seconds(subject)), _MOST_MAPS_PER_PIECE)
            yield from (_Maps(prefix, subject, point, at) for at in cut(gaps[point].spans, step))

    title = _title(stage, next(iter(wanted)))
    results = engine.run(title, pieces, kept) if engine else ((p, p.run()) for p in pieces())
    yield from ((piece.point, result) for piece, result in results)


def _title(stage: Stage, point: CampaignPoint) -> str:
    if stage is Stage.SEARCH and isinstance(point, Rates):
        return f"{stage.value}: {point.setting}"
    return stage.value


def _key_prefix(stage: Stage, subject: Subject, point: CampaignPoint) -> str:
    """All of a piece's key but its span of maps.

    Release 0.1 let a noisy probe, or one with a label, succeed without converging, and it blamed
    the faults for every failure. The mark keeps its counts from being found where either matters.
    """
    alike = not point.probe_errors and subject.model.labels is None and never_fails(subject)
    mark = "" if alike else "compared: "
    return (
        f"{mark}{_title(stage, point)}: {point.key} on {subject.on}, {len(subject.sites)} sites, "
    )
