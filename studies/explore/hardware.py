"""A design's lanes, and with them its area and its time."""

from collections import Counter
from dataclasses import dataclass, replace
from enum import Enum
from typing import Any

from assocore.fpga import cost
from assocore.fpga.devices import device_named
from assocore.fpga.flow import DoesNotFit
from assocore.fpga.synth import synth
from assocore.quant.tiles import TILE
from assocore.spec.core import CoreConfig
from assocore.spec.layout import log2
from assocore.spec.limits import MAX_LANES
from assocore.spec.model import Model
from assocore.spec.throughput import mean_cycles_per_probe
from assocore.studies.explore.need import Need

# How many recalls took each number of half-steps.
Steps = Counter[int]


class Limit(Enum):
    """What a core can run into."""

    ROOM = "short of"
    TIME = "too slow"
    CLOCK = "misses the clock"


@dataclass(frozen=True)
class Hardware:
    """A core at one number of lanes. ``cycles`` is the mean of a recall, and ``slowest`` the most.

    Where probes come back to back, a result follows every ``interval`` cycles on average.
    The area's ``source`` is "estimate" or, if it is the tools', "routed" or "synthesised".
    ``limit`` keeps it from meeting the need, and ``lacking`` is what the device is short of.
    """

    lanes: int
    luts: int
    brams: int
    cycles: float
    slowest: int
    interval: float
    clock_mhz: float
    source: str = "estimate"
    fmax_mhz: float | None = None
    limit: Limit | None = None
    lacking: str = ""

    @property
    def problem(self) -> str:
        return f"{self.limit.value} {self.lacking}".strip() if self.limit else ""

    @property
    def recall_us(self) -> float:
        return self.cycles / self.clock_mhz

    @property
    def probes_per_second(self) -> float:
        return 1e6 * self.clock_mhz / self.interval

    def columns(self) -> dict[str, Any]:
        """Its cells in results.csv."""
        area = {"lanes": self.lanes, "luts": self.luts, "brams": self.brams}
        cycles = {"cycles": round(self.cycles, 1), "slowest_cycles": self.slowest}
        time = {name: getattr(self, name) for name in ("clock_mhz", "fmax_mhz", "recall_us")}
        time["probes_per_second"] = round(self.probes_per_second, 1)
        return {**area, "area_source": self.source, **cycles, **time}


def lane_options(config: CoreConfig, steps: Steps, need: Need) -> list[Hardware]:
    """From one lane to as many as can be kept busy, and the most of all if they are faster."""
    most = min(max(TILE << (max(config.n, config.p) - 1).bit_length(), config.lanes), MAX_LANES)
    options = [with_lanes(config, 1 << power, steps, need) for power in range(log2(most) + 1)]
    # Only the widest core sums more neurons at once.
    widest = with_lanes(config, MAX_LANES, steps, need)
    return [*options, widest] if widest.cycles < options[-1].cycles else options


def choose_lanes(config: CoreConfig, steps: Steps, need: Need, lanes: int | None) -> Hardware:
    """The fewest LUTs that meet the recall time; without one, the lanes nearest to the default.

    If nothing will do, the fastest that fits the device, or else the default.
    """
    if lanes is not None:
        return with_lanes(config, lanes, steps, need)
    usual = min(config.lanes, device_named(need.device).most_lanes or MAX_LANES)
    first = with_lanes(config, usual, steps, need)
    if need.max_recall_us is None and not first.problem:
        return first
    options = lane_options(config, steps, need)
    if good := [option for option in options if not option.problem]:
        if need.max_recall_us is None:
            return min(good, key=lambda option: abs(log2(option.lanes) - log2(usual)))
        return min(good, key=lambda option: option.luts)
    if slow := [option for option in options if option.limit is Limit.TIME]:
        return min(slow, key=lambda option: option.cycles)
    return first


def with_lanes(config: CoreConfig, lanes: int, steps: Steps, need: Need) -> Hardware:
    config = replace(config, lanes=lanes)
    area = cost.estimate(config, need.device)
    mean = sum(config.cycles(taken) * count for taken, count in steps.items()) / steps.total()
    clock = need.clock_mhz or cost.usual_clock_mhz(need.device)
    slowest, interval = config.cycles(max(steps)), mean_cycles_per_probe(config, steps)
    found = Hardware(lanes, area.luts, area.brams, mean, slowest, interval, clock)
    if need.target and area.short_of:
        return replace(found, limit=Limit.ROOM, lacking=" and ".join(area.short_of))
    return _timed(found, need)


def routed(model: Model, estimated: Hardware, need: Need, seed: int) -> Hardware:
    """With the tools' figures in place of the estimates; unless a clock is given, their clock."""
    try:
        built = synth(model, need.device, lanes=estimated.lanes, seed=seed % (2**31 - 1))
    except DoesNotFit:
        limit = Limit.ROOM if need.target else None
        return replace(estimated, limit=limit, lacking=f"room on {need.device}")
    found = replace(estimated, luts=built.luts, brams=built.brams, source="synthesised")
    found = replace(found, limit=None, lacking="")
    if built.fmax_mhz is not None:
        clock = need.clock_mhz or built.fmax_mhz
        found = replace(found, source="routed", fmax_mhz=built.fmax_mhz, clock_mhz=clock)
        if built.fmax_mhz < clock:
            return replace(found, limit=Limit.CLOCK)
    return _timed(found, need)


def _timed(found: Hardware, need: Need) -> Hardware:
    slow = need.max_recall_us is not None and found.recall_us > need.max_recall_us
    return replace(found, limit=Limit.TIME) if slow else found
