"""Filling in the templates of the bundle and of the benches."""

from functools import cache
from pathlib import Path
from typing import Any

import jinja2

from assocore.fpga import model_image
from assocore.fpga.c_source import LONGEST_STRING, c_characters, c_score, c_string, c_words, utf8
from assocore.fpga.conformance.script import Operation
from assocore.spec import checksum
from assocore.spec import registers as regs
from assocore.spec.answer_table import FEWEST_MARKS
from assocore.spec.limits import DEFAULT_HALF_STEPS, MAX_HALF_STEPS
from assocore.spec.throughput import cycles_per_probe

_TEMPLATES = Path(__file__).with_name("templates")


def render(template: str, context: dict[str, Any], folder: Path = _TEMPLATES) -> str:
    """The template of that name in ``folder``. It may extend one of ours."""
    return _environment(folder).get_template(f"{template}.j2").render(context)


@cache
def _environment(folder: Path) -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader([folder, _TEMPLATES]),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["hex"] = lambda value, digits=8: f"{value:0{digits}X}"
    environment.filters |= {f.__name__: f for f in (c_characters, c_score, c_string, c_words, utf8)}
    environment.globals |= {
        "longest_c_string": LONGEST_STRING,
        "fewest_marks": FEWEST_MARKS,
        "usual_half_steps": DEFAULT_HALF_STEPS,
        "most_half_steps": MAX_HALF_STEPS,
        "cycles_per_probe": cycles_per_probe,
        "regs": regs,
        "checksum": checksum,
        "file_format": model_image,
        "Operation": Operation,
    }
    return environment
