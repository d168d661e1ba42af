"""The files that put a core into someone else's design."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, cast

from assocore.base.errors import check_range
from assocore.fpga.conformance.checks import checks_for
from assocore.fpga.conformance.vectors import golden_vectors, rewrites_stores
from assocore.fpga.devices import ECP5
from assocore.fpga.flow import floorplan_script, synthesis_script
from assocore.fpga.model_image import model_image
from assocore.fpga.names import DEFAULT_TOP, bank_image, check_top
from assocore.fpga.render import render
from assocore.fpga.verilog import core_verilog
from assocore.hdl.pins import connections, pins
from assocore.quant.packing import hex_image, pack_bits
from assocore.spec import registers as regs
from assocore.spec.answer_table import answer_table
from assocore.spec.build import Build
from assocore.spec.core import CoreConfig
from assocore.spec.labels import LabelTable
from assocore.spec.limits import check_seed
from assocore.spec.model import Model
from assocore.spec.model_file import model_bytes
from assocore.spec.pattern_key import pattern_key
from assocore.spec.stores import store_contents

# Each template with the name of its file, in which {} is the top module's name.
_HEADERS = {"driver.h": "{}.h", "model.h": "{}_model.h"}
_EXACT = {"testbench.v": "tb/{}_tb.v"}
_SYNTHESIS, _FLOORPLAN = "{}_ecp5.ys", "{}_floorplan.py"
_STARTERS = {
    "datasheet.{kind}.md": "{}.md",
    "waiver.vlt": "{}.vlt",
    "clock.xdc": "{}.xdc",
    "fusesoc.core": "{}.core",
    "litex.py": "{}_litex.py",
    "vivado.tcl": "{}_vivado.tcl",
    "cocotb.py": "tb/test_{}.py",
}


@dataclass(frozen=True)
class BundleOptions(Build):
    """``seed`` chooses the testbench's probes. A ``protection`` replaces the model's."""

    top: str = DEFAULT_TOP
    _: KW_ONLY
    preload: bool = False
    clock_mhz: float = 100.0
    seed: int = 0
    protection: str | None = None

    def __post_init__(self) -> None:
        if not all(isinstance(count, int | None) for count in (self.lanes, self.fault_slots)):
            raise TypeError("lanes and fault_slots are integers or None")
        super().__post_init__()
        check_top(self.top)
        check_seed(self.seed)
        check_range("the clock in MHz", self.clock_mhz, 1, 1000)

    def config(self, model: Model) -> CoreConfig:
        config = super().config(model.protected(self.protection))
        return config.starting_with(model.min_score) if self.preload else config


def starter_files(top: str) -> set[str]:
    """The files that users are meant to adapt, and that do not decide what the core computes."""
    return {name.format(top) for name in (*_STARTERS.values(), _SYNTHESIS, _FLOORPLAN)}


def bundle_files(model: Model, options: BundleOptions) -> dict[str, bytes]:
    """The bundle's files by relative path. The same arguments give the same bytes."""
    model = model.protected(options.protection)
    top, config = options.top, options.config(model)
    context = _model_context(model, config, top)
    tiles = context["tiles"]
    images = {f"{top}_vectors.mem": golden_vectors(model, config, options.preload, options.seed)}
    images |= {f"{top}_{store}.mem": hex_image(w.reshape(-1, 1), 32) for store, w in tiles.items()}
    verilog, templates = core_verilog(config, top), _EXACT | _STARTERS
    banks = {}
    if options.preload:
        templates |= {"streams.v": "{}_streams.v"}
        banks = {
            bank_image(top, store, bank): hex_image(words, layout.bank_bits)
            for store, layout in config.stores.items()
            for bank, words in enumerate(layout.to_banks(tiles[store]))
        }
    context |= {
        "options": options,
        "pins": pins(config),
        "rewrites_stores": rewrites_stores(config),
        "checks": [check.name for check in checks_for(config)],
        "connections": {pin.name: "" for pin in pins(config)} | connections(config),
        "images": list(images),
        "banks": list(banks),
    }
    texts = {f"{top}.v": verilog, **images, **banks, **_headers(context)}
    texts[_SYNTHESIS.format(top)] = synthesis_script(ECP5)
    texts[_FLOORPLAN.format(top)] = floorplan_script()
    for template, name in templates.items():
        texts[name.format(top)] = render(template.format(kind=config.kind), context)
    return {name: text.encode() for name, text in texts.items()} | {
        f"{top}.npz": model_bytes(model),
        f"{top}_model.bin": model_image(model),
    }


def driver_files(model: Model, config: CoreConfig, top: str) -> dict[str, str]:
    """The bundle's C headers alone, by name."""
    return _headers(_model_context(model, config, top))


def _headers(context: dict[str, Any]) -> dict[str, str]:
    templates = _HEADERS | ({"labels.h": "{}_labels.h"} if context["labels"] else {})
    return {name.format(context["top"]): render(each, context) for each, name in templates.items()}


def _model_context(model: Model, config: CoreConfig, top: str) -> dict[str, Any]:
    context = {
        "top": top,
        "TOP": top.upper(),
        "config": config,
        "model": model,
        "registers": regs.registers(config),
        "tiles": {store: each.words(store) for store, each in store_contents(model).items()},
        "labels": None,
        "answer_words": {},
    }
    if model.labelled()[0] is not None:
        labels = LabelTable.of(model)
        context |= {"labels": labels, "label_words": pack_bits(labels.codes > 0)}
    if model.memory.keys:
        context["pattern_key"] = pattern_key(cast(Any, model))
    elif table := answer_table(model, "x"):
        answers, patterns = pack_bits(table.answers > 0), pack_bits(table.patterns > 0)
        context["answer_words"] = {"answers": answers, "firsts": table.firsts, "patterns": patterns}
    return context
