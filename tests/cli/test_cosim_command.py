import json
from pathlib import Path
from xml.etree import ElementTree

import pytest
from in_process import assocore
from support import textbook

from assocore.quant import Format
from assocore.sim.cases import CASES, cases_for
from assocore.sim.cosim import cosim as cosim_function
from assocore.spec.faults import FAULT_KINDS, Faults
from assocore.spec.model import BamModel
from assocore.spec.model_file import save_model

pytestmark = pytest.mark.usefixtures("workspace")


def cosim(*arguments):
    return json.loads(assocore("cosim", *arguments, "--json").stdout)


@pytest.mark.parametrize("on", ["verilator", "icarus", "amaranth"])
def test_every_value_is_counted_and_reported(on):
    report = cosim("model.npz", "probes.txt", "--on", on, "--junit", "reports/out.xml")
    # Four half-steps into y and three into x, a sum and a state a neuron; then three results.
    values = 2 * (4 * 4 + 3 * 6) + 3 * (4 + 6 + 3)
    expected = {"simulator": on, "probes": 3, "values_compared": values, "mismatches": 0}
    assert {name: report[name] for name in expected} == expected
    assert report["model_hash"] == textbook().hash
    suites = ElementTree.parse("reports/out.xml").getroot()
    assert (suites.get("tests"), suites.get("failures")) == ("1", "0")
    assert not Path("assocore-failures").exists()


def test_the_default_is_verilator_on_16_probes_even_without_stored_patterns():
    save_model(BamModel(format=Format(2, 1), codes=textbook().codes), "bare.npz")
    for model in ("model.npz", "bare.npz"):
        report = cosim(model, "--from", "y")
        assert (report["simulator"], report["probes"]) == ("verilator", 16)


def test_all_faults_at_once():
    faults = [word for kind in FAULT_KINDS for word in ("--fault", f"{kind}=0.1")]
    report = cosim("model.npz", "--on", "icarus", "--count", 2, "--seed", 7, *faults)
    assert (report["probes"], report["mismatches"], report["seed"]) == (2, 0, 7)


def test_a_report_has_the_seeds_that_repeat_it():
    def seeds(**options):
        report = cosim_function(textbook(), on="icarus", count=1, **options).to_json()
        return {name: value for name, value in report.items() if "seed" in name}

    assert seeds(seed=5) == {"seed": 5}
    assert seeds(seed=5, faults=Faults(open=0.1, seed=9)) == {"seed": 5, "fault_seed": 9}
    command = ("regress", "--on", "icarus", "--formats", "e1m2", "--seed", 5, "--json")
    assert [run["seed"] for run in json.loads(assocore(*command).stdout)["runs"]] == [5]


@pytest.mark.parametrize("on", ["icarus", "amaranth"])
def test_a_waveform_on_request(on):
    assocore("cosim", "model.npz", "x.txt", "--on", on, "--waves", "w.vcd", "--waves-from", 1)
    assert "new_states" in Path("w.vcd").read_text()


def test_the_regression_gives_the_same_for_any_number_of_workers():
    command = ("regress", "--on", "icarus,amaranth", "--formats", "e1m2", "--junit", "out.xml")
    one, two = (json.loads(assocore(*command, "--json", "--jobs", n).stdout) for n in (1, 2))
    assert one == two
    assert [run["simulator"] for run in one["runs"]] == ["icarus", "amaranth"]
    header, first, *_, last = assocore(*command, "--jobs", 1).stdout.splitlines()
    assert header.split()[:2] == ["core", "simulator"]
    assert first.split()[-1] == "pass"
    assert last == "2 passed, 0 failed"
    assert len(ElementTree.parse("out.xml").findall("testsuite")) == 2


@pytest.mark.parametrize("product", [False, True])
def test_the_regression_covers_mantissas_0_to_4_and_every_fault_on_both_simulators(product):
    cases = [case for case in CASES if (case.kind == "product") == product and not case.large]
    assert {Format.parse(case.format).mantissa_bits for case in cases} == set(range(5))
    _, scenarios = next(case for case in cases if case.faults and case.fault_kinds == "all").build(
        0
    )
    covered = {
        (kind, scenario.request.start)
        for scenario in scenarios
        for kind in (*FAULT_KINDS, "sites")
        if getattr(scenario.request.faults, kind)
    }
    assert len(covered) == (len(FAULT_KINDS) + 1) * (1 if product else 2)


def test_a_format_without_a_case_gets_every_kind_of_core():
    cases = cases_for([Format(5, 7)] * 2)
    kinds = [(case.format, case.build(0)[0].kind) for case in cases]
    assert kinds == [("e5m7", kind) for kind in ("bam", "hopfield", "product", "nearest")]
