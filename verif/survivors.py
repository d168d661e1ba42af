"""Whether a fault that passed co-simulation can show at the ports at all.

Both judges compare the faulty core with the sound one, cycle by cycle, in ``miter.v``. Both cores
power up with zeros in their RAMs.

ABC first tries to prove that no lawful host can tell the two apart, which makes the fault harmless.
Otherwise a random host that knows nothing of the conformance test runs both, and if it sees a
difference the fault was missed. That host demands equal timing, so it also sees some differences
that the data sheet allows.
"""

import re
import shutil
import tempfile
from pathlib import Path

from assocore.base.tools import run_tool
from assocore.fpga.names import DEFAULT_TOP
from assocore.sim.simulators import find_simulator
from assocore.sim.verilator import build_direct
from assocore.spec.core import CoreConfig
from assocore.spec.limits import MAX_HALF_STEPS
from assocore.spec.registers import COUNTERS, address_bits
from verif.formal.prover import run_abc, write_aig

RANDOM_CYCLES = 2_000_000
# A brief run ends before a counter, or a recall's count of cycles, fills this many bits.
BRIEF_BITS, BRIEF_CYCLE_BITS = 12, 15
_HERE = Path(__file__).parent
# The two cores share nearly all their registers. After the first reset, induction merges them.
_MERGE = "strash; cycle -F 2; scleanup; lcorr; &get; &scorr -C 200; &put; write_aiger merged.aig"


def prepare(folder: Path, config: CoreConfig, commands: list[str]) -> None:
    """``folder`` has the netlists, and ``commands`` are those that planted the faults."""
    macros = {
        "CYCLE_BITS": (config.cycles(MAX_HALF_STEPS + 1) + 2).bit_length(),
        "BRIEF_BITS": BRIEF_BITS,
        "BRIEF_CYCLE_BITS": BRIEF_CYCLE_BITS,
        "ADDRESS_BITS": address_bits(config),
        "WIDTH": config.stream_width,
        **({"TKEEP": 1} if config.stream_width > 32 else {}),
        **({"MAILBOX": 1} if config.mailbox else {}),
    }
    defines = "".join(f"`define {name} {value}\n" for name, value in macros.items())
    (folder / "miter.v").write_text(defines + (_HERE / "miter.v").read_text())
    (folder / "provable.ys").write_text("\n".join(filter(is_provable, commands)) + "\n")
    watched = {counter.name.lower(): "registers" for counter in COUNTERS}
    # A core of one pass counts its cycles in no more bits than they need.
    watched |= {"cycles": "framing"} if config.memory.recurrent else {}
    joins = [f"connect -nounset -set {n} sound_core.core.{part}.{n}" for n, part in watched.items()]
    write_aig(
        "read_rtlil sound.il; script provable.ys; rename mem faulty; read_rtlil sound.il; "
        "rename mem sound; read_verilog -sv miter.v; hierarchy -top miter; proc -noopt; flatten; "
        f"{'; '.join(joins)}; memory_map; techmap; setundef -undriven -zero; setundef -zero -init",
        folder,
        "-symbols",
    )


def is_provable(command: str) -> bool:
    """The model checker knows only one clock, and so cannot judge a fault on a clock input."""
    return re.search(r"-port \S*CLK ", command) is None


def is_hidden(folder: Path, number: int, brief: bool) -> bool:
    """Whether it is proved that no lawful host can see the fault, in any run or in a brief one."""
    choice = "".join(f"cof fault[{bit}] {number >> bit & 1}; " for bit in range(16))
    with tempfile.TemporaryDirectory() as name:
        shutil.copy(folder / "bench.aig", name)
        run_abc([f"read bench.aig; logic; {choice}cof brief {brief:d}; {_MERGE}"], Path(name))
        # No register and no gate is left, and the output is the constant 0.
        return bool(re.match(rb"aig \d+ \d+ 0 1 0\n0\n", Path(name, "merged.aig").read_bytes()))


def shows_at_random(folder: Path, number: int) -> bool:
    """Whether a random host sees the fault."""
    sound, faulty, miter = ((folder / f"{n}.v").read_text() for n in ("sound", "faulty", "miter"))
    verilog = sound.replace("module mem(", "module sound(")
    verilog += faulty.replace("module mem(", "module faulty(")
    verilog += miter.replace("module miter ", f"module {DEFAULT_TOP} ")
    program, *_ = build_direct(find_simulator("verilator"), verilog, _HERE / "random_host.cpp")
    width = re.findall(r"`define WIDTH (\d+)", miter)[0]
    arguments = [number, RANDOM_CYCLES, width, int("`define MAILBOX" in miter)]
    return "cycle" in run_tool([program, *map(str, arguments)])
