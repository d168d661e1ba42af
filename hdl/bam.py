"""The engine of a bidirectional associative memory."""

from typing import Any

from amaranth import Module, Mux

from assocore.hdl.pipeline import register
from assocore.hdl.recurrent import RecurrentEngine


class BamEngine(RecurrentEngine):
    """Half-steps until one, other than the first, changes nothing; or until the limit."""

    def elaborate(self, platform: Any) -> Module:
        m = self._module()
        path = self._datapath(m)
        # The layer without a probe starts at all +1.
        fresh, ones = self._states.first, (1 << self.config.outs) - 1
        old = register(m, Mux(fresh, ones, self._states.previous.data), "old")
        (changes,) = self._decide(m, path, changes=old)
        self._control(m, path, changes, first_may_end=False)
        return m
