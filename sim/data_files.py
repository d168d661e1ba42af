"""The files that a user's Verilog reads as it runs, such as the images of ``$readmemh``."""

import filecmp
import os
import re
import shutil
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from assocore.base.errors import AssocoreError

_STRING = re.compile(rb'"([^"\\\n\0]{1,255})"')


def quoted_names(texts: Iterable[bytes]) -> list[str]:
    """The strings of some Verilog, any of which may name a file."""
    return sorted({os.fsdecode(name) for text in texts for name in _STRING.findall(text)})


def likely_data(texts: Iterable[bytes], folders: Sequence[Path]) -> dict[str, Path]:
    """The files that the texts name outright. A name that is computed shows only in the run."""
    found = {name: _candidates(name, folders) for name in quoted_names(texts)}
    return {name: paths[0] for name, paths in found.items() if len(paths) == 1}


def needed_data(name: str, folders: Sequence[Path]) -> Path:
    """The file that the simulator could not open."""
    paths = _candidates(name, folders)
    if not paths:
        where = "" if Path(name).is_absolute() else f" in {', '.join(map(str, folders))}"
        raise AssocoreError(
            f"the Verilog reads {name} with $readmem, and there is no such file{where}; "
            "name its folder with -I"
        )
    if len(paths) > 1:
        raise AssocoreError(
            f"the Verilog reads {name} with $readmem, which could be {paths[0]} or {paths[1]}; "
            "they differ, so remove one or rename it"
        )
    return paths[0]


def lay_out(data: Mapping[str, Path], scratch: Path) -> Path:
    """A folder in ``scratch`` from which each name leads to a copy, safe for a design to write."""
    depth = max((Path(name).parts.count("..") for name in data), default=0)
    folder = scratch.joinpath(*["run"] * depth)
    folder.mkdir(parents=True, exist_ok=True)
    for name, path in data.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, folder / name)
    return folder


def _candidates(name: str, folders: Sequence[Path]) -> list[Path]:
    """The different files of that name. An absolute name needs no copy."""
    found: list[Path] = []
    for path in () if Path(name).is_absolute() else (folder / name for folder in folders):
        is_file = os.path.isfile(path)  # noqa: PTH113, since Path.is_file raises for a long name
        if is_file and not any(filecmp.cmp(path, other, shallow=False) for other in found):
            found.append(path)
    return found
