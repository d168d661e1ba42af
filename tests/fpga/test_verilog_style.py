from assocore.fpga.verilog_style import restyled


def test_the_registers_of_each_module_share_one_block():
    each = "  always @(posedge clk)\n    {0} <= {1};\n"
    ram = "  always @(posedge clk) begin\n    if (w)\n      words[a] <= d;\n  end\n"
    first = f"module a();\n{each.format('q', 'd')}{ram}{each.format('r[1]', 'q')}endmodule\n"
    second = f"module b();\n{each.format('s', 'e')}endmodule\n"
    assert restyled(first + second) == (
        f"module a();\n{ram}  always @(posedge clk) begin\n    q <= d;\n    r[1] <= q;\n  end\n"
        "endmodule\nmodule b();\n  always @(posedge clk) begin\n    s <= e;\n  end\nendmodule\n"
    )


def test_only_whole_operands_count_as_repeats():
    assert restyled("{ x[1], x[1], x[1], x[1:0] }") == "{ {3{x[1]}}, x[1:0] }"
    assert restyled("{ ba, a, a, ab, a, a[0] }") == "{ ba, {2{a}}, ab, a, a[0] }"
