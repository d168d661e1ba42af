"""The one search for a threshold: the last number of pairs, units or faults that still passes."""

from collections.abc import Callable, Sequence
from typing import TypeVar

Item = TypeVar("Item")


def midpoint(good: int, bad: int, resolution: float = 0) -> int | None:
    """What to try between two numbers, unless they are within ``resolution`` times the good one."""
    return (good + bad) // 2 if abs(bad - good) > max(resolution * good, 1) else None


def bisect(passes: Callable[[int], bool], good: int, bad: int, resolution: float = 0) -> int:
    """The passing number nearest to ``bad``, which may lie on either side. Neither end is tried.

    >>> bisect(lambda n: n * n <= 50, 0, 100), bisect(lambda n: n * n > 50, 100, 0)
    (7, 8)
    """
    while (middle := midpoint(good, bad, resolution)) is not None:
        good, bad = (middle, bad) if passes(middle) else (good, middle)
    return good


def first_passing(items: Sequence[Item], passes: Callable[[Item], bool]) -> Item | None:
    """Of items that get ever easier to pass, the first that does."""
    at = bisect(lambda at: passes(items[at]), len(items), -1)
    return items[at] if at < len(items) else None


def crossing(good: tuple[float, float], bad: tuple[float, float], target: float) -> float:
    """Where the line through two points, each a number and its success, meets the target."""
    return good[0] + (good[1] - target) / (good[1] - bad[1]) * (bad[0] - good[0])
