"""Simulators and workers that die, and runs that are stopped."""

import os
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress
from functools import partial

import pytest
from support import assocore

from assocore.base.errors import AssocoreError
from assocore.base.tools import ToolError, run_tool
from assocore.base.workers import map_unordered
from assocore.quant import Format

pytestmark = pytest.mark.timeout(120)

COSIM = ("cosim", "model.npz", "--on", "icarus", "--junit", "out.xml")
REGRESS = ("regress", "--on", "icarus", "--formats", "e1m2,e3m4", "--jobs", 2, "--junit", "out.xml")
# A tool with a child. Both hold the named pipe open, so its end shows that both are gone.
ENDLESS = 'exec 3> "${0%/*}/alive"; sleep 300 & echo $$ $PPID >&3; wait'


@contextmanager
def running(machine, command, tools):
    """The command once that many tools are busy, the ids of each and its parent, and the pipe."""
    os.mkfifo(machine.bin / "alive")
    with subprocess.Popen(
        [sys.executable, "-m", "assocore.cli", *map(str, command)],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        # A test run in the background inherits an ignored SIGINT.
        preexec_fn=partial(signal.signal, signal.SIGINT, signal.SIG_DFL),
        **machine.options(),
    ) as process:
        ids = []
        try:
            with (machine.bin / "alive").open() as alive:
                ids += [tuple(map(int, alive.readline().split())) for _ in range(tools)]
                yield process, ids, alive
        except BaseException:
            for group in (process.pid, *(tool for tool, _ in ids)):
                with suppress(ProcessLookupError):
                    os.killpg(group, signal.SIGKILL)
            raise


@pytest.mark.parametrize(("command", "tools"), [(COSIM, 1), (REGRESS, 2)], ids=["cosim", "regress"])
@pytest.mark.parametrize(
    ("send", "number"),
    [(os.killpg, signal.SIGINT), (os.kill, signal.SIGTERM), (os.killpg, signal.SIGTERM)],
    ids=["ctrl-c", "sigterm", "sigterm to the group"],
)
def test_a_stopped_run_leaves_nothing_behind(machine, command, tools, send, number):
    machine.icarus(ENDLESS)
    with running(machine, command, tools) as (process, _, alive):
        send(process.pid, number)
        # Workers hold these pipes too, so this waits for them as well.
        assert process.communicate() == ("", "")
        assert alive.read() == ""
    assert process.returncode == 128 + number
    assert not (machine.folder / "out.xml").exists()
    assert list((machine.folder / "tmp").iterdir()) == []


def test_ctrl_c_cannot_reach_a_worker_that_is_still_starting(machine):
    (machine.folder / "sitecustomize.py").write_text(
        "import os, signal, sys\n"
        "if 'assocore.base.workers' in sys.orig_argv:\n"
        "    os.kill(os.getpid(), signal.SIGINT)\n"
    )
    machine.icarus("exit 0")
    done = assocore(*REGRESS, status=2, **machine.options(PYTHONPATH=str(machine.folder)))
    assert done.stderr == "assocore: icarus ended before the bench did\n"


def test_ctrl_c_ends_the_compilers_of_verilators_library(machine):
    machine.program("verilator", 'test "$1" = --cc && mkdir model; echo 5.052')
    machine.program("g++", f'case "$*" in *unit.o) {ENDLESS};; esac')
    with running(machine, ("cosim", "model.npz", "--on", "verilator"), 1) as (process, _, alive):
        os.killpg(process.pid, signal.SIGINT)
        assert "Traceback" not in process.communicate()[1]
        alive.read()
    assert process.returncode == 130
    assert list(machine.cache.glob("verilator*/*/.complete")) == []


def test_a_killed_worker_ends_the_regression(machine):
    machine.icarus(ENDLESS)
    with running(machine, REGRESS, 2) as (process, ids, alive):
        os.kill(ids[0][1], signal.SIGKILL)
        errors = process.communicate()[1]
        assert alive.read() == ""
    assert process.returncode == 2
    assert errors.startswith("assocore: a worker was ended by signal 9")
    assert errors.count("\n") == 1


@pytest.mark.parametrize(
    ("command", "script", "message"),
    [
        (COSIM, "kill -KILL $$", "vvp was ended by signal 9"),
        (COSIM, "echo no such module; exit 3", "vvp failed with status 3:\nno such module"),
        (COSIM, "exit 0", "icarus ended before the bench did"),
        (REGRESS, "exit 0", "icarus ended before the bench did"),
    ],
)
def test_a_simulator_that_dies_is_never_a_pass(machine, command, script, message):
    machine.icarus(script)
    done = assocore(*command, status=2, **machine.options())
    assert message in done.stderr
    assert done.stdout == ""


def test_a_signal_just_as_a_tool_starts_still_ends_it(monkeypatch):
    start, started = subprocess.Popen, []

    def interrupted(*arguments, **options):
        started.append(start(*arguments, **options))
        signal.raise_signal(signal.SIGTERM)
        return started[0]

    monkeypatch.setattr(subprocess, "Popen", interrupted)
    before = signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    try:
        with pytest.raises(SystemExit):
            run_tool(["sleep", "30"])
    finally:
        signal.signal(signal.SIGTERM, before)
    assert started[0].returncode == -signal.SIGKILL


def test_a_tool_that_hangs_is_ended():
    with pytest.raises(ToolError, match="sleep did not finish"):
        run_tool(["sleep", "300"], timeout=0.01)


def test_workers_do_each_task_once_and_pass_errors_on():
    assert sorted(map_unordered(abs, range(-9, 0), jobs=2)) == list(range(1, 10))
    assert list(map_unordered(abs, [], jobs=2)) == []
    with pytest.raises(AssocoreError, match="float"):
        list(map_unordered(Format.parse, ["e2m1", "float", "e4m1"], jobs=2))
