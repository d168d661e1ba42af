"""The schedule of the margin rule, and its choice among the models that it makes."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from assocore.golden.measure import Measurer, holds
from assocore.golden.probes import Probes, draw_probes
from assocore.golden.success import stored
from assocore.learning.margin.descent import Descent
from assocore.learning.margin.loss import RealMemory
from assocore.learning.margin.polish import polish
from assocore.learning.margin.quantiser import Quantiser, network_of
from assocore.learning.margin.refine import STEPS, refine
from assocore.learning.margin.training_set import TrainingSet
from assocore.learning.margin.unrounded import FINE, ROUGH, real_solutions
from assocore.learning.request import TrainingRequest
from assocore.learning.rounding import MatrixModel
from assocore.learning.row_scales import fit_row_scales
from assocore.quant import Format, round_matrix
from assocore.spec.faults import BIT_KINDS, NO_FAULTS, Faults

# A neuron can learn about two arbitrary targets per input (Cover, 1965), and codes are arbitrary.
# With this many labels per input, and only this share held, no refinement is worth its time.
_OVERLOAD, _FEW = 8, 0.01
_CHECK_PROBES, _CHECK_MAPS = 1024, 16
# Thresholds need a store of their own, so they must raise the recall by this much.
_WORTH = 0.01
# Rounding once will do if it recalls this well, and within this of a format that loses nothing.
_GOOD, _NO_LOSS, _WIDE = 0.985, 0.003, Format(2, 10)
# The batches of recalls in each round of local search.
_POLISH = 2, 2, 0, 0
# No row is enlarged by more than this, against the largest.
_MOST_GAIN = 100
# The first word of the seed of all training, which keeps it apart from every other use of a seed.
_STREAM = 0x6D617267
_REAL_STEPS = ROUGH.steps + FINE.steps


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
        asked, seed = self.asked, [_STREAM, self.asked.seed]
        descent = Descent(self.taught, asked.probe_errors, thresholds, np.random.default_rng(seed))

        def show(done: int) -> None:
            title = f"training {'with' if thresholds else 'without'} thresholds"
            asked.progress(title, done, _REAL_STEPS + STEPS)

        rng = np.random.default_rng([*seed, 2])
        if initial is not None:
            quantiser, best = self._rounded(descent, network_of(initial, NO_FAULTS), rng)
        else:
            for phase, real in real_solutions(descent, asked.probe_errors, seed, show):
                if real.flawless or phase == FINE or self._overloaded:
                    quantiser, best = self._rounded(descent, real.network, rng)
                    if phase == ROUGH and self._hopeless(best):
                        return best
                    if self._complete(best) and best.recall == 1:
                        return best
                    if phase == ROUGH and real.flawless:
                        break
        if self._complete(best) and best.recall > _GOOD and self._loses_nothing(best, descent):
            return best
        model = refine(
            descent, quantiser, asked.faults, STEPS, rng, lambda step: show(_REAL_STEPS + step)
        )
        return self._polished(descent, quantiser, model, best)

    def _polished(
        self, descent: Descent, quantiser: Quantiser, model: MatrixModel, best: _Scored
    ) -> _Scored:
        """The best of all, after a few rounds of local search from ``model``."""
        latest = self._judge(model)
        best = latest if latest.beats(best) else best
        for recalls in _POLISH:
            if self._complete(best) and (best.recall > _GOOD or not recalls):
                break
            latest = self._judge(polish(descent, quantiser, latest.model, recalls))
            best = latest if latest.beats(best) else best
        return best

    def _rounded(
        self, descent: Descent, network: RealMemory, rng: np.random.Generator
    ) -> tuple[Quantiser, _Scored]:
        """Start the descent from ``network``, and round that once."""
        asked = self.asked
        if asked.kind.single_layer and asked.scale == "auto":
            sizes = fit_row_scales(network.weights, asked.fmt.element).astype(np.float32)
            largest = sizes[network.weights.any(axis=1)].max(initial=0)
            sizes = np.maximum(sizes, largest / _MOST_GAIN)
            network = RealMemory(
                network.weights / sizes[:, None], {"y": network.thresholds["y"] / sizes}
            )
        descent.start(network, rng)
        quantiser = self._quantiser(descent)
        codes = quantiser.codes(descent.weights, asked.rounding, asked.seed)
        return quantiser, self._judge(quantiser.stored(codes, descent)[0])

    def _quantiser(self, descent: Descent) -> Quantiser:
        """A faulty bit does harm in proportion to the scale, so then a smaller one may be best."""
        asked, weights = self.asked, descent.weights
        fitted = Quantiser(self.blank, *round_matrix(weights, asked.fmt, asked.scale)[1:])
        if asked.scale != "auto" or asked.faults.rates.keys().isdisjoint(BIT_KINDS):
            return fitted

        def likeness(quantiser: Quantiser) -> float:
            model = quantiser.model(quantiser.codes(weights, "nearest-even", 0), {})
            read = network_of(model, asked.faults).weights
            return float(np.vdot(weights, read) / (np.linalg.norm(read) or 1))

        scales = (fitted.scale * 0.7**step for step in range(10 * asked.fmt.has_zero or 1))
        return max(
            (Quantiser(self.blank, *round_matrix(weights, asked.fmt, each)[1:]) for each in scales),
            key=likeness,
        )

    def _loses_nothing(self, rounded: _Scored, descent: Descent) -> bool:
        if self.asked.faults:
            return False
        blank = replace(self.blank, format=_WIDE, shifts=None, codes=self.blank.codes)
        wide = Quantiser(blank, float(np.abs(descent.weights).max() or 1) / _WIDE.largest, None)
        model, _ = wide.stored(wide.codes(descent.weights, "nearest-even", 0), descent)
        return rounded.recall >= self._judge(model).recall - _NO_LOSS

    def _judge(self, model: MatrixModel) -> _Scored:
        """By exact recall, on the same probes every time. Milder ones tell poor models apart."""
        recalled = [
            trials.correct.mean()
            for errors, batches in self._checks
            for trials in Measurer(model).run(errors, batches)
        ]
        return _Scored(model, int(holds(model).sum()), float(np.mean(recalled)))

    @cached_property
    def _checks(self) -> list[tuple[float, list[tuple[Probes, Faults]]]]:
        """By share of errors, batches of probes. Each has a map of any random faults."""
        rng, faults = np.random.default_rng([_STREAM, self.asked.seed, 1]), self.asked.faults
        x, maps = stored(self.blank, "x"), _CHECK_MAPS if faults.rates else 1
        return [
            (
                errors,
                [
                    (probes, replace(faults, seed=int(rng.integers(1 << 63))))
                    for probes in draw_probes(x, _CHECK_PROBES, errors, rng, maps)
                ],
            )
            for errors in (self.asked.probe_errors, self.asked.probe_errors / 2)
        ]

    @cached_property
    def _overloaded(self) -> bool:
        return self.taught.labelled and len(self.taught.rows("x")) > _OVERLOAD * self.blank.n

    def _hopeless(self, candidate: _Scored) -> bool:
        return self._overloaded and candidate.held < _FEW * len(self.taught.rows("x"))

    def _complete(self, candidate: _Scored) -> bool:
        return candidate.held == len(stored(self.blank, "x"))
