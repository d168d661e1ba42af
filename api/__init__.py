"""FPGA cores for associative memories, checked bit for bit against a golden model.

These are the documented functions themselves. Each is loaded when it is first used, so that the
import is quick.
"""

from importlib import import_module
from typing import TYPE_CHECKING

_HOMES = {
    "AssocoreError": "base.errors",
    "Faults": "spec.faults",
    "Format": "quant",
    "campaign": "studies.campaign.run",
    "cosim": "sim.cosim",
    "evaluate": "studies.evaluate",
    "explore": "studies.explore.run",
    "import_weights": "golden.imported",
    "load_model": "spec.model_file",
    "read_dataset": "spec.dataset",
    "read_patterns": "spec.patterns",
    "recall": "sim.recall",
    "save_model": "spec.model_file",
    "sweep": "studies.sweep.run",
    "synth": "fpga.synth",
    "train": "golden.train",
    "write_bundle": "fpga.manifest",
}

if TYPE_CHECKING:
    from assocore.base.errors import AssocoreError as AssocoreError
    from assocore.fpga.manifest import write_bundle as write_bundle
    from assocore.fpga.synth import synth as synth
    from assocore.golden.imported import import_weights as import_weights
    from assocore.golden.train import train as train
    from assocore.quant import Format as Format
    from assocore.sim.cosim import cosim as cosim
    from assocore.sim.recall import recall as recall
    from assocore.spec.dataset import read_dataset as read_dataset
    from assocore.spec.faults import Faults as Faults
    from assocore.spec.model_file import load_model as load_model
    from assocore.spec.model_file import save_model as save_model
    from assocore.spec.patterns import read_patterns as read_patterns
    from assocore.studies.campaign.run import campaign as campaign
    from assocore.studies.evaluate import evaluate as evaluate
    from assocore.studies.explore.run import explore as explore
    from assocore.studies.sweep.run import sweep as sweep
else:
    # Type checkers must not see these, or they would take any misspelt name for one of ours.
    __all__ = list(_HOMES)

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'assocore' has no attribute {name!r}")
        return getattr(import_module(f"assocore.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
