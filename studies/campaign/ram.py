"""The words of a core's RAMs, bit by bit, and random upsets in them.

Upsets are lists of bit numbers, as ``Faults.upsets`` takes them.
"""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from assocore.spec.base_model import Integers
from assocore.spec.faults import Store
from assocore.spec.model import Model
from assocore.spec.stores import tilings


@dataclass(frozen=True)
class Ram:
    """A store as ``words`` RAM words. ``positions`` says what each bit of a word is.

    ``corrects`` says that any one wrong bit in a word is harmless.
    """

    store: Store
    words: int
    positions: tuple[str, ...]
    corrects: bool

    @property
    def width(self) -> int:
        return len(self.positions)

    @property
    def bits(self) -> int:
        return self.words * self.width

    @cached_property
    def columns(self) -> dict[str, Integers]:
        """The bits of a word that have each position."""
        names = np.array(self.positions)
        return {name: np.flatnonzero(names == name) for name in dict.fromkeys(self.positions)}

    def bits_in(self, position: str) -> int:
        return self.words * len(self.columns[position])

    def in_position(self, position: str, count: int, random: np.random.Generator) -> Integers:
        """``count`` of the bits that have one position."""
        columns = self.columns[position]
        chosen = random.choice(self.bits_in(position), count, replace=False, shuffle=False)
        upsets: Integers = chosen // len(columns) * self.width + columns[chosen % len(columns)]
        return upsets

    def at_rate(self, rate: float, adjacent: int, random: np.random.Generator) -> Integers:
        """Runs of ``adjacent`` bits, so many that a bit is hit ``rate`` times on average."""
        count = random.poisson(rate * self.bits / min(adjacent, self.width))
        return self.runs(random.integers(self.words, size=count), adjacent, random)

    def runs(self, words: Integers, adjacent: int, random: np.random.Generator) -> Integers:
        """A run of adjacent bits anywhere within each of ``words``. Two hits on a bit cancel."""
        length = min(adjacent, self.width)
        firsts = words * self.width + random.integers(self.width - length + 1, size=len(words))
        bits, hits = np.unique(np.add.outer(firsts, np.arange(length)), return_counts=True)
        upsets: Integers = bits[hits % 2 == 1]
        return upsets


@lru_cache(maxsize=1)
def rams(model: Model) -> dict[Store, Ram]:
    found = {}
    for store, tiling in tilings(model).items():
        field = _bit_names(model, store, tiling.bits)
        code = tiling.code
        shift = [f"shift {bit}" for bit in range(code.shift_bits)]
        positions = (*field * code.sites, *shift, *["check bits"] * code.check_bits)
        found[store] = Ram(store, tiling.tiles, positions, code.kind == "secded")
    return found


def _bit_names(model: Model, store: Store, bits: int) -> list[str]:
    """What each bit of a field is, the lowest first."""
    formats = {
        Store.WEIGHTS: model.format,
        Store.EXPONENTS: getattr(model, "exponent_format", None),
    }
    if fmt := formats.get(store):
        return fmt.bit_names
    if store is Store.ANSWERS:
        # Each spoils an answer as much as any other.
        return ["any bit"] * bits
    used = ["used flag"] if model.memory.keys else []
    return [*used, *(f"bit {bit}" for bit in range(bits - len(used) - 1)), "sign"][:bits]
