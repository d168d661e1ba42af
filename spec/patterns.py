"""Patterns from wherever users keep them: text, ``.npy``, an image or a folder of images."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from assocore.base.errors import AssocoreError
from assocore.base.files import StrPath, printable, reporting
from assocore.spec.arrays import load_array
from assocore.spec.folders import IMAGE_SUFFIXES, image_files
from assocore.spec.pattern_text import read_text_patterns
from assocore.spec.states import Shape, States, as_states, check_table


@dataclass(frozen=True, eq=False)
class Patterns:
    """States and their origin: ``lines`` of a text, or image ``files`` of one ``shape``."""

    path: StrPath
    states: States
    lines: Sequence[int] = ()
    files: Sequence[Path] = ()
    shape: Shape | None = None

    def names(self) -> tuple[str, ...]:
        """What to call each pattern in a message."""
        if self.files:
            return tuple(printable(str(file)) for file in self.files)
        if self.lines:
            return tuple(f"{self.path}, line {line}" for line in self.lines)
        return tuple(f"{self.path}, row {row + 1}" for row in range(len(self.states)))


def read_patterns(path: StrPath, width: int | None = None) -> States:
    """The patterns at ``path``, as rows of -1 and +1. Each must have ``width`` bits, if given."""
    return load_patterns(path, width).states


def load_patterns(
    path: StrPath, width: int | None = None, *, besides: StrPath | None = None
) -> Patterns:
    """As ``read_patterns``, with their origin. In a folder, the file ``besides`` is passed over."""
    if is_text(path):
        return Patterns(path, *read_text_patterns(path, width))
    if Path(path).suffix.lower() == ".npy":
        return Patterns(path, _read_npy(path, width))
    # Pillow is slow to import, and most commands do not need it.
    from assocore.spec.images import read_images

    files = image_files(Path(path), besides) if Path(path).is_dir() else [Path(path)]
    states, shape = read_images(files)
    _check_width(path, states.shape[1], width)
    return Patterns(path, states, files=files, shape=shape)


def is_text(path: StrPath) -> bool:
    with reporting("read", path):
        return not (Path(path).is_dir() or Path(path).suffix.lower() in {".npy", *IMAGE_SUFFIXES})


def _read_npy(path: StrPath, width: int | None) -> States:
    def check(shape: tuple[int, ...]) -> None:
        table = (1,) * (2 - len(shape)) + shape
        check_table(table, str(path))
        _check_width(path, table[1], width)

    return as_states(load_array(path, check), str(path))


def _check_width(path: StrPath, bits: int, width: int | None) -> None:
    if width not in (None, bits):
        raise AssocoreError(
            f"{path}: the patterns have {bits} bits, but the layer has {width} neurons"
        )
