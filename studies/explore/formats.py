"""The designs of a kind that has one matrix: its formats, protections and thresholds."""

from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import product

from assocore.base.errors import AssocoreError
from assocore.learning.rounding import real_values
from assocore.quant import Format
from assocore.studies.explore.design import DesignPoint, FormatFamily
from assocore.studies.explore.need import format_grid
from assocore.studies.explore.search import DesignSearch

_BLOCKS = "e1m0s3", "e1m1s3", "e1m2s3", "e1m3s3", "e2m1s3", "e2m3s3"
# Every run shows these. Any other format is tried if it could be a cheaper answer.
SHOWN = (Format.parse("binary"), *format_grid(5, 5), *map(Format.parse, _BLOCKS))


class FormatRange:
    """Every format, or those that the user names, with every protection and thresholds or none."""

    # Whether all that is cheaper than an answer gets tried.
    exhaustive = True

    def __init__(self, search: DesignSearch) -> None:
        # Where the keys are the patterns themselves, more bits hold nothing more.
        workload = search.evaluator.workload
        signs = workload.memory.keys and not (workload.is_trained or workload.matrix)
        self.search, self._shown = search, search.space.formats or (SHOWN[:1] if signs else SHOWN)
        self._formats = search.space.formats or _every_format()

    def leaders(self) -> list[DesignPoint]:
        """The cheapest design of each family to meet the need, the best first."""
        self.search.look([self._designs(fmt)[0] for fmt in self._shown], "Trying each format")
        groups = [
            [
                each
                for fmt in self._formats
                if FormatFamily.of(fmt) is family
                for each in self._designs(fmt)
            ]
            for family in FormatFamily
        ]
        shown = set(self._shown)
        return self.search.cheapest(groups, lambda design: design.format not in shown)

    def beside(self, focus: DesignPoint) -> list[DesignPoint]:
        """The answer's settings in each format that has no design yet that recalls well enough."""
        search = self.search
        good = {each.format for each, score in search.scores.items() if score.low >= search.target}
        tried = dict.fromkeys(each.format for each in search.scores)
        return [replace(focus, format=fmt) for fmt in tried if fmt not in good]

    def _designs(self, fmt: Format) -> list[DesignPoint]:
        protections = self.search.space.protections_for(self.search.evaluator.need)
        return [DesignPoint(fmt, *each) for each in product(protections, self._thresholds)]

    @cached_property
    def _thresholds(self) -> list[bool]:
        workload = self.search.evaluator.workload
        if workload.matrix is not None:
            return [real_values(workload.matrix)[1] is not None]
        # Random patterns are balanced, and have no use for them.
        return [False, True] if workload.learns_thresholds and not workload.is_random else [False]


def _every_format() -> tuple[Format, ...]:
    formats = [Format.parse("binary")]
    for element, shift_bits in product(format_grid(5, 10), range(5)):
        # Some are too wide for exact sums.
        with suppress(AssocoreError):
            formats.append(replace(element, shift_bits=shift_bits))
    return tuple(formats)
