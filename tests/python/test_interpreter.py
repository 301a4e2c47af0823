"""Small statements compile nothing, and give the bits that a compiled kernel gives."""

import itertools
import random
import threading

import kernlink as kl
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from random_programs import Program
from samples import EMULATES_GPU, FULL, TYPES, on_device, quick_or_all

ALL_TYPES = [*TYPES, "complex64", "complex128"]
FUNCTIONS = {each.__name__: each for each in vars(kl).values() if isinstance(each, kl.ufunc)}
FUNCTIONS |= {
    "root": lambda a: a**0.5,
    "frexp": lambda a: kl.frexp(a)[0] * 0 + kl.frexp(a)[1],
    "ldexp": lambda a: kl.ldexp(a, 3),
    "where": lambda a: kl.where(a != a[::-1], a, a[::-1]),
    "clip": lambda a: kl.clip(a, a[::-1], 5),
}


@pytest.fixture(autouse=True)
def interpreting(each_device):
    info = each_device.info()
    if info.language == "opencl" and not info.gpu and not EMULATES_GPU:
        pytest.skip("OpenCL on a CPU has no interpreter")
    # A GPU's is compiled once a program has had a batch of more than a few statements.
    kl.evaluate(sum(kl.arange(3) for _ in range(9)))


def awkward(dtype, count=203, seed=0):
    """Ordinary values, and those at the ends of the type's range."""
    rng, dtype = np.random.default_rng(seed), np.dtype(dtype)
    if dtype.kind == "c":
        part = dtype.type(0).real.dtype
        return np.stack([awkward(part, count, seed), awkward(part, count, seed + 7)], -1).view(dtype)[:, 0]
    if dtype.kind == "b":
        return rng.integers(0, 2, count).astype(bool)
    if dtype.kind == "f":
        limits = np.finfo(dtype)
        ends = [0.0, -0.0, 1, -1, 0.5, 2.5, np.inf, -np.inf, np.nan, limits.max, limits.min, limits.tiny / 4]
        ordinary = rng.normal(size=count) * rng.choice([0.01, 1, 30], count)
    else:
        ends, ordinary = [0, 1, np.iinfo(dtype).max, np.iinfo(dtype).min], rng.integers(-70, 70, count)
    return rng.permutation(np.concatenate([np.array(ends * 4, dtype), ordinary.astype(dtype)])[:count])


def assert_same_bits(compute):
    """`compute` gives pending arrays by name. A batch that has one large statement is compiled."""
    interpreted, compiled = compute(), compute()
    large = kl.arange(5000) + 1
    kl.evaluate(*compiled.values(), large)
    for name, expected in compiled.items():
        expected, got = expected.get(), interpreted.pop(name).get()
        assert (got.dtype, got.shape) == (expected.dtype, expected.shape), name
        for part in (np.real, np.imag):
            assert_array_equal(part(got), part(expected), name)
            assert_array_equal(*(np.signbit(np.nan_to_num(part(each))) for each in (got, expected)), name)


def pending_again(compute):
    """Fresh arrays are not hot, so what is computed from them is deferred. Reductions run with any batch, so
    each set is computed before the next is recorded."""
    calls = itertools.count()

    def once():
        results = compute()
        if next(calls) == 0:
            kl.evaluate(*results.values())
        return results

    return once


@pytest.mark.parametrize(
    "dtype", quick_or_all(["bool", "int8", "float16", "float64", "complex128"], ALL_TYPES)
)
def test_each_function_gives_a_compiled_kernels_bits(dtype):
    def compute():
        results = {}
        for name, function in FUNCTIONS.items():
            operands = [kl.load(awkward(dtype, seed=seed)) for seed in range(getattr(function, "nin", 1))]
            if name == "pow" and dtype.startswith("int"):
                operands[1] = operands[1] & 7
            try:
                results[name] = function(*operands)
            except kl.ArgumentError:
                continue
        assert len(results) > 15
        return results

    assert_same_bits(pending_again(compute))


@pytest.mark.parametrize("source", quick_or_all(["uint64", "float32", "float64", "complex128"], ALL_TYPES))
def test_each_cast_gives_a_compiled_kernels_bits(source):
    targets = [each for each in ALL_TYPES if "complex" not in source or each == "bool" or "complex" in each]
    assert_same_bits(pending_again(lambda: {each: kl.load(awkward(source)).astype(each) for each in targets}))


@pytest.mark.parametrize("dtype", quick_or_all(["float64"], ["float32", "float64"]))
def test_random_draws_have_a_compiled_kernels_bits(dtype):
    def compute():
        rng = kl.random.default_rng(3)
        draws = {"unit": rng.random(300, dtype), "normal": rng.standard_normal(300, dtype)}
        draws |= {"exponential": rng.standard_exponential(300, dtype), "integers": rng.integers(-5, 99, 300)}
        draws |= {"poisson": rng.poisson(14, 300), "binomial": rng.binomial(50, 0.3, 300)}
        return draws | {"vonmises": rng.vonmises(0, 2, 300), "gamma": rng.standard_gamma(2.5, 300, dtype)}

    assert_same_bits(pending_again(compute))


REDUCED = [((2048,), 0), ((1000,), 0), ((37,), 0), ((100, 20), 1), ((5, 300), 1), ((256, 8), 0), ((9, 70), 0)]
REDUCED += [
    ((4, 30, 16), 1),
    ((300, 5), 0),
    ((60, 3), 1),
    ((12, 9, 10), (0, 2)),
    ((600, 3), 0),
    ((16, 40), 0),
]


@pytest.mark.parametrize("dtype", quick_or_all(["float32"], ["float16", "float32", "float64", "complex64"]))
@pytest.mark.parametrize(("shape", "axis"), REDUCED)
def test_a_reduction_combines_in_a_compiled_kernels_order(shape, axis, dtype):
    host = np.random.default_rng(1).uniform(0.9, 1.1, shape).astype(dtype)

    def compute():
        array = on_device(host)
        results = {"sum": array.sum(axis), "reversed": array[::-1].sum(axis)}
        return results | {"prod": array.prod(axis)} if FULL else results

    assert_same_bits(pending_again(compute))
    np.testing.assert_allclose(compute()["sum"].get(), host.astype("complex128").sum(axis), rtol=2e-3)


def heated(host):
    array = kl.load(host)
    for _ in range(130):
        kl.evaluate(array[(0,) * array.ndim + (...,)] + 0)
    return array


def test_only_a_statement_on_a_hot_array_runs_at_once():
    assert (kl.load([1.0, 2.0]).copy_to_device() + 1).info().pending
    assert not (heated([1.0, 2.0]) + 1).info().pending
    assert (heated(np.zeros(5000)) + 1).info().pending


class HotProgram(Program):
    @staticmethod
    def loaded(values):
        return np.array(values), heated(values)


SMALL = [(), (1,), (7,), (40,), (5, 3), (6, 12), (3, 4, 10), (30, 66), (2, 300), (50, 50)]


@pytest.mark.parametrize("seed", range(200 if FULL else 8))
def test_random_programs_on_hot_arrays_agree_with_numpy(seed):
    HotProgram(seed, ["int32", "float32", "float64", "int64"][seed % 4], SMALL).run(60)


def test_loops_on_several_threads_agree_with_numpy():
    def loop(xp, seed):
        rng, x, kept = random.Random(seed), xp.arange(20.0), []
        for _ in range(1500):
            i, j = rng.randrange(20), rng.randrange(20)
            x[i] = (x[j] * 3 + x[i - 1]) % 17
            if rng.random() < 0.1:
                x[1:] += x[:-1]
                kept.append((x % 5).sum())
        return [*x.tolist(), *map(float, kept)]

    results = {}
    threads = [threading.Thread(target=lambda s=seed: results.update({s: loop(kl, s)})) for seed in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert results == {seed: loop(np, seed) for seed in range(4)}


def test_memory_serves_again_only_once_nothing_can_reach_it():
    x = heated(np.arange(6.0))
    view, waiting = (x + 1)[::2], (x + 2)[:, None] * kl.ones((6, 1000))
    lent = kl.from_dlpack(x + 3) if kl.default_device().info().language == "cuda" else x + 3
    ids = {(x * turn).info().id for turn in range(100)}
    (x + 4).unload()
    others = [(x[:count] - count).astype("float32") for count in (6, 1, 4) * 20]
    assert len(ids) == 100
    assert view.tolist() == [1, 3, 5] and lent.tolist() == [3, 4, 5, 6, 7, 8]
    assert waiting[:, 0].tolist() == [2, 3, 4, 5, 6, 7]
    assert [each.tolist() for each in others[-3:]] == [[-6, -5, -4, -3, -2, -1], [-1], [-4, -3, -2, -1]]


def test_an_element_is_a_copy_and_its_memory_does_not_pass_that_on():
    x = heated(np.arange(6.0))
    element = x[2]
    x[2] = 9
    assert element.item() == 2
    with pytest.raises(kl.ArgumentError, match="is a copy"):
        element[...] = 1
    del element
    row = x[:1] + 1
    row[0] = 5
    assert row.tolist() == [5]


def test_a_hot_array_is_filled_from_its_own_memory():
    expected = np.arange(600.0)
    x = heated(expected)
    x[:] = x.view("float32")[7, ...]
    assert x.tolist() == [expected.view("float32")[7]] * 600


def test_errors_come_at_their_statement_in_a_loop_too():
    x, whole = heated(np.arange(6.0)), heated(np.arange(6, dtype="int8"))
    for error, statement in [
        (IndexError, lambda: x[6]),
        (IndexError, lambda: x.__setitem__(-7, 0)),
        (ValueError, lambda: x + x[:4]),
        (ValueError, lambda: x.__setitem__(0, x)),
        (OverflowError, lambda: whole + 300),
        (OverflowError, lambda: whole.__setitem__(0, 300)),
        (kl.ArgumentError, lambda: whole.__iadd__(x)),
        (kl.ArgumentError, lambda: x.__setitem__(0, x[1] * 1j)),
        (kl.ArgumentError, lambda: kl.broadcast_to(x[:1], (6,)).__iadd__(x)),
    ]:
        with pytest.raises(error):
            statement()
    assert x.tolist() == whole.tolist() == list(range(6))


def test_statements_that_ran_at_once_keep_their_order_with_other_work(kernel):
    double = kernel("KERNEL void twice(GLOBAL double* a) { a[INDEX(x)] *= 2; }")
    x, queue = heated(np.zeros(4)), kl.Queue()
    for _ in range(5):
        x += 1
        double(x)
        x += 1
        with queue:
            x *= 3
            y = x + 1
        kl.trim()
        x = y - 1
    expected = 0
    for _ in range(5):
        expected = ((expected + 1) * 2 + 1) * 3
    assert x.tolist() == [expected] * 4


RUNGE_KUTTA = """
import kernlink, numpy
kernlink.set_default_device("{}")
def solve(np):
    def slope(s):
        return np.array([10 * (s[1] - s[0]), s[0] * (28 - s[2]) - s[1], s[0] * s[1] - 8 / 3 * s[2]])
    s, h, peak = np.array([1.0, 1, 1]), 1e-3, 0
    for _ in range(300):
        k1 = slope(s); k2 = slope(s + h / 2 * k1); k3 = slope(s + h / 2 * k2); k4 = slope(s + h * k3)
        s = s + h / 6 * (k1 + 2 * k2 + 2 * k3 + k4)
    return [*s.tolist(), int(np.argmax(np.roll(s, 1))), float(np.max(np.eye(3) @ s))]
assert solve(kernlink) == solve(numpy)
print(kernlink.kernel_stats().compiles)
"""


def test_runge_kutta_steps_compile_no_kernel_of_their_own(each_device, python, monkeypatch, tmp_path):
    monkeypatch.setenv("KERNLINK_CACHE_DIR", str(tmp_path / "empty"))
    has_tape = each_device.info().gpu or EMULATES_GPU
    assert int(python(RUNGE_KUTTA.format(each_device))) == (1 if has_tape else 0)


def test_a_few_large_statements_do_not_make_a_loop_of_small_ones_compile():
    def program(xp, factor):
        table, x = xp.zeros(10_000), xp.ones(3)
        for turn in range(30):
            x = x * factor + turn if factor == 1 else xp.abs(x - turn) / factor
            table[turn] = x[1]
        return table

    kl.evaluate(program(kl, 1))
    before = kl.kernel_stats().compiles
    assert_array_equal(program(kl, 2).get(), program(np, 2))
    assert kl.kernel_stats().compiles == before


def test_a_batch_frees_its_temporaries_as_it_goes():
    x = kl.load(np.ones(2000))
    for _ in range(100):
        x = x * 0.5 + 1
    kl.set_memory_limit(None)
    assert x[0].item() == 2
    assert kl.memory_stats().peak_bytes < kl.memory_stats().live_bytes + 6 * x.nbytes


def test_explain_says_that_small_statements_are_interpreted():
    a = kl.load(np.arange(100.0)).copy_to_device()
    assert kl.explain(a * 2 + 1).startswith("interpreted: multiply, add\n")


@pytest.mark.parametrize("dtype", ["float32", "complex128"])
def test_a_loop_over_shrinking_slices_has_a_compiled_kernels_bits(dtype):
    """Its graphs never repeat, so the interpreter takes over, on more elements than it usually has."""

    def turn(x, totals, index):
        part = x[: 5000 - index]
        totals[index] = (part * part[::-1]).sum()
        part *= totals[index] / totals[index] * 1.0001

    host = np.random.default_rng(2).uniform(0.5, 1, 5000).astype(dtype)
    results = []
    for is_read_each_turn in (False, True):
        x, totals = on_device(host), kl.zeros(1500, dtype)
        for index in range(1500):
            turn(x, totals, index)
            if is_read_each_turn:
                kl.evaluate(x)
        results.append(np.concatenate([x.get(), totals.get()]))
    assert_array_equal(*results)
    totals = np.zeros(1500, dtype)
    for index in range(1500):
        turn(host, totals, index)
    np.testing.assert_allclose(results[0], np.concatenate([host, totals]), rtol=1e-3)
