"""What a NumPy or CuPy program finds in the package besides its operations."""

import inspect
import io
import pickle

import kernlink as kl
import numpy as np
import pandas as pd
import pytest
from samples import same


def test_functions_have_signatures_and_pickle_by_name():
    assert str(inspect.signature(kl.take)) == "(a, indices, axis=None, out=None, mode='raise')"
    assert list(inspect.signature(kl.zeros(1).trace).parameters)[:2] == ["offset", "axis1"]
    assert "mode: One of 'raise', 'wrap', 'clip'." in kl.take.__doc__
    for function in (kl.take, kl.add, kl.linalg.eigh, kl.Array.sum, kl.random.Generator.beta, kl.add.reduce):
        assert pickle.loads(pickle.dumps(function)) == function


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("datetime64", "dates are out of Kernlink's scope"),
        ("ma", "masked arrays are out of"),
        ("polyint", "numpy.polyint takes an Array"),
        ("nonsense", "has no attribute 'nonsense'$"),
    ],
)
def test_a_missing_name_says_why(name, message):
    with pytest.raises(AttributeError, match=message):
        getattr(kl, name)


@pytest.mark.parametrize("dtype", ["U3", "datetime64[D]", object, [("x", float)]])
def test_a_type_that_is_out_of_scope_says_so(dtype):
    with pytest.raises(kl.ArgumentError, match="out of Kernlink's scope"):
        kl.zeros(2, dtype)


def test_importing_and_computing_need_no_numpy(python):
    script = (
        "import sys, kernlink as np; float(np.sum(np.linspace(0, np.pi, 9))); print('numpy' in sys.modules)"
    )
    assert python(script) == "False\n"


def test_files_pass_between_numpy_and_us(each_device, tmp_path):
    host = np.arange(6.0).reshape(2, 3) / 7
    kl.save(tmp_path / "a", kl.array(host).T)
    same(np.load(tmp_path / "a.npy"), host.T)
    same(kl.load(str(tmp_path / "a.npy"), mmap_mode="r"), host.T)
    for save in (kl.savez, kl.savez_compressed):
        save(tmp_path / "b.npz", kl.arange(3), grid=kl.array(host), title="scan")
        with kl.load(tmp_path / "b.npz") as archive:
            assert sorted(archive.files) == ["arr_0", "grid", "title"] and archive["title"] == "scan"
            same(archive["grid"].get(), host)
    kl.savetxt(tmp_path / "c.txt", kl.array(host), delimiter=";")
    same(kl.loadtxt(tmp_path / "c.txt", delimiter=";", usecols=(0, 2)).get(), host[:, ::2])
    assert kl.genfromtxt(io.StringIO("1,,3"), delimiter=",", filling_values=0).tolist() == [1, 0, 3]
    with pytest.raises(kl.ArgumentError, match="`read` opens other formats"):
        kl.load(tmp_path / "c.txt")
    with pytest.raises(kl.ArgumentError, match="never writes the file"):
        kl.load(tmp_path / "a.npy", "r+")


def test_printing_follows_numpys_options(each_device):
    host = np.linspace(0, 1, 200_000).reshape(400, -1)
    with kl.printoptions(precision=2, edgeitems=2):
        assert str(kl.array(host)) == str(host)


def test_assertions_compare_arrays(each_device):
    kl.testing.assert_allclose(kl.arange(3) / 10, [0, 0.1, 0.2])
    with pytest.raises(AssertionError, match="Mismatched elements: 1 / 3"):
        kl.testing.assert_array_equal(kl.arange(3), kl.array([0, 1, 5]))


def test_top_k(each_device):
    host = np.random.default_rng(0).permutation(35).reshape(5, 7)
    values, places = kl.top_k(kl.array(host), 3, axis=0)
    same(values, np.sort(host, 0)[:-4:-1])
    same(np.take_along_axis(host, places.get(), 0), values.get())
    same(kl.top_k(kl.array(host), 2, mode="smallest").values, np.sort(host)[:, :2])


@pytest.mark.parametrize("span", [50, 10**6, 2**62])
def test_long_rows_of_integers_take_each_way_to_their_distinct_values(each_device, span):
    host = np.random.default_rng(1).integers(-span, span, 9000)
    for flags in [(False, False, True), (True, True, True)]:
        for got, expected in zip(kl.unique(kl.array(host), *flags), np.unique(host, *flags), strict=True):
            same(got, expected)


def test_a_function_that_depends_on_order_goes_down_many_columns(each_device):
    host = np.random.default_rng(2).integers(-9, 9, (3, 5, 700))
    same(kl.subtract.accumulate(kl.array(host), 1), np.subtract.accumulate(host, 1))
    same(kl.subtract.reduceat(kl.array(host), [3, 0, 4], 1), np.subtract.reduceat(host, [3, 0, 4], 1))


def test_frexp_takes_every_exponent(each_device):
    for dtype in ("float16", "float32", "float64"):
        limits = np.finfo(dtype)
        host = np.ldexp(
            np.array(-0.75, dtype), np.arange(limits.minexp - limits.nmant + 2, limits.maxexp + 1)
        )
        for got, expected in zip(kl.frexp(kl.array(host)), np.frexp(host), strict=True):
            same(got, expected)


def test_einsum_takes_the_order_of_least_work(each_device):
    # From the left, the first product alone would need 80 GB.
    column, row = kl.ones((100_000, 1)), kl.ones((1, 100_000))
    assert kl.einsum("ij,jk,kl->il", column, row, column)[7, 0] == 100_000
    assert kl.linalg.multi_dot([column, row, column])[7, 0] == 100_000
    letters = "abcdefghijklm"
    chain = ",".join(letters[at : at + 2] for at in range(12))
    assert kl.einsum(chain, *[kl.array([[1, 1], [1, 0]])] * 12).tolist() == [[233, 144], [144, 89]]


def test_the_array_apis_inspection(each_device):
    xp = kl.zeros(1).__array_namespace__(api_version="2025.12")
    info = xp.__array_namespace_info__()
    assert info.default_device() == each_device and each_device in info.devices()
    assert list(info.dtypes(kind="unsigned integer")) == ["uint8", "uint16", "uint32", "uint64"]
    assert info.default_dtypes()["real floating"] == xp.zeros(1).dtype


def test_cupys_ways_to_wait_and_to_time(each_device):
    start, end = kl.cuda.Event(), kl.cuda.Event()
    with kl.cuda.Device(kl.cuda.runtime.getDevice()), kl.cuda.Stream() as stream:
        start.record()
        total = kl.arange(1000).sum()
        end.record(stream)
        end.synchronize()
    kl.cuda.Stream.null.synchronize()
    assert not total.info().pending and kl.cuda.get_elapsed_time(start, end) >= 0
    assert kl.get_array_module(1, total) is kl and kl.get_array_module([1]) is np
    same(kl.asnumpy(total), np.array(499_500))
    with pytest.raises(kl.DeviceError, match="no device number 99"):
        kl.cuda.Device(99)


def test_a_byte_order_is_kept_or_refused(cpu, tmp_path):
    assert kl.frombuffer(b"\0\1\0\2", kl.dtype(">u2")).tolist() == [1, 2]
    kl.arange(2, dtype="uint16").tofile(tmp_path / "raw")
    assert kl.fromfile(tmp_path / "raw", kl.dtype(">u2")).tolist() == [0, 256]
    assert bytes(kl.arange(2, dtype="uint16")) == b"\0\0\1\0"
    for call in (kl.zeros(2, "uint8").view, kl.arange(2).astype, lambda dtype: kl.array([1], dtype)):
        with pytest.raises(kl.ArgumentError, match="never big-endian"):
            call(">u2")


@pytest.mark.parametrize(
    "call",
    [
        lambda xp: xp.array([10**16 + 1, 2.0]) ** 2,
        lambda xp: xp.prod([10**18, 100.0]),
        lambda xp: xp.array([2**62 + 1, 2.5], "int64"),
        lambda xp: xp.array(["1.5", "2", None], dtype=float),
        lambda xp: xp.asarray(np.array(["7", "-3"]), int),
        lambda xp: xp.average(xp.ones(100_000, "float16")),
        lambda xp: round(xp.array([2.675])[0], 2),
        lambda xp: xp.nan_to_num(host := np.array([np.nan, 1]), copy=False) is host and host,
        lambda xp: np.where(xp.arange(2) > 0, "yes", "no"),
        lambda xp: np.broadcast_arrays(xp.arange(2), None)[1],
    ],
)
def test_pythons_own_values_are_taken_as_numpy_takes_them(cpu, call):
    same(np.asarray(call(kl)), call(np))


def test_pandas_keeps_its_labels_and_its_way_with_nan(cpu):
    series = pd.Series([100, np.nan, 4.0], list("abc"))
    assert kl.mean(series) == 52
    for call in (
        lambda xp: xp.sqrt(series.sort_values()),
        lambda xp: xp.arange(3) * series,
        lambda xp: xp.add(xp.ones(3), series),
    ):
        pd.testing.assert_series_equal(call(kl), call(np))
    assert isinstance(kl.asarray(series), kl.Array)
