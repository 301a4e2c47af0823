"""What a kernel's accesses would cost a GPU. The counts follow from sectors of 32 bytes and 32 banks of 4."""

import kernlink as kl
import numpy as np
import pytest

KERNEL = kl.Kernel("""__global__ void k(float* out, const float* in, const float4* wide) {
    __shared__ float square[32][32], padded[32][33];
    int x = threadIdx.x, y = threadIdx.y;
    square[y][x] = in[y * 32 + x + 1];
    padded[y][x] = in[x * 32 + y];
    __syncthreads();
    float4 four = wide[x];
    float sum = square[x][y] + padded[x][y] + four.x * four.y + four.z * four.w;
    out[y * 64 + 2 * x] = sum + square[y][0];
}""")
ARGUMENTS = np.zeros(2048, "float32"), np.ones(1025, "float32"), np.ones((32, 4), "float32")


def test_each_line_and_array_has_its_cost(cpu):
    found = KERNEL.accesses(*ARGUMENTS, grid=1, block=(32, 32))
    assert {each.requests for each in found} == {32}
    assert {(it.line, it.array): (it.transactions // 32, it.ideal // 32, it.wasteful) for it in found} == {
        (4, "in"): (5, 4, False),
        (4, "square"): (1, 1, False),
        (5, "in"): (32, 4, True),
        (5, "padded"): (1, 1, False),
        (7, "wide"): (16, 16, False),
        (8, "square"): (32, 1, True),
        (8, "padded"): (1, 1, False),
        (9, "square"): (1, 1, False),
        (9, "out"): (8, 4, True),
    }
    (conflict,) = (it.text for it in found if it.shared and it.wasteful)
    assert conflict.startswith(
        "bank conflict at <source>:8: a warp's read of shared `square` takes 32 passes"
    )


def test_only_cpu_can_tell():
    if not kl.available("opencl"):
        pytest.skip("there is no OpenCL device")
    with pytest.raises(kl.ArgumentError, match="only the cpu device"):
        kl.Kernel("__kernel void k(__global int* a) {}").accesses([1], device="opencl")
