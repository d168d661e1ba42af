"""Building a design with Icarus Verilog."""

from pathlib import Path

from cocotb_tools import config as cocotb_config

from assocore.base.cache import cache_entry, cached
from assocore.base.tools import run_tool
from assocore.sim.design import HARNESS, Design, write_files
from assocore.sim.simulators import Simulator, needs_quoting


def build(simulator: Simulator, design: Design, waves: bool) -> list[str]:
    """The command that simulates the design."""
    compiler = [str(simulator.program), "-g2012", "-s", HARNESS, "-o", "design.vvp"]

    def make(folder: Path) -> None:
        # iverilog gives the paths of its stages and its temporary files to a shell.
        stages = simulator.program.resolve().parents[1] / "lib" / "ivl"
        plain = []
        if needs_quoting(stages) and stages.is_dir():
            (folder / "ivl").symlink_to(stages)
            plain = ["-Bivl", f"-BM{stages}"]
        here = dict.fromkeys(("TMP", "TMPDIR", "TEMP"), ".")
        write_files(design.files, folder)
        run_tool([*compiler, *plain, *design.compiled], cwd=folder, env=here)

    key: list[str | bytes] = [str(simulator), *compiler, *design.files, *design.files.values()]
    folder = cached(cache_entry("icarus", key), make)
    # The runtime of the same release, even if only iverilog is linked into a folder on PATH.
    vvp = simulator.program.with_name("vvp")
    vvp = vvp if vvp.exists() else simulator.program.resolve().with_name("vvp")
    plugin = cocotb_config.lib_entry("vpi", "icarus")
    return [str(vvp), "-n", "-m", plugin, str(folder / "design.vvp"), "-vcd" if waves else "-none"]
