from typing import get_args

import pytest

from assocore.base.errors import AssocoreError
from assocore.spec.kinds import KINDS, choose_kind, kind_named
from assocore.spec.model import Model


def test_every_class_of_model_has_one_description():
    assert sorted(model.kind for model in get_args(Model)) == sorted(KINDS)


@pytest.mark.parametrize("name", ["Hopfield", "", "kohonen"])
def test_an_unknown_kind_is_an_error(name):
    with pytest.raises(AssocoreError, match="the kind must be one of bam, hopfield, product"):
        choose_kind(name, paired=False)


def test_a_kind_refuses_what_it_has_no_layer_for():
    kind_named("bam").check_start("y")
    with pytest.raises(AssocoreError, match="a product-unit memory recalls from x only"):
        kind_named("product").check_start("y")
    with pytest.raises(AssocoreError, match="stores single patterns"):
        kind_named("hopfield").check_paired(True)
