"""What real CUDA files use beyond the basics: bfloat16, null pointers, ordered atomics and conditions."""

import kernlink as kl
import numpy as np
import pytest

TWICE = "__global__ void twice(float* a) { a[threadIdx.x] *= 2; }\n"


@pytest.fixture(params=["cpu", "cuda"])
def cuda_cpp(request):
    request.getfixturevalue(request.param)


def neighbours(values):
    """The bfloat16 numbers on each side of finite float64 values, the nearer, and the one towards zero."""
    unit = 2.0 ** np.maximum(np.frexp(values)[1] - 8, -133)
    rounded = (way(values / unit) * unit for way in (np.floor, np.ceil, np.rint, np.trunc))
    return np.stack(list(rounded), axis=1)


def test_every_bfloat16_and_every_midpoint_converts(cuda_cpp):
    upper = np.arange(0x7F7F, dtype=np.uint32)[:, None] << 16
    bits = (upper + np.uint32([0, 1, 0x7FFF, 0x8000, 0x8001])).ravel()
    values = np.concatenate([bits, bits | 0x80000000]).view(np.float32)
    kernel = kl.Kernel("""#include <cuda_bf16.h>
        __global__ void k(float4* out, const float* in, int n) {
          int i = blockIdx.x * blockDim.x + threadIdx.x;
          if (i >= n) return;
          float x = in[i];
          nv_bfloat162 pair = __halves2bfloat162(__float2bfloat16_rd(x), __float2bfloat16_ru(x));
          float2 both = __bfloat1622float2(pair);
          out[i] = make_float4(both.x, both.y, __bfloat162float(__float2bfloat16(x)), __float2bfloat16_rz(x));
        }""")
    got = kernel(np.zeros((values.size, 4), np.float32), values, values.size).out
    np.testing.assert_array_equal(got, neighbours(values.astype(np.float64)))


BFLOAT16 = {
    "B(3) * B(0.5) - B(4) / B(8)": 1,
    "B(256) + B(1)": 256,
    "B(258) + B(1)": 260,
    "B(3.4e38)": np.inf,
    "__hisinf(-B(3.4e38)) + 10 * __hisinf(B(1e38))": -1,
    "__hmax(B(NAN), B(2))": 2,
    "__hmax_nan(B(NAN), B(2))": np.nan,
    "__hfma(B(17), B(17), B(1e-30))": 290,
    "__hfma(B(17), B(17), B(0))": 288,
    "__hfma_relu(B(2), B(-3), B(1))": 0,
    "__double2bfloat16(1 + 0x1p-8 + 0x1p-40)": 1 + 2**-7,
    "__ll2bfloat16_rn((257LL << 52) + 1)": 258 * 2.0**52,
    "__bfloat162int_rn(B(2.5))": 2,
    "__bfloat16_as_ushort(B(1))": 0x3F80,
    "__heq2_mask(nv_bfloat162(B(1), B(2)), nv_bfloat162(B(1), B(3)))": 0xFFFF,
    "__hgeu2(nv_bfloat162(B(1), B(NAN)), nv_bfloat162(B(2), B(3))).y": 1,
    "__hcmadd(nv_bfloat162(B(1), B(2)), nv_bfloat162(B(3), B(4)), nv_bfloat162(B(1), B(1))).x": -4,
    "__nv_bfloat162_raw(nv_bfloat162(B(1), B(2))).y": 0x4000,
    "hsqrt(B(2))": 181 / 128,
    "__high2float(__hfma2(__floats2bfloat162_rn(1, 2), __bfloat162bfloat162(B(3)), {B(4), B(5)}))": 11,
    "__half2float(__float2half(1.001f)) + float(B(1.001))": 2 + 2**-10,
    "(atomicAdd(&kept, B(1)), atomicAdd(&kept, B(2)), kept)": 3,
    "sizeof(nv_bfloat16) + 10 * sizeof(nv_bfloat162) + 100 * alignof(__nv_bfloat162)": 442,
}


def test_bfloat16_arithmetic(cuda_cpp):
    lines = "".join(f"out[{at}] = float({each});\n" for at, each in enumerate(BFLOAT16))
    kernel = kl.Kernel(f"""#include <cuda_bf16.h>
        #define B(x) __float2bfloat16(x)
        __device__ __nv_bfloat16 kept;
        __global__ void k(float* out) {{ {lines} }}""")
    got = kernel(np.zeros(len(BFLOAT16), np.float32), threads=1).out
    np.testing.assert_array_equal(got, list(BFLOAT16.values()))


@pytest.mark.parametrize(
    "source",
    [
        "#include <cublas_v2.h>\n"
        "__global__ void k(float* a) { *a = float(__nv_bfloat16(*a)) + float(__half(*a)); }",
        "#include <cublas_v2.h>\n__global__ void k(float* a) { *a = 2 * __half2float(__float2half(*a)); }",
        "__global__ void k(float* a) { register float x = *a; *a = 2 * x; }",
        "#include <unistd.h>\n__global__ void k(float* a) { *a *= 2 + (intptr_t)a % 4; }\nint main() {}",
        "__device__ int unused(int x) { return __vadd4(x, x) + __isGlobal(&x); }\n" + TWICE,
    ],
)
def test_a_file_that_nvcc_takes_runs(cuda_cpp, source):
    assert kl.Kernel(source)([3]).a.tolist() == [6]


def test_a_pointer_to_bfloat16_takes_only_bits(cuda_cpp):
    widen = kl.Kernel(
        "#include <cuda_bf16.h>\n__global__ void k(const nv_bfloat16* a, float* b) { *b = *a; }"
    )
    assert widen(np.uint16([0x4040]), [0.0]).b == [3]
    for numbers in ([3.0], [3], np.float16([3]), kl.load(np.float32([3]))):
        with pytest.raises(kl.ArgumentError, match="bits as uint16"):
            widen(numbers, [0.0])


def test_a_function_that_cpu_lacks_is_named_where_it_is_used(cpu):
    with pytest.raises(kl.CompileError, match="cannot run the DPX"):
        kl.Kernel("__global__ void k(int* a) { *a = __vimax3_s32(*a, 1, 2); }").compile()


@pytest.mark.parametrize("check", [False, True])
def test_inline_ptx_and_packed_bytes(cuda_cpp, check):
    kernel = kl.Kernel("""__global__ void k(unsigned* a) {
          unsigned lane, field;
          asm("mov.u32 %0, %%laneid;" : "=r"(lane));
          asm("bfe.u32 %0, %1, 8, 16;" : "=r"(field) : "r"(a[threadIdx.x]));
          a[threadIdx.x] = __vaddus4(field, lane << 8 | lane);
        }""")
    words = np.random.default_rng(1).integers(0, 2**32, 64, np.uint32)
    expected = np.minimum(words.view(np.uint8).reshape(64, 4)[:, 1:3] + np.arange(64)[:, None] % 32, 255)
    assert kernel(words, block=64, grid=1, check=check).a.tolist() == (expected @ [1, 256]).tolist()


def test_a_warps_product_of_matrices(cuda_cpp):
    kernel = kl.Kernel("""#include <mma.h>
        using namespace nvcuda::wmma;
        __global__ void k(const half* a, const half* b, float* c) {
          fragment<matrix_a, 16, 16, 16, half, row_major> left;
          fragment<matrix_b, 16, 16, 16, half, col_major> right;
          fragment<accumulator, 16, 16, 16, float> sum;
          load_matrix_sync(left, a, 16);
          load_matrix_sync(right, b, 16);
          fill_fragment(sum, 1.f);
          mma_sync(sum, left, right, sum);
          store_matrix_sync(c, sum, 16, mem_row_major);
        }""")
    a, b = np.random.default_rng(2).integers(-9, 9, (2, 16, 16)).astype(np.float16)
    product = kernel(a, b, np.zeros((16, 16), np.float32), block=32, grid=1).c
    assert product.tolist() == (a @ b.T + 1).tolist()


def test_ordered_atomics(cuda_cpp):
    kernel = kl.Kernel("""#define HOW __NV_ATOMIC_ACQ_REL, __NV_THREAD_SCOPE_DEVICE
        __global__ void k(int* a) {
          int t = threadIdx.x;
          if (t == 0) while (!__nv_atomic_load_n(a, __NV_ATOMIC_ACQUIRE, __NV_THREAD_SCOPE_DEVICE)) {}
          if (t == 63) __nv_atomic_store_n(a, 9, __NV_ATOMIC_RELEASE, __NV_THREAD_SCOPE_DEVICE);
          __nv_atomic_fetch_add(a + 1, t, HOW);
          __nv_atomic_sub(a + 2, 2, __NV_ATOMIC_RELAXED, __NV_THREAD_SCOPE_DEVICE);
          __nv_atomic_fetch_max(a + 3, t, HOW);
          int seen = 0;
          while (!__nv_atomic_compare_exchange_n(a + 4, &seen, seen + 3, false, __NV_ATOMIC_ACQ_REL,
                                                 __NV_ATOMIC_RELAXED, __NV_THREAD_SCOPE_DEVICE)) {}
        }""")
    for check in (False, True):
        assert kernel([0] * 5, block=64, grid=1, check=check).a.tolist() == [9, 2016, -128, 63, 192]


@pytest.mark.parametrize("check", [False, True])
def test_none_is_a_null_pointer(kernel, check):
    shift = kernel("""KERNEL void shift(GLOBAL float* copy, GLOBAL const float* bias, GLOBAL float* a) {
        a[INDEX(x)] += bias ? bias[0] : 1;
        if (copy) copy[INDEX(x)] = 7;
    }""")
    results = shift(None, None, [3, 4], check=check)
    assert results.copy is None and results["a"].tolist() == [4, 5]
    assert [each.tolist() for each in shift([0, 0], None, [3, 4], check=check)] == [[7, 7], [4, 5]]
    assert shift(None, [10], [3, 4], check=check)[-1].tolist() == [13, 14]
    with pytest.raises(KeyError, match="copy, a"):
        results["bias"]


@pytest.mark.parametrize(
    ("before", "options", "is_listed"),
    [
        ("#if 0", {}, False),
        ("#ifdef EXTRA", {}, False),
        ("#ifdef EXTRA", {"defines": {"EXTRA": ""}}, True),
        ("#ifdef EXTRA", {"options": ["-DEXTRA"]}, True),
        ("#ifndef EXTRA", {"defines": {"EXTRA": 1}}, False),
        ("#define EXTRA\n#if !defined(EXTRA)", {}, False),
        ("#define EXTRA\n#undef EXTRA\n#ifndef EXTRA", {}, True),
        ("#include <limits.h>\n#if CHAR_BIT == 8", {}, True),
        ("#include <assert.h>\n#ifdef assert", {}, True),
        ("#ifndef FAST\n#define FAST 0\n#endif\n#if FAST", {}, False),
        ("#ifndef FAST\n#define FAST 0\n#endif\n#if FAST", {"defines": {"FAST": 1}}, True),
        ("#ifndef FAST\n#define FAST 0\n#endif\n#if !FAST", {"defines": {"FAST": 1}}, False),
        ('#if 0\n#include "extra.h"\n#endif\n#ifndef EXTRA', {}, True),
        ("#if 1\n#else", {}, False),
        ("#if 0\n#elif WIDTH >= 4", {"defines": {"WIDTH": 4}}, True),
        ("#if WIDTH > 4 || (WIDTH != 4 && __CUDA_ARCH__)", {"defines": {"WIDTH": 4}}, False),
        ("#if WIDTH < 4 || WIDTH == 5", {"defines": {"WIDTH": 4}}, False),
        ("#if WIDTH << 1 > 4", {"defines": {"WIDTH": 4}}, True),
        ("#if !WIDTH + 1", {"defines": {"WIDTH": 4}}, True),
        ("#if __CUDA_ARCH__ >= 800", {}, True),
        ("#if defined __CUDACC__ && defined EXTRA", {}, False),
        ("#if 0\n#if 1\n#endif", {}, False),
    ],
)
def test_a_kernel_under_a_false_condition_does_not_count(tmp_path, before, options, is_listed):
    (tmp_path / "extra.h").write_text("#define EXTRA\n")
    path = tmp_path / "two.cu"
    path.write_text(f"{before}\n__global__ void other(float* a) {{}}\n#endif\n{TWICE}")
    assert kl.kernel_names(path, **options) == ["other"] * is_listed + ["twice"]
    if not is_listed:
        assert kl.Kernel.from_file(path, **options)([3], device="cpu").a.tolist() == [6]


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_blocks_wait_for_each_other(request, device):
    request.getfixturevalue(device)
    rotate = kl.Kernel("""#include <cooperative_groups.h>
        __global__ void rotate(int* values, int turns) {
            const auto grid = cooperative_groups::this_grid();
            __shared__ int next[40];
            for (; turns > 0; --turns) {
                next[threadIdx.x] = values[(grid.thread_rank() + 47) % grid.size()];
                grid.sync();
                values[grid.thread_rank()] = next[threadIdx.x];
                grid.sync();
            }
        }""")
    values = np.arange(240, dtype="int32")
    np.testing.assert_array_equal(rotate(values, 3, grid=6, block=40).values, np.roll(values, -3 * 47))
