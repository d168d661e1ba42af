"""Test sets in files: those of ``evaluate``, and of ``--test X Y`` on other commands."""

from pathlib import Path

from assocore.cli import reading
from assocore.golden.held_out import HeldOut
from assocore.spec.dataset import read_dataset
from assocore.spec.model import Model
from assocore.spec.patterns import read_mask


def read_test(
    model: Model,
    files: tuple[Path, Path | None],
    read_options: reading.Given,
    mask: Path | None = None,
) -> HeldOut:
    """X and Y, read with the model's shapes and steps. A model with labels takes labels.

    One name given twice is a table or a folder that holds both.
    """
    both = model.labels is not None or model.memory.single_layer or read_options.get("y_columns")
    if files[0] == files[1] and both:
        files = files[0], None
    options = {name: value for name, value in read_options.items() if name != "labels"}
    # As in training, a single layer passes over the names of subfolders and a label column.
    labels = False if model.memory.single_layer and files[1] is None else None
    data = read_dataset(*files, model=model, labels=labels, probes=True, **options)
    unknown = read_mask(mask, model, shape=options.get("shape")) if mask else None
    return HeldOut.of(model, data.x, data.labels or data.y, unknown)
