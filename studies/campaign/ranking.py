"""Which stored bits matter: flips in one bit position at a time."""

from dataclasses import dataclass
from itertools import product
from statistics import fmean
from typing import Any

from assocore.spec.faults import Faults, Store
from assocore.studies.campaign.measure import Stage, measure
from assocore.studies.campaign.points import Rates, StoreFaults
from assocore.studies.campaign.ram import rams
from assocore.studies.campaign.subject import Subject
from assocore.studies.core.engine import StudyEngine

# No one rate would do: where the worst positions differ, the others all do nothing.
RATES = (1e-4, 1e-3, 1e-2, 1e-1, 0.5)
_GOLDEN_RATIO = (1 + 5**0.5) / 2


@dataclass(frozen=True)
class Position(StoreFaults):
    """Flips in the share ``rate`` of the bits that have one position in a store."""

    store: Store
    position: str
    rate: float

    @property
    def key(self) -> str:
        place = f"store=<Store.{self.store.name}: {self.store.value}>, position='{self.position}'"
        return f"Position(probe_errors={self.probe_errors}, {place}, rate={self.rate})"

    def faults(self, subject: Subject, number: int) -> Faults:
        ram = rams(subject.model)[self.store]
        # A fraction of a flip is spread evenly over the maps, since a small store gets so few.
        count = int(self.rate * ram.bits_in(self.position) + (number + 1) * _GOLDEN_RATIO % 1)
        upsets = ram.in_position(self.position, count, subject.random(number, 1))
        return Faults(sites=subject.sites, upsets={self.store: upsets})


@dataclass(frozen=True)
class Ranked:
    """``damage`` is the success that flips here cost, averaged over ``RATES``, a point each."""

    store: str
    position: str
    bits: int
    probe_errors: float
    damage: float
    points: list[dict[str, Any]]


def rank_positions(
    subject: Subject, probe_errors: float, maps: int, engine: StudyEngine | None = None
) -> list[Ranked]:
    """Every bit position of every store, the most harmful first."""
    places = [(ram, name) for ram in rams(subject.model).values() for name in ram.columns]
    points = [
        Position(probe_errors, ram.store, name, rate)
        for (ram, name), rate in product(places, RATES)
    ]
    # The same maps, and so the same probes, make the difference from no faults a paired one.
    clean, *counts = measure(
        subject, [Rates(probe_errors), *points], maps, engine=engine, stage=Stage.RANK
    )
    ranked = []
    for at, (ram, name) in enumerate(places):
        own = dict(zip(RATES, counts[at * len(RATES) :], strict=False))
        damage = fmean(clean.share() - each.share() for each in own.values())
        lines = [{"rate": rate, **each.columns()} for rate, each in own.items()]
        ranked.append(Ranked(str(ram.store), name, ram.bits_in(name), probe_errors, damage, lines))
    return sorted(ranked, key=lambda each: -each.damage)
