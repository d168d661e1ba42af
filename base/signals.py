"""Ctrl-C and the other requests to stop: when they take effect, and how."""

import signal
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

_STOPS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


@contextmanager
def exiting_on_signals(*, once: bool = False) -> Iterator[None]:
    """Let a request to stop unwind the block, and exit quietly with 128 + the signal's number.

    With ``once``, a second request does not cut the unwinding short.
    """
    caught: list[int] = []
    report = sys.unraisablehook

    def stop(number: int, _: object) -> None:
        caught.append(number)
        if once:
            signal.signal(number, signal.SIG_IGN)
        # Amaranth would warn of each part of a design that is half built.
        warnings.simplefilter("ignore")
        sys.exit(128 + number)

    def lost(failure: Any) -> None:
        # Python drops an exception that is raised in a finaliser, and imports run many of those.
        if caught and failure.exc_type is SystemExit:
            signal.signal(caught[-1], stop)
            threading.Timer(0.01, signal_main_thread, caught[-1:]).start()
        else:
            report(failure)

    heeded = [number for number in _STOPS if signal.getsignal(number) != signal.SIG_IGN]
    handlers = {number: signal.signal(number, stop) for number in heeded}
    sys.unraisablehook = lost
    try:
        yield
    finally:
        sys.unraisablehook = report
        for number, handler in handlers.items():
            signal.signal(number, handler)
        # A library may have turned the exit into an error of its own, as a halted import does.
        if caught:
            sys.exit(128 + caught[0])


@contextmanager
def signals_held() -> Iterator[None]:
    """Put off a request to stop until the block has ended, for steps that must not be parted."""
    on_main = threading.current_thread() is threading.main_thread()
    numbers = [number for number in _STOPS if on_main and callable(signal.getsignal(number))]
    caught: list[int] = []
    handlers = {n: signal.signal(n, lambda got, _: caught.append(got)) for n in numbers}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        for pending in caught:
            signal.raise_signal(pending)


def signal_main_thread(number: int) -> None:
    """Sent to the process, a signal might go to another thread and leave the main one waiting."""
    signal.pthread_kill(threading.main_thread().ident or 0, number)
