"""A study's folder: the settings that it belongs to, and results that change all together.

The journal holds a digest of each result, so that an edited one is not replaced. A result that a
new run does not give is removed if it is unedited. One that came without a digest is adopted, and
since it may have been edited, a copy is kept when it is replaced or removed.
"""

import json
import logging
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

from assocore.base.cache import digest
from assocore.base.errors import AssocoreError
from assocore.base.files import (
    StrPath,
    can_write_in,
    encoded,
    reporting,
    write_atomically,
    write_together,
)
from assocore.base.outputs import FileType, check_not_input, check_output
from assocore.studies.core.adoption import likely_results
from assocore.studies.core.journal import PIECES, Journal

log = logging.getLogger(__name__)

FORMAT_VERSION = 1
SETTINGS, RESULTS = "settings.json", "results.csv"
_WRITTEN, _ADOPTED = "written", "adopted"
_FORCE = "choose another folder, or replace them with --force"
# Names the revision of the rule that trained the results. The keys of pieces keep those apart.
REVISION = "rule_revision"
_NOT_SETTINGS = ("versions", "namespace", REVISION)


@dataclass(frozen=True)
class Writing:
    """What a run asks of its folder.

    ``outputs`` are the names of the files that it may write, and ``inputs`` what it has read.
    ``adjustable`` settings may differ from an earlier run's, since they choose among pieces and
    change none. ``force`` replaces other files, and the results of other settings.
    """

    outputs: Collection[str] = ()
    inputs: Collection[StrPath | None] = ()
    adjustable: Collection[str] = ()
    force: bool = False


class StudyFolder:
    """Holds the folder from now until ``close``. No result in it changes before ``publish``.

    ``earlier`` has the settings of the run that this one continues, if there is one, and
    ``repeats`` says that none of them has changed.
    """

    def __init__(self, path: Path, settings: Mapping[str, Any], writing: Writing) -> None:
        self.path, self._writing = path, writing
        self.earlier: dict[str, Any] | None = None
        self.repeats = False
        self._staged: dict[str, bytes] = {}
        self._written: set[tuple[str, str]] = set()
        self._adopted: set[tuple[str, str]] = set()
        self.settings = json.loads(json.dumps({"format_version": FORMAT_VERSION, **settings}))
        for name in (SETTINGS, PIECES, *writing.outputs):
            check_not_input(path / name, writing.inputs)
        with reporting("write to", path):
            if self._recorded_settings() is None and not (path / PIECES).exists():
                # Someone else's folder is refused before anything is put in it.
                self._check(name for name in writing.outputs if (path / name).exists())
            path.mkdir(parents=True, exist_ok=True)
        if not can_write_in(path):
            raise AssocoreError(f"cannot write to {path}: it is read-only")
        self.journal = Journal(path)
        try:
            self._claim()
        except BaseException:
            self.close()
            raise

    def stage(self, name: str, content: str | bytes) -> Path:
        """Add a file to the next results, and say where it will be."""
        self._staged[name] = encoded(content)
        return self.path / name

    def publish(self, outdated: Iterable[str] = ()) -> None:
        """Write all that is staged, and remove the ``outdated`` files of ours that are not."""
        # A run may take days, in which anything can come into the folder.
        self._check(self._staged)
        stale = [self.path / n for n in outdated if n not in self._staged and self._is_ours(n)]
        for path in stale:
            check_not_input(path, self._writing.inputs)
        # Noted first, so that both the old files and the new ones are ours whatever happens next.
        self._note({name: digest([content]) for name, content in self._staged.items()})
        files = {self.path / name: content for name, content in self._staged.items()}
        copies = self._copies_of_adopted([*files, *stale])
        write_together({**copies, **files, self.path / SETTINGS: self._settings_text()}, stale)
        if copies:
            log.info("Earlier results that may have been edited are kept as %s/*.bak", self.path)
        self._staged = {}

    def close(self) -> None:
        self.journal.close()

    def _claim(self) -> None:
        recorded = self._recorded_settings()
        self._written = set(self.journal.notes(_WRITTEN))
        if not self._written:
            self.journal.note(_ADOPTED, likely_results(self.path) if recorded else {})
            # The nameless note keeps later runs from adopting anything.
            self._note({"": ""})
        self._adopted = set(self.journal.notes(_ADOPTED))
        self._check(self._writing.outputs)
        has_results = any((self.path / name).is_file() for name, _ in self._written | self._adopted)
        if self.journal.begun or has_results:
            self._continue_from(recorded, has_results)
        # Otherwise it describes the earlier results for as long as they are there.
        if not has_results:
            write_atomically(self.path / SETTINGS, self._settings_text())

    def _continue_from(self, recorded: dict[str, Any] | None, has_results: bool) -> None:
        asked, adjustable = self.settings, self._writing.adjustable
        changes = {
            name: f"{name} was {_short(recorded.get(name))}, and is now {_short(asked.get(name))}"
            for name in ({**asked, **recorded} if recorded else ())
            if recorded and name not in _NOT_SETTINGS and recorded.get(name) != asked.get(name)
        }
        conflict = next((text for name, text in changes.items() if name not in adjustable), None)
        if recorded and not conflict:
            self.earlier, self.journal.namespace = recorded, recorded.get("namespace", "")
            self.repeats = not changes
            if changes and has_results:
                log.info("Updating the results in %s: %s", self.path, "; ".join(changes.values()))
        elif self._writing.force:
            fixed = {name: value for name, value in asked.items() if name not in adjustable}
            self.journal.namespace = f"{digest([json.dumps(fixed, sort_keys=True)])[:12]}/"
        else:
            which = f"different settings ({conflict})" if conflict else "unknown settings"
            raise AssocoreError(f"{self.path} holds results of {which}; {_FORCE}")

    def _note(self, digests: dict[str, str]) -> None:
        self.journal.note(_WRITTEN, digests)
        self._written |= digests.items()

    def _is_ours(self, name: str) -> bool:
        path = self.path / name
        with reporting("read", path):
            ours = self._written | self._adopted
            return path.is_file() and (name, digest([path.read_bytes()])) in ours

    def _copies_of_adopted(self, paths: Collection[Path]) -> dict[Path, bytes]:
        """A copy's name has its digest, so that it replaces no other copy."""
        copies = {}
        for name, known in self._adopted - self._written:
            if (path := self.path / name) in paths and path.is_file():
                with reporting("read", path):
                    content = path.read_bytes()
                if digest([content]) == known:
                    copies[self.path / f"{name}.{known[:8]}.bak"] = content
        return copies

    def _check(self, names: Iterable[str]) -> None:
        ours = FileType("as this study wrote it", lambda path: self._is_ours(path.name))
        for name in names:
            inputs, force = self._writing.inputs, self._writing.force
            check_output(self.path / name, ours, inputs=inputs, force=force)

    def _settings_text(self) -> str:
        own = {"namespace": self.journal.namespace} if self.journal.namespace else {}
        return json.dumps({**self.settings, **own, "versions": versions()}, indent=1) + "\n"

    def _recorded_settings(self) -> dict[str, Any] | None:
        path = self.path / SETTINGS
        if not path.exists():
            return None
        settings = None
        with reporting("read", path), suppress(ValueError, RecursionError):
            settings = json.loads(path.read_bytes()) if path.is_file() else None
        if isinstance(settings, dict) and "format_version" in settings:
            if settings["format_version"] != FORMAT_VERSION:
                raise AssocoreError(f"{path} comes from a newer release; upgrade assocore")
            return settings
        if not self._writing.force:
            raise AssocoreError(
                f"{path} is damaged or is another program's; "
                "choose another folder, or replace it with --force"
            )
        return None


def versions() -> dict[str, str]:
    return {name: version(name) for name in ("assocore", "numpy", "scipy")}


def _short(value: object) -> str:
    text = json.dumps(value)
    return text if len(text) <= 60 else f"{text[:28]} ... {text[-28:]}"
