import numpy as np
import pytest
from support import textbook

from assocore.golden.probes import random_states
from assocore.golden.train import train
from assocore.spec.recalls import Recalls
from assocore.studies.campaign.outcomes import NOTICES, classes_in, classify
from assocore.studies.campaign.subject import Subject

MODEL = textbook()


def classified(subject, rows, recalls, errors):
    return classify(subject, subject.judge(rows, recalls, errors), errors)


def named(flags):
    return {name for name, values in flags.items() if values[0]}


def ending(x, y, converged=True, half_steps=2, **flags):
    arrays = {name: np.array([flag]) for name, flag in flags.items()}
    return Recalls(x[None], y[None], np.array([converged]), np.array([half_steps]), **arrays)


@pytest.mark.parametrize(
    ("recalls", "expected"),
    [
        (ending(MODEL.x[0], MODEL.y[0], half_steps=5), {"correct"}),
        (ending(MODEL.x[0], MODEL.y[0], converged=False), {"not_converged", "detected"}),
        (ending(MODEL.x[1], MODEL.y[1]), {"wrong_pattern", "silent"}),
        (ending(MODEL.x[1], MODEL.y[0]), {"spurious", "silent"}),
        (ending(-MODEL.x[0], -MODEL.y[0]), {"spurious", "silent"}),
        (ending(MODEL.x[1], MODEL.y[1], converged=False), {"not_converged", "detected"}),
        (
            ending(MODEL.x[1], MODEL.y[0], corrected=False, detected=True),
            {"spurious", "detected"},
        ),
        (
            ending(MODEL.x[0], MODEL.y[0], corrected=True, detected=True),
            {"correct", "corrected", "false_alarm"},
        ),
    ],
)
def test_the_classes_of_a_noisy_probe(recalls, expected):
    assert named(classified(Subject(MODEL), np.array([0]), recalls, 0.1)) == expected


def test_without_probe_errors_the_pair_must_be_a_fixed_point():
    late = ending(MODEL.x[0], MODEL.y[0], half_steps=4)
    assert "correct" not in named(classified(Subject(MODEL), np.array([0]), late, 0))


def test_the_right_label_is_a_success_unless_the_exact_pair_is_asked_for():
    model = train(random_states(3, 16), labels=["a", "a", "b"], rule="hebb")
    near = model.y[0] * np.where(np.arange(model.p) < 3, -1, 1).astype(np.int8)
    recalls, subject = ending(model.x[1], near), Subject(model, by_label=False)
    by_label = Subject(model)
    assert named(classified(subject, [0], recalls, 0.1)) == {"spurious", "silent", "right_label"}
    assert named(classified(by_label, [0], recalls, 0.1)) == {"correct", "right_label"}
    assert named(classified(by_label, [2], recalls, 0.1)) == {"wrong_pattern", "silent"}


@pytest.mark.parametrize("errors", [0, 0.1])
def test_every_trial_has_one_class_and_every_failure_one_notice(errors):
    random, count = np.random.default_rng(0), 500
    x, y = (np.vstack([p, -p])[random.integers(4, size=count)] for p in (MODEL.x, MODEL.y))
    recalls = Recalls(x, y, random.random(count) < 0.7, random.integers(2, 4, count))
    flags = classified(Subject(MODEL), random.integers(2, size=count), recalls, errors)
    assert (sum(flags[name].astype(int) for name in classes_in(flags)) == 1).all()
    assert (sum(flags[name].astype(int) for name in ("correct", *NOTICES)) == 1).all()
