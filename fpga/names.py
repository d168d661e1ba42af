"""The one piece of users' text that becomes code: the name of the top module."""

import re

from assocore.base.errors import AssocoreError
from assocore.spec.faults import Store

DEFAULT_TOP = "assocore_core"
_LONGEST_TOP = 64

# Tools may read a `.v` file as SystemVerilog, whose words slang knows. Icarus reserves these too.
_ICARUS_WORDS = ("bool", "wone", "wreal")
# TOP.h would hide a header of the C library from every file that is compiled beside it.
_C_HEADERS = """
    complex ctype errno features fenv float inttypes iso646 limits locale math setjmp signal stdarg
    stdbool stddef stdint stdio stdlib tgmath unistd wchar wctype
"""
_TAKEN = {
    "Verilator keeps it for itself": "TOP|std|mailbox|process|semaphore|randomize",
    "the co-simulation bench has that name": "assocore_harness",
    "it is the name of a port": r"aclk|aresetn|clk|rst|(s_axi|[sm]_axis|trace)_"
    r"((a?[wr]|[bt])(addr|valid|ready|data|strb|resp|last)"
    r"|valid|layer|neuron|phases|activations|sums|states)",
    "its C header would hide the C library's": f"(?i:{'|'.join(_C_HEADERS.split())})",
    "its C header would clash with F_OK, R_OK, W_OK or X_OK of unistd.h": "(?i:[frwx])",
    "C++ reserves the names with two underscores in a row that it would give": r"\w*(__\w*|_)",
}


def check_identifier(name: str) -> None:
    """Refuse a name that is not a plain identifier in Verilog."""
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", name):
        raise AssocoreError(
            f"{name!r} cannot name a module: start with a letter, "
            "and use only letters, digits and underscores"
        )
    if name != DEFAULT_TOP and _is_reserved(name):
        raise AssocoreError(f"{name!r} cannot name a module: it is a reserved word in Verilog")


def check_top(name: str) -> None:
    """Refuse a name that would break any file of a bundle, or a tool that reads one."""
    check_identifier(name)
    if len(name) > _LONGEST_TOP:
        raise AssocoreError(f"{name!r} cannot name a core: use up to {_LONGEST_TOP} characters")
    for reason, pattern in _TAKEN.items():
        if re.fullmatch(pattern, name):
            raise AssocoreError(f"{name!r} cannot name a core: {reason}")


def bank_image(top: str, store: Store, bank: int) -> str:
    return f"{top}_{store}_bank{bank}.mem"


def _is_reserved(name: str) -> bool:
    # It is slow to import, and most cores keep the default name.
    from pyslang.syntax import SyntaxTree

    errors = SyntaxTree.fromText(f"module {name}; endmodule").diagnostics
    return name in _ICARUS_WORDS or len(errors) > 0
