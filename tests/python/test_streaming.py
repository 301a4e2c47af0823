"""Data that is four times the memory limit."""

import kernlink as kl
import numpy as np
import pytest
from samples import FULL
from scipy import ndimage, special

RANDOM = np.random.default_rng(9)
# A mebibyte, whose extents are no multiple of any piece's.
A = RANDOM.integers(-50, 50, (521, 503)).astype("float32")
B = RANDOM.random(A.shape, "float32")


@pytest.fixture
def limited(each_device):
    """Sets the limit, checks that it was kept, and collects the reports of progress."""
    reports = []
    kl.set_memory_limit(A.nbytes // 4)
    kl.set_progress_callback(lambda *report: reports.append(report))
    yield reports
    peak = kl.memory_stats().peak_bytes
    kl.set_progress_callback(None)
    kl.set_memory_limit(None)
    assert peak <= A.nbytes // 4


def same(array, expected, **tolerances):
    assert (array.dtype, array.shape) == (expected.dtype, expected.shape)
    np.testing.assert_allclose(array.get(), expected, **{"rtol": 0, **tolerances})


def test_expressions(limited):
    a, b = kl.load(A), kl.load(B)
    same(a * b + 2, A * B + 2)
    assert [done for _, done, _ in limited] == list(range(1, limited[-1][2] + 1))
    same(a - b[0] * b[:, :1], A - B[0] * B[:, :1])
    same(a.T[::-1] + b.T, A.T[::-1] + B.T)
    same(a[::2, 1::3] > 0, A[::2, 1::3] > 0)
    same(kl.arange(A.size).reshape(A.shape) * 2, np.arange(A.size).reshape(A.shape) * 2)
    same(kl.concat([a, b], 1), np.concatenate([A, B], 1))


def test_writes_keep_their_order(limited):
    a, expected = kl.load(A), A.copy()
    earlier = a + 1
    for array in (a, expected):
        array *= 2
        array[1:] = array[:-1]
        array[:, ::2] = 5
    same(a, expected)
    same(earlier, A + 1)


@pytest.mark.parametrize("axis", [None, 0, 1])
def test_reductions(limited, axis):
    a, b = kl.load(A), kl.load(B)
    for name in ("sum", "min", "argmax", "any"):
        same(getattr(kl, name)(a, axis=axis), getattr(np, name)(A, axis=axis))
    same(kl.argmin(a.T, axis=axis), np.argmin(A.T, axis=axis))
    same(
        kl.mean(a * b + 99, axis=axis),
        np.mean(A * B + 99, axis=axis, dtype=float).astype("float32"),
        rtol=1e-5,
    )
    same(kl.std(b, axis=axis), np.std(B, axis=axis, dtype=float).astype("float32"), rtol=1e-5)
    same(
        kl.fold("b == 0 ? a : b", 0, a + 51, axis=axis),
        (A + 51).ravel()[-1] if axis is None else (A + 51).take(-1, axis),
    )


def test_the_first_nan_wins_and_histograms_add_up(limited):
    values = A.copy()
    values[400, 7] = values[500, 1] = np.nan
    assert kl.argmax(kl.load(values)).item() == 400 * 503 + 7
    same(kl.histogram(kl.load(A), 7)[0], np.histogram(A, 7)[0])
    same(kl.bincount(kl.load(A.ravel() + 50, "int32")), np.bincount(A.ravel().astype(int) + 50))


@pytest.mark.parametrize(
    ("padding", "mode"), [("edge", "nearest"), ("reflect", "mirror"), ("wrap", "wrap"), (0, "constant")]
)
def test_filters(limited, padding, mode):
    a, weights = kl.load(A), np.ascontiguousarray(A[:4, :5])
    same(kl.image.convolve(a, weights, padding=padding), ndimage.convolve(A, weights, mode=mode))
    same(kl.image.opening(a, (3, 9), padding=padding), ndimage.grey_opening(A, (7, 19), mode=mode))
    same(kl.image.gaussian(a, 2, padding=padding), ndimage.gaussian_filter(A, 2, mode=mode), atol=1e-4)


def test_a_picture_stays_one(limited):
    pixels = RANDOM.integers(0, 256, (600, 580, 3), "uint8")
    picture = kl.as_image(kl.load(pixels))
    result = kl.image.dilate(picture, 2)
    assert result.image == picture.image
    same(result, ndimage.grey_dilation(pixels, (5, 5, 1), mode="nearest"))
    kl.image.erode(picture, 1, out=picture)
    same(kl.image.negate(picture), 255 - ndimage.grey_erosion(pixels, (3, 3, 1), mode="nearest"))


def test_products(limited):
    a = kl.load(A)
    same(kl.dot(a, a.T), A @ A.T)
    same(a @ a[0], A @ A[0])
    same(kl.dot(a.ravel(), (a > 0).ravel()), np.dot(A.ravel(), (A > 0).ravel()))
    same(a[:520].reshape(4, 130, 503) @ a[:503, :9], A[:520].reshape(4, 130, 503) @ A[:503, :9])


def test_prices(limited):
    spot = 80 + 40 * B.astype(float).ravel()[: A.size // 2]
    terms = {"strike": 100, "expiry": 1, "rate": 0.05, "volatility": 0.2}
    d = (np.log(spot / 100) + 0.07) / 0.2
    call = spot * special.ndtr(d) - 100 * np.exp(-0.05) * special.ndtr(d - 0.2)
    prices = kl.finance.price("european", "call", spot=kl.load(spot), outputs=("value", "delta"), **terms)
    same(prices["value"], call, atol=1e-9)
    same(prices["delta"], special.ndtr(d), atol=1e-9)
    # With no dividend, an American call is a European one.
    same(
        kl.finance.price("american", "call", spot=kl.load(spot), steps=31, **terms)["value"], call, atol=0.02
    )
    assert limited[-1][0] == "finance.price"


def test_large_pieces_overlap_without_harm(each_device, python):
    if not each_device.info().gpu and not FULL:
        pytest.skip("the full run covers this device")
    assert python(f"""
import os, warnings, kernlink as kl, numpy as np
warnings.simplefilter("ignore", DeprecationWarning)
kl.set_default_device("{each_device}")
values = np.random.default_rng(0).integers(0, 9, (6001, 5003)).astype("float32")
kl.set_memory_limit(values.nbytes // 4)
a = kl.load(values)
for _ in range(3):
    a = a * 2 + a[::-1]
    values = values * 2 + values[::-1]
a += 1
values += 1
eroded = np.minimum(np.minimum(values[:-2], values[1:-1]), values[2:])
print((a.get() == values).all(), (a.max(axis=0).get() == values.max(axis=0)).all(),
      (kl.image.erode(a, (1, 0)).get()[1:-1] == eroded).all(),
      ((a @ (a[:7].T > 99)).get() == values @ (values[:7].T > 99)).all(), flush=True)
if (child := os.fork()) == 0:
    os._exit(0 if (a.get() == values).all() else 1)
print(os.waitpid(child, 0)[1], ((a + 1).get() == values + 1).all())
""").split() == ["True"] * 4 + ["0", "True"]


def test_what_cannot_be_streamed_names_its_bytes_and_loses_nothing(limited):
    a = kl.load(A) + 1
    for refused in (kl.sort, kl.cumsum, kl.fourier, kl.Array.copy_to_device):
        with pytest.raises(kl.OutOfMemory, match=rf"needs .*\d{{7}} bytes.*{A.nbytes // 4} bytes"):
            refused(a)
    same(a, A + 1)


def test_a_callback_can_end_a_job(limited):
    def stop(operation, done, total):
        if done == 3:
            raise KeyboardInterrupt

    a = kl.load(A)
    pending = a * 3
    kl.set_progress_callback(stop)
    for job in (pending.get, a.sum, lambda: kl.image.erode(a, 1)):
        with pytest.raises(KeyboardInterrupt):
            job()
    kl.set_progress_callback(None)
    same(pending, A * 3)
    same(a, A)
    with pytest.raises(kl.ArgumentError, match="a function or None"):
        kl.set_progress_callback(3)


@pytest.mark.parametrize("order", "CF")
def test_a_mapped_file_streams_and_never_changes(limited, order, tmp_path):
    np.save(tmp_path / "a.npy", np.asarray(A, order=order))
    a = kl.read(tmp_path / "a.npy", mmap=True)
    same(a.sum(axis=0), A.sum(axis=0))
    a += 1
    same(a, A + 1)
    np.testing.assert_array_equal(np.load(tmp_path / "a.npy"), A)
    kl.write(tmp_path / "a.npy", a * 2)
    same(a, A + 1)
    np.testing.assert_array_equal(np.load(tmp_path / "a.npy"), (A + 1) * 2)


def test_a_mapped_file_is_not_read_ahead(each_device, tmp_path):
    huge = np.lib.format.open_memmap(tmp_path / "huge.npy", "w+", "int32", (1 << 20, 1 << 16))
    huge[-1, :3] = 1, 2, 3
    del huge
    a = kl.read(tmp_path / "huge.npy", mmap=True)
    assert a.nbytes == 256 << 30
    assert (a[-1].sum().item(), (a[-1, :3] * 2).tolist(), a[-2:, 1].tolist()) == (6, [2, 4, 6], [0, 2])
    a[5, 5] = 9
    assert a[5].sum().item() == 9
    (tmp_path / "huge.npy").unlink()


def test_a_mapped_file_is_never_copied_whole(cpu, tmp_path):
    np.save(tmp_path / "a.npy", np.ones((4096, 2048), "float32"))
    a = kl.read(tmp_path / "a.npy", mmap=True)
    kl.set_memory_limit(None)
    a[0, 0] = 2
    assert kl.memory_stats().peak_bytes < a.nbytes // 8
    kl.set_memory_limit(a.nbytes // 4)
    doubled = a * 2
    assert kl.histogram(doubled, 2, range=(1, 5))[0].tolist() == [a.size - 1, 1]
    kl.set_memory_limit(None)
    assert doubled.info().pending


def test_what_cannot_be_mapped_says_why(cpu, tmp_path):
    np.save(tmp_path / "swapped.npy", A.astype(">f4"))
    np.save(tmp_path / "a.npy", A)
    (tmp_path / "cut.npy").write_bytes((tmp_path / "a.npy").read_bytes()[:-1])
    (tmp_path / "a.csv").write_text("1,2")
    for name, cause in [("swapped.npy", "byte order"), ("cut.npy", "bytes"), ("a.csv", r"only a \.npy")]:
        with pytest.raises(kl.FileError, match=cause):
            kl.read(tmp_path / name, mmap=True)
    with pytest.raises(kl.ArgumentError, match="astype"):
        kl.read(tmp_path / "a.npy", "float64", mmap=True)
