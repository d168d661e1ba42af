"""Fault settings, and the integers that define their random maps (docs/faults.md)."""

import enum
import hashlib
import math
import struct
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from numpy.typing import ArrayLike

from assocore.base.errors import AssocoreError, check_choice, check_range
from assocore.base.files import StrPath
from assocore.readers.source import Text, read_source
from assocore.readers.table import Table
from assocore.spec.limits import MAX_SITES, check_seed

KINDS = ("flip", "stuck0", "stuck1", "open", "noise", "dead")
BIT_KINDS = KINDS[:3]

# A site is faulty when its draw is below a level. Its top bits are its own, and it shares the rest
# with its tile, which shortens every comparator.
OWN_BITS, SHARED_BITS = 20, 8
LEVEL_BITS = OWN_BITS + SHARED_BITS
TILE_ROUNDS = 10
WORD_ROUNDS = 6
# A tile's draws form a grid this wide, with a hashed word for each column and for each row.
GRID = 16
# A prime, so that no two columns and two rows of the grid line up under their rotations.
RING_BITS = 31
# The smallest rate that a level represents to within 1%.
MIN_RATE = 2e-7
MAX_NOISE = 4.0
# Noise gains count in sixteenths.
GAIN_SHIFT = 4
UNIT_GAIN = 1 << GAIN_SHIFT
GAIN_BITS = 7


class Store(enum.IntEnum):
    """Where a site is. ``THRESHOLDS`` and ``NEURONS`` have a row a layer and a column a neuron."""

    WEIGHTS = 0
    THRESHOLDS = 1
    NEURONS = 2
    EXPONENTS = 3

    def __str__(self) -> str:
        return self.name.lower()


LAYER_ROW = {"y": 0, "x": 1}
HIDDEN_ROW = 2


def word_constant(store: Store, word: int) -> int:
    """What sets one tile's hashed words apart."""
    return 0x9E3779B9 * (1 + 128 * store + word) % (1 << 32)


def bit_draw(sites: int, site: int, bit: int) -> int:
    """The number of a bit's draw in a tile of ``sites``. Draw s is for the weight at site s."""
    return GRID + bit * sites + site


def draw_recipe(number: int) -> tuple[int, int, int]:
    """The two words whose XOR makes a draw, and how far the second is rotated."""
    row, column = divmod(number, GRID)
    return column, GRID + row, row * column % RING_BITS


@dataclass(frozen=True)
class Site:
    """One explicit fault. ``value`` is the bit of a bit fault, or a noise gain in sixteenths."""

    kind: str
    store: Store
    row: int
    column: int
    value: int = 0

    def __post_init__(self) -> None:
        check_choice("a site's kind", self.kind, KINDS)
        if (self.kind == "dead") != (self.store == Store.NEURONS) or (
            self.store == Store.THRESHOLDS and self.kind not in BIT_KINDS
        ):
            raise AssocoreError(f"{self.store} cannot have a fault of kind {self.kind}")
        if self.kind == "noise":
            top = 1 << (GAIN_BITS - 1)
            check_range("a gain in sixteenths", self.value, -top, top - 1)
        elif self.kind not in BIT_KINDS and self.value:
            raise AssocoreError(f"a site of kind {self.kind} takes no value")

    def __str__(self) -> str:
        return f"{self.kind},{self.store},{self.row},{self.column},{self.value}"


@dataclass(frozen=True)
class Levels:
    """The integers behind the rates, as the golden model uses them and the registers hold them.

    One draw decides all three faults of a bit, and another both faults of a weight, so the levels
    are cumulative: stuck1 <= stuck0 <= flip, and open <= wide. A weight's gain is 16 +/- ``spread``
    or, below ``wide``, one further out.
    """

    site_key: int
    draw_key: int
    stuck1: int
    stuck0: int
    flip: int
    open: int
    wide: int
    dead: int
    spread: int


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
    upsets: Mapping[Store, ArrayLike] = field(default_factory=dict, compare=False)

    def __post_init__(self) -> None:
        check_seed(self.seed)
        for kind in KINDS:
            rate = getattr(self, kind)
            check_range(f"the fault {kind}", rate, 0, MAX_NOISE if kind == "noise" else 1)
            if 0 < rate < MIN_RATE:
                raise AssocoreError(
                    f"{kind}={rate} is too small to represent; the smallest rate is {MIN_RATE}"
                )

    @classmethod
    def parse(cls, options: Iterable[str], seed: int = 0) -> Self:
        """From ``KIND=VALUE`` texts, as ``--fault`` takes them. ``sites=FILE`` reads a list."""
        texts, sites = split_options(options)
        rates: dict[str, Any] = {}
        for kind, value in texts.items():
            try:
                rates[kind] = float(value)
            except ValueError:
                raise AssocoreError(f"the fault {kind} takes a number, not {value!r}") from None
        return cls(**rates, sites=sites, seed=seed)

    def options(self) -> list[str]:
        """The rates as ``parse`` reads them."""
        return [f"{kind}={getattr(self, kind)}" for kind in KINDS if getattr(self, kind)]

    def __bool__(self) -> bool:
        """Whether there are faults on the read path."""
        return bool(self.options() or self.sites)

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
        check_choice("a fault", kind, (*KINDS, "sites"))
        if not value:
            raise AssocoreError(f"the fault {kind} needs a value: {kind}=VALUE")
        if kind == "sites":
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


SITE_COLUMNS = ("kind", "store", "row", "column", "value")


def read_sites(path: StrPath) -> list[Site]:
    """Sites from a table with the columns ``SITE_COLUMNS``, in that order or a header's."""
    if not isinstance(source := read_source(path), Text):
        raise AssocoreError(f"{path} must be a table with the columns {','.join(SITE_COLUMNS)}")
    table = Table(source, MAX_SITES, f"{MAX_SITES:,} sites", words={*KINDS, *map(str, Store)})
    if len(table.names) > 3 and not _site_columns(table.names):
        raise AssocoreError(f"{path}: a heading must name the columns {','.join(SITE_COLUMNS)}")
    columns = _site_columns(table.names) or [*SITE_COLUMNS]
    sites = []
    for row in table.rows:
        cells = list(map(str.lower, table.cells(row)))
        try:
            if "kind" in cells and (names := _site_columns(cells)):
                columns = names
            else:
                sites.append(_parse_site(columns, cells))
        except AssocoreError as error:
            raise AssocoreError(f"{table.place(row)}: {error}") from error
    if not sites:
        raise AssocoreError(f"{path} lists no sites; write one a line: {','.join(SITE_COLUMNS)}")
    return sites


def _site_columns(cells: list[str]) -> list[str] | None:
    """The columns that a heading names. Lists that were joined have one each."""
    names = [cell.lower() for cell in cells]
    if not all(names.count(name) == 1 for name in SITE_COLUMNS[:4]):
        return None
    return names if "value" in names else [*names, "value"]


def _parse_site(columns: list[str], cells: list[str]) -> Site:
    named = {name: cell for name, cell in zip(columns, cells, strict=False) if cell}
    needed = SITE_COLUMNS if named.get("kind") in (*BIT_KINDS, "noise") else SITE_COLUMNS[:4]
    missing = [name for name in needed if name not in named]
    if missing or len(cells) > len(columns):
        problem = f"the {missing[0]} is missing" if missing else "too many cells"
        raise AssocoreError(f"{problem}; expected the columns {','.join(columns)}")
    check_choice("a site's store", named["store"], map(str, Store))
    if named["store"] in ("thresholds", "neurons"):
        named["row"] = str({**LAYER_ROW, "hidden": HIDDEN_ROW}.get(named["row"], named["row"]))
    numbers = []
    for name in SITE_COLUMNS[2:]:
        cell = named.get(name, "0")
        try:
            numbers.append(int(cell.removesuffix(".0").replace("\N{MINUS SIGN}", "-")))
        except ValueError:
            raise AssocoreError(f"the {name} must be a whole number, not {cell!r}") from None
    return Site(named["kind"], Store[named["store"].upper()], *numbers)
