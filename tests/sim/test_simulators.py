import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from bundles import export
from support import assocore, textbook

from assocore.base.tools import ToolError
from assocore.sim.compiler import find_compiler
from assocore.sim.cosim import cosim
from assocore.sim.simulators import NO_VERILOG, default_simulators, find_simulator
from assocore.spec.model_file import save_model

REGRESS = ("regress", "--formats", "e1m2", "--jobs", 1)
CONDA = """
echo "$@" >> "${0%/*}/calls"
while [ "$1" != -p ]; do shift; done
mkdir -p "$2/bin"
printf '#!/bin/sh\\necho Verilator 5.052' > "$2/bin/verilator"
printf '#!/bin/sh\\necho Icarus Verilog version 13.0' > "$2/bin/iverilog"
chmod +x "$2"/bin/*
"""


@pytest.fixture
def here(machine, monkeypatch):
    """This process, on that machine, with a C++ compiler."""
    for name in set(os.environ) - set(machine.env):
        monkeypatch.delenv(name)
    for name in ("PATH", "ASSOCORE_CACHE"):
        monkeypatch.setenv(name, machine.env[name])
    machine.program("g++", "")
    return machine


def calls(machine):
    return (machine.bin / "calls").read_text().splitlines()


@pytest.mark.parametrize(
    ("name", "program", "banner", "old", "new"),
    [
        ("verilator", "verilator", "Verilator {} 2025-04-27 rev v1.2", "5.034", "5.036"),
        ("verilator", "verilator", "Verilator {} devel", "4.228", "6.002"),
        ("icarus", "iverilog", "Icarus Verilog version {} stable", "10.3", "11.0"),
    ],
)
def test_a_version_on_path_must_be_new_enough(here, name, program, banner, old, new):
    here.program(program, f"echo {banner.format(old)}")
    with pytest.raises(ToolError, match=f"or later is needed.*is version {old}.*micromamba"):
        find_simulator(name)
    path = here.program(program, f"echo {banner.format(new)}")
    found = find_simulator(name)
    assert (found.version, found.program) == (new, path)


@pytest.mark.parametrize("manager", ["micromamba", "mamba", "conda"])
def test_conda_forge_is_asked_once_and_only_if_needed(here, manager):
    here.program(manager, CONDA)
    here.program("iverilog", "echo Icarus Verilog version 11.0")
    here.program("verilator", "echo Verilator 5.006")
    assert str(find_simulator("icarus")) == "icarus 11.0"
    assert not (here.bin / "calls").exists()
    with ThreadPoolExecutor(4) as pool:
        assert {str(found) for found in pool.map(find_simulator, ["verilator"] * 4)} == {
            "verilator 5.052"
        }
    (call,) = calls(here)
    assert "--override-channels -c conda-forge" in call


@pytest.mark.parametrize(
    ("script", "message"),
    [("echo no route to host; exit 1", "no route to host"), ("exit 0", "did not install")],
)
def test_a_failing_conda_is_reported_and_tried_again_next_time(here, script, message):
    here.program("conda", script)
    with pytest.raises(ToolError, match=message):
        find_simulator("icarus")
    here.program("conda", CONDA)
    assert str(find_simulator("icarus")) == "icarus 13.0"


def test_a_compiler_that_needs_a_flag_for_coroutines_gets_it(here):
    here.program("g++", 'case "$*" in --version|*-fcoroutines*) ;; *) exit 1;; esac')
    assert find_compiler().flags == ("-std=c++20", "-fcoroutines")


def test_if_the_compiler_cannot_build_icarus_takes_over_unless_verilator_is_named(here, caplog):
    here.program("conda", CONDA)
    here.program("g++", 'test "$1" = --version || { echo no coroutine header; exit 1; }')
    assert [simulator.name for simulator in default_simulators(1)] == ["icarus"]
    assert "Verilator cannot build" in caplog.text
    assert "Using icarus 13.0" in caplog.text
    with pytest.raises(ToolError, match=r"cannot build.*no coroutine header"):
        find_simulator("verilator")


def test_one_simulator_is_fetched_though_conda_forge_lacks_the_other(here):
    here.program("conda", f'case "$*" in *iverilog=*) exit 1;; esac\n{CONDA}')
    assert [simulator.name for simulator in default_simulators()] == ["verilator"]


def test_tools_lists_what_is_there_and_what_is_not(machine):
    machine.icarus("")
    report = json.loads(assocore("tools", "--json", **machine.options()).stdout)
    assert report["found"]["icarus"] == {"version": "12.0", "where": str(machine.bin / "iverilog")}
    assert set(report["missing"]) == {"verilator", "C++"}
    assert "are on PATH" in assocore("tools", **machine.options()).stdout


@pytest.mark.slow
def test_the_data_sheets_commands_work_as_printed(tmp_path):
    sheet = (export(textbook(), tmp_path) / "mem.md").read_text()
    commands = sheet.partition("```sh\n")[2].partition("```")[0]
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(
        ["sh", "-ec", commands], cwd=tmp_path, env=env, capture_output=True, text=True, check=False
    )
    assert (done.returncode, done.stdout.count("PASS")) == (0, 2), done.stderr


def test_without_a_compiler_icarus_is_the_default_but_not_enough_for_ci(here, monkeypatch):
    here.program("conda", CONDA)
    (here.bin / "g++").unlink()
    assert [simulator.name for simulator in default_simulators()] == ["icarus"]
    monkeypatch.setenv("CI", "true")
    with pytest.raises(ToolError, match=r"C\+\+ compiler"):
        default_simulators()


@pytest.mark.parametrize("command", [REGRESS, ("cosim", "model.npz", "--count", 1)], ids=str)
def test_with_no_simulator_the_last_line_says_that_no_verilog_ran(machine, command):
    last = assocore(*command, **machine.options()).stdout.splitlines()[-1]
    assert last.startswith("No Verilog was simulated")
    assert "install micromamba" in last
    done = assocore(*command, "--json", **machine.options())
    report = json.loads(done.stdout)
    assert report.get("runs", [report])[0]["simulator"] == "amaranth"
    assert done.stderr.splitlines()[-1] == NO_VERILOG


@pytest.mark.parametrize("command", [REGRESS, ("cosim", "model.npz")], ids=str)
@pytest.mark.parametrize(
    ("options", "ci", "message"),
    [(["--on", "icarus"], "", "Icarus Verilog 11"), ([], "true", "Verilator 5.036")],
)
def test_a_missing_simulator_is_an_error_if_named_or_in_ci(machine, command, options, ci, message):
    machine.program("g++", "")
    done = assocore(*command, *options, status=2, **machine.options(CI=ci))
    assert message in done.stderr
    assert done.stdout == ""


def test_two_runs_share_an_empty_cache(machine):
    real = find_simulator("icarus").program
    note = 'test "$1" = -V || echo "$@" >> "${0%/*}/calls"'
    machine.program("iverilog", f"{note}\nexec '{real}' \"$@\"")
    (machine.bin / "vvp").symlink_to(real.with_name("vvp"))
    (machine.cache / "verilog").unlink()

    def run(_):
        return assocore("cosim", "model.npz", "--on", "icarus", **machine.options()).stdout

    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(run, range(2))
    assert first == second
    assert len(calls(machine)) == 1


@pytest.mark.slow
def test_every_folder_may_have_spaces(tmp_path):
    """Simulators that are not on PATH are fetched into this cache, so they get spaces too."""
    work, scratch, cache = (tmp_path / f"my {name}" for name in ("work", "tmp", "cache"))
    scratch.mkdir()
    save_model(textbook(), work / "a model.npz")
    env = os.environ | {"TMPDIR": str(scratch), "ASSOCORE_CACHE": str(cache)}
    for on in ("icarus", "verilator"):
        done = assocore("cosim", "a model.npz", "--on", on, "--json", cwd=work, env=env)
        assert json.loads(done.stdout)["simulator"] == on


@pytest.mark.parametrize("on", ["icarus", "verilator"])
def test_settings_for_the_users_own_benches_do_not_reach_ours(on, monkeypatch, tmp_path):
    theirs = {
        "COCOTB_TEST_FILTER": "test_uart",
        "COCOTB_TEST_MODULES": "their_bench",
        "COCOTB_TOPLEVEL": "their_top",
        "COCOTB_LIST_TESTS": "1",
        "COCOTB_RESULTS_FILE": str(tmp_path / "results.xml"),
        "GPI_EXTRA": "their_library",
        "PYGPI_USERS": "their_module:start",
        "TOPLEVEL_LANG": "vhdl",
        "COVERAGE": "line",
        "RANDOM_SEED": "random",
        "VERILATOR_ROOT": str(tmp_path),
    }
    for name, value in theirs.items():
        monkeypatch.setenv(name, value)
    assert cosim(textbook(), on=on, count=2).passed
    assert list(tmp_path.iterdir()) == []
