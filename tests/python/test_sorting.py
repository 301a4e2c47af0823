import kernlink as kl
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from samples import TYPES, close, quick_or_all, same, scattered, values

pytestmark = pytest.mark.usefixtures("each_device")


def stable_order(host, axis=-1, descending=False):
    """NaN comes last and ties keep their order, in both directions."""
    ranks = np.unique(host, return_inverse=True, equal_nan=True)[1].reshape(host.shape)
    return np.argsort(np.where(host != host, host.size, -ranks if descending else ranks), axis, stable=True)


def require_sorted(host, axis=-1, descending=False, array=None):
    array = kl.load(host) if array is None else array
    order = stable_order(host, axis, descending)
    same(kl.argsort(array, axis, descending=descending), order)
    got = kl.sort(array, axis, descending=descending).get()
    assert got.dtype == host.dtype and got.tobytes() == np.take_along_axis(host, order, axis).tobytes()


def any_bits(rng, shape, dtype):
    if dtype == "bool":
        return values(rng, shape, dtype)
    host = rng.integers(0, 256, (*shape, np.dtype(dtype).itemsize), "u1").view(dtype)[..., 0]
    special = (
        [0.0, -0.0, np.inf, -np.inf, np.nan, -np.nan]
        if host.dtype.kind == "f"
        else [0, 1, np.iinfo(dtype).max]
    )
    return np.where(rng.random(shape) < 0.2, rng.choice(np.array(special, dtype), shape), host)


@pytest.mark.always
def test_rows_at_each_threshold():
    rng = np.random.default_rng(0)
    for length in (
        1,
        2,
        3,
        127,
        128,
        129,
        2047,
        2048,
        2049,
        4095,
        4096,
        4097,
        8191,
        8192,
        8193,
        32767,
        32768,
        32769,
    ):
        require_sorted(any_bits(rng, (3 if length < 6000 else 1, length), "float32"))
    require_sorted(any_bits(rng, (3000, 5), "float32"))
    require_sorted(any_bits(rng, (2, 40000), "float32"))


@pytest.mark.parametrize("dtype", quick_or_all(["int8", "float64"], TYPES))
def test_each_type_in_each_direction(dtype):
    rng = np.random.default_rng(1)
    for descending in quick_or_all([True], [False, True]):
        for length in (300, 6000):
            require_sorted(any_bits(rng, (2, length), dtype), descending=descending)


@pytest.mark.parametrize("dtype", ["float32", "float64", "int32", "uint32", "int64", "uint64"])
@pytest.mark.parametrize("descending", [False, True])
def test_values_keep_their_bits_in_rows_of_middling_length(dtype, descending):
    rng = np.random.default_rng(2)
    rows = any_bits(rng, (5, 2501), dtype)
    # Rows of one value, of zeros alone, and with no NaN or -0.
    rows[1], rows[2], rows[3] = rows[0, 0], np.where(rows[2] > 0, 0.0, -0.0), rng.integers(0, 50, 2501)
    for pick in (np.s_[:], np.s_[4], np.s_[:, 1::2], np.s_[0, :7]):
        expected = np.take_along_axis(rows[pick], stable_order(rows[pick], -1, descending), -1)
        assert kl.sort(kl.load(rows)[pick], descending=descending).get().tobytes() == expected.tobytes()


@pytest.mark.parametrize("dtype", quick_or_all(["float32"], ["float32", "float64", "int64"]))
def test_one_row_that_the_cores_share(dtype):
    require_sorted(any_bits(np.random.default_rng(3), (300_001,), dtype))


@pytest.mark.parametrize("repeats", [1, 1000])
@pytest.mark.always
def test_nan_comes_last(repeats):
    got = kl.sort(np.tile(np.array([3, np.nan, -1, -np.nan, 2], "f4"), repeats))
    same(got, np.repeat(np.array([-1, 2, 3, np.nan, np.nan], "f4"), repeats))


def test_any_axis_of_a_view():
    rng = np.random.default_rng(2)
    host = values(rng, (7, 20, 5), "f4", 4)
    array = scattered(rng, host)
    for axis in range(3):
        require_sorted(host, axis, array=array)
    same(kl.sort(array, None), np.sort(host, None))
    same(kl.sort(np.zeros((0, 3))), np.zeros((0, 3)))
    same(kl.argsort(np.zeros((2, 0))), np.zeros((2, 0), "i8"))


def test_vectors_and_complex_numbers_are_lexicographic():
    rng = np.random.default_rng(3)
    host = values(rng, (3000, 3), "f4", 2)
    array = kl.load(host, "float32x3")
    same(kl.argsort(array), np.lexsort(host.T[::-1]))
    assert kl.sort(array, descending=True).tolist() == sorted(host.tolist(), reverse=True)
    waves = values(rng, 200, "c8", 2)
    waves[:3] = complex(np.nan, 0), complex(-2, np.nan), complex(np.nan, np.nan)
    same(kl.argsort(waves), np.argsort(waves, stable=True))


@pytest.mark.parametrize("method", ["linear", "lower", "higher", "nearest", "midpoint"])
def test_quantiles(method):
    host = np.random.default_rng(4).normal(size=(6, 11, 5)).astype("f4")
    host[1, 2, 3] = np.nan
    for q, axis, keepdims in (([0, 0.25, 0.77, 1], 1, False), (0.35, (0, 2), True)):
        expected = np.quantile(host, q, axis, method=method, keepdims=keepdims)
        close(kl.quantile(host, q, axis, method=method, keepdims=keepdims), expected, 1e-6)


def test_medians():
    same(kl.median([5, 1, 2, 9]), np.float64(3.5))
    assert kl.median([np.inf, np.inf, 1.0]) == kl.quantile([1.0, np.inf], 0.9) == np.inf
    with pytest.raises(kl.ArgumentError, match="`q` must be from 0 to 1, not 50"):
        kl.quantile([1, 2], 50)
    assert np.isnan(kl.median([]))


@pytest.mark.parametrize("bins", [1] + [edge + step for edge in (1024, 6144, 65537) for step in (-1, 0, 1)])
def test_bincount(bins):
    rng = np.random.default_rng(5)
    host = np.append(rng.integers(0, bins, 270_000), bins - 1)
    weights = rng.normal(size=host.size)
    same(kl.bincount(host), np.bincount(host))
    close(kl.bincount(host, weights, bins + 2), np.bincount(host, weights, bins + 2))


def test_histograms():
    rng = np.random.default_rng(6)
    host = np.round(rng.normal(size=(300, 200)), 1)
    weights = rng.random(host.shape)
    for options in ({}, {"bins": 20, "range": (-1, 1)}, {"bins": [-np.inf, -1, -1, 0.1, 2]}):
        counts, edges = kl.histogram(host, **options)
        same(counts, np.histogram(host, **options)[0])
        same(edges, np.histogram(host, **options)[1])
    options = {"bins": 7, "range": (-2, 1), "weights": weights, "density": True}
    close(kl.histogram(host, **options).counts, np.histogram(host, **options)[0])
    levels = values(rng, 5000, "u1", 255)
    same(kl.histogram(levels, 256, (0, 256)).counts, np.bincount(levels, minlength=256))
    same(kl.histogram([np.nan, 1.0, 1.0], 2, (0, 1)).counts, [0, 2])
    for odd in ([], [3.0, 3.0]):
        same(kl.histogram(odd).counts, np.histogram(odd)[0])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: kl.bincount([1, -2]), "but one is -2"),
        (lambda: kl.bincount([1, 2**40]), "but one is 1099511627776"),
        (lambda: kl.bincount([1.5]), "takes integers, not float64"),
        (lambda: kl.bincount([1, 2], [1.0]), r"weights have shape \(1\), but the array has shape \(2\)"),
        (lambda: kl.histogram([1.0, np.nan]), "give a `range`"),
        (lambda: kl.histogram([1.0], 0), "`bins` must be a count"),
        (lambda: kl.histogram([1.0], [2, 1]), "that rise"),
        (lambda: kl.sort(3), r"shape \(\) has no axis -1"),
    ],
)
def test_bad_input_names_its_cause(call, message):
    with pytest.raises(kl.ArgumentError, match=message):
        call()


def test_integer_edges_are_exact(each_device):
    times = 1_700_000_000 * 10**9 + np.arange(10)
    for density in (False, True):
        got, expected = (xp.histogram(times, times[::3], density=density) for xp in (kl, np))
        assert np.allclose(got[0], expected[0]) and np.array_equal(got[1], expected[1])


def test_an_unknown_kind_of_sort_is_refused():
    with pytest.raises(kl.ArgumentError, match="kind"):
        kl.sort([2, 1], kind="nonsense")


def test_short_rows_of_wide_keys_whose_highest_digits_do_and_do_not_settle_the_order(each_device):
    rng = np.random.default_rng(9)
    clustered = rng.integers(0, 900, 1500) + (rng.integers(0, 2, 1500) << 60)
    few_ties = rng.integers(0, 3, 1500) + (rng.integers(0, 900, 1500) << 50)
    rows = np.stack([rng.integers(-(2**63), 2**63 - 1, 1500), clustered, few_ties, np.full(1500, 7)])
    same(kl.argsort(kl.load(rows)), np.argsort(rows, stable=True))


@pytest.mark.parametrize(
    "dtype", quick_or_all(["int16", "float32"], ["uint8", "int16", "float32", "int64", "float64"])
)
def test_many_short_rows_keep_the_bits_and_the_order_of_equal_elements(each_device, dtype):
    rng = np.random.default_rng(5)
    for length in (1, 2, 3, 17, 64, 65, 333, 2048):
        rows = (rng.normal(size=(53, length)) * 40).astype("int64" if "int" in dtype else dtype).astype(dtype)
        if "float" in dtype:
            rows[20, :3], rows[40, -2:] = [0.0, -0.0, -np.inf][:length], np.nan
        expected = np.sort(rows, kind="stable")
        assert kl.sort(kl.load(rows)).get().tobytes() == expected.tobytes()
        np.testing.assert_array_equal(kl.sort(kl.load(rows[:20]), descending=True).get(), expected[:20, ::-1])


def wide_keys(kind, length):
    rng = np.random.default_rng(3)
    normal = rng.normal(size=length)
    specials = rng.choice([0.0, -0.0, np.nan, -np.nan, np.inf, -np.inf, 1e300, -1e-300], length)
    limits = np.iinfo("int64")
    return {
        "normal": normal,
        "specials": np.where(normal > 2, specials, normal),
        "close in runs": np.round(normal, 3) + rng.random(length) * 1e-12 * (normal > 1.5),
        "times": 1.7e9 + normal,
        "two clusters": np.sign(normal) * 1e12 + normal,
        "integers": np.where(
            normal > 2, limits.max - (normal > 2.5), rng.integers(limits.min, limits.max, length)
        ),
        "ties": rng.integers(0, 3000, length).astype("uint64") << np.uint64(52),
    }[kind]


@pytest.mark.parametrize(
    "kind", ["normal", "specials", "close in runs", "times", "two clusters", "integers", "ties"]
)
@pytest.mark.parametrize("descending", quick_or_all([False], [False, True]))
def test_long_rows_of_wide_keys_whose_coarse_keys_do_and_do_not_settle_the_order(
    each_device, kind, descending
):
    host = wide_keys(kind, 140_002).reshape(2, -1)
    opposite = -host if host.dtype.kind == "f" else ~host
    order = np.argsort(opposite if descending else host, kind="stable")
    assert_array_equal(kl.argsort(kl.load(host), descending=descending).get(), order)
    got = kl.sort(kl.load(host), descending=descending).get()
    assert_array_equal(got.view("uint64"), np.take_along_axis(host, order, 1).view("uint64"))


@pytest.mark.parametrize("dtype", quick_or_all(["float32"], ["bool", "int16", "int64", "float32", "float64"]))
@pytest.mark.parametrize("ends", [(-3, 3), (-np.inf, np.inf), (0, np.nan), (-3e38, 3e38), (1, 1)])
def test_many_searches_of_a_row_of_any_range(each_device, dtype, ends):
    rng, count = np.random.default_rng(0), (1 << 20 if each_device.info().gpu else 1 << 16) + 5
    with np.errstate(all="ignore"):
        inner = np.clip(rng.normal(size=900).round(2), ends[0], np.fmax(*ends) + 3 * np.isnan(ends[1]))
        row = np.sort((np.append(inner, ends) * (100 if dtype.startswith("int") else 1)).astype(dtype))
        others = np.append(rng.normal(size=99) * 3, [np.nan, np.inf, -np.inf, -0.0]).astype(dtype)
    values = rng.choice(np.append(row, others), count)
    for side in ("left", "right"):
        found = kl.searchsorted(kl.load(row), kl.load(values), side).get()
        assert_array_equal(found, np.searchsorted(row, values, side))


@pytest.mark.parametrize("dtype", quick_or_all(["float32"], ["uint8", "float32", "int64"]))
@pytest.mark.parametrize("length", [257, 512, 700, 1300, 2048])
def test_many_rows_of_several_blocks(each_device, dtype, length):
    host = np.random.default_rng(length).integers(0, 256, (21, length)).astype(dtype)
    assert_array_equal(kl.sort(kl.load(host)).get(), np.sort(host))


@pytest.mark.parametrize("spoiler", [None, -1.0, np.nan])
def test_long_rows_that_are_in_order_or_nearly(each_device, spoiler):
    host = np.arange(40_000.0).reshape(4, -1) // 3
    host[2, 4321] = host[2, 4321] if spoiler is None else spoiler
    assert_array_equal(kl.argsort(kl.load(host)).get(), np.argsort(host, kind="stable"))
    assert_array_equal(kl.argsort(-kl.load(host), descending=True).get(), np.argsort(host, kind="stable"))
    assert_array_equal(kl.sort(kl.load(host)).get(), np.sort(host))
