"""What ``train`` and ``import`` share: the options of rounding, and the report on a new model."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NoReturn

from typer import Option

from assocore.base.errors import AssocoreError
from assocore.base.files import printable
from assocore.cli.output import finish, print_json

if TYPE_CHECKING:
    from assocore.quant.scale import Scale
    from assocore.spec.model import Model
    from assocore.studies.training import TrainingReport

Output = Annotated[Path, Option("-o", "--output", metavar="MODEL", help="The model to write.")]
ScaleText = Annotated[str, Option("--scale", metavar="auto|NUMBER", help="Divides the weights.")]
Rounding = Annotated[str, Option(metavar="nearest-even|toward-zero|ties-away|stochastic")]
Slots = Annotated[
    int | None, Option(metavar="N", help="Kind nearest only. Leave room for N keys in all.")
]

_SHOWN = 10


def parse_scale(text: str) -> "Scale":
    try:
        return "auto" if text == "auto" else float(text)
    except ValueError:
        raise AssocoreError(f"the scale must be auto or a number, not {text!r}") from None


def announce(
    model: "Model",
    path: Path,
    report: "TrainingReport | None",
    names: Sequence[str],
    json: bool,
    forgotten: Sequence[int] = (),
) -> NoReturn:
    """Say what was written and what it holds, and exit. ``names`` has one for each pair.

    If the model has ``forgotten`` pairs that the file holds, it was not written.
    """
    from assocore.learning.rules import rule_of
    from assocore.spec.config import core_config
    from assocore.spec.faults import Store
    from assocore.spec.stores import tilings

    rule, core = rule_of(model), core_config(model)
    figures = {name: model.training[name] for name in rule.figures} if rule else {}
    if model.memory.hidden_units:
        units: Any = model
        figures |= {"hidden": units.hidden, "exponent_format": str(units.exponent_format)}
    if json:
        summary: dict[str, Any] = {"model": str(path), "model_hash": model.hash, "kind": model.kind}
        summary |= {"rule": model.training["rule"], "format": str(model.format)}
        thresholds = Store.THRESHOLDS in tilings(model)
        sizes = {"n": model.n, "p": model.p, "scale": model.scale, "thresholds": thresholds}
        summary["min_score"] = model.min_score
        summary |= {"written": False, "forgotten": forgotten} if forgotten else {}
        print_json({**summary, **sizes, **(report.to_json() if report else {}), **figures})
    else:
        verb = "Did not write" if forgotten else "Wrote"
        print(f"{verb} {path}: a {core.describe()}, scale {model.scale:.4g}")
        for line in _results(model, report, figures) if report else ():
            print(line)
    print(end="", flush=True)
    for line in _warnings(report, names, rule.advice if rule else "") if report else ():
        print(line, file=sys.stderr)
    if forgotten:
        print(
            f"{path} is unchanged, since the new model loses {len(forgotten):,} of the pairs that "
            "it holds. Give -o another name, or replace it with --force",
            file=sys.stderr,
        )
    finish(not (report and report.not_held) and figures.get("reached", True))


def _results(model: "Model", report: "TrainingReport", figures: dict[str, Any]) -> list[str]:
    lines = [f"It holds {report.held:,} of {report.pairs:,} {model.memory.noun}s"]
    what = "Exact recall" if model.labels is None else "The right label"
    if figures:
        lines.append(_pdc(figures))
    if not figures or model.labels is not None:
        lines.append(f"{what} with {report.wrong_bits:,} wrong bits: {report.recall}")
    if report.recall_with_faults:
        lines.append(f"The same under the faults: {report.recall_with_faults}")
    if model.min_score is not None:
        lines.append(f"It rejects a result that scores below {model.min_score:,}")
    if strangers := report.strangers:
        blank = "none" if strangers.blank is None else f'"{printable(strangers.blank)}"'
        lines.append(
            f"Given a label: {strangers.random:.1%} of random probes, and "
            f"{strangers.noisy_blank:.1%} of noisy blank ones; a clean blank gets {blank}"
        )
    return lines


def _pdc(figures: dict[str, Any]) -> str:
    counted = "all" if figures["exhaustive"] else "a fresh sample of"
    text = (
        f"Pdc {figures['pdc']:.4f} over {counted} {figures['probes']:,} probes "
        f"with {figures['errors']} wrong bits"
    )
    if figures["reached"]:
        return text
    return (
        f"{text}: short of the target. No memory of these pairs can pass {figures['ceiling']:.4f}"
    )


def _warnings(report: "TrainingReport", names: Sequence[str], advice: str) -> list[str]:
    def listed(texts: list[str], separator: str) -> str:
        more = [f"and {len(texts) - _SHOWN:,} more"] if texts[_SHOWN:] else []
        return separator.join(texts[:_SHOWN] + more)

    findings = {
        "Not held:": [[pair] for pair in report.not_held],
        "Duplicates, which add nothing:": report.duplicates,
        "One x with different y, of which a memory can give only one:": report.conflicts,
        "Different x with one y. A y leads back to one x, so a BAM holds only one of them; "
        "for classes, give Y as text labels:": report.shared_y,
    }
    lines = []
    for title, groups in findings.items():
        if groups:
            texts = [listed([names[pair] for pair in group], "; ") for group in groups]
            lines.append(f"{title}\n  " + listed(texts, "\n  "))
    explained = {pair for group in report.conflicts + report.shared_y for pair in group}
    if set(report.not_held) - explained and advice:
        lines.append(advice)
    return lines
