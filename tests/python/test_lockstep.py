"""Warp-synchronous kernels on `cpu`: lanes that pass values through `volatile` memory with no barrier."""

import random

import kernlink as kl
import numpy as np
import pytest
from samples import FULL

LANE = np.arange(32, dtype=np.uint32)


class Warp:
    """The reference: one warp that runs each statement for all of its active lanes at once."""

    def __init__(self):
        self.memory, self.x = LANE * 7 + 1, LANE.copy()
        self.left = {how: np.zeros(32, bool) for how in ("break", "continue", "return")}

    def run(self, statements, active):
        for _, statement in statements:
            statement(self, active)
            active = active & ~(self.left["break"] | self.left["continue"] | self.left["return"])

    def take_back(self, how, outer):
        """The lanes that have left the innermost loop or function, which `outer` lanes had left before it."""
        lanes, self.left[how] = self.left[how], outer
        return lanes


class RandomProgram:
    """Each statement is a pair: its CUDA C++, and what it does to a `Warp` for a mask of lanes."""

    def __init__(self, seed):
        self.random, self.functions = random.Random(seed), []
        self.body = self.block(4, ["return"], length=6)

    def source(self):
        return f"""{"".join(self.functions)}
            __global__ void k(unsigned* memory, unsigned* out) {{
              MEMORY
              unsigned t = threadIdx.x, x = t;
              s[t] = t * 7 + 1;
              [&] {{ {text_of(self.body)} }}();
              out[t] = x, out[32 + t] = s[31 - t];
            }}"""

    def expected(self):
        warp = Warp()
        warp.run(self.body, np.ones(32, bool))
        return np.concatenate([warp.x, warp.memory[::-1]])

    def block(self, depth, exits, length=None):
        kinds = [self.store, self.load, self.atomic]
        if depth > 0:
            kinds += [self.branch, self.branch, self.loop, self.loop, self.call, self.switch, self.leave]
        return [
            self.random.choice(kinds)(depth - 1, exits) for _ in range(length or self.random.randint(1, 3))
        ]

    def condition(self):
        bit, limit = 1 << self.random.randrange(4), self.random.randrange(32)
        return self.random.choice(
            [
                (f"t < {limit}", lambda warp: limit > LANE),
                (f"x & {bit}", lambda warp: warp.x & bit != 0),
                (f"t > {limit} || x & {bit}", lambda warp: (limit < LANE) | (warp.x & bit != 0)),
                (
                    f"t != {limit} && s[t ^ 1] & {bit}",
                    lambda warp: (limit != LANE) & (warp.memory[LANE ^ 1] & bit != 0),
                ),
            ]
        )

    def store(self, *_):
        by = self.random.randrange(1, 32)

        def run(warp, active):
            warp.memory = np.where(
                active, warp.memory * 3 + warp.memory[(LANE + by) % 32] + warp.x, warp.memory
            )

        return f"s[t] = s[t] * 3 + s[(t + {by}) % 32] + x;", run

    def load(self, *_):
        bits = self.random.randrange(1, 32)

        def run(warp, active):
            warp.x = np.where(active, warp.x * 5 + warp.memory[LANE ^ bits], warp.x)

        return f"x = x * 5 + s[t ^ {bits}];", run

    def atomic(self, *_):
        def run(warp, active):
            np.add.at(warp.memory, warp.x[active] % 32, LANE[active])

        return "atomicAdd((unsigned*)s + x % 32, t);", run

    def branch(self, depth, exits):
        # A GPU may run either side first, so only one of them uses memory.
        (text, holds), body = self.condition(), self.block(depth, exits)

        def run(warp, active):
            taken = holds(warp)
            warp.x = warp.x + (active & ~taken)
            warp.run(body, active & taken)

        forms = [
            f"if ({text}) {{ {text_of(body)} }} else ++x;",
            f"if (!({text})) ++x; else {{ {text_of(body)} }}",
        ]
        return self.random.choice(forms), run

    def switch(self, depth, exits):
        body = self.block(depth, [how for how in exits if how != "break"])

        def run(warp, active):
            case = warp.x % 4
            warp.x = warp.x + (active & (case != 2))
            warp.run(body, active & ((case == 1) | (case == 2)))

        return f"switch (x % 4) {{ case 1: ++x; case 2: {{ {text_of(body)} }} break; default: ++x; }}", run

    def leave(self, _, exits):
        (text, holds), how = self.condition(), self.random.choice(exits)

        def run(warp, active):
            warp.left[how] = warp.left[how] | (active & holds(warp))

        return f"if ({text}) {how};", run

    def loop(self, depth, _):
        spread = self.random.choice([1, 3])
        rounds = f"2 + t % {spread}"
        form = self.random.choice(
            [
                f"for (unsigned i = 0; i < {rounds}; ++i) {{ BODY }}",
                f"\n#pragma unroll\nfor (unsigned i = 0; i < {rounds}; ++i) {{ BODY }}",
                f"{{ unsigned i = 0; while (i++ < {rounds}) {{ BODY }} }}",
                f"{{ unsigned i = 0; do {{ BODY }} while (++i < {rounds}); }}",
                f"for (unsigned i = 0;;) {{ if (i++ == {rounds}) break; BODY }}",
                f"{{ unsigned i = 0; while (true) {{ if (i++ == {rounds}) {{ x += x; break; }} BODY }} }}",
            ]
        )
        body = self.block(depth, ["break", "continue", "return"])

        def run(warp, active):
            outer = {how: warp.take_back(how, np.zeros(32, bool)) for how in ("break", "continue")}
            for done in range(4):
                staying = ~(warp.left["break"] | warp.left["return"])
                warp.run(body, active & staying & (done < 2 + LANE % spread))
                warp.take_back("continue", np.zeros(32, bool))
            if "x += x" in form:
                warp.x = np.where(active & ~(warp.left["break"] | warp.left["return"]), warp.x * 2, warp.x)
            warp.left |= outer

        return form.replace("BODY", text_of(body)), run

    def call(self, depth, _):
        body = self.block(depth, ["return"])
        name = f"f{len(self.functions)}"
        self.functions.append(
            f"__device__ void {name}(volatile unsigned* s, unsigned t, unsigned& x) {{ {text_of(body)} }}\n"
        )

        def run(warp, active):
            outer = warp.take_back("return", np.zeros(32, bool))
            warp.run(body, active)
            warp.take_back("return", outer)

        return f"{name}(s, t, x);", run


def text_of(statements):
    return "\n".join(text for text, _ in statements)


@pytest.mark.parametrize("seed", range(200 if FULL else 4))
def test_random_branches_loops_and_calls_rejoin_as_in_a_warp(cpu, seed):
    program, check = RandomProgram(seed), seed % 2 == 1
    memory = "volatile unsigned* s = memory;" if check else "__shared__ volatile unsigned s[32];"
    kernel = kl.Kernel(program.source().replace("MEMORY", memory), block=32)
    out = kernel(kl.zeros(32, kl.uint32), kl.zeros(64, kl.uint32), grid=1, check=check).out
    np.testing.assert_array_equal(out.get(), program.expected())


SUM = """__global__ void total(const int* in, int* out, int* scratch) {
  MEMORY
  int t = threadIdx.y * blockDim.x + threadIdx.x;
  s[t] = in[t];
  __syncthreads();
  if (t < 32) for (int by = 32; by > 0; by /= 2) s[t] += s[t + by];
  if (t == 0) *out = s[0];
}"""


def total(kernel, **options):
    return kernel(np.arange(64, dtype=np.int32), [0], [0] * 64, grid=1, block=(8, 8), **options).out[0]


def test_volatile_may_come_from_a_macro_or_a_header_that_a_macro_names(cpu, tmp_path):
    assert total(kl.Kernel(SUM, defines={"MEMORY": "__shared__ volatile int s[64];"})) == 2016
    (tmp_path / "memory.h").write_text("#define MEMORY volatile int* s = scratch;")
    (tmp_path / "total.cu").write_text("#include HEADER\n" + SUM)
    assert total(kl.Kernel.from_file(tmp_path / "total.cu", defines={"HEADER": '"memory.h"'})) == 2016


def test_a_checked_launch_asks_for_syncwarp_in_shared_memory(cpu):
    with pytest.raises(kl.CheckError, match="__syncwarp") as caught:
        total(kl.Kernel(SUM.replace("MEMORY", "__shared__ volatile int s[64];")), check=True)
    assert (caught.value.kind, caught.value.parameter, caught.value.line) == ("race", "s", 6)


def test_a_block_fence_keeps_lanes_in_step_as_volatile_does(cpu):
    scan = kl.Kernel("""
        __global__ void scan(int* a) {
            __shared__ int s[32];
            int t = threadIdx.x;
            s[t] = a[t];
            for (int step = 1; step < 32; step *= 2) {
                __threadfence_block();
                if (t >= step) s[t] += s[t - step];
            }
            a[t] = s[t];
        }""")
    assert scan(np.arange(32, dtype=np.int32)).a.tolist() == np.arange(32).cumsum().tolist()
