"""The cost model against the committed synthesis runs, the Verilog, and Yosys itself."""

import importlib
import json
from collections import Counter

import numpy as np
import pytest
from elaborated import variables
from support import ROOT

from assocore.base.errors import AssocoreError
from assocore.fpga import cost, flow
from assocore.fpga.cost_ram import Memory, place
from assocore.fpga.cost_terms import memories
from assocore.fpga.devices import DEVICES
from assocore.fpga.verilog import core_verilog
from assocore.quant import Format
from assocore.spec.config import BamConfig


@pytest.fixture
def bench(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "bench")
    return importlib.import_module("cost_runs"), importlib.import_module("fit_cost")


def test_runs_that_were_held_out_are_within_the_bounds(bench):
    runs, fitting = bench
    families = fitting.by_family(runs.read())
    assert len(families) == 3
    for own in families.values():
        assert len({(run["kind"], run["protection"]) for run in own}) == 12
        assert fitting.held_out_errors(own).max() <= 0.15
    for run in runs.read():
        assert cost.estimate(runs.config_of(run), run["target"]).brams == int(run["brams"]), run


def test_the_prices_are_those_that_the_runs_give(bench):
    runs, fitting = bench
    for family, prices in json.loads(cost.PRICES.read_text()).items():
        own = fitting.by_family(runs.read())[family]
        assert fitting.fit(own) == pytest.approx(prices, rel=1e-3, abs=1e-4)


@pytest.mark.parametrize("kind", ["bam", "hopfield", "product"])
@pytest.mark.slow
def test_the_committed_runs_are_of_the_hardware_as_it_is(bench, kind):
    """If this fails, delete bench/cost_runs.csv and run `make cost-model`."""
    runs, _ = bench
    protection = {"bam": "secded", "hopfield": "none", "product": "parity"}[kind]
    wanted = {"kind": kind, "protection": protection, "target": "ecp5-45f"}
    run = min((r for r in runs.read() if wanted.items() <= r.items()), key=lambda r: int(r["luts"]))
    config = runs.config_of(run)
    now = runs.synthesised(config, run["target"])
    assert now["brams"] == run["brams"]
    assert int(now["luts"]) == pytest.approx(int(run["luts"]), rel=0.05)
    declared = [(width, depth) for *_, width, depth in variables(core_verilog(config)) if depth > 1]
    listed = [(m.width, m.depth) for m in memories(config) for _ in range(m.copies)]
    assert Counter(declared) == Counter(listed)


@pytest.mark.parametrize("target", ["ecp5-85f", "ice40-up5k", "xc7"])
@pytest.mark.slow
def test_banks_of_any_shape_take_the_ram_that_yosys_gives_them(target):
    random, device = np.random.default_rng(5), DEVICES[target]
    depths = [2, 16, 32, 33, 512, 513, 1023, 1024, 16384, *2 ** random.uniform(1, 14, 11)]
    banks = [
        Memory("bank", int(d), int(random.integers(8, 40)), bank=True, block=33 <= int(d) < 1024)
        for d in depths
    ]
    lines = ["module top(input clock, write, read, input [13:0] at, input [39:0] data,"]
    lines += [", ".join(f"output reg [{b.width - 1}:0] q{n}" for n, b in enumerate(banks)), ");"]
    for n, bank in enumerate(banks):
        at = f"at[{(bank.depth - 1).bit_length() - 1}:0]"
        lines += ['(* ram_style = "block" *)'] * bank.block
        lines += [
            f"reg [{bank.width - 1}:0] m{n} [{bank.depth - 1}:0];",
            f"always @(posedge clock) if (write) m{n}[{at}] <= data;",
            f"always @(posedge clock) if (read && !write) q{n} <= m{n}[{at}];",
        ]
    netlist = flow.synthesise("\n".join([*lines, "endmodule"]), "verilog", device, "top", pins=True)
    cells = flow.cell_counts(netlist)
    blocks = {"DP16KD": 1, "SB_RAM40_4K": 1, "SB_SPRAM256KA": 1, "RAMB18E1": 1, "RAMB36E1": 2}
    placed = [place(bank, device.family) for bank in banks]
    expected = sum(each.count for each in placed if each.resource in ("bram", "spram"))
    assert sum(cells.get(name, 0) * size for name, size in blocks.items()) == expected


def test_each_kind_of_ram_and_the_luts_must_fit():
    def short_of(target, n, name, lanes):
        return cost.estimate(
            BamConfig(n=n, p=n, format=Format.parse(name), lanes=lanes), target
        ).short_of

    assert short_of("ice40-up5k", 512, "e2m1", 16) == ()
    assert short_of("ice40-up5k", 512, "e2m2", 16) == ("SPRAM",)
    assert short_of("ice40-hx8k", 512, "e2m1", 16) == ("block RAM",)
    assert "LUTs" in short_of("ecp5-25f", 64, "e4m3", 512)
    assert short_of("xc7", 8192, "e4m3", 2048) == ()


def test_fault_logic_is_refused_and_not_guessed():
    with pytest.raises(AssocoreError, match="no fault logic"):
        cost.estimate(BamConfig(n=8, p=8, format=Format(2, 1), faults=True))
