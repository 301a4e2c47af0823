"""Products and factorings whose shapes give them a method of their own."""

import kernlink as kl
import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal
from samples import normal, quick_or_all

pytestmark = [pytest.mark.usefixtures("each_device"), pytest.mark.filterwarnings("ignore:invalid value")]
TYPES = pytest.mark.parametrize(
    "dtype", quick_or_all(["float64"], ["float32", "float64", "complex64", "complex128"])
)


def assert_close(got, expected, steps=200):
    got = np.asarray(got)
    assert_allclose(got, expected, 0, steps * np.finfo(got.dtype).eps * abs(expected).max())


@TYPES
@pytest.mark.parametrize("shape", [(20_011, 13), (300, 70), (70, 300)])
def test_a_matrix_times_its_transpose(dtype, shape):
    host = normal(shape, dtype)
    a, wide = kl.load(host), host.astype(np.result_type(dtype, float))
    assert_close(a.T @ a, wide.T @ wide)
    assert_close(a[1:, 2:].T @ a[:-1, :-2], wide[1:, 2:].T @ wide[:-1, :-2])
    rows = kl.load(host.T.copy())
    assert_close(rows[:9] @ rows[2:].T, wide.T[:9] @ wide[:, 2:])
    assert_close(rows[:9] @ a[:, 2:], wide.T[:9] @ wide[:, 2:])
    assert_close(a[:100] @ a[:100].T, wide[:100] @ wide[:100].T)


def test_a_long_inner_axis_keeps_the_digits_of_float32():
    a = kl.load(np.full((40_000, 12), 0.1, "float32"))
    assert_allclose((a.T @ a).get(), 40_000 * float(np.float32(0.1)) ** 2, rtol=1e-5)


@pytest.mark.parametrize("dtype", quick_or_all(["bool", "int8"], ["bool", "int8", "uint32", "int64"]))
def test_integer_products_with_a_long_inner_axis(dtype):
    values = np.random.default_rng(0).integers(-100, 100, (2, 5003, 19))
    host = values > 97 if dtype == "bool" else values.astype(dtype)
    a = kl.load(host)
    for pick in (lambda a: a[0].T @ a[1], lambda a: a.mT @ a[0], lambda a: a[0].T.copy() @ a[1, ::-1]):
        assert_array_equal(pick(a).get(), pick(host), strict=True)


@pytest.mark.parametrize("dtype", quick_or_all(["float32"], ["float32", "float64"]))
@pytest.mark.parametrize(("k", "n"), quick_or_all([(7, 5)], [(4, 4), (7, 5), (5, 9), (16, 16)]))
def test_many_rows_times_a_small_matrix(dtype, k, n):
    rows, matrix = normal((8200, k + 1), dtype), normal((n, k), dtype)
    rows[5, 1] = np.inf
    got = (kl.load(rows)[::-1, 1:] @ kl.load(matrix).T).get()
    assert_allclose(got, rows[::-1, 1:].astype(float) @ matrix.T, 0, 100 * np.finfo(dtype).eps)


@TYPES
def test_a_batch_of_larger_matrices(dtype):
    host = normal((9, 37, 37), dtype) / 37 + np.eye(37, dtype=dtype)[::-1]
    definite = host @ host.conj().swapaxes(1, 2)
    a = kl.load(host)
    assert_close(kl.linalg.inv(a), np.linalg.inv(host))
    assert_close(kl.linalg.solve(a, a[..., :2] + 1), np.linalg.solve(host, host[..., :2] + 1))
    assert_close(kl.linalg.det(a), np.linalg.det(host))
    assert_close(kl.linalg.cholesky(kl.load(definite)), np.linalg.cholesky(definite))
    values, vectors = map(np.asarray, kl.linalg.eigh(kl.load(definite)))
    assert_close(values, np.linalg.eigvalsh(definite))
    assert_close(vectors * values[:, None], definite @ vectors)
    host[4, :, 3] = 0
    with pytest.raises(kl.linalg.LinAlgError, match="matrix 4 of the batch is singular"):
        kl.linalg.inv(kl.load(host))
    definite[6] *= -1
    with pytest.raises(kl.linalg.LinAlgError, match="matrix 6 of the batch is not positive definite"):
        kl.linalg.cholesky(kl.load(definite))


@TYPES
@pytest.mark.parametrize("shape", [(50, 35), (35, 50)])
@pytest.mark.parametrize("mode", ["reduced", "complete"])
def test_qr_of_a_batch_of_larger_matrices_of_any_rank(dtype, shape, mode):
    host = normal((6, *shape), dtype)
    host[0], host[1, :, 5], host[2] = 0, host[1, :, 4], np.eye(*shape)
    q, r = map(np.asarray, kl.linalg.qr(kl.load(host), mode))
    assert q.shape == np.linalg.qr(host, mode).Q.shape
    assert_array_equal(r, np.triu(r))
    assert_close(q @ r, host)
    assert_close(q.conj().swapaxes(1, 2) @ q, np.broadcast_to(np.eye(q.shape[-1]), (6, *q.shape[-1:] * 2)))


@TYPES
@pytest.mark.parametrize("condition", [1, 1e3, 2e5, 1e6, 1e12, np.inf])
def test_the_svd_of_a_tall_matrix_is_as_accurate_as_lapacks(dtype, condition):
    left, right = np.linalg.qr(normal((14_000, 5), dtype)).Q, np.linalg.qr(normal((5, 5), dtype, 1)).Q
    host = (left * condition ** -np.linspace(0, 1, 5) @ right).astype(dtype)
    u, s, vh = map(np.asarray, kl.linalg.svd(kl.load(host), full_matrices=False))
    assert_close(s, np.linalg.svdvals(host), 50)
    assert_close(kl.linalg.svdvals(kl.load(host).T), s, 50)
    assert_close(u.conj().T @ u, np.eye(5))
    assert np.linalg.norm(u * s @ vh - host) < 50 * np.finfo(dtype).eps


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_a_tall_matrix_whose_squares_are_out_of_range(scale):
    host = normal((14_000, 5), "float64")
    assert_close(kl.linalg.svdvals(kl.load(host * scale)), np.linalg.svdvals(host) * scale)
    with pytest.raises(kl.linalg.LinAlgError, match="svdvals: the matrix holds NaN or infinity"):
        kl.linalg.svdvals(kl.load(host) / 0)


@pytest.mark.parametrize("dtype", quick_or_all(["float64"], ["bool", "int16", "float32", "complex128"]))
@pytest.mark.parametrize("width", [90, 5000, 270_000])
def test_a_large_sparse_product_has_its_columns_in_order(dtype, width):
    def drawn(rows, columns, count):
        places = [np.random.default_rng(each).integers(0, each, count) for each in (rows, columns)]
        return scipy.sparse.csr_array(((places[1] % 3 + 1).astype(dtype), places), (rows, columns))

    a, b = drawn(900, 301, 3000), drawn(301, width, 40_000)
    got, expected = (kl.sparse.load(a) @ kl.sparse.load(b)).to_scipy(), (a @ b).sorted_indices()
    for part in ("indptr", "indices", "data"):
        assert_array_equal(getattr(got, part), getattr(expected, part), part)


@TYPES
@pytest.mark.parametrize("shape", [(70, 70), (2, 100, 66), (7, 50, 35)])
@pytest.mark.parametrize("full", [False, True])
@pytest.mark.parametrize("condition", [10, 1e6, 1e14, np.inf])
def test_the_svd_of_middling_matrices_of_any_rank(dtype, shape, full, condition):
    side = shape[-1]
    left, right = np.linalg.qr(normal(shape, dtype)).Q, np.linalg.qr(normal((side, side), dtype, 1)).Q
    host = (left * condition ** -np.linspace(0, 1, side) @ right).astype(dtype)
    u, s, vh = map(np.asarray, kl.linalg.svd(kl.load(host), full_matrices=full))
    assert_close(s, np.linalg.svdvals(host), 100)
    assert_close(u.conj().swapaxes(-1, -2) @ u - np.eye(u.shape[-1], dtype=dtype) + 1, np.float64(1))
    assert_close(kl.linalg.svdvals(kl.load(host)), s, 100)
    assert_close(vh @ vh.conj().swapaxes(-1, -2) - np.eye(side, dtype=dtype) + 1, np.float64(1))
    assert np.linalg.norm(u[..., :side] * s[..., None, :] @ vh - host) < 500 * np.finfo(dtype).eps


def awkward(kind, shape, dtype):
    values, limits = normal(shape, dtype), np.finfo(dtype)
    return {
        "zeros": values * 0,
        "identity": values * 0 + np.eye(*shape[-2:], dtype=dtype),
        "ones": values * 0 + 1,
        "few rows": values * (np.arange(shape[-2]) < 5)[:, None],
        "graded": values * np.geomspace(1, limits.tiny / limits.eps, shape[-1], dtype=limits.dtype),
        "tiny": values * (limits.tiny / limits.eps**2),
        "huge": values * (limits.max / 1000),
    }[kind]


@TYPES
@pytest.mark.parametrize("shape", [(6, 36, 40), (1, 70, 70)])
@pytest.mark.parametrize("kind", ["zeros", "identity", "ones", "few rows", "graded", "tiny", "huge"])
def test_awkward_matrices_are_factored_as_lapack_would(dtype, shape, kind):
    host, side = awkward(kind, shape, dtype), shape[1]

    def assert_orthonormal(columns):
        assert_close(columns.conj().mT @ columns, np.tile(np.eye(side), (shape[0], 1, 1)), 500)

    u, s, vh = map(np.asarray, kl.linalg.svd(kl.load(host), full_matrices=False))
    assert_close(s, np.linalg.svdvals(host))
    assert_close(kl.linalg.svdvals(kl.load(host)), s)
    assert_close(u * s[:, None] @ vh, host, 1000)
    q, r = map(np.asarray, kl.linalg.qr(kl.load(host)))
    assert_close(q @ r, host, 1000)
    hermitian = host[..., :side] + host[..., :side].conj().mT
    values, vectors = map(np.asarray, kl.linalg.eigh(kl.load(hermitian)))
    assert_close(values, np.linalg.eigvalsh(hermitian))
    assert_close(kl.linalg.eigvalsh(kl.load(hermitian)), values)
    assert_close(vectors * values[:, None] @ vectors.conj().mT, hermitian, 1000)
    for columns in (u, vh.mT, q, vectors):
        assert_orthonormal(columns)


@pytest.mark.parametrize("mode", ["full", "same", "valid"])
@pytest.mark.parametrize(("dtype", "taps"), [("float32", 25), ("float64", 801)])
def test_a_long_row_convolved_with_many_weights(dtype, taps, mode):
    row, weights = normal((9_003,), dtype), normal((taps,), dtype, 1)
    assert_close(kl.convolve(kl.load(row), kl.load(weights), mode), np.convolve(row, weights, mode))
    # An infinite weight spoils only the sums in which it meets the row.
    weights[-1] = np.inf
    got = kl.correlate(kl.load(row), kl.load(weights), mode).get()
    assert_array_equal(np.isfinite(got), np.isfinite(np.correlate(row, weights, mode)))


def test_two_views_contracted_to_one_number():
    a, b = normal((40, 30, 5), "float64"), normal((5, 40, 30), "float64", 1)
    axes = ([2, 0, 1], [0, 1, 2])
    assert_close(kl.tensordot(kl.load(a)[::-1], kl.load(b), axes), np.tensordot(a[::-1], b, axes))


@pytest.mark.parametrize("place", [None, 0, 255, 256, -1])
def test_one_value_decides_a_large_mask(place):
    host = np.zeros(1 << 18, bool)
    if place is not None:
        host[place] = True
    mask, opposite = kl.load(host).copy_to_device(), kl.load(~host).copy_to_device()
    assert bool(mask.any()) == (place is not None) != bool(opposite.all())
    assert not mask.all() and opposite.any()
