"""A core as RTLIL, with a module for each different component and its signature as the ports.

Left to itself, Amaranth writes a module for every instance, and gives it a port for each run of
wires that happens to cross its border. So each component is converted alone here, and its parent
sees an ``Instance``.
"""

import re
from itertools import count
from typing import Any

from amaranth import ClockSignal, Fragment, Instance, ResetSignal, Value
from amaranth.back import rtlil  # type: ignore[attr-defined]
from amaranth.hdl._ir import PortDirection
from amaranth.lib import wiring

from assocore.fpga.names import bank_image
from assocore.hdl.bank import Bank, BankRam

_MODULE = re.compile(r"(?ms)^module \\(\S+)\n(.*?)^end\n")
_PLAIN = str.maketrans({".": "__", "$": "__", "[": "__", "]": None})
_DOMAIN = {"clk": ClockSignal, "rst": ResetSignal}
_DIRECTIONS = {"i": PortDirection.Input, "o": PortDirection.Output}


class CoreModules:
    """Those of ``core``, which becomes ``TOP__core``. The RAM, ``TOP__ram``, is only instantiated.

    ``sources`` has the class that each component's module came from. With ``preload``, a bank gets
    the parameter IMAGE, and its RAM the word "IMAGE", since RTLIL cannot pass a parameter on.
    """

    def __init__(self, core: Any, top: str, preload: bool = False) -> None:
        self.sources: dict[str, type] = {}
        self._top, self._preload = top, preload
        self._by_text: dict[str, str] = {}
        self._by_settings: dict[tuple[type, str], tuple[str, list[str]]] = {}
        self._owners: dict[int, tuple[Any, str]] = {}
        self._module(Fragment.get(core, None), "")  # type: ignore[no-untyped-call]

    @property
    def rtlil(self) -> str:
        return "".join(f"module \\{name}\n{body}end\n" for body, name in self._by_text.items())

    def _module(self, fragment: Any, path: str) -> tuple[str, list[str]]:
        """The name of a component's module, and which of the clock and the reset it takes."""
        component = fragment.origins[0]
        settings = {name: value for name, value in vars(component).items() if "MustUse" not in name}
        key = type(component), repr(settings)
        if key not in self._by_settings:
            names = (f"{self._top}__{path or 'core'}{f'_{n}' if n > 1 else ''}" for n in count(1))
            name = next(name for name in names if name not in self.sources)
            self.sources[name] = type(component)
            for at, (child, label, place) in enumerate(fragment.subfragments):
                if _is_component(child):
                    label = label or f"part{at}"
                    instance = self._instance(child, label, component, path)
                    fragment.subfragments[at] = instance, label, place
            self._by_settings[key] = self._define(self._convert(fragment, name))
        return self._by_settings[key]

    def _instance(self, fragment: Any, label: str, parent: Any, path: str) -> Instance:
        component, stem = fragment.origins[0], label.rstrip("0123456789")
        parameters: dict[str, Any] = {}
        if isinstance(component, BankRam):
            module, domain = f"{self._top}__ram", ["clk"]
            parameters = component.parameters | ({"IMAGE": "IMAGE"} if self._preload else {})
        else:
            module, domain = self._module(fragment, f"{path}_{stem}".lstrip("_"))
        if isinstance(component, Bank) and self._preload:
            parameters["IMAGE"] = bank_image(
                self._top, parent.layout.store, int(label[len(stem) :])
            )
        ports = _ports(component)
        for _, port, signal in ports:
            signal.name = f"{label}__{port}"
        clocking = [("i", port, _DOMAIN[port]()) for port in domain]
        return Instance(module, *(("p", *each) for each in parameters.items()), *clocking, *ports)

    def _convert(self, fragment: Any, name: str) -> str:
        ports = {
            port: (signal, _DIRECTIONS[way]) for way, port, signal in _ports(fragment.origins[0])
        }
        text, signals = rtlil.convert_fragment(fragment, ports, name, emit_src=False)
        # Each side of a border that a signal crossed in secret would get a copy of its own.
        declared = {id(signal) for signal, _ in ports.values()}
        for signal in (signal for signal in signals if id(signal) not in declared):
            _, owner = self._owners.setdefault(id(signal), (signal, name))
            if owner != name:
                raise TypeError(f"{owner} and {name} share {signal.name}, which is not a port")
        return str(text)

    def _define(self, text: str) -> tuple[str, list[str]]:
        """Keep a component's module and its plain submodules, unless their like is there."""
        # Other names would become escaped identifiers, which trip up many tools.
        text = re.sub(r"(?m)^(module|  cell) \\\S+", lambda name: name[0].replace(".", "_"), text)
        text = re.sub(r'\\\w*[.$[][^\s"]*', lambda name: name[0].translate(_PLAIN), text)
        # Yosys casts the operands of a signed operation, but not those of an unsigned one, which
        # Verilog would then take as signed if their wires were.
        text = re.sub(r"(?m)^(  wire .*) signed ", r"\1 ", text)
        kept: dict[str, str] = {}
        for name, body in reversed(_MODULE.findall(text)):
            for old, new in kept.items():
                body = body.replace(f"  cell \\{old} ", f"  cell \\{new} ")
            if body.count("\\rst\n") + body.count("\\rst ") == 1 and name in self.sources:
                body = re.sub(r"(?m)^  wire .* \\rst\n", "", body)
            kept[name] = self._by_text.setdefault(body, name)
        return kept[name], [port for port in _DOMAIN if re.search(rf"input \d+ +\\{port}\n", body)]


def _is_component(fragment: Any) -> bool:
    """Amaranth's memories are components too, but their fragments are of another type."""
    origin, *_ = fragment.origins or [None]
    return type(fragment) is Fragment and isinstance(origin, wiring.Component)


def _ports(component: Any) -> list[tuple[Any, str, Any]]:
    """As ``Instance`` takes them. Verilog has no empty vectors."""
    return [
        ("i" if member.flow == wiring.In else "o", "__".join(map(str, path)), Value.cast(value))
        for path, member, value in component.signature.flatten(component)
        if len(Value.cast(value))
    ]
