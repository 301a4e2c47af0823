"""Batches of small matrices go to Kernlink's own kernels, which must be as accurate as LAPACK."""

import kernlink as kl
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from samples import normal, quick_or_all

pytestmark = pytest.mark.usefixtures("each_device")
TYPES = ["float32", "float64", "complex64", "complex128"]
QUICK = [(3, "float32"), (11, "complex128")]
SQUARES = pytest.mark.parametrize(
    ("side", "dtype"),
    quick_or_all(QUICK, [(side, each) for side in (1, 2, 3, 6, 8, 11, 32) for each in TYPES]),
)
OBLONGS = pytest.mark.parametrize(
    ("shape", "dtype"),
    quick_or_all(
        [((3, 3), "float32"), ((7, 12), "complex128")],
        [
            (shape, each)
            for shape in [(1, 1), (3, 3), (5, 2), (1, 9), (7, 12), (32, 3), (32, 32)]
            for each in TYPES
        ],
    ),
)


def adjoint(a):
    return a.conj().swapaxes(-1, -2)


def wide(array):
    return np.asarray(array).astype("complex128")


def spectra(side, dtype):
    """Ordinary, repeated, clustered and graded values, and some of lower rank."""
    epsilon, ramp = np.finfo(dtype).eps, np.linspace(0, 1, side)
    full = [1 + ramp, np.ones(side), 1 + (ramp > 0.4), 1 + 4 * epsilon * ramp, (300 * side * epsilon) ** ramp]
    return np.array(full), np.array([ramp, ramp > 0.9, 0 * ramp, epsilon ** (3 * ramp)])


def with_values(values, shape, dtype, hermitian=False):
    """Seven matrices for each row of singular values."""
    values, (rows, columns) = np.repeat(values, 7, axis=0), shape
    widest = "complex128" if "complex" in dtype else "float64"
    u = np.linalg.qr(normal((len(values), rows, min(shape)), widest)).Q
    v = u if hermitian else np.linalg.qr(normal((len(values), columns, min(shape)), widest, 1)).Q
    return ((u * values[:, None]) @ adjoint(v)).astype(dtype)


def hard_matrices(shape, dtype, hermitian=False):
    """They include some whose squares overflow or underflow, and some with exact zeros."""
    a = with_values(np.concatenate(spectra(min(shape), dtype)), shape, dtype, hermitian)
    limits, ordinary = np.finfo(dtype), a[:1]
    plain = [np.ones(shape), np.eye(*shape), np.eye(*shape)[::-1], np.eye(*shape) * np.arange(shape[1])]
    plain.append(a[0] * (np.arange(shape[0]) % 3 == 0)[:, None] if not hermitian else a[0])
    return np.concatenate(
        [a, ordinary * (limits.max / 64), ordinary * (limits.tiny * 1e9), plain], dtype=dtype
    )


def assert_near(got, expected, a, factor=6):
    """Within a few roundings for each row, beside the greatest element of each matrix of `a`."""
    error = abs(wide(got) - wide(expected)).reshape(len(a), -1).max(1)
    allowed = factor * max(a.shape[1:]) * np.finfo(a.dtype).eps * abs(wide(a)).reshape(len(a), -1).max(1)
    assert_array_equal(np.flatnonzero(~(error <= allowed)), [])


def assert_orthonormal(columns):
    got = columns.get()
    assert_near(adjoint(wide(got)) @ wide(got), np.eye(got.shape[-1]), np.ones_like(got), 4)


@SQUARES
def test_solutions_have_small_residuals(side, dtype):
    a = with_values(spectra(side, dtype)[0], (side, side), dtype)
    a[0] = np.eye(side)[::-1]
    b = normal((len(a), side, 2 if side < 9 else 1), dtype, 3)
    for got, right in [
        (kl.linalg.solve(kl.load(a), kl.load(b)), b),
        (kl.linalg.inv(kl.load(a) * 1), np.eye(side)),
    ]:
        assert got.dtype == dtype
        assert_near(wide(a) @ wide(got), right, got.get())


@SQUARES
def test_determinants_and_cholesky_agree_with_numpy(side, dtype):
    a = normal((2, 20, side, side), dtype) + 2 * np.eye(side, dtype=dtype)[::-1] * side**0.5
    a[0, 0], a[0, 1, 0, -1] = 0, np.nan
    with np.errstate(invalid="ignore"):
        assert_allclose(kl.linalg.det(kl.load(a)).get(), np.linalg.det(wide(a)), 500 * np.finfo(dtype).eps)
    definite = with_values(spectra(side, dtype)[0], (side, side), dtype, hermitian=True)
    lower = kl.linalg.cholesky(kl.load(np.where(np.tri(side), definite, np.nan))).get()
    assert_array_equal(lower, np.tril(lower))
    assert_near(wide(lower) @ adjoint(wide(lower)), definite, definite)


@SQUARES
def test_eigh_has_lapacks_accuracy(side, dtype):
    a = hard_matrices((side, side), dtype, hermitian=True)
    a[7:14] -= np.eye(side)
    a = np.tril(a, -1) + adjoint(np.tril(a, -1)) + a.real * np.eye(side, dtype=dtype)
    values, vectors = kl.linalg.eigh(kl.load(np.where(np.tri(side), a, np.nan)))
    assert_near(values, np.linalg.eigvalsh(wide(a)), a)
    assert_near(wide(a) @ wide(vectors), wide(vectors) * wide(values)[:, None], a)
    assert_orthonormal(vectors)
    assert_array_equal(kl.linalg.eigvalsh(kl.load(a)).get(), values.get())


@OBLONGS
def test_svd_has_lapacks_accuracy(shape, dtype):
    a, count = hard_matrices(shape, dtype), min(shape)
    u, s, vh = kl.linalg.svd(kl.load(a))
    assert_near(s, np.linalg.svd(wide(a), compute_uv=False), a)
    assert_near((wide(u)[..., :count] * wide(s)[:, None]) @ wide(vh)[:, :count], a, a)
    assert_orthonormal(u)
    assert_orthonormal(vh)
    assert_array_equal(kl.linalg.svdvals(kl.load(a)).get(), s.get())


@OBLONGS
def test_qr_has_lapacks_signs(shape, dtype):
    a = hard_matrices(shape, dtype)
    for mode in ("reduced", "complete"):
        q, r = kl.linalg.qr(kl.load(a), mode)
        assert_near(wide(q) @ wide(r), a, a)
        assert_orthonormal(q)
        assert_near(r[:21], np.linalg.qr(a[:21], mode).R, a[:21], 20)


def test_the_first_matrix_that_fails_is_named():
    a = np.tile(np.eye(3, dtype="float32"), (5000, 1, 1))
    a[[4097, 4500]] = np.arange(1, 10).reshape(3, 3) / 10
    with pytest.raises(kl.linalg.LinAlgError, match="matrix 4097 of the batch is singular"):
        kl.linalg.inv(kl.load(a))
    with pytest.raises(kl.linalg.LinAlgError, match="matrix 4097 of the batch is not positive definite"):
        kl.linalg.cholesky(kl.load(a))
    a[4999, 2, 1] = np.inf
    for function in (kl.linalg.inv, kl.linalg.cholesky, kl.linalg.eigh, kl.linalg.svd):
        with pytest.raises(kl.linalg.LinAlgError, match="matrix 4999 of the batch holds NaN or infinity"):
            function(kl.load(a))


@pytest.mark.parametrize("dtype", quick_or_all(["float32"], ["float32", "float64"]))
def test_a_small_block_beside_a_huge_element_keeps_its_digits(dtype):
    huge = 1e25 if dtype == "float32" else 1e200
    a = kl.load(np.tile(np.array([[huge, 0, 0], [0, 1, 2], [0, 2, 1]], dtype), (40, 1, 1)))
    assert_allclose(kl.linalg.eigvalsh(a)[-1].get(), [-1, 3, huge], 1e-6)
    assert_allclose(kl.linalg.svdvals(a)[-1].get(), [huge, 3, 1], 1e-6)


@pytest.mark.parametrize(("count", "side"), [(1, 3), (40, 3), (1, 40)])
def test_a_matrix_of_subnormal_numbers_is_not_singular(each_device, count, side):
    if each_device.info().gpu and each_device.info().language == "opencl":
        pytest.skip("OpenCL lets a GPU take subnormal numbers for zero")
    a = np.tile((np.eye(side) + 0.25) * 1e-39, (count, 1, 1)).astype("float32")
    assert_allclose(kl.linalg.slogdet(kl.load(a))[1].get(), np.linalg.slogdet(a.astype("float64"))[1], 1e-6)
    assert_allclose(kl.linalg.solve(kl.load(a), kl.load(a))[0].get(), np.eye(side), atol=1e-4)
