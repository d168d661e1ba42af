"""The files of a campaign: tables, plots and report.md."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from assocore.base.figures import figure_bytes
from assocore.studies.campaign import charts
from assocore.studies.campaign.plan import Findings
from assocore.studies.campaign.summary import sections
from assocore.studies.core.folder import StudyFolder
from assocore.studies.report.tables import csv_text, markdown_table


def stage_files(found: Findings, folder: StudyFolder) -> list[Path]:
    positions = [
        {name: value for name, value in vars(each).items() if name != "points"} | point
        for each in found.bit_positions
        for point in each.points
    ]
    files = []
    for name, lines, chart in (
        ("results", found.results, charts.sweep),
        ("bits", positions, charts.positions),
        ("registers", found.registers, charts.registers),
    ):
        if lines:
            files.append(folder.stage(f"{name}.csv", csv_text(lines)))
            files.append(folder.stage(f"{name}.png", figure_bytes(chart(found))))
    data = {name: part for name, part in found.to_json().items() if name != "files"}
    files.append(folder.stage("report.json", json.dumps(data, indent=1) + "\n"))
    files.append(folder.stage("report.md", "\n\n".join(_paragraphs(found)) + "\n"))
    return files


def _paragraphs(found: Findings) -> Iterator[str]:
    about = found.about
    elsewhere = about["on"] != "golden" and not about["all_on_hardware"]
    source, answer = "copies of the training patterns", "stored pair"
    if test := about["test"]:
        source, answer = f"a test set of {test['probes']:,}, hash {test['hash']}", "test set's y"
    facts = {
        "model": f"{about['pairs']:,} stored pairs; hash {about['model_hash']}",
        "protection": about["protection"],
        "ran on": about["on"]
        + " (no faults, the search, the ranking and failures per day: golden)" * elsewhere,
        "success": "the right label" if about["by_label"] else f"exactly the {answer}",
        "probes": source,
        "recall": f"from layer {about['start']}, in at most {about['max_half_steps']} half-steps",
        "bits flipped together": about["adjacent"],
        "seed": about["seed"],
        "tools": ", ".join(f"{name} {number}" for name, number in about["versions"].items()),
    }
    yield f"# Fault campaign: {about['model']}"
    yield "\n".join(f"- {name}: {_literal(value)}" for name, value in facts.items())
    for section in sections(found):
        yield from (f"## {section.title}", section.note)
        yield markdown_table(section.header, (map(_literal, row) for row in section.rows))
        if section.plot:
            yield f"![{section.title}]({section.plot})"
    yield "## Not modelled"
    yield "\n".join(f"{number}. {text}" for number, text in enumerate(found.not_modelled, 1))


def _literal(value: object) -> str:
    """The name of a file or a port must not become markup."""
    text = f"{value:,}" if isinstance(value, int) else " ".join(str(value).split())
    return re.sub(r"[\\`*_\[\]<>|&$~]", r"\\\g<0>", text)
