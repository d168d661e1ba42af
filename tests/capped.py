"""Running the command as an ordinary user, under caps on memory and time."""

import ctypes
import os
import resource
import signal
import subprocess
import sys
import time
from contextlib import chdir, suppress
from pathlib import Path

import in_process

MIB = 1 << 20
# WebAssembly reserves address space that it never uses.
WITH_TOOLS = 32768 * MIB
_PR_CAPBSET_DROP, _CAP_DAC_OVERRIDE = 24, 1
_STEADY = {"OPENBLAS_NUM_THREADS": "1", "MALLOC_ARENA_MAX": "1", "PYTHONDONTWRITEBYTECODE": "1"}


def capped(folder, *arguments, status, memory=600 * MIB, seconds=20, file_size=None, **variables):
    """Demand an exit status, no traceback, and no process left. ``seconds`` are of CPU time."""
    limits = {resource.RLIMIT_AS: memory, resource.RLIMIT_CPU: seconds}
    limits |= {} if file_size is None else {resource.RLIMIT_FSIZE: file_size}
    prctl = ctypes.CDLL(None).prctl

    def confine():
        for kind, limit in limits.items():
            resource.setrlimit(kind, (limit, limit))
        # A test run in the background inherits an ignored SIGINT.
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        # Root may write anywhere, unless it gives that up.
        assert os.geteuid() or prctl(_PR_CAPBSET_DROP, _CAP_DAC_OVERRIDE, 0, 0, 0) == 0

    with subprocess.Popen(
        [sys.executable, "-m", "assocore.cli", *map(str, arguments)],
        cwd=folder,
        env=os.environ | _STEADY | {name: str(value) for name, value in variables.items()},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=confine,
    ) as process:
        try:
            out, errors = process.communicate(timeout=10 * seconds)
            deadline = time.monotonic() + 10
            while left := _session(process.pid):
                assert time.monotonic() < deadline, f"left running: {left}"
                time.sleep(0.02)
        finally:
            for member in _session(process.pid):
                with suppress(ProcessLookupError):
                    os.kill(member, signal.SIGKILL)
    assert process.returncode == status, out + errors
    assert "Traceback" not in errors
    return subprocess.CompletedProcess(arguments, status, out, errors)


def refused(folder, *arguments, status=2, **options):
    """The message of a command that prints no result, and changes no file in ``folder``."""
    before = contents(folder)
    done = capped(folder, *arguments, status=status, **options)
    assert done.stdout == ""
    assert contents(folder) == before
    return done.stderr


def refused_here(folder, *arguments):
    """As ``refused``, in this process and so without the caps, for input that is small."""
    before, children = contents(folder), _children()
    with chdir(folder):
        done = in_process.assocore(*arguments, status=2)
    assert done.stdout == ""
    assert contents(folder) == before
    assert _children() <= children
    return done.stderr


def contents(folder):
    """Each file's identity, size and time, which any write changes; and each folder."""
    found = {path: path.lstat() for path in folder.rglob("*")}
    return {
        path: None if path.is_dir() else (facts.st_ino, facts.st_size, facts.st_mtime_ns)
        for path, facts in found.items()
    }


def _session(leader):
    """The living processes of a session, whichever process group they are in."""
    return [process for process, _, session in _processes() if session == leader]


def _children():
    return {process for process, parent, _ in _processes() if parent == os.getpid()}


def _processes():
    """Each living process, with its parent and its session."""
    for path in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            state, parent, _, session, *_ = path.read_text().rpartition(")")[2].split()
            if state != "Z":
                yield int(path.parent.name), int(parent), int(session)
