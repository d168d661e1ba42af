"""Telling a study's own files by their content, where its journal has no digests of them.

Release 0.1 kept none, and a journal may have been deleted to save room.
"""

from contextlib import suppress
from pathlib import Path

from assocore.base.cache import digest
from assocore.base.outputs import MODEL, begins_with

_SUFFIXES = (".csv", ".png", ".json", ".md", ".html", ".npz")
_looks_like_a_result = begins_with(
    rb"(kind|store|part|design|rule|figure),[\w,]*\b(ci_low|verdict|libraries)\b"
    rb"|\x89PNG.{,60}Software\0Matplotlib"
    rb'|\{\s*"(model|recommended)": '
    rb"|# Fault campaign: |\| figure \| claim \|"
    rb"|<!DOCTYPE html>.*: assocore explore</title>"
)


def likely_results(folder: Path) -> dict[str, str]:
    """The digest of each file that is a model, or begins as our tables, plots and reports do."""
    found = {}
    for path in folder.iterdir():
        if path.suffix in _SUFFIXES and path.name.isascii():
            with suppress(OSError):
                if path.is_file() and (_looks_like_a_result(path) or MODEL.recognises(path)):
                    found[path.name] = digest([path.read_bytes()])
    return found
