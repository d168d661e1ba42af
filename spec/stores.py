"""What a model keeps in each store: the values that are loaded, and that faults can hit."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from assocore.base.errors import AssocoreError, check_range
from assocore.quant.packing import Words
from assocore.quant.tiles import TILE, Shifts
from assocore.spec.faults import BIT_KINDS, Site, Store
from assocore.spec.layout import Tiling
from assocore.spec.model import Model


@dataclass(frozen=True, eq=False)
class Contents:
    """A matrix of unsigned fields, each ``bits`` wide; and with ``shift_bits`` a shift a tile."""

    fields: NDArray[np.integer[Any]]
    bits: int
    protection: str = "none"
    shifts: Shifts | None = None
    shift_bits: int = 0

    def tiling(self, store: Store) -> Tiling:
        shape = (*self.fields.shape, self.bits)
        return Tiling(store, *shape, protection=self.protection, shift_bits=self.shift_bits)

    def tiles(self, store: Store) -> NDArray[np.integer[Any]]:
        """A row for each tile, as ``Tiling.cut`` gives them."""
        return self.tiling(store).cut(self.fields, self.shifts)

    def words(self, store: Store, tiles: Any = ...) -> Words:
        """A row of bus words for each of these tiles."""
        return self.tiling(store).pack(self.tiles(store)[tiles])


def store_contents(model: Model) -> dict[Store, Contents]:
    found = {store: Contents(*held, model.protection) for store, held in model.stored().items()}
    found[Store.WEIGHTS] = replace(
        found[Store.WEIGHTS], shifts=model.shifts, shift_bits=model.format.shift_bits
    )
    return found


def tilings(model: Model) -> dict[Store, Tiling]:
    return {store: contents.tiling(store) for store, contents in store_contents(model).items()}


def stored_bits(model: Model) -> dict[Store, int]:
    """The bits of RAM that each store fills, check bits included."""
    return {store: tiling.stored_bits for store, tiling in tilings(model).items()}


def check_sites(sites: Iterable[Site], model: Model) -> None:
    """Refuse a site that the model does not have."""
    stores = tilings(model)
    for site in sites:
        _check_site(site, model, stores)


def check_upsets(by_store: Mapping[Store, ArrayLike], model: Model) -> None:
    """Refuse an upset outside the model's RAM."""
    stores = tilings(model)
    for store, upsets in by_store.items():
        if store not in stores:
            raise AssocoreError(f"this model has no {store} to upset")
        numbers = np.asarray(upsets)
        if not numbers.size:
            continue
        if numbers.dtype.kind not in "iu" or numbers.ndim != 1:
            raise AssocoreError("upsets must be a list of whole numbers")
        for number in (numbers.min(), numbers.max()):
            check_range(f"an upset of the {store}", int(number), 0, stores[store].stored_bits - 1)


def _check_site(site: Site, model: Model, stores: dict[Store, Tiling]) -> None:
    name = f"fault site {site}"
    if site.store not in (*stores, Store.NEURONS):
        raise AssocoreError(f"{name}: this model has no {site.store}")
    if site.store == Store.NEURONS or (site.store == Store.THRESHOLDS and not model.memory.keys):
        widths = model.neuron_rows
        check_range(f"{name}: the row", site.row, min(widths), max(widths))
        rows, columns = max(widths) + 1, widths[site.row]
    else:
        rows, columns = stores[site.store].rows, stores[site.store].columns
    if site.kind in BIT_KINDS and (code := stores[site.store].code).word_bits > code.field_bits:
        # The filling of a tile at the edge has the sites of some check bits and bits of the shift.
        rows, columns = rows + -rows % stores[site.store].tile_rows, columns + -columns % TILE
    check_range(f"{name}: the row", site.row, 0, rows - 1)
    check_range(f"{name}: the column", site.column, 0, columns - 1)
    if site.kind in BIT_KINDS:
        _, within = stores[site.store].locate(site.row, site.column)
        bits = [bit for at, bit in code.places if at == within]
        check_range(f"{name}: the bit", site.value, 0, max(bits))
        if site.value not in bits:
            raise AssocoreError(
                f"{name}: the bit is the shift's, and this weight has none of those"
            )
