"""Success rates with 95% intervals, where trials come in sets that share their luck."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from scipy.special import betaincinv, ndtri, stdtrit

_TAIL = 0.025


@dataclass(frozen=True)
class Tally:
    """``sets`` independent sets of ``trials`` each: the sum of their successes, and of its squares.

    All are integers, so tallies add to the same whole in any order.

    >>> tally = Tally.of([9, 10], trials=10) + Tally.of([6, 9], trials=10)
    >>> tally.success, [round(end, 2) for end in tally.interval]
    (0.85, [0.39, 1.0])
    """

    trials: int
    sets: int = 0
    successes: int = 0
    squares: int = 0

    @classmethod
    def of(cls, counts: Iterable[int], trials: int) -> "Tally":
        """From each set's count of successes."""
        whole = [int(count) for count in counts]
        return cls(trials, len(whole), sum(whole), sum(count * count for count in whole))

    def __add__(self, other: "Tally") -> "Tally":
        if other.trials != self.trials:
            raise ValueError("sets of different sizes cannot be tallied together")
        return Tally(
            self.trials,
            self.sets + other.sets,
            self.successes + other.successes,
            self.squares + other.squares,
        )

    @property
    def success(self) -> float:
        return self.successes / (self.sets * self.trials)

    @property
    def interval(self) -> tuple[float, float]:
        """Clopper and Pearson's interval, at the sample size that the spread of the sets is worth.

        This is Korn and Graubard's method for clustered samples. Where nothing varied, there is no
        spread to go by, and each set counts as a single trial.
        """
        rate, size = self.success, float(self.sets)
        if self.sets > 1 and 0 < rate < 1:
            spread = (self.sets * self.squares - self.successes**2) / (self.sets - 1)
            variance = spread / (self.sets * self.trials) ** 2
            worth = rate * (1 - rate) / variance if variance else math.inf
            size = min(worth, self.sets * self.trials)
            size *= float(ndtri(_TAIL) / stdtrit(self.sets - 1, _TAIL)) ** 2
            # Whatever the sets' law, they say no less than one trial each.
            size = max(size, self.sets)
        good, bad = size * rate, size * (1 - rate)
        low = float(betaincinv(good, bad + 1, _TAIL)) if good else 0.0
        high = float(betaincinv(good + 1, bad, 1 - _TAIL)) if bad else 1.0
        return low, high
