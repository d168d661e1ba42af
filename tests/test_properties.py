"""Laws that hold for any input, tried on seeded random ones."""

from dataclasses import replace

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from assocore.base.errors import AssocoreError
from assocore.fpga.conformance.corners import corner_model
from assocore.golden.probes import random_states
from assocore.golden.recall import recall
from assocore.quant import ROUNDINGS, Format
from assocore.readers.matrices import read_matrix
from assocore.sim.cases import Case
from assocore.spec.kinds import KINDS
from assocore.spec.model_file import load_model, save_model
from assocore.spec.patterns import read_patterns
from assocore.spec.protection import PROTECTIONS
from assocore.spec.sites_file import read_sites

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=60)

FORMATS = st.builds(Format, st.integers(1, 5), st.integers(0, 10))
TABLES = array_shapes(min_dims=2, max_dims=2, min_side=2, max_side=9)
FINITE = {"allow_nan": False, "allow_infinity": False}
REALS = st.sampled_from([np.float16, np.float32, np.float64]).flatmap(
    lambda dtype: arrays(dtype, st.integers(1, 30), elements=FINITE, fill=st.nothing())
)


@st.composite
def models(draw):
    """Any kind, with random codes."""
    kind = draw(st.sampled_from(list(KINDS.values())))
    n, p, seed = draw(st.tuples(*[st.integers(1, 9)] * 2, st.integers(0, 99)))
    case = Case(str(draw(FORMATS)), n, n if kind.single_layer else p, lanes=1, kind=kind.name)
    case = replace(case, hidden=p, thresholds=kind.thresholds and draw(st.booleans()))
    return corner_model(
        case.model(np.random.default_rng(seed)), "random", np.random.default_rng(seed)
    )


@seeded
@given(FORMATS, REALS, st.sampled_from(ROUNDINGS))
def test_a_value_rounds_to_a_neighbour_and_keeps_its_sign(fmt, values, rounding):
    levels = fmt.decode(np.arange(fmt.sign_bit))
    sizes = np.minimum(abs(values.astype(float)), fmt.largest)
    below, above = (
        levels[np.searchsorted(levels, sizes, "right") - 1],
        levels[np.searchsorted(levels, sizes)],
    )
    rounded = fmt.decode(fmt.encode(values, rounding))
    assert (np.signbit(rounded) == np.signbit(values)).all()
    assert ((abs(rounded) == below) | (abs(rounded) == above)).all()
    if rounding == "toward-zero":
        assert (abs(rounded) == below).all()
    elif rounding != "stochastic":
        assert (abs(abs(rounded) - sizes) == np.minimum(sizes - below, above - sizes)).all()


@seeded
@given(
    arrays(bool, TABLES),
    st.sampled_from([("0", "1"), ("-1", "1"), ("-1", "+1"), ("0.0", "1.0")]),
    st.sampled_from([",", ";", "\t", " ", ", "]),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(["utf-8", "utf-8-sig"]),
)
def test_any_table_of_states_reads_back(tmp_path_factory, flags, words, separator, end, encoding):
    path = tmp_path_factory.getbasetemp() / "states.csv"
    rows = (separator.join(words[flag] for flag in row) for row in flags.tolist())
    path.write_bytes(end.join(rows).encode(encoding))
    assert read_patterns(path).tolist() == np.where(flags, 1, -1).tolist()


@seeded
@given(arrays(float, TABLES, elements=FINITE), st.sampled_from([",", "\t", " "]))
def test_any_matrix_reads_back_to_the_last_bit(tmp_path_factory, matrix, separator):
    path = tmp_path_factory.getbasetemp() / "matrix.csv"
    path.write_text("\n".join(separator.join(map(repr, row)) for row in matrix.tolist()))
    assert read_matrix(path).tolist() == matrix.tolist()


@seeded
@given(models(), st.sampled_from(PROTECTIONS))
def test_any_model_reads_back(tmp_path_factory, model, protection):
    path, model = tmp_path_factory.getbasetemp() / "model.npz", model.protected(protection)
    save_model(model, path)
    found = load_model(path)
    assert (found.hash, found.protection) == (model.hash, protection)
    assert found.codes.tolist() == model.codes.tolist()


@settings(seeded, max_examples=400)
@given(
    st.sampled_from([read_patterns, read_matrix, read_sites, load_model]),
    st.sampled_from(
        [b"", b"\x93NUMPY\x01\x00", b"PK\x03\x04", b"\xff\xfe", b"1,0\n", b"flip,weights,"]
    ),
    st.binary(max_size=30) | st.text('01-+.e,; \t\r\n"#', max_size=30).map(str.encode),
    st.sampled_from([".csv", ".npy", ".npz", ".txt"]),
)
def test_any_bytes_are_read_or_refused_by_name(tmp_path_factory, read, start, rest, suffix):
    path = tmp_path_factory.getbasetemp() / f"anything{suffix}"
    path.write_bytes(start + rest)
    try:
        outcome = len(read(path)) > 0
    except AssocoreError as error:
        outcome = path.name in str(error)
    assert outcome


@seeded
@given(models(), st.integers(1, 6), st.randoms())
def test_numbering_the_neurons_otherwise_changes_no_recall(model, limit, dice):
    x, y = (np.array(dice.sample(range(size), size)) for size in (model.n, model.p))
    y = x if model.kind == "hopfield" else y
    if model.kind == "product":
        changes = {"codes": model.codes[:, y], "exponent_codes": model.exponent_codes[:, x]}
    elif model.kind == "nearest":
        changes = {"codes": model.codes[:, x], "key_y": model.key_y[:, y]}
    else:
        changes = {"codes": model.codes[y][:, x]}
        for layer, order in zip("yx", (y, x), strict=True):
            if model.thresholds(layer) is not None:
                changes[f"{layer}_thresholds"] = model.thresholds(layer)[order]
    probes = random_states(8, model.n)
    before = recall(model, probes, max_half_steps=limit)
    after = recall(replace(model, **changes), probes[:, x], max_half_steps=limit)
    assert after.y.tolist() == before.y[:, y].tolist()
    assert after.half_steps.tolist() == before.half_steps.tolist()
    assert after.converged.tolist() == before.converged.tolist()


@seeded
@given(models(), st.sampled_from(PROTECTIONS))
def test_neither_a_batch_nor_protection_changes_a_recall(model, protection):
    probes = random_states(6, model.n)
    together = recall(model, probes, trace=True)
    for number, probe in enumerate(probes):
        alone = recall(model.protected(protection), [probe], trace=True).result(0)
        assert together.result(number).items() <= alone.items()
