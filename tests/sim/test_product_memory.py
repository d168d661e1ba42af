import numpy as np
import pytest

from assocore.golden.probes import random_states
from assocore.golden.product.pdc import Task
from assocore.golden.product.train import train_product
from assocore.sim.cosim import cosim


@pytest.mark.slow
@pytest.mark.parametrize(("rule", "hidden"), [("paper", 303), ("compact", 16)])
def test_every_probe_with_two_wrong_bits_agrees(rule, hidden):
    task = Task.of(random_states(16, 30), None, 2)
    model = train_product(task.x, rule=rule, hidden=hidden, probe_errors=2 / 30).model
    probes = np.vstack([block for block, _ in task.blocks(0, np.random.default_rng(0))])
    assert len(np.unique(probes, axis=0)) == 6960
    for on, chosen in (("verilator", probes), ("icarus", probes[::701])):
        report = cosim(model, chosen, on=on, failures=None)
        assert report.passed, report.failure()
        # A phase and an activation a unit; a sum, a state and a final state a neuron; three counts.
        assert report.total.values_compared == len(chosen) * (2 * hidden + 3 * 30 + 3)
