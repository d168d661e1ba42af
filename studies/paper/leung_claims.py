"""What Leung, Sum and Ho say of each figure, against its curves."""

from collections.abc import Iterable, Sequence

from assocore.golden.theory import leung
from assocore.studies.paper.claims import Claim
from assocore.studies.paper.series import HIGH, Series

_NEAR = 0.9
_PAST, _COLLAPSED = 1.5, 0.5
_CLOSE = 0.05


def capacities(
    figure: str, equation: int, curves: Sequence[Series], memory: str, cases: str
) -> list[Claim]:
    """Success is high up to the formula's capacity, and falls sharply past it."""
    stated = [curve.formula() for curve in curves]
    at, past = (
        [curve.success(int(pairs * times)) for curve, pairs in zip(curves, stated, strict=True)]
        for times in (1, _PAST)
    )
    found = [curve.capacity for curve in curves]
    return [
        Claim(
            figure,
            f"{memory} holds {each(stated, '.1f')} pairs with {cases} (eq. {equation})",
            f"the capacity at {HIGH:.0%} success is at least {_NEAR} of that",
            f"{each(found, '.1f')} pairs; success {each(at, '.3f')} "
            f"at {each(map(int, stated), 'd')}",
            all(ours >= _NEAR * theirs for ours, theirs in zip(found, stated, strict=True)),
        ),
        Claim(
            figure,
            "Success falls sharply past those capacities",
            f"below {_COLLAPSED} at {_PAST} times as many pairs",
            each(past, ".2f"),
            all(success < _COLLAPSED for success in past),
        ),
    ]


def scaling(figure: str, law: str, base: Series, curves: Sequence[Series]) -> Claim:
    """Against ``base``, capacity shrinks as the formula does."""
    said = [curve.formula() / base.formula() for curve in curves]
    found = [curve.capacity / base.capacity for curve in curves]
    return Claim(
        figure,
        f"{law}: {each(said, '.2f')}",
        f"the ratio of the capacities at {HIGH:.0%} success is within {_CLOSE:.0%} of that",
        each(found, ".2f"),
        all(abs(ours / theirs - 1) <= _CLOSE for ours, theirs in zip(found, said, strict=True)),
    )


def bound(figure: str, name: str, curves: Sequence[Series], printed: bool = True) -> Claim:
    """A union bound lies under every point."""
    below = []
    for curve in curves:
        for row in curve.rows:
            n, p, pairs, errors = row.n, row.p, row.pairs, row.probe_errors
            least = (
                leung.recall_bound(n, p, pairs, errors, printed=printed, **curve.faults)
                if errors
                else leung.fixed_point_bound(n, p, pairs, **curve.faults)
            )
            # A bound is nearly tight at few pairs, where one interval in 40 misses it by chance.
            below.append(least - row.success > 2 * (row.ci_high - row.success))
    return Claim(
        figure,
        f"{name} is a lower bound on success",
        "no point lies below it by twice the reach of its interval",
        f"{sum(below)} of {len(below)} points do",
        not any(below),
    )


def rounding(figure: str, exact: Sequence[Series], rounded: Sequence[Series]) -> Claim:
    most = 1 - rounded[0].formula() / exact[0].formula()
    losses = [1 - a.capacity / b.capacity for a, b in zip(rounded, exact, strict=True)]
    return Claim(
        figure,
        f"One mantissa bit costs at most {most:.1%} of the capacity (eq. 33)",
        f"the capacity at {HIGH:.0%} success falls by no more, "
        f"at n = {each((curve.first.n for curve in exact), 'd')}",
        each(losses, ".1%"),
        all(loss <= most for loss in losses),
    )


def each(values: Iterable[float], style: str) -> str:
    return " / ".join(format(value, style) for value in values)
