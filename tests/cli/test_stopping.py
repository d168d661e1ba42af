"""Ctrl-C and kill at the worst moments. tests/sim/test_endings.py has them during a simulation."""

import os
import signal
import threading
import time
from unittest.mock import Mock

import pytest
from capped import WITH_TOOLS, capped, refused
from distributed import LocalCluster

from assocore.cli.main import main
from assocore.cli.process import run_command

TRAIN = "train x.txt y.txt --rule hebb -o model.npz"
SWEEP = ("sweep", "--n", 64, "--pairs", 5, "--sets", 10**7, "-o", "out")
# Runs before all else, and takes an action at the first audit event that has the given words.
HOOK = """
import os, signal, sys, time

def ctrl_c():
    os.killpg(0, signal.SIGINT)
    time.sleep(30)

def converted():
    try:
        ctrl_c()
    except BaseException:
        raise ImportError("as an extension module reports it")

def in_a_finaliser():
    type("Doomed", (), {{"__del__": lambda _: ctrl_c()}})()
    time.sleep(300)

def amid_a_design():
    from amaranth.hdl import Fragment, Module
    used, unused = Fragment.get(Module(), None), Module()
    ctrl_c()

def tell_pid():
    with open("pid", "w") as file:
        file.write(str(os.getpid()))

def watch(event, details, armed=["assocore.cli" in sys.orig_argv]):
    if armed[0] and event == {event!r} and {words!r} in str(details):
        armed[0] = False
        {action}()

sys.addaudithook(watch)
"""


@pytest.fixture
def hook(tmp_path_factory):
    def variables(event, words, action="ctrl_c"):
        folder = tmp_path_factory.mktemp("hook")
        (folder / "sitecustomize.py").write_text(HOOK.format_map(locals()))
        return os.pathsep.join(filter(None, [str(folder), os.environ.get("PYTHONPATH")]))

    return variables


@pytest.mark.parametrize(
    ("moment", "status"),
    [
        (("import", "typer"), -signal.SIGINT),
        (("import", "numpy._core._multiarray_umath"), 130),
        (("import", "numpy", "converted"), 130),
        (("import", "numpy", "in_a_finaliser"), 130),
        (("import", "numpy", "amid_a_design"), 130),
        (("open", ".part"), 130),
    ],
    ids=str,
)
def test_ctrl_c_is_quiet_and_changes_nothing(workspace, hook, moment, status):
    assert refused(workspace, *TRAIN.split(), status=status, PYTHONPATH=hook(*moment)) == ""


def test_ctrl_c_ends_a_run_on_dask_and_takes_its_pieces_back(workspace, hook):
    settings = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": None}
    with LocalCluster(n_workers=0, scheduler_port=0, **settings) as cluster:
        tasks = cluster.scheduler.tasks

        def interrupt():
            # With no worker, the run hands its first pieces in and waits.
            while not tasks:
                time.sleep(0.05)
            os.killpg(int((workspace / "pid").read_text()), signal.SIGINT)

        threading.Thread(target=interrupt, daemon=True).start()
        path = hook("import", "typer", "tell_pid")
        command = (*SWEEP, "--scheduler", cluster.scheduler_address)
        capped(workspace, *command, status=130, memory=2 << 30, PYTHONPATH=path)
        assert not any(task.who_wants for task in tasks.values())


@pytest.mark.parametrize(
    "command", ["cosim model.npz", "regress --formats e1m2,e3m4 --jobs 2"], ids=["cosim", "regress"]
)
def test_even_sigkill_leaves_no_tool_and_no_worker(workspace, command):
    # The session's leader is the command itself.
    kill = "kill -KILL $(cut -d' ' -f6 /proc/$$/stat); sleep 300"
    iverilog = workspace / "iverilog"
    iverilog.write_text(f'#!/bin/sh\ntest "$1" = -V && echo 12.0 && exit\n{kill}\n')
    iverilog.chmod(0o755)
    path = f"{workspace}{os.pathsep}{os.environ['PATH']}"
    options = {"status": -signal.SIGKILL, "memory": WITH_TOOLS, "seconds": 120, "PATH": path}
    capped(workspace, *command.split(), "--on", "icarus", **options)


def test_a_stray_end_of_file_is_a_bug_and_no_mismatch(monkeypatch, capsys):
    monkeypatch.setattr("assocore.spec.model_file.load_model", Mock(side_effect=EOFError))
    with pytest.raises(SystemExit, match="3"):
        main(["recall", "model.npz", "probes.csv"])
    assert "EOFError" in capsys.readouterr().err


def test_a_bug_is_told_from_a_mismatch(capsys):
    with pytest.raises(SystemExit, match="3"):
        run_command(lambda: 1 / 0)
    assert "ZeroDivisionError" in capsys.readouterr().err
