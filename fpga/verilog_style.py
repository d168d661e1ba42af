"""Yosys's Verilog, rewritten as a person would write it. Icarus then runs it twice as fast."""

import re
from collections import Counter

_MODULE = re.compile(r"(?ms)^module (\w+)\([^;]*;\n(.*?)^endmodule")
_REGISTER = re.compile(r"(?m)^  always @\(posedge (\w+)\)\n(    .* <= .*;\n)")
_REPEATS = re.compile(r"(?<=[{,] )(\w+(?:\[\d+\])?)(?:, \1(?=,| }))+")
_DECLARATION = re.compile(r"(?m)^  (wire|reg) (\[\d+:0\] |)(\w+)( = .*|);\n")
_PORT = re.compile(r"(?m)^  (input|output) (?:\[\d+:0\] )?(\w+);\n")
_COPY = re.compile(r"(?m)^  assign (\w+) = (\w+)(\[\d+\]|);\n")
_UNNAMED = re.compile(r"\b_\d+_\b")
# Synthesis tools may search a whole block for each of its registers.
_BLOCK = 64


def restyled(verilog: str) -> str:
    """With ANSI ports, fewer wires, a module's registers in a few blocks, and `{3{x}}` for repeats.

    No operator is moved into another's expression, so none changes its width.
    """
    # Wires that only rename a register repeat its initial value as an attribute.
    verilog = re.sub(r"(?m)^ *\(\* init = .*\n", "", verilog)
    # A RAM of one word has an address of no bits, which nothing reads.
    verilog = re.sub(r"(?m)^  wire \[-1:0\] \w+;\n", "", verilog)
    verilog = re.sub(r"(?<=\d'h)0+(?=[\da-f])", "", verilog)
    verilog = re.sub(r"(?m)^(    \.[A-Z_]+\()32'd", r"\1", verilog)
    return _MODULE.sub(lambda module: _restyled(*module.groups()), verilog)


def _restyled(name: str, body: str) -> str:
    body = _without_unread_wires(_with_fewer_unnamed_wires(body))
    body = _REPEATS.sub(lambda run: f"{{{run[0].count(',') + 1}{{{run[1]}}}}}", body)
    return f"module {name} {_with_ansi_ports(_with_few_blocks(body))}endmodule"


def _with_fewer_unnamed_wires(body: str) -> str:
    """Of two wires that are one, a numbered one goes. That before a register becomes NAME__next."""
    declared = {name: (kind, bits) for kind, bits, name, _ in _DECLARATION.findall(body)}
    merged: dict[str, str] = {}

    def final(text: str) -> str:
        return _UNNAMED.sub(lambda old: final(merged[old[0]]) if old[0] in merged else old[0], text)

    def is_spare(name: str) -> bool:
        return bool(_UNNAMED.fullmatch(name)) and declared[name][0] == "wire"

    def merge(copy: re.Match[str]) -> str:
        target, source, bit = copy.groups()
        if declared[target][1] != ("" if bit else declared[source][1]):
            return copy[0]
        target, source = final(target), final(source) + bit
        if is_spare(target):
            merged[target] = source
        elif is_spare(source):
            merged[source] = target
        else:
            return copy[0]
        return ""

    body = _COPY.sub(merge, body)
    body = _DECLARATION.sub(lambda line: "" if line[3] in merged else line[0], body)
    for register, source in re.findall(r"(?m)^    (\w+) <= (_\d+_);", body):
        if is_spare(final(source)) and f"{register}__next" not in declared:
            merged[final(source)] = f"{register}__next"
    return final(body)


def _without_unread_wires(body: str) -> str:
    """Amaranth names each port of an instance and each field of a struct, with two underscores."""
    uses = Counter(re.findall(r"(?<![.\w])\w+__\w+", body))
    copies = re.compile(r"(?m)^  assign (\w+__\w+) = [\w\[\]:{}, ']+;\n")
    unread = {name for name in copies.findall(body) if uses[name] == 2}
    body = copies.sub(lambda line: "" if line[1] in unread else line[0], body)
    return _DECLARATION.sub(lambda line: "" if line[3] in unread else line[0], body)


def _with_few_blocks(body: str) -> str:
    clocks: dict[str, list[str]] = {}
    for clock, assignment in _REGISTER.findall(body):
        clocks.setdefault(clock, []).append(assignment)
    return _REGISTER.sub("", body) + "".join(
        f"  always @(posedge {clock}) begin\n{''.join(lines[at : at + _BLOCK])}  end\n"
        for clock, lines in clocks.items()
        for at in range(0, len(lines), _BLOCK)
    )


def _with_ansi_ports(body: str) -> str:
    """The clock and the reset come first, and the other ports in the order of their names."""
    ways = {name: way for way, name in _PORT.findall(body)}
    ports = {
        name: f"  {ways[name]:6} {kind:4} {bits}{name}{value}"
        for kind, bits, name, value in _DECLARATION.findall(body)
        if name in ways
    }

    def place(name: str) -> tuple[bool, str]:
        return name not in ("clk", "rst"), re.sub(r"\d+", lambda digits: digits[0].zfill(5), name)

    header = ",\n".join(ports[name] for name in sorted(ways, key=place))
    body = _DECLARATION.sub(lambda line: "" if line[3] in ways else line[0], _PORT.sub("", body))
    return f"(\n{header}\n);\n{body}"
