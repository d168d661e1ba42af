"""A core's area at once, without the tools: LUTs from a fitted model, and block RAM by rule.

``make cost-model`` fits ``cost.json`` to synthesis runs, and says how close it is.
"""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from assocore.base.errors import AssocoreError
from assocore.fpga.cost_ram import place
from assocore.fpga.cost_terms import memories, terms
from assocore.fpga.devices import DEFAULT_DEVICE, device_named
from assocore.spec.core import CoreConfig

PRICES = Path(__file__).with_suffix(".json")
# How far off an estimate of LUTs may be. A core counts as fitting only with this much to spare.
TOLERANCE = 0.15

# As nextpnr reports them. Xilinx's is a family and not a part, so it has no limits.
_ROOM = {
    "ecp5-85f": {"LUTs": 83_640, "block RAM": 208},
    "ecp5-45f": {"LUTs": 43_848, "block RAM": 108},
    "ecp5-25f": {"LUTs": 24_288, "block RAM": 56},
    "ice40-up5k": {"LUTs": 5280, "block RAM": 30, "SPRAM": 4},
    "ice40-hx8k": {"LUTs": 7680, "block RAM": 32},
}
_USUAL_MHZ = {"ice40-up5k": 24.0, "ice40-hx8k": 50.0}


@dataclass(frozen=True)
class Estimate:
    """``luts`` and ``brams`` as ``synth`` counts them, and what the device has too little of."""

    luts: int
    brams: int
    short_of: tuple[str, ...]


def estimate(config: CoreConfig, target: str = DEFAULT_DEVICE) -> Estimate:
    """The area of a core with its buses, and without fault logic, a trace port or a mask.

    >>> from assocore.quant import Format
    >>> from assocore.spec.config import BamConfig
    >>> estimate(BamConfig(n=512, p=512, format=Format(4, 1), lanes=128), "ecp5-25f").short_of
    ('block RAM',)
    """
    if config.faults or config.trace or config.mask:
        raise AssocoreError(
            "the cost model knows no fault logic, trace port or mask; synthesise the core"
        )
    family = device_named(target).family
    placements = [place(memory, family) for memory in memories(config)]
    prices = _prices()[family.name]
    luts = round(sum(prices[name] * count for name, count in terms(config, placements).items()))
    brams, sprams = (
        sum(each.count * each.memory.copies for each in placements if each.resource == resource)
        for resource in ("bram", "spram")
    )
    used = {"LUTs": luts * (1 + TOLERANCE), "block RAM": brams, "SPRAM": sprams}
    short = tuple(name for name, there in _ROOM.get(target, {}).items() if used[name] > there)
    return Estimate(luts, brams + sprams, short)


def usual_clock_mhz(target: str) -> float:
    """A clock that routed cores have passed with some margin; for Xilinx, an assumption."""
    return _USUAL_MHZ.get(target, 100.0)


@cache
def _prices() -> dict[str, dict[str, float]]:
    prices: dict[str, dict[str, float]] = json.loads(PRICES.read_text())
    return prices
