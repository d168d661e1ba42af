"""Success rates with 95% intervals, where trials come in sets that share their luck."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field

from scipy.special import betaincinv, ndtri, stdtrit

_TAIL = 0.025


@dataclass(frozen=True)
class Rate:
    """``sets`` independent sets of ``trials`` each: the sum of their successes, and of its squares.

    All are integers, so rates add to the same whole in any order. An ``exact`` rate has nothing
    random in it, and so no spread.

    >>> rate = Rate.of([9, 10], trials=10) + Rate.of([6, 9], trials=10)
    >>> rate.success, [round(end, 2) for end in rate.interval]
    (0.85, [0.39, 1.0])
    """

    trials: int
    sets: int = 0
    successes: int = 0
    squares: int = 0
    exact: bool = field(default=False, kw_only=True)

    @staticmethod
    def of(counts: Iterable[int], trials: int = 1, exact: bool = False) -> "Rate":
        """From each set's count of successes. Trials that share no luck are a set each."""
        whole = [int(count) for count in counts]
        squares = sum(count * count for count in whole)
        return Rate(trials, len(whole), sum(whole), squares, exact=exact)

    def __add__(self, other: "Rate") -> "Rate":
        if other.trials != self.trials:
            raise ValueError("sets of different sizes cannot be added")
        sums = self.sets + other.sets, self.successes + other.successes
        return Rate(self.trials, *sums, self.squares + other.squares)

    def __str__(self) -> str:
        if self.exact:
            return f"{self.success:.3f}, counted over all {self.probes:,} patterns"
        interval = f"95% interval {self.low:.3f} to {self.high:.3f}"
        return f"{self.success:.3f} of {self.probes:,} fresh probes ({interval})"

    def columns(self) -> dict[str, float]:
        """Its cells in a table."""
        return dict(
            zip(("success", "ci_low", "ci_high"), (self.success, *self.interval), strict=True)
        )

    @property
    def probes(self) -> int:
        return self.sets * self.trials

    @property
    def success(self) -> float:
        return self.successes / self.probes

    @property
    def low(self) -> float:
        return self.interval[0]

    @property
    def high(self) -> float:
        return self.interval[1]

    @property
    def interval(self) -> tuple[float, float]:
        """Clopper and Pearson's interval, at the sample size that the spread of the sets is worth.

        This is Korn and Graubard's method for clustered samples. Where nothing varied, there is no
        spread to go by, and each set counts as a single trial.
        """
        rate, size = self.success, float(self.sets)
        if self.exact:
            return rate, rate
        if self.sets > 1 and 0 < rate < 1:
            spread = (self.sets * self.squares - self.successes**2) / (self.sets - 1)
            variance = spread / self.probes**2
            worth = rate * (1 - rate) / variance if variance else math.inf
            size = min(worth, self.probes)
            size *= float(ndtri(_TAIL) / stdtrit(self.sets - 1, _TAIL)) ** 2
            # Whatever the sets' law, they say no less than one trial each.
            size = max(size, self.sets)
        good, bad = size * rate, size * (1 - rate)
        low = float(betaincinv(good, bad + 1, _TAIL)) if good else 0.0
        high = float(betaincinv(good + 1, bad, 1 - _TAIL)) if bad else 1.0
        return low, high
