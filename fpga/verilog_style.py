"""Yosys's Verilog, rewritten as a person would write it. Icarus then runs it twice as fast."""

import re

_MODULE = re.compile(r"(?ms)^(module .*?^)(endmodule)")
_REGISTER = re.compile(r"(?m)^  always @\(posedge (\w+)\)\n(    .* <= .*;\n)")
_REPEATS = re.compile(r"(?<=[{,] )(\w+(?:\[\d+\])?)(?:, \1(?=,| }))+")
# Synthesis tools may search a whole block for each of its registers.
_BLOCK = 64


def restyled(verilog: str) -> str:
    """With a module's registers in a few blocks, and `{3{x}}` for `x, x, x`."""
    verilog = _REPEATS.sub(lambda run: f"{{{run[0].count(',') + 1}{{{run[1]}}}}}", verilog)
    return _MODULE.sub(lambda module: _with_few_blocks(module[1]) + module[2], verilog)


def _with_few_blocks(module: str) -> str:
    clocks: dict[str, list[str]] = {}
    for clock, assignment in _REGISTER.findall(module):
        clocks.setdefault(clock, []).append(assignment)
    return _REGISTER.sub("", module) + "".join(
        f"  always @(posedge {clock}) begin\n{''.join(lines[at : at + _BLOCK])}  end\n"
        for clock, lines in clocks.items()
        for at in range(0, len(lines), _BLOCK)
    )
