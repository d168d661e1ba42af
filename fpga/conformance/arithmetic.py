"""Checks of the arithmetic, from the states alone."""

from collections.abc import Awaitable, Callable, Iterable
from dataclasses import replace
from typing import Any, NamedTuple

from assocore.fpga.conformance import nearest, product, recurrent
from assocore.fpga.conformance.corners import blank, corner_scenarios, single_layer_scenarios
from assocore.fpga.conformance.edges import Trial, compare_all, load_cycles
from assocore.fpga.conformance.host import Host


class Stimulus(NamedTuple):
    """A kind's check of ``sums_on_the_edge``, and its own trials for ``ties_and_wide_sums``."""

    edges: Callable[[Host, Any], Awaitable[None]]
    ties: Callable[[Host, Any], Iterable[Trial]] = lambda host, model: ()


STIMULI = {
    "bam": Stimulus(recurrent.check_edges, recurrent.ties),
    "hopfield": Stimulus(recurrent.check_edges, recurrent.ties),
    "product": Stimulus(product.check_edges),
    "nearest": Stimulus(nearest.check_edges, nearest.ties),
}


async def other_direction(host: Host) -> None:
    count = host.times(host.recall_cycles(4) * 4, 2, 16)
    await host.compare(host.model, host.request(count, host.model.starts[-1], 8))


async def sums_on_the_edge(host: Host) -> None:
    """Every bit of every weight as 0 and as 1; then random weights, and extreme ones."""
    await STIMULI[host.model.kind].edges(host, blank(host.model))


async def ties_and_wide_sums(host: Host) -> None:
    """Sums of a single bit, all ties, the widest sums, and every way in which a recall can end."""
    model = blank(host.model)
    await compare_all(host, STIMULI[model.kind].ties(host, model))
    scenarios = []
    if host.effort >= 3 * load_cycles(host) + 24 * host.recall_cycles(2):
        scenarios = corner_scenarios(model, int(host.junk(1)[0]))
    elif model.memory.single_layer:
        wirings = single_layer_scenarios(model, host.rng)
        scenarios = [
            replace(s, request=replace(s.request, probes=s.request.probes[1:3])) for s in wirings
        ]
    await compare_all(host, ((scenario.model, scenario.request) for scenario in scenarios))
    if model.memory.single_layer:
        # On the random weights of the later checks, such a network never converges.
        host.expect_counts()
