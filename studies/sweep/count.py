"""How many pairs of one memory are recalled, at each level of noise and of probe errors."""

from collections.abc import Callable, Iterator, Mapping

import numpy as np

from assocore.studies.core.axes import FaultSetting
from assocore.studies.sweep.grid import GridPoint, Storage
from assocore.studies.sweep.library import Library, Reals
from assocore.studies.sweep.memory import Rows, SweptMemory
from assocore.studies.sweep.repair import Flags, Step, count_repaired

# Fixed points take their noise from the sums of this many pairs; see _lent_noise.
_LENDERS = 8


def count_points(
    memory: SweptMemory, library: Library, storage: Storage, variances: Mapping[FaultSetting, float]
) -> Iterator[tuple[GridPoint, int]]:
    """The successes at each share of probe errors, and each fault, given by its noise's variance.

    Sums are linear in the weights, so one product with weights x noise serves every variance.
    """
    grid = library.grid
    spreads = np.sqrt(np.array(list(variances.values()), np.float32))
    weight_noise = memory.weights * library.noise(memory.weights.shape) if any(spreads) else None
    errors = [grid.wrong_bits(library.n, library.p, share) for share in grid.probe_errors]
    counts: dict[int, list[int]] = {}
    if 0 in errors:
        counts[0] = _fixed_points(memory, spreads, weight_noise)
    if rising := sorted(set(errors) - {0}):
        repaired = _repaired(memory, spreads, weight_noise, library, rising)
        counts |= zip(rising, map(list, zip(*repaired, strict=True)), strict=True)
    for level, fault in enumerate(variances):
        for share, count in zip(grid.probe_errors, errors, strict=True):
            point = GridPoint(library.n, library.p, memory.pairs, storage, fault, share)
            yield point, counts[count][level]


def _fixed_points(memory: SweptMemory, spreads: Reals, weight_noise: Reals | None) -> list[int]:
    rows, flags, (outward, *back) = _stable(memory, spreads, weight_noise, _lent_noise)
    if back and np.count_nonzero(ties := outward == 0):
        # A BAM's other layer starts at +1, so there a zero sum fails a stored -1.
        flags = flags & ~(ties & (memory.target.states[rows] < 0)).any(axis=2)
    counts: list[int] = flags.sum(axis=1).tolist()
    return counts


def _repaired(
    memory: SweptMemory,
    spreads: Reals,
    weight_noise: Reals | None,
    library: Library,
    errors: list[int],
) -> Iterator[list[int]]:
    rows, flags, margins = _stable(memory, spreads, weight_noise, _own_noise)
    for level, spread in enumerate(spreads):
        weights = memory.weights
        if weight_noise is not None and spread:
            weights = weight_noise * spread
            weights += memory.weights
        steps, held = [], np.arange(memory.pairs)[rows][flags[level]]
        for direction, margin in zip(memory.directions, margins, strict=True):
            states = direction.target.states[held]
            sums = margin[level, flags[level]] * states
            steps.append(Step(weights, direction.source.drive[held], sums, states > 0))
            weights = weights.T
        yield count_repaired(steps, library.places, errors, library.grid.criterion == "one-pass")


def _stable(
    memory: SweptMemory,
    spreads: Reals,
    weight_noise: Reals | None,
    noise: Callable[[SweptMemory, Reals, Rows], Reals],
) -> tuple[Rows, Flags, list[Reals]]:
    """The pairs that may be fixed points at some level of noise, their flags and their margins.

    The flags (level x pair) say where no sum opposes the pair. The margins have, for each
    direction, each sum times its stored state (level x pair x neuron). A pair that has failed on
    the way out gets no sums for the way back.
    """
    rows: Rows = slice(None)
    flags, margins = np.ones((len(spreads), memory.pairs), np.bool_), list[Reals]()
    for direction in memory.directions:
        if margins and len(left := np.nonzero(flags.any(axis=0))[0]) < memory.pairs:
            rows, flags, margins = left, flags[:, left], [each[:, left] for each in margins]
        margin = direction.sums(rows) * direction.target.states[rows]
        if weight_noise is None:
            margin = margin[None].repeat(len(spreads), axis=0)
        else:
            noisy = noise(direction, weight_noise, rows) * spreads[:, None, None]
            margin, weight_noise = np.add(noisy, margin, out=noisy), weight_noise.T
        flags &= margin.min(axis=2) >= 0
        margins.append(margin)
    return rows, flags, margins


def _own_noise(memory: SweptMemory, weight_noise: Reals, rows: Rows) -> Reals:
    """What noise of variance 1 adds to these pairs' margins."""
    return np.asarray((memory.source.drive[rows] @ weight_noise) * memory.target.states[rows])


def _lent_noise(memory: SweptMemory, weight_noise: Reals, rows: Rows) -> Reals:
    """``_own_noise`` of the first few pairs and its negative, dealt out to all.

    The noise is symmetric, so what it adds to the margins has the same law for every pair. A pair
    that uses another's therefore keeps its exact chance, and only a few rows are multiplied.
    """
    lent = _own_noise(memory, weight_noise, slice(_LENDERS))
    if memory.pairs > _LENDERS:
        lent = np.concatenate([lent, -lent])[np.arange(memory.pairs) % (2 * _LENDERS)]
    return lent[rows]
