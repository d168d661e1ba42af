import os
import shlex

import pytest
from capped import refused_here
from support import assocore

TRAIN = "train x.txt y.txt -o model.npz"
PRODUCT = "train x.txt --kind product -o model.npz"
RECALL = "recall model.npz probes.txt"
COSIM = "cosim model.npz --on amaranth --junit out.xml"
REGRESS = "regress --on amaranth --junit out.xml"
FILES = {
    "empty.txt": b"",
    "ragged.txt": b"101010\n1010\n",
    "three.csv": b"1,0,2,1,0,1\n1,0,1,1,0,1\n",
    "binary.txt": bytes(range(256)),
    "long.txt": b"1" * 8193 + b"\n",
    "outside.csv": b"open,weights,4,0\n",
    "two.csv": b"open,weights,0,0\nopen,weights,0,1\n",
    "many.csv": b"open,weights,0,0\n" * 257,
}


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("train absent.txt y.txt -o model.npz", "absent.txt"),
        ("train . y.txt -o model.npz", "in the input folder"),
        ("train empty.txt y.txt -o model.npz", "empty.txt"),
        ("train ragged.txt y.txt -o model.npz", "line 2"),
        ("train three.csv y.txt -o model.npz", "three.csv"),
        ("train binary.txt y.txt -o model.npz", "binary.txt"),
        ("train long.txt long.txt -o model.npz", "8,192"),
        ("train probes.txt y.txt -o model.npz", "3 patterns"),
        ("train x.txt y.txt -o x.txt", "is an input"),
        ("train x.txt y.txt -o .", "cannot write"),
        ("train x.txt y.txt -o x.txt/m.npz", "cannot write"),
        ("train x.txt y.txt", "--output"),
        (f"{TRAIN} --format e9m1", "exponent"),
        (f"{TRAIN} --format fp8", "fp8"),
        (f"{TRAIN} --format ''", "format"),
        (f"{TRAIN} --scale big", "scale"),
        (f"{TRAIN} --scale 0", "scale"),
        (f"{TRAIN} --scale nan", "scale"),
        (f"{TRAIN} --rounding up", "rounding"),
        (f"{TRAIN} --kind lstm", "kind"),
        (f"{TRAIN} --kind ''", "kind"),
        (f"{TRAIN} --rule paper", "rule"),
        (f"{TRAIN} --hidden 4", "--kind product"),
        (f"{TRAIN} --seed -1", "seed"),
        (f"{PRODUCT} --rule hebb", "rule"),
        (f"{PRODUCT} --hidden 0", "hidden"),
        (f"{PRODUCT} --exponent-format ''", "format"),
        (f"{PRODUCT} --table-bits 40", "table"),
        (f"{PRODUCT} --min-success 2", "not 2"),
        (f"{PRODUCT} -o x.txt/m.npz", "cannot write"),
        ("recall absent.npz probes.txt", "absent.npz"),
        ("recall probes.txt model.npz", "probes.txt"),
        ("recall cut.npz probes.txt", "cut.npz"),
        ("recall model.npz y.txt", "6"),
        (f"{RECALL} --on modelsim", "modelsim"),
        (f"{RECALL} --from z", "x, y"),
        (f"{RECALL} --lanes 3", "power of two"),
        (f"{RECALL} --lanes many", "--lanes"),
        (f"{RECALL} --max-half-steps 0", "half-steps"),
        (f"{RECALL} --max-half-steps 65536", "half-steps"),
        (f"{RECALL} --probe-errors 1.5", "probe errors"),
        (f"{RECALL} --probe-errors nan", "probe errors"),
        (f"{RECALL} --seed {2**64}", "seed"),
        (f"{RECALL} --fault rust=0.1", "rust"),
        (f"{RECALL} --fault flip", "needs a value"),
        (f"{RECALL} --fault flip=2", "flip"),
        (f"{RECALL} --fault flip=1e-12", "too small"),
        (f"{RECALL} --fault sites=absent.csv", "absent.csv"),
        (f"{RECALL} --fault sites=outside.csv", "row"),
        (f"{RECALL} --fault sites=many.csv --on icarus", "at most 256"),
        (f"{COSIM} y.txt", "6"),
        (f"{COSIM} --on golden", "golden"),
        (f"{COSIM} --count 0", "probes"),
        (f"{COSIM} --fault-slots 0", "fault sites"),
        (f"{COSIM} --fault-slots 1 --fault sites=two.csv", "--fault-slots"),
        (f"{COSIM} --waves absent/w.vcd", "cannot write"),
        (f"{COSIM} --waves out.xml", "same file"),
        (f"{COSIM} --waves w.vcd --waves-from 16", "first probe"),
        (f"{COSIM} --junit model.npz", "is an input"),
        (f"{COSIM} --junit two.csv --fault sites=two.csv", "is an input"),
        (f"{COSIM} --junit . --waves w.vcd", "cannot write"),
        (f"{COSIM} --top mine", "--rtl"),
        (f"{REGRESS} --on modelsim", "modelsim"),
        (f"{REGRESS} --formats fp8", "fp8"),
        (f"{REGRESS} --formats e5m10", "Verilator"),
        (f"{REGRESS} --jobs 0", "jobs"),
        (f"{REGRESS} --junit x.txt/out.xml", "cannot write"),
    ],
)
def test_bad_input_gets_a_short_message_and_changes_no_file(workspace, command, cause):
    for name, content in (
        FILES | {"cut.npz": (workspace / "model.npz").read_bytes()[:300]}
    ).items():
        (workspace / name).write_bytes(content)
    message = refused_here(workspace, *shlex.split(command), "--json")
    assert cause in message.splitlines()[-1]
    assert len(message) < 300


@pytest.mark.parametrize("command", [[], ["train"], ["recall"], ["cosim"], ["regress"]], ids=str)
def test_help_imports_nothing_heavy(command):
    done = assocore(*command, "--help", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.stdout.startswith("Usage: assocore")
    assert imported & {"typer", "numpy", "amaranth", "cocotb"} == {"typer"}
