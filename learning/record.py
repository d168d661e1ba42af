"""The settings of training, as a model's record gives them back."""

import operator
from dataclasses import replace
from typing import Any

from assocore.base.errors import AssocoreError
from assocore.spec.faults import Faults, Site, Store
from assocore.spec.model import Model

# The arguments of ``train`` that a model records, and their types.
_SETTINGS: dict[str, Any] = {
    "rule": str,
    "scale": int | float,
    "rounding": str,
    "seed": int,
    "probe_errors": int | float,
    "thresholds": bool | None,
    "min_score": int | str,
    "slots": int,
    "keys": int,
    "jitter": int,
}


def recorded_settings(model: Model) -> dict[str, Any]:
    """The arguments with which ``train`` learns as it did for this model."""
    settings = {name: model.training[name] for name in _SETTINGS if name in model.training}
    for name, value in settings.items():
        if not isinstance(value, _SETTINGS[name]) and (name, value) != ("scale", "auto"):
            raise _damaged(name)
    own = {"kind": model.kind, "fmt": model.format, "protection": model.protection}
    return settings | own | {"faults": recorded_faults(model)}


def recorded_faults(model: Model) -> Faults:
    """The faults under which a model was trained."""
    try:
        sites = [
            Site(kind, Store(store), *map(operator.index, place))
            for kind, store, *place in model.training.get("sites", ())
        ]
        rates = Faults.parse(map(str, model.training.get("faults", ())))
    except (TypeError, ValueError) as error:
        raise _damaged("faults") from error
    return replace(rates, sites=tuple(sites))


def _damaged(name: str) -> AssocoreError:
    return AssocoreError(
        f"the model's record of its {name} is damaged; train a new one on all of the patterns"
    )
