"""The bundle's Verilog and its plain testbench, under Icarus and Verilator's lint."""

import os
import re
import sys
from dataclasses import replace

import numpy as np
import pytest
from bundles import (
    MODELS,
    bam,
    contents,
    edit,
    export,
    hopfield,
    icarus,
    ports,
    product,
    run,
    table,
)
from support import ROOT, assocore

from assocore.base.errors import AssocoreError
from assocore.fpga.bundle import BundleOptions, bundle_files
from assocore.fpga.conformance.script import Operation
from assocore.spec.model_file import save_model

both_cores = pytest.mark.parametrize("kind", MODELS)
TESTBENCH = ("tb/mem_tb.v", "mem.v")
SPREAD = {
    "bam, 1 lane": (bam(1, 7, "e1m0"), {"lanes": 1}),
    "bam, everything": (
        bam(9, 6, "e2m0", thresholds=True),
        {"lanes": 2, "fault_slots": 2, "trace": True, "preload": True},
    ),
    "bam, whole tiles": (bam(32, 16, "e5m10"), {"lanes": 16, "trace": True, "stream_width": 16}),
    "bam, 4 banks": (
        bam(37, 21, thresholds=True),
        {"lanes": 64, "preload": True, "stream_width": 128},
    ),
    "bam, 256 lanes": (bam(70, 9, "e1m1"), {"lanes": 256, "preload": True}),
    "bam, secded": (
        bam(13, 9, thresholds=True),
        {"lanes": 32, "preload": True, "protection": "secded"},
    ),
    "bam, binary": (bam(21, 9, "binary"), {"lanes": 32, "preload": True, "protection": "parity"}),
    "bam, finite with shifts": (
        bam(9, 6, "e4m3fs2"),
        {"lanes": 32, "preload": True, "protection": "secded"},
    ),
    "product, parity": (product(7, 9, 5), {"lanes": 4, "protection": "parity"}),
    "hopfield, 1 neuron": (hopfield(1, "e1m0"), {"lanes": 1}),
    "hopfield, everything": (
        hopfield(6, "e2m0"),
        {"lanes": 2, "fault_slots": 1, "trace": True, "preload": True},
    ),
    "hopfield, open alone": (hopfield(5), {"lanes": 4, "fault_kinds": "open"}),
    "hopfield, 4 banks": (hopfield(37), {"lanes": 64, "preload": True}),
    "product, 1 lane": (product(2, 1, 1), {"lanes": 1, "preload": True}),
    "product, everything": (
        product(7, 9, 5),
        {"lanes": 4, "fault_slots": 1, "trace": True, "preload": True},
    ),
    "product, 2 banks": (product(19, 41, 6, "e4m1"), {"lanes": 32, "preload": True}),
    "product, 256 lanes": (product(70, 35, 2, "e1m0"), {"lanes": 256}),
}


@both_cores
def test_every_run_gives_the_same_bytes_and_no_paths(kind, tmp_path):
    save_model(MODELS[kind](), tmp_path / "model.npz")
    options = ["--top", "mem", "--preload", "--with-trace", "--lanes", 4]
    for seed, name in enumerate(["first", "second one"], 1):
        settings = {"PYTHONHASHSEED": str(seed)}
        settings |= {"ASSOCORE_CACHE": str(tmp_path / "cache")} if seed == 2 else {}
        (tmp_path / name).mkdir()
        output = "out" if seed == 1 else tmp_path / name / "out"
        arguments = ["verilog", "../model.npz", "-o", output, *options]
        assocore(*arguments, cwd=tmp_path / name, env=os.environ | settings)
    files = contents(tmp_path / "first")
    assert files == contents(tmp_path / "second one")
    for name, content in files.items():
        for path in (tmp_path, ROOT, sys.prefix, "site-packages"):
            assert os.fsencode(path) not in content, name


@pytest.mark.parametrize(
    "case", [pytest.param(c, marks=[] if "1 " in c else pytest.mark.slow) for c in SPREAD]
)
def test_a_core_is_plain_verilog_that_lints_clean_and_passes_its_testbench(case, tmp_path):
    model, options = SPREAD[case]
    export(model, tmp_path, **options)
    text = (tmp_path / "mem.v").read_text()
    assert "\\" not in text
    assert all(re.fullmatch(r"mem(_\w+)?", name) for name in re.findall(r"\nmodule (\w+)", text))
    sources = sorted(path.name for path in tmp_path.glob("*.v"))
    lint = ["--lint-only", "-Wall", "--default-language", "1364-2005", "mem.vlt"]
    assert "%Warning" not in run("verilator", *lint, *sources, cwd=tmp_path)
    for standard in ("-g2005", "-g2012"):
        assert "PASS" in icarus(standard, *TESTBENCH, cwd=tmp_path)


def test_the_waivers_hide_nothing_else(tmp_path):
    export(bam(), tmp_path, lanes=4)
    (tmp_path / "my_mem.v").write_text("module my_mem(input unread); endmodule\n")
    lint = ["verilator", "--lint-only", "-Wall", "mem.vlt"]
    assert "UNUSEDSIGNAL: my_mem.v" in run(*lint, "my_mem.v", cwd=tmp_path, fails=True)
    edit(tmp_path / "mem.v", "assign new_states =", "wire [3:0] lost =")
    assert "UNDRIVEN" in run(*lint, tmp_path / "mem.v", cwd=tmp_path, fails=True)


def test_the_waivers_name_only_rules_that_the_oldest_verilator_has():
    """An unknown name is an error. These were accepted by Verilator 5.034."""
    known = {"WIDTHEXPAND", "WIDTHTRUNC", "UNUSEDSIGNAL", "DECLFILENAME", "TIMESCALEMOD"}
    waivers = bundle_files(bam(), BundleOptions("mem", lanes=4, preload=True))["mem.vlt"].decode()
    assert set(re.findall(r"-rule (\w+)", waivers)) <= known | {"UNSIGNED", "PINCONNECTEMPTY"}


@both_cores
@pytest.mark.parametrize("standard", ["-g2005", "-g2012"])
def test_no_output_is_unknown_with_the_inputs_at_zero(kind, standard, tmp_path):
    export(MODELS[kind](), tmp_path, lanes=4, trace=True)
    pins = ports(tmp_path, "mem")[2:]
    outputs = ", ".join(name for name, is_input, _ in pins if not is_input)
    wires = "".join(f"wire [{bits - 1}:0] {name}{' = 0' * i};\n" for name, i, bits in pins)
    links = "".join(f", .{name}({name})" for name, _, _ in pins)
    (tmp_path / "idle.v").write_text(f"""
        module idle;
          reg aclk = 0, aresetn = 0;
          {wires}
          mem core(.aclk(aclk), .aresetn(aresetn){links});
          initial repeat (50) begin
            #1 $display("%b", {{{outputs}}});
            aclk = 1;
            #1 {{aclk, aresetn}} = 1;
          end
        endmodule""")
    lines = icarus(standard, "idle.v", "mem.v", cwd=tmp_path).split()
    assert len(lines) == 50
    assert set("".join(lines)) == {"0", "1"}


@pytest.mark.slow
@both_cores
def test_the_core_powers_up_in_its_reset_state(kind, tmp_path):
    """A preloaded core's script opens with recalls, before any reset of its own."""
    for preload in (False, True):
        bench = export(MODELS[kind](), tmp_path, lanes=4, preload=preload) / "tb/mem_tb.v"
        edit(bench, "aresetn = 0;", "aresetn = 1;")
        edit(bench, "resetting = 16", "resetting = 0")
        assert "PASS" in icarus(*TESTBENCH, cwd=tmp_path)
        bench.unlink()


@pytest.mark.slow
def test_different_cores_live_in_one_folder_and_one_design(tmp_path):
    tops = {"mem": bam(), "mem2": product(), "other": bam(9, 6, "e2m0", thresholds=True)}
    for top, model in tops.items():
        export(model, tmp_path, top, lanes=4, preload=top != "mem")
        edit(tmp_path / f"tb/{top}_tb.v", "$finish;", "forever @(negedge aclk);")
    (tmp_path / "stop.v").write_text("module stop; initial #1000000 $finish; endmodule\n")
    sources = [*tmp_path.glob("tb/*.v"), *tmp_path.glob("*.v")]
    assert icarus(*sources, cwd=tmp_path).count("PASS") == 3


@pytest.mark.slow
@both_cores
@pytest.mark.parametrize("word", [-1, -2, -3], ids=["status", "cycles", "state"])
def test_the_testbench_fails_on_one_changed_bit(kind, word, tmp_path):
    vectors = export(MODELS[kind](), tmp_path, lanes=4) / "mem_vectors.mem"
    lines = vectors.read_text().split()
    # The words of the first result that counts cycles end where its probe begins.
    at = word + next(
        at
        for at, line in enumerate(lines)
        if int(line[0], 16) == Operation.SEND
        and int(lines[at - 2][0], 16) == Operation.EXPECT
        and int(lines[at - 2][5:], 16)
        and int(lines[at - 1][0], 16) == Operation.EXPECT
    )
    lines[at] = f"{int(lines[at], 16) ^ 1:013x}"
    vectors.write_text("\n".join(lines) + "\n")
    assert "FAIL: the model: m_axis: result word" in icarus(*TESTBENCH, cwd=tmp_path, fails=True)
    icarus("-Pmem_tb.CHECK_CYCLES=0", *TESTBENCH, cwd=tmp_path, fails=word != -2)


@pytest.mark.parametrize("kept", [0, 14 * 1000, 14 * 1000 + 3, -14])
def test_the_testbench_fails_on_a_script_that_is_cut_short(kept, tmp_path):
    vectors = export(bam(), tmp_path, lanes=4) / "mem_vectors.mem"
    vectors.write_text(vectors.read_text()[:kept])
    assert "the script is cut short" in icarus(*TESTBENCH, cwd=tmp_path, fails=True)


@pytest.mark.parametrize(
    ("force", "message"),
    [
        ("core.s_axi_wstrb = 15", "s_axi_bresp is 0"),
        ("core.core.engine.dot.term0_1[0] = 0", "m_axis: result word"),
    ],
)
def test_the_testbench_has_the_checks_of_cosim(force, message, tmp_path):
    export(bam(), tmp_path, lanes=4)
    edit(tmp_path / "tb/mem_tb.v", ".s_axi_wstrb(s_axi_wstrb)", ".s_axi_wstrb(s_axi_wstrb | 4'd0)")
    edit(tmp_path / "tb/mem_tb.v", "endmodule", f"initial force {force};\nendmodule")
    assert message in icarus(*TESTBENCH, cwd=tmp_path, fails=True)


@pytest.mark.parametrize("image", ["vectors", "weights", "exponents", "exponents_bank0"])
def test_the_testbench_names_a_missing_image(image, tmp_path):
    export(product(), tmp_path, lanes=4, preload="bank" in image)
    (tmp_path / f"mem_{image}.mem").unlink()
    assert f"FAIL: cannot read mem_{image}.mem" in icarus(*TESTBENCH, cwd=tmp_path, fails=True)


def test_the_testbench_gives_up_on_a_core_that_offers_results_and_takes_no_probe(tmp_path):
    export(bam(), tmp_path, lanes=4)
    forces = "initial #1000 begin force s_axis_tready = 0; force m_axis_tvalid = 1; end\n"
    edit(tmp_path / "tb/mem_tb.v", "endmodule", f"{forces}endmodule")
    assert "no result is due" in icarus(*TESTBENCH, cwd=tmp_path, fails=True)
    edit(tmp_path / "tb/mem_tb.v", "force m_axis_tvalid = 1;", "")
    assert "stopped answering" in icarus(*TESTBENCH, cwd=tmp_path, fails=True)


@pytest.mark.parametrize("case", ["bam, 4 banks", "product, 2 banks"])
def test_a_preloaded_core_works_from_the_streams_alone_in_any_folder(case, tmp_path):
    model, options = SPREAD[case]
    folder = export(model, tmp_path / "my bundle", **options)
    bench = folder / "tb/mem_tb.v"
    edit(bench, "mem core (", "mem_streams core (")
    idle = "assign {s_axi_awready, s_axi_wready, s_axi_bvalid, s_axi_arready, s_axi_rvalid} = 0;"
    text = re.sub(r" *\.s_axi_\w+\(\w+\),\n", "", bench.read_text())
    bench.write_text(text.replace("endmodule", f"{idle}\nendmodule"))
    # Up to its first reset, the script uses only the streams.
    script = (folder / "mem_vectors.mem").read_text().partition(f"\n{Operation.RESET:x}")[0]
    assert f"\n{Operation.EXPECT:x}" in script
    (folder / "mem_vectors.mem").write_text(f"{script}\n{1 << 44:013x}\n")
    sources = [bench, folder / "mem.v", folder / "mem_streams.v"]
    assert "PASS" in icarus('-DMEM_IMAGES="my bundle"', *sources, cwd=tmp_path)
    assert "cannot read" in icarus(*sources, cwd=tmp_path, fails=True)


@pytest.mark.parametrize("model", [bam(9, 6, thresholds=True), product(7, 9, 5)], ids=MODELS)
def test_images_are_laid_out_as_the_data_sheet_says(model, tmp_path):
    sheet = (export(model, tmp_path, lanes=4) / "mem.md").read_text()
    if model.kind == "bam":
        y = np.pad(model.y_thresholds, (0, model.n - model.p))
        stores = {"weights": model.codes, "thresholds": np.array([y, model.x_thresholds])}
    else:
        stores = {"weights": model.codes, "exponents": model.exponent_codes}
    assert [row["store"] for row in table(sheet, "store")] == list(stores)
    for row in table(sheet, "store"):
        matrix, bits = stores[row["store"]].astype(int), int(row["bits per field"])
        assert row["rows x columns"] == "{} x {}".format(*matrix.shape)
        high, wide = map(int, row["tile"].split(" x "))
        matrix = np.pad(matrix, ((0, -len(matrix) % high), (0, -matrix.shape[1] % wide)))
        words = []
        for top in range(0, len(matrix), high):
            for left in range(0, matrix.shape[1], wide):
                fields = matrix[top : top + high, left : left + wide].ravel().tolist()
                tile = sum(field % 2**bits << bits * at for at, field in enumerate(fields))
                words += [tile >> 32 * at & 0xFFFFFFFF for at in range(int(row["words per tile"]))]
        image = (tmp_path / f"mem_{row['store']}.mem").read_text().split()
        assert [int(line, 16) for line in image] == words


def test_a_shift_lies_where_the_data_sheet_says():
    model = replace(bam(9, 6, "e1m1s3"), shifts=[[1, 2, 3], [5, 6, 7]])
    files = bundle_files(model, BundleOptions(top="mem", lanes=4))
    first = int(
        re.search(r"3-bit shift above its fields, from bit (\d+)", files["mem.md"].decode())[1]
    )
    words = [int(line, 16) for line in files["mem_weights.mem"].split()]
    tiles = [low | high << 32 for low, high in zip(words[::2], words[1::2], strict=True)]
    assert [tile >> first for tile in tiles] == model.shifts.ravel().tolist()


@pytest.mark.parametrize("preload", [False, True])
def test_the_data_sheet_lists_every_file(preload):
    model = product() if preload else replace(bam(), labels=("a", "b", "c"))
    files = bundle_files(model, BundleOptions("mem", lanes=4, preload=preload))
    rows = table(files["mem.md"].decode(), "file")
    listed = {name.strip(" `") for row in rows for name in row["file"].split(",")}
    written = {re.sub(r"_\w+_bank\d+", "_*_bankN", name) for name in files}
    assert listed == written - {"mem.md"} | {"mem.json"}


@pytest.mark.parametrize(
    "top",
    [
        *("", "2fast", "my-core", "a b", "../up", "a;b", "m\n", "caf\u00e9", "_mem", "a" * 65),
        *("module", "logic", "TOP", "std", "assocore_harness", "aclk", "clk", "m_axis_tdata"),
        *("s_axi_bresp", "trace_valid", "stdint", "Math", "x", "mem_", "a__b"),
    ],
)
def test_a_name_that_would_break_something_is_refused(top):
    with pytest.raises(AssocoreError, match="cannot name a"):
        BundleOptions(top)


@pytest.mark.slow
@pytest.mark.parametrize("top", ["core", "weights", "Class", "a" * 64])
def test_a_name_that_is_also_used_inside_works(top, tmp_path):
    export(bam(1, 7, "e1m0"), tmp_path, top, lanes=1, preload=True)
    run("verilator", "--lint-only", "-Wall", f"{top}.vlt", f"{top}.v", cwd=tmp_path)
    assert "PASS" in icarus(f"tb/{top}_tb.v", f"{top}.v", cwd=tmp_path)
    run("cc", "-std=c99", "-fsyntax-only", "-xc", f"{top}_model.h", cwd=tmp_path)
    for script in tmp_path.rglob("*.py"):
        compile(script.read_text(), script, "exec")
