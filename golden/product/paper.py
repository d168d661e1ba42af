"""Wang's two phases: principal Hebbian weights, then backpropagation of the squared error."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from assocore.base.errors import check_choice, check_range
from assocore.golden.product.choice import greedy_units, random_units
from assocore.golden.product.goal import Attempt, Goal, best
from assocore.golden.product.hebbian import links, principal_weights, unit_count
from assocore.golden.product.network import Network, gradients
from assocore.golden.product.pdc import Task
from assocore.golden.product.precision import Precision
from assocore.spec.progress import Progress

STARTS = ("greedy", "principal", "random-weights", "scratch")

# The paper gives 16 pairs 6,000 iterations; larger libraries get as many a pair.
_PAIRS, _ITERATIONS = 16, 6000
_FIRST_CHECK = 25
_DRAWN = 256


@dataclass(frozen=True, eq=False)
class Wiring:
    """A network, and which of its links exist. Learning changes only those."""

    network: Network
    exponent_links: NDArray[np.bool_]
    weight_links: NDArray[np.bool_]


@dataclass(frozen=True)
class PaperRule:
    """Second-order units, trained with one rate for the weights and one for the exponents.

    The ``greedy`` start puts principal weights on chosen pairs of inputs, and ``principal`` puts
    them on random pairs. Two baselines have no phase 1: ``random-weights`` keeps the exponents at
    1 and ``scratch`` draws them too. An iteration is one noisy probe; ``iterations`` is the most to
    spend, by default 6,000 for every 16 pairs.
    """

    name: ClassVar[str] = "paper"

    start: str = "greedy"
    weight_rate: float = 0.1
    exponent_rate: float = 0.03
    iterations: int | None = None
    through_rounding: bool = False

    def __post_init__(self) -> None:
        check_choice("the start", self.start, STARTS)
        check_range("the weights' learning rate", self.weight_rate, 0, 100)
        check_range("the exponents' learning rate", self.exponent_rate, 0, 100)
        check_range("the number of iterations", self.iterations or 0, 0, 10**9)

    def max_hidden(self, task: Task) -> int:
        return unit_count(task.n)

    def first_hidden(self, task: Task) -> int:
        return 16 * task.pairs

    def phase_one(self, task: Task, hidden: int, rng: np.random.Generator) -> Wiring:
        """The network before any backpropagation."""
        units = (greedy_units if self.start == "greedy" else random_units)(task, hidden, rng)
        if self.start in ("greedy", "principal"):
            weights = principal_weights(task, units) / task.pairs
            weight_links = weights != 0
        else:
            weight_links = links(task, units)
            weights = rng.uniform(-0.1, 0.1, weight_links.shape) * weight_links
        exponent_links = np.zeros((hidden, task.n), np.bool_)
        np.put_along_axis(exponent_links, units, True, axis=1)
        exponents = exponent_links.astype(np.float32)
        if self.start == "scratch":
            exponents[exponent_links] = rng.uniform(-1, 1, 2 * hidden)
        return Wiring(Network(exponents, weights.astype(np.float32)), exponent_links, weight_links)

    def phase_two(
        self,
        wiring: Wiring,
        task: Task,
        iterations: int,
        rng: np.random.Generator,
        precision: Precision | None = None,
    ) -> None:
        """Update the network in place (eq. 5), through the rounding of ``precision`` if given.

        Principal weights shrink as pairs are added, and full steps would wreck them. So an update
        is the mean over one probe for every 16 pairs.
        """
        network, batch = wiring.network, _batch_size(task)
        exponent_rates = wiring.exponent_links * np.float32(self.exponent_rate / batch)
        weight_rates = wiring.weight_links * np.float32(self.weight_rate / batch)
        for done in range(0, iterations, _DRAWN * batch):
            probes, targets = task.draw(min(_DRAWN * batch, iterations - done), rng)
            scale = precision.scale_for(network.weights) if precision else 1.0
            for first in range(0, len(probes), batch):
                rows = slice(first, first + batch)
                seen = precision.rounded(network, scale, rng) if precision else network
                table = precision.table if precision else None
                slopes = gradients(seen, probes[rows], targets[rows], "squared", table)
                network.exponents[:] -= exponent_rates * slopes.exponents
                network.weights[:] -= weight_rates * slopes.weights

    def fit(self, goal: Goal, hidden: int, rng: np.random.Generator, progress: Progress) -> Attempt:
        """Train until the quantised network meets the goal; failing that, keep its best state."""
        task, precision = goal.taught, goal.precision
        limit = self.iterations
        if limit is None:
            limit = _ITERATIONS * max(task.pairs, _PAIRS) // _PAIRS
        progress(f"training {hidden} units", 0, limit)
        wiring = self.phase_one(task, hidden, rng)
        kept = goal.judge(precision.model(wiring.network, seed=rng), 0)
        done = 0
        for check in _checks(limit, _FIRST_CHECK * _batch_size(task)):
            if kept.met:
                break
            through = precision if self.through_rounding else None
            self.phase_two(wiring, task, check - done, rng, through)
            done = check
            kept = best(kept, goal.judge(precision.model(wiring.network, seed=rng), done))
            progress(f"training {hidden} units", done, limit)
        return kept


def _batch_size(task: Task) -> int:
    return max(task.pairs // _PAIRS, 1)


def _checks(limit: int, step: int) -> Iterator[int]:
    """When to count Pdc. A count costs as much as many iterations, so the gaps widen."""
    done = 0
    while done < limit:
        done = min(done + step * max(done // (4 * step), 1), limit)
        yield done
