import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import support
from in_process import assocore
from support import EXAMPLES, textbook

from assocore.spec.config import core_config

pytestmark = pytest.mark.usefixtures("workspace")


def results(*options, probes="probes.txt"):
    output = json.loads(assocore("recall", "model.npz", probes, "--json", *options).stdout)
    assert list(output) == ["results"]
    return output["results"]


def test_results_come_in_probe_order_and_traces_only_if_asked():
    keys = ("x", "y", "converged", "half_steps", "pair", "spurious", "score", "accepted")
    assert results() == [
        dict(zip(keys, values, strict=True))
        for values in (
            ("101010", "1100", True, 2, 0, False, 6, True),
            ("111000", "1010", True, 3, 1, False, 4, True),
            ("000111", "0101", True, 2, None, True, -6, True),
        )
    ]
    assert results("--trace")[0]["trace"] == [
        {"layer": "y", "sums": [16, 8, -8, -16], "state": "1100"},
        {"layer": "x", "sums": [8, -8, 8, -8, 8, -8], "state": "101010"},
    ]


def test_the_step_limit_ends_a_recall_unconverged():
    ended = [(r["converged"], r["half_steps"]) for r in results("--max-half-steps", 2)]
    assert ended == [(True, 2), (False, 2), (True, 2)]


def test_probes_can_go_to_y():
    assert [result["x"] for result in results("--from", "y", probes="y.txt")] == [
        "101010",
        "111000",
    ]


@pytest.mark.parametrize(
    ("on", "lanes", "start"),
    [
        ("verilator", 16, "x"),
        ("verilator", 16, "y"),
        ("icarus", 1, "y"),
        ("icarus", 16, "x"),
        *(("amaranth", lanes, "xy"[lanes > 4]) for lanes in (2, 4, 8, 64)),
    ],
)
def test_every_back_end_and_lane_count_gives_the_same(on, lanes, start):
    options = ("--trace", "--from", start, "--probe-errors", 0.25, "--seed", 3)
    golden = results(*options, probes=f"{start}.txt")
    hardware = results(*options, "--on", on, "--lanes", lanes, probes=f"{start}.txt")
    config = core_config(textbook(), lanes)
    assert hardware == [{**r, "cycles": config.cycles(r["half_steps"], start)} for r in golden]


@pytest.mark.parametrize(
    "fault",
    ["flip=0.2", "stuck0=0.5", "stuck1=0.2", "open=0.5", "noise=0.2", "dead=0.5", "sites=s"],
)
def test_a_fault_changes_the_sums_alike_in_hardware(fault):
    Path("s").write_text("flip,weights,0,0,3\ndead,neurons,x,5\n")
    options = ("--trace", "--max-half-steps", 2)
    golden = results(*options, "--fault", fault, "--seed", 1)
    hardware = results(*options, "--fault", fault, "--seed", 1, "--on", "icarus")
    assert all(result.pop("cycles") for result in hardware)
    assert hardware == golden != results(*options)


def test_probe_errors_flip_distinct_bits_and_follow_the_seed():
    def probes(rate, seed):
        options = ("--max-half-steps", 1, "--probe-errors", rate, "--seed", seed)
        return [result["x"] for result in results(*options)]

    assert probes(1, 0) == ["010101", "100111", "111000"]
    assert probes(0.5, 1) == probes(0.5, 1) != probes(0.5, 2)


def test_square_states_are_drawn_where_the_terminal_can():
    upper, lower = (EXAMPLES / f"gmx-{case}.csv" for case in ("upper", "lower"))
    assocore("train", upper, lower, "--rule", "hebb", "-o", "glyphs.npz")
    for encoding in ("utf-8", "ascii"):
        env = os.environ | {"PYTHONIOENCODING": encoding}
        recall = "recall", "glyphs.npz", upper, "--probe-errors", 0.1
        text = support.assocore(*recall, env=env).stdout
        assert "probe 2: stored pair 2, converged after 3 half-steps" in text
        assert ("\N{FULL BLOCK}" in text) == (encoding == "utf-8")


def test_a_trace_in_text_shows_sums_and_energy():
    text = assocore("recall", "model.npz", "x.txt", "--trace").stdout
    assert "half-step 1 sums: 16 8 -8 -16\n  half-step 1 energy: -48\n" in text


@pytest.mark.parametrize("count", [1, 5000])
@pytest.mark.parametrize("options", [[], ["--json"]], ids=["text", "json"])
def test_a_closed_pipe_ends_the_command_quietly(count, options):
    Path("many.txt").write_text("101010\n" * count)
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "assocore.cli", "recall", "model.npz", "many.txt", *options]
    env = os.environ | {"PYTHONUNBUFFERED": ""}
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, env=env, check=False)
    os.close(writer)
    assert done.stderr == b""
