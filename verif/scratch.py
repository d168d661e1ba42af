"""A cache for builds that will never be needed again."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from unittest import mock

from assocore.sim.simulators import VERILOG_SIMULATORS, use_simulator


@contextmanager
def scratch_cache() -> Iterator[None]:
    """Build in a temporary folder, with the simulators that the user's own cache would give."""
    with mock.patch.dict(os.environ), tempfile.TemporaryDirectory() as folder:
        for name in VERILOG_SIMULATORS:
            use_simulator(name)
        os.environ["ASSOCORE_CACHE"] = folder
        yield
