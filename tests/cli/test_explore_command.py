import json
import shlex

import pytest
from in_process import assocore

from assocore.cli.main import main

SMALL = ("--rule", "hebb", "--format", "e1m1,e2m1", "--jobs", 1)


def test_from_files_to_a_cosimulated_model_and_the_command_that_comes_next(workspace):
    options = ("--probe-errors", 0, "--min-success", 1, "--lanes", 4, "--on", "icarus")
    printed = assocore("explore", "x.txt", "y.txt", "-o", "my out", *SMALL, *options).stdout
    assert "Recommended: e1m1, --lanes 4" in printed
    assert "least memory is taken by integer formats" in printed
    assert "PASS on icarus" in printed
    (nearest,) = (line for line in printed.splitlines() if "--kind nearest" in line)
    training, export = (shlex.split(part)[1:] for part in nearest.split("&&"))
    assocore(*training)
    assert "best-match memory" in assocore(*export).stdout
    command = shlex.split(printed.splitlines()[-1].removeprefix("Next: "))
    assert "6 x 4 e1m1 BAM, 4 lanes" in assocore(*command[1:]).stdout


def test_a_need_that_nothing_meets_exits_with_1(workspace):
    arguments = ("explore", "model.npz", "-o", "out", "--probe-errors", 0.5, *SMALL)
    found = json.loads(assocore(*arguments, "--json", status=1).stdout)
    assert (found["recommended"], found["cosim"]) == (None, None)
    assert {"format", "bits_per_weight", "success", "model"} <= set(found["closest"])
    assert any("--probe-errors" in line for line in found["advice"])
    assert (workspace / found["closest"]["model"]).exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "--n and --pairs"),
        ("x.txt --n 5", "leave out them or X"),
        ("model.npz y.txt", "leave out Y"),
        ("x.txt y.txt --kind hopfield", "for pairs use a BAM"),
        ("--n 8 --p 9 --pairs 2 --kind hopfield", "for pairs use a BAM"),
        ("--n 9000 --pairs 2", "8,192"),
        ("--n 8192 --pairs 100000", "from 1 to 16,384"),
        ("--n 8 --pairs 0", "the number of pairs"),
        ("x.txt --rule compact", "margin, hebb"),
        ("x.txt --min-success 95", "from 0 to 1"),
        ("x.txt --min-success 1", "at most 0.9999"),
        ("x.txt --probe-errors nan", "from 0 to 1"),
        ("x.txt --target zynq", "ecp5-85f"),
        ("x.txt --max-recall-us 0", "positive"),
        ("x.txt --format e9m1", "exponent bits"),
        ("x.txt --protect crc", "parity"),
        ("x.txt --lanes 3", "power of two"),
        ("--n 6 --pairs 2 --test x.txt y.txt", "needs patterns"),
        ("x.txt y.txt --test y.txt y.txt", "y.txt"),
        ("x.txt --keys 3", "--kind nearest"),
        ("x.txt y.txt --kind nearest --keys 1", "at least as many keys"),
        ("x.txt --hidden 3", "--kind product"),
        ("x.txt --on serial:port", "assocore cosim"),
    ],
)
def test_bad_input_is_refused_before_any_work(workspace, capsys, arguments, message):
    with pytest.raises(SystemExit) as stop:
        main(["explore", "-o", "out", *arguments.split()])
    assert stop.value.code == 2
    assert message in capsys.readouterr().err
    assert not (workspace / "out").exists()


def test_its_own_input_is_never_written_over(workspace):
    (workspace / "model.npz").rename("recommended.npz")
    assert "is an input" in assocore("explore", "recommended.npz", "-o", ".", status=2).stderr


def test_a_folder_with_someone_elses_report_is_refused(workspace):
    (workspace / "report.html").write_text("mine")
    assert "would be lost" in assocore("explore", "x.txt", "-o", ".", status=2).stderr
    assert (workspace / "report.html").read_text() == "mine"
