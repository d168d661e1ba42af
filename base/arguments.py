"""Arguments as callers give them: settings as objects or as keywords, and lists of one."""

from collections.abc import Callable, Iterable
from dataclasses import fields, replace
from difflib import get_close_matches
from inspect import signature
from typing import Any, TypeVar, cast

from assocore.base.errors import AssocoreError

Settings = TypeVar("Settings")


def check_keywords(
    function: Callable[..., Any], given: Iterable[str], *passed_to: type, more: Iterable[str] = ()
) -> None:
    """Refuse a keyword that is no field of a class and not among ``more``, with the likeliest."""
    own = signature(function).parameters.values()
    known = [each.name for each in own if each.kind != each.VAR_KEYWORD]
    known += [*more, *(each.name for kind in passed_to for each in fields(kind))]
    for name in given:
        if name not in known:
            hint = "".join(f"; did you mean {it}?" for it in get_close_matches(name, known, 1))
            raise AssocoreError(f"{function.__name__} has no argument {name!r}{hint}")


def configured(kind: type[Settings], given: Settings | None, keywords: dict[str, Any]) -> Settings:
    """The ``given`` dataclass, or a new one, with those of the keywords that are its fields."""
    own = {it.name: keywords[it.name] for it in fields(cast(Any, kind)) if it.name in keywords}
    if given is None:
        return kind(**own)
    if not isinstance(given, kind):
        raise AssocoreError(f"expected a {kind.__name__}, or its settings by name, not {given!r}")
    return cast(Settings, replace(cast(Any, given), **own))


def listed(values: Any) -> tuple[Any, ...]:
    """The items of a list, or one value as a list of one."""
    return (values,) if isinstance(values, str) or not isinstance(values, Iterable) else (*values,)
