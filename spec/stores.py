"""What a model keeps in each store: the values that are loaded, and that faults can hit."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from assocore.base.errors import AssocoreError, check_range
from assocore.quant import Format
from assocore.spec.faults import BIT_KINDS, HIDDEN_ROW, LAYER_ROW, Site, Store
from assocore.spec.model import Model, ProductModel, threshold_limit


@dataclass(frozen=True, eq=False)
class Contents:
    """A matrix of unsigned fields, each ``bits`` wide."""

    fields: NDArray[np.integer[Any]]
    bits: int


def threshold_bits(n: int, p: int, fmt: Format) -> int:
    """The width of a stored threshold, in two's complement. Both layers share it."""
    return threshold_limit(max(n, p), fmt).bit_length() + 1


def store_contents(model: Model) -> dict[Store, Contents]:
    contents = {Store.WEIGHTS: Contents(model.codes, model.format.bits)}
    if isinstance(model, ProductModel):
        contents[Store.EXPONENTS] = Contents(model.exponent_codes, model.exponent_format.bits)
    elif model.y_thresholds is not None:
        bits = threshold_bits(model.n, model.p, model.format)
        fields = np.zeros((len(model.layers), max(model.n, model.p)), np.int64)
        for layer in model.layers:
            fields[LAYER_ROW[layer], : model.size(layer)] = np.asarray(model.thresholds(layer))
        contents[Store.THRESHOLDS] = Contents(fields & ((1 << bits) - 1), bits)
    return contents


def check_sites(sites: Iterable[Site], model: Model) -> None:
    """Refuse a site that the model does not have."""
    contents = store_contents(model)
    layers = (
        {HIDDEN_ROW: model.hidden}
        if isinstance(model, ProductModel)
        else {LAYER_ROW[layer]: model.size(layer) for layer in model.layers}
    )
    for site in sites:
        name = f"fault site {site}"
        if site.store not in (*contents, Store.NEURONS):
            raise AssocoreError(f"{name}: this model has no {site.store}")
        if site.store in (Store.THRESHOLDS, Store.NEURONS):
            check_range(f"{name}: the row", site.row, min(layers), max(layers))
            columns = layers[site.row]
        else:
            rows, columns = contents[site.store].fields.shape
            check_range(f"{name}: the row", site.row, 0, rows - 1)
        check_range(f"{name}: the column", site.column, 0, columns - 1)
        if site.kind in BIT_KINDS:
            check_range(f"{name}: the bit", site.value, 0, contents[site.store].bits - 1)
