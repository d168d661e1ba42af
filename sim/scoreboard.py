"""Comparing what hardware did with the golden model, value by value."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from assocore.fpga.frames import expected_cycles
from assocore.golden.recall import memory
from assocore.spec.core import CoreConfig
from assocore.spec.model import Model
from assocore.spec.protection import ERROR_FLAGS
from assocore.spec.recalls import Recalls, Request

# Only this many are described; all are counted.
_MOST_DESCRIBED = 10
_MATCH = ("match", "score", "accepted", "label_index")


@dataclass(frozen=True)
class Mismatch:
    """A wrong value, or a broken rule. Half-steps count from 1; probes and neurons from 0."""

    probe: int | None
    what: str
    golden: int | None = None
    hardware: int | None = None
    half_step: int | None = None
    neuron: str | None = None

    def __str__(self) -> str:
        if self.probe is None:
            return self.what
        place = [f"probe {self.probe}"]
        place += [f"half-step {self.half_step}"] if self.half_step else []
        place += [f"neuron {self.neuron}"] if self.neuron else []
        text = f"{', '.join(place)}: {self.what}"
        if self.golden is None:
            return text
        return f"{text} is {self.hardware} in hardware, {self.golden} in the golden model"


@dataclass
class Tally:
    """How much was compared, and the earliest mismatch of each of the first probes that had one."""

    probes: int = 0
    values_compared: int = 0
    mismatches: int = 0
    first_mismatches: list[Mismatch] = field(default_factory=list)

    def describe(self, mismatches: list[Mismatch]) -> None:
        self.first_mismatches += mismatches[: _MOST_DESCRIBED - len(self.first_mismatches)]

    def add(self, other: "Tally") -> None:
        self.probes += other.probes
        self.values_compared += other.values_compared
        self.mismatches += other.mismatches
        self.describe(other.first_mismatches)


class Scoreboard:
    """Checks batches of recalls on one model, with equality, and keeps a ``tally``.

    It compares final states, convergence, half-step counts, error flags and any match; every value
    of the trace, if the recalls have one; and cycle counts, if it is given a core's ``timing``.
    """

    def __init__(self, model: Model, timing: CoreConfig | None = None) -> None:
        self.model, self.timing = model, timing
        self.tally = Tally()
        self._golden: tuple[Any, Any] | None = None

    def check(self, request: Request, hardware: Recalls, y_only: bool = False) -> None:
        """Compare one batch. Its probes are numbered after those of earlier batches."""
        if self._golden is None or self._golden[0] is not request.faults:
            self._golden = request.faults, memory(self.model, request.faults)
        golden = self._golden[1].recall(
            request.probes, request.start, request.max_half_steps, hardware.trace is not None
        )
        earliest: dict[int, Mismatch] = {}
        for number, (want, got) in enumerate(
            zip(golden.trace or [], hardware.trace or [], strict=False), 1
        ):
            probes, wanted, seen = np.intersect1d(want.probes, got.probes, return_indices=True)
            for name, table in want.values().items():
                layer = want.layer if name in ("sums", "states") else "hidden"
                if name == "sums" and self.model.memory.keys:
                    layer = "key"
                tables = table[wanted], got.values()[name][seen]
                self._compare(earliest, probes, f"the {name[:-1]}", *tables, layer, number)
        everyone = np.arange(len(golden))
        for name in _MATCH if self.model.memory.keys else ():
            if (expected := getattr(golden, name)) is not None:
                actual = getattr(hardware, name)
                self._compare(earliest, everyone, name, expected[:, None], actual[:, None])
        for layer in "y" if y_only else reversed(self.model.layers):
            tables = getattr(golden, layer), getattr(hardware, layer)
            self._compare(earliest, everyone, "the final state", *tables, layer)
        counts: dict[str, tuple[Any, Any]] = {
            "converged": (golden.converged, hardware.converged),
            "half_steps": (golden.half_steps, hardware.half_steps),
        }
        if self.model.protection != "none":
            counts |= {
                flag: (getattr(golden, flag), getattr(hardware, flag)) for flag in ERROR_FLAGS
            }
        if self.timing is not None:
            cycles = expected_cycles(self.timing, request.start, golden.half_steps)
            counts["cycles"] = cycles, hardware.cycles
        for name, (expected, actual) in counts.items():
            self._compare(earliest, everyone, name, expected[:, None], actual[:, None])
        self.tally.describe([earliest[probe] for probe in sorted(earliest)])
        self.tally.probes += len(golden)

    def assert_clean(self) -> None:
        """For a test's end: fail if anything differed, or if nothing was compared."""
        if self.tally.mismatches:
            lines = "\n".join(map(str, self.tally.first_mismatches))
            raise AssertionError(f"{self.tally.mismatches} values differ:\n{lines}")
        if not self.tally.probes:
            raise AssertionError("the scoreboard has checked no recall")

    def _compare(
        self,
        earliest: dict[int, Mismatch],
        probes: NDArray[np.intp],
        what: str,
        golden: NDArray[Any],
        hardware: NDArray[Any],
        layer: str | None = None,
        half_step: int | None = None,
    ) -> None:
        wrong = golden != hardware
        self.tally.values_compared += wrong.size
        self.tally.mismatches += int(np.count_nonzero(wrong))
        for row in np.flatnonzero(wrong.any(axis=1))[:_MOST_DESCRIBED]:
            column, probe = int(wrong[row].argmax()), self.tally.probes + int(probes[row])
            values = int(golden[row, column]), int(hardware[row, column])
            neuron = f"{layer}[{column}]" if layer else None
            earliest.setdefault(probe, Mismatch(probe, what, *values, half_step, neuron))
