"""The life of a cache entry: sealed once built, checked and held while used, and evicted.

An entry is a folder with a marker, which lists its files' checksums. The marker's time is that of
the last use, and a shared lock on it keeps eviction away. ``ENTRY.lock`` belongs to whoever is
building or removing the entry.
"""

import fcntl
import json
import os
import shutil
import stat
import threading
import zlib
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import BinaryIO

MARKER = ".complete"
NAME_DIGITS = 24
# The simulators are installed tools, which may be on a user's PATH and need a download to replace.
_PERMANENT = "simulators"
# Callers keep an entry's path and never say when they have done with it, so a process holds all of
# its latest. Each costs a file descriptor.
_MOST_HELD = 64

_held: dict[Path, BinaryIO] = {}
_holding = threading.Lock()


def seal(entry: Path) -> None:
    """Mark the entry as whole, as it is now."""
    files = [] if _is_permanent(entry) else _files(entry)
    checksums = {str(path.relative_to(entry)): _checksum(path) for path in files}
    (entry / MARKER).write_text(json.dumps(checksums))


def hold(entry: Path) -> bool:
    """Whether the entry is there as it was sealed. If so, no process evicts it from now on."""
    if _is_permanent(entry):
        return (entry / MARKER).exists()
    with suppress(OSError, ValueError), ExitStack() as unless_whole:
        marker = unless_whole.enter_context((entry / MARKER).open("rb"))
        # Where a file system has no locks, nothing can be evicted either.
        with suppress(OSError):
            fcntl.flock(marker, fcntl.LOCK_SH)
        # It may have been evicted between the opening and the lock.
        if not os.path.samestat(os.fstat(marker.fileno()), (entry / MARKER).stat()):
            return False
        checksums = json.load(marker)
        if any(_checksum(entry / name) != checksums[name] for name in checksums):
            return False
        if os.access(entry, os.W_OK):
            # In a shared cache, the marker may be another user's.
            with suppress(OSError):
                os.utime(entry / MARKER)
        _keep_open(entry, marker)
        unless_whole.pop_all()
        return True
    return False


def evict(root: Path, most_bytes: int) -> None:
    """Remove the entries that have been unused for longest, until the rest fit or are in use."""
    from filelock import FileLock

    found = []
    # ASSOCORE_CACHE may name a folder that has other things in it too.
    for entry in root.glob(f"*/{'[0-9a-f]' * NAME_DIGITS}"):
        marks = [path for path in (entry / MARKER, entry.with_suffix(".lock")) if path.exists()]
        if marks and not _is_permanent(entry):
            # Another run may be building or evicting it.
            with suppress(OSError):
                size = sum(path.stat().st_size for path in _files(entry))
                found.append((marks[0].stat().st_mtime_ns, size, entry))
    excess = sum(size for _, size, _ in found) - most_bytes
    for _, size, entry in sorted(found):
        if excess <= 0:
            break
        # A lock that someone has raises an OSError, and so does an entry of another user's.
        with suppress(OSError), FileLock(entry.with_suffix(".lock"), timeout=0):
            _remove_unless_held(entry)
            excess -= size


def _remove_unless_held(entry: Path) -> None:
    # A build that failed or was killed has no marker. NFS locks only a file open for writing.
    with suppress(FileNotFoundError), (entry / MARKER).open("r+b") as marker:
        fcntl.flock(marker, fcntl.LOCK_EX | fcntl.LOCK_NB)
        (entry / MARKER).unlink()
    with suppress(FileNotFoundError):
        shutil.rmtree(entry)


def _keep_open(entry: Path, marker: BinaryIO) -> None:
    with _holding:
        if earlier := _held.pop(entry, None):
            earlier.close()
        _held[entry] = marker
        if len(_held) > _MOST_HELD:
            _held.pop(next(iter(_held))).close()


def _is_permanent(entry: Path) -> bool:
    return entry.parent.name == _PERMANENT


def _files(entry: Path) -> list[Path]:
    """What a link points to is not the entry's own."""
    paths = (Path(folder, name) for folder, _, names in os.walk(entry) for name in names)
    return [path for path in paths if not path.is_symlink()]


def _checksum(path: Path) -> list[int]:
    """The size, whether it can be run, and a CRC, which is enough against accidents."""
    crc = 0
    with path.open("rb") as file:
        while chunk := file.read(1 << 20):
            crc = zlib.crc32(chunk, crc)
        return [file.tell(), path.stat().st_mode & stat.S_IXUSR, crc]
