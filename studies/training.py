"""What a new model does with its patterns: the report of ``train`` and ``import``."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from assocore.golden.conflicts import equal_groups
from assocore.golden.measure import Measurer, holds
from assocore.golden.probes import DEFAULT_PROBE_ERRORS, random_states, with_errors, wrong_bits
from assocore.golden.recall import recall
from assocore.golden.success import labels_of, stored
from assocore.spec.faults import NO_FAULTS, Faults, FaultsLike, as_faults
from assocore.spec.limits import check_seed
from assocore.spec.model import Model
from assocore.studies.core.rate import Rate

_PROBES = 2048
# Keeps these probes apart from those that trained and chose the model.
_STREAM = 0x7265706F


@dataclass(frozen=True)
class FalseAccepts:
    """What is given a label without being a stored pattern.

    ``blank`` is the label of the state of all 0s. The others are shares of noisy copies of that,
    and of random states.
    """

    blank: str | None
    noisy_blank: float
    random: float


@dataclass(frozen=True, repr=False)
class TrainingReport:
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
    wrong_bits: int
    recall: Rate
    recall_with_faults: Rate | None
    strangers: FalseAccepts | None

    def __repr__(self) -> str:
        return f"<holds {self.held:,} of {self.pairs:,}, and recalls {self.recall}>"

    def to_json(self) -> dict[str, Any]:
        values = asdict(self)
        bits = {"wrong_bits": values.pop("wrong_bits")}
        rates = {"recall": self.recall, "recall_with_faults": self.recall_with_faults}
        return values | {
            n: r and {**r.columns(), "probes": r.probes, **bits} for n, r in rates.items()
        }


def report(
    model: Model, probe_errors: float | None = None, faults: FaultsLike = None, seed: int = 0
) -> TrainingReport:
    """Measure a model on fresh noisy copies of its patterns, by default as noisy as in training."""
    check_seed(seed)
    faults = as_faults(faults)
    x, y = stored(model, "x"), stored(model, "y")
    if probe_errors is None:
        probe_errors = model.training.get("probe_errors", DEFAULT_PROBE_ERRORS)
    measurer, rng = Measurer(model), np.random.default_rng([_STREAM, seed])
    lost = np.flatnonzero(~holds(model)).tolist()
    exact = model.memory.bidirectional and model.labels is None
    return TrainingReport(
        pairs=len(x),
        held=len(x) - len(lost),
        not_held=lost,
        duplicates=equal_groups(x, y),
        conflicts=equal_groups(x, differing=y),
        shared_y=equal_groups(y, differing=x) if exact else [],
        probe_errors=probe_errors,
        wrong_bits=wrong_bits(probe_errors, model.n),
        recall=sampled_rate(measurer, probe_errors, NO_FAULTS, rng),
        recall_with_faults=sampled_rate(measurer, probe_errors, faults, rng) if faults else None,
        strangers=None if model.labels is None else _false_accepts(model, probe_errors, rng),
    )


def sampled_rate(
    measurer: Measurer,
    errors: float,
    faults: Faults,
    rng: np.random.Generator,
    count: int = _PROBES,
) -> Rate:
    """Of ``count`` probes, a multiple of the 16 maps that random faults get."""
    outcomes = measurer.sample(errors, count, faults, rng)
    # The probes of one random fault map share their luck. Otherwise each stands alone.
    sets = outcomes if len(outcomes) > 1 else outcomes.T
    return Rate.of(sets.sum(axis=1), sets.shape[1])


def _false_accepts(model: Model, errors: float, rng: np.random.Generator) -> FalseAccepts:
    blanks = np.full((_PROBES, model.n), -1, np.int8)
    blank, *noisy = (
        labels_of(model, recall(model, probes))
        for probes in (
            blanks[:1],
            with_errors(blanks, errors, rng),
            random_states(_PROBES, model.n, rng),
        )
    )
    return FalseAccepts(blank[0], *(1 - answers.count(None) / _PROBES for answers in noisy))
