"""The verdict of examples/soc on a SoC with a 64-bit bus, whose core can be told to misbehave."""

import os
import re
from dataclasses import replace
from importlib import import_module
from unittest import mock

import pytest
from bundles import bam, wrap
from support import EXAMPLES

from assocore.golden.probes import default_probes
from assocore.spec.registers import DATA

# Each plusarg, with what the verdict must then say.
FAULTS = {
    "wrong_weight": "printed: > mem_load_file failed",
    "dead_irq": "printed: > stopped after",
    "stuck_irq": "printed: > mem_receive failed",
    "swapped_probes": "golden model has: > batch",
    "swapped_results": "golden model has: > batch",
    "no_results": "printed: > stopped after",
}
BODY = f"""
  reg {", ".join(FAULTS)};
  initial begin
{"".join(f'    {fault} = $test$plusargs("{fault}");' for fault in FAULTS)}
  end
  function [63:0] swap(input [63:0] beat);
    for (integer at = 0; at < 8; at = at + 1) swap[8 * at +: 8] = beat[8 * (at ^ 3) +: 8];
  endfunction
  wire [63:0] results;
  wire interrupt, valid;
  reg first = 1;
  wire at_data = s_axi_awaddr == {DATA.address};
  always @(posedge aclk) if (at_data && s_axi_wready) first <= 0;
  assign irq = interrupt && !dead_irq || stuck_irq;
  assign m_axis_tvalid = valid && !no_results;
  assign m_axis_tdata = swapped_results ? swap(results) : results;
"""
INNER = {
    "s_axi_wdata": "s_axi_wdata ^ (wrong_weight && at_data && first)",
    "s_axis_tdata": "swapped_probes ? swap(s_axis_tdata) : s_axis_tdata",
    "m_axis_tdata": "results",
    "m_axis_tvalid": "valid",
    "irq": "interrupt",
}


def put_faults_around_the_core(folder):
    outer = wrap(folder, "mem", BODY, inner=INNER).read_text()
    outer = outer.replace("mem core(", "sound core(").replace("module mine", "module mem")
    inner = re.sub(r"module mem\b", "module sound", (folder / "mem.v").read_text())
    (folder / "mem.v").write_text(inner + outer)


@pytest.mark.slow
@mock.patch.dict(os.environ)
def test_the_verdict_passes_a_sound_soc_and_fails_each_fault(tmp_path, monkeypatch, capsys):
    monkeypatch.syspath_prepend(EXAMPLES / "soc")
    monkeypatch.chdir(tmp_path)
    example = import_module("run")
    # An odd number of words each way leaves the last beats partial.
    model = bam(n=70, p=40)
    probes = default_probes(model, "x", 3)
    wrapper = example.prepare(model, probes, tmp_path, lanes=4, stream_width=64)
    put_faults_around_the_core(tmp_path / "rtl")
    soc = example.SimulatedSoc(wrapper, 300_000, bus_data_width=64)
    example.add_firmware(soc, tmp_path)
    example.build_simulator(soc, tmp_path / "gateware")

    def verdict(model, *plusargs):
        capsys.readouterr()
        output = example.simulate(tmp_path / "gateware", *plusargs)
        status = example.judge(output, example.expected_lines(model, probes, lanes=4))
        return status, capsys.readouterr().out

    status, text = verdict(model)
    assert (status, "PASS" in text) == (0, True), text
    for fault, message in FAULTS.items():
        status, text = verdict(model, f"+{fault}")
        assert (status, message in text, "PASS" in text) == (1, True, False), (fault, text)
    codes = model.codes.copy()
    codes[0, 0] ^= 1
    status, text = verdict(replace(model, codes=codes))
    assert (status, "golden model has: > model" in text) == (1, True), text
