"""What a study keeps in its folder: the exact settings, and every finished piece."""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

from assocore.base.errors import AssocoreError
from assocore.base.files import can_write_in, read_text, reporting, write_atomically

FORMAT_VERSION = 1
SETTINGS, PIECES, RESULTS = "settings.json", "pieces.sqlite", "results.csv"
_ELSEWHERE = "choose another folder, or delete this one to start again"


class Journal:
    """The results of pieces by key. Once ``add`` has returned, no kill loses one.

    One process at a time has a folder, and only for the settings that it was begun with.
    """

    def __init__(self, folder: Path, settings: Mapping[str, Any], outputs: Iterable[str]) -> None:
        self._folder = folder
        with reporting("write to", folder):
            _check_ours(folder, [RESULTS, *outputs])
            folder.mkdir(parents=True, exist_ok=True)
        if not can_write_in(folder):
            raise AssocoreError(f"cannot write to {folder}: it is read-only")
        with self._reporting():
            self._database = sqlite3.connect(folder / PIECES, timeout=0, isolation_level=None)
        try:
            with self._reporting():
                # With one user a write-ahead log needs no shared memory, which NFS lacks.
                self._database.executescript(
                    "PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL; "
                    "PRAGMA synchronous = NORMAL; BEGIN EXCLUSIVE; "
                    "CREATE TABLE IF NOT EXISTS pieces (key TEXT PRIMARY KEY, result TEXT); COMMIT"
                )
                begun = self._database.execute("SELECT 1 FROM pieces").fetchone() is not None
            self._claim({"format_version": FORMAT_VERSION, **settings}, begun)
        except BaseException:
            self.close()
            raise

    def __contains__(self, key: str) -> bool:
        return self._find("1", key) is not None

    def __getitem__(self, key: str) -> Any:
        try:
            return json.loads(self._find("result", key)[0])
        except (ValueError, TypeError) as error:
            raise AssocoreError(f"{self._folder / PIECES} is damaged; {_ELSEWHERE}") from error

    def add(self, key: str, result: str) -> None:
        """Keep a result, given as JSON text."""
        with self._reporting():
            self._database.execute("INSERT OR REPLACE INTO pieces VALUES (?, ?)", (key, result))

    def close(self) -> None:
        self._database.close()

    def _find(self, column: str, key: str) -> Any:
        with self._reporting():
            query = f"SELECT {column} FROM pieces WHERE key = ?"
            return self._database.execute(query, (key,)).fetchone()

    def _claim(self, settings: dict[str, Any], begun: bool) -> None:
        path = self._folder / SETTINGS
        earlier = _read_settings(path) if path.exists() else None
        if not (begun or (self._folder / RESULTS).exists()):
            versions = {name: version(name) for name in ("assocore", "numpy", "scipy")}
            write_atomically(path, json.dumps({**settings, "versions": versions}, indent=1) + "\n")
            return
        if earlier is None:
            raise AssocoreError(f"{self._folder} holds results of unknown settings; {_ELSEWHERE}")
        asked = json.loads(json.dumps(settings))
        for name in {**asked, **earlier}:
            if name != "versions" and earlier.get(name) != asked.get(name):
                was, now = (json.dumps(side.get(name))[:60] for side in (earlier, asked))
                raise AssocoreError(
                    f"{self._folder} holds results of different settings ({name} was {was}, "
                    f"and is now {now}); {_ELSEWHERE}"
                )

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
                raise AssocoreError(f"another run is using {self._folder}") from error
            damaged = error.sqlite_errorcode in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
            remedy = _ELSEWHERE if damaged else "once it can be written, the same command resumes"
            raise AssocoreError(f"cannot use {self._folder / PIECES}: {error}; {remedy}") from error


def _check_ours(folder: Path, outputs: Iterable[str]) -> None:
    """Refuse someone else's folder before anything is written to it."""
    if (folder / SETTINGS).exists():
        _read_settings(folder / SETTINGS)
    elif found := next((name for name in outputs if (folder / name).exists()), None):
        raise AssocoreError(
            f"{folder} holds results of unknown settings, and {found} would be lost; "
            "choose another folder"
        )


def _read_settings(path: Path) -> dict[str, Any]:
    try:
        settings = json.loads(read_text(path))
    except ValueError:
        settings = None
    if not isinstance(settings, dict) or "format_version" not in settings:
        raise AssocoreError(f"{path} is damaged or is another program's; choose another folder")
    if settings["format_version"] != FORMAT_VERSION:
        raise AssocoreError(f"{path} comes from a newer release; upgrade assocore")
    return settings
