"""What a rule is asked to learn."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from assocore.quant import Format
from assocore.quant.scale import Scale
from assocore.spec.faults import Faults
from assocore.spec.kinds import Kind
from assocore.spec.model import Model
from assocore.spec.progress import Progress
from assocore.spec.states import States


@dataclass(frozen=True, eq=False, kw_only=True)
class TrainingRequest:
    """The arguments of ``golden.train.train``, checked, and with their defaults filled in."""

    kind: Kind
    x: States
    y: States
    labels: tuple[str, ...] | None
    fmt: Format
    scale: Scale
    rounding: str
    probe_errors: float
    faults: Faults
    protection: str
    thresholds: bool | None
    initial: Model | None
    seed: int
    progress: Progress
    options: Mapping[str, Any]
    record: Mapping[str, Any] = field(default_factory=dict)
