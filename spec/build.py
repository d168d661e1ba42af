"""The options with which a model's core is built, as every command and function takes them."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from typing import Any, Self

from assocore.base.errors import AssocoreError
from assocore.spec.config import core_config
from assocore.spec.core import CoreConfig
from assocore.spec.faults import FAULT_KINDS, fault_kinds_named
from assocore.spec.limits import DEFAULT_FAULT_SLOTS, DEFAULT_STREAM_WIDTH
from assocore.spec.model import Model

_SWITCHES = {"trace": "--with-trace", "mask": "--with-mask", "mailbox": "--mailbox"}


@dataclass(frozen=True, kw_only=True)
class Build:
    """``lanes`` of None suit the memory's size, and ``fault_slots`` of None build no fault logic.

    ``fault_kinds`` builds fault logic for those kinds alone. With ``mask``, probes can have unknown
    bits. The streams are ``stream_width`` bits wide. ``mailbox`` adds recalls through registers.
    """

    lanes: int | None = None
    fault_slots: int | None = None
    fault_kinds: Iterable[str] | None = None
    trace: bool = False
    mask: bool = False
    stream_width: int = DEFAULT_STREAM_WIDTH
    mailbox: bool = False

    def __post_init__(self) -> None:
        if not all(isinstance(getattr(self, name), bool) for name in _SWITCHES):
            raise AssocoreError(f"each of {', '.join(_SWITCHES)} is True or False")
        if self.fault_kinds is not None:
            kinds = fault_kinds_named(self.fault_kinds)
            some = len(kinds) < len(FAULT_KINDS)
            object.__setattr__(self, "fault_kinds", kinds if some else None)
            if self.fault_slots is None:
                object.__setattr__(self, "fault_slots", DEFAULT_FAULT_SLOTS)

    @classmethod
    def of(cls, config: CoreConfig, **changes: Any) -> Self:
        """The options that give that core, but for ``changes``."""
        options = {each.name: getattr(config, each.name) for each in fields(Build)}
        if not config.faults:
            options |= {"fault_slots": None, "fault_kinds": None}
        return cls(**options | changes)

    def config(self, model: Model) -> CoreConfig:
        return core_config(model, **{each.name: getattr(self, each.name) for each in fields(Build)})

    def command_line(self) -> list[str]:
        """Those that are not the defaults, as a command takes them."""
        words = []
        for each in fields(Build):
            if (value := getattr(self, each.name)) == each.default:
                continue
            if each.name in _SWITCHES:
                words.append(_SWITCHES[each.name])
            else:
                text = ",".join(value) if isinstance(value, tuple) else str(value)
                words += [f"--{each.name.replace('_', '-')}", text]
        return words
