"""Tables of results as CSV."""

import csv
import io
from collections.abc import Mapping, Sequence

from assocore.base.files import StrPath, write_atomically

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def write_csv(path: StrPath, rows: Sequence[Mapping[str, object]]) -> None:
    write_atomically(path, csv_text(rows))


def csv_text(rows: Sequence[Mapping[str, object]]) -> str:
    """A row a mapping, under the keys of all. None is an empty cell; text is never a formula."""
    text = io.StringIO()
    names = list(dict.fromkeys(name for row in rows for name in row))
    writer = csv.DictWriter(text, names, lineterminator="\n")
    writer.writeheader()
    writer.writerows({name: _cell(value) for name, value in row.items()} for row in rows)
    return text.getvalue()


def _cell(value: object) -> object:
    if isinstance(value, float):
        return f"{value:.6g}"
    if isinstance(value, str) and value.startswith(_FORMULA_STARTS):
        return f"'{value}"
    return value
