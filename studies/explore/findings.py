"""What an exploration found."""

import shlex
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from assocore.base.files import printable
from assocore.spec.model import Model
from assocore.studies.explore.baseline import Baseline, NearestCore
from assocore.studies.explore.candidates import RECOMMENDED, Candidate
from assocore.studies.explore.design import DesignPoint
from assocore.studies.explore.hardware import Hardware
from assocore.studies.explore.need import Need
from assocore.studies.explore.trials import Score
from assocore.studies.explore.workload import Workload

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(repr=False, kw_only=True)
class Exploration:
    """``focus`` is the recommended candidate if the need is ``met``, and else the closest.

    ``model`` is the focus's; for random libraries that of one, whose own score is ``example``.
    ``safe_flip_rate`` is the highest at which it still meets the target. ``curves`` has success by
    flip rate, and ``lanes`` the focus at other lanes. ``scope`` says what was and was not tried,
    ``families`` where the exponent bits should go, and ``advice`` what to relax.
    """

    workload: Workload
    need: Need
    seed: int
    candidates: list[Candidate]
    focus: Candidate
    model: Model
    model_path: Path
    baseline: Baseline
    nearest_core: NearestCore | None
    lanes: list[Hardware]
    versions: dict[str, str]
    curves: dict[DesignPoint, dict[float, Score]]
    scope: list[str]
    families: list[str]
    example: Score | None = None
    safe_flip_rate: float | None = None
    advice: list[str] = field(default_factory=list)
    cosim: dict[str, Any] | None = None
    files: list[Path] = field(default_factory=list)

    @property
    def probe_errors(self) -> float:
        return self.need.probe_errors or 0.0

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
        return self.export_command(self.model_path, self.focus.hardware)

    def export_command(self, model: Path, hardware: Hardware) -> str:
        source, folder = as_argument(model), as_argument(model.with_name("rtl"))
        words = ["assocore", "verilog", source, "-o", folder, "--lanes", str(hardware.lanes)]
        words += ["--clock-mhz", f"{self.need.clock_mhz:g}"] if self.need.clock_mhz else []
        return shlex.join(words)

    def __repr__(self) -> str:
        focus, answer = (
            self.focus,
            "recommends" if self.met else "none meets the requirement; closest",
        )
        return (
            f"<exploration of {len(self.candidates):,} designs: {answer} {focus.design}, "
            f"{focus.bits_per_weight:.3g} bits per weight, success {focus.score.success:.3f}>"
        )

    def plot(self) -> "Figure":
        """Success against bits per weight, for each family of formats."""
        from assocore.studies.explore.charts import families

        return families(self)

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
            **{name: getattr(self, name) for name in ("scope", "families", "advice")},
            "candidates": [candidate.row() for candidate in self.candidates],
            "nearest_neighbour": self.baseline.columns()
            | {"probes": self.baseline.probes, "memory_bits": self.baseline.memory_bits},
            "nearest_core": (core := self.nearest_core)
            and core.columns() | {"command": core.command(as_argument(self.model_path))},
            "fault_curves": [
                {"design": str(design), "flip": rate, **score.columns()}
                for design, curve in self.curves.items()
                for rate, score in curve.items()
            ],
            "success_on": "test set" if self.workload.test else "training patterns",
            "cosim": self.cosim,
            "workload": {name: getattr(self.workload, name) for name in ("name", "kind", "rule")}
            | self.workload.settings(),
            "need": need | {"fault": self.need.fault_text},
            "device": self.need.device,
            "seed": self.seed,
            "versions": self.versions,
        }


def as_argument(path: Path) -> str:
    """A relative path could begin with a dash."""
    return f"./{path}" if str(path).startswith("-") else str(path)
