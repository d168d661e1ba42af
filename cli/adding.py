"""``train --add-to``: more patterns for a model, without losing those that it holds."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from assocore.base.errors import AssocoreError
from assocore.base.files import locked, reporting
from assocore.golden.measure import holds
from assocore.golden.train import add_patterns
from assocore.learning.record import recorded_faults
from assocore.spec.dataset import Dataset
from assocore.spec.model import Model
from assocore.spec.model_file import load_model, save_model
from assocore.spec.progress import Progress
from assocore.studies.generalisation import is_classifier
from assocore.studies.training import TrainingReport, report

# The share of its examples that a classifier may lose by the luck of training.
_CHANCE = 0.02


class Addition(NamedTuple):
    """``names`` has one for each pair. If any are ``forgotten``, the model was not written."""

    model: Model
    report: TrainingReport
    names: Sequence[str]
    forgotten: list[int]


def add_to_file(
    model_file: Path,
    old: Model,
    data: Dataset,
    output: Path,
    force: bool,
    progress: Progress,
    options: dict[str, Any],
) -> Addition:
    """``data`` was read for ``old``, which the file held then."""
    in_place = output.exists() and output.samefile(model_file)
    with taking_turns(model_file) if in_place else nullcontext():
        # Another addition may have ended meanwhile.
        latest = load_model(model_file)
        if any(latest.training.get(key) != old.training.get(key) for key in ("x_steps", "y_steps")):
            raise AssocoreError(f"{model_file} was replaced meanwhile; run the command again")
        given = {"labels": data.labels, "record": data.record_after(latest), **options}
        model = add_patterns(latest, data.x, data.y, progress=progress, **given)
        found = report(model, faults=recorded_faults(latest))
        lost = forgotten(latest, found) if in_place and not force else []
        if not lost:
            save_model(model, output)
    earlier = [f"{model_file}, stored pair {pair}" for pair in range(found.pairs - len(data.x))]
    return Addition(model, found, [*earlier, *data.names], lost)


@contextmanager
def taking_turns(model_file: Path) -> Iterator[None]:
    """Keep other additions to this file waiting, so that each starts from the last one's result.

    The lock is a file of its own, since saving replaces the model's. It stays behind, since a run
    that waits on a deleted lock would not exclude one that makes a new one.
    """
    real = Path(os.path.realpath(model_file))
    with ExitStack() as held:
        with reporting("lock", model_file):
            held.enter_context(
                locked(real.with_name(f".{real.name}.lock"), f"adding to {model_file}")
            )
        yield


def forgotten(old: Model, new: TrainingReport) -> list[int]:
    """The pairs that the old model holds and the new one does not.

    Each training of a classifier loses a few examples and gains others, which is no loss.
    """
    held, pairs = holds(old), np.array(new.not_held, np.intp)
    earlier = pairs[pairs < len(held)]
    if is_classifier(old) and len(earlier) - np.count_nonzero(~held) <= _CHANCE * len(held):
        return []
    return [int(pair) for pair in earlier[held[earlier]]]
