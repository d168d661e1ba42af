"""Finding the work in a folder of release 0.1, which noted neither its points nor its rule."""

from dataclasses import replace
from typing import Any

from assocore.studies.core.engine import StudyEngine
from assocore.studies.core.folder import REVISION
from assocore.studies.sweep.capacity import find_capacities
from assocore.studies.sweep.grid import AXES, Grid
from assocore.studies.sweep.parts import PARTS, note_parts, split


class UnrevisedGrid(Grid):
    """A grid as its rule trained it in release 0.1. Its work can be found, but not added to."""

    def settings(self) -> dict[str, Any]:
        return {name: value for name, value in super().settings().items() if name != REVISION}


def note_earlier_parts(grid: Grid, engine: StudyEngine) -> None:
    """The folder's settings must tell which points its pieces hold."""
    settings, journal = engine.folder.earlier, engine.folder.journal
    if not settings or not journal.begun or journal.notes(PARTS) or grid.learner.revision:
        return
    earlier = replace(
        grid, **{name: settings[name] for name in (*AXES, "sets") if name in settings}
    )
    if settings["capacity"] is None:
        note_parts(split(earlier), journal)
    elif (engine.folder.path / "capacity.csv").exists():
        # The finished search takes the same steps again, and measures nothing.
        find_capacities(earlier, settings["capacity"], engine)
