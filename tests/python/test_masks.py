"""A selection by a mask needs no count until something asks for its length, and is a copy all the same."""

import sys
from concurrent.futures import ThreadPoolExecutor

import kernlink as kl
import numpy as np
import pytest
from counting import floats, launches_for
from numpy.testing import assert_array_equal

pytestmark = pytest.mark.usefixtures("each_device")


def test_selections_that_are_written_back_are_one_launch():
    def escape(xp, z, c, count):
        for _ in range(3):
            inside = abs(z) < 1.7
            z[inside] = z[inside] ** 2 - xp.sqrt(c[inside]) * c[0, 0]
            count[inside] += 1
        return z, count

    assert launches_for(escape, floats(30, 40), floats(30, 40, seed=1), np.zeros((30, 40), "int32")) <= 2


def test_a_mask_may_be_written_out_twice():
    def invert(_, a):
        a[a - 1 > 0] = 1 / a[a - 1 > 0]
        return (a,)

    assert launches_for(invert, floats(500)) == 1


def test_masks_that_only_look_alike_are_told_apart():
    def shifted(_, a):
        chosen = a[a > 2]
        a[...] = a[::-1]
        a[a > 2] = chosen * 10
        return (a,)

    def other_number(_, a):
        a[a % 2 == 0] = a[a % 2 == 1]
        return (a,)

    def stale_operand(_, a):
        early = a > 2
        a[...] = a[::-1]
        a[a > 2] = a[early] + 100
        return (a,)

    for program in (shifted, other_number, stale_operand):
        launches_for(program, np.arange(6))


def test_a_selection_is_a_copy_of_what_was_there():
    def program(_, a, mask):
        chosen = a[mask]
        alias = chosen
        a += 100
        mask[...] = ~mask
        chosen *= 2
        a[mask] = alias
        chosen[0] = -1
        return a, alias

    launches_for(program, np.arange(6), np.array([1, 0, 0, 1, 1, 0], bool))


def test_errors_come_from_selected_elements_alone():
    a = kl.load(np.array([2, -1, 3]))
    a[a > 0] = a[a > 0] ** a[a > 0]
    assert a.tolist() == [4, -1, 27]
    with pytest.raises(kl.ArgumentError, match=r"shape \(2\) does not fit a selection of shape \(1\)"):
        a[a < 0] = a[a > 0]
    with pytest.raises(kl.ArgumentError, match="in place"):
        a[a > 0] /= 2
    assert a.tolist() == [4, -1, 27]


def test_a_selection_outlives_its_source():
    a = kl.load(np.arange(5.0))
    mask = a > 1
    chosen = a[mask].astype("float32")
    a.unload()
    mask.unload()
    assert_array_equal(chosen.get(), np.array([2, 3, 4], "float32"), strict=True)
    chosen.unload()
    chosen.unload()


def test_kept_selections_let_go_of_large_sources():
    before, field, probes = kl.memory_stats().live_bytes, kl.load(np.ones(1 << 17)), []
    mask = kl.arange(1 << 17) < 3
    for _ in range(12):
        field = field * 2
        kl.evaluate(field)
        probes.append(field[mask] + 1)
    assert kl.memory_stats().live_bytes - before < 4 * field.nbytes
    assert [each.tolist() for each in probes] == [[2.0**turn + 1] * 3 for turn in range(1, 13)]


def test_costly_work_is_done_on_the_selected_elements_alone():
    values = np.arange(1 << 18) / (1 << 18)
    x = kl.load(values)
    chosen, expected = x[x > 0.999], values[values > 0.999]
    for _ in range(150):
        chosen, expected = kl.cos(chosen) * 0.9, np.cos(expected) * 0.9
    kl.set_memory_limit(None)
    assert chosen.sum().item() == pytest.approx(expected.sum())
    assert kl.memory_stats().peak_bytes < 2 * x.nbytes


def test_a_selection_with_no_room_troubles_nothing_else():
    x = kl.load(np.ones(1 << 17))
    chosen = x[x > 0]
    kl.set_memory_limit(x.nbytes // 2)
    try:
        kl.synchronize()
        small = kl.arange(4)
        assert small[small > 1].tolist() == [2, 3]
        chosen.unload()
    finally:
        kl.set_memory_limit(None)
    with pytest.raises(kl.ArgumentError, match="unloaded"):
        chosen.get()


def test_threads_that_write_under_different_masks_lose_nothing():
    a = kl.zeros(2, "int32")

    def count(side):
        mask = kl.arange(2) == side
        for _ in range(3000):
            a[mask] += 1

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(2) as pool:
            list(pool.map(count, (0, 1)))
    finally:
        sys.setswitchinterval(interval)
    assert a.tolist() == [3000, 3000]


def test_a_mask_may_be_a_view_of_what_it_writes():
    values = np.arange(300) % 3 > 0
    flags = kl.load(values)
    flags[flags[::-1]] = False
    assert_array_equal(flags.get(), values & ~values[::-1])


@pytest.mark.parametrize("share", [0, 0.001, 0.5, 1])
def test_positions_in_a_long_mask(share):
    mask = np.random.default_rng(0).random((301, 500)) < share
    assert_array_equal(kl.nonzero(kl.load(mask).T)[1].get(), np.nonzero(mask.T)[1])
