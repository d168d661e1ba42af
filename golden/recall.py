"""Recall on the golden model, for every kind of memory."""

from collections.abc import Callable, Iterator
from dataclasses import fields, replace
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from assocore.golden.bam import Bam
from assocore.golden.conflicts import first_equal
from assocore.golden.hopfield import Hopfield
from assocore.golden.memory import GoldenModel
from assocore.golden.nearest import BestMatch
from assocore.golden.product_units import ProductUnits
from assocore.golden.score import scored
from assocore.golden.success import stored, stored_pairs, succeeded
from assocore.spec.faults import NO_FAULTS, Faults, FaultsLike
from assocore.spec.limits import DEFAULT_HALF_STEPS
from assocore.spec.model import Model
from assocore.spec.recalls import Recalls, Request
from assocore.spec.states import States

MEMORIES: dict[str, Callable[[Any, Faults], GoldenModel]] = {
    "bam": Bam,
    "hopfield": Hopfield,
    "product": ProductUnits,
    "nearest": BestMatch,
}

# Probes go through in batches of this many states, which bounds the temporaries. A wide memory
# gets more, since each batch reads the whole matrix and finds the same attractors again.
_BATCH_STATES, _FEWEST_PROBES = 1 << 19, 1024


def memory(model: Model, faults: Faults = NO_FAULTS) -> GoldenModel:
    return MEMORIES[model.kind](model, faults)


def _sound_memory(model: Model) -> GoldenModel:
    """Reading the weights takes longer than a few recalls, so the last model's are kept.

    A user can write to a model's arrays, and then they are read again.
    """
    arrays = (getattr(model, item.name) for item in fields(model) if item.name not in ("x", "y"))
    content = [array.tobytes() for array in arrays if isinstance(array, np.ndarray)]
    if (kept := _kept(model))[0] != content:
        kept[:] = content, memory(model)
    sound: GoldenModel = kept[1]
    return sound


@lru_cache(maxsize=1)
def _kept(model: Model) -> list[Any]:
    return [None, None]


def recall(
    model: Model,
    probes: ArrayLike,
    *,
    start: str = "x",
    max_half_steps: int = DEFAULT_HALF_STEPS,
    faults: FaultsLike = NO_FAULTS,
    trace: bool = False,
    mask: ArrayLike | None = None,
) -> Recalls:
    """Recall each row of ``probes``, given to layer ``start``.

    Unknown bits are NaN, ``?`` in a list of bit strings, or those that are set in ``mask``.
    """
    return run(model, Request.checked(model, probes, start, max_half_steps, faults, mask), trace)


def run(model: Model, request: Request, trace: bool = False) -> Recalls:
    """``recall`` for a request that has been checked."""
    batches = [scored(model, *batch) for batch in _unscored(model, request, trace)]
    return batches[0] if len(batches) == 1 else Recalls.join(batches)


def _unscored(model: Model, request: Request, trace: bool) -> Iterator[tuple[Request, Recalls]]:
    faults = request.faults
    faulty = memory(model, faults) if faults or faults.upsets else _sound_memory(model)
    step = max(_BATCH_STATES // max(*model.codes.shape, model.n), _FEWEST_PROBES)
    for first in range(0, len(request.probes), step):
        probes = request.probes[first : first + step]
        batch = Request(probes, request.start, request.max_half_steps, faults)
        yield batch, faulty.recall(probes, batch.start, batch.max_half_steps, trace)


def held(model: Model, faults: FaultsLike = NO_FAULTS, by_label: bool = False) -> NDArray[np.bool_]:
    """Which stored pairs are fixed points: x gives y, and the next half-step changes nothing.

    ``by_label``, it is enough to end on the right label. The rejection threshold plays no part.
    """
    steps, flags, done = DEFAULT_HALF_STEPS if by_label else len(model.layers), [], 0
    request = Request.checked(model, stored(model, "x"), "x", steps, faults)
    for _, recalls in _unscored(model, request, False):
        expected = stored_pairs(model, slice(done, done := done + len(recalls)), by_label)
        flags.append(succeeded(replace(recalls, accepted=None), expected, fixed_point=True))
    return np.concatenate(flags)


def stored_pair(model: Model, recalls: Recalls) -> list[int | None]:
    """The first stored pair on which each recall ended, if any. Only a BAM answers in x too."""
    if model.x is None:
        return [None] * len(recalls)
    both = [np.vstack([getattr(model, layer), getattr(recalls, layer)]) for layer in model.layers]
    pairs = len(model.x)
    return [row if row < pairs else None for row in first_equal(*both)[pairs:].tolist()]


def energies(
    model: Model, probes: States, recalls: Recalls, faults: Faults = NO_FAULTS
) -> list[list[int]]:
    """Each probe's energy after each half-step of its trace, if the kind has an energy."""
    return memory(model, faults).energies(probes, recalls.trace) if recalls.trace else []
