"""Yosys's Verilog, rewritten as a person would write it. Icarus then runs it twice as fast."""

import re

_MODULE = re.compile(r"(?ms)^(module .*?^)(endmodule)")
_REGISTER = re.compile(r"(?m)^  always @\(posedge (\w+)\)\n(    .* <= .*;\n)")
_REPEATS = re.compile(r"(?<=[{,] )(\w+(?:\[\d+\])?)(?:, \1(?=,| }))+")


def restyled(verilog: str) -> str:
    """With one block for all of a module's registers, and `{3{x}}` for `x, x, x`."""
    verilog = _REPEATS.sub(lambda run: f"{{{run[0].count(',') + 1}{{{run[1]}}}}}", verilog)
    return _MODULE.sub(lambda module: _with_one_block(module[1]) + module[2], verilog)


def _with_one_block(module: str) -> str:
    clocks: dict[str, list[str]] = {}
    for clock, assignment in _REGISTER.findall(module):
        clocks.setdefault(clock, []).append(assignment)
    return _REGISTER.sub("", module) + "".join(
        f"  always @(posedge {clock}) begin\n{''.join(assignments)}  end\n"
        for clock, assignments in clocks.items()
    )
