"""One wrong bit, planted in the emitted Verilog, must be found, named and replayed."""

import json
import logging
import os
import re
import shlex
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import pytest
from support import assocore, bits, textbook

from assocore.cli.main import main
from assocore.fpga.verilog import core_verilog
from assocore.golden.recall import recall
from assocore.sim import board, design
from assocore.sim.cosim import cosim
from assocore.sim.job import Outcome
from assocore.sim.scoreboard import Mismatch, Scoreboard, Tally
from assocore.spec.config import core_config
from assocore.spec.faults import Faults, Site, Store
from assocore.spec.model_file import save_model
from assocore.spec.recalls import Request

REPLAY = "Replay with a waveform: "


@pytest.fixture(autouse=True)
def _folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_model(textbook(), "model.npz")
    Path("probes.txt").write_text("011000\n101010\n")


@pytest.fixture
def plant(monkeypatch):
    def plant(name, wrong="({0}) ^ 1'b1"):
        def verilog(config):
            text, count = re.subn(
                rf"(assign {name} =|\b{name} <=) (.*);",
                lambda match: f"{match[1]} {wrong.format(match[2])};",
                core_verilog(config),
            )
            assert count == 1
            return text

        monkeypatch.setattr(design, "core_verilog", verilog)

    return plant


@pytest.fixture
def failing(capsys, monkeypatch):
    """Run a command in this process, where the bit is planted, and demand exit status 1."""
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    monkeypatch.setattr(logging.getLogger("assocore"), "handlers", [])

    def run(*arguments):
        with pytest.raises(SystemExit) as ending:
            main(list(arguments))
        assert ending.value.code == 1
        return capsys.readouterr().out

    return run


def replay_of(output):
    return next(line for line in output.splitlines() if REPLAY in line).partition(REPLAY)[2]


def assert_waveform(path):
    header, _, changes = Path(path).read_text().partition("$enddefinitions")
    assert "new_states" in header
    assert len(re.findall(r"(?m)^#\d+$", changes)) > 20


@pytest.mark.parametrize("on", ["icarus", "verilator"])
def test_cosim_names_a_wrong_state_and_its_replay_shows_it_again(on, plant, failing):
    plant("new_states")
    Path("probes.txt").write_text("101010\n")
    options = ["--on", on, "--junit", "out.xml", "--failures", "what failed"]
    output = failing("cosim", "model.npz", "probes.txt", *options)
    message = (
        "probe 0, half-step 1, neuron y[0]: the state is -1 in hardware, 1 in the golden model"
    )
    assert message in output
    assert output.splitlines()[-1].startswith("FAIL")
    suites = ElementTree.parse("out.xml").getroot()
    assert (suites.get("tests"), suites.get("failures")) == ("1", "1")
    assert suites.find(".//failure").get("message") == message

    (waves,) = Path("what failed").glob("*/waves.vcd")
    assert_waveform(waves)
    waves.unlink()
    assert message in failing(*shlex.split(replay_of(output))[1:])
    assert_waveform(waves)


def test_a_wrong_low_bit_of_one_sum_is_found_though_every_state_is_right(plant, failing):
    # Only the second probe's first sum is 16.
    plant("trace__sums", "({0}) ^ (trace__layer == 0 && ({0}) % 32 == 16)")
    Path("probes.txt").write_text("111111\n101010\n")
    arguments = ["model.npz", "probes.txt", "--on", "icarus", "--max-half-steps", "1", "--json"]
    report = json.loads(failing("cosim", *arguments))
    assert report["mismatches"] == 1
    assert report["first_mismatches"] == [
        {"probe": 1, "half_step": 1, "neuron": "y[0]", "what": "the sum"}
        | {"golden": 16, "hardware": 17}
    ]
    assert "probe 1, half-step 1, neuron y[0]" in failing(*shlex.split(report["replay"])[1:])


def test_regress_fails_and_its_replay_runs_in_a_shell(plant, failing):
    plant("new_states")
    options = ["--on", "icarus", "--formats", "e1m2", "--jobs", "1", "--junit", "out.xml"]
    output = failing("regress", *options)
    assert re.search(
        r"probe 0, half-step 1, neuron y\[0\]: the state is -?1 in hardware, -?1 in the golden",
        output,
    )
    assert output.splitlines()[-1] == "0 passed, 1 failed"
    suites = ElementTree.parse("out.xml").getroot()
    assert int(suites.get("failures")) == len(suites.findall(".//failure")) > 0

    (waves,) = Path().glob("assocore-failures/*/waves.vcd")
    waves.unlink()
    # The bit is planted in this process alone, so this is the replay after a repair.
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    subprocess.run(replay_of(output), shell=True, check=True, env=os.environ | {"PATH": path})
    assert_waveform(waves)


def test_a_replay_has_the_same_faults_and_direction(plant, failing):
    plant("trace__sums")
    faults = Faults(noise=0.3, open=0.2, sites=(Site("noise", Store.WEIGHTS, 1, 0, -37),), seed=9)
    report = cosim(textbook(), on="icarus", start="y", count=1, faults=faults)
    assert report.failure()[0] in failing(*shlex.split(report.replay.command)[1:])


def test_a_replay_has_the_same_upsets(plant, failing):
    # The first sum is 16 unless an upset changes it.
    plant("trace__sums", "({0}) ^ (trace__layer == 0 && ({0}) % 32 != 16)")
    options = {"on": "icarus", "max_half_steps": 1}
    assert cosim(textbook(), bits("101010"), **options).passed
    report = cosim(
        textbook(), bits("101010"), faults=Faults(upsets={Store.WEIGHTS: [3]}), **options
    )
    assert report.failure()[0] in failing(*shlex.split(report.replay.command, comments=True)[1:])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"weights": [1', "upsets.json does not list upsets"),
        ("[1]", "upsets.json does not list upsets"),
        ('{"weight": [1]}', "upsets.json does not list upsets"),
        ('{"weights": [[1], 2]}', "upsets.json does not list upsets"),
        ('{"weights": [true]}', "whole numbers"),
        ('{"weights": [128]}', "an upset of the weights must be from 0 to 127"),
    ],
)
def test_a_bad_list_of_upsets_is_bad_input(text, message):
    Path("upsets.json").write_text(text)
    arguments = ["model.npz", "--on", "amaranth", "--upsets", "upsets.json"]
    assert message in assocore("cosim", *arguments, status=2).stderr


def test_a_board_is_replayed_with_its_own_lanes_and_fault_logic(monkeypatch):
    built = core_config(textbook(), 4, fault_slots=8)
    outcome = Outcome(built, {"the model": Tally(1, 1, 1, [Mismatch(0, "converged", 1, 0)])})
    monkeypatch.setattr(board.SerialBoard, "run", lambda *_: outcome)
    command = cosim(textbook(), on="serial:board").replay.command
    assert "--lanes 4 --fault-slots 8" in command


def test_unknown_bits_are_a_mismatch_of_the_probe_that_has_them(plant):
    plant("trace__sums", "({0}) % 32 == 16 ? 1'bx : ({0})")
    probes = bits("111111", "111111", "101010", "111111")
    report = cosim(textbook(), probes, on="icarus", max_half_steps=1, failures=None)
    assert not report.passed
    assert "probe 2: trace_sums has unknown bits" in report.failure()[0]
    assert not Path("assocore-failures").exists()


def test_a_failure_that_cannot_be_kept_is_still_reported(plant, failing):
    plant("new_states")
    output = failing("cosim", "model.npz", "--on", "icarus", "--failures", "probes.txt")
    assert "in hardware" in output


@pytest.mark.parametrize("name", ["x", "y", "converged", "half_steps", "cycles"])
def test_the_scoreboard_sees_one_wrong_value_in_a_result(name):
    model = textbook()
    config, request = core_config(model), Request.checked(model, bits("101010", "101010"))
    right = recall(model, request.probes)
    right = replace(right, cycles=right.half_steps * 0 + config.cycles(2))
    values = getattr(right, name).copy()
    values.flat[-1] = 0
    board = Scoreboard(model, config)
    with pytest.raises(AssertionError, match="no recall"):
        board.assert_clean()
    board.check(request, right)
    board.assert_clean()
    board.check(request, replace(right, **{name: values}))
    with pytest.raises(AssertionError, match="1 values differ:\nprobe 3"):
        board.assert_clean()
