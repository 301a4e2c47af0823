"""Checked launches: each kind of fault, and correct kernels that look like one."""

import pickle

import kernlink as kl
import numpy as np
import pytest
from numpy.testing import assert_array_equal

HEAD = """#include <cooperative_groups.h>
__device__ int table[4]; __device__ unsigned done; struct Pair { int x, y; };
__global__ void k(int* a, const int* b) { int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
"""


def launch(body, a=None, **options):
    """The body starts on line 4. Two blocks of 64 threads get 128 elements."""
    a = kl.zeros(128, kl.int32) if a is None else a
    b = kl.load(np.arange(128, dtype=np.int32))
    kl.Kernel(HEAD + body + "\n}")(a, b, **{"grid": 2, "block": 64, "check": True} | options)
    return a.get()


def fault(body, **options):
    with pytest.raises(kl.CheckError) as caught:
        launch(body, **options)
    return caught.value


@pytest.mark.parametrize(
    ("body", "parameter", "index", "thread", "block"),
    [
        ("a[i + 1] = 1;", "a", 128, 63, 1),
        ("a[i] = b[i - 1];", "b", -1, 0, 0),
        ("if (i == 70) a[1000000] = 1;", "a", 1000000, 6, 1),
        ("if (i == 5) atomicAdd(a + 128, 1);", "a", 128, 5, 0),
        ("if (i == 5) memset(a + 120, 0, 40);", "a", 128, 5, 0),
        ("if (i == 5) *(Pair*)a = ((const Pair*)b)[64];", "b", 128, 5, 0),
        ("__shared__ int s[63]; s[t] = t; __syncthreads(); a[i] = s[0];", "s", 63, 63, 0),
        (
            "__shared__ int s[8][8]; if (t == 1) s[0][b[8]] = 1; __syncthreads(); a[i] = s[0][0];",
            "s",
            8,
            1,
            0,
        ),
        ("extern __shared__ int s[]; s[t] = t; __syncthreads(); a[i] = s[0];", "s", 32, 32, 0),
        ("int mine[4] = {}; mine[b[t] / 8] = 1; a[i] = mine[b[1]];", "mine", 4, 32, 0),
        ("a[i] = table[t];", "table", 4, 4, 0),
    ],
)
def test_an_access_outside_is_named(cpu, body, parameter, index, thread, block):
    error = fault(body, shared=128)
    assert (error.kind, error.kernel, error.line) == ("out_of_bounds", "k", 4)
    assert (error.parameter, error.index) == (parameter, index)
    assert (error.thread, error.block) == ((thread, 0, 0), (block, 0, 0))
    assert f"`{parameter}" in str(error) and f"thread ({thread}, 0, 0) of block ({block}, 0, 0)" in str(error)


@pytest.mark.parametrize(
    ("kind", "parameter", "body"),
    [
        ("race", "a", "a[0] += b[i];"),
        ("race", "a", "a[t] = blockIdx.x + 1;"),
        ("race", "a", "if (i > 0) a[i] = a[i - 1] + 1;"),
        ("race", "a", "if (i < 127) a[i] = a[i + 1] + 1;"),
        ("race", "a", "if (i == 0) a[0] = 0; atomicAdd(a, 1);"),
        ("race", "a", "if (i == 0) a[0] = 0; __syncthreads(); atomicAdd(a, 1);"),
        ("race", "s", "__shared__ int s[64]; s[t] = b[i]; a[i] = s[63 - t];"),
        ("race", "s", "__shared__ int s[64]; s[t] = b[i]; __syncwarp(); a[i] = s[63 - t];"),
        (
            "race",
            "s",
            "__shared__ int s[64]; s[t] = t; __syncthreads(); s[t] += s[(t + 1) % 64]; a[i] = s[t];",
        ),
        ("race", "a", "__syncthreads(); a[blockIdx.x] += b[i]; __syncthreads();"),
        (
            "race",
            "s",
            "__shared__ int s[64]; for (int j = b[2]; j--;) { s[t] = j; __syncthreads(); a[i] += s[0]; }",
        ),
        ("out_of_bounds", "a", "frexpf(i, a + i + 1);"),
        (
            "barrier",
            None,
            "__syncthreads(); if (t < 32) __syncthreads();\nelse { a[i] = 1; __syncthreads(); }",
        ),
        ("barrier", None, "if (t < 40) __syncthreads();\natomicAdd(a, 1);"),
        ("barrier", None, "if (t < 32) __syncthreads(); ((volatile int*)a)[i] = 1;"),
        ("barrier", None, "((volatile int*)a)[i] = 1; if (t < 16) __syncwarp(); __syncthreads();"),
        ("out_of_bounds", "b", "((volatile int*)a)[i] = 1; *(Pair*)a = ((const Pair*)b)[64];"),
        ("race", "s", "volatile __shared__ int s[64]; s[t] = t; a[i] = s[t ^ 1];"),
        ("uninitialized", "s", "__shared__ int s[64]; if (t) s[t] = t; __syncthreads(); a[i] = s[0];"),
        ("uninitialized", "s", "__shared__ int s; atomicAdd(&s, 1); __syncthreads(); a[i] = s;"),
        ("uninitialized", "s", "__shared__ int s; if (i == 0) s = 1; __syncthreads(); a[i] = s;"),
        ("uninitialized", None, "int* p = (int*)malloc(8); p[0] = 1; a[i] = p[b[1]]; free(p);"),
        ("out_of_bounds", None, "int* p = (int*)malloc(8); p[b[2]] = 1; a[i] = p[0]; free(p);"),
        ("out_of_bounds", None, "a[i] = *(int*)(long)b[0];"),
        ("misaligned", "b", "a[i] = *(const int*)((const char*)b + b[1]);"),
        ("misaligned", "b", "const int4 v = *(const int4*)(b + t % 2 * 5); a[i] = v.x + v.w;"),
        ("misaligned", "b", "const int4 v = *(const int4*)(b + 2); a[i] = v.x + v.w;"),
        ("misaligned", "a", "if (i == 1) *(int2*)(a + i) = make_int2(t, 1);"),
        ("misaligned", "s", "__shared__ int s[9]; if (i == 0) *(double*)(s + 3) = b[1]; a[i] = s[3];"),
        ("read_only", "b", "((int*)b)[i] = 1;"),
        ("barrier", None, "if (t < 32) __syncthreads(); a[i] = 1;"),
        ("barrier", None, "if (t < 32) { a[i] = 1; __syncthreads(); }\nelse { __syncthreads(); a[i] = 2; }"),
        ("barrier", None, "if (t < 16) a[i] = __shfl_sync(~0u, t, 0); __syncthreads();"),
    ],
)
def test_a_fault_has_its_kind(cpu, kind, parameter, body):
    error = fault(body)
    assert (error.kind, error.parameter) == (kind, parameter), error
    assert error.line in (4, 5) and error.thread is not None


def test_a_race_shows_both_sides_and_survives_pickling(cpu, tmp_path):
    (tmp_path / "helper.h").write_text("\n__device__ void put(int* to, int value) { *to = value; }")
    (tmp_path / "main.cu").write_text(
        '#include "helper.h"\n__global__ void k(int* a) {\n'
        "  if (blockIdx.y == 0 && threadIdx.y == 2) put(a + 7, 1);\n"
        "  if (blockIdx.y == 1 && threadIdx.y == 3) a[0] = a[7];\n}"
    )
    with pytest.raises(kl.CheckError) as caught:
        kl.Kernel.from_file(tmp_path / "main.cu")(
            kl.zeros(8, kl.int32), grid=(1, 2), block=(1, 4), check=True
        )
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.kind, error.parameter, error.index) == ("race", "a", 7)
    assert (error.file, error.line) == (str(tmp_path / "main.cu"), 4)
    assert (error.other_file, error.other_line) == (str(tmp_path / "helper.h"), 2)
    assert (error.thread, error.block) == ((0, 3, 0), (0, 1, 0))
    assert (error.other_thread, error.other_block) == ((0, 2, 0), (0, 0, 0))


I = np.arange(128)  # noqa: E741
LAST_BLOCK = """if (t == 0) { a[1 + blockIdx.x] = 5; __threadfence();
  if (atomicInc(&done, 1) == 1) a[0] = a[1] + a[2]; }"""
CAS_LOOP = "int seen = a[0], was; do { was = seen; seen = atomicCAS(a, was, was + 2); } while (seen != was);"
TILE = """auto tile = cooperative_groups::tiled_partition<8>(cooperative_groups::this_thread_block());
  __shared__ int s[64]; s[t] = i; tile.sync(); a[i] = s[t ^ 7];"""


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("__shared__ int s[64]; s[t] = b[i]; __syncthreads(); a[i] = s[63 - t];", I ^ 63),
        ("__shared__ int s[64]; s[t] = b[i]; __syncwarp(); a[i] = s[t ^ 31];", I ^ 31),
        ("a[i] = i; __syncthreads(); int v = a[i ^ 1]; __syncthreads(); a[i] = v;", I ^ 1),
        (
            "__shared__ int s[8]; if (t >= 8) return; s[t] = t; __syncthreads(); a[i] = s[7];",
            7 * (I % 64 < 8),
        ),
        ("if (t >= 8) { a[i] = 1; return; }\n__syncthreads();\na[i] = 2;", 1 + (I % 64 < 8)),
        ("atomicAdd(a + i % 2, 1);", 64 * (I < 2)),
        ("if (t == 0) a[blockIdx.x] = 1; __syncthreads(); atomicAdd(a + blockIdx.x, 1);", 65 * (I < 2)),
        ("if (b[i] % 2) a[0] = 1;", I == 0),
        ("int own[9] = {0, i, 1}; a[i] = ((int4*)(own + b[1]))->x;", I),
        ("a[i] = ((const int4*)b)[i / 4].y + ((const Pair*)(b + 1))->x;", I // 4 * 4 + 2),
        ("((char*)a)[i] = 1;", 0x01010101 * (I < 32)),
        ("int* p = new int[2]{t, 1}; a[i] = p[b[1]]; delete[] p;", I >= 0),
        ('a[i] = "ab"[t % 2];', 97 + I % 2),
        (LAST_BLOCK, np.pad([10, 5, 5], (0, 125))),
        ("frexpf(i, a + i);", np.frexp(I)[1]),
        ("__shared__ float s[64]; modff(i + 0.5f, s + t); __syncthreads(); a[i] = s[t ^ 1];", I ^ 1),
        (CAS_LOOP, 256 * (I == 0)),
        (CAS_LOOP + "if (i) ((volatile int*)a)[i] = 1;", 1 + 255 * (I == 0)),
        (TILE, I ^ 7),
    ],
)
def test_a_correct_kernel_raises_nothing(cpu, body, expected):
    np.testing.assert_array_equal(launch(body), expected)


def test_a_fault_leaves_every_array_as_it_was(cpu):
    arrays = [kl.full(128, 7, kl.int32) for _ in range(3)]
    assert fault("for (int j = i; j < 100000; j += 128) a[j] = 0;", a=arrays[1]).index == 128
    assert [each.get().tolist() for each in arrays] == [[7] * 128] * 3
    assert launch("a[i] += 1;", arrays[1]).tolist() == [8] * 128


def test_a_large_struct_by_value_and_blocks_of_several_rows(cpu):
    k = kl.Kernel("""struct Table { int at[900]; };
        __global__ void k(int* a, Table table, int rows) {
          a[(blockIdx.x * rows + threadIdx.y) * 4 + threadIdx.x] += table.at[threadIdx.y + 800];
        }""")
    table, a = kl.Struct(np.arange(900, dtype=np.int32).tobytes()), kl.zeros(24, kl.int32)
    k(a, table, 3, grid=2, block=(4, 3), check=True)
    assert a.get().tolist() == np.repeat([800, 801, 802] * 2, 4).tolist()
    with pytest.raises(kl.CheckError) as caught:
        k(a, table, 2, grid=2, block=(4, 3), check=True)
    error = caught.value
    assert (error.kind, error.index, error.block, error.other_thread) == ("race", 8, (1, 0, 0), (0, 2, 0))


def test_more_local_memory_than_a_gpu_has_is_refused(cpu):
    with pytest.raises(kl.CompileError, match="512 KiB"):
        launch("volatile int mine[200000]; mine[b[t]] = 1; a[i] = mine[b[t]];")


def test_a_view_ends_where_it_ends(cpu):
    assert fault("a[i] = 1;", a=kl.zeros(256, kl.int32)[10:110]).index == 100


def test_what_was_never_written_is_followed_across_launches(cpu):
    a = kl.allocate(kl.int32, 128)
    b = kl.zeros(128, kl.int32)
    copy = kl.Kernel(
        "__global__ void copy(int* to, const int* from) { to[threadIdx.x] = from[threadIdx.x]; }"
    )
    copy(a, b, grid=1, block=100, check=True)
    copy(b, a, grid=1, block=100, check=True)
    with pytest.raises(kl.CheckError, match=r"`from\[100\]`, which was never written"):
        copy(b, a, grid=1, block=128, check=True)
    copy(a, b, grid=1, block=128)
    copy(b, a, grid=1, block=128, check=True)


def test_checked_and_plain_launches_share_variables(cpu):
    count = kl.Kernel("__device__ int total; __global__ void count() { atomicAdd(&total, 1); }", block=8)
    count.set_global("total", 100)
    for check in (True, False, True):
        count(grid=1, check=check)
    assert count.get_global("total") == 124


@pytest.mark.parametrize(
    ("body", "options", "words"),
    [
        ("", {"block": 2048}, "1024"),
        ("", {"grid": (1, 70000)}, "65535"),
        ("", {"shared": 1 << 20}, "shared"),
        ("__shared__ int s[13000]; s[t] = 1; __syncthreads(); a[i] = s[b[1]];", {}, "48 KiB"),
    ],
)
def test_a_launch_beyond_a_gpus_limits(cpu, body, options, words):
    error = fault(body, **options)
    assert error.kind == "limit" and words in str(error)


@pytest.mark.parametrize(("shift", "index"), [(1, 64), (-1, -1)])
def test_a_write_just_outside_is_caught_on_every_device(kernel, shift, index):
    fill = kernel(
        "KERNEL void fill(GLOBAL float* x, GLOBAL float* y, int by) { x[INDEX(x)] = y[INDEX(x) + by] = 1; }"
    )
    first, second = kl.zeros(64, kl.float32), kl.zeros(64, kl.float32)
    with pytest.raises(kl.CheckError) as caught:
        fill(first, second, shift, check=True)
    assert (caught.value.kind, caught.value.parameter, caught.value.index) == ("out_of_bounds", "y", index)
    assert not first.get().any() and not second.get().any()
    fill(first, second, 0, check=True)
    assert first.get().all() and second.get().all()


def test_the_environment_gives_the_default(python, monkeypatch):
    monkeypatch.setenv("KERNLINK_CHECK", "1")
    script = """import kernlink as kl
k = kl.Kernel("__global__ void k(int* a) { a[0] += 1; }", block=2)
a = kl.zeros(2, kl.int32, device="cpu")
k(a, check=False)
try: k(a)
except kl.CheckError as error: print(error.kind)"""
    assert python(script) == "race\n"


def launch_with(helpers, body):
    a = kl.load(np.arange(64, dtype=np.int32))
    kl.Kernel(f"{helpers}\n__global__ void k(int* a) {{ int t = threadIdx.x;\n{body}\n}}")(
        a, block=64, check=True
    )
    return a.get()


@pytest.mark.parametrize("marks", ["", "__noinline__", "__forceinline__"])
@pytest.mark.parametrize("volatile", ["", "a[t] += ((volatile int*)a)[t];"])
def test_a_barrier_in_a_function_is_another_for_each_call(cpu, marks, volatile):
    wait = (
        f"__device__ {marks} void wait() {{ __syncthreads(); }} __device__ {marks} void outer() {{ wait(); }}"
    )
    with pytest.raises(kl.CheckError) as caught:
        launch_with(
            wait,
            f"if (t < 32) {{ a[t] = 1; outer(); a[t] += 1; }}\n"
            f"else {{ a[t] = 2; outer(); a[t] += 3; }}{volatile}",
        )
    assert (caught.value.kind, caught.value.line, caught.value.other_line) == ("barrier", 4, 3)
    together = "if (t < 32) a[t] = 1;\nouter();\nint v = a[t ^ 32];\nouter();\na[t] = v;"
    assert launch_with(wait, together + volatile)[32] == (2 if volatile else 1)


SHUFFLE = "if (t >= 20) return;\nint v = __shfl_down_sync(~0u, a[t], 16);\n"


@pytest.mark.parametrize(
    "body",
    [
        SHUFFLE + "a[t] = v;",
        SHUFFLE + "a[t] = min(a[t], v);",
        SHUFFLE + "a[t] = max(a[t], v);",
        SHUFFLE + "if (t == 15) a[v] = 0;",
        "if (t >= 20) return; a[t] += __shfl_sync(~0u, 0, t % 2 ? 31 : t) * (t % 2 == 0);\n"
        "a[t] = __shfl_down_sync(~0u, a[t], 16);",
        "if (t >= 20) return;\nwhile (__any_sync(~0u, __shfl_down_sync(~0u, 0, 16) != 0)) {}",
        "if (t < 20)\na[t] = __shfl_down_sync(0xfffff, a[t], 16);",
    ],
)
def test_a_used_value_from_a_lane_that_takes_no_part(cpu, body):
    with pytest.raises(kl.CheckError, match=r"undefined shuffle.*lane 20") as caught:
        launch_with("", body)
    assert (caught.value.kind, caught.value.line, caught.value.thread) == ("uninitialized", 4, (4, 0, 0))


def test_a_half_from_such_a_lane(cpu):
    shuffle = "half v = a[t]; if (t >= 8) return; half w = __shfl_down_sync(0xff, v, 1);"
    assert launch_with("#include <cuda_fp16.h>", shuffle + "a[t] = (t < 7) * float(w);")[6:8].tolist() == [
        7,
        0,
    ]
    with pytest.raises(kl.CheckError, match="undefined shuffle"):
        launch_with("#include <cuda_fp16.h>", shuffle + "a[t] = float(__hmax(v, w));")


def test_an_unused_value_from_such_a_lane_is_no_fault_and_the_kernel_acts_once(cpu, capfd):
    source = "__device__ int calls; __global__ void k(int* a) { int t = threadIdx.x;" + SHUFFLE
    for extra in ("", 'if (t == 0) printf("once\\n");'):
        kernel = kl.Kernel(source + "if (t < 4) a[t] += v; atomicAdd(&calls, 1);" + extra + "}", block=32)
        assert kernel(np.arange(32, dtype=np.int32), check=True).a[:5].tolist() == [16, 18, 20, 22, 4]
        assert kernel.get_global("calls") == 20
    assert capfd.readouterr().out == "once\n"


def test_every_faulty_line_is_reported_once(cpu):
    error = fault("""a[i + 128] = 1;
        int v = a[i - 200000] = a[i - 300000] = t;
        ((int*)b)[i] = v;
        __shared__ int s[64]; s[t] = v;
        a[i] = s[63 - t];
        if (i == 100) a[0] = table[b[2] + 4];""")
    assert (error.kind, error.parameter, error.line) == ("out_of_bounds", "a", 4)
    assert [line.split(": ")[1] for line in str(error).splitlines()] == [
        "out of bounds at <source>:4",
        "out of bounds at <source>:5",
        "write to const at <source>:6",
        "race at <source>:7",
        "out of bounds at <source>:9",
    ]


@pytest.mark.parametrize(
    "body",
    [
        "for (long j = 0;; ++j) a[j] = 1;",
        "while (b[128] == 0) a[i] += b[i];",
        "a[128] = 1; while (b[1] == 1) a[i] += b[i];",
        "float own[16], *p = own; unsigned n = b[i + 1] - b[i]; for (unsigned j = 0; j < n; ++j) p[j] = j;\n"
        "a[i] = p[n / 2];",
    ],
)
def test_a_loop_that_a_fault_makes_endless_ends(cpu, body):
    assert fault(body).index == 128


def test_a_comment_accepts_a_race_and_no_other(cpu):
    assert launch("if (b[i] > 5) a[0] = i;  // Benign race: any will do")[0] > 5
    error = fault("a[0] = i;  // benign race\na[1] = i;")
    assert (error.kind, error.line, str(error).count("\n")) == ("race", 5, 0)
    assert fault("a[0] = i;  // not a benign race").kind == "race"
    for first, last in (("a[0] = 1", "a[1] = a[0]"), ("a[1] = a[0]", "a[0] = 3")):
        for one, other in ((0, 1), (1, 0)):
            accepted = f"if (i == {other}) {first.replace('1', '2')};  // benign race"
            error = fault(f"if (i == {one}) {first};\n{accepted}\nif (i == 2) {last};")
            assert (error.line, error.other_line) == (6, 4)
    assert fault("a[i + 1] = 1;  // benign race").kind == "out_of_bounds"


def test_a_null_pointer_is_named(cpu):
    with pytest.raises(kl.CheckError, match="reads through a null pointer"):
        kl.Kernel("__global__ void k(int* a, const int* b) { *a = b[3]; }")([0], None, check=True)


@pytest.mark.parametrize(("order", "is_race"), [("RELEASE", False), ("RELAXED", True)])
def test_a_release_hands_data_over(cpu, order, is_race):
    body = f"""if (t == 0 && blockIdx.x == 0) {{
          a[1] = 7;
          __nv_atomic_store_n(a, 1, __NV_ATOMIC_{order}, __NV_THREAD_SCOPE_DEVICE);
        }}
        if (i == 64) {{
          while (!__nv_atomic_load_n(a, __NV_ATOMIC_ACQUIRE, __NV_THREAD_SCOPE_DEVICE)) {{}}
          a[2] = a[1];
        }}"""
    assert fault(body).kind == "race" if is_race else launch(body)[:3].tolist() == [1, 7, 7]


@pytest.mark.parametrize(
    ("use", "is_fault"),
    [("t < 60 ? v : 0", False), ("v * 0.0f", True), ("min(v, 5)", True), ("v == 1", True)],
)
def test_unwritten_shared_memory_is_a_fault_only_where_its_value_matters(cpu, use, is_fault):
    body = f"""__shared__ float s[64]; if (t < 60) s[t] = 2; __syncthreads();
        const auto v = {"s[t]" if "0.0f" in use else "((int*)s)[t]"}; a[i] = __float_as_int({use});"""
    if is_fault:
        assert (fault(body).kind, fault(body).index) == ("uninitialized", 60)
    else:
        assert_array_equal(launch(body) != 0, np.arange(128) % 64 < 60)


@pytest.mark.parametrize(
    "overrun",
    [
        "int* p = own; p[b[4]] = 1;",
        "for (int* p = own + b[0]; p < own + 20 * b[100]; ++p) *(volatile int*)p = -1;",
        "__syncthreads(); int* p = own + b[0]; memset(p, -1, 40 * b[100]);",
    ],
)
def test_a_pointer_that_leaves_a_local_array(cpu, overrun):
    error = fault("int own[4] = {t, t, t, t};\n" + overrun + "\na[i] = own[t % 4];")
    assert (error.kind, error.line) == ("out_of_bounds", 5)
