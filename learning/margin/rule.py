"""The schedule of the margin rule, and its choice among the models that it makes.

1. Expected noise. The mean and variance of a sum under probe errors are known, so the first steps
   draw no probes.
2. Real recalls. Unless recall is already perfect, further steps run noisy probes and pull each
   state towards its pair. The weights so far are the same for every format. If rounding them loses
   nothing, training ends.
3. Relaxation. The weights stay real inside the format's range, and are fixed on its values a few at
   a time.
4. Local search. Single weights move to a neighbouring code wherever that lowers the loss.
5. Choice. Of these models, the one that holds and recalls the most on the golden model is kept.
6. Coarser grids. If it recalls clearly less than the real weights, the narrow formats that lie
   inside the asked one are trained too. This is left out under faults, with a given scale, and for
   large matrices.

A step sees a bounded number of patterns, so its time and memory grow with n x p. The last bits of a
descent depend on the BLAS, so another machine may give a slightly different model.
"""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from assocore.golden.success import stored
from assocore.learning.margin.descent import Descent
from assocore.learning.margin.judge import Examiner, JudgedModel
from assocore.learning.margin.loss import RealMemory
from assocore.learning.margin.memo import SMALL, Memo
from assocore.learning.margin.nesting import blank_in, inner_formats, widened
from assocore.learning.margin.polish import polish
from assocore.learning.margin.quantiser import Quantiser, network_of
from assocore.learning.margin.refine import STEPS, refine
from assocore.learning.margin.training_set import TrainingSet
from assocore.learning.margin.unrounded import FINE, ROUGH, real_solutions
from assocore.learning.request import TrainingRequest
from assocore.learning.rounding import MatrixModel
from assocore.learning.row_scales import fit_row_scales
from assocore.quant import Format, round_matrix
from assocore.spec.faults import BIT_KINDS, NO_FAULTS

# A neuron can learn about two arbitrary targets per input (Cover, 1965), and codes are arbitrary.
# With this many labels per input, and only this share held, no refinement is worth its time.
_OVERLOAD, _FEW = 8, 0.01
# Thresholds need a store of their own, so they must raise the recall by this much.
_WORTH = 0.01
# Rounding once will do if it recalls this well, and within this of a format that loses nothing.
_GOOD, _NO_LOSS, _WIDE = 0.985, 0.003, Format(2, 10)
# Coarser formats are tried too if the result is this far below that one's, or if even that is
# below _POOR: there the loss predicts the recall badly. One that is _FAR_BEHIND ends its line.
_LOSS, _POOR, _FAR_BEHIND = 0.015, 0.8, 0.05
# The batches of recalls in each round of local search.
_POLISH = 2, 2, 0, 0
# No row is enlarged by more than this, against the largest.
_MOST_GAIN = 100
# The first word of the seed of all training, which keeps it apart from every other use of a seed.
_STREAM = 0x6D617267
_REAL_STEPS = ROUGH.steps + FINE.steps


class Fit(NamedTuple):
    """The best model, whether a coarser format might do better, and how many a wide one holds."""

    best: JudgedModel
    doubtful: bool = False
    held_if_wide: int = 0


_fits: Memo[Fit] = Memo()


@dataclass(frozen=True, eq=False)
class MarginRule:
    """Learns the patterns of ``blank``, a model that lacks only its weights and thresholds."""

    blank: MatrixModel
    taught: TrainingSet
    asked: TrainingRequest

    def learn(self, thresholds: bool | None, initial: MatrixModel | None) -> Fit:
        """With ``thresholds`` None, the model has them only if it is the better for them."""
        if initial is not None:
            kept = initial.y_thresholds is not None if thresholds is None else thresholds
            return self._descend(kept, initial)
        chosen = bool(thresholds)
        fit = self._fit(chosen)
        # Random patterns gain no more from a threshold than from any one weight.
        enough = fit.best.complete and (fit.best.recall > 1 - _WORTH or not self.taught.correlated)
        if thresholds is None and not (enough or self._hopeless(fit.best)):
            other = self._fit(True)
            if other.best.beats(fit.best, _WORTH):
                fit, chosen = other, True
        return fit._replace(best=self._with_inner_formats(fit, chosen))

    def _with_inner_formats(self, fit: Fit, thresholds: bool) -> JudgedModel:
        """A descent has luck, and a grid must not do worse than one that it contains."""
        best, fmt, behind = fit.best, self.asked.fmt, list[Format]()
        for inner in inner_formats(fmt) if fit.doubtful else ():
            if not any(each.contains(inner) for each in behind):
                rule = MarginRule(
                    blank_in(self.blank, inner), self.taught, replace(self.asked, fmt=inner)
                )
                other = rule._fit(thresholds).best
                if other.recall < best.recall - _FAR_BEHIND:
                    behind.append(inner)
                if not best.beats(other):
                    best = replace(other, model=widened(other.model, fmt))
        return best

    def _fit(self, thresholds: bool) -> Fit:
        asked, find = self.asked, partial(self._descend, thresholds, None)
        if asked.faults:
            return find()
        key = self.taught.key, self.blank.hash, asked.scale, asked.rounding, asked.probe_errors
        return _fits.get((*key, asked.seed, thresholds), self.blank.codes.size, find)

    def _descend(self, thresholds: bool, initial: MatrixModel | None) -> Fit:
        asked, seed = self.asked, (_STREAM, self.asked.seed)
        descent = Descent(self.taught, asked.probe_errors, thresholds, np.random.default_rng(seed))

        def show(done: int) -> None:
            title = f"training {asked.fmt} {'with' if thresholds else 'without'} thresholds"
            asked.progress(title, done, _REAL_STEPS + STEPS)

        rng = np.random.default_rng([*seed, 2])
        if initial is not None:
            quantiser, best = self._rounded(descent, network_of(initial, NO_FAULTS), rng)
        else:
            for phase, real in real_solutions(descent, asked.probe_errors, seed, show):
                if real.flawless or phase == FINE or self._overloaded:
                    quantiser, best = self._rounded(descent, real.network, rng)
                    hopeless = phase == ROUGH and self._hopeless(best)
                    if hopeless or (best.complete and best.recall == 1):
                        return Fit(best)
                    if phase == ROUGH and real.flawless:
                        break
        # Under faults a wide format is no ideal, and a narrow one's codes would be hit otherwise.
        ideal = None if asked.faults else self._wide(descent)
        if ideal and best.complete and best.recall >= max(_GOOD, ideal.recall - _NO_LOSS):
            return Fit(best)
        model = refine(
            descent, quantiser, asked.faults, STEPS, rng, lambda step: show(_REAL_STEPS + step)
        )
        best = self._polished(descent, quantiser, model, best)
        if ideal is None or asked.scale != "auto":
            return Fit(best)
        doubtful = best.recall < ideal.recall - _LOSS or ideal.recall < _POOR
        return Fit(best, doubtful and model.codes.size <= SMALL, ideal.held)

    def _polished(
        self, descent: Descent, quantiser: Quantiser, model: MatrixModel, best: JudgedModel
    ) -> JudgedModel:
        """The best of all, after a few rounds of local search from ``model``."""
        latest, gaining = self._examiner.examine(model), True
        best = best.or_better(latest)
        for recalls in _POLISH:
            if gaining and best.recall < _GOOD if recalls else not best.complete:
                earlier = latest
                latest = self._examiner.examine(polish(descent, quantiser, latest.model, recalls))
                best, gaining = best.or_better(latest), latest.beats(earlier, _WORTH)
        return best

    def _rounded(
        self, descent: Descent, network: RealMemory, rng: np.random.Generator
    ) -> tuple[Quantiser, JudgedModel]:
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
        return quantiser, self._examiner.examine(quantiser.stored(codes, descent)[0])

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

    def _wide(self, descent: Descent) -> JudgedModel:
        """The real weights in a format that loses nothing."""
        scale = float(np.abs(descent.weights).max() or 1) / _WIDE.largest
        wide = Quantiser(blank_in(self.blank, _WIDE), scale, None)
        model, _ = wide.stored(wide.codes(descent.weights, "nearest-even", 0), descent)
        return self._examiner.examine(model)

    @cached_property
    def _examiner(self) -> Examiner:
        asked, rng = self.asked, np.random.default_rng([_STREAM, self.asked.seed, 1])
        return Examiner(stored(self.blank, "x"), asked.probe_errors, asked.faults, rng)

    @cached_property
    def _overloaded(self) -> bool:
        return self.taught.labelled and len(self.taught.rows("x")) > _OVERLOAD * self.blank.n

    def _hopeless(self, candidate: JudgedModel) -> bool:
        return self._overloaded and candidate.held < _FEW * len(self.taught.rows("x"))
