"""The weights of the conformance test show any wrong bit, by the golden model's own account."""

import io
from dataclasses import replace

import numpy as np
import pytest
from bundles import bam, hopfield, product

from assocore.fpga.conformance.arithmetic import sums_on_the_edge, ties_and_wide_sums
from assocore.fpga.conformance.host import Host
from assocore.fpga.conformance.script import Script
from assocore.fpga.driver import Driver, complete
from assocore.golden.recall import recall
from assocore.spec.config import core_config


def trials(model, check, effort=1):
    """By default at the least effort, as for a large core on Icarus."""
    found, script = [], Script(io.BytesIO())

    class Listener(Host):
        async def compare(self, model, request):
            found.append((model, request))

    complete(check(Listener(script, Driver(script, model, core_config(model)), effort, True, True)))
    return found


def states(model, request):
    result = recall(model, **vars(request))
    return np.hstack([result.x, result.y])


@pytest.mark.parametrize(
    "model",
    [
        bam(64, 68, "e2m3"),
        bam(96, 96, "e4m1"),
        bam(130, 128, "e1m0"),
        bam(9, 6, "e5m10", thresholds=True),
        hopfield(13, "e3m2"),
        replace(hopfield(64, "e2m1"), y_thresholds=None),
        bam(66, 67, "binary"),
        bam(9, 6, "binary", thresholds=True),
        replace(hopfield(64, "binary"), y_thresholds=None),
        bam(96, 96, "e1m1s2"),
        bam(9, 6, "e4m3fs4", thresholds=True),
    ],
    ids=lambda model: core_config(model).describe(),
)
def test_each_stuck_bit_of_each_weight_changes_a_state(model):
    """A sum moves by the error times its input, so all the weights can be judged at once."""
    fmt, seen = model.format, np.zeros((model.format.bits, 2, model.p, model.n), np.bool_)
    for edged, request in trials(model, sums_on_the_edge):
        step = recall(edged, **vars(request), trace=True).trace[0]
        turn = np.transpose if request.start == "y" else np.asarray
        kept = request.probes.T if model.kind == "hopfield" else 1
        for bit, value in np.ndindex(fmt.bits, 2):
            stuck = edged.codes & ~fmt.dtype.type(1 << bit) | value << bit
            errors = fmt.units(stuck, edged.shifts) - edged.units()
            sums = step.sums.T + turn(errors) * request.probes
            seen[bit, value] |= turn(np.where(sums == 0, kept, np.sign(sums)) != step.states.T)
    if model.kind == "hopfield":
        seen |= np.eye(model.n, dtype=np.bool_)
    assert seen.all()


@pytest.mark.parametrize(
    "model",
    [
        bam(18, 13, "e1m0s4"),
        bam(8, 8, "e1m1s3"),
        bam(40, 36, "e2m1s1"),
        bam(9, 6, "e1m0s2", thresholds=True),
        replace(hopfield(22, "e2m0s3"), y_thresholds=None),
        product(16, 12, 14, "e1m1s3"),
    ],
    ids=lambda model: core_config(model).describe(),
)
def test_each_stuck_bit_of_a_shift_changes_a_state(model):
    """In one tile, as from the RAM; and in all, as from a shifter."""
    found = [(*trial, states(*trial)) for trial in trials(model, sums_on_the_edge)]

    def shows(tiles, bit, value):
        for edged, request, right in found:
            shifts = edged.shifts.astype(int)
            shifts[tiles] = shifts[tiles] & ~(1 << bit) | value << bit
            if (states(replace(edged, shifts=shifts), request) != right).any():
                return True
        return False

    faults = list(np.ndindex(model.format.shift_bits, 2))
    places = [..., *np.ndindex(model.shifts.shape)]
    assert [(at, *fault) for at in places for fault in faults if not shows(at, *fault)] == []


@pytest.mark.parametrize(
    ("name", "weights"), [("codes", "e2m2"), ("exponent_codes", "e2m2"), ("codes", "binary")]
)
def test_each_stuck_bit_of_a_product_unit_changes_a_state(name, weights):
    model, rng = product(64, 16, 12, weights), np.random.default_rng(0)
    found = [
        (edged, request, states(edged, request))
        for edged, request in trials(model, sums_on_the_edge)
    ]
    fmt = model.format if name == "codes" else model.exponent_format

    def shows(place, bit, value):
        for edged, request, right in found:
            codes = getattr(edged, name).copy()
            codes[place] = int(codes[place]) & ~(1 << bit) | value << bit
            if (states(replace(edged, **{name: codes}), request) != right).any():
                return True
        return False

    places = [tuple(rng.integers(getattr(model, name).shape)) for _ in range(12)]
    assert [
        (p, *fault) for p in places for fault in np.ndindex(fmt.bits, 2) if not shows(p, *fault)
    ] == []


@pytest.mark.parametrize(
    "model",
    [
        bam(40, 9),
        bam(9, 6, thresholds=True),
        hopfield(21),
        bam(40, 9, "e1m1s3"),
        bam(9, 7, "binary", thresholds=True),
        hopfield(21, "binary"),
    ],
    ids=lambda model: core_config(model).describe(),
)
def test_each_single_bit_is_a_sum_that_a_tie_would_get_wrong(model):
    sums = set()
    for edged, request in trials(model, ties_and_wide_sums):
        if (request.probes < 0).all() and request.max_half_steps <= 2:
            sums |= set(recall(edged, **vars(request), trace=True).trace[-1].sums.ravel().tolist())
    widest = (model.n - 1) * model.format.largest_units
    assert sums >= {1 << bit for bit in range(widest.bit_length())}


def test_a_binary_bam_has_ties_and_single_bits_in_neurons_that_are_at_minus_one():
    sums = set()
    for edged, request in trials(bam(21, 18, "binary"), ties_and_wide_sums):
        if request.start == "x" and (request.probes < 0).all() and request.max_half_steps == 2:
            first, second = recall(edged, **vars(request), trace=True).trace
            assert (first.states == 1).all()
            sums |= set(second.sums.ravel().tolist())
    assert sums >= {0, 2, 4, 8, 16}


@pytest.mark.parametrize(
    ("model", "least"),
    [(bam(20, 18, thresholds=True), 36), (bam(20, 18, "e2m3"), 31)],
    ids=["thresholds", "none"],
)
def test_a_bam_gets_a_long_recall(model, least):
    found = trials(model, ties_and_wide_sums, effort=10_000)
    assert max(recall(m, **vars(request)).half_steps.max() for m, request in found) >= least
