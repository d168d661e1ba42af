import re
from dataclasses import replace

import numpy as np
import pytest
from amaranth.sim import Simulator
from support import textbook

from assocore.base.errors import AssocoreError
from assocore.fpga.driver import Driver
from assocore.fpga.verilog import core_verilog
from assocore.hdl.core import Core
from assocore.quant import Format
from assocore.sim.cases import Case
from assocore.sim.cosim import compare
from assocore.sim.job import Job
from assocore.sim.pysim import AmaranthBus
from assocore.sim.recall import recall
from assocore.sim.simulators import find_simulator
from assocore.sim.target import Target
from assocore.spec.config import BamConfig, core_config
from assocore.spec.faults import Store
from assocore.spec.limits import MAX_LANES
from assocore.spec.model import BamModel

E4M1 = Format(4, 1)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("kind", ["bam", "hopfield", "product"])
def test_a_random_small_core_matches_the_golden_model(kind, seed):
    rng, faults = np.random.default_rng([seed, len(kind)]), seed == 0

    def pick(low, high):
        return int(rng.integers(low, high + 1))

    case = Case(
        f"e{pick(1, 5)}m{pick(0, 4)}",
        n=pick(1, 5 if faults else 12),
        p=pick(1, 5 if faults else 12),
        lanes=1 << pick(0, 3 if faults else 6),
        faults=faults,
        thresholds=kind != "product" and seed % 2 == 1,
        kind=kind,
        hidden=pick(1, 9),
        exponent_format=f"e{pick(1, 4)}m{pick(0, 4)}",
        table_bits=pick(1, 7),
        protection={5: "parity", 7: "secded"}.get(seed, "none"),
    )
    if kind == "hopfield":
        case = replace(case, p=case.n)
    config, scenarios = case.build(seed)
    if faults:
        scenarios = [s for s in scenarios if s.name.startswith(("all faults", "widest"))]
    job = Job(scenarios, compare=True, trace=True)
    report = compare(Target(find_simulator("amaranth"), config), job, None)
    assert report.passed, (case, report.failure())
    assert report.total.probes == sum(len(s.request.probes) for s in scenarios)


@pytest.mark.parametrize(
    "case",
    [
        Case("binary", 35, 19, 128),
        Case("e1m0s1", 19, 11, 128, thresholds=True, protection="secded"),
        Case("binary", 9, 9, 128, kind="hopfield", mask=True),
        Case("e1m0s1", 5, 9, 128, kind="product", hidden=11, exponent_format="e1m0"),
        Case("binary", 19, 3, 128, kind="nearest", keys=11, labelled=True, protection="parity"),
        pytest.param(Case("binary", 7, 6, 128, faults=True), marks=pytest.mark.slow),
    ],
    ids=str,
)
def test_words_of_four_tiles_match_the_golden_model(case, monkeypatch):
    """As with 4,096 lanes, eight rows are summed at once; but here of 16 inputs, not of 512."""
    monkeypatch.setattr("assocore.spec.core._MOST_INS", 16)
    config, scenarios = case.build(0)
    assert config.stores[Store.WEIGHTS].word_tiles == 4
    if case.faults:
        scenarios = [s for s in scenarios if s.name.startswith("all faults")]
    job = Job(scenarios, compare=True, trace=True)
    report = compare(Target(find_simulator("amaranth"), config), job, None)
    assert report.passed, report.failure()


@pytest.mark.parametrize(("lanes", "fewer"), [(32, None), (64, None), (128, 64), (2048, 64)])
def test_lanes_that_only_add_area_are_named(caplog, lanes, fewer):
    BamConfig(n=32, p=8, format=E4M1, lanes=lanes).warn_of_idle_lanes()
    said = f"{lanes} lanes only add area: this memory recalls in as few cycles with {fewer}"
    assert caplog.messages == ([said] if fewer else [])


@pytest.mark.parametrize("lanes", [1, 16, 64])
def test_a_5_by_3_matrix_and_its_thresholds_read_back(lanes):
    codes = np.arange(49, 64).reshape(5, 3)
    model = BamModel(format=E4M1, codes=codes, x_thresholds=[1, 2, 3], y_thresholds=[4, 5, 6, 7, 8])
    core, read = Core(core_config(model, lanes)), []

    async def bench(ctx):
        driver = await Driver.attach(AmaranthBus(ctx, core), model)
        await driver.load()
        for store in (Store.WEIGHTS, Store.THRESHOLDS):
            read.append((await driver.read_back(store)).tolist())

    simulator = Simulator(core)
    simulator.add_clock(1e-8)
    simulator.add_testbench(bench)
    simulator.run()
    assert read == [codes.tolist(), [[4, 5, 6, 7, 8], [1, 2, 3, 0, 0]]]


@pytest.mark.parametrize(
    "illegal",
    [
        *({"lanes": lanes} for lanes in (0, -4, 3, 24, 2 * MAX_LANES)),
        *({layer: size} for layer in "np" for size in (0, 8193)),
        *({"faults": True, "fault_slots": slots} for slots in (0, 257)),
    ],
    ids=str,
)
def test_an_illegal_parameter_stops_elaboration(illegal):
    with pytest.raises(AssocoreError, match="must be"):
        Core(BamConfig(**{"n": 4, "p": 4, "format": E4M1, **illegal}))


def test_a_build_without_faults_has_no_fault_logic():
    plain = core_config(textbook(), trace=True)

    def traces(config):
        text = core_verilog(config)
        return set(re.findall(r"(?<!de)fault|stuck|flip|noise|gain|dead|site_key| \* ", text))

    assert traces(plain) == set()
    assert traces(replace(plain, faults=True)) >= {"fault", "stuck", "flip", "gain", "dead"}


def test_a_build_without_protection_has_none_of_its_logic():
    def traces(protection):
        text = core_verilog(core_config(textbook().protected(protection)))
        return set(re.findall(r"scrub|check|syndrome", text))

    assert traces("none") == set()
    assert traces("parity") == {"scrub", "check"}
    assert traces("secded") == {"scrub", "check", "syndrome"}


def test_the_verilog_of_512_by_512_has_no_line_a_memory_word():
    small, large = (core_verilog(BamConfig(n=n, p=n, format=E4M1)) for n in (32, 512))
    assert len(large) < 200_000
    assert large.count("\n") < 1.2 * small.count("\n")


@pytest.mark.parametrize("faults", [False, True])
@pytest.mark.parametrize("lanes", [1 << power for power in range(MAX_LANES.bit_length())])
def test_a_half_step_of_512_by_512_keeps_every_lane_busy(lanes, faults):
    config = BamConfig(n=512, p=512, format=E4M1, lanes=lanes, faults=faults)
    reads = 512 * 512 // lanes
    for layer in "xy":
        assert reads <= config.half_step_cycles(layer) <= 1.1 * reads + 32


@pytest.mark.parametrize("hidden", [16, 303])
def test_a_product_core_takes_a_cycle_a_hidden_unit(hidden):
    config, (scenario, *_) = Case("e2m2", 30, 30, 32, kind="product", hidden=hidden).build(0)
    recalls = recall(scenario.model, scenario.request.probes[:2], on="icarus", lanes=32)
    assert recalls.cycles.tolist() == [config.cycles()] * 2
    assert config.cycles() <= hidden + 32
