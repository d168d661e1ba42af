"""The ``assocore`` command. Each command imports what it needs itself, to keep start-up short."""

import logging
import signal
import sys
from typing import Annotated

import typer

from assocore.base.errors import AssocoreError
from assocore.cli.cosim import CosimCommand, cosim
from assocore.cli.faults import faults
from assocore.cli.import_matrix import import_matrix
from assocore.cli.paper import paper
from assocore.cli.recall import recall
from assocore.cli.regress import regress
from assocore.cli.sweep import sweep
from assocore.cli.synth import synth
from assocore.cli.train import train
from assocore.cli.verilog import verilog

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (train, import_matrix, recall, cosim, verilog, synth, sweep, paper, faults, regress):
    name = "import" if command is import_matrix else None
    app.command(name, cls=CosimCommand if command is cosim else None)(command)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"assocore {version('assocore')}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """FPGA cores for associative memories, checked bit for bit against a golden model.

    Exit status: 0 done; 1 a mismatch, or a goal not met; 2 bad input or a missing tool.
    """


def main(arguments: list[str] | None = None) -> None:
    log = logging.getLogger("assocore")
    log.setLevel(logging.INFO)
    log.handlers = [logging.StreamHandler()]
    # Unwinding, and not dying on the spot, is what ends a running simulator.
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, lambda number, _: sys.exit(128 + number))
    try:
        app(arguments, prog_name="assocore")
    except AssocoreError as error:
        print(f"assocore: {error}", file=sys.stderr)
        sys.exit(2)
    except OSError as error:
        print(f"assocore: {error}", file=sys.stderr)
        # If it was stdout that failed, Python must not try it again on the way out.
        sys.stdout = None
        sys.exit(2)
    except MemoryError:
        print("assocore: out of memory; try fewer probes or a smaller model", file=sys.stderr)
        sys.exit(2)
