"""Axes as users write them: lists, ranges, and rates of faults."""

import math
from collections.abc import Iterable, Mapping
from decimal import Decimal, InvalidOperation
from itertools import product
from typing import Any, Self

from assocore.base.errors import AssocoreError
from assocore.quant.scale import Scale
from assocore.spec.faults import (
    Faults,
    Site,
    as_faults,
    split_options,
)

MAX_POINTS = 10_000
# A library is held as float32, so this is a gigabyte.
MAX_LIBRARY_BITS = 1 << 28
NO_FAULT = "none"


class FaultSetting(str):
    """An item of an axis of faults: the text that names it in tables and keys, with its ``faults``.

    ``rates`` has each kind that it names, even at a rate of 0.

    >>> setting = FaultSetting.of("noise=0 open=1e-1")
    >>> setting, setting.rates, setting.faults == Faults(open=0.1)
    ('noise=0 open=1e-1', {'noise': 0.0, 'open': 0.1}, True)
    """

    rates: dict[str, Any]
    faults: Faults

    @classmethod
    def spelt(cls, rates: Mapping[str, str | float], text: str = "") -> Self:
        setting = cls(
            text or " ".join(f"{kind}={rate}" for kind, rate in rates.items()) or NO_FAULT
        )
        setting.rates = {kind: float(rate) for kind, rate in rates.items()}
        setting.faults = Faults(**setting.rates)
        return setting

    @classmethod
    def of(cls, item: str | Faults) -> Self:
        if isinstance(item, cls):
            return item
        if (faults := as_faults(item)).sites or faults.upsets:
            raise AssocoreError("an axis of faults has rates only; give explicit sites as `sites`")
        if isinstance(item, str):
            named = [] if item == NO_FAULT else split_options(item.split())[0]
            return cls.spelt({kind: getattr(faults, kind) for kind in named}, item)
        return cls.spelt(faults.rates)


def words(text: str, name: str) -> tuple[str, ...]:
    """The distinct items of a comma list."""
    items = [item.strip() for item in text.split(",")]
    if not all(items):
        raise AssocoreError(f"{name}: {text!r} has an empty item")
    return tuple(dict.fromkeys(items))


def numerals(text: str, name: str) -> tuple[str, ...]:
    """Each number of a comma list, with every FIRST:LAST:STEP written out. LAST is included.

    >>> numerals("1e-4,0.1:0.3:0.1", "flip")
    ('1e-4', '0.1', '0.2', '0.3')
    """
    found: dict[Decimal, str] = {}
    for item in words(text, name):
        ends = [_number(part, name) for part in item.split(":")]
        if len(ends) == 1:
            found.setdefault(ends[0], item)
            continue
        first, last, step, *extra = *ends, *[Decimal(1)] * (len(ends) == 2)
        if extra or step <= 0 or last < first:
            raise AssocoreError(f"{name}: write a rising range as FIRST:LAST:STEP, not {item!r}")
        if last - first >= step * (MAX_POINTS - len(found)):
            raise AssocoreError(f"{name}: {item} has more than {MAX_POINTS:,} values, the limit")
        for count in range(int((last - first) / step) + 1):
            found.setdefault(value := first + count * step, f"{value.normalize():f}")
    return tuple(found.values())


def reals(text: str, name: str) -> tuple[float, ...]:
    return tuple(map(float, numerals(text, name)))


def integers(text: str, name: str) -> tuple[int, ...]:
    """``numerals`` that must be whole.

    >>> integers("20:30:5,41", "--pairs")
    (20, 25, 30, 41)
    """
    values = reals(text, name)
    for value in values:
        if not value.is_integer():
            raise AssocoreError(f"{name} takes whole numbers, not {value}")
    return tuple(map(int, values))


def scales(text: str) -> tuple[Scale, ...]:
    """``numerals``, and ``auto``."""
    found: list[Scale] = []
    for item in words(text, "--scale"):
        found += ["auto"] if item == "auto" else reals(item, "--scale, besides auto,")
    return tuple(found)


def fault_axis(options: Iterable[str]) -> tuple[tuple[FaultSetting, ...], tuple[Site, ...]]:
    """Every combination of the rates in ``KIND=a,b,c`` texts, and the sites of ``sites=FILE``.

    >>> fault_axis(["noise=0,0.2", "open=0.1"])[0]
    ('noise=0 open=0.1', 'noise=0.2 open=0.1')
    """
    texts, sites = split_options(options, lists=True)
    axes = [
        [(kind, rate) for rate in numerals(values, f"the fault {kind}")]
        for kind, values in texts.items()
    ]
    if math.prod(map(len, axes)) > MAX_POINTS:
        raise AssocoreError(f"the faults make more than {MAX_POINTS:,} points, the limit")
    return tuple(FaultSetting.spelt(dict(rates)) for rates in product(*axes)), sites


def _number(text: str, name: str) -> Decimal:
    try:
        value = Decimal(text)
    except InvalidOperation:
        value = Decimal("nan")
    if not value.is_finite() or abs(value.adjusted()) > 300:
        raise AssocoreError(f"{name} takes numbers, not {text!r}")
    return value
