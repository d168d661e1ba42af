"""The command without a process of its own, for tests in which the process is not the point."""

import io
import logging
from contextlib import redirect_stderr, redirect_stdout
from subprocess import CompletedProcess
from unittest.mock import patch

import pytest

from assocore.cli.main import main


def assocore(*arguments, status=0):
    """As ``support.assocore``, less the second that Python and NumPy take to start."""
    out, errors = io.StringIO(), io.StringIO()
    with redirect_stdout(out), redirect_stderr(errors), pytest.raises(SystemExit) as stop:
        with patch.object(logging.getLogger("assocore"), "handlers", []):
            main(list(map(str, arguments)))
    assert stop.value.code == status, out.getvalue() + errors.getvalue()
    assert "Traceback" not in errors.getvalue()
    return CompletedProcess(arguments, status, out.getvalue(), errors.getvalue())
