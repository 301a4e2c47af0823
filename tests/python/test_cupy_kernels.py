"""CuPy's classes of kernels, beside the same work in NumPy."""

import kernlink as kl
import numpy as np
import pytest
from samples import same, scattered, values

pytestmark = pytest.mark.usefixtures("cuda_language")

RNG = np.random.default_rng(8)


def test_elementwise_arguments_broadcast_and_take_their_types():
    kernel = kl.ElementwiseKernel(
        "T x, T y, int32 power",
        "T gap, bool above",
        "gap = times(x - y, power); above = x > y",
        preamble="typedef unsigned long long uint64_t;\n"
        "__device__ T times(T value, int count) { return value * count; }",
    )
    for dtype in ("float32", "int64"):
        x, y = values(RNG, (5, 1, 7), dtype), values(RNG, (3, 7), dtype)
        gap, above = kernel(scattered(RNG, x), kl.array(y)[::-1], 3)
        same(gap, (x - y[::-1]) * 3)
        same(above, x > y[::-1])
    assert kernel(kl.zeros((0, 2)), 1, 1)[0].shape == (0, 2)


def test_elementwise_outputs_are_written_in_place_and_raw_arrays_are_indexed():
    x, whole = kl.arange(6.0), kl.ones((2, 12))
    kernel = kl.ElementwiseKernel("T x, raw T y", "T z", "z += x * y[_ind.size() - i - 1] + y.size()")
    kernel(x, x, whole[1, ::-2])
    expected = np.ones((2, 12))
    expected[1, ::-2] += np.arange(6) * np.arange(6)[::-1] + 6
    same(whole, expected)
    kl.ElementwiseKernel("", "raw T z", "z[2 * i] = -i")(x, size=3)
    assert x.tolist() == [0, 1, -1, 3, -2, 5]


def test_a_reduction_maps_before_and_after():
    host = values(RNG, (4, 5, 6), "float64")
    root_mean_square = kl.ReductionKernel(
        "T x", "T y", "x * x", "a + b", "y = sqrt(a / (_in_ind.size() / _out_ind.size()))", "0"
    )
    for axis, keepdims in [(None, False), (1, True), ((0, -1), False)]:
        got = root_mean_square(kl.array(host), axis=axis, keepdims=keepdims)
        np.testing.assert_allclose(got.get(), np.sqrt((host**2).mean(axis, keepdims=keepdims)), strict=True)
    greatest = kl.ReductionKernel(
        "T x, bool m", "float32 y", "m ? x : -999", "max(a, b)", "y = a", "-INFINITY"
    )
    same(
        greatest(kl.array(host), kl.array(host < 0), axis=2),
        np.where(host < 0, host, -999).max(2).astype("f4"),
    )


def test_a_raw_kernel_sees_memory_as_it_lies():
    source = 'extern "C" __global__ void count(int* a, int from) { a[threadIdx.x] = from + threadIdx.x; }'
    by_columns = kl.zeros((2, 3), "int32", order="F")
    kl.RawKernel(source, "count")((1,), (6,), (by_columns, kl.int32(10)))
    assert by_columns.tolist() == [[10, 12, 14], [11, 13, 15]]
    assert kl.fuse(kernel_name="twice")(lambda x: 2 * x)(by_columns)[1, 2] == 30


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda add: add(kl.ones(2), kl.ones(2, "float32")), "`y` is float32, but must be float64"),
        (lambda add: add(kl.ones(2)), "takes 2 or 3 arguments, not 1"),
        (lambda add: add(kl.ones(2), 1, kl.broadcast_to(kl.ones(1), 2)), "that can be written"),
        (lambda add: add(kl.ones((3, 2)), 1, kl.ones(2)), r"of shape \(3, 2\)"),
        (lambda add: add(kl.ones(2, "complex64"), 1), "not complex64"),
        (lambda add: add(kl.ones(2), 1, size=2), "takes none otherwise"),
        (lambda _: kl.ElementwiseKernel("x", "T y", ""), "'x' is not a parameter"),
    ],
)
def test_a_bad_call_is_named(call, message):
    with pytest.raises(kl.ArgumentError, match=message):
        call(kl.ElementwiseKernel("T x, T y", "T z", "z = x + y", "add"))


@pytest.mark.always
def test_the_generated_source_compiles_for_a_gpu():
    kernel, x = kl.ElementwiseKernel("T x, raw uint8 y, bool b", "T z", "z = b ? x : y[i]"), kl.ones((2, 3)).T
    types = {"T": kl.float64, "uint8": kl.uint8, "bool": kl.bool_}
    source, _ = kernel._launch_for([x, kl.ones(6, "uint8"), True, x.copy()], types, x.shape)
    try:
        assert kl.Kernel(source).compile_for("sm_90").ptx
    except kl.DeviceError as error:
        pytest.skip(str(error))
