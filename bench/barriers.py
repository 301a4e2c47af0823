"""Times kernels that wait or stride, as CUDA C++ on `cpu` and as OpenCL C on PoCL. Each result is checked."""

import argparse
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import kernlink as kl
import numpy as np

SPELLINGS = {
    "cpu": """
        #define KERNEL __global__
        #define GLOBAL
        #define SHARED __shared__
        #define BARRIER __syncthreads()
        """,
    "opencl": """
        #define KERNEL __kernel
        #define GLOBAL __global
        #define SHARED __local
        #define BARRIER barrier(CLK_LOCAL_MEM_FENCE)
        #define threadIdx (uint2)(get_local_id(0), get_local_id(1))
        #define blockIdx (uint2)(get_group_id(0), get_group_id(1))
        #define blockDim (uint2)(get_local_size(0), get_local_size(1))
        #define gridDim (uint2)(get_num_groups(0), get_num_groups(1))
        """,
}


@dataclass(frozen=True)
class Row:
    """`body` is that of a kernel of `out`, `in` and `n`, where `in` is a square of side `n`."""

    name: str
    body: str
    grid: Callable[[int], Any]
    block: Any
    expected: Callable[[Any], Any]


def softmax(rows: Any) -> Any:
    return np.exp(rows) / np.exp(rows).sum(1, keepdims=True)


def tree(combined: str) -> str:
    return f"""
        BARRIER;
        for (int step = blockDim.x / 2; step > 0; step /= 2) {{
            if (t < step) part[t] = {combined};
            BARRIER;
        }}"""


SUM, GREATEST = tree("part[t] + part[t + step]"), tree("fmax(part[t], part[t + step])")
ROWS = [
    Row(
        "tiled-product",
        """SHARED float a[16][16], b[16][16];
        int x = threadIdx.x, y = threadIdx.y, row = blockIdx.y * 16 + y, column = blockIdx.x * 16 + x;
        float sum = 0;
        for (int k = 0; k < n; k += 16) {
            a[y][x] = in[row * n + k + x];
            b[y][x] = in[(k + y) * n + column];
            BARRIER;
            for (int j = 0; j < 16; ++j) sum += a[y][j] * b[j][x];
            BARRIER;
        }
        out[row * n + column] = sum;""",
        lambda n: (n // 16, n // 16),
        (16, 16),
        lambda a: a @ a,
    ),
    Row(
        "softmax",
        f"""SHARED float part[256];
        int t = threadIdx.x, start = blockIdx.x * n;
        float top = -1e30f, sum = 0;
        for (int i = t; i < n; i += blockDim.x) top = fmax(top, in[start + i]);
        part[t] = top; {GREATEST}
        top = part[0];
        BARRIER;
        for (int i = t; i < n; i += blockDim.x) sum += exp(in[start + i] - top);
        part[t] = sum; {SUM}
        for (int i = t; i < n; i += blockDim.x) out[start + i] = exp(in[start + i] - top) / part[0];""",
        lambda n: n,
        256,
        softmax,
    ),
    Row(
        "tree-reduction",
        f"""SHARED float part[256];
        int t = threadIdx.x;
        part[t] = in[blockIdx.x * 256 + t]; {SUM}
        if (t == 0) out[blockIdx.x] = part[0];""",
        lambda n: n * n // 256,
        256,
        lambda a: a.reshape(-1, 256).sum(1),
    ),
    Row(
        "scan",
        """SHARED float part[256];
        int t = threadIdx.x, i = blockIdx.x * 256 + t;
        part[t] = in[i];
        BARRIER;
        for (int step = 1; step < blockDim.x; step *= 2) {
            float before = t >= step ? part[t - step] : 0;
            BARRIER;
            part[t] += before;
            BARRIER;
        }
        out[i] = part[t];""",
        lambda n: n * n // 256,
        256,
        lambda a: a.reshape(-1, 256).cumsum(1),
    ),
    Row(
        "tiled-transpose",
        """SHARED float tile[32][33];
        int x = threadIdx.x, left = blockIdx.x * 32, top = blockIdx.y * 32;
        for (int y = 0; y < 32; y += 8) tile[threadIdx.y + y][x] = in[(top + threadIdx.y + y) * n + left + x];
        BARRIER;
        for (int y = 0; y < 32; y += 8)
            out[(left + threadIdx.y + y) * n + top + x] = tile[x][threadIdx.y + y];""",
        lambda n: (n // 32, n // 32),
        (32, 8),
        lambda a: a.T,
    ),
    Row(
        "grid-stride",
        """for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n * n; i += blockDim.x * gridDim.x)
            out[i] = 2 * in[i] + 1;""",
        lambda n: 64,
        256,
        lambda a: 2 * a + 1,
    ),
]


def milliseconds(row: Row, device: str, values: Any) -> float:
    body = re.sub(r"(\w+(?:Idx|Dim))\.", r"(\1).", row.body) if device == "opencl" else row.body
    head = "KERNEL void run(GLOBAL float* out, GLOBAL const float* in, int n)"
    kernel = kl.Kernel(
        f"{SPELLINGS[device]}\n{head} {{ {body} }}", name="run", language=kl.Device(device).info().language
    )
    side = len(values)
    arguments = kl.zeros(values.size, "float32", device=device), kl.asarray(values, device=device), side
    kernel(*arguments, grid=row.grid(side), block=row.block)
    expected = row.expected(values.astype("float64")).ravel()
    np.testing.assert_allclose(arguments[0].get()[: expected.size], expected, 1e-4)
    return kernel.time(*arguments, grid=row.grid(side), block=row.block).median_ms


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="a regular expression for the rows' names")
    parser.add_argument("--side", type=int, default=1024, help="of the square of values, a multiple of 32")
    options = parser.parse_args()
    values = np.random.default_rng(0).random((options.side, options.side), "float32")
    print(f"{'row':16} {'cpu, ms':>9} {'PoCL, ms':>9} {'times as long':>14}")
    for row in ROWS:
        if re.search(options.pattern, row.name):
            ours, theirs = (milliseconds(row, device, values) for device in SPELLINGS)
            print(f"{row.name:16} {ours:9.3f} {theirs:9.3f} {ours / theirs:14.2f}", flush=True)


if __name__ == "__main__":
    main()
