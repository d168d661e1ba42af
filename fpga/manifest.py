"""Writing a bundle without losing a user's edits, and checking one against its model.

The manifest's digests tell an edit from an old version.
"""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from assocore.base.arguments import check_keywords, configured
from assocore.base.errors import AssocoreError
from assocore.base.files import StrPath, reporting, write_together
from assocore.base.outputs import check_not_input, same_file
from assocore.fpga.bundle import BundleOptions, bundle_files, starter_files
from assocore.fpga.manifest_file import (
    Manifest,
    bundle_tops,
    file_digest,
    installed_versions,
    model_came_first,
    read_manifest,
)
from assocore.fpga.names import DEFAULT_TOP
from assocore.spec.model import Model, check_model
from assocore.spec.model_file import load_model, model_bytes


@dataclass(repr=False)
class Survey:
    """A folder against the bundle that a model gives now.

    ``stale`` files are out of date but as they were generated. ``edited`` ones were changed by
    someone and would be generated as before. ``conflicts`` are both changed and out of date, or
    were never ours. ``surplus`` files are ours, unchanged, and no longer part of the bundle.
    ``forced`` ones were edited or in conflict, and have been replaced. ``core`` describes the core,
    and ``earlier`` is the manifest that was found.
    """

    options: BundleOptions
    files: dict[str, bytes]
    core: str
    earlier: Manifest | None
    missing: list[str] = field(default_factory=list)
    stale: list[str] = field(default_factory=list)
    edited: list[str] = field(default_factory=list)
    conflicts: list[str] = field(default_factory=list)
    surplus: list[str] = field(default_factory=list)
    forced: list[str] = field(default_factory=list)

    def __repr__(self) -> str:
        kept = f", {len(self.edited)} with your changes" if self.edited else ""
        return f"<bundle {self.options.top}: a {self.core}; {len(self.files)} files{kept}>"

    def rows(self) -> list[dict[str, Any]]:
        """A row for each file: its name, its size as generated, and how it was ``found``."""
        lists = ("missing", "stale", "edited", "conflicts", "forced")
        found = {name: state for state in lists for name in getattr(self, state)}
        return [
            {"file": name, "bytes": len(content), "found": found.get(name, "current")}
            for name, content in sorted(self.files.items())
        ]

    @property
    def matches(self) -> bool:
        """Whether all is up to date. Starter files may be edited, or removed."""
        changed = {*self.missing, *self.edited, *self.conflicts} - starter_files(self.options.top)
        return not (changed or self.stale)

    @property
    def changed_options(self) -> dict[str, tuple[Any, Any]]:
        """Each option that is not as recorded: what it was, and what it is."""
        return _changes(vars(self.earlier.options), vars(self.options)) if self.earlier else {}

    @property
    def changed_versions(self) -> dict[str, tuple[str, str]]:
        """Each tool that is not as recorded: the version that was used, and the one installed."""
        return _changes(self.earlier.versions, installed_versions()) if self.earlier else {}


def write_bundle(
    model: Model,
    folder: StrPath,
    options: BundleOptions | None = None,
    *,
    inputs: Collection[StrPath] = (),
    force: bool = False,
    **settings: Any,
) -> Survey:
    """Write the bundle, keeping edited files. If one of them is out of date, write nothing.

    Without ``options``, those of the bundle that is there hold. ``settings`` change some of them by
    name, as in ``top="glyphs"``. ``force`` replaces every file that keeps the bundle from matching,
    but never one of ``inputs``, nor the user's own model.
    """
    folder = Path(folder)
    check_keywords(write_bundle, settings, BundleOptions)
    options = options or recorded_options(folder, settings.get("top"), force)
    options = configured(BundleOptions, options, settings)
    survey = _survey(model, folder, options, read_manifest(folder, options.top, force))
    manifest_path, model_name = folder / f"{options.top}.json", f"{options.top}.npz"
    users_model = _is_users_model(survey, folder, inputs)
    if users_model and model_name in survey.stale + survey.edited + survey.conflicts:
        raise AssocoreError(
            f"nothing was written, since {folder / model_name} is your own model, and the bundle "
            "needs that name for another; move it away, or write to another folder"
        )
    forced = survey.conflicts + [n for n in survey.edited if n not in starter_files(options.top)]
    if survey.conflicts and not force:
        raise AssocoreError(
            f"nothing was written, since {', '.join(survey.conflicts)} in {folder} would lose "
            "changes that assocore did not make; move them away, write to another folder, "
            f"or replace {', '.join(forced)} with --force"
        )
    if force:
        survey.edited = [name for name in survey.edited if name not in forced]
        survey.conflicts, survey.forced = [], forced
    manifest = Manifest(
        options,
        model.protected(options.protection).hash,
        survey.core,
        users_model,
        installed_versions(),
        {name: file_digest(name, content) for name, content in sorted(survey.files.items())},
    )
    names = survey.missing + survey.stale + survey.forced
    files = {folder / name: survey.files[name] for name in names}
    surplus = [folder / name for name in survey.surplus]
    for path in (*files, *surplus, manifest_path):
        check_not_input(path, inputs)
    write_together({**files, manifest_path: manifest.to_text()}, surplus)
    if options.lanes is not None:
        options.config(model).warn_of_idle_lanes()
    return survey


def check_bundle(model: Model, folder: StrPath, **changes: Any) -> Survey:
    """Compare a bundle with what ``model`` gives under its options, but for ``changes``."""
    folder = Path(folder)
    if not (tops := bundle_tops(folder)):
        raise AssocoreError(f"{folder} has no bundle; write one without --check")
    top = changes.get("top", tops[0] if len(tops) == 1 else None)
    manifest = read_manifest(folder, top) if top in tops else None
    if manifest is None:
        raise AssocoreError(f"{folder} holds {', '.join(tops)}; name the one to check with --top")
    return _survey(model, folder, replace(manifest.options, **changes), manifest)


def recorded_options(folder: StrPath, top: str | None = None, force: bool = False) -> BundleOptions:
    """The options of the folder's bundle, or the defaults if it has none. ``top`` picks one."""
    if top is None:
        tops = bundle_tops(Path(folder))
        if len(tops) > 1 and DEFAULT_TOP not in tops:
            raise AssocoreError(f"{folder} holds {', '.join(tops)}; name one with --top")
        top = tops[0] if len(tops) == 1 else DEFAULT_TOP
    defaults = BundleOptions(top)
    manifest = read_manifest(Path(folder), top, force)
    return manifest.options if manifest else defaults


def _survey(model: Model, folder: Path, options: BundleOptions, earlier: Manifest | None) -> Survey:
    check_model(model)
    config, generated = options.config(model), earlier.files if earlier else {}
    core = f"{config.describe()}, {config.lanes} lanes"
    survey = Survey(options, bundle_files(model, options), core, earlier)

    def on_disk(name: str) -> str | None:
        # Whatever else is in the way, a folder or a file named `tb`, is an error before any write.
        with reporting("read", folder / name), suppress(FileNotFoundError):
            return file_digest(name, (folder / name).read_bytes())
        return None

    for name, content in survey.files.items():
        found, wanted = on_disk(name), file_digest(name, content)
        if found is None:
            survey.missing.append(name)
        elif found == wanted:
            continue
        elif name.endswith(".npz") and _holds(folder / name, content):
            survey.files[name] = (folder / name).read_bytes()
        elif found == generated.get(name):
            survey.stale.append(name)
        else:
            (survey.edited if wanted == generated.get(name) else survey.conflicts).append(name)
    # Only what lies in the folder itself, whatever the manifest says.
    ours = {path.name for path in folder.glob(f"{options.top}_*")} & generated.keys()
    survey.surplus = sorted(n for n in ours - survey.files.keys() if on_disk(n) == generated[n])
    return survey


def _holds(path: Path, content: bytes) -> bool:
    """Whether the file has that model, which another release may have saved in other bytes."""
    with suppress(AssocoreError):
        return model_bytes(load_model(path)) == content
    return False


def _is_users_model(survey: Survey, folder: Path, inputs: Collection[StrPath]) -> bool:
    """Whether ``TOP.npz`` is a model that the user keeps there, and makes the bundle from."""
    top, earlier = survey.options.top, survey.earlier
    name = f"{top}.npz"
    if name in survey.missing:
        return False
    if earlier and earlier.users_model:
        return True
    if earlier and earlier.files.get(name) == file_digest(name, (folder / name).read_bytes()):
        return earlier.users_model is None and model_came_first(folder, top)
    if any(same_file(folder / name, path) for path in inputs):
        return True
    # A bundle that has lost its manifest still has its core.
    lost_manifest = earlier is None and f"{top}.v" not in survey.missing
    return not lost_manifest and name not in survey.edited + survey.conflicts


def _changes(before: dict[str, Any], after: dict[str, Any]) -> dict[str, tuple[Any, Any]]:
    return {name: (was, after[name]) for name, was in before.items() if after.get(name, was) != was}
