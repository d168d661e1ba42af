"""The latest results of small tasks, so that a grid of formats finds what they share only once."""

from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

Result = TypeVar("Result")

# Nothing is kept of a matrix with more weights than this.
SMALL = 1 << 17
_KEPT = 64


class Memo(Generic[Result]):
    """A key must say all that its result depends on. Results are shared, and never changed."""

    def __init__(self) -> None:
        self._results: dict[Hashable, Result] = {}

    def get(self, key: Hashable, weights: int, find: Callable[[], Result]) -> Result:
        if (result := self._results.get(key)) is None:
            result = find()
            if weights <= SMALL:
                self._results[key] = result
                for oldest in list(self._results)[:-_KEPT]:
                    self._results.pop(oldest, None)
        return result

    def clear(self) -> None:
        self._results.clear()
