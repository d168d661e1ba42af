"""What became of each trial."""

import numpy as np
from numpy.typing import NDArray

from assocore.golden.recall import stored_pair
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

    A model with labels adds ``right_label``. One with protection adds ``corrected``, and
    ``false_alarm`` for a correct recall that was flagged.
    """
    model, settled = subject.model, recalls.converged
    correct = np.ones(len(pairs), np.bool_)
    for layer in model.layers:
        correct &= (getattr(recalls, layer) == getattr(model, layer)[pairs]).all(axis=1)
    if not probe_errors:
        # The pair must be a fixed point, and not only be reached.
        on_time = settled & (recalls.half_steps <= len(model.layers))
        settled = np.where(correct, on_time, settled)
        correct &= on_time
    extra = {}
    if subject.labels and model.labels:
        answers = subject.labels.answer(recalls.y)
        right = [answer == model.labels[pair] for answer, pair in zip(answers, pairs, strict=True)]
        extra["right_label"] = np.array(right)
    if subject.by_label:
        correct, known = extra["right_label"], np.array([a is not None for a in answers])
    elif correct.all():
        known = correct
    else:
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
