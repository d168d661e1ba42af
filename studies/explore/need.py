"""What a design must achieve, and which designs may be tried."""

import math
from dataclasses import dataclass
from itertools import product

from assocore.base.arguments import listed
from assocore.base.errors import AssocoreError, check_choice, check_range
from assocore.fpga.devices import DEFAULT_DEVICE, device_named
from assocore.quant import Format
from assocore.spec.config import BamConfig
from assocore.spec.faults import NO_FAULTS, Faults, as_faults
from assocore.spec.limits import MAX_NEURONS
from assocore.spec.protection import PROTECTIONS
from assocore.studies.core.axes import NO_FAULT

# Beyond this, showing that a target is met would take millions of probes or fault maps.
HIGHEST_SAMPLED_TARGET = 0.9999


@dataclass(frozen=True)
class Need:
    """``min_success`` with ``probe_errors`` and under the rates of ``faults``, or of its text.

    With a ``target`` the core must fit that device. ``max_recall_us`` bounds the mean time of a
    recall at ``clock_mhz``, by default a clock that cores reach on that family of devices.
    """

    min_success: float = 0.95
    probe_errors: float | None = None
    faults: Faults = NO_FAULTS
    target: str | None = None
    max_recall_us: float | None = None
    clock_mhz: float | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "faults", as_faults(self.faults))
        check_range("the success to reach", self.min_success, 0, 1)
        check_range("the share of probe errors", self.probe_errors or 0, 0, 1)
        device_named(self.device)
        for name, value in (("recall time", self.max_recall_us), ("clock", self.clock_mhz)):
            if value is not None and not 0 < value < math.inf:
                raise AssocoreError(f"the {name} must be a positive number, not {value}")
        if self.faults.sites:
            raise AssocoreError(
                "fault sites name bits of one model, and here the formats vary; give rates, "
                "and try the sites on the recommended model with `assocore faults`"
            )

    @property
    def device(self) -> str:
        """The device that areas are given for."""
        return DEFAULT_DEVICE if self.target is None else self.target

    @property
    def fault_text(self) -> str:
        return " ".join(self.faults.options()) or NO_FAULT

    @property
    def has_bit_faults(self) -> bool:
        return self.faults.hit("bit")


@dataclass(frozen=True)
class Space:
    """Narrows the search. What is left empty is searched over its usual range.

    Formats may be given by name, and one value serves as a list of one. ``any_kind`` compares
    the kinds too, and ``keys`` trains so many for a best-match memory.
    """

    formats: tuple[Format, ...] = ()
    protections: tuple[str, ...] = ()
    lanes: int | None = None
    exponent_formats: tuple[Format, ...] = ()
    hidden: int | None = None
    keys: int | None = None
    any_kind: bool = False

    def __post_init__(self) -> None:
        for name in ("formats", "exponent_formats"):
            object.__setattr__(self, name, tuple(map(Format.of, listed(getattr(self, name)))))
        object.__setattr__(self, "protections", listed(self.protections))
        for protection in self.protections:
            check_choice("the protection", protection, PROTECTIONS)
        if self.lanes is not None:
            BamConfig(n=1, p=1, format=Format(1, 0), lanes=self.lanes)
        if self.hidden is not None:
            check_range("the number of hidden units", self.hidden, 1, MAX_NEURONS)

    def protections_for(self, need: Need) -> tuple[str, ...]:
        """Without bit faults, protection could only add to the cost."""
        usual = PROTECTIONS if need.has_bit_faults else PROTECTIONS[:1]
        return tuple(dict.fromkeys(self.protections)) or usual


def format_grid(exponent_bits: int, mantissa_bits: int) -> tuple[Format, ...]:
    """Every minifloat with at most so many of each."""
    sizes = product(range(1, exponent_bits + 1), range(mantissa_bits + 1))
    return tuple(Format(*size) for size in sizes)
