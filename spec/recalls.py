"""A batch of probes to recall, and what comes of it, whichever back end does the work."""

from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from assocore.base.errors import AssocoreError, check_range
from assocore.spec.base_model import Integers
from assocore.spec.faults import NO_FAULTS, Faults, FaultsLike, as_faults
from assocore.spec.limits import DEFAULT_HALF_STEPS, MAX_HALF_STEPS
from assocore.spec.model import Model, check_model
from assocore.spec.protection import ERROR_FLAGS
from assocore.spec.states import States, probe_string, state_string
from assocore.spec.stores import check_sites, check_upsets
from assocore.spec.unknown_bits import as_probe_states


@dataclass(frozen=True, eq=False)
class Request:
    """Probes for layer ``start``, a step limit, and the faults to recall them under.

    The state 0 in a probe is an unknown bit.
    """

    probes: States
    start: str = "x"
    max_half_steps: int = DEFAULT_HALF_STEPS
    faults: Faults = NO_FAULTS

    @classmethod
    def checked(
        cls,
        model: Model,
        probes: ArrayLike,
        start: str = "x",
        max_half_steps: int = DEFAULT_HALF_STEPS,
        faults: FaultsLike = NO_FAULTS,
        mask: ArrayLike | None = None,
    ) -> Self:
        """The request, if it suits the model."""
        check_model(model)
        model.memory.check_start(start)
        states = as_probe_states(probes, mask)
        if states.shape[1] != model.size(start):
            raise AssocoreError(
                f"the probes have {states.shape[1]} bits, "
                f"but layer {start} has {model.size(start)} neurons"
            )
        if not (model.memory.unknown_bits or states.all()):
            raise AssocoreError(f"a {model.memory.title} takes no unknown bits")
        check_range("the limit on half-steps", max_half_steps, 1, MAX_HALF_STEPS)
        faults = as_faults(faults)
        if faults.sites or faults.upsets:
            check_sites(faults.sites, model)
            check_upsets(faults.upsets, model)
        return cls(states, start, max_half_steps, faults)


@dataclass(frozen=True, eq=False)
class HalfStep:
    """One half-step of the probes that were still running: row i belongs to probe ``probes[i]``."""

    layer: str
    probes: NDArray[np.intp]
    sums: Integers
    states: States
    phases: Integers | None = None
    activations: Integers | None = None

    def values(self) -> dict[str, NDArray[Any]]:
        """What was computed, by name, in the order of computation."""
        names = ("phases", "activations", "sums", "states")
        return {name: table for name in names if (table := getattr(self, name)) is not None}

    def row(self, probe: int) -> int:
        return int(np.searchsorted(self.probes, probe))


@dataclass(frozen=True, eq=False, repr=False)
class Recalls:
    """Final states and counts, a row a probe. Only hardware has ``cycles``.

    With protection, ``corrected`` says that the recall read a word whose error was corrected, and
    ``detected`` one whose error was found and not corrected. A memory of keys gives the row of
    the best as ``match``, and with labels its ``label_index``; both are -1 if it has no key.

    A better match has a higher ``score``, and is ``accepted`` if that reaches the model's
    threshold. Only the bare dynamics of a ``GoldenModel``, which measure capacity, lack the two.
    """

    x: States
    y: States
    converged: NDArray[np.bool_]
    half_steps: Integers
    cycles: Integers | None = None
    trace: list[HalfStep] | None = None
    corrected: NDArray[np.bool_] | None = None
    detected: NDArray[np.bool_] | None = None
    match: Integers | None = None
    label_index: Integers | None = None
    score: Integers | None = None
    accepted: NDArray[np.bool_] | None = None

    def __len__(self) -> int:
        return len(self.converged)

    def __repr__(self) -> str:
        return f"<{', '.join(self._totals())}>"

    @property
    def answered(self) -> NDArray[np.bool_]:
        """Which recalls converged and were not rejected. No other has a label, or is a success."""
        return self.converged if self.accepted is None else self.converged & self.accepted

    def _totals(self) -> list[str]:
        count = f"{len(self):,} recall{'' if len(self) == 1 else 's'}"
        totals = [count, f"{self.converged.sum():,} converged"]
        if self.accepted is not None and not self.accepted.all():
            totals.append(f"{len(self) - self.accepted.sum():,} rejected")
        if self.cycles is not None:
            totals.append(f"{self.cycles.mean():,.0f} cycles on average")
        return totals

    def rows(self) -> list[dict[str, Any]]:
        """A row for each probe: its ``result``, without the trace."""
        untraced = replace(self, trace=None)
        return [{"probe": at, **untraced.result(at)} for at in range(len(self))]

    def result(self, probe: int) -> dict[str, Any]:
        """One probe's outcome, as ``recall --json`` prints it."""
        result: dict[str, Any] = {
            "x": probe_string(self.x[probe]),
            "y": state_string(self.y[probe]),
            "converged": bool(self.converged[probe]),
            "half_steps": int(self.half_steps[probe]),
        }
        if self.match is not None:
            result["match"] = int(self.match[probe]) if self.match[probe] >= 0 else None
        if self.score is not None and self.accepted is not None:
            result |= {"score": int(self.score[probe]), "accepted": bool(self.accepted[probe])}
        if self.cycles is not None:
            result["cycles"] = int(self.cycles[probe])
        for name in ERROR_FLAGS:
            if (flags := getattr(self, name)) is not None:
                result[name] = bool(flags[probe])
        if self.trace is not None:
            result["trace"] = [
                _entry(step, step.row(probe)) for step in self.trace[: self.half_steps[probe]]
            ]
        return result

    @classmethod
    def join(cls, batches: list[Self]) -> Self:
        """Batches as one, their probes numbered in order."""
        joined: dict[str, Any] = {
            item.name: np.concatenate([getattr(batch, item.name) for batch in batches])
            for item in fields(cls)
            if isinstance(getattr(batches[0], item.name), np.ndarray)
        }
        if batches[0].trace is not None:
            columns: dict[int, list[tuple[int, HalfStep]]] = {}
            first = 0
            for batch in batches:
                for index, step in enumerate(batch.trace or []):
                    columns.setdefault(index, []).append((first, step))
                first += len(batch)
            joined["trace"] = [_join_steps(steps) for steps in columns.values()]
        return cls(**joined)


def _join_steps(steps: list[tuple[int, HalfStep]]) -> HalfStep:
    model = steps[0][1]
    return HalfStep(
        model.layer,
        np.concatenate([step.probes + first for first, step in steps]),
        **{
            name: np.concatenate([step.values()[name] for _, step in steps])
            for name in model.values()
        },
    )


def _entry(step: HalfStep, row: int) -> dict[str, Any]:
    numbers = {name: table[row].tolist() for name, table in step.values().items()}
    del numbers["states"]
    return {"layer": step.layer, **numbers, "state": state_string(step.states[row])}
