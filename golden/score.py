"""A result's score and its verdict, which are the same whichever back end gave the result."""

from dataclasses import replace

import numpy as np

from assocore.spec.answer_table import FEWEST_MARKS, AnswerTable, answer_table
from assocore.spec.base_model import Integers
from assocore.spec.model import Model
from assocore.spec.recalls import Recalls, Request
from assocore.spec.states import States

_BLOCK_OVERLAPS, _BLOCK_KEY_STATES = 1 << 20, 1 << 23


def scored(model: Model, request: Request, recalls: Recalls) -> Recalls:
    """The recalls with ``score`` and ``accepted``. What a core has said of either stands."""
    score, accepted = recalls.score, recalls.accepted
    if score is not None and accepted is not None:
        return recalls
    if score is None:
        score = _host_scores(model, request, recalls)
    if accepted is None:
        least = model.min_score_from(request.start)
        accepted = np.ones(len(score), np.bool_) if least is None else score >= least
    return replace(recalls, score=score, accepted=accepted)


def score_needs_x(model: Model, start: str) -> bool:
    """Whether a BAM's result is scored by its final layer x."""
    table = answer_table(model, start)
    return (table.layer if table else start) == "x"


def _host_scores(model: Model, request: Request, recalls: Recalls) -> Integers:
    """The probe's overlap with the stored pattern that gives its result, or the best of several.

    A recall that did not converge, or that ended on no stored answer, has the lowest score.
    """
    probes, start, size = request.probes, request.start, model.size(request.start)
    found = recalls.converged
    if table := answer_table(model, start):
        answers = np.where(found, table.find(getattr(recalls, table.layer)), -1)
        found, overlaps = answers >= 0, _best_overlaps(probes, table, answers)
    elif model.memory.recurrent:
        overlaps = _row_overlaps(probes, getattr(recalls, start if start in model.layers else "y"))
    else:
        overlaps = np.zeros(len(probes), np.int64)
    if not probes.all():
        # Chance overlaps spread as the root of the known bits, so one threshold suits any mask.
        known = np.maximum(np.count_nonzero(probes, axis=1), 1)
        overlaps = np.sign(overlaps) * np.sqrt(overlaps**2 * size // known).astype(np.int64)
    return np.where(found, overlaps, -size)


def _best_overlaps(probes: States, table: AnswerTable, answers: Integers) -> Integers:
    stored, firsts = table.stored_patterns, table.firsts
    best = _row_overlaps(probes, stored[table.pairs[firsts[np.maximum(answers, 0)]]])
    if len(table.pairs) < len(firsts):
        return best
    step = _BLOCK_KEY_STATES // stored.shape[1]
    for answer in np.intersect1d(answers, np.flatnonzero(np.diff(firsts) > 1)):
        rows, pairs = np.flatnonzero(answers == answer), table.pairs[slice(*firsts[answer:][:2])]
        for patterns in (stored[pairs[at : at + step]] for at in range(0, len(pairs), step)):
            keys = patterns.astype(np.float32).T
            for block in np.array_split(rows, 1 + len(rows) * len(patterns) // _BLOCK_OVERLAPS):
                overlaps = (probes[block].astype(np.float32) @ keys).astype(np.int64)
                overlaps = _against_blank(overlaps, probes[block, None], patterns)
                best[block] = np.maximum(best[block], overlaps.max(axis=1))
    return best


def _row_overlaps(probes: States, patterns: States) -> Integers:
    return _against_blank(_sums(probes * patterns), probes, patterns)


def _against_blank(overlaps: Integers, probes: States, patterns: States) -> Integers:
    """At most 0 for a probe that is blank or solid, or nearer to one of those than to the pattern.

    A thin glyph is mostly background, so any sparse probe would otherwise match it well.
    """
    plain = np.abs(_sums(probes))
    known = probes.shape[-1] if probes.all() else _sums(probes * probes)
    if not (beaten := (overlaps < plain) | (plain == known)).any():
        return overlaps
    marked = patterns.shape[-1] - np.abs(_sums(patterns)) >= 2 * FEWEST_MARKS
    return np.where(beaten & marked, np.minimum(overlaps, 0), overlaps)


def _sums(states: States) -> Integers:
    return np.asarray(states.sum(axis=-1, dtype=np.int16), np.int64)
