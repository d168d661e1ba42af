"""Build products, kept by content and shared safely between threads and processes."""

import hashlib
import os
import shutil
from collections.abc import Callable, Iterable
from pathlib import Path

from platformdirs import user_cache_path

from assocore.base.cache_entries import NAME_DIGITS, evict, hold, seal
from assocore.base.errors import AssocoreError
from assocore.base.files import can_write_in, locked

DEFAULT_LIMIT_MB = 2000


def cache_root() -> Path:
    """``ASSOCORE_CACHE`` if set, else the platform's cache folder for this user."""
    return Path(os.environ.get("ASSOCORE_CACHE") or user_cache_path("assocore")).absolute()


def library_caches() -> dict[str, str]:
    """Variables that bring the caches of wasmtime, YoWASP and matplotlib into ours.

    There are none unless the user's cache folder is read-only, as in many containers.
    """
    if can_write_in(user_cache_path()) or not can_write_in(root := cache_root()):
        return {}
    return {
        "ASSOCORE_CACHE": str(root),
        "XDG_CACHE_HOME": str(root / "libraries"),
        "MPLCONFIGDIR": os.environ.get("MPLCONFIGDIR") or str(root / "libraries" / "matplotlib"),
    }


def digest(parts: Iterable[str | bytes | memoryview]) -> str:
    """SHA-256 over the parts, their boundaries included."""
    total = hashlib.sha256()
    for part in parts:
        total.update(hashlib.sha256(part.encode() if isinstance(part, str) else part).digest())
    return total.hexdigest()


def cache_entry(kind: str, key: Iterable[str | bytes]) -> Path:
    """Where the entry for ``key`` is or would be."""
    return cache_root() / kind / digest(key)[:NAME_DIGITS]


def cached(entry: Path, build: Callable[[Path], object]) -> Path:
    """Return the folder ``entry``, first calling ``build(entry)`` unless it is there and whole.

    An entry is built in place, since conda environments cannot be moved, and a lock keeps others
    out meanwhile. Nothing may change its files afterwards, or it is built again. It is safe from
    eviction until this process ends or has used 64 other entries.
    """
    if hold(entry):
        return entry
    limit = _size_limit()
    try:
        entry.parent.mkdir(parents=True, exist_ok=True)
        with locked(entry.with_suffix(".lock"), f"building {entry}", quiet_seconds=5):
            if not hold(entry):
                _fill(entry, build)
                hold(entry)
    except OSError as error:
        raise AssocoreError(
            f"cannot build in the cache {cache_root()}: {error.strerror or error}; "
            "set ASSOCORE_CACHE to a folder that you can write to, and that has room"
        ) from error
    evict(cache_root(), limit)
    return entry


def _size_limit() -> int:
    text = os.environ.get("ASSOCORE_CACHE_MB") or str(DEFAULT_LIMIT_MB)
    if not text.isdecimal():
        raise AssocoreError(f"ASSOCORE_CACHE_MB must be a whole number of megabytes, not {text!r}")
    return int(text) * 10**6


def _fill(entry: Path, build: Callable[[Path], object]) -> None:
    shutil.rmtree(entry, ignore_errors=True)
    entry.mkdir()
    try:
        build(entry)
        seal(entry)
    except (OSError, KeyboardInterrupt, SystemExit):
        # This gives a full disk its room back. The logs of a tool that failed stay.
        shutil.rmtree(entry, ignore_errors=True)
        raise
