"""What became of each trial."""

import numpy as np

from assocore.golden.measure import Measurer, Trials
from assocore.golden.protection import Flags
from assocore.golden.recall import stored_pair
from assocore.golden.success import ends_on, label_table, stored_pairs

# Every trial is exactly one of these, and every failure is either detected or silent.
CLASSES = ("correct", "wrong_pattern", "spurious", "not_converged", "hang")
NOTICES = ("detected", "silent")


def classify(measurer: Measurer, trials: Trials, probe_errors: float) -> dict[str, Flags]:
    """A flag a recall for each class and notice.

    A model with labels adds ``right_label`` and ``exact_pair``. One with protection adds
    ``corrected``, and ``false_alarm`` for a correct recall that was flagged.
    """
    model, (rows, recalls, correct) = measurer.model, trials
    settled, known, extra = recalls.converged, correct, {}
    if model.labels is not None:
        extra = {
            name: measurer.judge(rows, recalls, probe_errors, by_label).correct
            for name, by_label in (("exact_pair", False), ("right_label", True))
        }
    if measurer.by_label:
        known = np.array([label is not None for label in label_table(model).answer(recalls.y)])
    elif not correct.all():
        # A pair that was reached too late for a fixed point is no wrong pattern.
        settled = settled & ~ends_on(recalls, stored_pairs(model, rows))
        known = np.array([pair is not None for pair in stored_pair(model, recalls)])
    flagged = ~recalls.converged
    if recalls.corrected is not None and recalls.detected is not None:
        flagged |= recalls.detected
        extra |= {"corrected": recalls.corrected, "false_alarm": correct & recalls.detected}
    return {
        "correct": correct,
        "wrong_pattern": ~correct & settled & known,
        "spurious": ~correct & settled & ~known,
        "not_converged": ~correct & ~settled,
        "hang": np.zeros_like(correct),
        "detected": ~correct & flagged,
        "silent": ~correct & ~flagged,
        **extra,
    }
