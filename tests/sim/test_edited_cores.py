"""``cosim --rtl`` on exported cores with one wrong line, each of which needs a rare stimulus."""

import numpy as np
import pytest
from bundles import bam, edit, export, nearest, product

from assocore.sim.cases import Case
from assocore.sim.cosim import cosim
from assocore.sim.rtl import Rtl
from assocore.spec.checksum import model_checksum, summed_words

pytestmark = pytest.mark.slow

FOURTEEN_KEYS = nearest("binary", 21, 5, 14, seed=2, thresholds=True, labelled=True)
THREE_KEYS = nearest("binary", 9, 3, 3, seed=7, labelled=True)


def failure(model, folder, old, new, on="verilator", **options):
    edit(export(model, folder) / "mem.v", old, new)
    report = cosim(model, on=on, rtl=Rtl((folder / "mem.v",), "mem"), failures=None, **options)
    assert not report.passed
    return report.failure()[0]


def test_a_core_in_which_probes_keep_a_write_waiting_fails(tmp_path):
    hold = "assign streams__hold ="
    found = failure(product(18, 11, 6), tmp_path, hold, f"{hold} 0; //")
    assert found.startswith("accesses before later probes")


def test_a_fault_that_needs_two_phase_terms_to_cancel_is_found(tmp_path):
    model = Case("e2m2", 18, 11, 32, kind="product", hidden=6).model(np.random.default_rng(2))
    cancel = "term0_5 != 9'h100 && carry0_4 && 9'(term0_4 + term0_5) == 9'h1ff"
    found = failure(model, tmp_path, "+ carry0_4;", f"+ carry0_4 + (({cancel}) << 10);")
    assert found.startswith("sums on the edge of zero")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("= ~ access__write;", "= 1;"),
        ("w_data <= access__w_data__next", "w_data <= SPOILT ^ access__w_data__next"),
    ],
    ids=["the sum reads on", "a write that waits is spoilt"],
)
def test_a_core_that_mishandles_a_seek_in_a_sum_fails(old, new, tmp_path):
    spoilt = "(access__write && !access__done && access__w_data[11] && access__word == 9) << 12"
    new = new.replace("SPOILT", spoilt)
    found = failure(bam(35, 18, "binary"), tmp_path, old, new, "icarus", count=2)
    assert found.startswith("the checksum")


@pytest.mark.parametrize("on", ["verilator", "icarus"])
@pytest.mark.parametrize("model", [FOURTEEN_KEYS, THREE_KEYS], ids=["14 keys", "3 keys"])
def test_a_stuck_bit_of_data_that_no_stored_word_has_is_found(model, on, tmp_path):
    assert max(*summed_words(model), model_checksum(model)) < 1 << 31
    found = failure(model, tmp_path, "? loader__r_data :", "? loader__r_data[30:0] :", on, count=2)
    assert found.startswith("the checksum")


def test_a_preloaded_core_passes_with_the_bits_of_data_that_cannot_be_tried_named(tmp_path):
    core = export(THREE_KEYS, tmp_path, preload=True) / "mem.v"
    edit(core, "? loader__r_data :", "? loader__r_data & ~32'h08023208 :")
    rtl = Rtl((core,), "mem", preloaded=True)
    report = cosim(THREE_KEYS, on="icarus", rtl=rtl, count=2, failures=None)
    assert report.passed
    assert "the bits 0x08023208 of DATA, which no stored word has" in report.unchecked
