"""The model file: an ``.npz`` with a format version and no pickles."""

import io
import json
import operator
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from assocore.base.errors import AssocoreError
from assocore.base.files import StrPath, reporting, write_atomically
from assocore.quant import Format
from assocore.readers.arrays import open_archive, read_array
from assocore.spec.limits import MAX_NEURONS, MAX_PATTERNS
from assocore.spec.model import MODELS, Model, check_model
from assocore.spec.thermometer import Thermometer

# A model that needs nothing of this version is written as version 1, so older releases read it.
FORMAT_VERSION = 2

_MAX_ARRAY_BYTES = MAX_NEURONS * MAX_PATTERNS
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, TypeError, RuntimeError)


def save_model(model: Model, path: StrPath) -> None:
    """Write the model to ``path`` in one step, replacing whatever is there."""
    check_model(model)
    write_atomically(path, model_bytes(model))


def model_bytes(model: Model) -> bytes:
    """The model's file. The same model gives the same bytes."""
    settings, arrays = model.parts()
    buffer = io.BytesIO()
    version = (
        FORMAT_VERSION
        if any(Thermometer.of(model, layer) for layer in "xy")
        else model.format_version
    )
    # The version goes last: a damaged directory then loses it before any optional array.
    entries: dict[str, Any] = {**arrays, "settings": settings, "format_version": version}
    np.savez(buffer, **entries)
    return buffer.getvalue()


def load_model(path: StrPath) -> Model:
    """Read a model, refusing a damaged, foreign or newer file."""
    with reporting("read", path), Path(path).open("rb") as file:
        try:
            if Path(path).is_char_device():
                raise ValueError("it is a device")
            with open_archive(file, Path(path).stat().st_size) as archive:
                return _read(archive)
        except AssocoreError as error:
            raise AssocoreError(f"{path}: {error}") from error
        except (*_DAMAGE, KeyError, AttributeError, OverflowError) as error:
            raise AssocoreError(
                f"{path} is damaged or is not a model ({error}); make one with `assocore train`"
            ) from error


def _read(archive: zipfile.ZipFile) -> Model:
    def entry(name: str) -> NDArray[Any]:
        info = archive.getinfo(f"{name}.npy")
        with archive.open(info) as file:
            return read_array(file, min(info.file_size, _MAX_ARRAY_BYTES))

    version = operator.index(entry("format_version").item())
    if not 1 <= version <= FORMAT_VERSION:
        raise AssocoreError(
            f"its format version is {version} and this release reads 1 to {FORMAT_VERSION}; "
            "upgrade assocore"
        )
    settings = json.loads(entry("settings").item())
    kind = settings.pop("kind")
    if kind not in MODELS:
        raise AssocoreError(f"this release has no memory of kind {kind!r}; upgrade assocore")
    names = {name.removesuffix(".npy") for name in archive.namelist()}
    arrays = {name: entry(name) for name in names & set(MODELS[kind].__dataclass_fields__)}
    formats = {name: Format.parse(text) for name, text in settings.items() if "format" in name}
    return MODELS[kind](**settings | formats | arrays)
