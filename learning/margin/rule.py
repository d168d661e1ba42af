"""The schedule of the margin rule, and its choice among the models that it makes."""

from dataclasses import dataclass, replace

import numpy as np

from assocore.golden.measure import Measurer, holds
from assocore.learning.margin.descent import Descent
from assocore.learning.margin.quantiser import Quantiser, network_of
from assocore.learning.margin.refine import STEPS, refine
from assocore.learning.margin.training_set import TrainingSet
from assocore.learning.margin.whitening import Reals
from assocore.learning.request import TrainingRequest
from assocore.learning.rounding import MatrixModel
from assocore.quant import round_matrix
from assocore.spec.faults import BIT_KINDS, NO_FAULTS

_ROUGH_STEPS, _ROUGH_RATE = 60, 0.1
# A matrix of more weights than this gets a quick try first, which is enough for a light load.
_LARGE, _QUICK_STEPS = 1 << 19, 15
# With every margin above this many standard deviations of the noise, nothing is left to learn.
_AMPLE = 5.0
# A format is coarse if its rounding errors have this share of the weights' energy.
_COARSE = 0.12
# A second try is worth its time if this share of the patterns is held.
_NEAR_MISS = 0.5
# A neuron can learn about two arbitrary targets per input (Cover, 1965), and codes are arbitrary.
# With this many labels per input, and only this share held, no refinement is worth its time.
_OVERLOAD, _FEW = 8, 0.01
_CHECK_PROBES = 1024
# Thresholds need a store of their own, so they must raise the recall by this much.
_WORTH = 0.01
# The first word of the seed of all training, which keeps it apart from every other use of a seed.
_STREAM = 0x6D617267


@dataclass(frozen=True, eq=False)
class _Scored:
    model: MatrixModel
    held: int
    recall: float

    def beats(self, other: "_Scored", by: float = 0) -> bool:
        return (self.held, self.recall) >= (other.held, other.recall + by)


@dataclass(frozen=True, eq=False)
class MarginRule:
    """Learns the patterns of ``blank``, a model that lacks only its weights and thresholds."""

    blank: MatrixModel
    taught: TrainingSet
    asked: TrainingRequest

    def learn(self, thresholds: bool | None, initial: MatrixModel | None) -> MatrixModel:
        """With ``thresholds`` None, the model has them only if it is the better for them."""
        if thresholds is None and initial is not None:
            thresholds = initial.y_thresholds is not None
        best = self._fit(bool(thresholds), initial)
        # Random patterns gain no more from a threshold than from any one weight.
        enough = self._complete(best) and (best.recall > 1 - _WORTH or not self.taught.correlated)
        if thresholds is None and not (enough or self._hopeless(best)):
            other = self._fit(True, None)
            best = other if other.beats(best, _WORTH) else best
        return best.model

    def _fit(self, thresholds: bool, initial: MatrixModel | None) -> _Scored:
        rng = np.random.default_rng([_STREAM, self.asked.seed])
        descent = Descent(self.taught, self.asked.probe_errors, thresholds, rng)
        stage = f"training {'with' if thresholds else 'without'} thresholds"
        if initial is not None:
            descent.adopt(network_of(initial, NO_FAULTS))
        quick = (_QUICK_STEPS,) if descent.weights.size > _LARGE else ()
        for rough in (*quick, _ROUGH_STEPS) if initial is None else (0,):
            for step in range(rough):
                self.asked.progress(stage, step, _ROUGH_STEPS + STEPS)
                rate = _ROUGH_RATE * (1 - step / rough)
                if descent.step(descent.network(descent.weights), rate, recalls=False) > _AMPLE:
                    break
            descent.adopt(descent.network(descent.weights))
            quantiser = self._quantiser(descent.weights, rng)
            codes, values = quantiser.rounded(descent.weights)
            sums = descent.network(values).thresholds if thresholds else {}
            best = self._judge(quantiser.model(codes, sums))
            if self._complete(best) and best.recall == 1:
                return best
        if self._hopeless(best):
            return best
        steps = STEPS if initial is None else STEPS // 2
        # A miss with the free weights seen exactly gets a second try with them seen rounded.
        for coarse in (True,) if quantiser.error(descent.weights) > _COARSE else (False, True):
            for model in refine(
                descent,
                quantiser,
                self.asked.faults,
                coarse,
                steps,
                lambda step: self.asked.progress(stage, _ROUGH_STEPS + step, _ROUGH_STEPS + steps),
            ):
                candidate = self._judge(model)
                best = candidate if candidate.beats(best) else best
            if self._complete(best) or best.held < _NEAR_MISS * len(self.taught.rows("x")):
                break
        return best

    def _quantiser(self, weights: Reals, rng: np.random.Generator) -> Quantiser:
        """A faulty bit does harm in proportion to the scale, so then a smaller one may be best."""
        asked = self.asked
        _, scale, shifts = round_matrix(weights, asked.fmt, asked.scale, asked.rounding)
        fitted = Quantiser(self.blank, scale, asked.rounding, rng, shifts)
        if asked.scale != "auto" or asked.faults.rates.keys().isdisjoint(BIT_KINDS):
            return fitted

        def likeness(quantiser: Quantiser) -> float:
            model = quantiser.model(quantiser.rounded(weights)[0], {})
            read = network_of(model, self.asked.faults).weights
            return float(np.vdot(weights, read) / (np.linalg.norm(read) or 1))

        return max((replace(fitted, scale=scale * 0.7**step) for step in range(10)), key=likeness)

    def _judge(self, model: MatrixModel) -> _Scored:
        """By exact recall, on the same probes every time. Milder ones tell poor models apart."""
        rng = np.random.default_rng([_STREAM, self.asked.seed, 1])
        recalled = [
            Measurer(model).sample(errors, _CHECK_PROBES, self.asked.faults, rng).mean()
            for errors in (self.asked.probe_errors, self.asked.probe_errors / 2)
        ]
        return _Scored(model, int(holds(model).sum()), float(np.mean(recalled)))

    def _hopeless(self, candidate: _Scored) -> bool:
        labels = len(self.taught.rows("x")) if self.taught.labelled else 0
        return labels > _OVERLOAD * self.blank.n and candidate.held < _FEW * labels

    def _complete(self, candidate: _Scored) -> bool:
        assert self.blank.x is not None
        return candidate.held == len(self.blank.x)
