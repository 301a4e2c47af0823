"""Dask arrays whose chunks are Arrays."""

import dask.array as da
import kernlink as kl
import numpy as np
import pytest
from distributed import Client, LocalCluster
from scipy import ndimage

VALUES = np.random.default_rng(4).integers(-9, 99, (23, 31)).astype("float32")
SCALE = """KERNEL void scale(GLOBAL float* out, GLOBAL const float* in, int n) {
  if (INDEX(x) < n) out[INDEX(x)] = 3 * in[INDEX(x)];
}"""


def chunked():
    return da.from_array(VALUES, (10, 16)).map_blocks(kl.load)


def same(lazy, expected, **tolerances):
    result = lazy.compute()
    assert isinstance(result, kl.Array)
    assert lazy.dtype == result.dtype == expected.dtype
    np.testing.assert_allclose(result.get(), expected, **tolerances)


def scaling(scale):
    return lambda chunk: scale(kl.zeros(chunk.shape, "float32"), chunk, chunk.size, threads=chunk.size).out


def test_blocks_stay_on_the_device(kernel):
    x = chunked()
    lazy = np.sqrt(abs(x.map_blocks(scaling(kernel(SCALE))) - x.T.T) + 1)[1:, ::2].rechunk(7)
    downloads = kl.memory_stats().downloads
    kl.evaluate(lazy.compute())
    assert kl.memory_stats().downloads == downloads
    same(lazy, np.sqrt(abs(2 * VALUES) + 1)[1:, ::2], rtol=1e-6)
    same(da.from_array(kl.load(VALUES), 12).astype("int16") + 1, VALUES.astype("int16") + 1)
    same(da.from_array(kl.load(VALUES), -1), VALUES)
    np.testing.assert_array_equal(x.map_blocks(kl.Array.get).compute(), VALUES, strict=True)


@pytest.mark.parametrize(
    ("boundary", "mode"),
    [
        ("none", "nearest"),
        ("nearest", "nearest"),
        ("reflect", "reflect"),
        ("periodic", "wrap"),
        (0, "constant"),
    ],
)
def test_overlaps(each_device, boundary, mode):
    weights = VALUES[:5, :5]
    lazy = chunked().map_overlap(kl.image.convolve, 2, boundary, kernel=weights)
    same(lazy, ndimage.convolve(VALUES, weights, mode=mode))


@pytest.mark.parametrize("axis", [None, 0, 1])
@pytest.mark.parametrize(
    "name", ["sum", "mean", "min", "max", "std", "any", "argmax", "nansum", "nanmean", "nanmin", "cumsum"]
)
def test_reductions(cpu, name, axis):
    result = getattr(da, name)(chunked(), axis=axis).compute()
    expected = getattr(np, name)(VALUES, axis=axis)
    assert isinstance(result, kl.Array) and result.dtype == expected.dtype
    np.testing.assert_allclose(result.get(), expected, rtol=1e-5)


def test_products_and_picks(cpu):
    x = chunked()
    np.testing.assert_array_equal(x.dot(x.T).compute(), VALUES @ VALUES.T)
    same(x[[1, 20]].clip(0, 50), VALUES[[1, 20]].clip(0, 50))


def test_numpys_functions_keep_an_array_on_its_device(each_device):
    a = kl.load(VALUES)
    for call in (
        lambda x: np.concatenate((x, VALUES), axis=1),
        lambda x: np.stack([x, x], -1),
        lambda x: np.where(x > 3, x, 0),
        lambda x: np.full_like(x, 2.5, "int8", shape=(2,)),
        lambda x: np.ones_like(x, order="C"),
        lambda x: np.nansum(np.where(x > 50, np.nan, x), 1, keepdims=True),
        lambda x: np.nanmax(np.where(x > 50, np.nan, x), axis=0),
        lambda x: np.round(np.take(x, [3, 1], 1) / 8, 1),
        lambda x: np.round(np.clip(x, 0, 75).astype("int16"), -1),
        lambda x: np.arange(3, like=x),
    ):
        result = call(a)
        assert result.device == each_device
        np.testing.assert_array_equal(result.get(), call(VALUES), strict=True)
    np.testing.assert_array_equal(np.where(a > 90), np.where(VALUES > 90))
    np.testing.assert_array_equal(np.diff(a), np.diff(VALUES))


def test_a_cluster_of_processes_runs_a_kernel(cpu, monkeypatch):
    monkeypatch.setenv("KERNLINK_DEVICE", "cpu")
    scale = kl.Kernel("""__global__ void scale(float* out, const float* in, int n) {
        const int i = blockIdx.x * blockDim.x + threadIdx.x;
        if (i < n) out[i] = 3 * in[i];
    }""")
    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
    }
    with LocalCluster(**options) as cluster, Client(cluster):
        lazy = chunked().map_blocks(scaling(scale)).map_overlap(kl.image.erode, 1, "none", radius=1)
        too_large = lazy.map_blocks(lambda _: kl.allocate("uint8", 2**50).copy_to_device(), meta=lazy._meta)
        with pytest.raises(kl.OutOfMemory, match="limit"):
            too_large.compute()
        same(lazy.sum(axis=0), ndimage.grey_erosion(3 * VALUES, 3, mode="nearest").sum(axis=0))
