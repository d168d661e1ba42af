"""The bundle's LiteX module among LiteX's own buses, converters and DMAs, in its own simulator."""

import json
import os
import re
import sys
from pathlib import Path

import numpy as np
import pytest
from bundles import bam, export, product, run
from support import ROOT

from assocore.fpga.frames import encode_probes
from assocore.golden.probes import random_states
from assocore.golden.recall import recall
from assocore.quant.packing import pack_bits
from assocore.spec import registers as regs
from assocore.spec.config import core_config
from assocore.spec.faults import Store
from assocore.spec.stores import store_contents

RESULTS, UNTOUCHED = 0x100, 0xDEADBEEF
# Three words of probe and seven of result leave the last beat of a wide stream partial.
PLAIN = bam(n=70, p=40)
CORES = {
    "guarded": (bam().protected("secded"), {"mailbox": True}),
    "traced": (product(), {"trace": True}),
    **{f"wide{width}": (PLAIN, {"stream_width": width}) for width in (8, 64, 512)},
}
# A core, its bus, and whether the registers are read where they are spaced out.
SOCS = [
    ("guarded", "wishbone", 32, False),
    ("guarded", "wishbone", 64, False),
    ("guarded", "axi-lite", 32, False),
    ("guarded", "axi-lite", 64, True),
    ("guarded", "axi", 64, True),
    ("traced", "wishbone", 64, False),
    ("traced", "axi-lite", 64, False),
    ("wide8", "wishbone", 32, False),
    ("wide64", "wishbone", 64, False),
    ("wide512", "wishbone", 32, True),
]


class Script:
    """The steps of ``litex_scripts.py``, and the word that each read must give."""

    def __init__(self):
        self.steps, self.expected = [], []

    def write(self, name, offset, word):
        self.steps.append(("write", (name, offset), int(word)))

    def read(self, name, offset, word):
        self.steps.append(("read", (name, offset), 0))
        self.expected.append(int(word))

    def poll(self, name, offset=0):
        self.steps.append(("poll", (name, offset), 0))

    def start_dma(self, dma, place, words):
        # The low word of a CSR comes last.
        self.write(f"{dma}_base", 4, 0x0100_0000 + place)
        self.write(f"{dma}_length", 0, 4 * words)
        self.write(f"{dma}_enable", 0, 1)


def frames(model):
    """The words of a probe, and of the golden model's result."""
    config, probe = core_config(model, 4), random_states(1, model.n, 1)
    golden = recall(model, probe)
    steps, converged = int(golden.half_steps[0]), golden.converged[0]
    states = np.hstack([pack_bits(getattr(golden, name) > 0)[0] for name in config.result_layers])
    status = regs.RESULT_STATUS.encode(half_steps=steps, converged=converged)
    return encode_probes(config, probe)[0], [*states, config.cycles(steps), status]


def recall_by_mailbox(script, model):
    """The interrupt's status in LiteX's own CSR says when the result is there."""
    frame, result = frames(model)
    for register in (regs.CLAIM, regs.IRQ_ENABLE):
        script.write("memory", register.address, 1)
    for at, word in enumerate(frame, 1):
        script.write("memory", (regs.PROBE if at < len(frame) else regs.PROBE_LAST).address, word)
    script.poll("ev_status")
    for word in result:
        script.read("memory", regs.RESULT_DATA.address, word)
    script.read("ev_status", 0, 0)


def recall_by_dma(script, model):
    """The writer starts only once the result is waiting, and must write no byte past it."""
    frame, result = frames(model)
    for at, word in enumerate(frame):
        script.write("sram", 4 * at, word)
    script.write("sram", RESULTS + 4 * len(result), UNTOUCHED)
    script.start_dma("reader", 0, len(frame))
    script.poll("memory", regs.RECALLS.address)
    script.start_dma("writer", RESULTS, len(result))
    script.poll("writer_done")
    for at, word in enumerate([*result, UNTOUCHED]):
        script.read("sram", RESULTS + 4 * at, word)


def use_registers(script, model, spaced):
    """Reads the first tiles, with CORRECTED between their words, and then rewrites them."""

    def read(register, word):
        script.read("memory", 0x800 + 8 * register.address if spaced else register.address, word)

    first, second = store_contents(model)[Store.WEIGHTS].words(Store.WEIGHTS)[:2]
    assert not np.array_equal(first, second)
    read(regs.ID, regs.MAGIC)
    read(regs.FINGERPRINT, core_config(model).fingerprint)
    for words, rewrite in (([*first, *second], False), ([*second, *first], True)):
        if rewrite:
            script.write("memory", regs.CURSOR.address, 0)
            for word in words:
                script.write("memory", regs.DATA.address, word)
        script.write("memory", regs.CURSOR.address, 0)
        for word in words:
            read(regs.DATA, word)
            if model.protection != "none":
                read(regs.CORRECTED, 0)
        read(regs.CURSOR, regs.CURSOR.encode(tile_column=2))


@pytest.mark.slow
def test_preloaded_cores_answer_on_every_bus_and_through_the_dmas(tmp_path):
    """One test for all of them, since they share one build."""
    for top, (model, options) in CORES.items():
        export(model, tmp_path / "ip", top, lanes=4, preload=True, **options)
    scripts, socs = [Script() for _ in SOCS], []
    for script, (top, standard, width, spaced) in zip(scripts, SOCS, strict=True):
        # On wider AXI buses, LiteX 2024.12 hangs when every second one of its CSRs is written.
        if standard == "wishbone" or width == 32:
            recall_by_dma(script, CORES[top][0])
        if CORES[top][1].get("mailbox"):
            recall_by_mailbox(script, CORES[top][0])
        use_registers(script, CORES[top][0], spaced)
        options = {"bus_standard": standard, "bus_data_width": width}
        socs.append({"top": top, "options": options, "script": script.steps})
    (tmp_path / "socs.json").write_text(json.dumps(socs))
    path = os.pathsep.join([str(tmp_path / "ip"), str(ROOT / "examples/soc")])
    player = Path(__file__).with_name("litex_scripts.py")
    output = run(sys.executable, player, "socs.json", cwd=tmp_path, PYTHONPATH=path)
    for number, (script, soc) in enumerate(zip(scripts, SOCS, strict=True)):
        reads = re.findall(rf"soc {number} (\d+) (\d)", output)
        assert [int(word) for word, _ in reads] == script.expected, soc
        assert {error for _, error in reads} == {"0"}, soc
