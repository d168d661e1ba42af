"""``cosim --rtl`` on wrappers that each break one rule of the data sheet, and on lawful ones."""

import gzip
import re
from xml.etree import ElementTree

import pytest
from bundles import bam, export, hopfield, ports, product, wrap
from support import ROOT

from assocore.fpga.conformance.checks import EFFORT, checks_for
from assocore.sim import transcript
from assocore.sim.cosim import cosim
from assocore.sim.junit import write_junit
from assocore.sim.rtl import Rtl
from assocore.spec.model_file import load_model

MODEL = bam(35, 3, thresholds=True)
READING = """reg [6:0] at = 0;
  always @(posedge aclk) if (s_axi_arvalid && s_axi_arready) at <= s_axi_araddr;"""
WRITING = "wire to_data = s_axi_awaddr == 7'h28;"
WORD = """reg [7:0] word = 0;
  always @(posedge aclk)
    if (!aresetn) word <= 0;
    else if (m_axis_tvalid && m_axis_tready) word <= m_axis_tlast ? 0 : word + 1;"""


def changed(port, expression, body=""):
    """An output of the core is called `o`, and the wrapper gives out this in its place."""
    return f"{body} wire [31:0] o; assign {port} = {expression};", {port: "o"}


def read_as(offset, expression):
    return changed("s_axi_rdata", f"at == {offset} ? {expression} : o", READING)


def status_as(expression):
    return changed("m_axis_tdata", f"m_axis_tlast ? {expression} : o")


FAULTS = {
    "WVALID is ignored": ("", {"s_axi_wvalid": "s_axi_awvalid"}, "s_axi_b(valid|resp) is"),
    "AWVALID is ignored": (
        "",
        {"s_axi_awvalid": "s_axi_wvalid"},
        "s_axi_bvalid is high, but|s_axi_bresp is",
    ),
    "BREADY is ignored": ("", {"s_axi_bready": "1'b1"}, "s_axi_bvalid fell"),
    "RREADY is ignored": ("", {"s_axi_rready": "1'b1"}, "s_axi_rvalid fell"),
    "TREADY is ignored": ("", {"m_axis_tready": "1'b1"}, "m_axis_tvalid fell|TLAST is wrong"),
    "strobes are ignored": ("", {"s_axi_wstrb": "4'hf"}, "SLVERR is due: s_axi_bresp is 0"),
    "one strobe is ignored": ("", {"s_axi_wstrb": "s_axi_wstrb | 4'd2"}, "s_axi_wstrb 1101"),
    "an address bit is ignored": ("", {"s_axi_araddr": "s_axi_araddr & 7'h3f"}, "s_axi_rresp is 0"),
    "the address is used late": (
        "reg [6:0] late; always @(posedge aclk) late <= s_axi_araddr;",
        {"s_axi_araddr": "late"},
        r"\w+ reads 0x|s_axi_rresp",
    ),
    "TLAST counts without TVALID": (
        "",
        {"s_axis_tvalid": "s_axis_tvalid | s_axis_tlast"},
        "m_axis_tvalid is high, but no result is due",
    ),
    "errors are hidden": (*changed("s_axi_bresp", "0"), "s_axi_bresp is 0"),
    "TVALID waits for TREADY": (
        *changed("m_axis_tvalid", "o[0] & m_axis_tready"),
        "for m_axis_tvalid",
    ),
    "BVALID waits for BREADY": (
        *changed("s_axi_bvalid", "o[0] & s_axi_bready"),
        "for s_axi_bvalid",
    ),
    "a response times out": (
        "reg [7:0] age = 0; always @(posedge aclk) age <= s_axi_rvalid ? age + 1 : 0;",
        {"s_axi_rready": "s_axi_rready | &age"},
        "long stalls: s_axi_rvalid fell",
    ),
    "no reset": ("", {"aresetn": "1'b1"}, "reset values: CONTROL reads"),
    "the reset needs two cycles": (
        "reg was = 0; always @(posedge aclk) was <= aresetn;",
        {"aresetn": "aresetn | was"},
        "reset values: CONTROL reads",
    ),
    "a recall ignores the reset": (
        "",
        {"aresetn": "aresetn | core.core.framing.supervision__busy"},
        "resets in recalls",
    ),
    "RECALLS reads 0": (*read_as("7'h18", "0"), "RECALLS reads"),
    "RECALLS has seven bits": (*read_as("7'h18", "o & 127"), "RECALLS reads"),
    "UNCONVERGED reads 0": (*read_as("7'h1c", "0"), "UNCONVERGED reads"),
    "BAD_FRAMES has eight bits": (*read_as("7'h20", "o & 255"), "BAD_FRAMES reads"),
    "STATUS is never busy": (*read_as("7'h14", "0"), "STATUS read 0 all through"),
    "ID is wrong": (*read_as("0", "o ^ 1"), "ID reads 0x41534300"),
    "DATA reads a wrong bit": (*read_as("7'h28", "o & ~32'd4"), "DATA reads"),
    "a late TLAST is not flagged": (*status_as("o & ~(1 << 18)"), "the status word"),
    "an early TLAST is not flagged": (*status_as("o & ~(1 << 17)"), "early and late TLAST"),
    "every recall converges": (*status_as("o | (o[15:0] != 0) << 16"), "converged is 1"),
    "the cycle count is 0": (*changed("m_axis_tdata", "word == 3 ? 0 : o", WORD), "cycle count"),
    "from_y is lost on its way": (
        f"""{READING}
          wire [31:0] o;
          wire to_control = s_axi_awaddr[6:2] == 4;
          reg kept = 0;
          always @(posedge aclk)
            if (!aresetn) kept <= 0;
            else if (s_axi_awready && to_control && &s_axi_wstrb) kept <= s_axi_wdata[16];
          assign s_axi_rdata = at[6:2] == 4 ? o | kept << 16 : o;""",
        {"s_axi_rdata": "o", "s_axi_wdata": "s_axi_wdata & ~(to_control << 16)"},
        "the model, from y",
    ),
    "a batch is taken for one frame": (
        "initial force core.core.framing.receiver.mode[1] = 0;",
        {},
        "batches and y alone",
    ),
    "layer x is never left out": (
        "initial force core.core.framing.receiver.mode[2] = 0;",
        {},
        "batches and y alone",
    ),
    "the cycle count stands still": (
        "initial force core.core.framing.running = 0;",
        {},
        "cycle count of a result is less",
    ),
    "a load that begins in a recall leaves the model in": (
        "wire lost = s_axi_awaddr == 7'h24 && core.core.framing.supervision__busy;",
        {"s_axi_wdata": "s_axi_wdata & ~(lost << 27)"},
        "an unfinished load",
    ),
    "a load that begins in a recall spoils its result": (
        *status_as("o | core.core.framing.supervision__no_model << 19 & {32{|o[15:0]}}"),
        "an unfinished load",
    ),
    "a weight's lowest bit is lost": (
        WRITING,
        {"s_axi_wdata": "s_axi_wdata & ~(to_data << 4)"},
        "DATA reads",
    ),
    "a change of the last neuron goes unnoticed": (
        "initial force core.core.engine.target_present[2] = 0;",
        {},
        "half_steps|converged|final state",
    ),
    "a lane's lowest bit is stuck": (
        "initial force core.core.engine.dot.term1_2[0] = 0;",
        {},
        r"neuron [xy]\[",
    ),
}


@pytest.fixture(scope="module")
def bundle(tmp_path_factory):
    return export(MODEL, tmp_path_factory.mktemp("bundle"))


def check(bundle, tmp_path, body="", inner=None, outer=(), on="icarus", model=MODEL, **options):
    (tmp_path / "mem.md").write_text((bundle / "mem.md").read_text())
    mine = wrap(tmp_path, "mem", body, inner=inner, outer=outer)
    options.setdefault("failures", None)
    return cosim(model, on=on, count=2, rtl=Rtl((mine, bundle / "mem.v"), "mine"), **options)


@pytest.mark.slow
@pytest.mark.parametrize("fault", FAULTS)
def test_a_wrapper_with_one_fault_fails_and_the_place_is_named(fault, bundle, tmp_path):
    body, inner, message = FAULTS[fault]
    report = check(bundle, tmp_path, body, inner)
    assert not report.passed
    assert re.search(message, report.failure()[0])


@pytest.mark.slow
def test_a_core_that_is_tested_in_halves_gets_every_check(bundle, tmp_path, monkeypatch):
    monkeypatch.setitem(EFFORT, "icarus", 20)
    report = check(bundle, tmp_path)
    assert report.passed
    assert report.config.model_words > 20
    assert sorted(report.tallies) == sorted(each.name for each in checks_for(report.config))
    assert not any("cycle counts" in left for left in report.unchecked)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fault", "writes"),
    [
        ("a batch is taken for one frame", False),
        ("a change of the last neuron goes unnoticed", True),
    ],
)
def test_either_half_fails_it_and_keeps_a_waveform(fault, writes, bundle, tmp_path, monkeypatch):
    monkeypatch.setitem(EFFORT, "icarus", 20)
    report = check(bundle, tmp_path, *FAULTS[fault][:2], failures=tmp_path / "failures")
    (failed,) = (each for each in checks_for(report.config) if each.name in report.failure()[0])
    assert not report.passed
    assert failed.writes == writes
    assert report.replay.waves.stat().st_size > 1000


@pytest.mark.parametrize("name", ["tkeep", "tstrb"])
def test_every_byte_of_a_result_must_be_marked_as_there(name, bundle, tmp_path):
    body = f"assign m_axis_{name} = m_axis_tlast ? 7 : 15;"
    report = check(bundle, tmp_path, body, outer=[f"output [3:0] m_axis_{name}"])
    assert f"m_axis_{name} is 0111 on word 4" in report.failure()[0]


CHANNELS = {
    "s_axi_aw": ["addr"],
    "s_axi_w": ["data", "strb"],
    "s_axi_ar": ["addr"],
    "s_axis_t": ["data", "last"],
    "s_axi_b": ["resp"],
    "s_axi_r": ["data", "resp"],
    "m_axis_t": ["data", "last"],
}
# A FIFO whose READY waits for VALID, and which passes on a word in one cycle of PERIOD.
STAGE = """
module stage #(parameter BITS = 1, PERIOD = 1) (
  input clk, resetn, i_valid, o_ready, input [BITS-1:0] i,
  output i_ready, output reg o_valid, output reg [BITS-1:0] o
);
  reg [BITS-1:0] words[0:3];
  reg [2:0] head, tail;
  reg [7:0] phase;
  assign i_ready = i_valid && (head ^ tail) != 4;
  always @(posedge clk) begin
    phase <= (phase + 1) % PERIOD;
    if (i_ready) begin words[head[1:0]] <= i; head <= head + 1; end
    if (o_ready) o_valid <= 0;
    if ((o_ready || !o_valid) && head != tail && phase == 0) begin
      {o_valid, o} <= {1'b1, words[tail[1:0]]};
      tail <= tail + 1;
    end
    if (!resetn) {head, tail, phase, o_valid} <= 0;
  end
endmodule
"""


def buffered(bundle, folder, periods):
    """The core behind a FIFO on every channel."""
    pins = {name: (is_input, bits) for name, is_input, bits in ports(bundle, "mem")[2:]}
    body = "".join(f"wire [{bits - 1}:0] c_{name};\n" for name, (_, bits) in pins.items())
    for (channel, payload), period in zip(CHANNELS.items(), periods, strict=True):
        source, sink = ("", "c_") if pins[channel + "valid"][0] else ("c_", "")
        i, o = (
            "{" + ", ".join(side + channel + p for p in payload) + "}" for side in (source, sink)
        )
        body += (
            f"stage #({sum(pins[channel + p][1] for p in payload)}, {period}) {channel}_stage("
            f"aclk, aresetn, {source}{channel}valid, {sink}{channel}ready, {i}, "
            f"{source}{channel}ready, {sink}{channel}valid, {o});\n"
        )
    (folder / "mem.md").write_text((bundle / "mem.md").read_text())
    mine = wrap(folder, "mem", body, inner={name: f"c_{name}" for name in pins})
    mine.write_text(mine.read_text() + STAGE)
    return Rtl((mine, bundle / "mem.v"), "mine")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("model", "on", "periods"),
    [
        (MODEL, "verilator", (7, 2, 11, 5, 1, 3, 13)),
        (hopfield(9).protected("secded"), "icarus", (1,) * 7),
        (product(9, 5), "icarus", (1, 3, 1, 2, 2, 1, 1)),
    ],
    ids=["bam", "hopfield", "product"],
)
def test_slow_fifos_on_every_channel_are_lawful(model, on, periods, tmp_path):
    rtl = buffered(export(model, tmp_path / "bundle"), tmp_path, periods)
    report = cosim(model, on=on, rtl=rtl, count=2, failures=None)
    assert report.passed, report.failure()
    assert "counting past" in " ".join(report.unchecked)


@pytest.mark.slow
@pytest.mark.parametrize("on", ["icarus", "verilator"])
def test_the_designs_own_checks_and_endings_fail_the_run(on, bundle, tmp_path, monkeypatch):
    """One build for them all: an extra input chooses what the design does at its first result."""
    monkeypatch.setattr(transcript, "STALL_SECONDS", 3)
    body = """
      reg [1:0] spin = 0;
      always @(posedge aclk) if (aresetn && m_axis_tvalid) case (what)
        0: $error("my <check> failed\\nat %0d", 42);
        1: $fatal(1, "my last words");
        2: assert (!m_axis_tvalid);
        3: $finish;
        4: while (m_axis_tvalid) spin = spin + $random;
      endcase"""
    (tmp_path / "mem.md").write_text((bundle / "mem.md").read_text())
    mine = wrap(tmp_path, "mem", body, outer=["input [2:0] what"])
    messages = [
        r"mine.v:5: .*my <check> failed at 42",
        r"mine.v:6: .*my last words",
        r"mine.v:7:",
        "the design ended the simulation",
        "simulated time stopped.* the host waited for",
    ]
    for what, message in enumerate(messages):
        rtl = Rtl((mine, bundle / "mem.v"), "mine", ties={"what": what})
        report = cosim(MODEL, on=on, rtl=rtl, failures=tmp_path / "failures")
        assert not report.passed
        assert re.search(f"^an empty core: .*{message}", report.failure()[0])
        assert len(re.findall(r"(?m)^#\d+$", report.replay.waves.read_text())) > 20
        write_junit({"mine": report}, tmp_path / "r.xml")
        cases = ElementTree.parse(tmp_path / "r.xml").findall(".//testcase")
        verdicts = [[child.tag for child in case] for case in cases]
        at = report.steps.index("an empty core")
        assert verdicts == [*[[]] * at, ["failure"], *[["skipped"]] * (len(cases) - at - 1)]
        assert re.search(message, cases[at][0].get("message"))


@pytest.mark.slow
@pytest.mark.parametrize("fmt", ["binary", "ternary", "e2m1"])
def test_a_fault_that_needs_a_long_recall_is_found_without_thresholds(fmt, tmp_path):
    model = bam(35, 18, fmt)
    bundle = export(model, tmp_path / "bundle")
    report = check(bundle, tmp_path, *status_as("o & ~32'd16"), on="verilator", model=model)
    assert not report.passed
    assert "half_steps" in report.failure()[0]


@pytest.mark.slow
def test_a_fault_that_needs_a_long_recall_is_found_in_a_single_layer(tmp_path):
    model = hopfield(9)
    bundle = export(model, tmp_path / "bundle")
    report = check(bundle, tmp_path, *status_as("o & ~32'd256"), on="verilator", model=model)
    assert not report.passed
    assert "half_steps" in report.failure()[0]


@pytest.mark.slow
@pytest.mark.parametrize("model", [bam(35, 19), hopfield(35)], ids=["bam", "hopfield"])
def test_a_core_that_waits_for_its_padding_to_settle_fails(model, tmp_path):
    bundle = export(model, tmp_path / "bundle", lanes=32)
    body = "initial force core.core.engine.target_present[3] = 1;"
    report = check(bundle, tmp_path, body, model=model)
    assert not report.passed
    assert report.failure()[0].startswith("junk in the padding")


def test_a_core_that_release_0_1_exported_passes(tmp_path):
    data = ROOT / "tests/data"
    (tmp_path / "kept.v").write_bytes(gzip.decompress((data / "hopfield-core.v.gz").read_bytes()))
    rtl = Rtl((tmp_path / "kept.v",), "kept")
    report = cosim(load_model(data / "hopfield.npz"), on="icarus", rtl=rtl, count=2, failures=None)
    assert report.passed, report.failure()


def test_time_that_never_starts_fails_too(bundle, tmp_path, monkeypatch):
    monkeypatch.setattr(transcript, "STALL_SECONDS", 2)
    report = check(bundle, tmp_path, 'initial forever $display("still here");')
    assert "simulated time stopped soon after cycle 0" in report.failure()[0]


@pytest.mark.slow
def test_a_hang_keeps_a_waveform_that_ends_with_it(bundle, tmp_path):
    body, inner, _ = FAULTS["BVALID waits for BREADY"]
    report = check(bundle, tmp_path, body, inner, failures=tmp_path / "failures")
    assert "s_axi_bvalid, in a write to CONTROL" in report.failure()[0]
    times = [int(time) for time in re.findall(r"(?m)^#(\d+)$", report.replay.waves.read_text())]
    assert times[0] <= report.outcome.failed_at * 10_000 < times[-1] - 10_000 * 10_000


@pytest.mark.slow
def test_a_core_with_our_timing_is_held_to_it_unless_the_user_says_not(bundle, tmp_path):
    body = f"""{WORD}
      wire [31:0] o;
      wire counting = word == 3 && o != 0;
      reg [9:0] results = 0;
      always @(posedge aclk) results <= results + (counting && m_axis_tready && results <= 99);
      assign m_axis_tdata = o - (counting && results == 99);"""
    assert "cycle" in check(bundle, tmp_path, body, {"m_axis_tdata": "o"}).failure()[0]
    report = check(bundle, tmp_path, body, {"m_axis_tdata": "o"}, check_cycles=False)
    assert report.passed
    assert "exact cycle counts, without --check-cycles" in report.unchecked
