"""A program that follows the manual of release 0.1 keeps working."""

import doctest
import pkgutil

import pytest
from support import ROOT

_, *SECTIONS = (ROOT / "tests/data/examples-0.1.txt").read_text().split("\n## ")
EXAMPLES = dict(section.split("\n", 1) for section in SECTIONS)
# The margin rule has brought e1m1 with thresholds up to the target, as the changelog says.
EXAMPLES["explore"] = EXAMPLES["explore"].replace(
    "is_integer}\n{'misses'}", "is_integer} == {'misses', 'unsure'}\nTrue"
)
# A bundle has one more file.
EXAMPLES["integration"] = EXAMPLES["integration"].replace(
    "['mem.npz', 'mem_model.h'", "['mem.npz', 'mem_model.bin', 'mem_model.h'"
)

# By module, the names that its prose and tables show.
NAMES = {
    "base.errors": "AssocoreError",
    "fpga.cost": "estimate",
    "fpga.driver": "Bus.write Bus.read Bus.exchange Driver.attach Driver.load "
    "Driver.recall Driver.labels Driver.counters Driver.scrub Driver.upset",
    "fpga.manifest": "write_bundle check_bundle",
    "fpga.serial_bus": "open_serial",
    "fpga.synth": "synth",
    "golden.hebb": "train_hebb",
    "golden.imported": "import_weights",
    "golden.outcome": "outcomes",
    "golden.product.choice": "greedy_units random_units",
    "golden.product.compact": "CompactRule",
    "golden.product.hebbian": "capacity second_order_weights principal_weights",
    "golden.product.network": "Network loss gradients",
    "golden.product.paper": "PaperRule.phase_one PaperRule.phase_two",
    "golden.product.pdc": "Task count_pdc pdc_ceiling",
    "golden.product.precision": "Precision.model cosine_table exponent_scale",
    "golden.product.train": "train_product",
    "golden.recall": "recall held",
    "golden.theory.factor": "capacity_factor",
    "golden.theory.leung": "bit_error fixed_point_bound recall_bound asymptotic_tail capacity "
    "rounding_noise",
    "golden.theory.predict": "success capacity",
    "golden.train": "train add_patterns",
    "quant": "Format.parse Format.encode Format.decode Format.units Format.bits Format.bias "
    "Format.unit Format.largest Format.largest_units Format.dtype fit_scale quantise",
    "quant.packing": "pack unpack hex_image",
    "sim.axi_bus": "AxiBus",
    "sim.cosim": "cosim",
    "sim.direct": "open_direct",
    "sim.junit": "write_junit",
    "sim.monitor": "StreamScoreboard.assert_clean",
    "sim.recall": "recall recall_each",
    "sim.regression": "regress",
    "sim.simulators": "use_simulator",
    "spec.config": "CoreConfig BamConfig.cycles BamConfig.scrub_period",
    "spec.faults": "Faults Store.WEIGHTS",
    "spec.labels": "LabelTable.radius",
    "spec.model": "BamModel.protected BamModel.hash",
    "spec.stores": "tilings",
    "studies.campaign.run": "campaign Plan",
    "studies.explore.run": "explore",
    "studies.explore.workload": "Workload.of_model Workload.random",
    "studies.paper.reproduce": "reproduce",
    "studies.recall_picture": "draw_recalls",
    "studies.sweep.grid": "Grid",
    "studies.sweep.run": "sweep",
}


@pytest.mark.parametrize(
    "page", [pytest.param(p, marks=pytest.mark.slow) if p == "explore" else p for p in EXAMPLES]
)
def test_its_examples_give_what_they_gave(page, monkeypatch):
    monkeypatch.chdir(ROOT)
    examples = doctest.DocTestParser().get_doctest(EXAMPLES[page], {}, page, page, 0)
    failed, attempted = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(examples)
    assert attempted
    assert not failed


@pytest.mark.parametrize("module", NAMES)
def test_its_names_are_where_it_says(module):
    for name in NAMES[module].split():
        assert pkgutil.resolve_name(f"assocore.{module}:{name}") is not None
