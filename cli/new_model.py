"""What ``train`` and ``import`` share: the options of rounding, and the report on a new model."""

import sys
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NoReturn

from typer import Option

from assocore.base.errors import AssocoreError
from assocore.base.files import printable
from assocore.cli.output import finish, print_json

if TYPE_CHECKING:
    from assocore.quant.scale import Scale
    from assocore.spec.model import Model
    from assocore.studies.training import Rate, Report

Output = Annotated[Path, Option("-o", "--output", metavar="MODEL", help="The model to write.")]
ScaleText = Annotated[str, Option("--scale", metavar="auto|NUMBER", help="Divides the weights.")]
Rounding = Annotated[str, Option(metavar="nearest-even|toward-zero|ties-away|stochastic")]

_SHOWN = 10
_ADVICE = {
    "hebb": "The Hebb rule holds few patterns, and fewer that are alike; try --rule margin",
    "margin": "Try a wider --format, fewer or longer patterns, or --kind product",
}


def parse_scale(text: str) -> "Scale":
    try:
        return "auto" if text == "auto" else float(text)
    except ValueError:
        raise AssocoreError(f"the scale must be auto or a number, not {text!r}") from None


def announce(
    model: "Model",
    path: Path,
    report: "Report | None",
    names: Sequence[str],
    json: bool,
    forgotten: Sequence[int] = (),
) -> NoReturn:
    """Say what was written and what it holds, and exit. ``names`` has one for each pair.

    If the model has ``forgotten`` pairs that the file holds, it was not written.
    """
    from assocore.golden.product.train import FIGURES
    from assocore.spec.config import core_config
    from assocore.spec.model import ProductModel

    figures: dict[str, Any] = {}
    if isinstance(model, ProductModel):
        figures = {name: model.training[name] for name in FIGURES}
        figures |= {"hidden": model.hidden, "exponent_format": str(model.exponent_format)}
    if json:
        summary: dict[str, Any] = {"model": str(path), "model_hash": model.hash, "kind": model.kind}
        summary |= {"rule": model.training["rule"], "format": str(model.format)}
        thresholds = not isinstance(model, ProductModel) and model.y_thresholds is not None
        sizes = {"n": model.n, "p": model.p, "scale": model.scale, "thresholds": thresholds}
        summary |= {"written": False, "forgotten": forgotten} if forgotten else {}
        print_json({**summary, **sizes, **(asdict(report) if report else {}), **figures})
    else:
        verb = "Did not write" if forgotten else "Wrote"
        print(f"{verb} {path}: a {core_config(model).describe()}, scale {model.scale:.4g}")
        for line in _results(model, report, figures) if report else ():
            print(line)
    print(end="", flush=True)
    for line in _warnings(model, report, names) if report else ():
        print(line, file=sys.stderr)
    if forgotten:
        print(
            f"{path} is unchanged, since the new model loses {len(forgotten):,} of the pairs that "
            "it holds. Give -o another name, or replace it with --force",
            file=sys.stderr,
        )
    finish(not (report and report.not_held) and figures.get("reached", True))


def _results(model: "Model", report: "Report", figures: dict[str, Any]) -> list[str]:
    noun = "patterns" if model.kind == "hopfield" else "pairs"
    lines = [f"It holds {report.held:,} of {report.pairs:,} {noun}"]
    what = "Exact recall" if model.labels is None else "The right label"
    if figures:
        lines.append(_pdc(figures))
    if not figures or model.labels is not None:
        lines.append(f"{what} with {report.recall.wrong_bits:,} wrong bits: {_rate(report.recall)}")
    if report.recall_with_faults:
        lines.append(f"The same under the faults: {_rate(report.recall_with_faults)}")
    if strangers := report.strangers:
        blank = "none" if strangers.blank is None else f'"{printable(strangers.blank)}"'
        lines.append(
            f"Given a label: {strangers.random:.1%} of random probes, and "
            f"{strangers.noisy_blank:.1%} of noisy blank ones; a clean blank gets {blank}"
        )
    return lines


def _rate(rate: "Rate") -> str:
    return (
        f"{rate.success:.3f} of {rate.probes:,} fresh probes "
        f"(95% interval {rate.ci_low:.3f} to {rate.ci_high:.3f})"
    )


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


def _warnings(model: "Model", report: "Report", names: Sequence[str]) -> list[str]:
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
    if set(report.not_held) - explained and model.training["rule"] in _ADVICE:
        lines.append(_ADVICE[model.training["rule"]])
    return lines
