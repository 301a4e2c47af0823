"""Kernels that wait or stride, which the cpu device cuts into loops over threads where it has LLVM."""

import random
import shutil

import kernlink as kl
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from samples import FULL

HAS_LLVM = any(shutil.which(f"clang++-{version}") for version in range(15, 40))
pytestmark = pytest.mark.skipif(not HAS_LLVM, reason="Clang 15 or later is absent")


class Drawn:
    """A kernel with no race, whose threads take different paths, and the same statements for NumPy."""

    def __init__(self, seed, threads):
        self.random, self.t = random.Random(seed), np.arange(threads)

    def value(self):
        return self.random.choice(["a", "b", "t", "own[a % 3]", "n", "7"])

    def statements(self, depth, count):
        """Each is CUDA C++, and a function that changes a dict of the variables."""
        return [self.statement(depth) for _ in range(count)]

    def statement(self, depth):
        t, term, target = self.t, self.value(), self.random.choice("ab")

        def read(state):
            return state["own"][t, state["a"] % 3] if "[" in term else state[term] + 0 * t

        def assign(text, compute):
            def run(state):
                state[target] = compute(state) % 1009

            return f"{target} = ({text}) % 1009;", run

        kind = self.random.choice(["mix", "share", "shuffle", "vote", "stride", "own"] + ["loop"] * 2 * depth)
        if kind == "share":
            text, run = assign(
                f"s[(t + a) % size] + {target}", lambda v: read(v)[(t + v["a"]) % len(t)] + v[target]
            )
            return f"s[t] = {term}; __syncthreads(); {text} __syncthreads();", run
        if kind == "shuffle":
            text, run = assign(
                f"__shfl_xor_sync(~0u, {term}, 5)",
                lambda v: np.where(t // 32 != 1, read(v)[t ^ 5], v[target]),
            )
            return f"if (t / 32 != 1) {text} else {target} %= 1009;", run
        if kind == "vote":
            return assign(
                f"__syncthreads_count({term} % 3) + b", lambda v: np.count_nonzero(read(v) % 3) + v["b"]
            )
        if kind == "stride":
            return (
                f"for (int i = t; i < 200 + n; i += blockDim.x * blockDim.y)"
                f" {target} = ({target} + i) % 1009;",
                assign("", lambda v: v[target] + [sum(range(each, 200 + v["n"], len(t))) for each in t])[1],
            )
        if kind == "own":
            return f"own[b % 3] = {term};", lambda v: v["own"].__setitem__((t, v["b"] % 3), read(v))
        if kind == "mix":
            return assign(
                f"t % 3 ? a * 5 + {term} : b", lambda v: np.where(t % 3, v["a"] * 5 + read(v), v["b"])
            )
        body = self.statements(depth - 1, 3)

        def loop(state):
            for turn in range(state["n"]):
                state["b"] = state["b"] + turn
                for _, run in body:
                    run(state)

        return f"for (int k = 0; k < n; ++k) {{ b += k; {' '.join(text for text, _ in body)} }}", loop


@pytest.mark.parametrize("seed", range(40 if FULL else 4))
def test_a_drawn_kernel(cpu, seed):
    block = [(96, 1), (8, 12), (32, 3), (24, 4)][seed % 4]
    t = np.arange(96)
    statements = Drawn(seed, 96).statements(2, 5)
    kernel = kl.Kernel(
        "__global__ void k(int* out, int n) { __shared__ int s[96]; const int size = 96;\n"
        "int t = threadIdx.y * blockDim.x + threadIdx.x, a = t * t, b = n, own[3] = {t, 1, 2};\n"
        + "\n".join(text for text, _ in statements)
        + "\nout[blockIdx.x * 96 + t] = a + 1009 * b + own[a % 3]; }"
    )
    state = {"t": t, "a": t * t, "b": 3 + 0 * t, "n": 3, "7": 7, "own": np.c_[t, 1 + 0 * t, 2 + 0 * t]}
    for _, run in statements:
        run(state)
    expected = state["a"] + 1009 * state["b"] + state["own"][t, state["a"] % 3]
    got = kernel(np.zeros((3, 96), "int32"), 3, grid=3, block=block).out
    assert_array_equal(got, [expected] * 3)


def test_threads_that_disagree_on_a_common_value_keep_their_own(cpu):
    kernel = kl.Kernel("""__global__ void k(int* out, int n) {
        int t = threadIdx.x, sum = 0;
        if (t % 5 == 0) __syncwarp(__activemask());
        for (int turn = 0; turn < n; ++turn) {
            if ((t + turn) % 3) __syncwarp(1u << t % 32);
            sum += turn * t;
            __syncwarp(1u << t % 32);
        }
        out[t] = sum;
    }""")
    assert_array_equal(kernel(np.zeros(70, "int32"), 9, grid=1, block=70).out, 36 * np.arange(70))


def test_results_out_of_range_are_a_gpus(cpu):
    kernel = kl.Kernel("""__global__ void k(long* out, float x, int count, int zero) {
        __syncthreads();
        const long all[] = {int(x), unsigned(-x), 1u << count, -8 >> count, 5 / zero, int(x * x * x * x * 0)};
        for (int i = 0; i < 6; ++i) out[i] = all[i];
    }""")
    got = kernel(np.zeros(6, "int64"), 3e10, 32, 0, threads=1).out
    assert_array_equal(got, [2**31 - 1, 0, 0, -1, -1, 0])


def test_a_barrier_in_a_recursive_function_still_runs(cpu):
    kernel = kl.Kernel("""
        __device__ int turn(int* s, int depth) {
            s[threadIdx.x] = depth > 0 ? turn(s, depth - 1) * 2 + turn(s, depth - 1) : threadIdx.x;
            __syncthreads();
            const int next = s[(threadIdx.x + 1) % 8];
            __syncthreads();
            return next;
        }
        __global__ void k(int* out, int depth) { __shared__ int s[8]; out[threadIdx.x] = turn(s, depth); }""")
    assert_array_equal(kernel(np.zeros(8, "int32"), 2, block=8).out, 9 * np.roll(np.arange(8), -3))
