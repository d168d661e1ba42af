"""The noisy probes of training, whose noise follows what the memory can bear."""

import numpy as np

from assocore.spec.states import States

# Probes are a little worse than those asked for, unless more than a share of them then fail.
# The share is smaller among correlated patterns, where a failed recall ends near another pattern.
_EXTRA_NOISE, _FAILURES, _CORRELATED_FAILURES = 1.2, 0.25, 0.07
# However many fail, they keep this share of the noise that was asked for.
_LEAST_NOISE = 0.5
# Shuffling afresh for each probe would take a fifth of all the time. Each of these shuffles serves
# in every rotation.
_SHUFFLES = 256


class ProbeNoise:
    """Wrong bits for the states of one layer, a share of about ``errors`` of its ``size``."""

    def __init__(
        self, size: int, errors: float, correlated: bool, rng: np.random.Generator
    ) -> None:
        self._errors = self._share = errors
        self._borne = _CORRELATED_FAILURES if correlated else _FAILURES
        ranks = np.tile(np.arange(size, dtype=np.int16), (_SHUFFLES, 1))
        self._ranks, self._rng = np.tile(rng.permuted(ranks, axis=1), 2), rng

    def added(self, states: States) -> States:
        count, size = states.shape
        rows, first = self._rng.integers(_SHUFFLES, size=count), self._rng.integers(size)
        wrong = self._ranks[rows, first : first + size] < round(self._share * size)
        return np.asarray(states * (1 - 2 * wrong.view(np.int8)))

    def adapt(self, failed: float) -> None:
        """To the share of the last recalls that ``failed``."""
        share = self._share * (1.03 if failed < self._borne else 0.97)
        self._share = min(max(share, _LEAST_NOISE * self._errors), _EXTRA_NOISE * self._errors)
