"""The ``assocore`` command. Each command imports what it needs itself, to keep start-up short."""

from typing import Annotated

import typer

from assocore.cli.cosim import CosimCommand, cosim
from assocore.cli.evaluate import evaluate
from assocore.cli.explore import explore
from assocore.cli.faults import faults
from assocore.cli.import_matrix import import_matrix
from assocore.cli.paper import paper
from assocore.cli.process import run_command
from assocore.cli.recall import recall
from assocore.cli.regress import regress
from assocore.cli.sweep import sweep
from assocore.cli.synth import synth
from assocore.cli.tools import tools
from assocore.cli.train import train
from assocore.cli.verilog import verilog

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
_BUILDING = train, import_matrix, recall, evaluate, cosim, verilog, synth
for command in (*_BUILDING, explore, faults, sweep, paper, regress, tools):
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

    The exit status is 0 for success, 1 for a mismatch or a missed goal, and 2 for bad input or a
    missing tool.
    """


def main(arguments: list[str] | None = None) -> None:
    run_command(lambda: app(arguments, prog_name="assocore"))
