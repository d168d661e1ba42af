"""Answers worked out from the arithmetic alone, which every back end must give."""

import numpy as np
import pytest
from amaranth.sim import Simulator
from support import bits, textbook

from assocore.base.errors import AssocoreError
from assocore.fpga.driver import Driver
from assocore.hdl.core import Core
from assocore.quant import Format
from assocore.sim import job
from assocore.sim.pysim import AmaranthBus
from assocore.sim.recall import BACK_ENDS, recall
from assocore.spec.config import core_config
from assocore.spec.faults import Faults, Site, Store
from assocore.spec.model import BamModel

everywhere = pytest.mark.parametrize("on", BACK_ENDS)


@everywhere
def test_the_textbook_memory(on):
    recalls = recall(textbook(), bits("101010", "011000"), on=on, trace=True)
    first, second = recalls.result(0), recalls.result(1)
    assert first["trace"][0] == {"layer": "y", "sums": [16, 8, -8, -16], "state": "1100"}
    assert (first["x"], first["y"], first["half_steps"]) == ("101010", "1100", 2)
    assert (second["x"], second["y"], second["converged"]) == ("111000", "1010", True)


@everywhere
def test_a_zero_sum_keeps_the_state(on):
    fmt = Format(2, 1)
    model = BamModel(format=fmt, codes=fmt.encode([[1.0, 0.0]]))
    recalls = recall(model, bits("10", "11"), on=on)
    assert [recalls.result(probe)["x"] for probe in (0, 1)] == ["10", "11"]


@everywhere
@pytest.mark.parametrize(("start", "shape"), [("x", (1, 512)), ("y", (512, 1))])
def test_512_of_the_largest_weights_add_up_exactly(on, start, shape):
    model = BamModel(format=Format(5, 10), codes=np.full(shape, 0x7FFF))
    probes = bits("1" * 512, "0" * 512)
    recalls = recall(model, probes, on=on, start=start, max_half_steps=1, trace=True)
    total = 512 * (2047 << 30)
    assert recalls.trace[0].sums.tolist() == [[total], [-total]]


@pytest.mark.slow
@pytest.mark.parametrize("on", BACK_ENDS[1:])
@pytest.mark.parametrize(
    ("fmt", "lanes", "over"), [(Format(4, 1), 16, 64), (Format(5, 10), 256, 2048)]
)
def test_the_last_weight_of_a_wide_word_counts(on, fmt, lanes, over):
    assert lanes * fmt.bits > over
    codes = np.zeros((4, lanes // 4), int)
    codes[-1, -1] = 2 * fmt.sign_bit - 1
    model, probe = BamModel(format=fmt, codes=codes), np.ones(lanes // 4)
    into_y, into_x, *_ = recall(model, probe, on=on, lanes=lanes, trace=True).trace
    assert into_y.sums.tolist() == [[0, 0, 0, -fmt.largest_units]]
    assert into_x.sums.tolist() == [[0] * (lanes // 4 - 1) + [fmt.largest_units]]


@pytest.mark.parametrize("on", ["golden", "icarus"])
def test_faults_that_meet_on_one_weight(on):
    """Each y neuron has one weight, of 3 units, so its sum shows how that weight reads."""
    model = BamModel(format=Format(1, 2), codes=np.full((4, 1), 0b0011))
    listed = [
        *[("flip", 0, 0)] * 2,
        ("noise", 1, 20),
        ("noise", 1, -5),
        ("open", 2, 0),
        ("noise", 2, 20),
        ("stuck1", 3, 2),
        ("stuck0", 3, 2),
    ]
    sites = tuple(Site(kind, Store.WEIGHTS, row, 0, value) for kind, row, value in listed)

    def sums(**rates):
        faults = Faults(**rates, sites=sites)
        recalls = recall(model, [1], on=on, faults=faults, max_half_steps=1, trace=True)
        return recalls.trace[0].sums[0].tolist()

    assert sums() == [2 * 16, 3 * -5, 0, 7 * 16]
    assert sums(flip=1) == [-4 * 16, -4 * -5, 0, -4 * 16]


def test_probes_in_many_batches_keep_their_order(monkeypatch):
    model = textbook()
    probes = np.random.default_rng(0).integers(2, size=(11, 6))
    monkeypatch.setattr(job, "_BATCH_STATES", 3 * 6)
    golden, hardware = (recall(model, probes, on=on, trace=True) for on in ("golden", "amaranth"))
    for probe in range(len(probes)):
        result = golden.result(probe)
        cycles = core_config(model).cycles(result["half_steps"])
        assert hardware.result(probe) == {**result, "cycles": cycles}


def test_the_driver_reads_shifts_back_and_names_the_format_of_another_core():
    model = BamModel(format="e2m1s3", codes=np.full((5, 6), 9), shifts=[[1, 7], [4, 2]])
    core = Core(core_config(model, 4))

    async def host(ctx):
        bus = AmaranthBus(ctx, core)
        driver = await Driver.attach(bus, model)
        await driver.load()
        assert (await driver.read_back()).tolist() == model.codes.tolist()
        assert (await driver.read_back_shifts()).tolist() == [[1, 7], [4, 2]]
        with pytest.raises(AssocoreError, match="another 6 x 5 e2m1s3 memory"):
            await Driver.attach(bus, BamModel(format="e2m1", codes=model.codes))

    simulator = Simulator(core)
    simulator.add_clock(1e-8)
    simulator.add_testbench(host)
    simulator.run()
