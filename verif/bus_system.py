"""A design with exported cores deep inside it, for ``tests/sim/axi_*_bench.py``."""

import os
import pickle
import re
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from unittest import mock
from xml.etree import ElementTree

from cocotb_tools.runner import get_runner

from assocore.fpga.bundle import BundleOptions
from assocore.fpga.manifest import write_bundle
from assocore.hdl.pins import pins
from assocore.sim.cases import Case
from assocore.sim.simulators import use_simulator
from assocore.spec.core import CoreConfig

_TESTS = Path(__file__).resolve().parents[1] / "tests"
BENCHES = sorted(path.stem for path in _TESTS.glob("sim/axi_*_bench.py"))
# The design's own names for a core's buses.
PREFIXES = {"s_axi": "ctl", "s_axis": "ask", "m_axis": "answer"}
# The benches need probes of two words, and a last tile that is not full.
CORES = {
    "bam": Case("e2m1", 35, 6, 4, faults=True, thresholds=True),
    "hopfield": Case("e1m0", 33, 33, 32, thresholds=True, kind="hopfield", protection="secded"),
    "product": Case(
        "e2m1", 35, 33, 8, kind="product", hidden=3, exponent_format="e2m2", protection="parity"
    ),
}
_QUICK_BUILD = " OPT_FAST=-O0 OPT_GLOBAL=-O0 VM_PARALLEL_BUILDS=0"


class BusSystem:
    """The design, built in ``folder``. ``options`` go to the simulator's compiler."""

    def __init__(
        self,
        simulator: str,
        folder: Path,
        cores: Mapping[str, Case] = CORES,
        options: Sequence[str] = (),
    ) -> None:
        self._folder = folder
        slots = [_slot(top, _export(case, folder, top)) for top, case in cores.items()]
        clocks = ", ".join(f"input {top}_clk" for top in cores)
        places = "".join(f"slot_{top} {top}({top}_clk);\n" for top in cores)
        design = f"{''.join(slots)}module system({clocks});\n{places}endmodule\n"
        (folder / "system.v").write_text(design)
        (folder / "cores.pickle").write_bytes(pickle.dumps(dict(cores)))
        if simulator == "verilator":
            # cocotb's runner opens every signal to writes, which has all logic evaluated at each.
            access = {"system": "rw", "slot_*": "rw"} | dict.fromkeys(cores, "rd")
            rules = [f'public_flat_{how} -module "{name}" -var "*"' for name, how in access.items()]
            (folder / "system.vlt").write_text("\n".join(["`verilator_config", *rules, ""]))
            settings = [str(folder / f"{name}.vlt") for name in ("system", *cores)]
            options = ["--no-public-flat-rw", *settings, *options]
        with mock.patch.dict(os.environ):
            use_simulator(simulator)
            os.environ["MAKEFLAGS"] = os.environ.get("MAKEFLAGS", "") + _QUICK_BUILD
            self._environment = {**os.environ, "BUNDLES": str(folder)}
            self._runner = get_runner(simulator)
            self._runner.build(
                sources=[folder / f"{name}.v" for name in ("system", *cores)],
                hdl_toplevel="system",
                build_args=list(options),
                build_dir=folder / "build",
                timescale=("1ns", "1ps"),
                log_file=folder / "build.log",
            )

    def run(self, only: str | None = None, *, stop_early: bool = False) -> dict[str, bool]:
        """Whether each test passed, of those that match ``only``. The output is in ``test.log``."""
        results = self._folder / "results.xml"
        settings = {**self._environment, "COCOTB_MAX_FAILURES": f"{stop_early:d}"}
        with (
            mock.patch.dict(os.environ, settings),
            mock.patch.object(sys, "path", [str(_TESTS / "sim"), str(_TESTS), *sys.path]),
            # Under pytest, the runner exits if a test fails.
            suppress(SystemExit),
        ):
            self._runner.test(
                hdl_toplevel="system",
                test_module=BENCHES,
                test_filter=only,
                seed=1,
                results_xml=str(results),
                log_file=self._folder / "test.log",
            )
        return {
            case.attrib["name"]: not any(p.tag in ("failure", "error", "skipped") for p in case)
            for case in ElementTree.parse(results).iter("testcase")
        }


def _export(case: Case, folder: Path, top: str) -> CoreConfig:
    config, scenarios = case.build(seed=0)
    write_bundle(scenarios[0].model, folder, BundleOptions.of(config, top=top))
    return config


def _slot(top: str, config: CoreConfig) -> str:
    """A module that holds a core."""
    lines, links = [f"module slot_{top}(input clk);"], []
    for pin in pins(config)[1:]:
        ours = re.sub("^[sm]_axis?", lambda match: PREFIXES[match[0]], pin.name)
        bits = f"[{pin.width - 1}:0] " * (pin.width > 1)
        lines.append(f"reg {bits}{ours} = 0;" if pin.is_input else f"wire {bits}{ours};")
        links.append(f".{pin.name}({ours})")
    return "\n".join([*lines, f"{top} core(.aclk(clk), {', '.join(links)});", "endmodule\n"])
