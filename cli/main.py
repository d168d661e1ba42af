"""The ``assocore`` command. Each command imports what it needs itself, to keep start-up short."""

import sys
from collections.abc import Iterable
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from assocore.cli.process import run_command

# Each is the function of that name in the module of that name.
_BUILDING = "train", "import", "recall", "evaluate", "cosim", "verilog", "synth"
COMMANDS = *_BUILDING, "explore", "faults", "sweep", "paper", "regress", "tools"


class _Group(TyperGroup):
    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except EOFError as error:
            # typer would take it for the end of a prompt's input, and exit as for a mismatch.
            raise RuntimeError("something ended before it was read in full") from error


def application(commands: Iterable[str] = COMMANDS) -> typer.Typer:
    app = typer.Typer(
        cls=_Group,
        callback=_root,
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    for name in commands:
        home = "import_matrix" if name == "import" else name
        module = import_module(f"assocore.cli.{home}")
        app.command(name, cls=getattr(module, "CosimCommand", None))(getattr(module, home))
    return app


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"assocore {version('assocore')}")
        raise typer.Exit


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
    """Only the command that is named is built, if one is."""
    words = sys.argv[1:] if arguments is None else arguments
    named = [word for word in words[:1] if word in COMMANDS]
    run_command(lambda: application(named or COMMANDS)(arguments, prog_name="assocore"))
