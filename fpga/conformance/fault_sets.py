"""The faults and upsets of the regression's scenarios."""

from collections.abc import Collection
from dataclasses import replace
from itertools import product

import numpy as np

from assocore.quant.tiles import TILE
from assocore.spec.faults import (
    BIT_KINDS,
    FAULT_KINDS,
    NO_FAULTS,
    Faults,
    Site,
    Store,
)
from assocore.spec.model import Model
from assocore.spec.stores import store_contents, tilings

_RATES = {"flip": 0.05, "stuck0": 0.1, "stuck1": 0.05, "open": 0.2, "noise": 0.2, "dead": 0.3}
FAULT_SLOTS = 8


def upset_sets(model: Model, rng: np.random.Generator) -> dict[str, Faults]:
    """Bits inverted in the RAM: one in the last store, and up to three in every word."""
    stores = tilings(model)
    many = {}
    for store, tiling in stores.items():
        bits = tiling.code.word_bits
        ranks = rng.permuted(np.tile(np.arange(bits), (tiling.tiles, 1)), axis=1)
        many[store] = np.flatnonzero(ranks < rng.integers(4, size=(tiling.tiles, 1)))
    one = {max(stores): rng.integers(stores[max(stores)].stored_bits, size=1)}
    return {"one upset": Faults(upsets=one), "many upsets": Faults(upsets=many)}


def fault_sets(model: Model, rng: np.random.Generator, seed: int) -> dict[str, Faults]:
    """Each kind alone, explicit sites, and everything at once, each with a map of its own."""
    contents = store_contents(model)

    def site(kind: str, store: Store) -> Site:
        rows, columns = contents[store].fields.shape
        if store == Store.THRESHOLDS and not model.memory.keys:
            columns = min(model.n, model.p)
        values = {None: range(1), "gain": range(-64, 64), "bit": range(contents[store].bits)}
        place = int(rng.integers(rows)), int(rng.integers(columns))
        return Site(kind, store, *place, int(rng.choice(values[FAULT_KINDS[kind].site_value])))

    second = max(contents)
    sites = [
        site(name, Store.WEIGHTS) for name, kind in FAULT_KINDS.items() if kind.hits != "neuron"
    ]
    sites.append(site("flip", second))
    if second == Store.EXPONENTS:
        sites.append(site("noise", second))
    if model.memory.keys:
        sites.append(Site("flip", Store.THRESHOLDS, 0, len(model.codes) - 1))
    for row, count in reversed(model.neuron_rows.items()):
        sites.append(Site("dead", Store.NEURONS, row, count - 1))
    if model.memory.single_layer:
        # On the diagonal, the highest bit of the magnitude, or a binary weight's only bit.
        top = max(model.format.bits - 2, 0)
        sites.append(Site("stuck1", Store.WEIGHTS, 0, 0, top))
    sets = {kind: NO_FAULTS.with_rates({kind: _RATES[kind]}) for kind in FAULT_KINDS}
    if model.protection != "none":
        # Check bits; and a rate at which words with one error and with two are both common.
        check = {store: held.bits + bool(held.shift_bits) for store, held in contents.items()}
        sites[0] = Site("flip", Store.WEIGHTS, 0, 1, check[Store.WEIGHTS])
        sites[5] = Site("stuck1", second, 0, 0, check[second])
        sets["few flips"] = Faults(flip=0.01)
    for kind in BIT_KINDS if model.format.shift_bits else ():
        # Each bit of the shift in a tile of its own, if there are so many.
        rows = np.resize(range(0, len(model.codes), TILE), model.format.shift_bits).tolist()
        named = (
            Site(kind, Store.WEIGHTS, row, at, model.format.bits) for at, row in enumerate(rows)
        )
        sets[f"{kind} sites in shifts"] = Faults(sites=tuple(named))
    # A later gain replaces an earlier one, but not an open weight. This noise has a single size.
    row, column = (size - 1 for size in model.codes.shape)
    meeting = [Site("noise", Store.WEIGHTS, 0, column, gain) for gain in (5, -9)]
    meeting += [Site("open", Store.WEIGHTS, row, 0), Site("noise", Store.WEIGHTS, row, 0, 7)]
    sets["sites that meet"] = Faults(noise=0.25, sites=tuple(meeting))
    sets["sites"] = Faults(sites=tuple(sites))
    sets["all faults"] = Faults(sites=tuple(sites)).with_rates(_RATES)
    return {
        name: replace(faults, seed=(seed + number) % 2**64)
        for number, (name, faults) in enumerate(sets.items())
    }


def of_kinds(sets: dict[str, Faults], kinds: Collection[str]) -> dict[str, Faults]:
    """What is left of the sets on a core that has only some kinds of fault."""
    return {name: left for name, faults in sets.items() if (left := faults.only(kinds))}


def slot_sets(model: Model, rng: np.random.Generator) -> dict[str, Faults]:
    """Full lists of sites, in which each slot names each site of a tile, and has each kind."""
    sets = {}
    for store, contents in store_contents(model).items():
        rows, columns = contents.fields.shape
        if store == Store.THRESHOLDS and not model.memory.keys:
            rows, columns = 1, model.p
        places = list(product(range(min(rows, TILE)), range(min(columns, TILE))))
        for turn, family in product(
            range(len(places)), ["bit", "noise"] if store.holds_codes else ["bit"]
        ):
            sites = []
            for slot in range(FAULT_SLOTS):
                place = places[(turn + slot) % len(places)]
                if family == "noise":
                    sites.append(Site("noise", store, *place, int(rng.integers(-64, 64))))
                else:
                    kind = BIT_KINDS[turn % len(BIT_KINDS)]
                    bits = contents.bits + (place < (0, contents.shift_bits))
                    sites.append(Site(kind, store, *place, int(rng.integers(bits))))
            sets[f"{family} sites {turn} of {store}"] = Faults(sites=tuple(sites))
        if store.holds_codes:
            sites = [Site("open", store, *place) for place in places[:FAULT_SLOTS]]
            sets[f"open sites of {store}"] = Faults(sites=tuple(sites))
    # The neurons that a first half-step from x adds up.
    row, count = next(iter(model.neuron_rows.items()))
    sites = [Site("dead", Store.NEURONS, row, slot % count) for slot in range(FAULT_SLOTS)]
    return sets | {"dead sites": Faults(sites=tuple(sites))}
