"""Which numbered sets or maps of a point are still to be measured."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from operator import attrgetter


class Gaps:
    """The numbers of ``wanted`` that no piece has counted yet, as rising ``spans``.

    A piece keeps only the sums over its span of numbers, so it counts whole or not at all.

    >>> gaps = Gaps(range(100))
    >>> [gaps.fill(span) for span in (range(30, 60), range(50, 70), range(90, 120))]
    [True, False, False]
    >>> gaps.spans
    [range(0, 30), range(60, 100)]
    """

    def __init__(self, wanted: range) -> None:
        self.spans = [wanted]

    def fill(self, span: range) -> bool:
        """Count the span, if all of its numbers are missing."""
        at = bisect_right(self.spans, span.start, key=attrgetter("start")) - 1
        if at < 0 or span.stop > (gap := self.spans[at]).stop:
            return False
        rest = range(gap.start, span.start), range(span.stop, gap.stop)
        self.spans[at : at + 1] = filter(None, rest)
        return True


def cut(spans: Iterable[range], step: int) -> Iterator[range]:
    """The spans in pieces of at most ``step`` numbers."""
    return (span[first : first + step] for span in spans for first in range(0, len(span), step))
