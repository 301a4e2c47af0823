"""Other libraries compute on Arrays, on the device, and agree with what they give for NumPy's arrays."""

import os
from unittest import mock

import dask.array as da
import einops.array_api as einops
import kernlink as kl
import numpy as np
import pytest
import scipy.special
import xarray as xr
from samples import on_device

RNG = np.random.default_rng(21)
LABELS = RNG.integers(0, 3, 600)
X = RNG.normal(size=(600, 8)) * np.arange(1, 9) + LABELS[:, None]
Y = X @ RNG.normal(size=8) + RNG.normal(size=600)


def check(call, *hosts, tolerance=1e-9):
    """A few numbers may be downloaded, such as a shape that depends on values, but not the data."""
    arrays = [on_device(host) for host in hosts]
    sizes, get = [], kl.Array.get
    with mock.patch.object(kl.Array, "get", lambda self: sizes.append(self.size) or get(self)):
        result = call(*arrays)
    assert isinstance(result, kl.Array | float) and max(sizes, default=0) < 100
    np.testing.assert_allclose(np.asarray(result), call(*hosts), rtol=tolerance, atol=tolerance)


@pytest.mark.parametrize(
    "call",
    [
        lambda x: np.percentile(x, [10, 90], axis=0),
        lambda x: np.einsum("ij,ik->jk", x, x),
        lambda x: np.linalg.norm(np.vstack([x, np.ones((2, 8))]), axis=1),
        lambda x: np.fft.rfft2(x).real,
        lambda x: np.lib.stride_tricks.sliding_window_view(x, 3, 0).mean(-1),
        lambda x: np.maximum.accumulate(np.add.outer(x[:, 0], x[0]), axis=1),
        lambda x: np.multiply(x, 2, out=np.ones_like(x), where=x > 0),
        lambda x: np.unique(np.round(x).astype(int), return_counts=True)[1],
        lambda x: np.nanstd(np.where(x > 9, np.nan, x), axis=0, ddof=1),
        lambda x: np.arange(600, like=x) + scipy.special.erf(x[:, 0]),
    ],
)
def test_numpys_functions_and_ufuncs(each_device, call):
    check(call, X)


def test_what_has_no_counterpart_runs_on_the_host_and_loses_no_write(cpu):
    x = kl.load([1.0, 2.0, 5.0])
    assert isinstance(scipy.special.gamma(x), kl.Array) and scipy.special.gamma(x).tolist() == [1, 1, 24]
    assert np.polyint(x).tolist() == [1 / 3, 1, 5, 0]
    with pytest.raises(kl.ArgumentError, match="cannot write an Array"):
        scipy.special.gamma(x, out=x)
    with pytest.raises(ValueError, match="read-only"):
        np.apply_over_axes(lambda a, axis: a, x, 0)[0] = 3


def test_a_numpy_array_that_is_a_target_is_written(each_device):
    host = np.zeros((2, 4))[:, ::2]
    host += kl.arange(2.0)
    kl.fill_diagonal(host, 7)
    assert kl.add(host, 1, out=host) is host and host.tolist() == [[8, 2], [1, 8]]


WITH_DISPATCH = """
import os
os.environ["SCIPY_ARRAY_API"] = "1"
import kernlink as kl, sklearn
from scipy import fft, signal, special, stats
from scipy.cluster import vq
from sklearn import decomposition, discriminant_analysis, linear_model, metrics, preprocessing
from test_other_libraries import LABELS, X, Y, check
sklearn.set_config(array_api_dispatch=True)
kl.set_default_device("{device}")
"""


@pytest.mark.parametrize(
    "checks",
    [
        """
check(lambda x: decomposition.PCA(3, svd_solver="full").fit_transform(x), X)
check(lambda x: decomposition.PCA(3, svd_solver="covariance_eigh").fit(x).components_, X)
check(lambda x, y: linear_model.Ridge(2.0, solver="svd").fit(x, y).predict(x), X, Y)
check(lambda x, c: discriminant_analysis.LinearDiscriminantAnalysis().fit(x, c).predict_proba(x), X, LABELS)
for scaler in ("StandardScaler", "MinMaxScaler", "MaxAbsScaler", "Normalizer"):
    check(lambda x: getattr(preprocessing, scaler)().fit_transform(x), X)
for metric in (metrics.r2_score, metrics.mean_squared_error, metrics.mean_absolute_error):
    check(lambda y: metric(y, 0.9 * y + 1), Y)
check(lambda c: metrics.accuracy_score(c, c % 2), LABELS)
check(lambda c: metrics.f1_score(c, c % 2, average="macro"), LABELS)
check(lambda x: metrics.pairwise.rbf_kernel(x, x[:9]), X)
""",
        """
check(lambda x: special.logsumexp(x, axis=1), X)
check(lambda x: special.softmax(x, axis=0), X)
check(lambda x: stats.zscore(x, ddof=1), X)
check(lambda x: stats.skew(x) + stats.kurtosis(x) + stats.variation(x) + stats.gmean(abs(x)), X)
check(lambda x: abs(fft.ifft(fft.rfft(x, axis=0))), X)
check(lambda y: signal.fftconvolve(y, y[:50]), Y)
check(lambda x: vq.whiten(x), X)
""",
    ],
    ids=["scikit-learn", "scipy"],
)
def test_array_api_dispatch(each_device, python, monkeypatch, checks):
    monkeypatch.setenv("PYTHONPATH", os.path.dirname(__file__), prepend=":")
    assert python(WITH_DISPATCH.format(device=each_device) + checks + "print('done')") == "done\n"


@pytest.mark.parametrize(
    "call",
    [
        lambda field: (field - field.mean("time")) / field.std("time"),
        lambda field: np.sin(field).where(field > 0).max("place"),
        lambda field: field.isel(time=[5, 1]).T.cumsum("place"),
        lambda field: xr.concat([field, 2 * field], "run").diff("time").sum("run"),
        lambda field: field.rolling(time=3).mean().shift(place=1).fillna(0),
        lambda field: xr.dot(field, field, dim="time") + field.median("time"),
        lambda field: field.groupby("season").mean(),
    ],
)
def test_xarray(each_device, call):
    coordinates = {"season": ("time", np.arange(600) % 4)}
    check(lambda x: call(xr.DataArray(x, coordinates, ("time", "place"))).data, X)


def test_einops(each_device):
    check(lambda x: einops.rearrange(x, "(a b) (c d) -> c (b a) d", b=3, d=2), X)
    check(lambda x: einops.reduce(x, "(a b) c -> c a", "max", b=4), X)
    check(lambda x: einops.repeat(x, "a b -> (r b) a", r=2), X)
    check(lambda x: einops.unpack(einops.pack([x, x[:, 0]], "a *")[0], [[2], [7]], "a *")[1], X)


@pytest.mark.parametrize(
    "call",
    [
        lambda x: (x + 1j * x[::-1]).var(axis=0),
        lambda x: da.percentile(x[:, 0], [10, 50, 90]),
        lambda x: da.nanpercentile(x, 30, axis=0),
        lambda x: da.tensordot(x, x, (0, 0)) + da.diff(x, axis=0).mean(),
        lambda x: da.median(x, axis=1) + da.nanvar(x, axis=1),
        lambda x: da.linalg.norm(da.tril(x), axis=0),
    ],
)
def test_dask(each_device, call):
    check(lambda x: call(da.from_array(x, (250, 8), name=False, asarray=False)).compute(), X)
