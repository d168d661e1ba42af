"""Exact recall in a best-match memory."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from assocore.golden.exact import BLOCK_SUMS, ExactMatrix, SignMatrix
from assocore.golden.faults import alive, flagged, read_store, read_weights
from assocore.golden.memory import GoldenModel, one_step
from assocore.quant.tiles import TILE
from assocore.spec.base_model import Integers
from assocore.spec.faults import GAIN_SHIFT, LAYER_ROW, NO_FAULTS, Faults, Store
from assocore.spec.nearest import NearestModel
from assocore.spec.recalls import HalfStep, Recalls
from assocore.spec.states import States
from assocore.spec.stores import store_contents


class BestMatch(GoldenModel):
    """``keys`` and ``thresholds`` are integers in the unit of the sums, a row a slot."""

    def __init__(self, model: NearestModel, faults: Faults = NO_FAULTS) -> None:
        self.model = model
        contents = store_contents(model)
        keys = read_weights(contents[Store.WEIGHTS], model.format, Store.WEIGHTS, faults)
        heads = read_store(contents[Store.THRESHOLDS], Store.THRESHOLDS, faults)
        self._answers = read_store(contents[Store.ANSWERS], Store.ANSWERS, faults)
        self._errors = keys.errors() | heads.errors()
        self._shift = GAIN_SHIFT if faults.noisy else 0
        self.keys = keys.values * alive(LAYER_ROW["x"], model.n, faults)
        fields, bits = heads.values[0], contents[Store.THRESHOLDS].bits
        self.used = fields & 1 == 1
        self.thresholds = np.zeros(model.slots, np.int64)
        if model.key_thresholds is not None:
            self.thresholds = fields - (fields >> (bits - 1) << bits) >> 1 << self._shift
        self._rows = np.flatnonzero(self.used)
        self._signs = None
        if model.format.largest_units == 1 and not faults.noisy and self.keys[self._rows].all():
            self._signs = SignMatrix(self.keys[self._rows])

    def recall(self, probes: States, start: str, max_half_steps: int, trace: bool) -> Recalls:
        """Recall from x. It takes one step, so it meets any limit."""
        match, best, sums = self._search(probes, trace)
        found = match >= 0
        words = self._answers.values.T[match] * found[:, None]
        label_index = None
        if self.model.label_names is not None:
            label_index = np.where(found, words[:, 0], -1)
            words = label_index[:, None]
        recalls = one_step(probes, self.model.answer_states(words))
        steps = [HalfStep("y", np.arange(len(probes)), sums, recalls.y)] if trace else None
        met = np.zeros((len(probes), 2), np.bool_)
        if self.model.protection != "none":
            # The core reads the tiles of the winner's answer, and no others.
            flags = (self._answers.corrected, self._answers.detected)
            met = np.column_stack([tiles[:, match // TILE].any(axis=0) & found for tiles in flags])
        score, least = best >> self._shift, self.model.min_score
        accepted = found & ~met[:, 1] & (least is None or score >= least)
        chosen: dict[str, Any] = {"match": match, "label_index": label_index, "trace": steps}
        recalls = replace(recalls, score=score, accepted=accepted, **chosen)
        return flagged(recalls, self.model, self._errors | met)

    def _search(self, probes: States, trace: bool) -> tuple[Integers, Integers, Integers]:
        """Each probe's winning row or -1, its sum or 0, and for a trace the sums of all slots."""
        count = len(probes)
        match, best = np.full(count, -1, np.int64), np.zeros(count, np.int64)
        sums = np.zeros((count, self.model.slots if trace else 0), np.int64)
        if not len(self._rows):
            return match, best, sums
        signs = self._signs if probes.all() else None
        step = BLOCK_SUMS // max(len(self._rows), self.model.n // 16) + 1
        for first in range(0, count, step):
            block = slice(first, first + step)
            scores = self._scores(probes[block], signs)
            winners = scores.argmax(axis=1)
            match[block], best[block] = self._rows[winners], scores[np.arange(len(scores)), winners]
            if trace:
                sums[block, self._rows] = scores
        return match, best, sums

    def _scores(self, probes: States, signs: SignMatrix | None) -> NDArray[Any]:
        if signs is None:
            inputs = np.column_stack([probes, np.ones(len(probes), np.int8)])
            return self._matrix.overlaps(inputs)
        sums = signs.overlaps(probes)
        return sums if self.model.key_thresholds is None else sums + self.thresholds[self._rows]

    @cached_property
    def _matrix(self) -> ExactMatrix:
        """With the thresholds as the weights of one more input, a product is all the arithmetic."""
        return ExactMatrix(np.column_stack([self.keys, self.thresholds])[self._rows])
