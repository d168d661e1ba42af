"""``train --add-to``: more patterns for a model, without losing those that it holds."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np

from assocore.base.files import locked, reporting
from assocore.golden.measure import holds
from assocore.spec.model import Model
from assocore.studies.training import TrainingReport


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
    """The pairs that the old model holds and the new one does not."""
    return sorted(set(np.flatnonzero(holds(old)).tolist()) & set(new.not_held))
