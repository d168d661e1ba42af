"""The files that put a core into someone else's design."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jinja2

from assocore.base.errors import check_range
from assocore.fpga.c_source import LONGEST_STRING, c_characters, c_string, c_words, utf8
from assocore.fpga.names import DEFAULT_TOP, check_top
from assocore.fpga.vectors import golden_vectors
from assocore.fpga.verilog import bank_image, core_verilog, with_preload
from assocore.hdl.pins import pins
from assocore.quant.packing import hex_image, pack_bits
from assocore.spec import registers as regs
from assocore.spec.config import CoreConfig, core_config
from assocore.spec.labels import LabelTable
from assocore.spec.limits import check_seed
from assocore.spec.model import Model
from assocore.spec.model_file import model_bytes
from assocore.spec.stores import store_contents

# Each template with the name of its file, in which {} is the top module's name.
_EXACT = {
    "driver.h": "{}.h",
    "model.h": "{}_model.h",
    "testbench.v": "tb/{}_tb.v",
}
_STARTERS = {
    "datasheet.md": "{}.md",
    "waiver.vlt": "{}.vlt",
    "clock.xdc": "{}.xdc",
    "fusesoc.core": "{}.core",
    "litex.py": "{}_litex.py",
    "vivado.tcl": "{}_vivado.tcl",
    "cocotb.py": "tb/test_{}.py",
}


@dataclass(frozen=True)
class BundleOptions:
    """``fault_slots`` of None builds no fault logic. ``seed`` chooses the testbench's probes.

    A ``protection`` replaces the model's.
    """

    top: str = DEFAULT_TOP
    lanes: int | None = None
    preload: bool = False
    fault_slots: int | None = None
    trace: bool = False
    clock_mhz: float = 100.0
    seed: int = 0
    protection: str | None = None

    def __post_init__(self) -> None:
        if not all(isinstance(count, int | None) for count in (self.lanes, self.fault_slots)):
            raise TypeError("lanes and fault_slots are integers or None")
        check_top(self.top)
        check_seed(self.seed)
        check_range("the clock in MHz", self.clock_mhz, 1, 1000)

    def config(self, model: Model) -> CoreConfig:
        model = model.protected(self.protection)
        return core_config(model, self.lanes, fault_slots=self.fault_slots, trace=self.trace)


def starter_files(top: str) -> set[str]:
    """The files that users are meant to adapt, and that do not decide what the core computes."""
    return {name.format(top) for name in _STARTERS.values()}


def bundle_files(model: Model, options: BundleOptions) -> dict[str, bytes]:
    """The bundle's files by relative path. The same arguments give the same bytes."""
    model = model.protected(options.protection)
    top, config = options.top, options.config(model)
    tiles = {
        store: config.stores[store].to_tiles(contents.fields)
        for store, contents in store_contents(model).items()
    }
    # Without a CPU, nothing can turn the core round.
    starts = "x" if options.preload else model.starts
    vectors = golden_vectors(model, config, starts, options.seed)
    images = {f"{top}_vectors.mem": hex_image(vectors.reshape(-1, 1), 32)}
    images |= {f"{top}_{store}.mem": hex_image(w.reshape(-1, 1), 32) for store, w in tiles.items()}
    verilog, templates = core_verilog(config, top), _EXACT | _STARTERS
    banks = {}
    if options.preload:
        verilog = with_preload(verilog, config, top)
        templates |= {"streams.v": "{}_streams.v"}
        banks = {
            bank_image(top, store, bank): hex_image(words, layout.code.word_bits)
            for store, layout in config.stores.items()
            for bank, words in enumerate(layout.to_banks(tiles[store]))
        }
    context = {
        "top": top,
        "TOP": top.upper(),
        "options": options,
        "config": config,
        "model": model,
        "pins": pins(config),
        "regs": regs,
        "registers": regs.registers(config),
        "tiles": tiles,
        "vectors": vectors,
        "images": list(images),
        "banks": list(banks),
        "labels": None,
    }
    if model.labels is not None:
        table = LabelTable.of(model)
        templates |= {"labels.h": "{}_labels.h"}
        context |= {"labels": table, "label_words": pack_bits(table.codes > 0)}
    texts = {f"{top}.v": verilog, **images, **banks}
    texts |= {name.format(top): _render(template, context) for template, name in templates.items()}
    return {name: text.encode() for name, text in texts.items()} | {
        f"{top}.npz": model_bytes(model)
    }


def _render(template: str, context: dict[str, Any]) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["hex"] = lambda value, digits=8: f"{value:0{digits}X}"
    environment.filters |= {f.__name__: f for f in (c_characters, c_string, c_words, utf8)}
    environment.globals["longest_c_string"] = LONGEST_STRING
    return environment.get_template(f"{template}.j2").render(context)
