"""A core knows whether it has a model, and which. The conformance test has resets and races."""

from dataclasses import replace

import numpy as np
import pytest
from benches import drive, get, put
from bundles import bam, nearest, product

from assocore.base.errors import AssocoreError
from assocore.golden.recall import recall
from assocore.hdl.store import host_read_latency
from assocore.spec import registers as regs
from assocore.spec.checksum import SUM_CYCLES, TWO_BIT_WORDS, checksum, model_checksum
from assocore.spec.config import BamConfig, core_config
from assocore.spec.faults import Store
from assocore.spec.limits import MAX_LANES
from assocore.spec.stores import store_contents

BAM = bam(7, 6, thresholds=True)


def images(model):
    return {store: each.words(store).ravel() for store, each in store_contents(model).items()}


async def load_as_in_release_0_1(driver, words):
    for store, image in words.items():
        await put(driver, regs.CURSOR, regs.CURSOR.encode(store=store))
        await put(driver, regs.DATA, image)


@pytest.mark.parametrize(
    "model", [BAM, product(5, 3), nearest(n=5, keys=4, labelled=True)], ids=lambda m: m.kind
)
def test_a_core_answers_only_once_it_has_every_word_and_then_sums_them(model):
    config, probes = core_config(model, 4), np.ones((1, model.n), np.int8)
    *others, (store, last) = images(model).items()

    async def bench(driver):
        for words in ({}, dict(others), {store: last[:-1]}):
            await load_as_in_release_0_1(driver, words)
            for call in (driver.recall(probes), driver.check()):
                with pytest.raises(AssocoreError, match="no model"):
                    await call
        frame = np.ones((1, config.probe_words("x")), np.uint32)
        ((*rest, status),) = await driver.bus.exchange(frame, config.result_words, 0)
        assert not any(rest)
        assert status == regs.result_status(config).encode(no_model=1)
        assert not any((await driver.counters()).values())
        await put(driver, regs.DATA, last[-1])
        assert (await driver.recall(probes)).y.tolist() == recall(model, probes).y.tolist()
        assert await driver.checksum() == model_checksum(model)

    drive(model, config, bench)


def test_a_lost_a_moved_a_repeated_and_a_wrong_word_all_show():
    good = images(BAM)
    words = good[Store.WEIGHTS]
    assert len(set(words[:4].tolist())) == 4
    spoilt = [
        (np.delete(words, 2), "no model"),
        (words[np.r_[0, 2, 1, 3 : len(words)]], "damaged"),
        (np.insert(words, 2, words[2]), "damaged"),
        (words ^ np.eye(len(words), dtype=np.uint32)[3] << 31, "damaged"),
    ]

    async def bench(driver):
        for image, problem in spoilt:
            await put(driver, regs.CURSOR, regs.CURSOR.encode(unload=1))
            await load_as_in_release_0_1(driver, good | {Store.WEIGHTS: image})
            with pytest.raises(AssocoreError, match=problem):
                await driver.check()
        await driver.load()
        await driver.check()

    drive(BAM, core_config(BAM, 4), bench)


def test_a_patch_keeps_the_model_in_and_the_checksum_follows_it_and_sees_an_upset():
    codes = BAM.codes.copy()
    codes[0, 0] ^= 1

    async def bench(driver):
        await driver.load()
        await driver.update(replace(BAM, codes=codes))
        assert await driver.checksum() == model_checksum(driver.model) != model_checksum(BAM)
        await driver.upset({Store.THRESHOLDS: [3]})
        with pytest.raises(AssocoreError, match="damaged"):
            await driver.check()

    drive(BAM, core_config(BAM, 4), bench)


def test_a_preloaded_core_has_a_model_until_a_load_begins():
    async def bench(driver):
        assert not driver.config.first_release
        assert not any((await get(driver, regs.STATUS)).values())
        await put(driver, regs.CURSOR, regs.CURSOR.encode(unload=1))
        assert (await get(driver, regs.STATUS))["no_model"]

    drive(BAM, core_config(BAM, 4).starting_with(None), bench)


@pytest.mark.parametrize("protection", ["none", "secded"])
def test_the_widest_core_sums_a_word_within_the_data_sheets_cycles(protection):
    config = BamConfig(n=8192, p=8192, format="e5m10", lanes=MAX_LANES, protection=protection)
    # Two cycles to ask and to pick, one to add, and two in which recalls get their turn.
    assert max(map(host_read_latency, config.stores.values())) + 5 < SUM_CYCLES


def test_the_checksum_sees_any_exchange_of_two_words_and_any_two_wrong_bits():
    """A stir is linear, so a matrix stands for any number of them."""
    bits = np.arange(32, dtype=np.uint32)
    units = 1 << bits
    once = np.array([checksum(np.array([unit, 0])) for unit in units], np.uint32)

    def apply(matrix, values):
        return np.bitwise_xor.reduce((values[:, None] >> bits & 1) * matrix, axis=1)

    def power(count):
        half = power(count // 2) if count else units
        return apply(once, apply(half, half)) if count % 2 else apply(half, half)

    # With this order, its polynomial is primitive, and no value but 0 comes back any sooner.
    assert (power(2**32 - 1) == units).all()
    assert not any((power((2**32 - 1) // prime) == units).all() for prime in (3, 5, 17, 257, 65537))
    # Two bits cancel if one stirs into the other. Short and long strides then meet.
    near, far = units, power(4096)
    for doubling in range(12):
        near = np.r_[near, apply(power(1 << doubling), near)]
        far = np.r_[far, apply(power(4096 << doubling), far)]
    assert len(np.unique(near)) == len(near)
    assert not np.isin(far[: 32 * (TWO_BIT_WORDS // 4096 + 1)], near).any()
