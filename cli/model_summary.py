"""What ``train`` and ``import`` say of a new model, and whether it will do."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from assocore.base.files import printable
from assocore.learning.rules import rule_of
from assocore.spec.model import Model
from assocore.spec.stores import stored_bits
from assocore.studies.core.rate import Rate
from assocore.studies.generalisation import HeldOutReport, guessing, is_classifier
from assocore.studies.training import TrainingReport

_SHOWN = 10
# Unless the user says how much, a success is enough if it beats both this and guessing.
_LEAST_SUCCESS = 0.5
# Another setting is advised if it is seen to gain this much.
_WORTHWHILE = 0.02
_SOURCES = {
    "test": "test patterns",
    "split": "patterns that were kept from a second model",
}


@dataclass(frozen=True, eq=False)
class ModelSummary:
    """``report`` is on the model's own patterns, and ``names`` has one for each of those."""

    model: Model
    report: TrainingReport | None
    names: Sequence[str] = ()
    held_out: HeldOutReport | None = None
    min_success: float | None = None

    @cached_property
    def classifier(self) -> bool:
        return is_classifier(self.model)

    @cached_property
    def figures(self) -> dict[str, Any]:
        """Those that its rule measured."""
        rule, training = rule_of(self.model), self.model.training
        return {name: training[name] for name in rule.figures} if rule else {}

    @property
    def passed(self) -> bool:
        """A memory must hold its patterns. A classifier, or a tested model, goes by its success."""
        if self.held_out or self.classifier:
            return self._shortfall is None
        lost = self.report and self.report.not_held
        return not lost and self._shortfall is None and self.figures.get("reached", True)

    def to_json(self) -> dict[str, Any]:
        model, units = self.model, vars(self.model)
        found: dict[str, Any] = {"model_hash": model.hash, "kind": model.kind}
        found |= {"rule": model.training["rule"], "format": str(model.format)}
        thresholds = units.get("key_thresholds", model.thresholds("y")) is not None
        found |= {"n": model.n, "p": model.p, "scale": model.scale, "thresholds": thresholds}
        found |= {"min_score": model.min_score, "stored_bits": sum(stored_bits(model).values())}
        if model.memory.keys:
            found |= {"keys": int(units["used"].sum()), "slots": len(model.codes)}
        if model.memory.hidden_units:
            found |= {"hidden": len(model.codes), "exponent_format": str(units["exponent_format"])}
        found |= {"held_out": self.held_out and self.held_out.to_json()}
        return found | (self.report.to_json() if self.report else {}) | self.figures

    def results(self) -> list[str]:
        lines = [self._size()]
        if held_out := self.held_out:
            found = held_out.evaluation
            lines.append(
                f"Held-out success: {found.success:.3f} of {found.count:,} "
                f"{_SOURCES[held_out.source]} "
                f"(95% interval {found.ci_low:.3f} to {found.ci_high:.3f})"
            )
            lines.append(f"  Rejected: {found.rejected:.3f}. Wrong: {found.wrong:.3f}")
            if found.nearest_neighbour is not None:
                lines[-1] += f". The nearest training pattern gives {found.nearest_neighbour:.3f}"
            if held_out.with_faults:
                lines.append(f"  Under the faults: {_share(held_out.with_faults, 'probes')}")
        return lines + (self._on_own_patterns(self.report) if self.report else [])

    def warnings(self) -> list[str]:
        lines = self._on_pairs(self.report) if self.report else []
        lines += self._advice(self.held_out) if self.held_out else []
        if self._mistakes_a_blank:
            lines.append(
                "A blank probe gets a label. If blanks can occur, "
                "add one to the patterns with a label of its own"
            )
        if self.classifier and not self.held_out:
            lines.append("New patterns may do much worse than this; give --test X Y to see")
        return lines + ([self._shortfall] if self._shortfall else [])

    @property
    def _mistakes_a_blank(self) -> bool:
        strangers, x = self.report and self.report.strangers, self.model.x
        learnt = x is not None and (x < 0).all(axis=1).any()
        return bool(strangers and strangers.blank is not None and not learnt)

    @cached_property
    def _shortfall(self) -> str | None:
        least, guess = self.min_success, None
        if self.held_out:
            what, success = "held-out success", self.held_out.evaluation.success
            guess = self.held_out.guessing
        elif self.report and self.classifier:
            what, success = "share of its patterns held", self.report.held / self.report.pairs
            guess = guessing(self.model.labels)
        elif self.report and least is not None and not self.figures:
            what, success = "success on noisy copies", self.report.recall.success
        else:
            return None
        start = f"The {what}, {success:.4g}, is"
        if least is not None:
            return f"{start} below {least:g}" if success < least else None
        if guess is not None and success <= guess:
            return f"{start} no better than always giving the commonest label"
        return f"{start} not above {_LEAST_SUCCESS}" if success <= _LEAST_SUCCESS else None

    def _size(self) -> str:
        stores = stored_bits(self.model)
        text = f"It stores {sum(stores.values()):,} bits"
        if len(stores) > 1:
            keys = {"weights": "keys", "thresholds": "thresholds and flags"}
            names = keys if self.model.memory.keys else {}
            parts = (f"{bits:,} for {names.get(str(it), it)}" for it, bits in stores.items())
            text += f": {', '.join(parts)}"
        if self.model.memory.keys and self.model.x is not None:
            text += f". The training patterns take {self.model.x.size:,} bits"
        return text

    def _on_own_patterns(self, report: TrainingReport) -> list[str]:
        model, figures = self.model, self.figures
        lines = [f"It holds {report.held:,} of {report.pairs:,} {model.memory.noun}s"]
        what = "Exact recall" if model.labels is None else "The right label"
        copies = f"{'noisy ' * bool(report.wrong_bits)}copies of the training patterns"
        if figures:
            lines.append(_pdc(figures))
        if not figures or model.labels is not None:
            share = _share(report.recall, copies)
            lines.append(f"{what} with {_wrong_bits(report.wrong_bits)}: {share}")
        if report.recall_with_faults:
            lines.append(f"The same under the faults: {_share(report.recall_with_faults, copies)}")
        if model.min_score is not None:
            lines.append(f"It rejects a result that scores below {model.min_score:,}")
        if strangers := report.strangers:
            blank = "none" if strangers.blank is None else f'"{printable(strangers.blank)}"'
            lines.append(
                f"It gives a label to {strangers.random:.1%} of random probes and to "
                f"{strangers.noisy_blank:.1%} of noisy blank ones. A clean blank gets {blank}"
            )
        return lines

    def _on_pairs(self, report: TrainingReport) -> list[str]:
        # Examples may repeat, and a classifier that held every one might do worse on new ones.
        lost, repeated = ([], []) if self.classifier else (report.not_held, report.duplicates)
        findings = {
            "Not held:": [[pair] for pair in lost],
            "Duplicates, which add nothing:": repeated,
            "One x with different y, of which a memory can give only one:": report.conflicts,
            "Different x with one y. A y leads back to one x, so a BAM holds only one of them; "
            "for classes, give Y as text labels:": report.shared_y,
        }
        lines = []
        for title, groups in findings.items():
            if groups:
                texts = [_listed([self.names[pair] for pair in group], "; ") for group in groups]
                lines.append(f"{title}\n  " + _listed(texts, "\n  "))
        explained = {pair for group in report.conflicts + report.shared_y for pair in group}
        if set(lost) - explained and (rule := rule_of(self.model)) and rule.advice:
            if self.model.training.get("wide_holds_more"):
                lines.append("The same weights held more before rounding; try a wider --format")
            lines.append(rule.advice)
        return lines

    def _advice(self, held_out: HeldOutReport) -> list[str]:
        """Only what was measured on the same probes."""
        lines, found, lenient = [], held_out.evaluation, held_out.without_threshold
        if held_out.seen:
            lines.append(
                f"{held_out.seen:,} of the {found.count:,} test patterns are also training "
                "patterns, which flatters the success"
            )
        if lenient >= found.success + _WORTHWHILE:
            lines.append(
                f"With --min-score none the success would be {lenient:.3f}, "
                "but far probes would no longer be rejected"
            )
        if (nearest := found.nearest_neighbour or 0) >= lenient + _WORTHWHILE:
            lines.append(
                f"The nearest training pattern is right more often, for {nearest:.3f}; "
                "`train --kind nearest` without --keys builds that memory"
            )
        return lines


def _share(rate: Rate, what: str) -> str:
    interval = f"95% interval {rate.low:.3f} to {rate.high:.3f}"
    return f"{rate.success:.3f} of {rate.probes:,} {what} ({interval})"


def _wrong_bits(count: int) -> str:
    return f"{count:,} wrong bit{'s' * (count != 1)}"


def _listed(texts: list[str], separator: str) -> str:
    more = [f"and {len(texts) - _SHOWN:,} more"] if texts[_SHOWN:] else []
    return separator.join(texts[:_SHOWN] + more)


def _pdc(figures: dict[str, Any]) -> str:
    counted = "all" if figures["exhaustive"] else "a fresh sample of"
    text = (
        f"Exact recall (Pdc) is {figures['pdc']:.4f} over {counted} {figures['probes']:,} probes "
        f"with {_wrong_bits(figures['errors'])}"
    )
    if figures["reached"]:
        return text
    return (
        f"{text}, short of the target. No memory of these pairs can exceed {figures['ceiling']:.4f}"
    )
