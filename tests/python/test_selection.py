"""In long lines, quantiles, partitions and the top few are selected rather than sorted."""

import kernlink as kl
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from samples import quick_or_all

pytestmark = pytest.mark.filterwarnings("ignore:invalid value")
KINDS = ["normal", "rising", "periodic", "ties", "constant", "holed", "mostly NaN", "misleading"]


@pytest.fixture(params=KINDS)
def kind(request):
    return request.param


@pytest.fixture(params=quick_or_all(["float64"], ["int16", "float32", "int64", "float64"]))
def row(request, kind, each_device):
    """It is just long enough to be selected from."""
    dtype = np.dtype(request.param)
    rng, length = (
        np.random.default_rng(1),
        ((24 << 20) if each_device.info().gpu else 1 << 19) // dtype.itemsize + 77,
    )
    values = rng.normal(size=length) * 3000
    if kind in ("holed", "mostly NaN") and dtype.kind == "f":
        values[rng.random(length) < (0.01 if kind == "holed" else 0.9999)] = np.nan
        values[:3] = [np.inf, -np.inf, 0]
    if kind == "misleading":
        # The sample does not reach the last few.
        values[-70:] = np.arange(20000, 20070)
    others = {
        "rising": np.sort(values),
        "periodic": np.arange(length) % 64,
        "ties": values // 2000,
        "constant": values * 0,
    }
    return others.get(kind, values).astype(dtype)


def test_quantiles_agree_with_numpy(row):
    ours, shares = kl.load(row), [0, 0.3, 0.9]
    assert_allclose(kl.median(ours).get(), np.median(row), 1e-6)
    assert_array_equal(
        kl.nanquantile(ours, shares, method="higher").get(), np.nanquantile(row, shares, method="higher")
    )
    pair = np.stack([row, -row[::-1]], 1)
    assert_allclose(
        kl.nanpercentile(kl.load(pair), 70, axis=0).get(), np.nanpercentile(pair, 70, axis=0), 1e-6
    )


def test_partitions_put_their_ranks_in_place(row):
    ours, expected = kl.load(row), np.sort(row)
    for kth in ([5], [len(row) // 2, len(row) // 2 + 9], [-1]):
        order, parted = kl.argpartition(ours, kth).get(), kl.partition(ours, kth).get()
        assert_array_equal(np.sort(order), np.arange(len(row)))
        for got in (row[order], parted):
            assert_array_equal(got[kth], expected[kth])
            assert_array_equal(np.concatenate([np.sort(part) for part in np.split(got, kth)]), expected)


def test_top_k_takes_the_first_of_equal_values_and_nan_last(row):
    for mode, keys in [("largest", -row), ("smallest", row)]:
        values, places = kl.top_k(kl.load(row)[None], 100, mode=mode)
        expected = np.argsort(keys, kind="stable")[None, :100]
        assert_array_equal(places.get(), expected)
        assert_array_equal(values.get(), row[expected])


@pytest.mark.parametrize("dtype", quick_or_all(["float32"], ["int8", "float32", "int64", "float64"]))
@pytest.mark.parametrize(
    ("shape", "k"), [((70, 3), 3), ((5, 700), 1), ((9, 1100, 4), 16), ((300, 33), 3), ((3, 9001), 5)]
)
def test_the_top_few_of_many_rows_are_those_of_a_stable_sort(each_device, shape, k, dtype):
    values = np.random.default_rng(k).integers(-90, 90, shape).astype(dtype)
    if "float" in dtype:
        values[0, 1:], values[1, 0] = np.nan, np.inf
    for mode, keys in [("largest", -values), ("smallest", values)]:
        expected = np.argsort(keys, axis=1, kind="stable")[:, :k]
        assert_array_equal(kl.top_k(kl.load(values), k, 1, mode)[1].get(), expected)


@pytest.mark.parametrize(
    ("length", "dtype"),
    [(64, "float32"), (745, "float64"), (5001, "int16"), (300, "uint64"), (257, "float16"), (20, "float32")],
)
def test_one_quantile_of_many_short_lines(each_device, length, dtype):
    rng = np.random.default_rng(length)
    limits = (np.finfo if dtype.startswith("float") else np.iinfo)(dtype)
    lines = np.abs(rng.normal(size=(7, length)) * 300).astype(dtype)
    lines[0], lines[1], lines[2, ::2] = lines[0] // 200, limits.max, limits.min
    if dtype.startswith("float"):
        lines[3, 5], lines[4, :9], lines[5] = np.nan, -np.inf, -lines[5]
    for q in (0, 0.5, 0.999, 1):
        for method in ("lower", "higher"):
            got = kl.quantile(kl.load(lines.T), q, 0, method=method).get()
            assert_array_equal(got, np.quantile(lines, q, 1, method=method), strict=True)
    # The first lines have many equal elements, so the next rank often has the same value.
    for part in (lines[[0, 3, 4, 5, 6]], lines[[0, 3, 4, 5, 6], 1:]):
        assert_allclose(kl.median(kl.load(part), 1).get(), np.median(part, 1), rtol=1e-3)
