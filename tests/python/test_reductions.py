import functools
import itertools
import statistics
import warnings

import kernlink as kl
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from samples import EMULATES_GPU, FULL, close, quick_or_all, same, scattered, values

pytestmark = pytest.mark.usefixtures("each_device")
# Around each tile, run and chunk, and short and long in each place.
LENGTHS = [1, 2, 3, 70001] + [2**power + step for power in range(5, 17) for step in (-1, 0, 1)]
SHAPES = [(3, 5000, 2), (5000, 3, 1), (2, 3, 5000), (1, 300, 1100), (70, 130, 12), (9, 600, 64), (700, 4, 8)]


@pytest.mark.always
def test_sums_and_places_along_rows_at_each_threshold():
    rng = np.random.default_rng(0)
    for length in LENGTHS:
        host = values(rng, (3, length), "f4")
        array = kl.load(host)
        same(kl.sum(array, 1), host.sum(1))
        same(kl.argmax(array, 1), host.argmax(1))
        same(kl.argmax(array), host.argmax())
        same(kl.cumsum(array, 1), host.cumsum(1))


def test_columns_at_each_threshold():
    rng = np.random.default_rng(9)
    for edge, step in itertools.product([16, 64, 256, 1024], [-1, 0, 1]):
        for shape in ((edge + step, 40), (2, edge + step)):
            host = values(rng, shape, "f4")
            same(kl.sum(host, 0), host.sum(0))
            same(kl.cumsum(host, 0), host.cumsum(0))


@pytest.mark.parametrize("shape", SHAPES)
def test_each_axis_of_short_and_long_shapes(shape):
    host = values(np.random.default_rng(1), shape, "f4")
    array = kl.load(host)
    for axis in range(3):
        same(array.sum(axis), host.sum(axis))
        same(array.argmax(axis), host.argmax(axis))
        same(array.cumsum(axis), host.cumsum(axis))


def test_any_axes_of_any_view():
    rng = np.random.default_rng(2)
    for _ in range(60 if FULL else 6):
        host = values(rng, rng.integers(1, 9, rng.integers(1, 5)), "i4", 5)
        array = scattered(rng, host)
        axes = tuple(int(axis) for axis in rng.permutation(host.ndim)[: rng.integers(0, host.ndim + 1)])
        keepdims = bool(rng.integers(2))
        same(kl.sum(array, axes, keepdims=keepdims), host.sum(axes, keepdims=keepdims))
        last = np.moveaxis(host, sorted(axes), range(-len(axes), 0))
        same(kl.argmin(array, axes), last.reshape(*last.shape[: host.ndim - len(axes)], -1).argmin(-1))
        axis = int(rng.integers(-host.ndim, host.ndim)) if axes else None
        same(kl.cumsum(array, axis), host.cumsum(axis))


@pytest.mark.parametrize("dtype", quick_or_all(["bool", "uint8", "float16"]))
def test_types_follow_numpy(dtype):
    host = values(np.random.default_rng(3), (300, 5), dtype, 2)
    array = kl.load(host)
    for name in quick_or_all(
        ["sum", "max", "argmin", "cumsum"],
        ["sum", "prod", "min", "max", "argmin", "argmax", "any", "all", "cumsum"],
    ):
        if name == "prod" and host.dtype.kind == "f":
            same(array[:9].prod(0), host[:9].prod(0))
        else:
            same(getattr(kl, name)(array, 0), getattr(np, name)(host, 0))
    expected = host.astype("f8").mean(0).astype(host.mean().dtype)
    close(kl.mean(array, 0), expected, 4 * np.finfo(expected.dtype).eps)


def test_the_other_reductions():
    rng = np.random.default_rng(4)
    host = rng.uniform(0.5, 1.5, (40, 50))
    array = kl.load(host)
    close(kl.prod(array, 1), host.prod(1))
    close(kl.cumprod(array, 1), host.cumprod(1))
    close(kl.std(array, 0, ddof=1, keepdims=True), host.std(0, ddof=1, keepdims=True))
    close(kl.var(array, correction=1), host.var(ddof=1))
    same(kl.any(array > 1.48, 1), (host > 1.48).any(1))
    same(kl.all(array > 0.52, 1), (host > 0.52).all(1))
    same(kl.sum(array * 10, 1, "int8"), (host * 10).sum(1, "int8"))
    waves = values(rng, (30, 700), "c16", 3)
    same(kl.cumsum(waves, 1), waves.cumsum(1))
    close(kl.var(waves, 1), waves.var(1))


def test_numpys_functions_and_host_data():
    host = np.arange(12.0).reshape(3, 4)
    array = kl.load(host)
    for function in (np.sum, np.mean, np.std, np.argmax, np.cumsum, np.add.reduce, np.add.accumulate):
        result = function(array, axis=1)
        assert isinstance(result, kl.Array)
        np.testing.assert_allclose(result, function(host, axis=1), strict=True)
    assert isinstance(kl.sum(host.tolist(), 1), np.ndarray)


def test_nan_is_carried_and_ties_go_to_the_first():
    host = np.zeros((4, 20000), "f4")
    host[0] = -np.inf
    host[1, [19000, 77]] = 5
    host[2, [5, 18000, 19001]] = np.inf, np.nan, np.nan
    for array, axis in ((kl.load(host), 1), (kl.load(host.T.copy()), 0)):
        assert kl.argmax(array, axis).tolist() == [0, 77, 18000, 0]
        same(kl.max(array, axis), host.max(1))


def test_floats_stay_accurate_and_repeat_exactly():
    assert kl.var(kl.load(np.array([4, 7, 13, 16], "f4") + 1e7)).item() == 22.5
    host = np.random.default_rng(5).random(300_000, "f4")
    array = kl.load(host)
    close(kl.cumsum(array), host.cumsum(dtype="f8").astype("f4"), 1e-6)
    same(kl.cumsum(array), kl.cumsum(array).get())


@pytest.mark.skipif(EMULATES_GPU, reason="emulated groups take too long")
@pytest.mark.always
def test_long_axes():
    pairs = kl.ones((3_000_000, 2), "float32")
    same(kl.sum(pairs, 1), np.full(3_000_000, 2, "f4"))
    assert kl.sum(kl.ones((2**25, 2), "float32"), 0).tolist() == [2**25] * 2
    assert (
        kl.sum(kl.ones(2**25, "float32")).item() == kl.cumsum(kl.ones(2**25, "float32"))[-1].item() == 2**25
    )


def test_a_row_of_more_tiles_than_one_look_back_reaches():
    host = values(np.random.default_rng(8), 2048 * 600 + 5, "c16", 3)
    same(kl.cumsum(host), host.cumsum())


@pytest.mark.skipif(not FULL, reason="it takes 2 GiB")
def test_positions_past_32_bits():
    if kl.default_device().info().max_allocation_bytes < 2**31 + 5:
        pytest.skip("the device has no block that large")
    array = kl.zeros(2**31 + 5, "uint8")
    array[2**31 + 3] = 1
    assert kl.argmax(array).item() == kl.nonzero(array)[0].item() == 2147483651
    assert array[[2**31 + 3, 0]].tolist() == [1, 0]


def test_a_pending_input_is_fused_and_a_later_write_does_not_show():
    array = kl.load(np.arange(6000.0).reshape(200, 30)).copy_to_device()
    squares = array * array
    before = kl.kernel_stats().launches
    totals = kl.sum(squares, 1)
    kl.evaluate(totals)
    assert kl.kernel_stats().launches == before + 1 and squares.info().pending
    array[...] = 0
    same(totals, (np.arange(6000.0).reshape(200, 30) ** 2).sum(1))


def test_totals_and_places_of_absolute_values_are_one_kernel_each():
    array = kl.load([2, -3, 3, -1, 1] * 500).copy_to_device()
    for function, expected in ((kl.sum, 5000), (kl.argmax, 1), (kl.argmin, 3)):
        before = kl.kernel_stats().launches
        assert function(abs(array)).item() == expected and kl.kernel_stats().launches == before + 1


def test_a_vector_types_components_are_reduced_apart():
    host = values(np.random.default_rng(6), (50, 7, 3), "f4")
    array = kl.load(host, "float32x3")
    assert kl.sum(array, 0).dtype == "float32x3"
    same(kl.sum(array, 0), host.sum(0))
    same(kl.argmax(array), host.reshape(-1, 3).argmax(0))
    same(kl.cumsum(array, 1), host.cumsum(1))


@pytest.mark.always
def test_an_empty_row():
    empty = kl.load([])
    for result in (empty + empty, kl.sort(empty), kl.cumsum(empty)):
        same(result, [])
    assert kl.sum(empty).item() == 0
    with pytest.raises(kl.ArgumentError, match="empty"):
        kl.max(empty)


def test_empty_arrays():
    host = np.zeros((0, 3), "f4")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for name in ["sum", "prod", "any", "all", "mean", "var", "cumsum"]:
            for axis in (0, 1, None):
                same(getattr(kl, name)(host, axis), getattr(np, name)(host, axis))
    same(kl.argmax(host, 1), host.argmax(1))
    with pytest.raises(kl.ArgumentError, match=r"argmin: the array, of shape \(0, 3\), is empty"):
        kl.argmin(host, 0)


def test_folds_keep_the_order_of_an_operator_that_does_not_commute():
    assert kl.fold_list("a + b", 0, [1, 2, 3]).tolist() == [0, 1, 3]
    assert kl.fold("max(a, b)", 7, [1, 2, 3]) == 7
    assert kl.fold("a + b", 0.5, np.array([], "i4")) == 0.5
    rng = np.random.default_rng(7)
    for shape, axis in (((1,), 0), ((40000,), 0), ((3000, 3), 0), ((50, 20), 1)):
        host = values(rng, shape, "i4") * (rng.random(shape) < 0.01)
        rows = np.moveaxis(host, axis, 0)
        running = [np.full(rows.shape[1:], -1, "i4")]
        for row in rows:
            running.append(np.where(row == 0, running[-1], row))
        same(kl.fold("b == 0 ? a : b", -1, host, axis), running[-1])
        same(kl.fold_list("b == 0 ? a : b", -1, host, axis), np.stack(running[:-1], axis))


def test_a_folds_type_holds_its_formulas_results():
    close(kl.fold("hypot(a, b)", 0, np.array([3, 4, 12], "i4")), np.float64(13))
    close(kl.fold("a + b + 0.5", 1, np.array([3, 4], "f4")), np.float32(9))
    close(kl.fold("a + b + 1.5", 1, np.array([3, 4], "f4")), np.float32(11))
    assert kl.fold("a * b", 1, np.arange(1, 21)) == functools.reduce(int.__mul__, range(1, 21))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda a: kl.sum(a, 2), r"sum: shape \(2, 3\) has no axis 2"),
        (lambda a: kl.max(a, (0, -2)), "axis 0 is given twice"),
        (lambda a: kl.cumsum(a, (0, 1)), "`axis` must be"),
        (lambda a: kl.argmax(a * 1j), "complex128, which has no order"),
        (lambda a: kl.fold("a + c", 0, a), r"fold: `c` is not one of the variables \(a, b\)"),
        (lambda a: kl.fold("+".join("ab" * 600), 0, a), "more than the limit of 1000"),
    ],
)
def test_bad_input_names_its_cause(call, message):
    with pytest.raises(kl.ArgumentError, match=message):
        call(kl.ones((2, 3)))


@pytest.mark.parametrize("formula", ["a - b", "b / a", "a ** b"])
def test_a_fold_that_is_plainly_not_associative_is_refused(formula):
    with pytest.raises(kl.ArgumentError, match="not associative"):
        kl.fold(formula, 1, [1, 2, 3])


@pytest.mark.parametrize("length", quick_or_all([14], [9, 14, 31]))
def test_many_short_rows_have_the_bits_of_a_few(each_device, length):
    host = np.random.default_rng(length).normal(size=(9000, length)).astype("float32")
    host[7, 3] = np.nan
    many, few = kl.load(host), kl.load(host[:300])
    assert_array_equal(many.max(1).get(), host.max(1))
    shares = (many / (many * many).sum(1, keepdims=True)).get()
    assert_allclose(shares, host / (host * host).sum(1, keepdims=True), 1e-5)
    if not each_device.info().gpu:
        assert_array_equal(shares[:300], (few / (few * few).sum(1, keepdims=True)).get())


@pytest.mark.parametrize("length", [16, 17, 40_000])
def test_a_variance_keeps_its_digits_whatever_the_sample_holds(each_device, length):
    noise = np.random.default_rng(0).normal(size=length)
    is_sampled = abs(np.arange(length) - length / 2) < length / 32
    for host in (
        1e9 + noise,
        np.sort(noise),
        noise + 1e8 * is_sampled,
        noise + 1e8 * (np.arange(length) == 0),
    ):
        assert kl.load(host).var().item() == pytest.approx(statistics.pvariance(host), rel=3e-14)


def test_a_long_product_of_factors_near_one_does_not_drift(each_device):
    host = (1 + np.random.default_rng(0).normal(size=300_000) / 1e6).astype("float32")
    exact, ours = np.cumprod(host.astype(float)), kl.load(host)
    assert ours.cumprod().dtype == ours.prod().dtype == "float32"
    assert_allclose(ours.cumprod().get(), exact, 2e-7)
    assert_allclose(ours.prod().item(), exact[-1], 2e-7)


@pytest.mark.parametrize("dtype", quick_or_all(["float32"], ["float32", "float64", "float16"]))
def test_the_first_of_equal_extremes_in_long_rows(dtype):
    rows = -np.abs(np.random.default_rng(0).normal(size=(6, 70_001))).astype(dtype) - 1
    rows[0, [1023, 1024, 69_000]] = -0.0, 0.0, 0.0
    rows[1, [5, 66_000, 70_000]] = np.inf, -np.nan, np.nan
    rows[2], rows[3, -1], rows[4, [2048, 65_536]] = -np.inf, -0.5, np.finfo(dtype).smallest_subnormal
    assert_array_equal(kl.load(rows).argmax(1).get(), rows.argmax(1))
    assert_array_equal((-kl.load(rows)).argmin(1).get(), rows.argmax(1))
