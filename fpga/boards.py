"""Boards: a clock and two UART pins around ``SerialCore``. Nothing here has run on silicon."""

from dataclasses import dataclass
from importlib import import_module
from typing import Any

from amaranth import ClockDomain, ClockSignal, Elaboratable, Instance, Module, ResetSignal, Signal
from amaranth.lib import io
from amaranth.lib.cdc import FFSynchronizer

from assocore.base.errors import check_choice
from assocore.hdl.bridge import SerialCore
from assocore.spec.core import CoreConfig
from assocore.spec.link import BAUD


@dataclass(frozen=True)
class Board:
    """``platform`` is its class in amaranth-boards; ``loader`` is how users send it a bitstream."""

    name: str
    device: str
    platform: str
    clock_mhz: int
    constraints: str
    bitstream: str
    loader: str


BOARDS = {
    board.name: board
    for board in (
        Board("icebreaker", "ice40-up5k", "ICEBreakerPlatform", 24, "pcf", "bin", "iceprog"),
        Board(
            "ulx3s", "ecp5-85f", "ULX3S_85F_Platform", 25, "lpf", "bit", "openFPGALoader -b ulx3s"
        ),
    )
}


def board_named(name: str) -> Board:
    check_choice("the board", name, BOARDS)
    return BOARDS[name]


class _Top(Elaboratable):
    def __init__(self, board: Board, config: CoreConfig) -> None:
        self._board, self._config = board, config

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        if self._board.name == "icebreaker":
            self._double_the_clock(m, platform)
        else:
            self._keep_the_esp32_out(m, platform)
        divisor = self._board.clock_mhz * 1_000_000 // BAUD
        m.submodules.link = link = SerialCore(self._config, divisor)
        uart = platform.request("uart", dir="-")
        m.submodules.rx = rx = io.Buffer(io.Direction.Input, uart.rx)
        m.submodules.tx = tx = io.Buffer(io.Direction.Output, uart.tx)
        m.d.comb += [link.rx.eq(rx.i), tx.o.eq(link.tx)]
        return m

    def _keep_the_esp32_out(self, m: Module, platform: Any) -> None:
        """While its GPIO0 is low, the ULX3S's ESP32 may load a bitstream of its own.

        GPIO0 is on L2 or on F1, by the board's revision. amaranth-boards calls F1 ``en``.
        """
        esp32 = platform.request("esp32", dir="-")
        m.submodules.esp32 = pins = io.Buffer(io.Direction.Output, esp32.gpio0 + esp32.en)
        m.d.comb += pins.o.eq(0b11)

    def _double_the_clock(self, m: Module, platform: Any) -> None:
        """12 MHz x 64 / 32, as ``icepll -i 12 -o 24`` has it. Reset lasts until the PLL locks."""
        locked = Signal()
        m.domains.sync = ClockDomain()
        m.submodules.pll = Instance(
            "SB_PLL40_PAD",
            p_FEEDBACK_PATH="SIMPLE",
            p_DIVR=0,
            p_DIVF=63,
            p_DIVQ=5,
            p_FILTER_RANGE=1,
            i_PACKAGEPIN=platform.request("clk12", dir="-").io,
            i_RESETB=1,
            i_BYPASS=0,
            o_PLLOUTGLOBAL=ClockSignal(),
            o_LOCK=locked,
        )
        m.submodules.reset = FFSynchronizer(~locked, ResetSignal(), init=1)


def board_design(board: Board, config: CoreConfig) -> tuple[str, str]:
    """The RTLIL of the module ``top``, and its pin and clock constraints."""
    platform = getattr(import_module(f"amaranth_boards.{board.name}"), board.platform)()
    files = platform.build(_Top(board, config), do_build=False).files
    return files["top.il"], files[f"top.{board.constraints}"]
