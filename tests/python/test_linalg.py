import pickle
from pathlib import Path

import kernlink as kl
import numpy as np
import pytest
import scipy.linalg
import scipy.sparse
from samples import close, quick_or_all, same, scattered, values

pytestmark = pytest.mark.usefixtures("each_device")
INEXACT = ["float32", "float64", "complex64", "complex128"]


def noise(rng, shape, dtype):
    host = rng.normal(size=(*shape, 2)) @ [1, 1j]
    return (host if np.dtype(dtype).kind == "c" else host.real).astype(dtype)


@pytest.mark.parametrize(
    "dtype", INEXACT + quick_or_all(["int8", "bool"], ["int8", "uint32", "int64", "bool", "float16"])
)
def test_products_of_each_type(dtype):
    rng = np.random.default_rng(0)
    for left, right in (
        ((65, 17), (17, 63)),
        ((2, 1, 20, 70), (3, 70, 20)),
        ((9,), (9,)),
        ((700, 3, 2), (2, 4)),
    ):
        a, b = values(rng, left, dtype, 4), values(rng, right, dtype, 4)
        same(kl.load(a) @ kl.load(b), a @ b)


@pytest.mark.parametrize("dtype", quick_or_all(["float32"], ["float32", "int32"]))
def test_products_of_any_shapes_and_views(dtype):
    rng = np.random.default_rng(1)
    shapes = [((5,), (5, 4)), ((3, 5), (5,)), ((2, 3, 5), (5, 4)), ((3, 5), (2, 5, 4)), ((3, 1), (1, 4))]
    for left, right in [*shapes, ((2, 3, 5), (2, 5, 4)), ((3, 0), (0, 4)), ((0, 5), (5, 4))]:
        a, b = values(rng, left, dtype), values(rng, right, dtype)
        same(kl.matmul(a, b), a @ b)
        same(kl.dot(a, b), np.dot(a, b))
    for _ in range(quick_or_all(3, 12)):
        a, b = values(rng, (2, 19, 5), dtype), values(rng, (2, 5, 18), dtype)
        same(scattered(rng, a) @ scattered(rng, b), a @ b)
    same(a @ kl.load(b), a @ b)
    same(kl.dot(a, 2), a * 2)


@pytest.mark.parametrize("dtype", ["float32", "int32"])
def test_products_at_each_threshold(dtype):
    rng = np.random.default_rng(8)
    for step in (-1, 0, 1):
        for count, m, k, n in (
            (64 + step, 8, 8, 8),
            (64, 8, 8 + step, 8),
            (1, 16, 3, 16 + step),
            (1, 64 + step, 64 + step, 64 + step),
        ):
            a, b = values(rng, (count, m, k), dtype), values(rng, (count, k, n), dtype)
            same(kl.matmul(a, b), a @ b)


def test_transposed_views_and_slices_are_not_copied():
    host = values(np.random.default_rng(2), (40, 50), "f4")
    array = kl.load(host)
    before = kl.kernel_stats().launches
    for pick in (lambda a: a.T @ a, lambda a: a @ a.T, lambda a: a[3:30:2, 1:8] @ a.T[5:12, 2:]):
        same(pick(array), pick(host))
    assert kl.kernel_stats().launches == before


def test_float32_keeps_its_precision_unless_asked():
    host = np.eye(256, dtype="f4") * np.float32(1 + 2**-20)
    same(kl.matmul(host, np.eye(256, dtype="f4")), host)
    close(kl.matmul(host, host, allow_tf32=True), host @ host, 1e-3)


@pytest.mark.parametrize("dtype", quick_or_all(["float32", "complex128"], INEXACT))
def test_factorings(dtype):
    rng = np.random.default_rng(3)
    a, b = noise(rng, (2, 30, 30), dtype) + 10 * np.eye(30, dtype=dtype)[::-1], noise(rng, (30, 4), dtype)
    close(kl.linalg.solve(a, b), np.linalg.solve(a, b))
    close(kl.linalg.solve(a, b[:, 0]), np.linalg.solve(a, b[:, 0]))
    close(kl.linalg.inv(a), np.linalg.inv(a))
    positive = a @ a.conj().mT
    close(kl.linalg.cholesky(np.tril(positive)), np.linalg.cholesky(positive))
    close(kl.linalg.cholesky(np.triu(positive[0]), upper=True), scipy.linalg.cholesky(positive[0]))
    for shape in ((2, 9, 5), (2, 5, 9)):
        matrix = noise(rng, shape, dtype)
        close(kl.linalg.svdvals(matrix), np.linalg.svdvals(matrix))
        for full in (True, False):
            got, expected = kl.linalg.svd(matrix, full), np.linalg.svd(matrix, full)
            assert (got.U.shape, got.Vh.shape) == (expected.U.shape, expected.Vh.shape)
            close((got.U[..., :5] * got.S[:, None]) @ got.Vh[:, :5], matrix)
            close(got.U[0].conj().T @ got.U[0], np.eye(got.U.shape[-1], dtype=dtype))


def test_least_squares():
    rng = np.random.default_rng(4)
    tall = noise(rng, (20, 4), "c16")
    for a in (tall, tall.T, tall[:, [0, 1, 1]], np.zeros((3, 2), "c16")):
        for b in (noise(rng, (len(a),), "f8"), noise(rng, (len(a), 2), "c16")):
            got, expected = kl.linalg.lstsq(a, b), np.linalg.lstsq(a, b)
            assert got.rank == expected[2]
            for index in (0, 1, 3):
                close(got[index], expected[index])


def test_a_singular_matrix_is_an_error_but_a_badly_scaled_one_is_not():
    for matrix in (
        [[1, 2], [2, 4]],
        [[1, 2, 3], [4, 5, 6], [7, 8, 9]],
        np.arange(9).reshape(3, 3) / 10,
        [[0]],
    ):
        with pytest.raises(kl.ArgumentError, match="inv: the matrix is singular"):
            kl.linalg.inv(matrix)
    with pytest.raises(kl.ArgumentError, match="matrix 1 of the batch is singular"):
        kl.linalg.solve([np.eye(2), np.ones((2, 2))], [1, 2])
    np.testing.assert_allclose(kl.linalg.solve([[1, 1], [1e-30, 2e-30]], [3, 5e-30]), [1, 2])
    assert kl.linalg.inv(np.zeros((0, 0))).shape == (0, 0)


def test_the_trace_names_the_library(python, monkeypatch, each_device):
    monkeypatch.setenv("KERNLINK_TRACE", "1")
    trace = python(
        f"import os, kernlink as kl; os.dup2(1, 2); kl.linalg.inv(kl.eye(40, device='{each_device}'))"
    )
    on_host = each_device.info().gpu and each_device.info().language == "opencl"
    library = "cuSOLVER" if each_device.name.startswith("cuda") else "OpenBLAS"
    assert f"inv of float64, by {library}" in trace and ("on the host" in trace) == on_host


@pytest.mark.skipif(
    (Path(kl.__file__).parent / "lib/bundled").exists(), reason="the wheel has its own OpenBLAS"
)
def test_a_missing_library_names_its_package(python, monkeypatch, tmp_path):
    (tmp_path / "libopenblas.so.0").write_text("not a library")
    monkeypatch.setenv("LD_LIBRARY_PATH", str(tmp_path), prepend=":")
    script = """import kernlink as kl
a = kl.eye(20, device="cpu")
try:
    a @ a
except kl.DeviceError as error:
    print(error)"""
    assert "install libopenblas0" in python(script)


def sparse_sample(rng, shape, dtype, density=0.1):
    return values(rng, shape, dtype, 3) * (rng.random(shape) < density)


@pytest.mark.parametrize(
    "dtype", quick_or_all(["float32"], ["float32", "complex128", "int8", "bool", "float16"])
)
def test_every_sparse_product(dtype):
    rng = np.random.default_rng(5)
    for left, right in (((60, 90), (90, 40)), ((60, 90), (90,)), ((90,), (90, 40)), ((90,), (90,))):
        a, b = sparse_sample(rng, left, dtype, 0.3), sparse_sample(rng, right, dtype, 0.3)
        sparse_a, sparse_b = kl.sparse.load(a), kl.sparse.load(b)
        same(sparse_a @ b, a @ b)
        same(a @ sparse_b, a @ b)
        both = kl.dot(sparse_a, sparse_b)
        same(both.to_dense() if both.ndim > 0 else both, a @ b)


def test_sparse_rows_that_are_empty_or_long():
    rng = np.random.default_rng(6)
    host = sparse_sample(rng, (300, 3000), "f4", 0.001)
    host[7] = 1
    matrix, dense = kl.sparse.load(host), values(rng, (3000, 600), "f4", 3)
    same(matrix @ dense, host @ dense)
    same((matrix @ matrix.T).to_dense(), host @ host.T)
    nothing = kl.sparse.load(np.zeros((3, 300), "f4"))
    assert nothing.nnz == (nothing @ matrix).nnz == 0
    same(nothing @ host[:, 0], np.zeros(3, "f4"))


def test_scipys_matrices():
    host = sparse_sample(np.random.default_rng(7), (20, 30), "f8")
    for kind in (scipy.sparse.csr_array, scipy.sparse.coo_matrix, scipy.sparse.csc_array):
        same(kl.sparse.load(kind(host)).to_dense(), host)
    matrix = scipy.sparse.csr_array(host)
    product = kl.dot(matrix, matrix.T)
    assert product.has_canonical_format
    same(product.toarray(), host @ host.T)
    repeated = kl.sparse.load(([1, 2, 3, 4], [2, 0, 2, 1], [0, 3, 3, 4]), shape=(3, 3), dtype="float32")
    assert (repeated.indices.tolist(), repeated.indptr.tolist()) == ([0, 2, 1], [0, 2, 2, 3])
    same(pickle.loads(pickle.dumps(repeated)).to_dense(), np.array([[2, 0, 4], [0, 0, 0], [0, 4, 0]], "f4"))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda a: a @ a, r"matmul: shapes \(2, 3\) and \(2, 3\) do not fit"),
        (lambda a: kl.dot(a, [1, 2]), r"dot: shapes \(2, 3\) and \(2\) do not fit"),
        (lambda a: kl.ones((4, 2, 2)) @ kl.ones((3, 2, 2)), r"shapes \(4, 2, 2\) and \(3, 2, 2\)"),
        (lambda a: kl.linalg.inv(a), r"shape \(2, 3\) is not square"),
        (lambda a: kl.linalg.solve(a[:, :2], [1, 2, 3]), r"shapes \(2, 2\) and \(3\)"),
        (lambda a: kl.linalg.cholesky(-a[:, :2]), "is not positive definite"),
        (lambda a: kl.linalg.svd(a / 0), "holds NaN or infinity"),
        (lambda a: kl.sparse.load(a) @ a, r"shapes \(2, 3\) and \(2, 3\)"),
        (lambda a: kl.sparse.load([1], [3], [0, 1], (1, 3)), "has a column outside"),
        (lambda a: kl.sparse.load([1], [0], [0, 2], (1, 3)), "must rise from 0 to 1"),
        (lambda a: kl.sum(kl.sparse.load(a)), "sum takes no sparse array"),
    ],
)
def test_bad_input_names_its_cause(call, message):
    with pytest.raises(kl.ArgumentError, match=message):
        call(kl.ones((2, 3)))


def test_a_long_float32_fit_keeps_its_intercept():
    t = np.arange(3000, dtype="f4")
    fit = kl.linalg.lstsq(np.stack([t, t * 0 + 1], 1), 2 * t + 5)
    assert (fit.rank, fit[0].dtype) == (2, np.float32)
    close(fit[0], np.array([2, 5], "f4"))


def test_the_parts_of_a_sparse_matrix_are_not_taken_for_its_rows():
    with pytest.raises(kl.ArgumentError, match="`shape`"):
        kl.sparse.load(([1.0, 2, 3], [0, 1, 1], [0, 1, 3]))
