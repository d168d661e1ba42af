"""The report in headless Chromium, offline, with hostile file names and labels."""

import csv
import json
import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

from assocore.golden.probes import random_states
from assocore.studies.explore.need import Need, Space
from assocore.studies.explore.run import explore
from assocore.studies.explore.workload import Workload

NAME = '=1+1</title><img src=x onerror="document.title=1">' + "long" * 40 + ".csv"
SPACE = Space(["binary", "e1m1", "e2m0", "e1m0s2"], "none")
LABELS = [
    "<script>document.title=2</script>",
    "</dd><h1>big",
    "&amp; {{ 7 * 7 }}",
    "$x^2$ \u65e5\u672c",
]


@pytest.fixture(scope="module")
def browser():
    names = ("chromium", "chromium-browser", "google-chrome")
    program = next(filter(None, map(shutil.which, names)), None)
    if program is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("no Chromium; run `make browser`")
    with sync_playwright() as playwright:
        flags = ["--disable-gpu", "--disable-quic"]
        yield playwright.chromium.launch(executable_path=program, args=flags)


@pytest.fixture(scope="module", params=[Need(0.9, 0.1), Need(0.99, 0.4)], ids=["met", "unmet"])
def found(request, tmp_path_factory):
    workload = Workload.of_patterns(random_states(4, 48, 0), labels=LABELS, rule="hebb", name=NAME)
    folder = tmp_path_factory.mktemp("report") / "it's <b> here"
    return explore(workload, folder, request.param, SPACE, simulate=False, jobs=1)


@pytest.mark.slow
@pytest.mark.parametrize("width", [1280, 360])
def test_the_page_stands_alone_and_shows_the_findings(browser, found, width, tmp_path):
    alone = shutil.copyfile(found.files[-1], tmp_path / "report.html")
    page = browser.new_context(offline=True, viewport={"width": width, "height": 720}).new_page()
    events = []
    page.on("request", lambda request: events.append(request.url))
    page.on("console", lambda message: events.append(message.text))
    page.goto(alone.as_uri())
    assert [event for event in events if not event.startswith("data:")] == [alone.as_uri()]
    order = page.eval_on_selector_all("section", "all => all.map(each => each.id)")
    assert order[:5] == ["answer", "exponents", "formats", "front", "faults"]
    assert page.eval_on_selector_all("img", "all => all.map(i => i.naturalWidth > 0)") == [True] * 5
    assert page.evaluate("document.documentElement.scrollWidth") <= width

    answer, focus = page.inner_text("#answer"), found.focus
    assert found.met == (found.probe_errors == 0.1)
    assert answer.startswith("Recommended" if found.met else "No design meets the requirement")
    assert str(focus.design) in page.inner_text("h1")
    assert f"~{focus.hardware.luts:,}\nestimated" in answer
    assert "Nearest-neighbour matching" in answer
    command = f"assocore verilog recommended.npz -o rtl --lanes {focus.hardware.lanes}"
    assert page.locator("#next").all_inner_texts() == [command] * found.met
    assert page.inner_text("#exponents .lead") == found.families[0]
    assert page.locator("#advice li").all_inner_texts() == found.advice
    assert page.inner_text(".heat .focus").startswith(f"{focus.score.success:.3f}")
    assert page.locator(".heat td[title]").count() == 4
    assert page.locator("#candidates tbody tr").count() == len(found.candidates)

    assert page.title() == f"{NAME}: assocore explore"
    assert page.inner_text("#source") == NAME
    assert page.locator("#labels bdi").all_inner_texts() == LABELS
    assert page.locator("script, b").count() == 0


def test_the_tables_agree_and_a_name_is_no_formula(found):
    _, table, data, _ = found.files
    rows = list(csv.DictReader(table.read_text().splitlines()))
    candidates = json.loads(data.read_text())["candidates"]
    assert {row["workload"] for row in rows} == {f"'{NAME}"}
    assert {row["area_source"] for row in rows} == {"estimate"}
    successes = [each["success"] for each in candidates]
    assert [float(row["success"]) for row in rows] == pytest.approx(successes, abs=1e-6)


@pytest.mark.slow
def test_two_runs_give_the_same_page_in_any_folder(found, tmp_path):
    again = explore(found.workload, tmp_path, found.need, SPACE, simulate=False, jobs=1)
    assert again.files[-1].read_bytes() == found.files[-1].read_bytes()
