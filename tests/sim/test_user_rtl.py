"""``cosim --rtl`` on cores that a user has changed, for better and for worse."""

import json
import re
import shlex
from xml.etree import ElementTree

import pytest
from bundles import (
    MODELS,
    bam,
    edit,
    export,
    product,
    send_ties_to_plus_one,
    with_output_register,
    wrap,
)
from support import assocore

from assocore.base.errors import AssocoreError
from assocore.sim.cosim import cosim
from assocore.sim.rtl import Rtl

both_cores = pytest.mark.parametrize("kind", MODELS)
both_simulators = pytest.mark.parametrize("on", ["icarus", "verilator"])


def command(folder, *arguments, status=0, on="icarus"):
    arguments = ["cosim", "mem.npz", "--on", on, "--count", 3, *arguments]
    return assocore(*arguments, status=status, cwd=folder)


def check(model, *files, top="mine", on="icarus", preloaded=False, **options):
    return cosim(model, on=on, count=3, rtl=Rtl(files, top, preloaded), failures=None, **options)


@both_cores
@pytest.mark.parametrize("trace", [False, True])
def test_an_output_register_passes_and_the_report_says_what_was_compared(kind, trace, tmp_path):
    with_output_register(export(MODELS[kind](), tmp_path, lanes=4, trace=trace), "mem")
    done = command(tmp_path, "--rtl", "mine.v", "mem.v", "--top", "mine", "--junit", "r.xml")
    output = done.stdout
    assert "leaked" not in done.stderr
    compared = re.search("Compared: (.*)", output)[1].split(", ")
    assert ("sums" in compared) == trace
    assert ("phases" in compared) == (trace and kind == "product")
    assert "final states" in compared
    assert "cycles" not in compared
    assert ("Not compared: sums" in output) != trace
    report = ElementTree.parse(tmp_path / "r.xml").getroot()
    assert int(report.get("tests")) == len(report.findall(".//testcase")) > 0
    assert report.get("failures") == "0"
    assert not (tmp_path / "assocore-failures").exists()


@pytest.mark.parametrize("trace", [False, True])
def test_a_failure_is_reported_and_kept_and_can_be_replayed(trace, tmp_path):
    folder = export(bam(), tmp_path / "my project", lanes=4, trace=trace)
    send_ties_to_plus_one(folder / "mem.v")
    (folder / "mem.v").rename(folder / "my core.v")
    arguments = ["--rtl", "my core.v", "--top", "mem", "--junit", "r.xml"]
    output = command(folder, *arguments, status=1).stdout
    mismatch = re.search(r"probe \d+, (half-step \d+, )?neuron [xy]\[\d+\]: .*", output)
    assert bool(mismatch[1]) == trace
    assert mismatch[0].endswith("is 1 in hardware, -1 in the golden model")
    assert ElementTree.parse(folder / "r.xml").find(".//failure").get("message") == mismatch[0]
    waves = folder / re.search("Waveform: (.*)", output)[1]
    assert "new_states" in waves.read_text()
    waves.unlink()
    _, *replay = shlex.split(re.search("Replay with a waveform: (.*)", output)[1])
    assert mismatch[0] in assocore(*replay, status=1, cwd=folder).stdout
    assert "new_states" in waves.read_text()


def test_files_are_read_once_so_a_pipe_will_do(tmp_path):
    verilog = (export(bam(), tmp_path, lanes=4) / "mem.v").read_text()
    arguments = ["mem.npz", "--on", "icarus", "--count", 1, "--rtl", "/dev/stdin", "--top", "mem"]
    assert "PASS" in assocore("cosim", *arguments, cwd=tmp_path, input=verilog).stdout


def test_a_wrong_product_unit_core_fails_with_the_neuron_named(tmp_path):
    body = """
      wire [31:0] data;
      reg first = 1;
      always @(posedge aclk) if (m_axis_tvalid && m_axis_tready) first <= m_axis_tlast;
      assign m_axis_tdata = data ^ {first && data != 0, 5'd0};"""
    mine = wrap(export(product(), tmp_path, lanes=4), "mem", body, inner={"m_axis_tdata": "data"})
    report = check(product(), mine, tmp_path / "mem.v")
    assert {mismatch.neuron for mismatch in report.total.first_mismatches} == {"y[5]"}


@pytest.mark.slow
def test_cycle_counts_are_compared_only_on_request(tmp_path):
    body = """
      wire [31:0] data;
      reg [7:0] word = 0;
      always @(posedge aclk)
        if (!aresetn) word <= 0;
        else if (m_axis_tvalid && m_axis_tready) word <= m_axis_tlast ? 0 : word + 1;
      // Only the first results, since a batch has its counts elsewhere.
      reg [3:0] counts = 0;
      wire counting = word == 3 && data != 0 && counts < 8;
      always @(posedge aclk) if (counting && m_axis_tvalid && m_axis_tready) counts <= counts + 1;
      assign m_axis_tdata = data + counting;"""
    wrap(export(bam(), tmp_path, lanes=4), "mem", body, inner={"m_axis_tdata": "data"})
    files = ["--rtl", "mem.v", "mine.v", "--json"]
    assert json.loads(command(tmp_path, *files, "--top", "mine").stdout)["mismatches"] == 0
    files.append("--check-cycles")
    assert "cycles" in json.loads(command(tmp_path, *files, "--top", "mem").stdout)["compared"]
    slow = json.loads(command(tmp_path, *files, "--top", "mine", status=1).stdout)
    assert (slow["mismatches"], slow["checks"]["the model"]) == (3, False)


@pytest.mark.parametrize(
    ("port", "value", "message"),
    [
        ("m_axis_tvalid", "0", "stopped answering"),
        ("m_axis_tvalid", "1'bx", "stopped answering|unknown"),
        ("s_axi_rvalid", "0", "stopped answering"),
        ("m_axis_tdata", "32'hx", r"m_axis_tdata has unknown bits"),
        ("m_axis_tlast", "0", "TLAST is wrong"),
        ("s_axi_bresp", "2", "error response"),
    ],
)
def test_a_core_that_breaks_the_protocol_fails(port, value, message, tmp_path):
    wrap(export(bam(), tmp_path, lanes=4), "mem", f"assign {port} = {value};", inner={port: ""})
    output = command(tmp_path, "--rtl", "mem.v", "mine.v", "--top", "mine", status=1).stdout
    assert re.search(message, output)
    assert "FAIL" in output


@both_simulators
def test_a_syntax_error_is_bad_input_with_its_file_and_line(on, tmp_path):
    wrap(export(bam(), tmp_path, lanes=4), "mem", "assign = ;")
    done = command(tmp_path, "--rtl", "mem.v", "mine.v", "--top", "mine", on=on, status=2)
    assert "mine.v:2" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["gone.v", "--top", "mem"], "cannot read .*gone.v"),
        (["mem.v", "--top", "typo"], r"has a module typo; name it with --top \(mem would do\)"),
        (["mem.v", "mem_streams.v", "--top", "mem_streams"], r"no s_axi .*mem would.*--preloaded"),
    ],
)
def test_a_wrong_file_or_top_is_bad_input(arguments, message, tmp_path):
    export(bam(), tmp_path, lanes=4, preload=True)
    assert re.search(message, command(tmp_path, "--rtl", *arguments, status=2).stderr)


def test_a_missing_port_a_taken_name_and_another_model_are_named(tmp_path):
    mine = wrap(export(bam(), tmp_path, lanes=4), "mem")
    with pytest.raises(AssocoreError, match="does not fit"):
        check(bam(n=34), mine, tmp_path / "mem.v")
    edit(mine, "] m_axis_tlast", "] last")
    with pytest.raises(AssocoreError, match=r"lacks ports of the data sheet: m_axis_tlast$"):
        check(bam(), mine)
    edit(mine, "module mine", "module assocore_harness")
    with pytest.raises(AssocoreError, match="taken by the bench"):
        check(bam(), mine)


@pytest.mark.slow
@both_cores
def test_preloaded_checks_the_images_themselves(kind, tmp_path):
    model, other = MODELS[kind](), MODELS[kind](seed=1)
    core = export(model, tmp_path, lanes=4, preload=True) / "mem.v"
    assert check(model, core, top="mem", preloaded=True).passed
    assert not check(other, core, top="mem", preloaded=True).passed
    assert check(other, core, top="mem").passed


@pytest.mark.slow
@both_simulators
def test_optional_axi_ports_get_their_default_values(on, tmp_path):
    outer = ["input [3:0] s_axis_tkeep", "input [2:0] s_axi_awprot", "input [2:0] s_axi_arprot"]
    outer += ["input [7:0] s_axis_tuser", "output [3:0] m_axis_tkeep", "output busy"]
    body = """
      assign m_axis_tkeep = 15;
      wire usual = {s_axis_tkeep, s_axi_awprot, s_axi_arprot, s_axis_tuser} === {4'hf, 14'd0};"""
    inner = {"s_axis_tdata": "usual ? s_axis_tdata : 32'd0"}
    mine = wrap(export(bam(), tmp_path, lanes=4), "mem", body, outer=outer, inner=inner)
    assert check(bam(), mine, tmp_path / "mem.v", on=on).passed


@pytest.mark.slow
@both_simulators
def test_includes_are_found_beside_their_file_and_an_edit_to_one_counts(on, tmp_path):
    folder = export(bam(), tmp_path / "my rtl", lanes=4)
    inner = {"s_axis_tdata": "s_axis_tdata ^ `MASK"}
    mine = wrap(folder, "mem", '`include "inc dir/outer.vh"', inner=inner)
    (folder / "inc dir").mkdir()
    (folder / "inc dir/outer.vh").write_text('`include "mask.vh"\n// `include "gone.vh"\n')
    (folder / "mask.vh").write_text("the wrong one\n")
    for mask in (0, 255):
        (folder / "inc dir/mask.vh").write_text(f"`define MASK {mask}\n")
        assert check(bam(), mine, folder / "mem.v", on=on).passed == (mask == 0)
