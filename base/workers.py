"""Worker processes that stop cleanly.

``multiprocessing.Pool`` waits for ever for a worker that was killed, and ``ProcessPoolExecutor``
cannot interrupt one that is running a tool. Both run the caller's script again in each worker.
"""

import os
import signal
import subprocess
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, suppress
from itertools import chain, islice
from multiprocessing.connection import Connection, Pipe, wait
from typing import Any, TypeVar

from assocore.base.errors import check_range
from assocore.base.signals import exiting_on_signals, signal_main_thread, signals_held
from assocore.base.tools import ToolError, ending

_Task = TypeVar("_Task")
_Result = TypeVar("_Result")

MAX_JOBS = 1024
_GRACE_SECONDS = 2
# The workers fill the cores, so BLAS must start no threads of its own.
_ONE_THREAD = {f"{name}_NUM_THREADS": "1" for name in ("OPENBLAS", "OMP", "MKL")}
# Else glibc gives large temporaries back to the system, and their pages fault in again and again.
_KEEP_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(1 << 25), "MALLOC_TRIM_THRESHOLD_": str(1 << 28)}


def job_count(jobs: int | None) -> int:
    """``jobs``, checked, or else the cores that this process may use."""
    if jobs is not None:
        check_range("the number of jobs", jobs, 1, MAX_JOBS)
        return jobs
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


class Workers:
    """Up to ``jobs`` processes, which start when needed and last until ``close``."""

    def __init__(self, jobs: int) -> None:
        self._jobs = jobs
        self._processes: dict[Any, subprocess.Popen[bytes]] = {}

    def map(
        self, function: Callable[[_Task], _Result], tasks: Iterable[_Task]
    ) -> Iterator[_Result]:
        """Each task's result, as it comes. Tasks are drawn in order, as workers come free."""
        waiting = iter(tasks)
        first = list(islice(waiting, self._jobs))
        if len(first) <= 1:
            yield from map(function, chain(first, waiting))
            return
        busy: list[Any] = []
        try:
            while len(self._processes) < len(first):
                self._start()
            busy += islice(self._processes, len(first))
            for pipe, task in zip(busy, first, strict=True):
                _give(pipe, (function, task))
            while busy:
                ready: list[Any] = wait(busy)
                for pipe in ready:
                    result: _Result = self._take(pipe)
                    if following := list(islice(waiting, 1)):
                        _give(pipe, (function, *following))
                    else:
                        busy.remove(pipe)
                    yield result
        finally:
            # An answer that is still due must not reach the next caller.
            if busy:
                self.close()

    def close(self) -> None:
        with signals_held():
            for process in self._processes.values():
                process.terminate()
            deadline = time.monotonic() + _GRACE_SECONDS
            for pipe, process in self._processes.items():
                with process, pipe:
                    # Python heeds no signal during one long call, such as a product of matrices.
                    with suppress(subprocess.TimeoutExpired):
                        process.wait(deadline - time.monotonic())
                    process.kill()
            self._processes.clear()

    def _start(self) -> None:
        ours, theirs = Pipe()
        path = os.pathsep.join(entry or os.curdir for entry in sys.path)
        # The worker inherits the blocked signal, so Ctrl-C cannot break into its imports.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        try:
            with theirs, signals_held():
                self._processes[ours] = subprocess.Popen(
                    [sys.executable, "-P", "-m", __name__, str(theirs.fileno())],
                    stdin=subprocess.PIPE,
                    pass_fds=[theirs.fileno()],
                    env={**_KEEP_MEMORY, **os.environ, **_ONE_THREAD, "PYTHONPATH": path},
                )
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)

    def _take(self, pipe: Connection) -> Any:
        try:
            result, error = pipe.recv()
        except (EOFError, OSError):
            status = self._processes[pipe].wait()
            raise ToolError(f"a worker {ending(status)}; try fewer --jobs") from None
        if error is not None:
            raise error
        return result


def map_unordered(
    function: Callable[[_Task], _Result], tasks: Iterable[_Task], jobs: int
) -> Iterator[_Result]:
    """``Workers.map``, on workers that serve this one call."""
    with closing(Workers(jobs)) as workers:
        yield from workers.map(function, tasks)


def _give(pipe: Connection, work: object) -> None:
    # A dead worker is reported when its answer is due.
    with suppress(OSError):
        pipe.send(work)


def _serve(pipe: Connection) -> None:
    # The terminal's signals are for the parent, which then terminates its workers.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGINT])
    threading.Thread(target=_follow_parent, daemon=True).start()
    try:
        with exiting_on_signals(once=True), suppress(EOFError, ConnectionError):
            while True:
                function, task = pipe.recv()
                try:
                    answer: tuple[Any, Exception | None] = function(task), None
                except Exception as error:
                    error.add_note(f"In a worker:\n{traceback.format_exc()}")
                    answer = None, error
                pipe.send(answer)
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)


def _follow_parent() -> None:
    """Nothing is written to a worker's stdin, which ends only if the parent is killed."""
    os.read(0, 1)
    signal_main_thread(signal.SIGTERM)


if __name__ == "__main__":
    _serve(Connection(int(sys.argv[1])))
