"""What a new model does with its patterns: the report of ``train`` and ``import``."""

from dataclasses import dataclass

import numpy as np

from assocore.golden.conflicts import equal_groups
from assocore.golden.probes import DEFAULT_PROBE_ERRORS, random_states, with_errors
from assocore.golden.recall import recall, stored
from assocore.golden.success import holds, trial
from assocore.spec.faults import NO_FAULTS, Faults
from assocore.spec.labels import LabelTable
from assocore.spec.limits import check_seed
from assocore.spec.model import BamModel, Model
from assocore.studies.intervals import Tally

_PROBES = 2048
# Keeps these probes apart from those that trained and chose the model.
_STREAM = 0x7265706F


@dataclass(frozen=True)
class Rate:
    """The share of ``probes`` that came out right, with its 95% interval."""

    success: float
    ci_low: float
    ci_high: float
    probes: int
    wrong_bits: int


@dataclass(frozen=True)
class Strangers:
    """What is given a label without being a stored pattern.

    ``blank`` is the label of the state of all 0s. The others are shares of noisy copies of that,
    and of random states.
    """

    blank: str | None
    noisy_blank: float
    random: float


@dataclass(frozen=True)
class Report:
    """Pairs are counted from 0. Each inner list is a group of pairs.

    ``duplicates`` are equal pairs, and ``conflicts`` give one x different y. In ``shared_y``
    different x have one y, of which a BAM can hold one at most; with labels that is no fault.
    """

    pairs: int
    held: int
    not_held: list[int]
    duplicates: list[list[int]]
    conflicts: list[list[int]]
    shared_y: list[list[int]]
    probe_errors: float
    recall: Rate
    recall_with_faults: Rate | None
    strangers: Strangers | None


def report(
    model: Model, probe_errors: float | None = None, faults: Faults = NO_FAULTS, seed: int = 0
) -> Report:
    """Measure a model on fresh probes, by default as noisy as those that it was trained on."""
    check_seed(seed)
    x, y = stored(model, "x"), stored(model, "y")
    if probe_errors is None:
        probe_errors = model.training.get("probe_errors", DEFAULT_PROBE_ERRORS)
    rng = np.random.default_rng([_STREAM, seed])
    lost = np.flatnonzero(~holds(model)).tolist()
    exact = isinstance(model, BamModel) and model.labels is None
    return Report(
        pairs=len(x),
        held=len(x) - len(lost),
        not_held=lost,
        duplicates=equal_groups(np.hstack([x, y])),
        conflicts=equal_groups(x, differing=y),
        shared_y=equal_groups(y, differing=x) if exact else [],
        probe_errors=probe_errors,
        recall=_rate(model, probe_errors, NO_FAULTS, rng),
        recall_with_faults=_rate(model, probe_errors, faults, rng) if faults else None,
        strangers=None if model.labels is None else _strangers(model, probe_errors, rng),
    )


def _rate(model: Model, errors: float, faults: Faults, rng: np.random.Generator) -> Rate:
    outcomes = trial(model, errors, _PROBES, faults, rng)
    # The probes of one random fault map share their luck. Otherwise each stands alone.
    sets = outcomes if len(outcomes) > 1 else outcomes.T
    tally = Tally.of(sets.sum(axis=1), sets.shape[1])
    return Rate(tally.success, *tally.interval, _PROBES, round(errors * model.n))


def _strangers(model: Model, errors: float, rng: np.random.Generator) -> Strangers:
    blanks = np.full((_PROBES, model.n), -1, np.int8)
    table = LabelTable.of(model)
    blank, *noisy = (
        table.answer(recall(model, probes).y)
        for probes in (
            blanks[:1],
            with_errors(blanks, errors, rng),
            random_states(_PROBES, model.n, rng),
        )
    )
    return Strangers(blank[0], *(1 - answers.count(None) / _PROBES for answers in noisy))
