"""Lemmas 1 to 8 of Leung, Sum and Ho against a count of wrong bits."""

import math
from dataclasses import dataclass

import numpy as np

from assocore.golden.hebb import hebb
from assocore.golden.probes import random_states, with_errors
from assocore.golden.theory import leung
from assocore.studies.core.engine import StudyEngine
from assocore.studies.paper.claims import Claim

_NEURONS = 512
_SETS_PER_PIECE = 20
_CLOSE = 1.5
_FORMS = {", as printed": True, ", with the square": False}
# The first lemma of the figure's two, which differ only in direction, and a case of the paper's.
_CASES = {
    "fig1": (1, {"noise": 0.2, "open": 0.0, "probe_errors": 0.0}),
    "fig2": (3, {"noise": 0.0, "open": 0.2, "probe_errors": 0.0}),
    "fig3": (5, {"noise": 0.2, "open": 0.0, "probe_errors": 0.125}),
    "fig4": (7, {"noise": 0.0, "open": 0.1, "probe_errors": 0.125}),
}


@dataclass(frozen=True)
class _Bits:
    """The first half-step in each direction, on some sets at the paper's capacity."""

    lemma: int
    faults: dict[str, float]
    pairs: int
    seed: int
    number: int
    cost: float = 1

    @property
    def key(self) -> str:
        return f"lemma {self.lemma} {self.number}"

    def run(self) -> int:
        """Twice the count of wrong bits, since a zero sum is wrong half the time."""
        key = self.lemma, self.number
        rng = np.random.default_rng(np.random.SeedSequence(self.seed, spawn_key=key))
        halves, spread = 0, math.sqrt(self.faults["noise"])
        for _ in range(_SETS_PER_PIECE):
            x, y = (random_states(self.pairs, _NEURONS, rng) for _ in range(2))
            weights = hebb(x, y) * rng.normal(1, spread, (_NEURONS, _NEURONS))
            weights *= rng.random(weights.shape) >= self.faults["open"]
            for source, matrix, target in ((x, weights.T, y), (y, weights, x)):
                sums = with_errors(source, self.faults["probe_errors"], rng) @ matrix
                halves += int((1 - np.sign(sums * target)).sum())
        return halves


def lemma_claims(figure: str, engine: StudyEngine, seed: int, quick: bool) -> list[Claim]:
    lemma, faults = _CASES[figure]
    pairs = int(leung.capacity(_NEURONS, _NEURONS, printed=True, **faults))
    pieces = [_Bits(lemma, faults, pairs, seed, number) for number in range(1 if quick else 10)]
    halves = sum(count for _, count in engine.gather(f"{figure}: lemmas", pieces))
    rate = halves / (4 * len(pieces) * _SETS_PER_PIECE * pairs * _NEURONS)
    claims = []
    for form, printed in _FORMS.items() if faults["probe_errors"] else [("", True)]:
        said = leung.bit_error(_NEURONS, pairs, printed=printed, **faults)
        claims.append(
            Claim(
                figure,
                f"Lemmas {lemma} and {lemma + 1}{form}: a bit is wrong with chance "
                f"{said:.1e} at {pairs} pairs",
                f"within a factor of {_CLOSE}",
                f"{rate:.1e}",
                said / _CLOSE <= rate <= said * _CLOSE,
            )
        )
    return claims
