"""Verilog as slang elaborates it."""

from pyslang import ast
from pyslang.syntax import SyntaxTree


def compiled(verilog):
    compilation = ast.Compilation()
    compilation.addSyntaxTree(SyntaxTree.fromText(verilog))
    return compilation


def variables(verilog):
    """The path, name, width and depth of each `reg` of each instance."""
    compilation, found = compiled(verilog), []

    def note(node):
        if isinstance(node, ast.VariableSymbol) and str(node.type) != "integer":
            *path, name = node.hierarchicalPath.split(".")
            word = node.type.arrayElementType if node.type.isUnpackedArray else node.type
            depth = node.type.bitstreamWidth // word.bitWidth
            found.append((tuple(path), name, word.bitWidth, depth))

    compilation.getRoot().visit(note)
    return found
