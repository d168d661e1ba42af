"""The conformance test as one script, for the bundle's plain testbench."""

import io

from assocore.fpga.conformance.checks import EFFORT, THE_MODEL, checks_for
from assocore.fpga.conformance.host import Host
from assocore.fpga.conformance.script import RANDOM, Operation, Script
from assocore.fpga.driver import Driver, complete
from assocore.spec.core import CoreConfig
from assocore.spec.limits import DEFAULT_HALF_STEPS
from assocore.spec.model import Model

_PROBES = 4
# Other weights make a script of several times the size of the images, so large stores go without.
_MOST_REWRITTEN_WORDS = 1 << 14


def golden_vectors(model: Model, config: CoreConfig, preloaded: bool, seed: int) -> str:
    return complete(_vectors(model, config, preloaded, seed))


def rewrites_stores(config: CoreConfig) -> bool:
    return config.model_words <= _MOST_REWRITTEN_WORDS


async def _vectors(model: Model, config: CoreConfig, preloaded: bool, seed: int) -> str:
    script = Script(text := io.BytesIO())
    host = _ImageHost(script, Driver(script, model, config), EFFORT["icarus"], preloaded, True)
    checks = checks_for(config, rewrites_stores(config))
    if preloaded:
        # A design without a CPU relies on the streams alone, straight after power-up.
        script.pace(RANDOM)
        host.send(host.frames(host.request(2, "x", DEFAULT_HALF_STEPS)))
        script.drain()
        host.reset()
    for check in checks:
        script.drain()
        script.add(Operation.BEGIN, address=checks_for(config).index(check))
        check.begin(host, seed)
        if check.name == THE_MODEL:
            await host.recall(host.request(_PROBES, "x", DEFAULT_HALF_STEPS))
        elif check.steps:
            await check.steps(host)
    script.finish()
    return text.getvalue().decode()


class _ImageHost(Host):
    """It loads the user's model from the bundle's images, which are thereby tested too."""

    async def load(self, model: Model) -> None:
        if self.loaded:
            await super().load(model)
            return
        for store in self.config.stores:
            self.seek(store, 0)
            self.script.add(Operation.IMAGE, store)
        self.loaded = self.has_model = True
