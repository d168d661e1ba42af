import json
from pathlib import Path

import pytest
from in_process import assocore

pytestmark = pytest.mark.usefixtures("workspace")


@pytest.mark.parametrize("on", ["golden", "icarus"])
def test_recall_says_what_the_protection_did(on):
    Path("sites.csv").write_text("flip,weights,0,0,3\n")
    command = ["recall", "model.npz", "x.txt", "--fault", "sites=sites.csv", "--on", on]
    first = json.loads(assocore(*command, "--protect", "secded", "--json").stdout)["results"][0]
    assert (first["y"], first["corrected"], first["detected"]) == ("1100", True, False)
    if on == "golden":
        assert "detected and not corrected" in assocore(*command, "--protect", "parity").stdout
        assert "none, parity" in assocore(*command, "--protect", "ecc", status=2).stderr


@pytest.mark.slow
def test_a_bundle_remembers_its_protection_and_cosim_asks_for_it():
    assocore(
        "verilog", "model.npz", "-o", "rtl", "--top", "mem", "--protect", "secded", "--preload"
    )
    assocore("verilog", "model.npz", "-o", "rtl", "--check")
    assocore("verilog", "model.npz", "-o", "rtl", "--check", "--protect", "none", status=1)
    cosim = ["cosim", "model.npz", "--on", "icarus", "--top", "mem", "--rtl", "rtl/mem.v"]
    assert "--protect secded" in assocore(*cosim, status=2).stderr
    assert "corrected, detected" in assocore(*cosim, "--protect", "secded", "--preloaded").stdout
