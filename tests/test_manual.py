"""The guides run as they are shown, and whatever the manual names exists."""

import re
import shutil
import subprocess

import pytest
import typer
from in_process import assocore
from manual import blocks, check_session
from support import EXAMPLES, ROOT

from assocore.cli.main import application

DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(DOCS.glob("*.md"))]


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    shutil.copytree(EXAMPLES, tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_the_guide_generates_a_core_for_which_its_firmware_compiles(checkout):
    page = DOCS / "generate-a-core.md"
    assert check_session(page, assocore) >= 4
    for program in blocks(page, "c"):
        (checkout / "main.c").write_text(program)
        subprocess.run(["cc", "-std=c99", "-Wall", "-Werror", "-Irtl", "-c", "main.c"], check=True)
    assert (checkout / "main.o").exists()


@pytest.mark.slow
@pytest.mark.usefixtures("checkout")
@pytest.mark.parametrize("name", ["check-in-ci", "choose-a-format"])
def test_a_longer_guide_shows_what_its_commands_print(name):
    assert check_session(DOCS / f"{name}.md", assocore) >= 3


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


def test_every_page_that_the_source_names_exists():
    search = ["git", "grep", "-ohE", r"docs/[a-z-]+\.md", "--", ":!tests/data"]
    names = set(subprocess.check_output(search, cwd=ROOT, text=True).split())
    assert {name for name in names if not (ROOT / name).exists()} == set()


def test_every_option_has_help_that_ends_as_a_sentence():
    commands = typer.main.get_command(application()).commands.values()
    shown = [option for command in commands for option in command.params if not option.hidden]
    assert [option.name for option in shown if not (option.help or "").endswith(".")] == []


def test_every_option_in_the_manual_exists():
    commands = typer.main.get_command(application()).commands.values()
    known = {name for one in commands for p in one.params for name in (*p.opts, *p.secondary_opts)}
    text = "".join(page.read_text() for page in PAGES)
    prose = re.sub(r"(?s)```.*?```", "", text)
    ours = re.findall(r"`[^`]+`", prose) + re.findall(r"(?m)^assocore .*", text)
    assert set(re.findall(r"(?<![\w-])--[a-z][\w-]*", " ".join(ours))) - known == {"--help"}
