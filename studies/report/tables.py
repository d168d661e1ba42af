"""Tables of results, as CSV, as Markdown and as rows for pandas."""

import csv
import io
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def plain_rows(lines: Iterable[Mapping[str, object]]) -> list[dict[str, Any]]:
    """Copies of the lines, whose texts are nothing but texts."""
    return [{k: str(v) if isinstance(v, str) else v for k, v in line.items()} for line in lines]


def csv_text(rows: Sequence[Mapping[str, object]]) -> str:
    """A row a mapping, under the keys of all. None is an empty cell; text is never a formula."""
    text = io.StringIO()
    names = list(dict.fromkeys(name for row in rows for name in row))
    writer = csv.DictWriter(text, names, lineterminator="\n")
    writer.writeheader()
    writer.writerows({name: _cell(value) for name, value in row.items()} for row in rows)
    return text.getvalue()


def markdown_table(header: Sequence[str], rows: Iterable[Iterable[str]]) -> str:
    return "\n".join(f"| {' | '.join(line)} |" for line in (header, ["---"] * len(header), *rows))


def _cell(value: object) -> object:
    if isinstance(value, float):
        return f"{value:.6g}"
    if isinstance(value, str) and value.startswith(_FORMULA_STARTS):
        return f"'{value}"
    return value
