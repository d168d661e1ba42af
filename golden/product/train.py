"""From patterns to a quantised product-unit memory."""

from dataclasses import asdict, dataclass, replace
from typing import Any

from numpy.typing import ArrayLike

from assocore.base.errors import AssocoreError, check_choice, check_range
from assocore.golden.probes import wrong_bits
from assocore.golden.product.compact import CompactRule
from assocore.golden.product.goal import Attempt, Goal
from assocore.golden.product.paper import PaperRule
from assocore.golden.product.pdc import Task
from assocore.golden.product.precision import DEFAULT_EXPONENT_FORMAT, DEFAULT_FORMAT, Precision
from assocore.golden.product.search import fewest_units
from assocore.quant import Format
from assocore.quant.scale import Scale
from assocore.spec.limits import MAX_NEURONS
from assocore.spec.model import ProductModel
from assocore.spec.progress import Progress

ProductRule = CompactRule | PaperRule

_RULES: dict[str, ProductRule] = {rule.name: rule for rule in (CompactRule(), PaperRule())}
RULES = tuple(_RULES)
DEFAULT_PROBE_ERRORS = 0.05
# What a training measures. The model's record keeps it too.
FIGURES = ("pdc", "errors", "probes", "exhaustive", "iterations", "reached", "ceiling")
MAX_PAIRS = 1024
# Exponents and output weights together. Every step of either rule touches all of them.
MAX_WEIGHTS = 1 << 21


@dataclass(frozen=True, eq=False)
class Training:
    """A quantised model and its Pdc, counted on ``probes`` probes with ``errors`` wrong bits.

    ``iterations`` is how many noisy probes training had drawn, at this number of units, when it
    made the model. ``ceiling`` is the Pdc of the best possible memory for these pairs.
    """

    model: ProductModel
    pdc: float
    errors: int
    probes: int
    exhaustive: bool
    iterations: int
    reached: bool
    ceiling: float


def train_product(
    x: ArrayLike,
    y: ArrayLike | None = None,
    *,
    rule: str | ProductRule = "compact",
    hidden: int | None = None,
    fmt: Format | str = DEFAULT_FORMAT,
    exponent_format: Format | str = DEFAULT_EXPONENT_FORMAT,
    scale: Scale = "auto",
    rounding: str = "nearest-even",
    table_bits: int = 5,
    cosine_bits: int = 4,
    probe_errors: float | None = None,
    target: float = 0.99,
    seed: int = 0,
    progress: Progress | None = None,
) -> Training:
    """Learn to give each row of ``y`` (without it, of ``x``) from a noisy copy of that of ``x``.

    ``rule`` is one of ``RULES``, or a rule object with settings of its own. ``probe_errors`` is the
    share of wrong bits in a probe. Without ``hidden``, search for the fewest units whose Pdc
    reaches ``target``. A target that is missed is no error: ``reached`` is false.
    """
    if isinstance(rule, str):
        check_choice("the rule", rule, RULES)
    learner = _RULES[rule] if isinstance(rule, str) else rule
    rate = DEFAULT_PROBE_ERRORS if probe_errors is None else probe_errors
    task = Task.of(x, y, 0)
    task = replace(task, errors=wrong_bits(rate, task.n))
    formats = Format.of(fmt), Format.of(exponent_format)
    precision = Precision(*formats, scale, rounding, table_bits, cosine_bits)
    goal = Goal(task, precision, target, seed)
    most = _most_units(learner, goal, hidden)

    def fit(units: int) -> Attempt:
        return learner.fit(goal, units, goal.training_stream(), progress or (lambda *_: None))

    trial = fit(hidden) if hidden else fewest_units(fit, goal, learner.first_hidden(task), most)
    pdc = goal.report(trial)
    record: dict[str, Any] = {
        "rule": learner.name,
        "settings": asdict(learner),
        "scale": scale if scale == "auto" else float(scale),
        "rounding": rounding,
        "seed": int(seed),
        "probe_errors": float(rate),
        "target": float(target),
        "iterations": trial.iterations,
        "pdc": pdc.value,
        "errors": task.errors,
        "probes": pdc.probes,
        "exhaustive": pdc.exhaustive,
        "reached": bool(pdc.value >= target),
        "ceiling": goal.ceiling,
    }
    model = replace(trial.model, x=task.x, y=task.y, training=record)
    return Training(model, **{name: record[name] for name in FIGURES})


def _most_units(rule: ProductRule, goal: Goal, hidden: int | None) -> int:
    """The most units that can be trained, having refused a task or a ``hidden`` that cannot."""
    task = goal.task
    if task.pairs > MAX_PAIRS:
        raise AssocoreError(
            f"a product-unit memory learns at most {MAX_PAIRS:,} pairs, not {task.pairs:,}; "
            "split them among several memories"
        )
    if hidden is not None:
        check_range("the number of hidden units", hidden, 1, MAX_NEURONS)
    limits = [
        (
            rule.max_hidden(task),
            f"that is all that the {rule.name} rule can make of {task.n} input bits; "
            "use fewer or another rule",
        ),
        (
            MAX_WEIGHTS // (task.n + task.p),
            f"training handles {MAX_WEIGHTS:,} exponents and weights, and a unit has "
            f"{task.n + task.p:,}; use fewer units or shorter patterns",
        ),
        (
            goal.precision.max_hidden,
            "the output sums could exceed 64 bits; use fewer units, a format with fewer "
            "exponent bits or fewer cosine bits",
        ),
    ]
    most, reason = min(limits, key=lambda limit: limit[0])
    if (hidden or 1) > most:
        raise AssocoreError(f"there can be at most {most:,} hidden units here: {reason}")
    return most
