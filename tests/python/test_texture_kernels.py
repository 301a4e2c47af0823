"""Users' kernels that read textures and write surfaces."""

import gc

import kernlink as kl
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from windows import FULL, noise

# Read off a Hopper GPU.
TURNED = [[0.003906, 1.0625, 3.125], [0.40625, 1.300781, 2.042969], [1.390625, 0.253906, 0.402344]]
TURN = """
__global__ void turn(float* out, %s float angle) {
  float u = threadIdx.x / 3.0f - 0.5f, v = threadIdx.y / 3.0f - 0.5f;
  float c = cosf(angle), s = sinf(angle);
  out[threadIdx.y * 3 + threadIdx.x] = %s(source, u * c - v * s + 0.5f, v * c + u * s + 0.5f);
}"""
REFERENCE = "texture<float, cudaTextureType2D, cudaReadModeElementType> source;"


@pytest.fixture
def opencl_language(each_device):
    if each_device.info().language != "opencl":
        pytest.skip("the device does not run OpenCL C")


def products():
    return kl.Texture(np.outer(np.arange(3.0), np.arange(3.0)), "wrap", "linear", normalized=True)


@pytest.mark.always
def test_sampling_gives_the_hardwares_values(each_device):
    u = np.arange(3) / 3 - 0.5
    turned = (u + 1j * u[:, None]) * np.exp(90j) + (0.5 + 0.5j)
    # OpenCL leaves the precision of the weights open.
    slack = 1e-5 if each_device.info().language == "cuda" else 4 / 256
    assert_allclose(products().sample(np.dstack([turned.real, turned.imag])), TURNED, atol=slack)


def test_a_block_larger_than_the_output_is_named(cuda_language):
    turn = kl.Kernel(TURN % ("cudaTextureObject_t source,", "tex2D<float>"), block=(16, 16))
    with pytest.raises(kl.CheckError) as caught:
        turn(np.zeros((3, 3)), products(), 90, check=True)
    assert (caught.value.kind, caught.value.parameter, caught.value.index) == ("out_of_bounds", "out", 9)


def test_an_object_gives_the_hardwares_values(cuda_language):
    turn = kl.Kernel(TURN % ("cudaTextureObject_t source,", "tex2D<float>"), block=(3, 3))
    assert_allclose(turn(np.zeros((3, 3)), products(), 90).out, TURNED, atol=1e-5)
    with pytest.raises(kl.ArgumentError, match=r"`source`.*pass a Texture"):
        turn(np.zeros((3, 3)), 7, 90)


def test_a_reference_loads_unchanged_and_keeps_its_texture(cuda_language):
    turn = kl.Kernel(REFERENCE + TURN % ("", "tex2D"), block=(3, 3))
    turn.set_global("source", products())
    gc.collect()
    assert_allclose(turn(np.zeros((3, 3)), 90).out, TURNED, atol=1e-5)
    for wrong, words in [
        (kl.Texture([[1]], dtype="uint8"), "2-D texture of uint8"),
        (kl.Texture([1.0]), "1-D texture of float32"),
        (kl.Texture([[[1.0, 2]]], channels=2), "float32x2"),
    ]:
        with pytest.raises(kl.ArgumentError, match=words + r".*texture<float, 2, cudaReadModeElementType>"):
            turn.set_global("source", wrong)
    with pytest.raises(kl.ArgumentError, match="takes a Texture"):
        turn.set_global("source", [1.0])
    assert_allclose(turn(np.zeros((3, 3)), 90).out, TURNED, atol=1e-5)


def test_references_of_every_rank_and_surfaces(cuda_language):
    old = kl.Kernel("""
      static texture<uint> table;
      texture<uchar4, 1, cudaReadModeNormalizedFloat> palette;
      texture<short, cudaTextureType3D> volume;
      surface<void, cudaSurfaceType2D> target;
      template <class T, enum cudaTextureReadMode mode>
      __device__ T back(texture<T, 3, mode> from, int x) { return tex3D(from, x, 0, 1); }
      __global__ void old() {
        int x = threadIdx.x;
        float value = tex1Dfetch(table, x) + tex1D(palette, x).z + back(volume, x), before;
        surf2Dread(&before, target, 4 * x, 0);
        surf2Dwrite(value + before, target, 4 * x, 1);
      }""")
    target = kl.Texture([[1000.0, 2000], [0, 0]], writable=True)
    old.set_global("table", kl.Texture.over(kl.load([10, 20], "uint32")))
    old.set_global(
        "palette", kl.Texture([[0, 0, 51], [0, 0, 255]], read="normalized", channels=3, dtype="uint8")
    )
    old.set_global("volume", kl.Texture([[[0, 0]], [[-100, 300]]], dtype="int16"))
    with pytest.raises(kl.ArgumentError, match="surface<void, 2>"):
        old.set_global("target", target)
    old.set_global("target", target.surface())
    old(grid=1, block=2)
    assert_allclose(target.get()[1], [910.2, 2321])


def test_surfaces_of_every_rank(cuda_language):
    shift = kl.Kernel("""
      __global__ void shift(cudaSurfaceObject_t line, cudaSurfaceObject_t plane, cudaSurfaceObject_t box) {
        int x = threadIdx.x;
        uchar4 texel = surf2Dread<uchar4>(plane, 4 * x, 7, cudaBoundaryModeClamp);
        short voxel = surf3Dread<short>(box, 2 * x, 0, 0, cudaBoundaryModeZero);
        surf1Dwrite(make_float2(texel.x, voxel), line, 8 * x);
        surf3Dwrite((short)-x, box, 2 * x, 0, 1, cudaBoundaryModeZero);
      }""")
    line = kl.Texture.allocate("float32x2", 3, writable=True)
    pixels = noise((2, 3, 3), "uint8")
    plane = kl.Texture(pixels, channels=3, writable=True)
    box = kl.Texture([[[5, 6]], [[7, 8]]], dtype="int16", writable=True)
    shift(line.surface(), plane.surface(), box.surface(), grid=1, block=3)
    assert_array_equal(line.get(), np.transpose([pixels[1, :, 0], [5, 6, 0]]))
    assert box.get().tolist() == [[[5, 6]], [[0, -1]]]


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("tex2D<int>(t, 0, 0)", "read as integers"),
        ("tex1D<float>(t, 0)", "as many as the texture's axes"),
        ("tex1Dfetch<float>(t, 0)", "Texture.over"),
        ("surf2Dread<float>(t, 0, 0)", r"not its surface\(\)"),
        ("surf2Dread<float>(s, 4, 0)", "outside its surface"),
        ("surf2Dread<float>(s, 1, 0)", "counts bytes"),
        ("tex2D(source, 0, 0)", "set_global"),
    ][:: 1 if FULL else 2],
)
def test_the_cpu_names_a_misuse(cpu, statement, message):
    source = (
        REFERENCE
        + "__global__ void k(float* out, cudaTextureObject_t t, cudaSurfaceObject_t s) { *out = %s; }"
    )
    texture = kl.Texture([[1.0]], writable=True)
    with pytest.raises(kl.DeviceError, match=message):
        kl.Kernel(source % statement)([0.0], texture, texture.surface())


def test_images_and_samplers_of_any_format(opencl_language):
    mirror = kl.Kernel(
        """__kernel void mirror(__read_only image2d_t from, sampler_t sampler, __write_only image2d_t to) {
          int2 at = (int2)(get_global_id(0), get_global_id(1));
          float2 place = (float2)(get_image_width(to) - 0.5f - at.x, at.y + 0.5f);
          if (at.x < get_image_width(to) && at.y < get_image_height(to))
            write_imagef(to, at, read_imagef(from, sampler, place));
        }""",
        block=(4, 4),
    )
    for dtype in ["float32", "float16", "uint8", "uint16"]:
        for channels in [1, 2, 3, 4]:
            values = noise((5, 6, channels), dtype).squeeze()
            source = kl.Texture(values, read="normalized", channels=channels)
            target = kl.Texture.allocate(source.format, (5, 6), read="normalized", writable=True)
            mirror(source, source.sampler(), target.surface())
            assert_array_equal(target.get(), values[:, ::-1], strict=True)
    for arguments, message in [
        ((source, source, target.surface()), r"sampler\(\)"),
        ((source, source.sampler(), target), r"surface\(\)"),
        ((kl.Texture([1.0]), source.sampler(), target.surface()), "image1d_t"),
        ((values, source.sampler(), target.surface()), "pass a Texture"),
        ((target, source.sampler(), target.surface()), "read.*writ"),
    ]:
        with pytest.raises(kl.ArgumentError, match=message):
            mirror(*arguments)


def test_a_texture_with_no_device_follows_its_kernel(opencl_language, each_device):
    kl.set_default_device("cpu")
    first = kl.Kernel(
        "__kernel void first(__global float* out, __read_only image1d_t t) { *out = read_imagef(t, 0).x; }"
    )
    texture = kl.Texture([3.0])
    assert first([0.0], texture, device=each_device).out == [3]
    assert texture.device == each_device
    with pytest.raises(kl.ArgumentError, match="cpu"):
        first([0.0], kl.Texture([3.0], device="cpu"), device=each_device)
