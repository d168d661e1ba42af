"""A user's project: file lists, includes, macros, data files, extra inputs and wrong ports."""

import re
from pathlib import Path

import pytest
from bundles import bam, edit, export, wrap
from in_process import assocore

from assocore.base.errors import AssocoreError
from assocore.sim.cosim import cosim
from assocore.sim.rtl import Project, Rtl
from assocore.sim.user_design import user_design
from assocore.spec.config import core_config

MODEL = bam(6, 4)
MASKED = {"s_axis_tdata": "s_axis_tdata ^ mask"}


@pytest.fixture(autouse=True)
def _project(tmp_path, monkeypatch):
    monkeypatch.chdir(export(MODEL, tmp_path))


def put(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(text.encode())


def check(*files, on="icarus", **project):
    rtl = Rtl(tuple(map(Path, files or ("mine.v", "mem.v"))), "mine", **project)
    return cosim(MODEL, on=on, rtl=rtl, conformance=False, failures=None)


def design(*files, top="mine", **project):
    rtl = Rtl(tuple(map(Path, files or ("mine.v", "mem.v"))), top, **project)
    return user_design(rtl, core_config(MODEL), "icarus")


@pytest.mark.slow
@pytest.mark.parametrize("on", ["icarus", "verilator"])
def test_a_project_with_all_of_it_passes_and_each_part_counts(on):
    body = """
      `include "widths.vh"
      `include `CHOSEN
      reg [`WORD-1:0] near[0:0], deep[0:0], above[0:0], computed[0:0];
      initial begin
        $readmemh("near.dat", near);
        $readmemh("my data/deep.hex", deep);
        $readmemb("../above.txt", above);
        $readmemh($sformatf("bank%0d.init", 3), computed);
      end
      wire [31:0] zero;
      cell_zero library_cell(zero);
      wire [31:0] mask = near[0] | deep[0] | above[0] | computed[0] | zero
        | `EXTRA | `MORE | !on;"""
    put("src/rtl/mine.sv", wrap(Path(), "mem", body, inner=MASKED, outer=["input on"]).read_text())
    put("my inc/widths.vh", "\ufeff`define WORD 32\r\n")
    put("my inc/chosen.vh", "`define MORE 0\n")
    put("cells/cell_zero.v", "module cell_zero(output [31:0] y); assign y = 0; endmodule\n")
    for name in ("src/rtl/near.dat", "my data/deep.hex", "src/above.txt", "my inc/bank3.init"):
        put(name, "0\n")
    put(
        "src/all.f", '// sources\r\n+define+EXTRA=1+CHOSEN="chosen.vh"\r\n-y cells rtl\\mine.sv\r\n'
    )
    options = ["--rtl", "src/all.f", "mem.v", "--top", "mine", "--on", on, "-I", "my inc"]
    command = ["cosim", "mem.npz", *options, "--no-conformance", "-DEXTRA=0"]
    assert "PASS" in assocore(*command, "--tie", "on=1'b1").stdout
    output = assocore(*command, "--tie", "on=0", status=1).stdout
    assert "-I 'my inc' -D EXTRA=0 --tie on=0" in output
    put("my inc/bank3.init", "ff\n")
    assert "FAIL" in assocore(*command, "--tie", "on=1", status=1).stdout
    Path("my inc/bank3.init").unlink()
    assert "reads bank3.init" in assocore(*command, "--tie", "on=1", status=2).stderr


def test_two_data_files_of_one_name_must_not_differ_and_the_design_cannot_change_them():
    body = """
      reg [31:0] rom[0:0];
      wire [31:0] mask = rom[0];
      initial begin $readmemh("rom.hex", rom); $writememh("rom.hex", rom); end"""
    put("src/mine.v", wrap(Path(), "mem", body, inner=MASKED).read_text())
    put("rom.hex", "0")
    put("src/rom.hex", "0")
    assert check("src/mine.v", "mem.v").passed
    assert Path("rom.hex").read_text() == Path("src/rom.hex").read_text() == "0"
    put("rom.hex", "1")
    with pytest.raises(AssocoreError, match=r"could be .*src/rom.hex or .*rom.hex"):
        check("src/mine.v", "mem.v")


def test_an_open_input_is_named_and_a_second_clock_can_be_tied():
    wrap(Path(), "mem", inner={"aclk": "clock"}, outer=["input clock"])
    assert "Nothing drives clock" in check().failure()[-1]
    assert check(ties={"clock": "aclk"}).passed


@pytest.mark.parametrize(
    ("ties", "message"),
    [
        ({"typo": 1}, "no extra input of the top module, which has mode"),
        ({"aclk": 1}, "no extra input"),
        ({"mode": 4}, "the port has 2 bits"),
        ({"mode": "1); $finish; //"}, "give a number"),
        ({"mode": ""}, "give a number"),
    ],
)
def test_a_wrong_tie_is_refused(ties, message):
    wrap(Path(), "mem", outer=["input [1:0] mode"])
    with pytest.raises(AssocoreError, match=message):
        design(ties=ties)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("[31:0] m_axis_tdata", "[63:0] m_axis_tdata", "m_axis_tdata of mine is 64 bits wide"),
        ("[31:0] s_axi_wdata", "[W-1:0] s_axi_wdata", "s_axi_wdata of mine is 16 bits wide"),
        ("[6:0] s_axi_araddr", "[5:0] s_axi_araddr", "s_axi_araddr of mine is 6 bits .* be 7"),
        ("output wire [0:0] s_axis_tready", "input s_axis_tready", "s_axis_tready .* an output"),
        (");\n", ", output m_axis_tkeep);\n", "m_axis_tkeep of mine is 1 bits wide"),
        (");\n", ", output trace_valid);\n", "trace_layer has 2 bits"),
    ],
)
def test_a_wrong_port_is_refused_by_name(old, new, message):
    mine = wrap(Path(), "mem")
    text = mine.read_text().replace(old, new, 1)
    mine.write_text(text.replace("module mine", "module mine #(parameter W = 16)"))
    with pytest.raises(AssocoreError, match=message):
        design()


def test_a_wide_address_passes():
    edit(wrap(Path(), "mem"), "[6:0] s_axi_a", "[31:0] s_axi_a")
    assert check().passed


def test_a_trace_port_counts_only_if_the_top_module_has_it():
    wrap(export(MODEL, Path("traced"), trace=True), "mem", "wire trace_valid;", trace=False)
    assert not design("traced/mine.v", "traced/mem.v").trace
    assert design("traced/mine.v", "traced/mem.v", top="mem").trace


def test_ports_follow_comments_conditionals_includes_and_macros():
    header = """
        (* note = "x;y" *) input a, /* input b, */
      `ifdef SLOW
        `ifdef FAST input c, `else input d, `endif
      `elsif FAST
        input e,
      `endif
      `ifdef VERILATOR input f, `endif
      `undef FAST
      `ifndef FAST
        `include "more.vh"
      `endif
        `LAST"""
    wrap(Path(), "mem", "// module ghost(a);", outer=[header])
    put("more.vh", "input g,")
    assert design(defines=("FAST", "LAST=input h")).open_inputs == ("a", "e", "g", "h")


def test_a_list_has_its_options_comments_variables_and_other_lists(monkeypatch):
    monkeypatch.setenv("IP", "ip")
    for name in ("ip/a.v", "ip/b c.v", "ip/inc/x.vh", "lists/d.sv"):
        put(name, "")
    put("lists/inner.f", "d.sv # beside the list\n-f lists/top.f\n")
    put(
        "lists/top.f",
        "/* all\nof it */ -sv +incdir+$(IP)/inc+ip -DA -D B=2\n"
        '${IP}/a.v -v "ip/b c.v" -F inner.f $IP/a.v',
    )
    project = Project.of(Rtl((Path("lists/top.f"),), "mine", defines=("B=3",)))
    assert [str(path.relative_to(Path.cwd())) for path in project.files] == [
        "ip/a.v",
        "ip/b c.v",
        "lists/d.sv",
    ]
    assert [path.name for path in project.include_folders] == ["inc", "ip"]
    assert project.macros == {"A": "1", "B": "3"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("core.vhd", "core.vhd is VHDL"),
        ("gone.v", "there is no gone.v"),
        ("twice.v", "twice.v could be .* or .*lists/twice.v"),
        ("-GWIDTH=3", "does not know the option -GWIDTH=3"),
        ("+define+1X", "does not define a macro"),
        ("-f", "-f lacks its value"),
    ],
)
def test_a_list_that_cannot_be_followed_is_refused(text, message):
    for name in ("core.vhd", "twice.v", "lists/twice.v"):
        put(name, "")
    put("lists/all.f", text)
    assert re.search(message, assocore("cosim", "mem.npz", "--rtl", "lists/all.f", status=2).stderr)
