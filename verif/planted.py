"""Faults planted in a copy of the source. They are listed in ``mutants/*.toml``."""

import os
import pickle
import shutil
import sys
import tempfile
import tomllib
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import TypeVar

from assocore.base.errors import AssocoreError
from assocore.base.tools import run_tool

ROOT = Path(__file__).resolve().parents[1]
Result = TypeVar("Result")


@dataclass(frozen=True)
class Mutant:
    """The text ``old`` of a ``file`` in hdl/ becomes ``new``.

    The checks that have the most of the words of ``likely`` in their names are tried first.
    """

    name: str
    group: str
    file: str
    old: str
    new: str
    likely: str = ""

    def source(self) -> str:
        """The file with the fault in it."""
        text = (ROOT / "hdl" / self.file).read_text()
        if text.count(self.old) != 1 or self.old == self.new:
            raise AssocoreError(
                f"hdl/{self.file} has {self.old!r} {text.count(self.old)} times, not once; "
                f"update {self.name!r} in verif/mutants/{self.group}.toml"
            )
        return text.replace(self.old, self.new)


def mutants() -> dict[str, Mutant]:
    return {
        name: Mutant(name, path.stem, **entry)
        for path in sorted(ROOT.glob("verif/mutants/*.toml"))
        for name, entry in tomllib.loads(path.read_text()).items()
    }


def call_with(mutant: Mutant | None, function: Callable[[], Result]) -> Result:
    """Call a function in a new process, whose ``assocore.hdl`` is a copy with the fault in it."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        copy = folder / "assocore" / "hdl"
        shutil.copytree(ROOT / "hdl", copy, ignore=shutil.ignore_patterns("__pycache__"))
        if mutant:
            (copy / mutant.file).write_text(mutant.source())
        (folder / "call").write_bytes(pickle.dumps(function))
        # `assocore` is a namespace package, so its other parts still come from the checkout.
        path = os.pathsep.join([name, str(ROOT), *filter(None, sys.path)])
        run_tool([sys.executable, "-P", "-m", __name__, folder], env={"PYTHONPATH": path})
        result: Result = pickle.loads((folder / "result").read_bytes())
    return result


def _serve(folder: Path) -> None:
    found = Path(str(import_module("assocore.hdl").__file__))
    if not found.is_relative_to(folder):
        sys.exit(f"Python took {found} and not the copy")
    function = pickle.loads((folder / "call").read_bytes())
    (folder / "result").write_bytes(pickle.dumps(function()))


if __name__ == "__main__":
    _serve(Path(sys.argv[1]))
