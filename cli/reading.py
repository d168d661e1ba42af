"""The options that say how to read a file, which every command that reads patterns takes."""

from collections.abc import Callable
from typing import Annotated, Any

from typer import Option

from assocore.base.files import StrPath
from assocore.cli.options import Command, option_group

# Each by its name in `ReadOptions.parse`.
_OPTIONS: dict[str, Any] = {
    "shape": Annotated[
        str | None,
        Option(metavar="WxH", help="A text's values, or drawn marks, make patterns of this shape."),
    ],
    "columns": Annotated[
        str | None, Option(metavar="A:B", help="The columns of the patterns, counted from 1.")
    ],
    "y_columns": Annotated[
        str | None, Option(metavar="A:B", help="The columns of their partners in layer y.")
    ],
    "label_column": Annotated[
        str | None, Option(metavar="NAME|NUMBER", help="The column of their labels.")
    ],
    "levels": Annotated[
        int | None, Option(metavar="N", help="Make N bits of each grey or real value.")
    ],
    "header": Annotated[
        bool | None,
        Option("--header/--no-header", help="Whether a doubtful first row names the columns."),
    ],
    "index": Annotated[
        bool | None,
        Option("--index/--no-index", help="Whether the weights' first column names the rows."),
    ],
    "comma": Annotated[
        str | None, Option(metavar="decimal|thousands|separator", help="What a doubtful comma is.")
    ],
    "order": Annotated[
        str | None,
        Option(metavar="natural|lexical", help="How a list follows a folder: 2, 10 or 10, 2."),
    ],
}
PROBES = ("shape", "columns", "label_column", "levels", "header", "comma")
PAIRS = (*PROBES, "y_columns", "order")

# The options that were given, as keywords for `read_dataset`, `read_probes` and their like.
Given = dict[str, Any]


def reads(*names: str) -> Callable[[Command], Command]:
    """Give a command these options in place of its keyword parameter ``read_options``."""
    return option_group("read_options", {name: _OPTIONS[name] for name in names})


def files_of(*paths: StrPath | None) -> list[StrPath]:
    """The files that the arguments name, of which ``data.npz:x`` names ``data.npz``."""
    from assocore.readers.source import split_member

    return [split_member(path)[0] for path in paths if path]
