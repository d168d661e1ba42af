from dataclasses import fields

import pytest

from assocore.base.errors import AssocoreError
from assocore.spec.faults import FAULT_KINDS, Faults, Site, Store, as_faults
from assocore.spec.sites_file import read_sites

SITES = [
    Site("noise", Store.WEIGHTS, 1, 2, -4),
    Site("dead", Store.NEURONS, 1, 3),
    Site("stuck1", Store.THRESHOLDS, 0, 2, 7),
]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "my=sites.csv"


@pytest.mark.parametrize(
    "text",
    [
        "\n".join(map(str, SITES)),
        "noise weights 1 2 -4\ndead neurons x 3\n#flip weights 0 0 0\nstuck1 thresholds y 2 7\n",
        "\ufeffKind;Store;Row;Column;Value\r\nNoise;Weights;1.0;2.0;\N{MINUS SIGN}4\r\n"
        "dead;neurons;X;3;\r\nstuck1;thresholds;0;2;7\r\n",
        "note,value,column,row,store,kind\nnew,-4,2,1,weights,noise\n,,3,x,neurons,dead\n"
        ",7,2,y,thresholds,stuck1\n",
    ],
)
def test_spellings_of_one_list(path, text):
    path.write_bytes(text.encode())
    assert read_sites(path) == SITES
    assert Faults.parse([f"sites={path}", "open=0.5"], 3) == Faults(
        open=0.5, sites=tuple(SITES), seed=3
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("kind,store,row,column,value\n", "lists no sites"),
        ("kind,store,col,row\nopen,weights,0,1", "a heading must name the columns"),
        ("daed,neurons,x,4\nflip,weights,0,0,1", "line 1: a site's kind"),
        ("flip,weights,0,0", "line 1: the value is missing"),
        ("flip,weights,0,,1", "the column is missing"),
        ("flip,weights,0,0,1,2", "too many cells"),
        ("open,weights,0,0\n#REF!,weights,0,0", "line 2: a site's kind"),
        ("open,weight,0,0", "a site's store"),
        ("open,weights,x,0", "the row must be a whole number"),
        ("open,weights,1.000,0", "the row must be a whole number"),
        ("open,weights,0,0,3", "takes no value"),
        ("open,thresholds,0,0", "cannot have a fault"),
        ("dead,weights,0,0", "cannot have a fault"),
        ("noise,weights,0,0,64", "from -64 to 63"),
    ],
)
def test_bad_lists_are_refused(path, text, message):
    path.write_text(text)
    with pytest.raises(AssocoreError, match=message):
        read_sites(path)


def test_options_round_trip():
    faults = Faults(flip=1e-6, stuck0=0.1, stuck1=1 / 3, open=1, noise=4, dead=0.5)
    assert Faults.parse(faults.options()) == faults
    assert faults
    assert not Faults.parse(["flip=0"], seed=5)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["short=0.1"], "must be one of"),
        (["flip"], "needs a value"),
        (["flip=1%"], "takes a number"),
        (["flip=0.1", "flip=0.2"], "given twice"),
        (["flip=1e-9"], "too small"),
        (["flip=nan"], "from 0 to 1"),
        (["open=-0.1"], "from 0 to 1"),
        (["noise=5"], "from 0 to 4"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(AssocoreError, match=message):
        Faults.parse(options)


def test_each_rate_has_an_entry_in_the_table():
    assert [each.name for each in fields(Faults) if each.type is float] == list(FAULT_KINDS)


def test_faults_say_what_they_hit():
    faults = Faults(stuck0=0.1, sites=(SITES[1],))
    assert [faults.hit(what) for what in ("bit", "weight", "neuron")] == [True, False, True]
    assert faults.with_rates({"stuck0": 0, "open": 0.5}).rates == {"open": 0.5}
    with pytest.raises(AssocoreError, match="must be one of"):
        faults.with_rates({"seed": 1})


def test_a_text_serves_as_the_object(tmp_path):
    (path := tmp_path / "my sites.csv").write_text(str(SITES[0]))
    faults = Faults(flip=1e-3, sites=(SITES[0],))
    assert as_faults(f"sites={path} flip=1e-3") == faults
    assert as_faults([f"sites={path}", "flip=1e-3"]) == faults
    assert as_faults(None) == as_faults("none") == as_faults("") == Faults()


@pytest.mark.parametrize("faults", [0.1, {"flip": 0.1}, [Faults()]])
def test_other_things_are_not_faults(faults):
    with pytest.raises(AssocoreError, match="a Faults or a text"):
        as_faults(faults)


def test_a_rate_is_a_number():
    with pytest.raises(AssocoreError, match="flip must be a number, not 'high'"):
        Faults(flip="high")
