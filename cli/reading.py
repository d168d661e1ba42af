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
        Option(
            metavar="WxH",
            help="Read a text's values or drawn marks as pictures of this width and height.",
        ),
    ],
    "columns": Annotated[
        str | None,
        Option(
            metavar="A:B",
            help="The columns that hold the patterns, counted from 1 with both ends included.",
        ),
    ],
    "y_columns": Annotated[
        str | None, Option(metavar="A:B", help="The columns that hold the partners in layer y.")
    ],
    "label_column": Annotated[
        str | None, Option(metavar="NAME|NUMBER", help="The column that holds the labels.")
    ],
    "levels": Annotated[
        int | None,
        Option(metavar="N", help="Encode each grey or real value as a thermometer code of N bits."),
    ],
    "header": Annotated[
        bool | None,
        Option(
            "--header/--no-header", help="Say whether an ambiguous first row names the columns."
        ),
    ],
    "index": Annotated[
        bool | None,
        Option(
            "--index/--no-index", help="Say whether the first column of the weights names the rows."
        ),
    ],
    "comma": Annotated[
        str | None,
        Option(metavar="decimal|thousands|separator", help="Say what an ambiguous comma means."),
    ],
    "order": Annotated[
        str | None,
        Option(
            metavar="natural|lexical",
            help="Say in which order a list follows a folder's files. Natural order puts 2 "
            "before 10.",
        ),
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
