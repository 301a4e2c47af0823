"""Whole programs' files, loaded as they are."""

import contextlib
from pathlib import Path

import kernlink as kl
import numpy as np
import pytest

PROGRAMS = Path(__file__).parent / "programs"
DISC = np.dtype([("x", "f4"), ("y", "f4"), ("radius", "f4"), ("label", "i4")])


@pytest.fixture(params=["cpu", "cuda"])
def load(request):
    """Loads a kernel of sample.cu for each kind of device that runs CUDA C++."""
    request.getfixturevalue(request.param)
    return lambda name: kl.Kernel.from_file(PROGRAMS / "sample.cu", name=name)


@pytest.fixture
def nvrtc():
    try:
        kl.Kernel("__global__ void k() {}").compile_for("sm_90")
    except kl.DeviceError as error:
        pytest.skip(str(error))


def test_a_template_with_bounds_and_cooperative_groups(load):
    a, b = np.random.default_rng(1).integers(-9, 9, (2, 32, 32)).astype(np.float64)
    c = kl.zeros((32, 32))
    multiply = load("multiply<TILE, double>")
    multiply(c, a, b, 32, block=(16, 16), check=True)
    np.testing.assert_array_equal(c.get(), a @ b)
    assert "helper_absent.h is left out" in multiply.info().build_log
    with pytest.raises(kl.ArgumentError, match="256"):
        multiply(c, a, b, 32, block=(32, 32))


BOUNDED = """
#define WIDE __launch_bounds__(128)
#if SMALL
#define BOUNDS(threads) __launch_bounds__(threads / 2, 2)
#else
#define BOUNDS(threads)
#endif
#define KERNEL(name, threads) extern "C" __global__ void __launch_bounds__(threads) name(int* a) { *a = 1; }
KERNEL(made, 96)
__global__ void unbounded(int* a) {}
template <int threads> __global__ void BOUNDS(
    threads) chosen(int* a) {}
__global__ void
#if SMALL
__launch_bounds__(16)
#else
WIDE
#endif
conditional(int* a) {}
"""


@pytest.mark.parametrize(
    ("name", "small", "most"),
    [
        ("made", 0, 96),
        ("unbounded", 1, 1024),
        ("chosen<64>", 1, 32),
        ("chosen<64>", 0, 1024),
        ("conditional", 1, 16),
        ("conditional", 0, 128),
    ],
)
def test_bounds_may_come_from_macros_and_conditions(cpu, name, small, most):
    assert kl.Kernel(BOUNDED, name=name, defines={"SMALL": small}).info().max_block_threads == most


def test_structs_variables_and_assert(load):
    discs = np.array([(3, 4, 2.5, 1), (10, 9, 4.5, 2)], DISC)
    outside = np.array((0, 0, 0, -1), DISC)[()]
    y, x = np.mgrid[:16, :16]
    expected = np.select([np.hypot(x - d["x"], y - d["y"]) <= d["radius"] for d in discs], [1, 2], -1)
    label, out = load("paint::label"), kl.zeros((16, 16), kl.int32)
    label(out, discs, 2, outside, block=(16, 16))
    np.testing.assert_array_equal(out.get(), expected)
    assert label.get_global("hits") == (expected > 0).sum()
    if str(kl.default_device()) == "cpu":
        with pytest.raises(kl.DeviceError, match=r"sample.cu:\d+.*count >= 0|count >= 0.*sample.cu"):
            label(out, discs, -1, outside, block=(16, 16))


def test_overloads_are_chosen_by_their_parameters(load):
    with pytest.raises(kl.CompileError, match=r"weigh\(float\*\); weigh\(half\*, float\)"):
        load("weigh").compile()
    floats, halves = kl.ones(4, kl.float32), kl.ones(4, kl.float16)
    weigh = load("weigh(float*)")
    weigh.set_global("weights", [2, 3, 4])
    weigh(floats)
    load("weigh(half*, float)")(halves, 1.5)
    assert floats.get().tolist() == [2, 3, 4, 2] and halves.get().tolist() == [1.5] * 4


def test_a_kernel_that_a_macro_declares(load):
    total = kl.zeros(1, kl.int32)
    load("sum_ints")(total, np.arange(96, dtype=np.int32), check=True)
    assert total.item() == 95 * 96 // 2


def test_more_than_48_kib_of_shared_memory(load):
    a = kl.load(np.arange(15_000, dtype=np.int32))
    load("reverse")(a, a.size, grid=1, block=64, shared=60_000)
    np.testing.assert_array_equal(a.get(), np.arange(15_000)[::-1])


@pytest.mark.parametrize("device", ["cpu", "cuda"])
@pytest.mark.parametrize("check", [False, True])
def test_alignas_may_follow_shared(request, device, check):
    request.getfixturevalue(device)
    mirror = kl.Kernel("""
        __global__ void mirror(int* a) {
          __shared__ alignas(sizeof(int) > 2 ? 64 : 8) int first[4];
          __shared__ alignas(int4) extern int second[];
          first[threadIdx.x] = a[threadIdx.x], second[threadIdx.x] = (size_t)first % 64;
          __syncthreads();
          a[threadIdx.x] = first[3 - threadIdx.x] + second[0];
        }""")
    assert mirror([1, 2, 3, 4], block=4, shared=16, check=check).a.tolist() == [4, 3, 2, 1]


@pytest.mark.parametrize("before", ["", "__device__", "static", "volatile"])
def test_cpu_takes_alignas_where_nvrtc_does(nvrtc, cpu, before):
    kernel = kl.Kernel(
        f"__global__ void k(int* a) {{ {before} __shared__ alignas(16) int s[4]; *a = s[0]; }}"
    )
    for compile in (lambda: kernel.compile_for("sm_90"), lambda: kernel.compile("cpu")):
        with pytest.raises(kl.CompileError) if before in ("static", "volatile") else contextlib.nullcontext():
            compile()


def test_the_kernels_of_a_file_are_listed():
    names = kl.kernel_names(PROGRAMS / "sample.cu")
    assert {"paint::label", "weigh(float*)", "weigh(half*, float)", "reverse"} <= set(names)
    assert not any(name.startswith(("multiply", "elsewhere")) for name in names)


def test_a_kernel_that_is_only_declared_is_refused(nvrtc):
    kernel = kl.Kernel.from_file(PROGRAMS / "sample.cu", name="elsewhere")
    for build in (lambda: kernel.compile("cpu"), lambda: kernel.compile_for("sm_90")):
        with pytest.raises(kl.CompileError, match="does not define it"):
            build()


def test_the_c_librarys_integers_stand_beside_the_toolkits(nvrtc):
    for header in ("curand_kernel.h", "mma.h", "cuda_bf16.h", "cuda/atomic", "type_traits"):
        source = (
            f"#include <stdint.h>\n#include <{header}>\n__global__ void k(int64_t* a) {{ *a = INT64_MAX; }}"
        )
        compiled = kl.Kernel(source).compile_for("sm_90")
        assert (compiled.parameters[0].dtype, compiled.build_log) == (kl.int64, "")


def test_placement_new_runs_on_cpu_and_a_layered_texture_is_named(cpu):
    assert kl.Kernel("__global__ void k(int* a) { new (a) int(7); }")([0]).a == [7]
    with pytest.raises(kl.CompileError, match="cannot run layered"):
        kl.Kernel("__global__ void k(float* a) { *a = tex2DLayered<float>(0, 0, 0, 0); }").compile()


@pytest.mark.parametrize("name", ["multiply<16, float>", "paint::label", "weigh(half*, float)", "sum_ints"])
def test_a_program_compiles_for_a_gpu_that_is_not_there(nvrtc, name):
    compiled = kl.Kernel.from_file(PROGRAMS / "sample.cu", name=name).compile_for("sm_90")
    assert f".entry {compiled.symbol}(" in compiled.ptx and compiled.cubin.startswith(b"\x7fELF")
    assert compiled.static_shared_bytes == (2 * 16 * 16 * 4 if "multiply" in name else 0)
    assert 0 < compiled.registers <= 255


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("block_sum", "cub.*cannot run|cannot run.*cub"),
        ("draw", "curand_kernel.h.*cannot run|cannot run.*curand_kernel.h"),
        ("lanes", "inline assembly is neither the host's nor PTX that the cpu device has"),
    ],
)
def test_what_only_a_gpu_runs_is_named_on_cpu(nvrtc, cpu, name, message):
    kernel = kl.Kernel.from_file(PROGRAMS / "libraries.cu", name=name)
    with pytest.raises(kl.CompileError, match=message):
        kernel.compile("cpu")
    assert ".entry" in kernel.compile_for("sm_90").ptx


def test_the_rest_of_such_a_file_runs_on_cpu(cpu):
    out = kl.zeros(3, kl.int32)
    kl.Kernel.from_file(PROGRAMS / "libraries.cu", name="count")(out)
    assert out.get().tolist() == [0, 1, 2]


def test_cub_curand_and_inline_ptx_run_on_a_gpu(cuda):
    total, floats, lanes = kl.zeros(1, kl.int32), kl.zeros(256, kl.float32), kl.zeros(64, kl.uint32)
    for name, *arguments in (("block_sum", total, np.arange(64)), ("draw", floats), ("lanes", lanes)):
        kl.Kernel.from_file(PROGRAMS / "libraries.cu", name=name)(*arguments)
    assert total.item() == 63 * 32 and lanes.get().tolist() == list(range(32)) * 2
    assert abs(floats.get().mean() - 0.5) < 0.1 < floats.get().std()


def test_a_whole_grid_synchronizes_on_a_gpu(cuda):
    mirror = kl.Kernel("""
        #include <cooperative_groups.h>
        __global__ void mirror(int* a, int* b) {
          auto grid = cooperative_groups::this_grid();
          a[grid.thread_rank()] = grid.thread_rank();
          grid.sync();
          b[grid.thread_rank()] = a[grid.size() - 1 - grid.thread_rank()];
        }""")
    a, b = kl.zeros(1024, kl.int32), kl.zeros(1024, kl.int32)
    mirror(a, b, grid=8, block=128)
    assert b.get().tolist() == list(range(1023, -1, -1))


@pytest.mark.parametrize("form", ["ptx", "cubin"])
def test_compiled_files_load(nvrtc, tmp_path, form):
    source = "__global__ void add(int* a, int by) { a[threadIdx.x] += by; }"
    image = getattr(kl.Kernel(source).compile_for("sm_90"), form)
    path = tmp_path / f"add.{form}"
    path.write_bytes(image.encode() if form == "ptx" else image)
    assert kl.kernel_names(path) == ["_Z3addPii"]
    add = kl.Kernel.from_file(path, name="add")
    with pytest.raises(kl.ArgumentError, match=f"(?i){form}, but cpu runs"):
        add.compile("cpu")
    if kl.available("cuda") and (form == "ptx" or "H100" in kl.Device("cuda").info().model):
        a = kl.ones(3, kl.int32, device="cuda")
        add(a, 2)
        assert a.get().tolist() == [3, 3, 3]


@pytest.mark.parametrize(
    ("device_code", "words"),
    [
        ("__global__ void k(int* a) { *a = absent; }", r"bad.cu\D2\D.*absent"),
        ("__device__ int f() { return absent; } __global__ void k(int* a) {}", r"bad.cu\D2\D.*absent"),
        ("__global__ void k(int* a) { *a = helper(); }", "`helper` has no __device__"),
    ],
)
def test_host_code_hides_no_error_in_device_code(cpu, tmp_path, device_code, words):
    (tmp_path / "bad.cu").write_text(
        f"int helper() {{ return 1; }}\n{device_code}\nint main() {{ k<<<1, 1>>>(0); }}"
    )
    with pytest.raises(kl.CompileError, match=words):
        kl.Kernel.from_file(tmp_path / "bad.cu").compile()


@pytest.mark.parametrize("main", ["", 'int main() {\n#include "host.inc"\n}'])
def test_a_file_included_inside_a_declaration_stays_whole(cpu, tmp_path, main):
    files = {
        "table.inc": "1, 2, 4",
        "pair.inc": "{8, 16}",
        "members.inc": "int unnamed; int value;",
        "body.inc": '*a = table[0] + table[1] + table[2];\n#include "rest.inc"',
        "rest.inc": "*a += pair[0] + pair[1] + more + sizeof(Record) * 8;",
        "host.inc": "cudaFree(0);",
        "k.cu": """__constant__ int table[3] = {
            #include "table.inc"
            };
            __constant__ int pair[2] =
            #include "pair.inc"
            ;
            struct Record {
            #include "members.inc"
            };
            const int more = 32;
            __global__ void k(int* a) {
            #include "body.inc"
            }\n"""
        + main,
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert kl.Kernel.from_file(tmp_path / "k.cu")([0]).a[0] == 127


def test_a_missing_header_is_an_error_where_there_is_no_host_code(cpu):
    with pytest.raises(kl.CompileError, match=r"absent\.h"):
        kl.Kernel('#include "absent.h"\n__global__ void k() {}').compile()


@pytest.mark.parametrize(
    "host_code",
    [
        '#include "absent.h"\nvoid helper() { absent(); }',
        "#include <array>\nstatic_assert(sizeof(std::array<int, 2>) == 8);",
        "#include <string>\nstruct S { virtual std::string name();"
        " __device__ virtual int f() { return 1; } };\n"
        "__device__ int use() { return S().f(); }",
        "",
    ],
)
def test_host_code_of_other_kinds_and_what_nvcc_defines_unasked(nvrtc, cpu, host_code):
    k = kl.Kernel(
        host_code + "\n__global__ void k(float* a) { a[0] = -INFINITY; a[1] = __CUDACC_VER_MAJOR__; }"
    )
    assert k([0, 0]).a.tolist() == [-np.inf, 13] and k.compile_for("sm_90").ptx


def test_too_much_static_shared_memory_is_named(nvrtc):
    k = kl.Kernel("__global__ void k(int* a) { __shared__ int s[16384]; s[*a] = 1; *a = s[a[1]]; }")
    with pytest.raises(kl.CompileError, match=r"48 KiB|too much shared"):
        k.compile_for("sm_90")


def test_opencl_types_behind_macros_and_typedefs():
    if not kl.available("opencl"):
        pytest.skip("there is no OpenCL device")
    relax = kl.Kernel.from_file(PROGRAMS / "relax.cl")
    nodes = np.array([(0, 2), (2, 1)], [("first", "i4"), ("count", "i4")])
    results = relax(nodes, [1, 2, 4], [0, 0], kl.Local(8), 0.5, threads=2, device="opencl")
    assert results[0].tolist() == [1.5, 2]
    assert [each.dtype for each in relax.info("opencl").parameters][1:3] == [kl.float32] * 2


def test_a_specialization_that_returns_a_number_is_kept(cpu):
    source = """template <int n> __host__ __device__ float power(float x);
        template <> __host__ __device__ float power<2>(float x) { return x * x; }
        __global__ void square(float* a) { *a = power<2>(*a); }
        int main() {}"""
    assert kl.Kernel(source)(np.float32([3]), device="cpu").a.tolist() == [9]
