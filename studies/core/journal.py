"""A study's finished pieces, kept in SQLite."""

import json
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from assocore.base.errors import AssocoreError

PIECES = "pieces.sqlite"
ELSEWHERE = "choose another folder, or delete this one to start again"
_SCHEMA = (
    "CREATE TABLE IF NOT EXISTS pieces (key TEXT PRIMARY KEY, result TEXT); "
    "CREATE TABLE IF NOT EXISTS notes "
    "(topic TEXT, key TEXT, value TEXT, UNIQUE (topic, key, value))"
)


def judge_mark(probe_errors: float, labelled: bool) -> str:
    """Begins the key of a count of successes, where release 0.1 counted otherwise.

    It let a noisy probe, or one with a label, succeed without converging. Those counts keep their
    keys, and so are never found.
    """
    return "converged: " if probe_errors or labelled else ""


class Journal:
    """The results of pieces by key, and notes on the folder. No kill loses what has been added.

    One process at a time has a journal. The keys of pieces are stored after ``namespace``, which
    keeps apart the work of studies that have followed one another in a folder.
    """

    def __init__(self, folder: Path) -> None:
        self._folder, self.namespace = folder, ""
        with self._reporting():
            self._database = sqlite3.connect(folder / PIECES, timeout=0, isolation_level=None)
        try:
            with self._reporting():
                # With one user a write-ahead log needs no shared memory, which NFS lacks.
                self._database.execute("PRAGMA locking_mode = EXCLUSIVE")
                found = self._database.execute("SELECT tbl_name FROM sqlite_master").fetchall()
                if found and ("pieces",) not in found:
                    raise AssocoreError(f"{folder / PIECES} is another program's; move it away")
                self._database.executescript(
                    "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; "
                    f"BEGIN EXCLUSIVE; {_SCHEMA}; COMMIT"
                )
                self.begun = self._database.execute("SELECT 1 FROM pieces").fetchone() is not None
        except BaseException:
            self.close()
            raise

    def __contains__(self, key: str) -> bool:
        return self._find("1", key) is not None

    def __getitem__(self, key: str) -> Any:
        try:
            return json.loads(self._find("result", key)[0])
        except (ValueError, TypeError) as error:
            raise AssocoreError(f"{self._folder / PIECES} is damaged; {ELSEWHERE}") from error

    def add(self, key: str, result: str) -> None:
        """Keep a result, given as JSON text."""
        with self._reporting():
            row = self.namespace + key, result
            self._database.execute("INSERT OR REPLACE INTO pieces VALUES (?, ?)", row)

    def endings(self, prefix: str) -> Iterator[str]:
        """What follows ``prefix`` in each key that begins with it, the oldest piece first."""
        prefix = self.namespace + prefix
        query = "SELECT key FROM pieces WHERE key >= ? AND key < ? ORDER BY rowid"
        with self._reporting():
            for (key,) in self._database.execute(query, (prefix, f"{prefix}\U0010ffff")):
                yield key.removeprefix(prefix)

    def notes(self, topic: str) -> list[tuple[str, str]]:
        """Each key and value, the oldest first. A key may have several values."""
        with self._reporting():
            query = "SELECT key, value FROM notes WHERE topic = ? ORDER BY rowid"
            return self._database.execute(query, (topic,)).fetchall()

    def note(self, topic: str, values: Mapping[str, str]) -> None:
        """Add all of these notes, or none."""
        rows = ((topic, *item) for item in values.items())
        with self._reporting(), self._database:
            self._database.execute("BEGIN")
            self._database.executemany("INSERT OR IGNORE INTO notes VALUES (?, ?, ?)", rows)

    def close(self) -> None:
        self._database.close()

    def _find(self, column: str, key: str) -> Any:
        with self._reporting():
            query = f"SELECT {column} FROM pieces WHERE key = ?"
            return self._database.execute(query, (self.namespace + key,)).fetchone()

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
                raise AssocoreError(f"another run is using {self._folder}") from error
            damaged = error.sqlite_errorcode in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
            remedy = ELSEWHERE if damaged else "once it can be written, the same command resumes"
            raise AssocoreError(f"cannot use {self._folder / PIECES}: {error}; {remedy}") from error
