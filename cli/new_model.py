"""What ``train`` and ``import`` share: some options, the test set, and how they end."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NoReturn

from typer import Option

from assocore.base.errors import AssocoreError
from assocore.cli import reading
from assocore.cli.output import finish, print_json

if TYPE_CHECKING:
    from assocore.cli.model_summary import ModelSummary
    from assocore.golden.held_out import HeldOut
    from assocore.quant.scale import Scale
    from assocore.spec.dataset import Dataset
    from assocore.spec.model import Model

Output = Annotated[Path, Option("-o", "--output", metavar="MODEL", help="The model to write.")]
ScaleText = Annotated[
    str,
    Option(
        "--scale", metavar="auto|NUMBER", help="Divide the weights by this before rounding them."
    ),
]
Rounding = Annotated[
    str,
    Option(
        metavar="nearest-even|toward-zero|ties-away|stochastic", help="The rounding of the weights."
    ),
]
Slots = Annotated[
    int | None, Option(metavar="N", help="Leave room for N keys in a best-match memory.")
]


def parse_scale(text: str) -> "Scale":
    try:
        return "auto" if text == "auto" else float(text)
    except ValueError:
        raise AssocoreError(f"the scale must be auto or a number, not {text!r}") from None


def read_test_set(
    data: "Dataset | Model", files: tuple[Path, Path] | None, read_options: reading.Given
) -> "HeldOut | None":
    """Read before training, which may be long, for a model or for any of these patterns."""
    import numpy as np

    from assocore.cli.testing import read_test
    from assocore.quant import Format
    from assocore.spec.dataset import Dataset
    from assocore.spec.model import BamModel, HopfieldModel

    if files is None:
        return None
    if not isinstance(data, Dataset):
        return read_test(data, files, read_options)
    y = data.x if data.y is None else data.y
    codes = np.broadcast_to(np.uint8(0), (y.shape[1], data.x.shape[1]))
    pairs: dict[str, Any] = {"x": data.x, "y": y, "labels": data.labels, "training": data.record}
    outline = HopfieldModel if data.y is None else BamModel
    return read_test(outline(format=Format(1, 0), codes=codes, **pairs), files, read_options)


def announce(
    found: "ModelSummary", path: Path, json: bool, forgotten: Sequence[int] = ()
) -> NoReturn:
    """Say what was written and what it does, and exit.

    If the model has ``forgotten`` pairs that the file holds, it was not written.
    """
    from assocore.spec.config import core_config

    if json:
        unwritten = {"written": False, "forgotten": forgotten} if forgotten else {}
        print_json({"model": str(path), **unwritten, **found.to_json()})
    else:
        verb, core = "Did not write" if forgotten else "Wrote", core_config(found.model)
        print(f"{verb} {path}: a {core.describe()}, scale {found.model.scale:.4g}")
        print("\n".join(found.results()))
    print(end="", flush=True)
    for line in found.warnings():
        print(line, file=sys.stderr)
    if forgotten:
        print(
            f"{path} is unchanged, since the new model loses {len(forgotten):,} of the pairs that "
            "it holds. Give -o another name, or replace it with --force",
            file=sys.stderr,
        )
    finish(found.passed and not forgotten)
