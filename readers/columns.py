"""Which columns of a table hold the patterns, their partners and their labels."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from assocore.base.errors import AssocoreError
from assocore.base.files import StrPath
from assocore.readers.options import ReadOptions

_LABEL_NAME = re.compile(
    r"(?i)((class|true|y)[ _]?)?(labels?|class(es)?|category|target|digit|letter|species|outcome)"
    r"([ _]?(name|id|[0-9]+)|_.*)?"
)


class Columns(NamedTuple):
    """Counted from 0."""

    x: Sequence[int]
    y: Sequence[int] | None
    label: int | None


def choose_columns(
    path: StrPath, width: int, names: Sequence[str], options: ReadOptions, index: bool = False
) -> Columns:
    """By default x has every column that is nothing else. ``index`` names the rows in the first."""
    for option, chosen in (("--columns", options.columns), ("--y-columns", options.y_columns)):
        if chosen and chosen.stop > width:
            raise AssocoreError(
                f"{option} ends at {chosen.stop:,}, but {path} has {width:,} columns"
            )
    label = None if options.label_column is None else find(path, width, names, options.label_column)
    if options.columns and label is not None and label in options.columns:
        raise AssocoreError(f"--columns includes the label, column {label + 1} of {path}")
    x: Sequence[int] = options.columns or range(index, width)
    if not options.columns and options.selects_columns:
        x = [at for at in x if at != label and at not in (options.y_columns or ())]
    if not x:
        raise AssocoreError(f"{path} has no columns left for the patterns")
    return Columns(x, options.y_columns, label)


def find(path: StrPath, width: int, names: Sequence[str], wanted: str) -> int:
    """The column of a number, counted from 1, or of a name."""
    if re.fullmatch("[0-9]{1,9}", wanted):
        found = [int(wanted) - 1] if 0 < int(wanted) <= width else []
    else:
        found = [at for at, name in enumerate(names) if name == wanted]
        found = found or [at for at, name in enumerate(names) if name.lower() == wanted.lower()]
    if len(found) != 1:
        raise AssocoreError(
            f"{path} has {'several columns' if found else 'no column'} {wanted!r}; "
            f"give --label-column a name from its heading, or a number from 1 to {width:,}"
        )
    return found[0]


def check_no_label(path: StrPath, names: Sequence[str], columns: Sequence[int]) -> None:
    """Refuse to take for a neuron a column named as labels are, or unlike all its neighbours."""
    if len(columns) < 2 or not names:
        return
    stems = re.sub("[0-9]+", "0", "\n".join(names[at] for at in columns)).split("\n")
    suspects = {stem for stem in set(stems) if _LABEL_NAME.fullmatch(stem)}
    for end, others in ((stems[0], stems[1:]), (stems[-1], stems[:-1])):
        if len(others) > 1 and len(set(others)) == 1 and "0" in others[0] and "0" not in end:
            suspects.add(end)
    odd = [at for at, stem in zip(columns, stems, strict=True) if stem in suspects]
    if odd and len(odd) < len(columns):
        raise AssocoreError(
            f"{path}: column {odd[0] + 1}, {names[odd[0]][:20]!r}, may hold labels. If it does, "
            f"give --label-column {odd[0] + 1}; if not, choose the neurons with --columns A:B"
        )
