"""Users' kernels, from Python."""

import ctypes
import pickle

import kernlink as kl
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

ADD_TWO = "KERNEL void add_two(GLOBAL mint* a, mint n) { if (INDEX(x) < n) a[INDEX(x)] += 2; }"


def test_host_data_is_left_alone_and_comes_back(kernel):
    values = np.arange(1, 101, dtype=np.int16)
    (result,) = kernel(ADD_TWO, block=32)(values, 100)
    assert_array_equal(result, np.arange(3, 103), strict=True)
    assert values[0] == 1


def test_an_array_is_changed_in_place_and_returned_by_name(kernel):
    array, add_two = kl.load([1, 2, 3]), kernel(ADD_TWO)
    assert add_two(array, np.int8(3)).a is array
    add_two(array, 3, threads=1, block=(2,))
    assert array.tolist() == [5, 6, 5]


def test_an_image_comes_back_as_an_image(kernel):
    negate = kernel(
        """KERNEL void negate(GLOBAL mint* a, int width, int height, int channels) {
          if (INDEX(x) >= width || INDEX(y) >= height) return;
          for (int c = 0; c < channels; ++c) a[(INDEX(y) * width + INDEX(x)) * channels + c] ^= 255;
        }""",
        block=(16, 16),
    )
    pixels = np.random.default_rng(0).integers(0, 256, (20, 33, 3), np.uint8)
    negative = negate(Image.fromarray(pixels), 33, 20, 3).a
    assert negative.mode == "RGB"
    assert_array_equal(negative, 255 - pixels)


def test_vectors_and_structs(kernel):
    move = kernel("""typedef struct { float x; int n; } Point;
      KERNEL void move(GLOBAL Point* all, Point by, float2 scale) {
        all[INDEX(x)].x = all[INDEX(x)].x * scale.y + by.x;
        all[INDEX(x)].n += by.n;
      }""")
    points = np.array([(1, 2), (3, 4)], [("x", "f4"), ("n", "i4")])
    assert move(points, points[0], (0, 10)).all.tolist() == [(11, 4), (31, 6)]

    assert move(points.astype([("x", ">f4"), ("n", ">i4")]), points[0], (0, 1)).all.tolist() == [
        (2, 4),
        (4, 6),
    ]
    with pytest.raises(kl.ArgumentError, match="records of 16 bytes"):
        move(np.zeros(2, "f8,i8"), points[0], (0, 1))

    class Point(ctypes.Structure):
        _fields_ = (("x", ctypes.c_float), ("n", ctypes.c_int))

    assert move(points, kl.Struct(Point(0.5, 1)), [0, 1]).all.tolist() == [(1.5, 3), (3.5, 5)]


@pytest.mark.parametrize(
    ("arguments", "options", "words"),
    [
        (([1], 1.5), {}, r"`n`\) is 1\.5"),
        (([1], 2**80), {}, "does not fit"),
        ((np.zeros(2, "f4,f4"), 1), {}, "records of 8 bytes"),
        (([1],), {}, "takes 2 arguments"),
        (([1], None), {}, r"`n`\) is a null pointer"),
        (([[1], [2, 3]], 1), {}, "ragged"),
        (([0.5], 1), {}, r"0\.5"),
        (([1], 1), {"block": (1, 1, 1, 1)}, "one to three"),
        (([1], 1), {"threads": 1.5}, "threads must be an integer"),
    ],
)
def test_bad_arguments_are_named(kernel, arguments, options, words):
    with pytest.raises(kl.ArgumentError, match=words):
        kernel(ADD_TWO)(*arguments, **options)


def test_files_defines_info_and_pickle(cpu, tmp_path):
    (tmp_path / "k.cu").write_text("__constant__ T by; __global__ void k(T* a) { *a = by + ON; }")
    kernel = pickle.loads(
        pickle.dumps(kl.Kernel.from_file(tmp_path / "k.cu", defines={"T": "short", "ON": True}))
    )
    kernel.set_global("by", 41)
    assert pickle.loads(pickle.dumps(kernel([0]))).a.tolist() == [42] and kernel.get_global("by") == 41
    (parameter,) = kernel.info().parameters
    assert (parameter.name, parameter.dtype, parameter.writable) == ("a", "int16", True)


def test_a_pickled_kernel_keeps_its_variables(cpu):
    kernel = kl.Kernel("""
        struct Pair { short x; double y; };
        __constant__ float by[2]; __device__ Pair pair; texture<float, 1> table;
        __global__ void k(float* a) { *a = *a * by[1] + pair.y; }""")
    kernel.set_global("by", [2, 3])
    kernel.set_global("pair", np.array((1, 0.5), np.dtype([("x", "i2"), ("y", "f8")], align=True)), cpu)
    for each in (kernel, kernel.tune([2], block=[1], defines={"UNUSED": [1]}).best.kernel):
        twice = pickle.loads(pickle.dumps(pickle.loads(pickle.dumps(each))))
        assert twice([2], block=1).a.tolist() == [6.5]
    kernel.set_global("table", kl.Texture([1.0]))
    with pytest.raises(kl.ArgumentError, match="`table` is bound"):
        pickle.dumps(kernel)


def test_errors_are_also_the_builtin_ones(cpu):
    with pytest.raises(RuntimeError, match="oops") as caught:
        kl.Kernel("__global__ void k() { oops; }").compile()
    assert type(caught.value) is kl.CompileError
    with pytest.raises(MemoryError) as caught:
        kl.allocate("uint8", 2**50).copy_to_device()
    assert type(pickle.loads(pickle.dumps(caught.value))) is kl.OutOfMemory
    with pytest.raises(kl.DeviceError, match="cuda"):
        kl.Device("cuda:99")


GUARDED = """__kernel void k(__global int* a, int n, int waits) {
  __local int s[8];
  int i = get_global_id(0);
  if (i >= n) %s
  s[i %% 8] = i;
  %s
  a[i] = s[waits ? 7 - i %% 8 : i %% 8];
}"""


@pytest.fixture
def opencl_on_cpu():
    if not kl.available("opencl") or kl.Device("opencl").info().gpu:
        pytest.skip("there is no OpenCL device that is a CPU")
    return kl.Device("opencl")


@pytest.mark.parametrize(
    "parts",
    [
        ("return;", "barrier(CLK_LOCAL_MEM_FENCE);"),
        ("{ return; }", "for (int j = 0; j < waits; ++j) { barrier(CLK_LOCAL_MEM_FENCE); }"),
    ],
)
def test_a_return_that_splits_a_group_before_a_barrier_is_refused(opencl_on_cpu, parts):
    guarded, a = kl.Kernel(GUARDED % parts, block=8), kl.full(24, -1, kl.int32, device=opencl_on_cpu)
    with pytest.raises(kl.DeviceError, match="return at line 4"):
        guarded(a, 11, 1)
    assert a.tolist()[11:] == [-1] * 13
    assert guarded(a, 16, 1).a.tolist() == [i ^ 7 for i in range(16)] + [-1] * 8
    assert [each.name for each in guarded.info(opencl_on_cpu).parameters] == ["a", "n", "waits"]


def test_items_may_return_before_a_barrier_that_none_reaches(opencl_on_cpu):
    guarded = kl.Kernel(GUARDED % ("return;", "\n#if 0\nbarrier(CLK_LOCAL_MEM_FENCE);\n#endif"), block=8)
    assert guarded([-1] * 16, 11, 0, device=opencl_on_cpu).a.tolist() == [*range(11)] + [-1] * 5
