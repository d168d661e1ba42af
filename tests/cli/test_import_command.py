import json
from pathlib import Path

import numpy as np
import pytest
from in_process import assocore
from support import textbook

from assocore.golden.hebb import hebb
from assocore.spec.model_file import load_model

pytestmark = pytest.mark.usefixtures("workspace")
WEIGHTS = hebb(textbook().x, textbook().y)


def test_a_matrix_with_its_thresholds_and_patterns():
    np.savetxt("w.csv", WEIGHTS.T, delimiter=",")
    np.save("y.npy", [0.5, 0, 0, -1])
    Path("x.csv").write_text("0\n0\n0\n0\n0\n1.5\n")
    files = ["w.csv", "--transpose", "--thresholds", "y.npy", "--thresholds", "x.csv"]
    options = ["--patterns", "x.txt", "y.txt", "--format", "e2m1", "--scale", 1, "--json"]
    options += ["--protect", "secded"]
    summary = json.loads(assocore("import", *files, *options, "-o", "m.npz").stdout)
    model = load_model("m.npz")
    assert (summary["held"], summary["model_hash"]) == (2, model.hash)
    assert model.protection == "secded"
    assert np.array_equal(model.codes, textbook().codes)
    assert (model.y_thresholds.tolist(), model.x_thresholds[5]) == ([1, 0, 0, -2], 3)


def test_patterns_are_optional_and_checked():
    np.save("w.npy", WEIGHTS * 0)
    assert "6 x 4 e4m1 BAM" in assocore("import", "w.npy", "-o", "m.npz").stdout
    done = assocore("import", "w.npy", "--patterns", "x.txt", "y.txt", "-o", "m.npz", status=1)
    assert "x.txt, line 2" in done.stderr
    assert "too many" in assocore("import", "w.npy", "y.txt", "-o", "m.npz", status=2).stderr
