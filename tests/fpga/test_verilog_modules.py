"""The exported Verilog, as someone who reviews generated IP reads it."""

import re
from collections import Counter

import pytest
from amaranth import Cat, Module, Signal, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out
from bundles import bam, export, hopfield, icarus, nearest, product
from elaborated import compiled
from pyslang import DiagnosticEngine, ast

from assocore.fpga.verilog import core_verilog, to_verilog
from assocore.fpga.verilog_modules import CoreModules
from assocore.hdl.pins import pins
from assocore.sim.cosim import cosim
from assocore.sim.rtl import Rtl
from assocore.spec.config import core_config
from assocore.spec.kinds import KINDS

SMALL = {"bam": bam, "hopfield": hopfield, "product": product, "nearest": nearest}
EVERYTHING = {"fault_slots": 2, "trace": True, "mailbox": True, "stream_width": 64}


def modules(verilog):
    return dict(re.findall(r"(?ms)^module (\w+)(.*?)^endmodule", verilog))


@pytest.mark.parametrize("everything", [False, pytest.param(True, marks=pytest.mark.slow)])
@pytest.mark.parametrize("kind", KINDS)
def test_every_module_is_different_and_every_port_has_a_name_of_its_own(kind, everything):
    model = SMALL[kind]()
    config = core_config(model, 4)
    if everything:
        options = EVERYTHING | {"mask": model.memory.unknown_bits}
        config = core_config(model.protected("secded"), 32, **options).starting_with(None)
    verilog = core_verilog(config, "mem")
    assert not re.search(r"\bport__\d|\\|\bU__\d|\[-1:0\]", verilog)
    found = modules(verilog)
    assert len(set(found.values())) == len(found) > 8
    assert not re.search(r"(?m)^ +(input|output) .*;$", re.sub("//.*", "", verilog))
    compilation = compiled(verilog)
    engine = DiagnosticEngine(compilation.sourceManager)
    assert [engine.formatMessage(d) for d in compilation.getAllDiagnostics() if d.isError()] == []


def test_banks_share_one_module_and_all_stores_one_ram():
    config = core_config(bam(37, 21, thresholds=True), 64)
    verilog = core_verilog(config.starting_with(None), "mem")
    uses = Counter(re.findall(r"(?m)^  mem__(\w*(?:bank|ram)) ", verilog))
    assert uses == {"engine_weights_bank": 4, "engine_thresholds_bank": 1, "ram": 2}


def test_each_port_of_the_top_has_a_comment_and_belongs_to_its_interface():
    config = core_config(bam(), 4, trace=True, mailbox=True, stream_width=64)
    verilog = core_verilog(config, "mem")
    compilation = compiled(verilog)
    (top,) = compilation.getRoot().topInstances
    ports, said = top.body.portList, {}
    assert [(p.name, p.type.bitWidth, p.direction == ast.ArgumentDirection.In) for p in ports] == [
        (pin.name, pin.width, pin.is_input) for pin in pins(config)
    ]
    for port in ports:
        assert re.search(rf"(?m)put +wire .* {port.name},? +// \w", verilog)
        attributes = compilation.getAttributes(port)
        said[port.name] = {
            each.name: str(each.syntax.value.expr).strip(' "') for each in attributes
        }
    assert said["aclk"] == {
        "X_INTERFACE_INFO": "xilinx.com:signal:clock:1.0 aclk CLK",
        "X_INTERFACE_PARAMETER": "ASSOCIATED_BUSIF s_axi:s_axis:m_axis, ASSOCIATED_RESET aresetn",
    }
    assert said["aresetn"]["X_INTERFACE_PARAMETER"] == "POLARITY ACTIVE_LOW"
    info = {name: each.get("X_INTERFACE_INFO") for name, each in said.items()}
    assert info["s_axi_rdata"] == "xilinx.com:interface:aximm:1.0 s_axi RDATA"
    assert info["m_axis_tlast"] == "xilinx.com:interface:axis:1.0 m_axis TLAST"
    assert all(bool(text) != name.startswith("trace_") for name, text in info.items())


# It does the least that the contract allows: what may be anything is unknown.
OWN_RAM = """
module mem__ram #(parameter WIDTH = 1, PARTS = 1, DEPTH = 2, ADDRESS_BITS = 1, STYLE = "") (
  input clk, input [PARTS-1:0] write, input [ADDRESS_BITS-1:0] address, input [WIDTH-1:0] w_data,
  output [PARTS*WIDTH-1:0] r_data
);
  genvar part;
  for (part = 0; part < PARTS; part = part + 1) begin : macro
    reg [WIDTH-1:0] cells [0:DEPTH-1];
    reg [WIDTH-1:0] after1, after2, after3;
    always @(posedge clk) begin
      if (write[part]) cells[address] <= w_data;
      {after3, after2, after1} <= {after2, after1, write ? {WIDTH{1'bx}} : cells[address]};
    end
    assign r_data[part*WIDTH +: WIDTH] = afterLATENCY;
  end
endmodule
"""


@pytest.mark.slow
@pytest.mark.parametrize("latency", [1, 2, 3])
def test_a_ram_of_ones_own_passes_only_with_the_latency_of_the_contract(latency, tmp_path):
    model = bam(9, 6, thresholds=True)
    export(model, tmp_path, lanes=32)
    (tmp_path / "ram.v").write_text(OWN_RAM.replace("LATENCY", str(latency)))
    rtl = Rtl((tmp_path / "ram.v", tmp_path / "mem.v"), "mem", defines=("MEM_OWN_RAM",))
    assert cosim(model, on="icarus", count=3, rtl=rtl, failures=None).passed == (latency == 2)


class Block(wiring.Component):
    def __init__(self, ports, describe):
        self.describe = describe
        super().__init__(ports)

    def elaborate(self, platform):
        m = Module()
        self.describe(self, m)
        return m


def test_unsigned_operations_on_signed_signals_stay_unsigned(tmp_path):
    def describe(block, m):
        a, b = block.a.as_unsigned(), block.b.as_unsigned()
        m.d.comb += block.y.eq(Cat(a + b, a < b, block.a < block.b, block.a + block.b))

    block = Block({"a": In(signed(3)), "b": In(signed(3)), "y": Out(10)}, describe)
    (tmp_path / "mem.v").write_text(
        to_verilog(CoreModules(block, "mem").rtlil, tmp_path)
        + "module tb; wire [9:0] y; mem__core core(.a(3'b111), .b(3'b001), .y(y));"
        'initial #1 $display("%b", y); endmodule\n'
    )
    # -1 + 1, -1 < 1, 7 < 1 and 7 + 1.
    assert icarus("mem.v", cwd=tmp_path).split() == ["0000" + "1" + "0" + "1000"]


def test_a_signal_that_crosses_a_border_without_a_port_is_refused():
    hidden = Signal(name="hidden")

    def inner(block, m):
        m.d.sync += hidden.eq(block.a)

    def outer(block, m):
        m.submodules.inner = Block({"a": In(1)}, inner)
        m.d.comb += block.y.eq(hidden)

    with pytest.raises(TypeError, match="share hidden, which is not a port"):
        CoreModules(Block({"y": Out(1)}, outer), "mem")
