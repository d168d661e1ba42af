"""Logic that is written as the LUTs that it should become."""

from typing import Any

from amaranth import Module, Signal

from assocore.hdl.pipeline import wire


class LutLevels:
    """Levels of logic that synthesis must map as they stand, a four-input LUT for each bit.

    To save a few levels, Yosys would double a hash or a comparison. So levels that follow one
    another go into different modules, which ``fpga.verilog`` marks as not to be flattened. A round
    of the hash reads the two before it, so three modules take turns.
    """

    def __init__(self, m: Module) -> None:
        self._modules = [Module() for _ in range(3)]
        for number, module in enumerate(self._modules):
            m.submodules[f"lut_levels{number}"] = module

    def at(self, level: int, value: Any, name: str) -> Signal:
        """Name a value that belongs to the LUTs of that level, counted from the last register."""
        return wire(self._modules[level % len(self._modules)], value, name)
