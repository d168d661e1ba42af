"""The grids that a sweep refuses."""

import math
from dataclasses import replace
from typing import TYPE_CHECKING

from assocore.base.errors import AssocoreError, check_choice, check_range
from assocore.golden.theory.predict import CRITERIA
from assocore.quant import ROUNDINGS
from assocore.quant.scale import check_scale
from assocore.spec.limits import MAX_NEURONS, check_seed
from assocore.spec.protection import PROTECTIONS
from assocore.studies.core.axes import MAX_POINTS

if TYPE_CHECKING:
    from assocore.studies.sweep.grid import Grid

NOISES = ("gaussian", "uniform", "hardware")
MAX_SETS = 10**9
MAX_COPIES = 10_000


def check_ranges(grid: "Grid") -> None:
    axes = grid.n, grid.pairs, grid.formats, grid.roundings, grid.scales, grid.faults
    count = math.prod(map(len, (*axes, grid.protections, grid.probe_errors)))
    count *= max(len(grid.p), 1) * max(len(grid.hidden), 1)
    check_range("the number of points", count, 1, MAX_POINTS)
    limit = "with these patterns" if grid.patterns else "at this size"
    for pairs in grid.pairs:
        check_range(f"{limit}, the number of pairs", pairs, 1, grid.most_pairs)
    for hidden in grid.hidden:
        check_range("the number of hidden units", hidden, 1, MAX_NEURONS)
    for rounding in grid.roundings:
        check_choice("rounding", rounding, ROUNDINGS)
    for protection in grid.protections:
        check_choice("the protection", protection, PROTECTIONS)
    for scale in grid.scales:
        check_scale(scale)
    for share in grid.probe_errors:
        check_range("the share of probe errors", share, 0, 1)
    check_range("the number of sets", grid.sets, 1, MAX_SETS)
    check_range("the number of copies", grid.copies, 1, MAX_COPIES)
    check_choice("the noise", grid.noise, NOISES)
    grid.memory.check_start(grid.start)
    check_choice("the criterion", grid.criterion, CRITERIA)
    check_seed(grid.seed)


def check_combinations(grid: "Grid") -> None:
    exact = any(storage.fmt is None for storage in grid.storages)
    faults = (replace(each.faults, sites=grid.sites) for each in grid.fault_settings)
    if exact and any(each.hit("bit") for each in faults):
        raise AssocoreError("exact weights have no bits to fault; choose a format, such as e4m1")
    if exact and not grid.is_hebbian:
        which = "a sweep with labels" if grid.by_label else grid.learner.title
        raise AssocoreError(f"{which} has no exact weights; choose a format")
    if grid.by_label and (grid.start, grid.criterion) != ("x", "iterated"):
        raise AssocoreError("a label is judged at the end of a recall from x")
    noisy = any(each.faults.noise for each in grid.fault_settings)
    if noisy and grid.noise != "hardware" and not grid.takes_real_noise:
        raise AssocoreError("this sweep takes the hardware's noise only; leave --noise out")
    if grid.memory.single_layer and any(n != p for n, p in grid.sizes):
        raise AssocoreError(f"a {grid.memory.title} has one layer; leave p out")
    if grid.hidden and not grid.memory.hidden_units:
        raise AssocoreError("only product units are hidden; add --kind product")
