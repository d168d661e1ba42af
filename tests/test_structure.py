"""What keeps a new kind of memory or a new format to a few files, and a name to one meaning."""

import ast
import pkgutil
from collections import defaultdict

import jinja2
import pytest
from jinja2 import nodes
from support import ROOT

from assocore.spec.config import CONFIGS
from assocore.spec.kinds import KINDS
from assocore.spec.model import MODELS

FOLDERS = [marker.parent for marker in ROOT.glob("*/py.typed")]
SOURCES = {
    str(path.relative_to(ROOT)): ast.parse(path.read_text())
    for folder in FOLDERS
    for path in folder.rglob("*.py")
}
CLASSES = {"RecurrentConfig", *(each.__name__ for each in (*MODELS.values(), *CONFIGS.values()))}

# Each has an entry for every kind.
TABLES = (
    "spec.kinds:KINDS",
    "spec.model:MODELS",
    "spec.config:CONFIGS",
    "golden.recall:MEMORIES",
    "hdl.core:ENGINES",
    "fpga.cost_terms:ENGINE_COSTS",
    "fpga.conformance.arithmetic:STIMULI",
    "sim.cases:MODEL_MAKERS",
)
# These have one only for a kind that needs it.
OPTIONAL_TABLES = ("studies/explore/run.py",)
# The descriptions, and a kind's own files, which may make sure that a model is of their kind.
OWN_FILES = (
    "spec/kinds.py",
    "spec/entries.py",
    "fpga/conformance/product.py",
    "studies/explore/product.py",
)

LAYOUT = {"sign_bit", "exponent_bits", "mantissa_bits"}
# The decoder, and the two studies whose subject is the grid of exponent and mantissa bits.
KNOW_THE_LAYOUT = ("quant/", "hdl/decoder.py", "studies/explore/page.py", "studies/paper/series.py")


def last_name(node):
    return getattr(node, "id", None) or getattr(node, "attr", None)


def names_a_kind(node):
    if isinstance(node, ast.Tuple | ast.List | ast.Set):
        return any(map(names_a_kind, node.elts))
    if isinstance(node, ast.Constant):
        return node.value in KINDS
    if isinstance(node, ast.Attribute) and names_a_kind(node.value):
        return True
    return last_name(node) in {*map(str.upper, KINDS), *CLASSES}


def is_a_flag(node):
    """A field that is named after a kind, or a count of hidden units, as a condition."""
    if isinstance(node, ast.UnaryOp):
        return is_a_flag(node.operand)
    return isinstance(node, ast.Attribute) and node.attr in (*KINDS, "hidden")


def is_a_branch(node):
    match node:
        case ast.Compare(left=ast.Constant("x"), comparators=[ast.Attribute(attr=name)]):
            return name in ("layers", "result_layers")
        case ast.Compare():
            return any(map(names_a_kind, [node.left, *node.comparators]))
        case ast.Call(func=ast.Name("isinstance" | "issubclass"), args=[_, classes]):
            return not CLASSES.isdisjoint(map(last_name, ast.walk(classes)))
        case ast.MatchValue(value=named) | ast.MatchClass(cls=named):
            return names_a_kind(named)
        case ast.Dict():
            return any(map(names_a_kind, node.keys))
        case ast.If() | ast.IfExp():
            return is_a_flag(node.test)
        case ast.Name() | ast.Attribute():
            return last_name(node) in ("bam", "hopfield")
    return False


def places(found, but):
    return [
        f"{name}:{node.lineno}"
        for name, tree in SOURCES.items()
        if not name.startswith(but)
        for node in ast.walk(tree)
        if found(node)
    ]


@pytest.mark.parametrize(
    ("code", "found"),
    [
        ('model.kind == "bam"', True),
        ('kind in ("bam", "hopfield")', True),
        ("model.memory is HOPFIELD", True),
        ("type(model) is BamModel", True),
        ("isinstance(model, BamModel | HopfieldModel)", True),
        ('"x" in config.result_layers', True),
        ('{"bam": 3, "product": 1}[kind]', True),
        ("1 if not case.hidden else 2", True),
        ("hopfield and faults", True),
        ("match model:\n case ProductModel(): pass", True),
        ("1 if model.memory.recurrent else 2", False),
        ('site.kind == "flip"', False),
    ],
)
def test_a_branch_on_the_kind_is_recognised(code, found):
    assert any(map(is_a_branch, ast.walk(ast.parse(code)))) == found


def test_no_code_branches_on_the_kind_outside_the_tables_and_its_own_files():
    tables = [f"{table.partition(':')[0].replace('.', '/')}.py" for table in TABLES]
    assert set(SOURCES) > {*tables, *OPTIONAL_TABLES, *OWN_FILES}
    anywhere = places(lambda node: is_a_branch(node) and not isinstance(node, ast.Dict), OWN_FILES)
    assert anywhere + places(is_a_branch, (*tables, *OPTIONAL_TABLES, *OWN_FILES)) == []


def test_no_template_names_a_kind():
    templates = [path for folder in FOLDERS for path in folder.rglob("*.j2")]
    assert templates
    for path in templates:
        constants = jinja2.Environment().parse(path.read_text()).find_all(nodes.Const)
        assert not {constant.value for constant in constants} & set(KINDS), path


@pytest.mark.parametrize("table", TABLES)
def test_a_table_has_every_kind(table):
    assert set(pkgutil.resolve_name(f"assocore.{table}")) == set(KINDS)


def test_every_kind_has_its_part_of_the_data_sheet_and_a_number_of_its_own():
    parts = (ROOT / "fpga/templates").glob("datasheet.*.md.j2")
    assert {path.name.split(".")[1] for path in parts} == set(KINDS)
    assert sorted(kind.number for kind in KINDS.values()) == list(range(len(KINDS)))


def test_only_the_formats_and_the_decoder_know_how_a_code_is_laid_out():
    def reads_the_layout(node):
        return isinstance(node, ast.Attribute) and node.attr in LAYOUT

    assert places(reads_the_layout, KNOW_THE_LAYOUT) == []


def test_no_class_name_is_defined_twice():
    homes = defaultdict(list)
    for name, tree in SOURCES.items():
        for node in ast.walk(tree):
            if isinstance(node, ast.ClassDef):
                homes[node.name].append(name)
    assert {name: files for name, files in homes.items() if len(files) > 1} == {}
