"""The kinds of fault, each described once, and their settings (docs/arithmetic.md)."""

import enum
import hashlib
import math
import re
import struct
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Literal, Self

from assocore.base.arguments import listed
from assocore.base.errors import AssocoreError, check_choice, check_range
from assocore.spec.draws import LEVEL_BITS, Levels
from assocore.spec.limits import check_seed

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

# The smallest rate that a level represents to within 1%.
MIN_RATE = 2e-7
# Noise gains count in sixteenths.
GAIN_SHIFT = 4
UNIT_GAIN = 1 << GAIN_SHIFT
GAIN_BITS = 7


class Store(enum.IntEnum):
    """Where a site is. ``THRESHOLDS`` and ``NEURONS`` have a row a layer and a column a neuron.

    In a best-match memory, ``THRESHOLDS`` and ``ANSWERS`` have a column a slot.
    """

    WEIGHTS = 0
    THRESHOLDS = 1
    NEURONS = 2
    EXPONENTS = 3
    ANSWERS = 7

    def __str__(self) -> str:
        return self.name.lower()

    @property
    def number(self) -> int:
        """What registers call it. No core has both exponents and answers, so they share one."""
        return self.value % 4

    @property
    def holds_codes(self) -> bool:
        """Whether its fields are codes of a format, in square tiles."""
        return self in _MATRICES


LAYER_ROW = {"y": 0, "x": 1}
HIDDEN_ROW = 2

_MATRICES = (Store.WEIGHTS, Store.EXPONENTS)
_STORES_HIT = {
    "bit": (*_MATRICES, Store.THRESHOLDS, Store.ANSWERS),
    "weight": _MATRICES,
    "neuron": (Store.NEURONS,),
}


@dataclass(frozen=True)
class FaultKind:
    """``name`` is its field of ``Faults``, and ``unit`` says what that number means.

    One fault ``hits`` a stored bit, which protection covers, a decoded weight or a neuron. The rate
    is at most ``largest``, and does most harm at ``worst``. ``site_value`` says what the value of
    an explicit site is, if it has one.

    >>> FAULT_KINDS["open"].unit, BIT_KINDS
    ('share of weights', ('flip', 'stuck0', 'stuck1'))
    """

    name: str
    hits: Literal["bit", "weight", "neuron"]
    unit: str
    largest: float = 1
    worst: float = 1
    site_value: Literal["bit", "gain"] | None = None


# The registers number the kinds in this order. Past one half, flips invert the weights and no
# longer scramble them.
FAULT_KINDS = {
    kind.name: kind
    for kind in (
        FaultKind("flip", "bit", "rate per stored bit", worst=0.5, site_value="bit"),
        FaultKind("stuck0", "bit", "rate per stored bit", worst=0.5, site_value="bit"),
        FaultKind("stuck1", "bit", "rate per stored bit", worst=0.5, site_value="bit"),
        FaultKind("open", "weight", "share of weights"),
        FaultKind("noise", "weight", "variance", largest=4.0, worst=4.0, site_value="gain"),
        FaultKind("dead", "neuron", "share of neurons"),
    )
}
BIT_KINDS = tuple(name for name, kind in FAULT_KINDS.items() if kind.hits == "bit")


def fault_named(name: str) -> FaultKind:
    check_choice("a fault", name, FAULT_KINDS)
    return FAULT_KINDS[name]


def fault_kinds_named(names: str | Iterable[str]) -> tuple[str, ...]:
    """Some kinds, in the table's order. A text has commas between them, or is ``"all"``.

    >>> fault_kinds_named("noise, open")
    ('open', 'noise')
    """
    if isinstance(names, str):
        names = FAULT_KINDS if names == "all" else names.replace(",", " ").split()
    chosen = {fault_named(name).name for name in listed(names)}
    if not chosen:
        raise AssocoreError(f"name at least one kind of fault, from {', '.join(FAULT_KINDS)}")
    return tuple(name for name in FAULT_KINDS if name in chosen)


@dataclass(frozen=True)
class Site:
    """One explicit fault. ``value`` is the bit of a bit fault, or a noise gain in sixteenths."""

    kind: str
    store: Store
    row: int
    column: int
    value: int = 0

    def __post_init__(self) -> None:
        check_choice("a site's kind", self.kind, FAULT_KINDS)
        kind = FAULT_KINDS[self.kind]
        if self.store not in _STORES_HIT[kind.hits]:
            raise AssocoreError(f"{self.store} cannot have a fault of kind {self.kind}")
        if kind.site_value == "gain":
            top = 1 << (GAIN_BITS - 1)
            check_range("a gain in sixteenths", self.value, -top, top - 1)
        elif self.value and not kind.site_value:
            raise AssocoreError(f"a site of kind {self.kind} takes no value")

    def __str__(self) -> str:
        return f"{self.kind},{self.store},{self.row},{self.column},{self.value}"


@dataclass(frozen=True)
class Faults:
    """Rates of random faults, the seed of their map, and explicit sites. ``noise`` is a variance.

    Those act on the read path. ``upsets`` are bits inverted in the RAM itself, and need no fault
    logic: by store, distinct numbers ``tile * word_bits + bit``, as ``layout.Tiling`` counts them.

    >>> Faults.parse(["open=0.1", "flip=1e-4"], seed=3).options()
    ['flip=0.0001', 'open=0.1']
    """

    flip: float = 0.0
    stuck0: float = 0.0
    stuck1: float = 0.0
    open: float = 0.0
    noise: float = 0.0
    dead: float = 0.0
    sites: tuple[Site, ...] = ()
    seed: int = 0
    upsets: Mapping[Store, "ArrayLike"] = field(default_factory=dict, compare=False)

    def __post_init__(self) -> None:
        check_seed(self.seed)
        for kind in FAULT_KINDS:
            rate = getattr(self, kind)
            check_range(f"the fault {kind}", rate, 0, FAULT_KINDS[kind].largest)
            if 0 < rate < MIN_RATE:
                raise AssocoreError(
                    f"{kind}={rate} is too small to represent; the smallest rate is {MIN_RATE}"
                )

    @classmethod
    def parse(cls, options: str | Iterable[str], seed: int = 0) -> Self:
        """From ``KIND=VALUE`` texts, as ``--fault`` takes them. ``sites=FILE`` reads a list.

        One text may hold several, with spaces between them, or be ``"none"``.
        """
        if isinstance(options, str):
            options = [] if options == "none" else re.split(r"\s+(?=\w+=)", options.strip())
        texts, sites = split_options(options)
        rates: dict[str, Any] = {}
        for kind, value in texts.items():
            try:
                rates[kind] = float(value)
            except ValueError:
                raise AssocoreError(f"the fault {kind} takes a number, not {value!r}") from None
        return cls(**rates, sites=sites, seed=seed)

    @property
    def rates(self) -> dict[str, float]:
        """Those that are not 0, by kind."""
        return {kind: rate for kind in FAULT_KINDS if (rate := getattr(self, kind))}

    @property
    def kinds(self) -> set[str]:
        """Those that have a rate or a site."""
        return {*self.rates, *(site.kind for site in self.sites)}

    def with_rates(self, rates: Mapping[str, float]) -> Self:
        """These faults with other rates of some kinds."""
        changes: dict[str, Any] = {fault_named(kind).name: rate for kind, rate in rates.items()}
        return replace(self, **changes)

    def hit(self, what: str) -> bool:
        """Whether any rate or site is of a kind that ``FaultKind.hits`` this."""
        return any(FAULT_KINDS[kind].hits == what for kind in self.kinds)

    def only(self, kinds: Collection[str]) -> Self:
        """These faults without the rates and sites of other kinds."""
        sites = tuple(site for site in self.sites if site.kind in kinds)
        others = {kind: 0.0 for kind in FAULT_KINDS if kind not in kinds}
        return replace(self.with_rates(others), sites=sites)

    def options(self) -> list[str]:
        """The rates as ``parse`` reads them."""
        return [f"{kind}={rate}" for kind, rate in self.rates.items()]

    def __bool__(self) -> bool:
        """Whether there are faults on the read path."""
        return bool(self.rates or self.sites)

    @property
    def noisy(self) -> bool:
        """Whether sums count in sixteenths of the format's unit."""
        return self.noise > 0 or any(site.kind == "noise" for site in self.sites)

    @property
    def levels(self) -> Levels:
        keys = struct.unpack_from("<2I", hashlib.sha256(struct.pack("<Q", self.seed)).digest())
        stuck = _either(self.stuck1, self.stuck0)
        squared = self.noise * UNIT_GAIN**2
        spread = math.isqrt(int(squared))
        wide = (squared - spread**2) / (2 * spread + 1)
        shares = {
            "stuck1": self.stuck1,
            "stuck0": stuck,
            "flip": _either(stuck, self.flip),
            "open": self.open,
            "wide": _either(self.open, wide),
            "dead": self.dead,
        }
        levels = {name: round(share * (1 << LEVEL_BITS)) for name, share in shares.items()}
        return Levels(site_key=keys[0], draw_key=keys[1], spread=spread, **levels)


NO_FAULTS = Faults()
FaultsLike = Faults | str | Iterable[str] | None


def as_faults(faults: FaultsLike, seed: int = 0) -> Faults:
    """The faults that an argument gives. ``seed`` is for texts, since an object has its own.

    >>> as_faults("flip=1e-3 open=0.1") == as_faults(["flip=1e-3", "open=0.1"])
    True
    """
    if isinstance(faults, Faults):
        return faults
    if isinstance(faults, Iterable | None) and not isinstance(faults, Mapping):
        texts = faults if isinstance(faults, str) else [*(faults or ())]
        if all(isinstance(text, str) for text in texts):
            return Faults.parse(texts or (), seed)
    raise AssocoreError(f'faults are a Faults or a text such as "flip=1e-3", not {faults!r}')


def _either(first: float, second: float) -> float:
    return first + (1 - first) * second


def split_options(
    options: Iterable[str], *, lists: bool = False
) -> tuple[dict[str, str], tuple[Site, ...]]:
    """The text of each kind's value in ``KIND=VALUE`` options, and the sites of ``sites=FILE``.

    ``lists`` says that the caller takes several rates in one value, which a message then suggests.

    >>> split_options(["open=0.1,0.2", "flip=1e-4"], lists=True)
    ({'open': '0.1,0.2', 'flip': '1e-4'}, ())
    """
    texts: dict[str, str] = {}
    sites: list[Site] = []
    for option in options:
        kind, _, value = option.partition("=")
        check_choice("a fault", kind, (*FAULT_KINDS, "sites"))
        if not value:
            raise AssocoreError(f"the fault {kind} needs a value: {kind}=VALUE")
        if kind == "sites":
            # The readers import NumPy, which a command's help does without.
            from assocore.spec.sites_file import read_sites

            sites += read_sites(value)
        elif kind in texts:
            remedy = f"; list its rates: {kind}=A,B" if lists else ""
            raise AssocoreError(f"the fault {kind} is given twice{remedy}")
        else:
            texts[kind] = value
    return texts, tuple(sites)


def site_files(options: Iterable[str]) -> list[str]:
    """The files that the options name, and that a command must therefore not write over."""
    return [text.removeprefix("sites=") for text in options if text.startswith("sites=")]
