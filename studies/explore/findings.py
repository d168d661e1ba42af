"""What an exploration found."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from assocore.base.files import printable
from assocore.spec.core import CoreConfig
from assocore.spec.model import Model
from assocore.studies.explore.baseline import Baseline
from assocore.studies.explore.design import DesignPoint, memory_bits, weight_count
from assocore.studies.explore.hardware import Hardware
from assocore.studies.explore.need import Need
from assocore.studies.explore.trials import Score
from assocore.studies.explore.workload import Workload

if TYPE_CHECKING:
    from matplotlib.figure import Figure

RECOMMENDED, MEETS, UNSURE, MISSES = "recommended", "meets", "unsure", "misses"


@dataclass(frozen=True)
class Candidate:
    """A design as it did on probes that neither training nor the search saw.

    ``flip_rate`` is the highest rate per stored bit at which it keeps nine tenths of its fault-free
    success. ``verdict`` is one of the four above, or says what is wrong with the hardware.
    """

    design: DesignPoint
    config: CoreConfig
    score: Score
    hardware: Hardware
    verdict: str
    flip_rate: float | None = None
    predicted: float | None = None
    on_front: bool = False

    @property
    def memory_bits(self) -> int:
        return memory_bits(self.config)

    @property
    def bits_per_weight(self) -> float:
        return self.memory_bits / weight_count(self.config)

    @property
    def cost(self) -> tuple[int, int]:
        return self.memory_bits, self.hardware.luts

    @property
    def is_integer(self) -> bool:
        return self.design.format.is_integer

    def row(self) -> dict[str, Any]:
        """A line of results.csv."""
        design, hardware = self.design, self.hardware
        return {
            "design": str(design),
            "format": str(design.format),
            **design.columns(),
            "protection": design.protection,
            "scale_factor": design.scale,
            "verdict": self.verdict,
            **self.score.columns(),
            "probes": self.score.probes,
            "predicted": self.predicted,
            "bits_per_weight": self.bits_per_weight,
            "memory_bits": self.memory_bits,
            "lanes": hardware.lanes,
            "luts": hardware.luts,
            "brams": hardware.brams,
            "area_source": hardware.source,
            "cycles": round(hardware.cycles, 1),
            "slowest_cycles": hardware.slowest,
            "clock_mhz": hardware.clock_mhz,
            "fmax_mhz": hardware.fmax_mhz,
            "recall_us": hardware.recall_us,
            "flip_rate": self.flip_rate,
            "integer_grid": self.is_integer,
            "pareto": self.on_front,
        }


@dataclass(repr=False)
class Exploration:
    """``focus`` is the recommended candidate if the need is ``met``, and else the closest.

    ``model`` is the focus's; for random libraries that of one, whose own score is ``example``.
    ``safe_flip_rate`` is the highest at which it still meets the target. ``curves`` has success by
    flip rate, ``lanes`` the focus at other lanes, and ``advice`` what to relax.
    """

    workload: Workload
    need: Need
    probe_errors: float
    seed: int
    candidates: list[Candidate]
    focus: Candidate
    model: Model
    model_path: Path
    baseline: Baseline
    lanes: list[Hardware]
    versions: dict[str, str]
    curves: dict[DesignPoint, dict[float, Score]] = field(default_factory=dict)
    example: Score | None = None
    safe_flip_rate: float | None = None
    advice: list[str] = field(default_factory=list)
    cosim: dict[str, Any] | None = None
    files: list[Path] = field(default_factory=list)

    @property
    def met(self) -> bool:
        return self.focus.verdict == RECOMMENDED

    @property
    def recommended(self) -> Candidate | None:
        return self.focus if self.met else None

    @property
    def passed(self) -> bool:
        """Whether the need is met, by a core that matched the golden model if it was simulated."""
        return self.met and not (self.cosim and not self.cosim["passed"])

    @property
    def next_command(self) -> str:
        # A relative path could begin with a dash.
        model, folder = (
            f"./{path}" if str(path).startswith("-") else str(path)
            for path in (self.model_path, self.model_path.with_name("rtl"))
        )
        words = ["assocore", "verilog", model, "-o", folder, "--lanes", self.focus.hardware.lanes]
        words += ["--clock-mhz", f"{self.need.clock_mhz:g}"] if self.need.clock_mhz else []
        return shlex.join(map(str, words))

    def __repr__(self) -> str:
        focus, answer = self.focus, "recommends" if self.met else "none meets the need; closest"
        return (
            f"<exploration of {len(self.candidates):,} designs: {answer} {focus.design}, "
            f"{focus.bits_per_weight:.3g} bits per weight, success {focus.score.success:.3f}>"
        )

    def plot(self) -> "Figure":
        """Success against memory, with the Pareto front."""
        from assocore.studies.explore.charts import front_by_memory

        return front_by_memory(self)

    def rows(self) -> list[dict[str, Any]]:
        about = {"workload": printable(self.workload.name), "device": self.need.device}
        under = {"fault": self.need.fault_text, "probe_errors": self.probe_errors}
        return [candidate.row() | under | about for candidate in self.candidates]

    def to_json(self) -> dict[str, Any]:
        focus = self.focus.row() | {"model": str(self.model_path), "model_hash": self.model.hash}
        if self.example:
            focus["example"] = self.example.columns()
        if self.met:
            focus |= {"flip_rate_at_target": self.safe_flip_rate, "next": self.next_command}
        need = {name: value for name, value in vars(self.need).items() if name != "faults"}
        return {
            "recommended": focus if self.met else None,
            "closest": None if self.met else focus,
            "advice": self.advice,
            "candidates": [candidate.row() for candidate in self.candidates],
            "nearest_neighbour": self.baseline.columns()
            | {"probes": self.baseline.probes, "memory_bits": self.baseline.memory_bits},
            "fault_curves": [
                {"design": str(design), "flip": rate, **score.columns()}
                for design, curve in self.curves.items()
                for rate, score in curve.items()
            ],
            "cosim": self.cosim,
            "workload": {name: getattr(self.workload, name) for name in ("name", "kind", "rule")}
            | self.workload.settings(),
            "need": need | {"probe_errors": self.probe_errors, "fault": self.need.fault_text},
            "device": self.need.device,
            "seed": self.seed,
            "versions": self.versions,
        }


def verdict(score: Score, hardware: Hardware, target: float) -> str:
    if score.high < target:
        return MISSES
    return hardware.problem or (MEETS if score.low >= target else UNSURE)


def pareto_front(candidates: Sequence[Candidate]) -> list[Candidate]:
    """Those that recall measurably better than all others of no more memory and no more LUTs.

    A gain within the interval is luck, and would put nearly every wide format on the front.
    """
    front: list[Candidate] = []
    usable = [each for each in candidates if not each.hardware.problem] or candidates
    for each in sorted(usable, key=lambda candidate: candidate.cost):
        rivals = [other.score.success for other in front if other.cost[1] <= each.cost[1]]
        if each.verdict == RECOMMENDED or each.score.low > max(rivals, default=0):
            front.append(each)
    return front
