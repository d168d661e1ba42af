"""``assocore evaluate``."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from assocore.base.errors import check_range
from assocore.base.files import printable
from assocore.cli import options, reading
from assocore.cli.output import finish, print_json
from assocore.spec.limits import DEFAULT_HALF_STEPS

if TYPE_CHECKING:
    from assocore.studies.evaluate import Evaluation

_MOST_CONFUSIONS = 5


@reading.reads(*reading.PAIRS)
def evaluate(
    model_file: options.ModelFile,
    x_file: Annotated[Path, Argument(metavar="X", help="The probes.")],
    y_file: Annotated[
        Path | None,
        Argument(metavar="[Y]", help="The label or the pattern that is right for each."),
    ] = None,
    on: options.RecallOn = "golden",
    probe_errors: options.ProbeErrors = None,
    mask: options.Mask = None,
    min_score: options.MinScore = None,
    min_success: Annotated[
        float | None, Option(metavar="R", help="Exit with status 1 if the success is lower.")
    ] = None,
    max_half_steps: options.MaxHalfSteps = DEFAULT_HALF_STEPS,
    fault: options.Fault = None,
    protect: options.Protect = None,
    lanes: options.Lanes = None,
    seed: options.Seed = 0,
    json: options.Json = False,
    *,
    read_options: reading.Given,
) -> None:
    """Recall a test set, and count the right, the rejected and the wrong answers."""
    from assocore.cli.testing import read_test
    from assocore.spec.faults import Faults
    from assocore.spec.model_file import load_model
    from assocore.studies.evaluate import evaluate

    check_range("--min-success", min_success or 0, 0, 1)
    model = load_model(model_file).protected(protect).rejecting(min_score)
    found = evaluate(
        model,
        read_test(model, (x_file, y_file), read_options, mask),
        on=on,
        faults=Faults.parse(fault or [], seed),
        probe_errors=probe_errors or 0,
        max_half_steps=max_half_steps,
        lanes=lanes,
        seed=seed,
    )
    if json:
        print_json(found.to_json())
    else:
        _print_shares(found, model.min_score)
    if not (reached := found.success >= (min_success or 0)):
        print(end="", flush=True)
        print(f"The success, {found.success:g}, is below {min_success:g}", file=sys.stderr)
    finish(reached)


def _print_shares(found: "Evaluation", min_score: int | None) -> None:
    print(
        f"Success: {found.success:.3f} of {found.count:,} probes "
        f"(95% interval {found.ci_low:.3f} to {found.ci_high:.3f})"
    )
    threshold = "no threshold" if min_score is None else f"a threshold of {min_score:,}"
    print(f"Rejected: {found.rejected:.3f}, with {threshold}. Wrong: {found.wrong:.3f}")
    if found.nearest_neighbour is not None:
        print(f"The nearest stored pattern would be right for {found.nearest_neighbour:.3f}")
    mistakes = [
        (count, f'"{printable(label)}" as "{printable(answer)}" {count:,}')
        for label, answers in (found.confusion or {}).items()
        for answer, count in answers.items()
        if answer is not None and answer != label
    ]
    if mistakes:
        commonest = sorted(mistakes, key=lambda each: -each[0])[:_MOST_CONFUSIONS]
        print(f"Commonest mistakes: {', '.join(text for _, text in commonest)}")
