"""What became of each trial, and whether the faults are to blame."""

from collections.abc import Container
from functools import lru_cache

import numpy as np

from assocore.golden.measure import Measurer, Trials
from assocore.golden.protection import Flags
from assocore.golden.recall import run, stored_pair
from assocore.golden.success import ends_on, label_table, labels_of, stored_pairs
from assocore.spec.recalls import Recalls
from assocore.spec.states import States

# Every trial is exactly one of these. A failure that the faults caused is also detected or silent.
CLASSES = ("correct", "wrong_pattern", "spurious", "not_converged", "rejected", "hang")
NOTICES = ("detected", "silent")


def classes_in(line: Container[str]) -> list[str]:
    return [name for name in CLASSES if name in line]


def classify(
    measurer: Measurer, trials: Trials, probe_errors: float, probes: States | None = None
) -> dict[str, Flags]:
    """A flag a recall for each class and notice.

    A failure gets no notice if its probe fails in just the same way without faults. Without the
    ``probes``, all are known to succeed there.

    Only a model with a threshold has ``rejected``. Stored labels add ``right_label`` and
    ``exact_pair``. Protection adds ``corrected``, and ``false_alarm`` for a correct recall that
    was flagged.
    """
    model, (rows, recalls, correct) = measurer.model, trials
    settled, known, extra = recalls.converged, correct, {}
    if model.labels is not None and not measurer.test:
        extra = {
            name: measurer.judge(rows, recalls, probe_errors, by_label).correct
            for name, by_label in (("exact_pair", False), ("right_label", True))
        }
    if _by_label(measurer):
        known = np.array([label is not None for label in label_table(model).answer(recalls.y)])
    elif not correct.all():
        if not measurer.test:
            # A pair that was reached too late for a fixed point is no wrong pattern.
            late = ends_on(recalls, stored_pairs(model, rows)) & recalls.answered
            settled = settled & ~late
        known = np.array([pair is not None for pair in stored_pair(model, recalls)])
    flagged = ~recalls.answered
    if model.min_score_from(measurer.start) is not None:
        extra["rejected"] = settled & known & flagged
    else:
        # A core of keys also withholds an answer that it cannot read.
        known = known & ~flagged
    wrong = ~correct & settled & known & ~flagged
    if recalls.corrected is not None and recalls.detected is not None:
        flagged |= recalls.detected
        extra |= {"corrected": recalls.corrected, "false_alarm": correct & recalls.detected}
    caused = ~correct if probes is None else _caused(measurer, trials, probe_errors, probes)
    return {
        "correct": correct,
        "wrong_pattern": wrong,
        "spurious": ~correct & settled & ~known,
        "not_converged": ~correct & ~settled,
        "hang": np.zeros_like(correct),
        "detected": caused & flagged,
        "silent": caused & ~flagged,
        **extra,
    }


@lru_cache(maxsize=1)
def never_fails(measurer: Measurer) -> bool:
    """Whether, without faults and without probe errors, every probe succeeds."""
    recalls = _fault_free(measurer, measurer.stored)
    return bool(measurer.judge(np.arange(len(recalls)), recalls, 0).correct.all())


def _caused(measurer: Measurer, trials: Trials, probe_errors: float, probes: States) -> Flags:
    """The failures whose results differ from those of the golden model without faults."""
    caused, after = ~trials.correct, trials.recalls
    if not len(failed := np.flatnonzero(caused)):
        return caused
    model, before = measurer.model, _fault_free(measurer, probes[failed])
    if _by_label(measurer):
        same = np.array(labels_of(model, after), object)[failed] == labels_of(model, before)
    else:
        layers = "y" if measurer.test else model.layers
        same = ends_on(before, {layer: getattr(after, layer)[failed] for layer in layers})
        same &= before.answered == after.answered[failed]
    caused[failed] = ~same | measurer.judge(trials.rows[failed], before, probe_errors).correct
    return caused


def _fault_free(measurer: Measurer, probes: States) -> Recalls:
    return run(measurer.model, measurer.request(probes))


def _by_label(measurer: Measurer) -> bool:
    return measurer.test.labels is not None if measurer.test else bool(measurer.by_label)
