"""The words of a core's RAMs, bit by bit, and random upsets in them."""

from copy import copy
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from assocore.quant import Format
from assocore.quant.packing import pack_bits
from assocore.spec.config import core_config
from assocore.spec.faults import LAYER_ROW, Store
from assocore.spec.model import Integers, Model, ProductModel
from assocore.spec.stores import store_contents

Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Ram:
    """A store as ``words`` RAM words. ``positions`` says what each bit of a word is."""

    store: Store
    words: int
    positions: tuple[str, ...]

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

    def in_position(self, position: str, count: int, random: np.random.Generator) -> Mask:
        """``count`` of the bits that have one position."""
        columns, mask = self.columns[position], np.zeros((self.words, self.width), np.bool_)
        chosen = random.choice(self.bits_in(position), count, replace=False, shuffle=False)
        mask[chosen // len(columns), columns[chosen % len(columns)]] = True
        return mask

    def at_rate(self, rate: float, adjacent: int, random: np.random.Generator) -> Mask:
        """Runs of ``adjacent`` bits, so many that a bit is hit ``rate`` times on average."""
        count = random.poisson(rate * self.bits / min(adjacent, self.width))
        return self.runs(random.integers(self.words, size=count), adjacent, random)

    def runs(self, words: Integers, adjacent: int, random: np.random.Generator) -> Mask:
        """A run of adjacent bits anywhere within each of ``words``. Two hits on a bit cancel."""
        length = min(adjacent, self.width)
        firsts = words * self.width + random.integers(self.width - length + 1, size=len(words))
        mask = np.zeros(self.bits, np.bool_)
        np.logical_xor.at(mask, np.add.outer(firsts, np.arange(length)), True)
        return mask.reshape(self.words, self.width)


def rams(model: Model) -> dict[Store, Ram]:
    found = {}
    for store, layout in core_config(model).stores.items():
        field = [f"bit {bit}" for bit in range(layout.bits - 1)] + ["sign"]
        if store == Store.WEIGHTS:
            field = _positions(model.format)
        elif store == Store.EXPONENTS and isinstance(model, ProductModel):
            field = _positions(model.exponent_format)
        words = layout.tiles_down * layout.tiles_across
        found[store] = Ram(store, words, tuple(field * layout.sites))
    return found


def upset(model: Model, masks: dict[Store, Mask]) -> Model:
    """The model as its RAMs hold it after these upsets. A threshold may then be out of range."""
    changed = copy(model)
    for store, mask in masks.items():
        layout, contents = core_config(model).stores[store], store_contents(model)[store]
        fields = contents.fields ^ layout.from_tiles(pack_bits(mask))
        if store != Store.THRESHOLDS:
            name = "codes" if store == Store.WEIGHTS else "exponent_codes"
            vars(changed)[name] = fields.astype(contents.fields.dtype)
            continue
        for layer in model.layers:
            vars(changed)[f"{layer}_thresholds"] = fields[LAYER_ROW[layer], : model.size(layer)]
    return changed


def _positions(fmt: Format) -> list[str]:
    mantissa = [f"mantissa {bit}" for bit in range(fmt.mantissa_bits)]
    return [*mantissa, *(f"exponent {bit}" for bit in range(fmt.exponent_bits)), "sign"]
