"""``assocore recall``."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from assocore.cli import options
from assocore.cli.output import finish, print_json
from assocore.cli.states import print_states
from assocore.spec.limits import DEFAULT_HALF_STEPS

if TYPE_CHECKING:
    from assocore.spec.model import Model


def recall(
    model_file: options.ModelFile,
    probes_file: Annotated[Path, Argument(metavar="PROBES", help="A pattern file.")],
    on: Annotated[str, Option(metavar="golden|verilator|icarus|amaranth|serial:PORT")] = "golden",
    start: options.Start = "x",
    trace: Annotated[bool, Option("--trace", help="Show every half-step.")] = False,
    max_half_steps: options.MaxHalfSteps = DEFAULT_HALF_STEPS,
    probe_errors: options.ProbeErrors = None,
    fault: options.Fault = None,
    lanes: options.Lanes = None,
    seed: options.Seed = 0,
    json: options.Json = False,
) -> None:
    """Recall probes on the golden model, a simulator or a board."""
    from assocore.golden.probes import with_errors
    from assocore.golden.recall import energies, stored_pair
    from assocore.sim.recall import recall
    from assocore.spec.faults import Faults
    from assocore.spec.model_file import load_model
    from assocore.spec.patterns import read_patterns
    from assocore.spec.states import state_string

    model, faults = load_model(model_file), Faults.parse(fault or [], seed)
    probes = with_errors(read_patterns(probes_file, model.size(start)), probe_errors or 0, seed)
    recalls = recall(
        model,
        probes,
        on=on,
        start=start,
        max_half_steps=max_half_steps,
        faults=faults,
        trace=trace,
        lanes=lanes,
    )
    if json:
        print_json({"results": [recalls.result(probe) for probe in range(len(recalls))]})
        finish()
    pairs = stored_pair(model, recalls)
    energy = energies(model, probes, recalls, faults)
    for number, probe in enumerate(probes):
        result = recalls.result(number)
        print(f"probe {number}: {_summary(model, result, pairs[number])}")
        steps = result.get("trace", [])
        states = [(f"{at}: {step['layer']}", step["state"]) for at, step in enumerate(steps, 1)]
        layers = "xy" if model.kind == "bam" else "y"
        states = states or [(layer, result[layer]) for layer in layers]
        print_states([("probe", state_string(probe)), *states])
        for at, step in enumerate(steps, 1):
            numbers = {
                name: step[name] for name in ("phases", "activations", "sums") if name in step
            }
            numbers |= {"energy": [energy[number][at - 1]]} if energy else {}
            for name, values in numbers.items():
                print(f"  half-step {at} {name}:", *values)
    finish()


def _summary(model: "Model", result: dict[str, Any], pair: int | None) -> str:
    parts = []
    if model.x is not None:
        parts.append("no stored pair" if pair is None else f"stored pair {pair}")
    if model.kind == "bam":
        ending = "converged after" if result["converged"] else "not converged after"
        parts.append(f"{ending} {result['half_steps']} half-steps")
    if "cycles" in result:
        parts.append(f"{result['cycles']:,} cycles")
    return ", ".join(parts) or "recalled"
