"""The FPGAs that ``synth`` knows, and what its figures count on each."""

from dataclasses import dataclass

from assocore.base.errors import check_choice


@dataclass(frozen=True)
class Family:
    """``cells`` has, for each figure, the cells that count and their weights.

    Where there is a ``router``, those are nextpnr's cells after packing; otherwise Yosys's.
    """

    name: str
    synthesis: str
    router: tuple[str, ...]
    cells: dict[str, dict[str, int]]


ECP5 = Family(
    "ecp5",
    "synth_ecp5 -nowidelut",
    ("--placer", "static", "--lpf-allow-unconstrained"),
    {
        "luts": {"TRELLIS_COMB": 1},
        "ffs": {"TRELLIS_FF": 1},
        "brams": {"DP16KD": 1},
        "dsps": {"MULT18X18D": 1},
    },
)
_ICE40_CELLS: dict[str, dict[str, int]] = {
    "luts": {"ICESTORM_LC": 1},
    "ffs": {"SB_DFF": 1},
    "brams": {"ICESTORM_RAM": 1, "ICESTORM_SPRAM": 1},
    "dsps": {"ICESTORM_DSP": 1},
}
# The default router can loop for ever on an adder that has one net on both its inputs.
_ICE40_ROUTER = ("--pcf-allow-unconstrained", "--router", "router2")
ICE40_HX = Family("ice40", "synth_ice40", _ICE40_ROUTER, _ICE40_CELLS)
ICE40_UP = Family("ice40", "synth_ice40 -spram -device u", _ICE40_ROUTER, _ICE40_CELLS)
XC7 = Family(
    "xc7",
    "synth_xilinx -family xc7 -flatten -noiopad -noclkbuf",
    (),
    {
        "luts": {"LUT": 1, "INV": 1, "SRL": 1, "RAM32M": 4, "RAM64M": 4, "RAM64X1S": 1}
        | {"RAM32X1S": 1, "RAM32X1D": 2, "RAM64X1D": 2, "RAM128X1S": 2, "RAM128X1D": 4}
        | {"RAM256X1S": 4},
        "ffs": {"FD": 1},
        "brams": {"RAMB18E1": 1, "RAMB36E1": 2},
        "dsps": {"DSP48E1": 1},
    },
)


@dataclass(frozen=True)
class Device:
    """``ram_bits`` is all its RAM, LUT RAM included; ``most_lanes`` caps the default lanes."""

    name: str
    family: Family
    part: tuple[str, ...] = ()
    ram_bits: int | None = None
    most_lanes: int | None = None


def _ecp5(size: int, brams: int, lut_ram_kbits: int) -> Device:
    part = (f"--{size}k", "--package", "CABGA381", "--speed", "6")
    return Device(f"ecp5-{size}f", ECP5, part, (18 * brams + lut_ram_kbits) * 1024)


DEVICES = {
    device.name: device
    for device in (
        _ecp5(85, 208, 669),
        _ecp5(45, 108, 351),
        _ecp5(25, 56, 194),
        Device("ice40-up5k", ICE40_UP, ("--up5k", "--package", "sg48"), (1024 + 120) * 1024, 16),
        Device("ice40-hx8k", ICE40_HX, ("--hx8k", "--package", "ct256"), 128 * 1024, 16),
        Device("xc7", XC7),
    )
}
DEFAULT_DEVICE = "ecp5-85f"


def device_named(name: str) -> Device:
    check_choice("the target", name, DEVICES)
    return DEVICES[name]
