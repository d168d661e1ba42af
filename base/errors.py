"""The one error that users see."""

from collections.abc import Iterable


class AssocoreError(Exception):
    """Bad input or a missing tool. The message names the cause and, if there is one, the remedy."""


def check_range(name: str, value: float, low: float, high: float) -> None:
    """Refuse a value outside ``low`` to ``high`` inclusive, and NaN."""
    try:
        inside = low <= value <= high
    except (TypeError, ValueError):
        raise AssocoreError(f"{name} must be a number, not {value!r}") from None
    if not inside:
        raise AssocoreError(f"{name} must be from {low:,} to {high:,}, not {value:,}")


def check_choice(name: str, value: str, choices: Iterable[str]) -> None:
    """Refuse a value that is not among ``choices``."""
    choices = list(choices)
    if value not in choices:
        raise AssocoreError(f"{name} must be one of {', '.join(choices)}, not {value!r}")
