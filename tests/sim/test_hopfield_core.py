"""The Hopfield core's own rules, in Verilog, against answers worked out by hand."""

from dataclasses import replace

import numpy as np
import pytest
from bundles import edit, export, hopfield

from assocore.fpga.conformance.corners import corner_scenarios
from assocore.golden.recall import recall as golden_recall
from assocore.quant import Format
from assocore.sim.cosim import cosim
from assocore.sim.recall import recall
from assocore.sim.rtl import Rtl
from assocore.spec.config import core_config
from assocore.spec.faults import Faults, Site, Store
from assocore.spec.model import HopfieldModel

E1M2 = Format(1, 2)


def network(weights):
    return HopfieldModel(format=E1M2, codes=E1M2.encode(np.array(weights) * E1M2.unit))


@pytest.mark.parametrize(
    ("weights", "probe", "limit", "states", "converged"),
    [
        ([[0, 1, 0], [1, 0, 0], [0, 0, 0]], "001", 1, ["001"], True),
        ([[0, 1, 0], [1, 0, 0], [0, 0, 0]], "100", 9, ["010", "100"], False),
        ([[0, 1, 0], [1, 0, 0], [1, 0, 0]], "101", 9, ["011", "100", "011"], False),
        ([[0, 1, 1], [0, 0, 1], [0, 0, -7]], "001", 9, ["011", "111", "111"], True),
        # Neuron 0 changes in step 1 and ties in step 2, where it must not go back to the probe's.
        ([[0, 1, 1], [0, 0, -1], [0, 0, 0]], "011", 9, ["101", "101"], True),
        ([[0, 1, 0], [0, 0, 1], [1, 0, 0]], "100", 4, ["001", "010", "100", "001"], False),
        ([[0, 1, 0], [0, 0, 1], [1, 0, 0]], "100", 1, ["001"], False),
    ],
    ids=["fixed", "2-cycle", "later 2-cycle", "diagonal", "tie", "limit", "limit of 1"],
)
def test_each_way_to_end(weights, probe, limit, states, converged):
    model, probes = network(weights), [list(map(int, probe))] * 2
    found = recall(model, probes, on="icarus", lanes=1, max_half_steps=limit, trace=True)
    assert found.result(0) == found.result(1)
    result = found.result(0)
    assert [step["state"] for step in result["trace"]] == states
    assert (result["x"], result["y"], result["converged"]) == (probe, states[-1], converged)
    assert result["cycles"] == core_config(model, 1).cycles(len(states))


def test_faults_on_the_diagonal_add_nothing():
    sites = (Site("stuck1", Store.WEIGHTS, 1, 1, 2), Site("noise", Store.WEIGHTS, 1, 1, -64))
    for faults, sums in ((Faults(sites=sites), [0, 0, 0]), (Faults(stuck1=1), [14, 0, 0])):
        model = network(np.eye(3))
        found = recall(model, [1, 0, 0], on="icarus", lanes=2, faults=faults, trace=True)
        assert found.trace[0].sums.tolist() == [sums]


def test_the_directed_scenarios_reach_every_ending():
    endings = set()
    for scenario in corner_scenarios(hopfield(), 0):
        limit = scenario.request.max_half_steps
        found = golden_recall(scenario.model, scenario.request.probes, max_half_steps=limit)
        for steps, converged in zip(found.half_steps, found.converged, strict=True):
            endings.add((bool(converged), "first" if steps == 1 else steps < limit))
    assert endings >= {(True, "first"), (True, True), (False, True), (False, False)}


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (None, None),
        ("assign new_states =", "assign new_states = tied & older | ~tied & not_negative; //"),
        ("assign straying =", "assign straying = 1'h1 |"),
        ("assign crossing =", "assign crossing = 1'h0 &"),
    ],
    ids=["ours", "a BAM's ties", "no stop on a 2-cycle", "no mask"],
)
def test_cosim_tells_a_users_core_from_wrong_ones(old, new, tmp_path):
    model = replace(hopfield(9), x=None, y=None)
    export(model, tmp_path, lanes=4)
    if old:
        edit(tmp_path / "mem.v", old, new)
    rtl = Rtl((tmp_path / "mem.v",), "mem")
    report = cosim(model, on="icarus", rtl=rtl, count=1, check_cycles=True, failures=None)
    assert report.passed == (old is None)
