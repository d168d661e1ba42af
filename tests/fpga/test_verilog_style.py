from assocore.fpga.verilog_style import restyled


def module(body, ports="  input clk;\n  wire clk;\n"):
    return restyled(f"module a(clk);\n{ports}{body}endmodule\n")


def body_of(body):
    return module(body).partition(");\n")[2].removesuffix("endmodule\n")


def test_the_registers_of_a_module_share_one_block():
    each = "  always @(posedge clk)\n    {0} <= {1};\n"
    ram = "  always @(posedge clk) begin\n    if (w)\n      words[a] <= d;\n  end\n"
    assert body_of(f"{each.format('q', 'd')}{ram}{each.format('r[1]', 'q')}") == (
        f"{ram}  always @(posedge clk) begin\n    q <= d;\n    r[1] <= q;\n  end\n"
    )


def test_only_whole_operands_count_as_repeats():
    assert body_of("{ x[1], x[1], x[1], x[1:0] }\n") == "{ {3{x[1]}}, x[1:0] }\n"
    assert body_of("{ ba, a, a, ab, a, a[0] }\n") == "{ ba, {2{a}}, ab, a, a[0] }\n"


def test_ports_are_declared_in_the_header_with_the_clock_first():
    ports = "  output [3:0] a10;\n  reg [3:0] a10 = 4'h5;\n  input a9;\n  wire a9;\n"
    assert module("", f"{ports}  input clk;\n  wire clk;\n") == (
        "module a (\n  input  wire clk,\n  input  wire a9,\n  output reg  [3:0] a10 = 4'h5\n);\n"
        "endmodule\n"
    )


def test_a_copy_is_merged_only_with_a_wire_of_its_own_width():
    wires = "  wire [1:0] x;\n  wire [3:0] _0_;\n  wire [3:0] y;\n"
    widening = "  assign _0_ = x;\n"
    assert body_of(
        f"{wires}  wire _1_;\n  wire [3:0] _2_;\n{widening}  assign _2_ = _1_ ? _0_ : 4'h00;\n"
        "  assign _1_ = x[1];\n  assign y = _2_;\n"
    ) == (f"{wires}{widening}  assign y = x[1] ? _0_ : 4'h0;\n")
