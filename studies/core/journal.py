"""A study's finished pieces, kept in SQLite."""

import json
import re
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
        return bool(self._find("1", key))

    def __getitem__(self, key: str) -> Any:
        try:
            return json.loads(self._find("result", key)[0][0])
        except (ValueError, TypeError, IndexError) as error:
            raise AssocoreError(f"{self._folder / PIECES} is damaged; {ELSEWHERE}") from error

    def add(self, key: str, result: str) -> None:
        """Keep a result, given as JSON text."""
        self._rows("INSERT OR REPLACE INTO pieces VALUES (?, ?)", self.namespace + key, result)

    def spans(self, prefix: str) -> Iterator[tuple[range, Any]]:
        """The pieces whose keys are ``prefix`` and a span of numbers, the oldest first."""
        first = self.namespace + prefix
        query = "SELECT key FROM pieces WHERE key >= ? AND key < ? ORDER BY rowid"
        for (key,) in self._rows(query, first, f"{first}\U0010ffff"):
            ending = key.removeprefix(first)
            yield range(*map(int, re.findall(r"\d+", ending))), self[prefix + ending]

    def notes(self, topic: str) -> list[tuple[str, str]]:
        """Each key and value, the oldest first. A key may have several values."""
        return self._rows("SELECT key, value FROM notes WHERE topic = ? ORDER BY rowid", topic)

    def note(self, topic: str, values: Mapping[str, str]) -> None:
        """Add all of these notes, or none."""
        rows = ((topic, *item) for item in values.items())
        with self._reporting(), self._database:
            self._database.execute("BEGIN")
            self._database.executemany("INSERT OR IGNORE INTO notes VALUES (?, ?, ?)", rows)

    def close(self) -> None:
        self._database.close()

    def _find(self, column: str, key: str) -> list[Any]:
        return self._rows(f"SELECT {column} FROM pieces WHERE key = ?", self.namespace + key)

    def _rows(self, statement: str, *values: str) -> list[Any]:
        with self._reporting():
            return self._database.execute(statement, values).fetchall()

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
