"""A paper's claim beside what was measured, and the table of them in a study's folder."""

import csv
import io
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from assocore.studies.core.folder import StudyFolder
from assocore.studies.report.tables import csv_text, markdown_table

CLAIMS = "claims.csv"
COLUMNS = ("figure", "claim", "criterion", "measured", "verdict")


@dataclass(frozen=True)
class Claim:
    """``holds`` says whether ``measured`` meets ``criterion``."""

    figure: str
    claim: str
    criterion: str
    measured: str
    holds: bool

    @property
    def verdict(self) -> str:
        return "holds" if self.holds else "fails"

    def to_json(self) -> dict[str, object]:
        return {**asdict(self), "verdict": self.verdict}


def stage_claims(folder: StudyFolder, claims: Sequence[Claim], figures: Sequence[str]) -> None:
    """Stage claims.csv and claims.md in the order of ``figures``, keeping other figures' rows."""
    fresh = {claim.figure for claim in claims}
    earlier = _earlier(folder.path / CLAIMS) if folder.earlier else []
    rows = [row for row in earlier if row["figure"] not in fresh]
    rows += [{name: getattr(claim, name) for name in COLUMNS} for claim in claims]
    rows = [row for figure in figures for row in rows if row["figure"] == figure]
    folder.stage(CLAIMS, csv_text(rows))
    folder.stage("claims.md", markdown_table(COLUMNS, (row.values() for row in rows)) + "\n")


def _earlier(path: Path) -> list[dict[str, str]]:
    """The rows of earlier runs. Running a figure makes its rows again, so damage is no loss."""
    text = path.read_text("utf-8-sig", errors="replace") if path.is_file() else ""
    try:
        lines = list(csv.reader(io.StringIO(text)))
    except csv.Error:
        return []
    return [dict(zip(COLUMNS, line, strict=True)) for line in lines if len(line) == len(COLUMNS)]
