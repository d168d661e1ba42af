"""Running outside tools."""

import errno
import os
import re
import selectors
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from assocore.base.cache import library_caches
from assocore.base.errors import AssocoreError
from assocore.base.files import StrPath
from assocore.base.signals import signals_held

DEFAULT_SECONDS = 4 * 3600
_KEPT_OUTPUT = 1 << 24
_SPARE_BYTES = 1 << 16
# It leads a tool's process group, and ends the group once this process is gone, however that went.
_GUARD = ("/bin/sh", "-c", "read line; kill -KILL 0")
_PYTHON_STACK = re.compile(r"(?m)^Traceback \(most recent call last\):\n(?:  .*\n)*")


class ToolError(AssocoreError):
    """An outside tool is missing, failed or hung."""


def run_tool(
    command: Sequence[StrPath],
    *,
    cwd: Path | None = None,
    env: Mapping[str, str | None] | None = None,
    timeout: float = DEFAULT_SECONDS,
    name: str = "",
    watch: Callable[[bytes], bool] = lambda _: False,
) -> str:
    """Run a tool without a shell and return what it printed, or the last 16 MB of that.

    ``env`` adds to the environment, where a value of None takes a variable out of it.
    ``cwd`` takes the tool's temporary files too; if it runs out of room, that is an ``OSError``.
    Messages call it ``name``, if that is given. ``watch`` gets the output as it comes, and
    several calls a second if none does. If it returns True the tool is killed, as no failure.
    Neither the tool nor a child of it outlives this call, or this process.
    """
    name, seconds = name or Path(command[0]).name, time_limit(timeout)
    temporary = {"TMPDIR": str(cwd.absolute())} if cwd else {}
    variables = {**os.environ, **library_caches(), **temporary, **(env or {})}
    with ExitStack() as stack:
        with signals_held():
            try:
                guard = subprocess.Popen(_GUARD, stdin=subprocess.PIPE, env={}, process_group=0)
                stack.enter_context(guard)
                process = subprocess.Popen(
                    command,
                    cwd=cwd,
                    env={key: value for key, value in variables.items() if value is not None},
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.STDOUT,
                    process_group=guard.pid,
                )
            except OSError as error:
                raise ToolError(f"cannot run {name}: {error.strerror}") from error
            stack.enter_context(process)
            stack.callback(process.kill)
            stack.callback(os.killpg, guard.pid, signal.SIGKILL)
        try:
            output, stopped = _output(process, time.monotonic() + seconds, watch)
        except subprocess.TimeoutExpired:
            raise too_slow(name, seconds) from None
    if cwd:
        _check_room(cwd)
    if process.returncode and not stopped:
        raise ToolError(f"{name} {ending(process.returncode)}{output_tail(output)}")
    return output


def time_limit(default: float = DEFAULT_SECONDS) -> float:
    """The seconds after which a tool counts as hung: ``ASSOCORE_TIMEOUT``, if that is set."""
    text = os.environ.get("ASSOCORE_TIMEOUT")
    with suppress(ValueError):
        if 0 < (seconds := float(text or default)) <= 1e6:
            return seconds
    raise AssocoreError(f"ASSOCORE_TIMEOUT must be seconds, up to a million, not {text!r}")


def too_slow(name: str, seconds: float) -> ToolError:
    return ToolError(
        f"{name} did not finish in {seconds:,.0f} s; if it needs more, set ASSOCORE_TIMEOUT"
    )


def ending(status: int) -> str:
    """How a process with this return code ended."""
    if status >= 0:
        return f"failed with status {status}"
    advice = ", perhaps for lack of memory" if -status == signal.SIGKILL else ""
    return f"was ended by signal {-status} ({signal.strsignal(-status)}){advice}"


def last_lines(output: str, count: int = 15) -> str:
    return "\n".join(output.strip().splitlines()[-count:])


def output_tail(output: str) -> str:
    """The end of a tool's output, if it has any, to follow a message."""
    output = _PYTHON_STACK.sub("", output)
    return f":\n{last_lines(output)}" if output.strip() else ""


def _output(
    process: "subprocess.Popen[bytes]", deadline: float, watch: Callable[[bytes], bool]
) -> tuple[str, bool]:
    """The end of what it prints, and whether ``watch`` stopped it."""
    assert process.stdout is not None
    output, stopped = bytearray(), False
    with selectors.DefaultSelector() as selector:
        selector.register(process.stdout, selectors.EVENT_READ)
        while not stopped and time.monotonic() < deadline:
            # A child that it left behind may keep the pipe open.
            ended, chunk = process.poll() is not None, b""
            if selector.select(0 if ended else 0.2):
                if not (chunk := os.read(process.stdout.fileno(), 1 << 16)):
                    break
                output += chunk
                del output[:-_KEPT_OUTPUT]
            elif ended:
                break
            stopped = watch(chunk)
    if not stopped:
        process.wait(deadline - time.monotonic())
    return output.decode(errors="replace"), stopped


def _check_room(folder: Path) -> None:
    """Yosys and the simulators pass over a failed write, and end well with their files cut short.

    Writing past the end of the largest file meets a full disk, a quota and a limit on file size.
    """
    try:
        largest = max((path.lstat().st_size for path in folder.rglob("*")), default=0)
        with tempfile.TemporaryFile(dir=folder) as file:
            file.seek(largest)
            file.write(bytes(_SPARE_BYTES))
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
