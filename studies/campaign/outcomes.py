"""What became of each trial."""

import numpy as np
from numpy.typing import NDArray

from assocore.golden.recall import stored_pair
from assocore.golden.success import on_pair, right
from assocore.spec.recalls import Recalls
from assocore.studies.campaign.subject import Subject

Flags = NDArray[np.bool_]

# Every trial is exactly one of these, and every failure is either detected or silent.
CLASSES = ("correct", "wrong_pattern", "spurious", "not_converged", "hang")
NOTICES = ("detected", "silent")


def classify(
    subject: Subject, pairs: NDArray[np.intp], recalls: Recalls, probe_errors: float
) -> dict[str, Flags]:
    """A flag a recall for each class and notice, where recall i should end on pair ``pairs[i]``.

    A model with labels adds ``right_label`` and ``exact_pair``. One with protection adds
    ``corrected``, and ``false_alarm`` for a correct recall that was flagged.
    """
    model, settled = subject.model, recalls.converged
    exact = on_pair(model, recalls, pairs)
    # Without probe errors the pair must be a fixed point, and not only be reached.
    late = exact & (not probe_errors) & ~(settled & (recalls.half_steps <= len(model.layers)))
    correct, extra = exact & ~late, {}
    if subject.labels:
        extra = {"exact_pair": correct, "right_label": right(model, recalls, pairs)}
    if subject.labels and subject.by_label:
        correct = extra["right_label"]
        known = np.array([label is not None for label in subject.labels.answer(recalls.y)])
    else:
        settled, known = settled & ~late, correct
        if not correct.all():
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
