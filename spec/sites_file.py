"""A list of explicit fault sites, as ``--fault sites=FILE`` reads it."""

from assocore.base.errors import AssocoreError, check_choice
from assocore.base.files import StrPath
from assocore.readers.source import read_text
from assocore.readers.table import Table
from assocore.spec.faults import FAULT_KINDS, HIDDEN_ROW, LAYER_ROW, Site, Store
from assocore.spec.limits import MAX_SITES

SITE_COLUMNS = ("kind", "store", "row", "column", "value")


def read_sites(path: StrPath) -> list[Site]:
    """Sites from a table with the columns ``SITE_COLUMNS``, in that order or a header's."""
    empty = f"lists no sites; write one per line: {','.join(SITE_COLUMNS)}"
    words = {*FAULT_KINDS, *map(str, Store)}
    table = Table(read_text(path), MAX_SITES, f"{MAX_SITES:,} sites", empty, words=words)
    if len(table.names) > 3 and not _site_columns(table.names):
        raise AssocoreError(f"{path}: a heading must name the columns {','.join(SITE_COLUMNS)}")
    columns = _site_columns(table.names) or [*SITE_COLUMNS]
    sites = []
    for row in table.rows:
        cells = list(map(str.lower, table.cells(row)))
        try:
            if "kind" in cells and (names := _site_columns(cells)):
                columns = names
            else:
                sites.append(_parse_site(columns, cells))
        except AssocoreError as error:
            raise AssocoreError(f"{table.place(row)}: {error}") from error
    if not sites:
        raise AssocoreError(f"{path} {empty}")
    return sites


def _site_columns(cells: list[str]) -> list[str] | None:
    """The columns that a heading names. Lists that were joined have one each."""
    names = [cell.lower() for cell in cells]
    if not all(names.count(name) == 1 for name in SITE_COLUMNS[:4]):
        return None
    return names if "value" in names else [*names, "value"]


def _parse_site(columns: list[str], cells: list[str]) -> Site:
    named = {name: cell for name, cell in zip(columns, cells, strict=False) if cell}
    kind = FAULT_KINDS.get(named.get("kind", ""))
    needed = SITE_COLUMNS if kind and kind.site_value else SITE_COLUMNS[:4]
    missing = [name for name in needed if name not in named]
    if missing or len(cells) > len(columns):
        problem = f"the {missing[0]} is missing" if missing else "too many cells"
        raise AssocoreError(f"{problem}; expected the columns {','.join(columns)}")
    check_choice("a site's store", named["store"], map(str, Store))
    if named["store"] in ("thresholds", "neurons"):
        named["row"] = str({**LAYER_ROW, "hidden": HIDDEN_ROW}.get(named["row"], named["row"]))
    numbers = []
    for name in SITE_COLUMNS[2:]:
        cell = named.get(name, "0")
        try:
            numbers.append(int(cell.removesuffix(".0").replace("\N{MINUS SIGN}", "-")))
        except ValueError:
            raise AssocoreError(f"the {name} must be a whole number, not {cell!r}") from None
    return Site(named["kind"], Store[named["store"].upper()], *numbers)
