"""Every command and its function, on a small memory, a usual one, and ten times its weights.

    OPENBLAS_NUM_THREADS=1 python bench/growth.py [functions] [commands] [latency] [limits]

The other scripts set the heavy jobs beside their peers. Here a function's baseline is the plain
NumPy that a user would write instead, where that takes a line or two.
"""

import time
import tracemalloc
from functools import partial
from itertools import count

import numpy as np
from arithmetic import plain_nearest, plain_recall
from running import EXAMPLES, command, header, row, run_parts

from assocore import evaluate, read_dataset
from assocore.fpga.manifest import write_bundle
from assocore.golden.imported import import_weights
from assocore.golden.probes import default_probes, random_states
from assocore.golden.theory import predict
from assocore.golden.train import train
from assocore.quant import Format, quantise
from assocore.sim.cosim import cosim
from assocore.sim.recall import recall
from assocore.spec.faults import Faults
from assocore.spec.limits import MAX_NEURONS, MAX_PATTERNS
from assocore.spec.model_file import load_model, save_model
from assocore.spec.patterns import read_patterns
from assocore.studies.campaign.plan import Plan
from assocore.studies.campaign.run import campaign
from assocore.studies.campaign.subject import Subject
from assocore.studies.explore.need import Space
from assocore.studies.explore.run import explore
from assocore.studies.explore.workload import Workload
from assocore.studies.sweep.grid import Grid
from assocore.studies.sweep.run import sweep
from assocore.studies.training import report

# n, p and pairs. No size is a power of two, or one that anything was tuned on.
SIZES = {"small": (60, 44, 3), "usual": (500, 440, 22), "ten times": (1580, 1392, 22)}
FORMAT = Format.parse("e2m1")
PROBES = 1000
FLIPS = Faults(flip=1e-3)


class Case:
    """One size's patterns, model and probes, in memory and as files."""

    def __init__(self, folder, n, p, pairs):
        self.folder, self.n, self.p, self.pairs = folder / str(n), n, p, pairs
        self.folder.mkdir()
        self.x, self.y = random_states(pairs, n, 1), random_states(pairs, p, 2)
        self.model = train(self.x, self.y, rule="hebb", fmt=FORMAT)
        self.probes = default_probes(self.model, "x", PROBES)
        self.answers = self.y[np.arange(PROBES) % pairs]
        self.weights = np.random.default_rng(0).standard_normal((p, n), np.float32)
        save_model(self.model, self.folder / "model.npz")
        np.save(self.folder / "weights.npy", self.weights)
        tables = {"x": self.x, "y": self.y, "probes": self.probes, "probe": self.probes[:1]}
        # A best-match memory has as many keys as the BAM has rows: noisy copies of ten classes.
        wrong = np.random.default_rng(4).random((p, n)) < 0.125
        centres = random_states(10, n, 3)[np.arange(p) % 10]
        self.keys = np.where(wrong, -centres, centres)
        self.labels = [f"class {at % 10}" for at in range(p)]
        (self.folder / "labels.txt").write_text("\n".join(self.labels))
        self.nearest = train(self.keys, kind="nearest", labels=self.labels)
        save_model(self.nearest, self.folder / "nearest.npz")
        for name, states in (tables | {"answers": self.answers, "keys": self.keys}).items():
            np.savetxt(self.folder / f"{name}.csv", states > 0, "%d", ",")
        self._outputs = count()

    def fresh(self):
        return self.folder / f"out{next(self._outputs)}"


def calls(case):
    """Each function's name, a call of it, and a call of its baseline."""
    model, x, y, probes, file = case.model, case.x, case.y, case.probes, case.folder / "model.npz"
    table, sizes = case.folder / "probes.csv", (case.n, case.p, case.pairs)
    labelled = case.folder / "keys.csv", case.folder / "labels.txt"
    grid = Grid(n=(case.n,), p=(case.p,), pairs=(case.pairs,), faults=("noise=0.2",))
    plan = Plan(faults=("flip=1e-3",), maps=20, sweep_only=True)
    workload = Workload.of_patterns(x, y, rule="hebb")
    one = Space(formats=(FORMAT,))
    keyed = partial(train, case.keys, kind="nearest", labels=case.labels)
    hopfield, units = train(x, rule="hebb"), partial(train, x, y, kind="product", hidden=len(x))
    keys = case.keys.astype(np.float32), case.nearest.y

    def plain():
        return plain_recall(FORMAT.decode(model.codes).astype(np.float32), probes)

    return [
        (
            "`read_patterns`",
            partial(read_patterns, table),
            partial(np.loadtxt, table, "i1", delimiter=","),
        ),
        ("`read_dataset`", partial(read_dataset, *labelled), None),
        ("`quantise`, fitted scale", partial(quantise, case.weights, FORMAT), None),
        ("`import_weights`", partial(import_weights, case.weights, FORMAT), None),
        ("`train`, Hebb", partial(train, x, y, rule="hebb", fmt=FORMAT), None),
        ("`train`, margin", partial(train, x, y, fmt=FORMAT), None),
        ("`train`, Hopfield", partial(train, x, fmt=FORMAT), None),
        ("`train`, product units", units, None),
        ("`train`, nearest", keyed, None),
        ("`train`, 20 keys", partial(keyed, keys=20, format="ternary"), None),
        ("`report`", partial(report, model), None),
        (
            "`save_model`",
            lambda: save_model(model, case.fresh()),
            lambda: np.savez(case.fresh(), model.codes),
        ),
        ("`load_model`", partial(load_model, file), lambda: dict(np.load(file))),
        ("`recall`", partial(recall, model, probes), plain),
        ("`recall`, flips", partial(recall, model, probes, faults=FLIPS), None),
        ("`recall`, Hopfield", partial(recall, hopfield, probes), None),
        ("`recall`, product units", partial(recall, units(), probes), None),
        (
            "`recall`, nearest",
            partial(recall, case.nearest, probes),
            partial(plain_nearest, *keys, probes),
        ),
        ("`evaluate`", partial(evaluate, model, probes, case.answers), None),
        ("`recall`, Verilator, 16", partial(recall, model, probes[:16], on="verilator"), None),
        ("`cosim`", partial(cosim, model, on="verilator"), None),
        ("`write_bundle`", lambda: write_bundle(model, case.fresh()), None),
        ("`predict.success`", partial(predict.success, *sizes, fmt=FORMAT), None),
        ("`sweep`, one point", lambda: sweep(grid, case.fresh(), jobs=1), None),
        (
            "`campaign`, one point",
            lambda: campaign(Subject(model), case.fresh(), plan, jobs=1),
            None,
        ),
        (
            "`explore`, one format",
            lambda: explore(workload, case.fresh(), space=one, simulate=False, jobs=1),
            None,
        ),
    ]


def lines(case):
    size = f"--n {case.n} --p {case.p} --pairs {case.pairs}"
    return {
        "`train`, margin": "train x.csv y.csv --format e2m1 -o OUT",
        "`train`, Hebb": "train x.csv y.csv --rule hebb -o OUT",
        "`train`, nearest": "train keys.csv labels.txt --kind nearest -o OUT",
        "`import`": "import weights.npy -o OUT",
        "`recall`, one probe": "recall model.npz probe.csv",
        "`recall`": "recall model.npz probes.csv --json",
        "`evaluate`": "evaluate model.npz probes.csv answers.csv",
        "`evaluate`, nearest": "evaluate nearest.npz keys.csv labels.txt",
        "`cosim`": "cosim model.npz --on verilator",
        "`verilog`": "verilog model.npz -o OUT",
        "`sweep`, one point": f"sweep {size} --fault noise=0.2 -o OUT",
        "`faults`": "faults model.npz -o OUT",
        "`explore`, Hebb": "explore x.csv y.csv --rule hebb --min-success 0.9 --no-cosim -o OUT",
    }


def best_seconds(call):
    """The best of a few runs, or one run of a slow call. The first has filled the caches."""
    runs = []
    while len(runs) < 9 and sum(runs) < 0.5:
        began = time.perf_counter()
        call()
        runs.append(time.perf_counter() - began)
    return min(runs)


def peak_mib(call):
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / (1 << 20)


def functions(folder):
    header(
        "function", *(f"{name}, ms" for name in SIZES), "MiB, usual", "MiB, ten times", "speed-up"
    )
    for same in zip(*(calls(Case(folder, *size)) for size in SIZES.values()), strict=True):
        same[0][1]()
        peaks = [f"{peak_mib(call):.0f}" for _, call, _ in same[1:]]
        times = [best_seconds(call) for _, call, _ in same]
        ratios = [
            f"{best_seconds(peer) / ours:.1f}"
            for ours, (*_, peer) in zip(times, same, strict=True)
            if peer
        ]
        row(same[0][0], *(f"{1e3 * ours:,.1f}" for ours in times), *peaks, " / ".join(ratios))


def commands(folder):
    header("command", *(f"{name}, s" for name in SIZES), "MiB, usual", "MiB, ten times")
    cases = [Case(folder, *size) for size in SIZES.values()]

    def run(case, name):
        words = lines(case)[name].split()
        return command(case.folder, *(case.fresh() if word == "OUT" else word for word in words))

    for name in lines(cases[0]):
        if name in ("`cosim`", "`verilog`"):
            for case in cases:
                run(case, name)
        _, walls, _, peaks = zip(*(run(case, name) for case in cases), strict=True)
        row(name, *(f"{wall:.2f}" for wall in walls), *(f"{peak:.0f}" for peak in peaks[1:]))


def latency(folder):
    """The README's example and the commands that have no size. Short ones are the best of five."""
    glyphs = EXAMPLES / "upper.csv", EXAMPLES / "lower.csv"
    command(folder, "train", *glyphs, "--probe-errors", 0.05, "-o", "glyphs.npz")
    for name, size in (("512.npz", 512), ("64.npz", 64)):
        save_model(train(*(random_states(3, size, k) for k in (1, 2)), rule="hebb"), folder / name)
    header("command", "wall s", "CPU s")

    def best(label, line, runs=5, cold=False):
        times = []
        for run in range(runs):
            place = folder / f"out{next(outputs)}"
            words = [{"OUT": place, "G": EXAMPLES / "g.csv"}.get(w, w) for w in line.split()]
            cache = {"ASSOCORE_CACHE": str(folder / f"cache{run}")} if cold else {}
            times.append(command(folder, *words, **cache)[1:3])
        row(label, *(f"{seconds:.2f}" for seconds in np.min(times, axis=0)))

    outputs = count()
    best("`--help`", "--help")
    best("`recall`, one glyph", "recall glyphs.npz G")
    best("`cosim` of the README's model, built", "cosim glyphs.npz")
    best("`verilog`, 512 x 512, cached", "verilog 512.npz -o OUT")
    best("`verilog`, 512 x 512, empty cache", "verilog 512.npz -o OUT", cold=True)
    best("`regress`, E2M1, built", "regress --formats e2m1 --on verilator", runs=2)
    best("`paper --quick`", "paper --quick -o OUT", runs=1)
    best("`synth`, 64 x 64, 16 lanes", "synth 64.npz --lanes 16", runs=1, cold=True)


def limits(folder):
    """The most patterns of the most bits: noisy copies of ten, with partners or with labels."""
    header(f"`train` on {MAX_PATTERNS:,} x {MAX_NEURONS:,} bits", "CPU s", "MiB")
    rng, classes = np.random.default_rng(0), np.arange(MAX_PATTERNS) % 10
    x = np.lib.format.open_memmap(folder / "x.npy", "w+", np.bool_, (MAX_PATTERNS, MAX_NEURONS))
    for label, centre in enumerate(random_states(10, MAX_NEURONS) > 0):
        x[label::10] = centre ^ (rng.integers(8, size=x[::10].shape, dtype=np.uint8) == 0)
    del x
    np.save(folder / "y.npy", random_states(MAX_PATTERNS, 64))
    np.savetxt(folder / "labels.txt", classes, "class %d")
    for line in ("y.npy --rule hebb", "labels.txt"):
        # No BAM holds so many random partners, and `train` says so with status 1.
        done = command(folder, "train", "x.npy", *line.split(), "-o", "model.npz", worst=1)
        row(f"`{line}`", f"{done[2]:.0f}", f"{done[3]:,.0f}")


if __name__ == "__main__":
    run_parts(__doc__, functions, commands, latency, limits)
