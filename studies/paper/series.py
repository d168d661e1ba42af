"""One curve of a figure of Leung, Sum and Ho: success against the number of pairs."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from assocore.golden.theory import leung
from assocore.quant import Format
from assocore.studies.report.plots import Curve
from assocore.studies.sweep.grid import EXACT
from assocore.studies.sweep.measure import SweepRow

HIGH = 0.9


@dataclass(frozen=True)
class Series:
    """Rows that differ in their pairs alone, which rise."""

    rows: list[SweepRow]

    @property
    def first(self) -> SweepRow:
        return self.rows[0]

    @property
    def fault(self) -> str:
        return (
            " ".join(f"{k} {rate:g}" for k, rate in self.first.fault.rates.items()) or "no faults"
        )

    @property
    def faults(self) -> dict[str, float]:
        """Noise and open weights as the paper's formulas take them, with rounding as noise."""
        rates = self.first.fault.faults
        noise = rates.noise
        if self.first.format != EXACT:
            noise += leung.rounding_noise(Format.parse(self.first.format).mantissa_bits)
        return {"noise": noise, "open": rates.open}

    def formula(self) -> float:
        """The capacity as the paper prints it."""
        row = self.first
        return leung.capacity(
            row.n, row.p, probe_errors=row.probe_errors, printed=True, **self.faults
        )

    @property
    def capacity(self) -> float:
        """The pairs at which success first falls to ``HIGH``; NaN if that is outside the rows."""
        for good, bad in pairwise(self.rows):
            if good.success >= HIGH > bad.success:
                # Failures grow about exponentially here, so interpolate their logarithm.
                logs = [math.log(max(1 - row.success, 1 / row.trials)) for row in (good, bad)]
                return float(np.interp(math.log(1 - HIGH), logs, (good.pairs, bad.pairs)))
        return math.nan

    def success(self, pairs: float) -> float:
        """Interpolated between the rows; NaN outside them."""
        x, y = zip(*((row.pairs, row.success) for row in self.rows), strict=True)
        return float(np.interp(pairs, x, y, math.nan, math.nan))

    def curve(self, label: str) -> Curve:
        columns = "pairs", "success", "ci_low", "ci_high", "predicted"
        return Curve.of(label, list(map(vars, self.rows)), *columns)


def split(rows: Iterable[SweepRow]) -> list[Series]:
    groups: dict[object, list[SweepRow]] = {}
    for row in rows:
        groups.setdefault((row.n, row.format, row.fault, row.probe_errors), []).append(row)
    return [Series(group) for group in groups.values()]
