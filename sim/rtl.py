"""A user's Verilog project as it is described: files, file lists, include folders and macros.

A list may hold files, comments, $VARIABLES, +incdir+, +define+, -I, -D, -f, -F, -v and -y. A path
in it starts at the working folder or at the list, and is refused if it could mean two files.
"""

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from assocore.base.errors import AssocoreError
from assocore.readers.source import read_text

_LISTS, _VHDL = (".f", ".flist", ".vc"), (".vhd", ".vhdl")
_WORD = re.compile(r'//[^\n]*|#[^\n]*|/\*.*?\*/|((?:"[^"\n]*"|\S)+)', re.DOTALL)
# Options that change nothing in a design: the language, warnings, time units and waveforms.
_HARMLESS = re.compile(
    r"-sv|-sverilog|\+v2k|-g20\d\d|-W.*|[-+]+timescale[=+].*|--(assert|timing|trace)"
)


@dataclass(frozen=True)
class Rtl:
    """A user's Verilog files or file lists, and their top module.

    A ``preloaded`` core is not written to. ``defines`` are texts such as ``WIDTH=32``. ``ties``
    gives each extra input a number, as an integer or in Verilog, or ``aclk`` or ``aresetn``.
    """

    files: tuple[Path, ...]
    top: str
    preloaded: bool = False
    include_folders: tuple[Path, ...] = ()
    defines: tuple[str, ...] = ()
    ties: Mapping[str, int | str] = field(default_factory=dict)

    def options(self) -> list[str]:
        """As ``assocore cosim`` takes it."""
        words = ["--rtl", *map(str, self.files), "--top", self.top]
        words += [word for folder in self.include_folders for word in ("-I", str(folder))]
        words += [word for define in self.defines for word in ("-D", define)]
        return words + [
            word for tie in self.ties.items() for word in ("--tie", "{}={}".format(*tie))
        ]


@dataclass
class Project:
    """An ``Rtl`` with its file lists spelt out. ``libraries`` hold a file for each module."""

    files: list[Path] = field(default_factory=list)
    lists: list[Path] = field(default_factory=list)
    include_folders: list[Path] = field(default_factory=list)
    libraries: list[Path] = field(default_factory=list)
    macros: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, rtl: Rtl) -> "Project":
        """The options of ``rtl`` prevail over those of its lists."""
        project = cls()
        for folder in rtl.include_folders:
            project._include(Path(folder))
        for path in rtl.files:
            project._add(Path(path))
        for define in rtl.defines:
            project._define(define)
        return project

    @property
    def folders(self) -> list[Path]:
        """Where includes and data files are looked for."""
        beside = [path.parent for path in (*self.files, *self.lists)]
        return list(dict.fromkeys([*self.include_folders, *beside, Path.cwd()]))

    def _add(self, path: Path) -> None:
        suffix = path.suffix.lower()
        if suffix in _VHDL:
            raise AssocoreError(
                f"{path} is VHDL, which neither Verilator nor Icarus can simulate; "
                "convert it to Verilog first, for example with `ghdl synth --out=verilog`"
            )
        if suffix in _LISTS:
            self._read_list(path)
        elif not any(os.path.realpath(path) == os.path.realpath(known) for known in self.files):
            self.files.append(path.absolute())

    def _include(self, folder: Path) -> None:
        if not folder.is_dir():
            raise AssocoreError(f"the include folder {folder} does not exist")
        self.include_folders.append(folder.absolute())

    def _define(self, text: str) -> None:
        if not (match := re.fullmatch(r"([A-Za-z_]\w*)(?:=([^\r\n]*(?<!\\)))?", text, re.ASCII)):
            raise AssocoreError(f"{text!r} does not define a macro; write NAME or NAME=VALUE")
        self.macros[match[1]] = "1" if match[2] is None else match[2]

    def _read_list(self, path: Path) -> None:
        if path.resolve() in map(Path.resolve, self.lists):
            return
        self.lists.append(path.absolute())
        for option, value in _options(path):
            if option == "-D":
                self._define(value.replace('\\"', '"'))
            elif option == "-I":
                self._include(_listed(value, path))
            elif option == "-y":
                self.libraries.append(_listed(value, path))
            elif option in ("-f", "-F"):
                self._read_list(_listed(value, path))
            else:
                self._add(_listed(value, path))


def _options(path: Path) -> Iterator[tuple[str, str]]:
    """The entries of a file list, each as an option and its value. A plain file has no option."""
    words = filter(None, _WORD.findall(read_text(path).text))
    for word in words:
        if word.startswith(("+incdir+", "+define+")):
            option = "-I" if word.startswith("+incdir+") else "-D"
            yield from ((option, value) for value in re.findall(r'(?:"[^"]*"|[^+])+', word[8:]))
        elif word in ("-I", "-D", "-f", "-F", "-v", "-y"):
            if (value := next(words, None)) is None:
                raise AssocoreError(f"{path}: {word} lacks its value")
            yield word, value
        elif word.startswith(("-I", "-D")):
            yield word[:2], word[2:]
        elif not word.startswith(("-", "+")):
            yield "", word
        elif not (word.startswith("+libext+") or _HARMLESS.fullmatch(word)):
            raise AssocoreError(
                f"{path}: cosim does not know the option {word}; it reads files, +incdir+, "
                "+define+, -I, -D, -f, -F, -v and -y"
            )


def _listed(text: str, file_list: Path) -> Path:
    """Tools differ in whether a listed path starts at the working folder or at the list."""
    name = os.path.expandvars(re.sub(r"\$\((\w+)\)", r"${\1}", text))
    name = name.replace('"', "").replace("\\", "/")
    places = {
        place.resolve(): place for place in (Path(name), file_list.parent / name) if place.exists()
    }
    if len(places) > 1:
        raise AssocoreError(
            f"{file_list}: {name} could be {' or '.join(map(str, places))}; "
            "run cosim in the list's folder, or list the whole path"
        )
    if not places:
        raise AssocoreError(
            f"{file_list}: there is no {name}, beside the list or in the working folder"
        )
    return next(iter(places.values()))
