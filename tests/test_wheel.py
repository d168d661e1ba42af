"""The installed package, away from the checkout: the README's examples, and a user's own core."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import venv

import pytest
from bundles import (
    MODELS,
    run,
    send_ties_to_plus_one,
    with_output_register,
    with_ties_sent_to_minus_one,
)
from manual import blocks, check_session
from support import EXAMPLES, ROOT

from assocore.spec.model_file import save_model

pytestmark = pytest.mark.slow

README = ROOT / "README.md"


def copy_checkout(source):
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    for name in map(os.fsdecode, subprocess.check_output(listing, cwd=ROOT).split(b"\0")):
        if (ROOT / name).is_file():
            (source / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(ROOT / name, source / name)


def install(requirement, folder):
    """The scripts of an environment that has it, and borrows its dependencies from ours."""
    venv.create(folder / "env", symlinks=True)
    python = folder / "env/bin/python"
    pip = [sys.executable, "-m", "pip", "--python", python]
    run(*pip, "install", "--no-deps", requirement, cwd=folder)
    shutil.rmtree(folder / "source")
    # Python reads no .pth files in a folder that a .pth file names, so ours cannot bring the
    # editable install along.
    (packages,) = folder.glob("env/lib/python*/site-packages")
    ours = [path for path in sys.path if path.endswith("-packages")]
    (packages / "borrowed.pth").write_text("\n".join(ours))
    where = "import assocore.sim.bench as a, assocore.hdl.core as b; print(a.__file__, b.__file__)"
    assert run(python, "-c", where, cwd=folder, PYTHONPATH="").count(str(packages)) == 2
    return folder / "env/bin"


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    copy_checkout(folder / "source")
    run(sys.executable, "-m", "build", "--wheel", "--outdir", "dist", "source", cwd=folder)
    (wheel,) = (folder / "dist").iterdir()
    return install(wheel, folder)


@pytest.fixture(scope="module")
def installed_from_git(tmp_path_factory):
    folder = tmp_path_factory.mktemp("git")
    copy_checkout(source := folder / "source")
    author = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    for step in (["init"], ["add", "."], [*author, "commit", "--no-gpg-sign", "-m", "Copy"]):
        run("git", *step, cwd=source)
    return install(f"git+{source.as_uri()}", folder)


def test_the_wheel_has_every_file_of_the_packages_and_the_licence(installed):
    (packages,) = installed.parent.glob("lib/python*/site-packages")
    folders = [path.parent.name for path in ROOT.glob("*/py.typed")]
    names = subprocess.check_output(["git", "ls-files", *folders], cwd=ROOT, text=True).splitlines()
    assert "fpga/cost.json" in names
    homes = [packages / "assocore" / name.removeprefix("api/") for name in names]
    assert [home for home in homes if not home.exists()] == []
    assert list(packages.glob("assocore-*.dist-info/licenses/LICENSE"))


@pytest.mark.parametrize("origin", ["installed", "installed_from_git"])
def test_the_readme_shows_what_its_commands_print(origin, request, tmp_path):
    script = request.getfixturevalue(origin) / "assocore"
    shutil.copytree(EXAMPLES, tmp_path / "examples")

    def assocore(*arguments, status=0):
        away = os.environ | {"PYTHONPATH": ""}
        done = subprocess.run(
            [script, *arguments], cwd=tmp_path, env=away, text=True, capture_output=True
        )
        assert done.returncode == status, done.stderr
        return done

    installing, *commands = blocks(README, "sh")[0].splitlines()
    assert installing == "pip install ."
    for command in commands:
        assocore(*shlex.split(command, comments=True)[1:])
    assert (tmp_path / "rtl/assocore_core.v").exists()
    assert check_session(README, assocore) >= 3


def test_the_readmes_python_runs_and_type_checks_from_the_import_alone(installed, tmp_path):
    (program,) = blocks(README, "python")
    assert re.findall(r"(?m)^(?:from|import) assocore.*", program) == ["import assocore"]
    (tmp_path / "flow.py").write_text(program)
    run(installed / "python", "flow.py", cwd=tmp_path, PYTHONPATH="")
    assert (tmp_path / "reader/assocore_core.v").exists()
    (tmp_path / "wrong.py").write_text("import assocore\nassocore.trian\nassocore.load_model(3)\n")
    mypy = [sys.executable, "-m", "mypy", "--strict", "--python-executable", installed / "python"]
    mypy += ["--disable-error-code", "import-untyped"]  # scikit-learn has no annotations
    output = run(*mypy, "flow.py", "wrong.py", cwd=tmp_path, fails=True, PYTHONPATH="")
    assert re.findall(r"(?m)^(\w+.py:\d+): error", output) == ["wrong.py:2", "wrong.py:3"]


@pytest.mark.parametrize("kind", MODELS)
@pytest.mark.parametrize(("on", "trace"), [("verilator", False), ("icarus", True)])
def test_an_output_register_passes_and_another_tie_rule_fails(installed, kind, on, trace, tmp_path):
    def assocore(*arguments, fails=False):
        return run(installed / "assocore", *arguments, cwd=tmp_path, fails=fails, PYTHONPATH="")

    save_model(MODELS[kind](), tmp_path / "model.npz")
    assocore("verilog", "model.npz", "-o", ".", "--top=mem", "--lanes=4", *["--with-trace"] * trace)
    with_output_register(tmp_path, "mem")
    cosim = ["cosim", "model.npz", "--rtl", "mine.v", "mem.v", "--top", "mine", "--on", on]
    assert re.search(r"PASS: .* 0 mismatches", assocore(*cosim))
    if kind == "bam":
        send_ties_to_plus_one(tmp_path / "mem.v")
        states = "1 in hardware, -1"
    else:
        assocore("verilog", "model.npz", "-o", ".", "--top=mem", "--lanes=4", "--with-trace")
        with_ties_sent_to_minus_one(tmp_path, "mem", trace)
        states = "-1 in hardware, 1"
    named = rf"neuron [xy]\[\d+\]: the (final )?state is {states} in the golden model"
    assert re.search(named, assocore(*cosim, fails=True))
