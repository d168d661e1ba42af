"""Several probes in a core at once, cycle by cycle on Amaranth's simulator."""

from dataclasses import replace

import numpy as np
import pytest
from amaranth.sim import Simulator

from assocore.fpga.driver import Driver
from assocore.fpga.frames import decode_results, encode_probes
from assocore.golden.probes import default_probes, random_states
from assocore.golden.recall import recall
from assocore.hdl.core import Core
from assocore.sim.cases import Case
from assocore.sim.pysim import AmaranthBus
from assocore.spec import registers as regs
from assocore.spec.config import core_config
from assocore.spec.faults import Faults, Store
from assocore.spec.recalls import Request
from assocore.spec.throughput import cycles_per_probe, probes_per_second


def simulate(case, bench, **options):
    model = case.model(np.random.default_rng(1))
    core = Core(replace(core_config(model, case.lanes, mask=case.mask), **options))

    async def start(ctx):
        driver = await Driver.attach(AmaranthBus(ctx, core), model)
        await driver.load()
        await bench(ctx, core, driver)

    simulator = Simulator(core)
    simulator.add_clock(1e-8)
    simulator.add_testbench(start)
    simulator.run()


async def stream(ctx, core, transfers, words, rng=None):
    """Send the transfers and take so many words, with stalls if there is an `rng`.

    Return the words, the places of those with TLAST, and the cycle in which each ended.
    """
    s_axis, m_axis, size = core.s_axis, core.m_axis, core.config.stream_width // 8
    beats = [
        (int.from_bytes(octets[at : at + size], "little"), at + size == len(octets))
        for octets in (np.asarray(transfer, "<u4").tobytes() for transfer in transfers)
        for at in range(0, len(octets), size)
    ]
    taken, offering, taking = [], False, True
    for cycle in range(20_000):
        offering = bool(beats) and (offering or not rng or rng.random() < 0.7)
        taking ^= bool(rng) and rng.random() < (0.3 if taking else 0.05)
        ctx.set(s_axis.tvalid, offering)
        ctx.set(m_axis.tready, taking)
        if offering:
            ctx.set(s_axis.tdata, beats[0][0])
            ctx.set(s_axis.tlast, beats[0][1])
        _, _, ready, valid, *beat = await ctx.tick().sample(
            s_axis.tready, m_axis.tvalid, m_axis.tdata, m_axis.tlast
        )
        if offering and ready:
            offering, beats = False, beats[1:]
        if valid and taking:
            taken.append((*beat, cycle))
        if len(taken) * size == 4 * words:
            data, lasts, cycles = np.array(taken).T
            ends = slice(4 // size - 1, None, 4 // size)
            return data.astype(f"<u{size}").view("<u4"), np.flatnonzero(lasts[ends]), cycles[ends]
    raise AssertionError("the core stopped answering")


def assert_golden(driver, config, request, frames):
    ours = decode_results(driver.model, config, request, frames)
    golden = recall(
        driver.model, request.probes, max_half_steps=request.max_half_steps, faults=request.faults
    )
    names = ["y", "half_steps", "converged", *["corrected", "detected"] * config.protected]
    for name in names + ["match", "score", "accepted"] * config.memory.keys:
        assert np.array_equal(getattr(ours, name), getattr(golden, name)), name
    assert ours.cycles.tolist() == [config.cycles(steps) for steps in golden.half_steps]
    return golden


PRODUCT = Case("e1m0", 7, 6, 16, kind="product", hidden=7, exponent_format="e1m0", table_bits=2)
NEAREST = Case("binary", 11, 3, 16, kind="nearest", keys=11, labelled=True)
# What is the slowest part, the core, its options, and its cycles per probe.
RATES = {
    "a BAM's engine": (Case("binary", 7, 5, 16), {}, 18),
    "a Hopfield network's engine": (Case("binary", 7, 7, 16, kind="hopfield"), {}, 17),
    "the keys": (NEAREST, {}, 9),
    "the hidden units": (PRODUCT, {}, 4),
    "a shared trace port": (PRODUCT, {"trace": True}, 5),
    "the scrubbers": (replace(PRODUCT, protection="parity"), {}, 5),
    "a narrow stream": (PRODUCT, {"stream_width": 8}, 12),
    "the buffers": (Case("binary", 33, 2, 64, mask=True), {"stream_width": 8}, 22),
    "the results": (replace(NEAREST, n=3, p=40, keys=3, labelled=False), {}, 6),
}


@pytest.mark.parametrize("slowest", RATES)
def test_the_sustained_rate_is_as_predicted(slowest):
    case, options, expected = RATES[slowest]

    async def bench(ctx, core, driver):
        config, turn = core.config, core.config.buffers
        request = Request(default_probes(driver.model, "x", 3 * turn + 1), "x", 1)
        await driver.prepare(request)
        probes, length = encode_probes(config, request.probes), config.result_words
        words, lasts, cycles = await stream(ctx, core, probes, len(probes) * length)
        assert_golden(driver, config, request, words.reshape(-1, length))
        assert lasts.tolist() == list(range(length - 1, len(words), length))
        ends = cycles[lasts]
        assert (ends[-1] - ends[-1 - turn]) / turn == cycles_per_probe(config) == expected

    simulate(case, bench, **options)


def test_probes_per_second_weigh_each_recall_by_its_cycles():
    config = core_config(Case("e2m1", 64, 64, 16).model(np.random.default_rng(0)), 16)
    cycles = 2 * config.cycles(2) + config.cycles(5)
    assert probes_per_second(config, 150, [2, 5, 2]) == pytest.approx(3 * 150e6 / cycles)


@pytest.mark.parametrize(
    "case",
    [
        Case("binary", 35, 3, 16, mask=True),
        Case("binary", 6, 6, 16, kind="hopfield"),
        replace(PRODUCT, n=33, hidden=2),
        replace(NEAREST, keys=5),
    ],
    ids=str,
)
def test_batches_and_bad_frames_keep_their_order_through_stalls(case):
    async def bench(ctx, core, driver):
        config, rng = core.config, np.random.default_rng(2)
        request = Request(random_states(6, config.n, rng), "x", 3)
        await driver.prepare(request)
        probes, length = encode_probes(config, request.probes), config.result_words
        early, late = (regs.RESULT_STATUS.encode(**{f"{how}_last": 1}) for how in ("early", "late"))

        transfers = [*probes[:2], [*probes[0], 0], *probes[2:], [*probes[0], 0, 0]]
        words, lasts, _ = await stream(ctx, core, transfers, 8 * length, rng)
        assert len(lasts) == 8
        frames = words.reshape(8, length)
        assert frames[[2, 7]].tolist() == [[0] * (length - 1) + [late]] * 2
        assert_golden(driver, config, request, good := frames[[0, 1, 3, 4, 5, 6]])

        control = regs.CONTROL.encode(max_half_steps=3, batch=1, y_only=1)
        await driver.bus.write(regs.CONTROL.address, np.array([control]))
        length, fragment = config.result_length(y_only=True), probes[0, :-1]
        expected = good[:, -length:].tolist()
        if len(fragment):
            expected.insert(4, [0] * (length - 1) + [early])
        transfers = [[*probes[:4].ravel(), *fragment], probes[4:].ravel()]
        words, lasts, _ = await stream(ctx, core, transfers, len(expected) * length, rng)
        assert words.reshape(-1, length).tolist() == expected
        assert lasts.tolist() == [len(words) - 2 * length - 1, len(words) - 1]
        (bad_frames,) = await driver.bus.read(regs.BAD_FRAMES.address, 1)
        assert bad_frames == len(expected) - 4

    simulate(case, bench)


def test_a_waiting_hopfield_result_keeps_the_layer_of_its_own_last_step():
    async def bench(ctx, core, driver):
        config, drawn = core.config, random_states(200, 9, 0)
        golden = recall(driver.model, drawn, max_half_steps=2)
        cut_off, settled = drawn[~golden.converged][0], drawn[golden.half_steps == 1][0]
        request = Request(np.array([cut_off, settled] * 6), "x", 2)
        await driver.prepare(request)
        probes, rng = encode_probes(config, request.probes), np.random.default_rng(0)
        words, *_ = await stream(ctx, core, probes, len(probes) * config.result_words, rng)
        assert_golden(driver, config, request, words.reshape(len(probes), -1))

    simulate(Case("binary", 9, 9, 64, kind="hopfield"), bench)


@pytest.mark.parametrize("count", [1, 2])
def test_a_write_comes_after_every_probe_that_has_been_taken(count):
    async def bench(ctx, core, driver):
        config, s_axis = core.config, core.s_axis
        request = Request(random_states(count, config.n, 0), "x", 2)
        await driver.prepare(request)
        ctx.set(s_axis.tlast, 1)
        ctx.set(s_axis.tvalid, 1)
        for (word,) in encode_probes(config, request.probes).tolist():
            ctx.set(s_axis.tdata, word)
            await ctx.tick().until(s_axis.tready)
        ctx.set(s_axis.tvalid, 0)
        # No result is taken meanwhile.
        await driver.prepare(replace(request, max_half_steps=1))
        assert (await driver.bus.read(regs.RECALLS.address, 1)).tolist() == [count]
        words, *_ = await stream(ctx, core, [], count * config.result_words)
        assert_golden(driver, config, request, words.reshape(count, -1))

    simulate(Case("binary", 5, 3, 16), bench)


@pytest.mark.parametrize("case", [PRODUCT, replace(NEAREST, n=8, keys=10)], ids=str)
def test_each_of_overlapping_recalls_has_its_own_errors(case):
    """Errors in the first and the last word that a recall reads lie nearest to its neighbours."""

    async def bench(ctx, core, driver):
        config, flagged = core.config, {}
        probes, length = default_probes(driver.model, "x", 6), config.result_words
        for store, layout in config.stores.items():
            for bit in (0, layout.stored_bits - 1):
                request = Request(probes, "x", 1, Faults(upsets={store: [bit]}))
                await driver.prepare(request)
                words, *_ = await stream(ctx, core, encode_probes(config, probes), 6 * length)
                golden = assert_golden(driver, config, request, words.reshape(-1, length))
                flagged[store] = flagged.get(store, 0) + (golden.detected | golden.corrected).sum()
        assert all(flagged.values())
        assert flagged.get(Store.ANSWERS, 0) < 12

    simulate(replace(case, protection="parity"), bench)
