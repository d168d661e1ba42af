"""What a campaign is to find out, and what it found."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from assocore.base.arguments import listed
from assocore.base.errors import AssocoreError, check_range
from assocore.golden.measure import MAX_MAPS
from assocore.spec.faults import FAULT_KINDS, Faults
from assocore.studies.campaign.measure import check_effort
from assocore.studies.campaign.mission import Forecast, Mission
from assocore.studies.campaign.points import Rates
from assocore.studies.campaign.ranking import Ranked
from assocore.studies.core.axes import MAX_POINTS, FaultSetting
from assocore.studies.core.tolerance import DEFAULT_MAPS, Tolerance
from assocore.studies.report.tables import plain_rows

if TYPE_CHECKING:
    from matplotlib.figure import Figure

DEFAULT_FAULTS = tuple(
    f"flip={rate}"
    for rate in ("0", "1e-6", "1e-5", "1e-4", "3e-4", "1e-3", "3e-3", "1e-2", "3e-2", "1e-1")
)
MAX_ADJACENT = 32

NOT_MODELLED = (
    "Configuration RAM. In an SRAM FPGA it holds the logic and the routing, and usually has more "
    "bits than all that is tested here. It needs the device's own scrubbing and its own estimate.",
    "Transients in logic, faults of clocks, resets and supplies, latch-up, and total dose.",
    "The physical layout of block RAM: adjacent means neighbouring bits of one word, and no upset "
    "spans two words. Address decoders are taken to be sound.",
    "The host, the buses outside the core, and any copy of the model that it is loaded from.",
    "Probes unlike those that were sent: stored or test patterns, with the stated share of wrong "
    "bits.",
)
_NO_REGISTERS = "The core's registers and the RAM of neuron states; see --register-upsets."
_REGISTERS = (
    "Two register upsets at once, upsets between recalls, and registers that synthesis merges, "
    "copies or moves."
)


@dataclass(frozen=True)
class Plan:
    """Each of ``faults``, such as ``flip=1e-3 open=0.1``, at each of ``probe_errors``.

    Each point gets ``maps`` fault maps, and more while its interval is wider than ``width``. Unless
    ``sweep_only``, the bit positions are ranked and the highest rates that meet ``target`` are
    sought: by default, 0.9 of the success without faults. Those two and the ``mission`` run on the
    golden model unless ``all_on_hardware``.
    """

    faults: tuple[str | Faults, ...] = DEFAULT_FAULTS
    probe_errors: tuple[float, ...] = (0.0,)
    adjacent: int = 1
    maps: int = DEFAULT_MAPS
    width: float | None = None
    target: float | None = None
    sweep_only: bool = False
    all_on_hardware: bool = False
    mission: Mission | None = None
    register_upsets: int = 0

    def __post_init__(self) -> None:
        object.__setattr__(self, "faults", tuple(map(FaultSetting.of, listed(self.faults))))
        object.__setattr__(self, "probe_errors", listed(self.probe_errors))
        check_effort(self.maps, self.width)
        check_range(
            "the number of points", len(self.faults) * len(self.probe_errors), 1, MAX_POINTS
        )
        check_range("the number of adjacent bits", self.adjacent, 1, MAX_ADJACENT)
        check_range("the target of success", self.target or 0, 0, 1)
        check_range("the number of register upsets", self.register_upsets, 0, MAX_MAPS)
        for share in self.probe_errors:
            check_range("the share of probe errors", share, 0, 1)
        flips = [point.setting.faults.flip for point in self.points]
        if self.adjacent > 1 and not (any(flips) or self.mission):
            raise AssocoreError("--adjacent needs a flip rate or --upsets-per-bit-day")

    @property
    def points(self) -> list[Rates]:
        return [Rates(e, fault, self.adjacent) for e in self.probe_errors for fault in self.faults]

    @property
    def kinds(self) -> list[str]:
        return [kind for kind in FAULT_KINDS if any(kind in at.setting.rates for at in self.points)]

    @property
    def not_modelled(self) -> list[str]:
        first, *others = NOT_MODELLED
        return [first, _REGISTERS if self.register_upsets else _NO_REGISTERS, *others]


@dataclass(repr=False)
class Findings:
    """``results`` has the lines of results.csv, and ``fault_free`` one for each share of errors."""

    about: dict[str, Any]
    results: list[dict[str, Any]]
    fault_free: list[dict[str, Any]]
    not_modelled: list[str]
    highest_rates: list[Tolerance] = field(default_factory=list)
    bit_positions: list[Ranked] = field(default_factory=list)
    missions: list[Forecast] = field(default_factory=list)
    registers: list[dict[str, Any]] = field(default_factory=list)
    files: list[Path] = field(default_factory=list)

    def __repr__(self) -> str:
        shares = [line["success"] for line in self.results]
        highest = "".join(f", bears {it.fault}={it.rate:g}" for it in self.highest_rates if it.rate)
        return (
            f"<campaign on a {self.about['model']}: success {min(shares):.3f} to {max(shares):.3f} "
            f"at {len(shares):,} point{'s' * (len(shares) > 1)}{highest}>"
        )

    def rows(self) -> list[dict[str, Any]]:
        return plain_rows(self.results)

    def plot(self) -> "Figure":
        """Success against the rate of faults, and the classes of outcome."""
        from assocore.studies.campaign.charts import sweep

        return sweep(self)

    def below(self, min_success: float) -> list[dict[str, Any]]:
        """The points whose measured success is less than this."""
        return [line for line in self.results if line["success"] < min_success]

    def to_json(self) -> dict[str, Any]:
        parts = asdict(self)
        return {**parts.pop("about"), **parts, "files": list(map(str, self.files))}
