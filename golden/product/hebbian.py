"""Second-order Hebbian weights: their capacity, their values and the principal ones."""

import math

import numpy as np
from numpy.typing import NDArray

from assocore.base.errors import check_range
from assocore.golden.hebb import hebb
from assocore.golden.product.pdc import Task
from assocore.spec.base_model import Integers
from assocore.spec.limits import MAX_NEURONS
from assocore.spec.states import States

# A row a hidden unit: the two inputs that it multiplies.
Units = NDArray[np.intp]


def capacity(n: int) -> float:
    """About how many random patterns a full second-order memory of n neurons holds (eq. 3).

    >>> round(capacity(30), 2)
    19.26
    """
    check_range("the number of neurons", n, 1, MAX_NEURONS)
    return 1 + n * n / ((6 - 4 / n) * (math.log(n) + 5))


def unit_count(n: int) -> int:
    """How many pairs of distinct inputs there are."""
    return math.comb(n, 2)


def numbered_units(numbers: NDArray[np.integer]) -> Units:
    """The units at these places in the order (0, 1), (0, 2), (1, 2), (0, 3) and so on.

    >>> numbered_units(np.array([0, 2, 434])).tolist()
    [[0, 1], [1, 2], [28, 29]]
    """
    second = ((1 + np.sqrt(1 + 8 * numbers)) / 2).astype(np.intp)
    return np.stack([numbers - second * (second - 1) // 2, second], axis=1).astype(np.intp)


def products(states: States, units: Units) -> States:
    """Each unit's output for each state, while its two exponents are 1."""
    return states[:, units[:, 0]] * states[:, units[:, 1]]


def links(task: Task, units: Units) -> NDArray[np.bool_]:
    """Which outputs each unit may feed: in auto-association, not its own two inputs."""
    allowed = np.ones((len(units), task.p), np.bool_)
    if task.auto:
        np.put_along_axis(allowed, units, False, axis=1)
    return allowed


def second_order_weights(task: Task, units: Units) -> Integers:
    """These units' rows of the tensor of eq. 4: the sum over the pairs of x_j x_k y_i."""
    # A product of states is a state, so this is the first-order rule from the units to y.
    blocks = [
        hebb(task.y, products(task.x, units[first : first + MAX_NEURONS]))
        for first in range(0, len(units), MAX_NEURONS)
    ]
    return np.vstack(blocks) * links(task, units)


def principal_weights(task: Task, units: Units) -> Integers:
    """The second-order weights, with zeros for those below sqrt(M) in magnitude."""
    weights = second_order_weights(task, units)
    return np.where(weights * weights >= task.pairs, weights, 0)
