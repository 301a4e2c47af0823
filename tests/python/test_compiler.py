"""Deferred programs give the results of running each statement at once, in few kernels and flat memory."""

import threading

import kernlink as kl
import numpy as np
import pytest
from counting import floats, launches_for
from numpy.testing import assert_array_equal
from random_programs import MODES, Program
from samples import FULL

pytestmark = pytest.mark.usefixtures("each_device")
TYPES = ["int32", "float32", "int16", "int64"]


@pytest.mark.parametrize("seed", range(60 if FULL else 3))
def test_random_programs_agree_with_numpy(seed):
    Program(seed, TYPES[seed % 4]).run(40)


@pytest.fixture
def memory_limit():
    yield kl.set_memory_limit
    kl.set_memory_limit(None)


@pytest.mark.parametrize("seed", range(100, 120 if FULL else 101))
def test_random_programs_under_a_small_memory_limit(seed, memory_limit):
    memory_limit(200_000)
    spills = kl.memory_stats().spills
    Program(seed, shapes=[(70, 70), (37, 66)]).run(30)
    ballast = [kl.arange(5000) * turn for turn in range(6)]
    kl.evaluate(*ballast)
    assert [each[-1].item() for each in ballast] == [4999 * turn for turn in range(6)]
    assert kl.memory_stats().spills > spills


def test_random_programs_on_several_threads():
    errors = []

    def run(seed):
        try:
            Program(seed, TYPES[seed % 4]).run(40)
        except Exception as error:
            errors.append(error)

    threads = [threading.Thread(target=run, args=(turn % 3,)) for turn in range(8 if FULL else 3)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert errors == []


@pytest.mark.parametrize("length", [10, 1000, 7001])
def test_softmax_and_normalising_are_one_launch(length):
    def softmax(xp, x):
        e = xp.exp(x - x.max(axis=1, keepdims=True))
        return [e / e.sum(axis=1, keepdims=True)]

    def normalised(xp, x, gain):
        centred = x - x.mean(axis=1, keepdims=True)
        return [centred / xp.sqrt((centred**2).mean(axis=1, keepdims=True) + 1e-5) * gain]

    assert launches_for(softmax, floats(33, length)) == 1
    assert launches_for(normalised, floats(33, length), floats(length)) == 1


def test_stencils_of_slices_rolls_and_pads_are_one_launch():
    def stencils(xp, a):
        padded = xp.pad(a * a, 1, "edge")
        by_slices = padded[2:, 1:-1] + padded[:-2, 1:-1] + padded[1:-1, 2:] + padded[1:-1, :-2]
        return [by_slices, xp.roll(a, 1, 0) + xp.roll(a, (-1, 2), (0, 1)) - 2 * a]

    assert launches_for(stencils, floats(40, 50)) == 1


@pytest.mark.parametrize("mode", ["constant", "wrap", "symmetric"])
def test_the_interior_of_a_stencil_meets_its_edges_through_any_view(mode):
    def stencils(xp, a):
        padded = xp.pad(xp.roll(a, 9, 1), ((0, 1), (3, 11)), mode)
        twice = xp.roll(xp.roll(a, -50, 1)[:, ::-1], 7, 1)
        return [padded[1:, ::3] + 1, padded[:, ::-2] + 1, twice.max(axis=0), xp.cumsum(twice > 0.5, axis=1)]

    a = floats(41, 90)
    for got, expected in zip(stencils(kl, kl.load(a)), stencils(np, a), strict=True):
        assert_array_equal(got.get(), expected)


@pytest.mark.parametrize("shape", [(23_001, 3), (3001, 23), (2801, 5, 5)])
def test_functions_of_short_rows_give_the_bits_that_a_long_row_does(shape):
    host = np.random.default_rng(0).standard_normal(shape, "float32")
    order = np.random.default_rng(1).permutation(len(host))
    a = kl.load(host.T.copy()).T
    got = kl.exp(a[::-1] - kl.roll(a, 1, -1)[order] + a[0])
    exponents = host[::-1] - np.roll(host, 1, -1)[order] + host[0]
    np.testing.assert_allclose(got.get(), np.exp(exponents), rtol=1e-6)
    assert_array_equal(got.get().ravel(), kl.exp(kl.load(exponents.ravel())).get())

    a = kl.load(host)
    a[..., 1:] = kl.sin(a[..., 1:])
    np.testing.assert_allclose(a.get(), np.concatenate([host[..., :1], np.sin(host[..., 1:])], -1), atol=2e-7)


def test_a_function_of_many_arrays_of_short_rows_runs_on_a_small_stack(each_device):
    if kl.default_device().name != "cpu":
        pytest.skip("a driver's compiler needs a larger stack")
    terms = [kl.load(np.full((3000, 3), 0.125 + 1j)) for _ in range(14)]
    got = []
    before = threading.stack_size(256 << 10)
    thread = threading.Thread(target=lambda: got.append(kl.exp(sum(terms, kl.load([0.0, 1, 2])).real).get()))
    thread.start()
    threading.stack_size(before)
    thread.join()
    np.testing.assert_allclose(got[0], np.exp(np.tile([1.75, 2.75, 3.75], (3000, 1))))


def test_a_scan_fuses_with_what_comes_before_and_after_it():
    def running_means(xp, x, weights):
        return [xp.cumsum(x * weights, axis=1) / xp.arange(1, 101, dtype="float32")]

    assert launches_for(running_means, floats(70, 100), floats(100)) == 1


def test_scans_and_assignments_by_indices_are_deferred_and_keep_their_order():
    def steps(xp, a, places):
        before = a * 2
        a[places] = xp.cumsum(a[:5000] % 3)
        a[places[::-1] // 2] = a[:5000] + 1
        return before, a

    values, places = np.arange(100_000), np.random.default_rng(0).integers(0, 100_000, 5000)
    a, indices = kl.load(values).copy_to_device(), kl.load(places).copy_to_device()
    # So that the indices need no check.
    indices = kl.clip(indices, 0, 99_999)
    launches = kl.kernel_stats().launches
    results = steps(kl, a, indices)
    assert kl.kernel_stats().launches == launches
    assert "scan" in kl.explain(a)
    assert "scatter" in kl.explain(a)
    for got, expected in zip(results, steps(np, values, places), strict=True):
        assert_array_equal(got.get(), expected)


def test_bodies_by_broadcasting_are_one_launch_with_no_table_of_pairs():
    def accelerations(xp, places, masses):
        apart = places[None, :, :] - places[:, None, :]
        pull = masses * ((apart**2).sum(axis=2) + 0.1) ** -1.5
        return [(apart * pull[:, :, None]).sum(axis=1)]

    assert launches_for(accelerations, floats(200, 3), floats(200)) == 1


def test_siblings_and_updates_share_a_launch():
    def summary(xp, x):
        return [x.min(axis=1), x.max(axis=1), x.mean(axis=1)]

    def leapfrog(xp, x, v):
        for _ in range(5):
            v -= 0.1 * x
            x += 0.1 * v
        return [x, v]

    def small_products(xp, a, b):
        return [xp.tanh(a @ b + 1) @ b]

    assert launches_for(summary, floats(9, 500)) == 1
    assert launches_for(leapfrog, floats(1000), floats(1000, seed=1)) == 1
    assert launches_for(small_products, floats(500, 3), floats(3, 3)) <= 2


@pytest.mark.parametrize(("shape", "axis"), [((5, 1001), 1), ((700, 40), 0), ((300, 300), None)])
def test_bits_do_not_depend_on_what_is_fused_or_named(shape, axis):
    x = kl.load(floats(*shape))
    fused = (x * x + 1).sum(axis=axis).get()
    terms = x * x + 1
    kl.evaluate(terms)
    with_siblings = [terms.sum(axis=axis), (terms > 2).sum(axis=axis), terms * 2]
    kl.evaluate(*with_siblings)
    assert_array_equal(with_siblings[0].get(), fused)
    unaligned = kl.concat([kl.zeros(1, dtype="float32"), terms.reshape(-1)])[1:].reshape(shape)
    assert_array_equal(unaligned.sum(axis=axis).get(), fused)


def test_a_long_loop_has_flat_memory_and_few_kernels():
    def run(turns):
        x, v = kl.zeros(4096, dtype="int32"), kl.ones(4096, dtype="int32")
        for _ in range(turns):
            x = x + v
            v[0] = v[1]
        return x

    assert run(2000).get()[5] == 2000
    compiles, peak = kl.kernel_stats().compiles, kl.memory_stats().peak_bytes
    turns = 333_334 if FULL else 20_000
    assert_array_equal(run(turns).get(), np.full(4096, turns))
    assert kl.kernel_stats().compiles <= compiles + 3
    assert kl.memory_stats().peak_bytes <= peak + 100_000


def test_a_small_result_lets_go_of_a_large_input():
    before, field, probes = kl.memory_stats().live_bytes, kl.ones(1 << 18, dtype="float32"), []
    for _ in range(20):
        field = field * 2
        kl.evaluate(field)
        probes.append(field[7:9] + 1)
    assert kl.memory_stats().live_bytes - before < 3 * field.nbytes
    assert [probe.tolist() for probe in probes] == [[2 << turn | 1] * 2 for turn in range(20)]


def test_a_chain_keeps_few_arrays_alive_that_nothing_else_names(memory_limit):
    memory_limit(16 << 20)
    total, chunk = kl.zeros(1 << 16, dtype="float32"), np.ones(1 << 16, "float32")
    before = kl.memory_stats().live_bytes
    for _ in range(40):
        total = total + kl.load(chunk).copy_to_device()
        assert kl.memory_stats().live_bytes - before < 10 * chunk.nbytes
    assert_array_equal(total.get(), 40 * chunk)


def test_updates_and_reductions_have_run_by_synchronize():
    a = kl.load(floats(5000)).copy_to_device()
    a[::2] = 1
    total, lazy = a.sum(), a + 1
    assert [each.info().pending for each in (a, total, lazy)] == [True, True, True]
    kl.synchronize()
    assert [each.info().pending for each in (a, total, lazy)] == [False, False, True]


def test_indices_of_a_known_range_are_checked_without_running_anything():
    table, places = kl.arange(10.0) * 2, kl.load([3.7, 12.0, -4.0]).copy_to_device()
    order = kl.argsort(table)
    before = kl.kernel_stats().launches
    picked = [
        table[[1, -2]],
        table[kl.arange(5) * 2],
        table[kl.clip(places.astype("int32"), 0, 9)],
        table[places.astype("int64") % 10],
        table[order],
    ]
    assert kl.kernel_stats().launches == before
    assert [each.tolist() for each in picked[:4]] == [[2, 16], [0, 4, 8, 12, 16], [6, 18, 0], [6, 4, 12]]
    order[0] = 10
    for outside in (order, kl.arange(6) * 2, kl.arange(3, dtype="int8") * 100 // 25 + 9):
        with pytest.raises(IndexError):
            table[outside]


def test_a_mask_is_counted_once_until_it_is_written():
    a = kl.arange(6)
    mask = a % 2 == 0
    assert a[mask].tolist() == [0, 2, 4]
    before = kl.kernel_stats().launches
    assert a[mask].shape == (3,)
    assert kl.kernel_stats().launches == before
    mask[1] = True
    assert a[mask].tolist() == [0, 1, 2, 4]


@pytest.mark.parametrize("mode", MODES)
def test_pad_agrees_with_numpy(mode):
    values = np.arange(12, dtype="int16").reshape(3, 4)
    for width in [1, (0, 3), ((2, 0), (1, 3)), ((7, 8), (9, 13)), [[1], [2]]]:
        assert_array_equal(
            kl.pad(kl.load(values), width, mode).get(), np.pad(values, width, mode), strict=True
        )
    assert_array_equal(kl.pad(kl.load(values[:1]), 2, mode).get(), np.pad(values[:1], 2, mode))


def test_pad_takes_constants_and_names_what_is_wrong():
    values = np.ones((2, 2), "uint8")
    for constants in [7, (4, 5), ((1, 2), (3, 4))]:
        assert_array_equal(
            kl.pad(values, 1, constant_values=constants), np.pad(values, 1, constant_values=constants)
        )
    assert_array_equal(kl.pad(np.ones((0, 2)), 1), np.zeros((2, 4)))
    for arguments, options, message in [
        ((values, -1), {}, "must be from 0"),
        ((values, 1.5), {}, "must be an integer"),
        ((values, (1, 2, 3)), {}, "is for 3 axes"),
        ((values, 1, "mirror"), {}, "'reflect'"),
        ((values, 1, "edge"), {"constant_values": 1}, "only with"),
        ((values, 1), {"constant_values": 300}, "uint8 cannot hold"),
        ((np.ones(0), 1, "wrap"), {}, "is empty"),
    ]:
        with pytest.raises(kl.ArgumentError, match=message):
            kl.pad(*arguments, **options)


def test_explain_gives_the_kernels_and_runs_none():
    a = kl.load(floats(5000)).copy_to_device()
    assert kl.explain(a) == "nothing is pending\n"
    a[1:] += a[:-1]
    before, text = kl.kernel_stats().launches, kl.explain(a)
    assert kl.kernel_stats().launches == before
    assert f"kernel 1: fused(add) over (4999)\n  reads #{a.info().id} (float32, " in text
    assert "apart because it reads or writes at other positions" in text
    kl.evaluate(a)
    assert kl.kernel_stats().launches == before + text.count("\n  writes")


def test_a_loop_over_moving_views_is_right_when_it_repeats_elsewhere():
    def sweep(xp, a, b, order):
        for start in (0, 48, 3, 16):
            for j in range(start + 2, start + 6):
                a[:, j] = 0.5 * a[:, j - 1] + b[j, order] - a[:, j - 2]
                b[j, 8:40] += a[0, j : j + 32]
            if xp is kl:
                kl.evaluate(a, b)
        return a, b

    launches_for(sweep, floats(64, 96), floats(96, 64, seed=1), np.arange(64)[::-1].copy())


def test_a_schedule_that_repeats_is_replayed_with_new_numbers_views_and_arrays():
    def step(xp, a, turn):
        for row in range(6):
            a[1:, :-1] = (a[:-1, 1:] * 3 + turn) % 101
            a[row + turn % 2 * 16] += a[-1]
        return xp.roll(a, 1, 0) + 1

    expected = np.arange(64 * 64).reshape(64, 64) % 7
    got, kept = kl.load(expected), []
    for turn in range(14):
        got, expected = step(kl, got, turn), step(np, expected, turn)
        kl.evaluate(got)
        kept.append((got.copy(), expected.copy()))
    for got, expected in kept:
        assert_array_equal(got.get(), expected)


def test_a_recurrence_on_numbers_needs_few_kernels():
    def levinson(xp, r):
        y, alpha, beta = -r, -r[0], 1.0
        for k in range(1, len(r)):
            beta = beta * (1 - alpha * alpha)
            alpha = -(r[k] + xp.dot(r[:k][::-1], y[:k])) / beta
            y[:k] += alpha * y[:k][::-1]
            y[k] = alpha
        return (y,)

    before = kl.kernel_stats().compiles
    launches_for(levinson, 0.5 ** np.arange(1, 81) * np.cos(np.arange(80)))
    assert kl.kernel_stats().compiles - before < 40


@pytest.mark.parametrize("array", ["bool", "uint8", "int32", "uint64", "float32", "float64", "complex64"])
def test_numpy_scalars_keep_their_types_and_values(array):
    values = np.array([1, 0, 3]).astype(array)
    for number in (
        np.True_,
        np.int8(-2),
        np.uint64(2**63 + 1),
        np.float32(0.1),
        np.float64(0.1),
        np.complex64(1j),
    ):
        got = kl.load(values)
        for result, expected in ((got * number, values * number), (number + got, number + values)):
            assert result.dtype == expected.dtype
        if array in ("uint64", "float32"):
            assert_array_equal((number * got).get(), number * values, strict=True)


def test_a_loop_that_branches_at_random_needs_few_kernels():
    def walk(xp, a, b):
        for choice in np.random.default_rng(0).integers(0, 3, 1200):
            if choice == 0:
                a += 0.01 * b
            elif choice == 1:
                b -= 0.01 * a
            else:
                a[...] = xp.maximum(a, b) * 0.99
        return a, b

    before = kl.kernel_stats().compiles
    launches_for(walk, floats(100), floats(100, seed=1))
    assert kl.kernel_stats().compiles - before < 12


def test_a_fraction_that_becomes_true_is_an_index_of_one():
    flag = kl.clip(kl.load(np.array([0.3, 0, 0.4])), 0, 0.5).astype("bool").astype("int64")
    table = kl.load(np.array([10, 20, 30]))
    assert table[0 - flag].tolist() == [30, 10, 30]
    with pytest.raises(IndexError):
        table[flag * 10**12] = 7


def test_short_runs_of_small_statements_in_any_order_need_few_kernels():
    def shuffle(xp, *arrays):
        random = np.random.default_rng(0)
        for _ in range(300):
            for to, source in random.integers(0, 4, (4, 2)):
                arrays[to][...] = xp.minimum(arrays[to], arrays[source][::-1])
            if xp is kl:
                kl.synchronize()
        return arrays

    before = kl.kernel_stats().compiles
    launches_for(shuffle, *(floats(50, seed=seed) for seed in range(4)))
    assert kl.kernel_stats().compiles - before < 25


def test_new_numbers_and_sizes_compile_nothing():
    def program(length, factor):
        x = kl.linspace(0, factor, length).copy_to_device()
        x[1:-1] += factor * (x[2:] - x[:-2])
        return kl.cumsum(kl.exp(-x) / factor)[-1].item(), kl.argmax(x * factor).item()

    for length in (6000, 6001, 6002, 6004):
        program(length, 0.5)
    before = kl.kernel_stats().compiles
    for length, factor in ((5003, 0.25), (7200, 3.0), (8190, 0.125)):
        program(length, factor)
    assert kl.kernel_stats().compiles == before


def test_a_loop_of_random_draws_has_few_of_them_in_a_kernel():
    rng, x = kl.random.default_rng(0), kl.zeros(5000)
    for _ in range(30):
        x = 0.9 * x + rng.normal(size=5000)
    assert kl.explain(x).count("\n  writes") >= 30 / 7
