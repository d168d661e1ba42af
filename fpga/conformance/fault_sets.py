"""The faults and upsets of the regression's scenarios."""

from dataclasses import replace
from itertools import product

import numpy as np

from assocore.spec.faults import BIT_KINDS, HIDDEN_ROW, LAYER_ROW, Faults, Site, Store
from assocore.spec.layout import TILE
from assocore.spec.model import HopfieldModel, Model, ProductModel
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
        columns = min(model.n, model.p) if store == Store.THRESHOLDS else columns
        values = {"open": range(1), "noise": range(-64, 64)}.get(kind, range(contents[store].bits))
        place = int(rng.integers(rows)), int(rng.integers(columns))
        return Site(kind, store, *place, int(rng.choice(values)))

    second = max(contents)
    sites = [site(kind, Store.WEIGHTS) for kind in ("flip", "stuck0", "stuck1", "open", "noise")]
    sites.append(site("flip", second))
    if isinstance(model, ProductModel):
        sites += [site("noise", second), Site("dead", Store.NEURONS, HIDDEN_ROW, model.hidden - 1)]
    else:
        sites += [
            Site("dead", Store.NEURONS, LAYER_ROW[layer], model.size(layer) - 1)
            for layer in reversed(model.layers)
        ]
    if isinstance(model, HopfieldModel):
        sites.append(Site("stuck1", Store.WEIGHTS, 0, 0, model.format.bits - 2))
    sets = {kind: Faults.parse([f"{kind}={rate}"]) for kind, rate in _RATES.items()}
    if model.protection != "none":
        # Check bits; and a rate at which words with one error and with two are both common.
        sites[0] = Site("flip", Store.WEIGHTS, 0, 1, model.format.bits)
        sites[5] = Site("stuck1", second, 0, 0, contents[second].bits)
        sets["few flips"] = Faults(flip=0.01)
    # A later gain replaces an earlier one, but not an open weight. This noise has a single size.
    row, column = (size - 1 for size in model.codes.shape)
    meeting = [Site("noise", Store.WEIGHTS, 0, column, gain) for gain in (5, -9)]
    meeting += [Site("open", Store.WEIGHTS, row, 0), Site("noise", Store.WEIGHTS, row, 0, 7)]
    sets["sites that meet"] = Faults(noise=0.25, sites=tuple(meeting))
    sets["sites"] = Faults(sites=tuple(sites))
    sets["all faults"] = replace(
        Faults.parse(f"{k}={r}" for k, r in _RATES.items()), sites=tuple(sites)
    )
    return {
        name: replace(faults, seed=(seed + number) % 2**64)
        for number, (name, faults) in enumerate(sets.items())
    }


def slot_sets(model: Model, rng: np.random.Generator) -> dict[str, Faults]:
    """Full lists of sites, in which each slot names each site of a tile, and has each kind."""
    sets = {}
    for store, contents in store_contents(model).items():
        thresholds = store == Store.THRESHOLDS
        rows, columns = (1, model.p) if thresholds else contents.fields.shape
        places = list(product(range(min(rows, TILE)), range(min(columns, TILE))))
        for turn, family in product(range(len(places)), ["bit", "noise"][: 2 - thresholds]):
            sites = []
            for slot in range(FAULT_SLOTS):
                place = places[(turn + slot) % len(places)]
                if family == "noise":
                    sites.append(Site("noise", store, *place, int(rng.integers(-64, 64))))
                else:
                    kind = BIT_KINDS[turn % len(BIT_KINDS)]
                    sites.append(Site(kind, store, *place, int(rng.integers(contents.bits))))
            sets[f"{family} sites {turn} of {store}"] = Faults(sites=tuple(sites))
        if not thresholds:
            sites = [Site("open", store, *place) for place in places[:FAULT_SLOTS]]
            sets[f"open sites of {store}"] = Faults(sites=tuple(sites))
    # The neurons that a first half-step from x adds up.
    if isinstance(model, ProductModel):
        row, count = HIDDEN_ROW, model.hidden
    else:
        row, count = LAYER_ROW[model.layers[0]], model.n
    sites = [Site("dead", Store.NEURONS, row, slot % count) for slot in range(FAULT_SLOTS)]
    return sets | {"dead sites": Faults(sites=tuple(sites))}
