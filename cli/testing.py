"""Test sets in files: those of ``evaluate``, and of ``--test X Y`` on other commands."""

from pathlib import Path

from assocore.cli import reading
from assocore.golden.held_out import HeldOut
from assocore.spec.dataset import read_dataset
from assocore.spec.model import Model


def read_test(model: Model, files: tuple[Path, Path], read_options: reading.Given) -> HeldOut:
    """X and Y, read with the model's shapes and steps. A model with labels takes labels."""
    options = {name: value for name, value in read_options.items() if name != "labels"}
    data = read_dataset(*files, model=model, **options)
    return HeldOut.of(model, data.x, data.labels or data.y)
