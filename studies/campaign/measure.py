"""Measuring points, for a number of maps or until their intervals are narrow enough."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from assocore.base.errors import check_range
from assocore.studies.campaign.points import Point
from assocore.studies.campaign.subject import MAX_MAPS, Subject
from assocore.studies.engine import Engine
from assocore.studies.intervals import Tally
from assocore.studies.spans import Gaps

DEFAULT_MAPS = 100
# Rough seconds of work in a piece. On hardware, each piece starts a simulator and loads it.
_PIECE_SECONDS = {"golden": 0.1, "verilator": 2.0}
_SLOW_PIECE_SECONDS = 10.0
_MOST_MAPS_A_PIECE = 1000
_NARROWEST = 1e-4


@dataclass(frozen=True)
class Counts:
    """How often each flag was set at one point. An ``exact`` point has nothing random in it."""

    tallies: Mapping[str, Tally] = field(default_factory=dict)
    exact: bool = False

    def __add__(self, more: Mapping[str, Tally]) -> "Counts":
        added = {n: self.tallies[n] + t if self.tallies else t for n, t in more.items()}
        return Counts(added, self.exact)

    @property
    def maps(self) -> int:
        return self.tallies["correct"].sets if self.tallies else 0

    def share(self, name: str = "correct") -> float:
        return self.tallies[name].success

    def interval(self, name: str = "correct") -> tuple[float, float]:
        """95%, over the maps."""
        return (self.share(name),) * 2 if self.exact else self.tallies[name].interval

    def columns(self) -> dict[str, float]:
        """The numbers of a line of a table: the share of successes, then a count for each flag."""
        low, high = self.interval()
        return {
            "success": self.share(),
            "ci_low": low,
            "ci_high": high,
            "maps": self.maps,
            "trials": self.maps * self.tallies["correct"].trials,
            **{name: tally.successes for name, tally in self.tallies.items()},
        }


@dataclass(frozen=True)
class _Maps:
    title: str
    subject: Subject
    point: Point
    numbers: range

    @property
    def key(self) -> str:
        return f"{_key_prefix(self.title, self.subject, self.point)}{self.numbers}"

    @property
    def cost(self) -> float:
        return self.point.seconds(self.subject) * len(self.numbers)

    def run(self) -> dict[str, list[int]]:
        """Each flag's tally, as its fields."""
        counts, trials = defaultdict(list), {}
        for flags in self.point.run(self.subject, self.numbers):
            for name, values in flags.items():
                counts[name].append(values.sum())
                trials[name] = len(values)
        return {name: [*vars(Tally.of(counts[name], trials[name])).values()] for name in counts}


def check_effort(maps: int, width: float | None) -> None:
    check_range("the number of maps", maps, 1, MAX_MAPS)
    if width is not None:
        check_range("the width of an interval", width, _NARROWEST, 1)


def measure(
    subject: Subject,
    points: Sequence[Point],
    maps: int = DEFAULT_MAPS,
    *,
    width: float | None = None,
    engine: Engine | None = None,
    title: str = "Injecting faults",
) -> list[Counts]:
    """Each point under ``maps`` maps, and then more while its interval is wider than ``width``.

    More are added in whole rounds, so the result is the same for any number of workers. Without
    an ``engine`` the work is done in this process and kept nowhere.
    """
    check_effort(maps, width)
    counts = {point: Counts(exact=point.is_exact(subject)) for point in points}
    wanted = {point: range(1 if counts[point].exact else maps) for point in counts}
    while wanted:
        for point, tallies in _round(subject, wanted, engine, title):
            counts[point] += tallies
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
    subject: Subject, wanted: Mapping[Point, range], engine: Engine | None, title: str
) -> Iterator[tuple[Point, dict[str, Tally]]]:
    gaps, kept = {point: Gaps(numbers) for point, numbers in wanted.items()}, 0
    if engine:
        journal = engine.folder.journal
        for point in wanted:
            prefix = _key_prefix(title, subject, point)
            for ending in journal.endings(prefix):
                if gaps[point].fill(range(*map(int, re.findall(r"\d+", ending)))):
                    kept += 1
                    yield point, _tallies(journal[prefix + ending])

    def pieces() -> Iterator[_Maps]:
        for point in wanted:
            seconds = _PIECE_SECONDS.get(subject.on, _SLOW_PIECE_SECONDS)
            step = min(math.ceil(seconds / point.seconds(subject)), _MOST_MAPS_A_PIECE)
            for span in gaps[point].spans:
                for first in range(0, len(span), step):
                    yield _Maps(title, subject, point, span[first : first + step])

    results: Iterable[tuple[_Maps, dict[str, list[int]]]]
    results = engine.run(title, pieces, kept) if engine else ((p, p.run()) for p in pieces())
    for piece, result in results:
        yield piece.point, _tallies(result)


def _key_prefix(title: str, subject: Subject, point: Point) -> str:
    """All of a piece's key but its span of maps."""
    return f"{title}: {point.key} on {subject.on}, {len(subject.sites)} sites, "


def _tallies(result: Mapping[str, list[int]]) -> dict[str, Tally]:
    return {name: Tally(*values) for name, values in result.items()}
