from verif.coverage import Coverage, read_points

VERILOG = [
    "input a;",
    "reg [1:0] r;",
    "always @(posedge c) r <= x;",
    *["assign x = a ? r : 0;"] * 2,
]


def test_a_line_needs_both_arms_and_a_bit_both_edges(tmp_path):
    core = tmp_path / "core.v"
    core.write_text("\n".join(VERILOG))
    counted = [
        (1, "toggle", "a:0->1", 2),
        (1, "toggle", "a:1->0", 1),
        (2, "toggle", "r[0]:0->1", 1),
        (2, "toggle", "r[0]:1->0", 0),
        (2, "toggle", "r[1]:0->1", 1),
        (2, "toggle", "r[1]:1->0", 1),
        (3, "line", "block", 9),
        (4, "branch", "cond_then", 0),
        (4, "branch", "cond_else", 9),
        (5, "branch", "cond_then", 1),
        (5, "branch", "cond_else", 8),
    ]
    (tmp_path / "coverage.dat").write_text(
        "".join(
            f"C '\1f\2{core}\1l\2{line}\1t\2{kind}\1page\2v_{kind}/core\1o\2{name}' {count}\n"
            for line, kind, name, count in counted
        )
    )
    points = read_points(tmp_path / "coverage.dat")
    assert {kind: list(found.values()) for kind, found in points.items()} == {
        "lines": [True, False, True],
        "lines with a choice": [False, True],
        "port bits": [True],
        "register bits": [False, True],
        "other named bits": [],
    }
    coverage = Coverage(points, points)
    assert coverage.line_share == 0.5
    assert "1 core.v:4 in core" in coverage.missed()
    assert "1 core.r\n" in coverage.missed()
