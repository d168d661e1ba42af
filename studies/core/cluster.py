"""Tasks on a Dask cluster, with the interface of the local workers."""

import asyncio
import logging
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from importlib.metadata import version
from itertools import islice
from typing import Any, TypeVar

from assocore.base.tools import ToolError

log = logging.getLogger(__name__)

Task = TypeVar("Task")
Result = TypeVar("Result")

_CONNECT_SECONDS = 10
_RECOUNT_SECONDS = 2
_RESUME = "the same command resumes"
# They log a lost connection with tracebacks, and ``map`` reports it in one line.
_NOISY_LOGS = [logging.getLogger(f"distributed.{name}") for name in ("client", "batched")]


class Cluster:
    """A client of the scheduler at ``address``. Dask runs a lost worker's tasks again."""

    def __init__(self, address: str) -> None:
        try:
            import distributed
        except ImportError as error:
            raise ToolError(
                '--scheduler needs Dask: in a checkout, pip install ".[dask]"'
            ) from error
        self._dask: Any = distributed
        self._address = address
        try:
            # Only a client can use the credentials of a site's own loader.
            if not self._dask.dask.config.get("distributed.client.security-loader", None):
                self._dask.utils.LoopRunner().run_sync(self._greet)
            self._client = self._dask.Client(
                address, timeout=_CONNECT_SECONDS, set_as_default=False
            )
        except (TimeoutError, MemoryError) as error:
            # Dask takes the first bytes of another protocol for a length, and allocates that much.
            raise ToolError(
                f"no Dask scheduler answers at {address}; is that its dashboard's port?"
            ) from error
        except (OSError, ValueError, TypeError, RuntimeError, ImportError) as error:
            raise ToolError(f"cannot reach a Dask scheduler at {address}: {error}") from error
        self._threads, self._counted = 0, -float("inf")
        for noisy in _NOISY_LOGS:
            noisy.addFilter(self._is_worth_logging)

    def map(self, function: Callable[[Task], Result], tasks: Iterable[Task]) -> Iterator[Result]:
        """Each task's result, as it comes. Only a few tasks a thread are out at any time."""
        waiting, release = iter(tasks), version("assocore")
        running = self._dask.as_completed(loop=self._client.loop)
        try:
            while True:
                for task in islice(waiting, max(self._window() - running.count(), 0)):
                    running.add(self._client.submit(_call, release, function, task, pure=False))
                if running.is_empty():
                    return
                yield next(running).result()
        except self._dask.KilledWorker as error:
            raise ToolError(
                f"one piece ended every worker that took it, perhaps for lack of memory; {_RESUME}"
            ) from error
        except (CancelledError, OSError) as error:
            raise ToolError(f"lost the Dask scheduler at {self._address}; {_RESUME}") from error
        except (ImportError, RuntimeError) as error:
            raise ToolError(
                f"the cluster cannot run a piece ({str(error).splitlines()[0]}); "
                "its scheduler and workers need this release of assocore"
            ) from error

    def close(self) -> None:
        self._client.close()
        for noisy in _NOISY_LOGS:
            noisy.removeFilter(self._is_worth_logging)

    def _is_worth_logging(self, record: logging.LogRecord) -> bool:
        return record.levelno == logging.WARNING and not record.exc_info

    async def _greet(self) -> None:
        """A client waits for ever on a silent peer, and one that fails holds up the exit."""
        security = self._dask.Security().get_connection_args("client")
        peer = self._dask.rpc(self._address, timeout=_CONNECT_SECONDS, connection_args=security)
        async with asyncio.timeout(_CONNECT_SECONDS + 1), peer:
            if (kind := (await peer.identity())["type"]) != "Scheduler":
                raise ValueError(f"a {kind} answers there")

    def _window(self) -> int:
        """Batch systems grant workers one by one, so they are counted again and again."""
        if time.monotonic() > self._counted + _RECOUNT_SECONDS:
            self._threads, self._counted = sum(self._client.nthreads().values()), time.monotonic()
            if not self._threads:
                log.info("Waiting for workers to join %s", self._address)
        return 2 * self._threads + 2


def _call(release: str, function: Callable[[Task], Result], task: Task) -> Result:
    from threadpoolctl import threadpool_limits

    if (theirs := version("assocore")) != release:
        raise ToolError(f"a Dask worker has assocore {theirs}, and this is {release}")
    # Never lifted: the limit is the whole process's, and other threads run other pieces.
    threadpool_limits(1)
    return function(task)
