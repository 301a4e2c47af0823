"""Textures: their formats, filling and sampling."""

import itertools

import kernlink as kl
import numpy as np
import pytest
import scipy.ndimage
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from samples import SLOW
from windows import FULL, noise

FORMATS = ["uint8", "int8", "uint16", "int16", "uint32", "int32", "float16", "float32"]
SHAPES = [(7,), (3, 5), (2, 3, 5)]
SCIPY_MODES = {"clamp": "nearest", "wrap": "grid-wrap", "mirror": "reflect", "border": "grid-constant"}
# Read off a Hopper GPU.
PLACES = [-0.3, -0.05, 0, 0.1, 0.3, 0.5, 0.95, 1, 1.2]
ROW = {
    ("wrap", "nearest"): [40, 80, 10, 10, 20, 40, 80, 10, 10],
    ("wrap", "linear"): [52.0312, 58.9453, 45, 17.1094, 16.9922, 30, 58.9453, 45, 13.0078],
    ("clamp", "linear"): [10, 10, 10, 10, 16.9922, 30, 80, 80, 80],
    ("mirror", "linear"): [16.9922, 10, 10, 10, 16.9922, 30, 80, 80, 67.9688],
    ("border", "nearest"): [0, 0, 10, 10, 20, 40, 80, 0, 0],
    ("border", "linear"): [0, 3.0078, 5, 8.9844, 16.9922, 30, 55.9375, 40, 0],
}
FRACTIONS = [[63, 225, 129], [231, 32, 193], [36, 192, 247], [214, 222, 159]]
CUBES = {
    "uint8": ([115, 169, 137, 69, 55, 1, 48, 181], [0.3866331, 0.22687113, 0.25096512, 0.47394523]),
    "int8": ([-128, -2, 87, 92, 38, -120, 94, 40], [0.53315836, -0.50859094, 0.5314188, 0.37205115]),
    "int16": (
        [-32768, 578, -18647, 2042, -24780, 18634, -22606, -9047],
        [-0.51258886, 0.2417066, -0.61400187, -0.17603077],
    ),
    "float16": (
        [7.816, 18.02, -1.974, -29.12, -6.277, -30.7, 3.844, -13.69],
        [-4.0664062, -16.921875, -1.4804688, -15.2734375],
    ),
}


def centres(shape):
    return np.stack(np.indices(shape)[::-1], -1) + 0.5


def texels(shape, dtype, channels):
    return noise(shape + (channels,) * (channels > 1), dtype)


@pytest.mark.always
def test_a_row_gives_the_hardwares_values(each_device):
    # OpenCL leaves the precision of the weights open.
    slack = 1e-4 if each_device.info().language == "cuda" else 80 / 256
    for (address, how), expected in ROW.items():
        row = kl.Texture([10.0, 20, 40, 80], address, how, normalized=True)
        assert_allclose(row.sample(PLACES), expected, atol=slack, err_msg=f"{address} {how}")


@pytest.mark.parametrize("dtype", FORMATS)
def test_formats_come_back_and_sample_exactly(each_device, dtype):
    for turn, (shape, channels) in enumerate(itertools.product(SHAPES, [1, 2, 3, 4])):
        # Each case compiles.
        if not FULL and turn != FORMATS.index(dtype) * 5 % 12:
            continue
        values = texels(shape, dtype, channels)
        texture = kl.Texture(values, channels=channels)
        assert texture.format == kl.DType(dtype + f"x{channels}" * (channels > 1))
        assert (texture.shape, texture.ndim, texture.channels) == (shape, len(shape), channels)
        assert_array_equal(texture.get(), values, strict=True)
        read = values.astype(np.float32) if dtype == "float16" else values
        assert_array_equal(texture.sample(centres(shape)), read, strict=True)


@pytest.mark.parametrize("shape", [(3, 3), (1, 37), (37, 1)])
@pytest.mark.always
def test_unaligned_rows(each_device, shape):
    values = noise(shape, "float32")
    assert_array_equal(kl.Texture(values, filter="linear").sample(centres(shape)), values)


@pytest.mark.parametrize("shape", SHAPES)
def test_modes_agree_with_scipy(each_device, shape):
    values = noise(shape, "float32")
    places = np.random.default_rng(1).uniform(-1.5, 2.5, (500, len(shape))).astype(np.float32)
    for (address, mode), order in itertools.product(SCIPY_MODES.items(), [0, 1]):
        expected = scipy.ndimage.map_coordinates(
            values, (places[:, ::-1] * shape - 0.5).T, order=order, mode=mode
        )
        for unit in [True] + [False] * (address in ("clamp", "border")):
            texture = kl.Texture(values, address, ["nearest", "linear"][order], unit)
            got = texture.sample(places if unit else places * shape[::-1])
            assert_allclose(got, expected, atol=order * len(shape) / 256, err_msg=f"{address} {order} {unit}")


def test_each_coordinate_has_its_own_mode(each_device):
    def make():
        return kl.Texture([[1.0, 2], [3, 4]], ["wrap", "border"], normalized=True, device=each_device)

    if each_device.info().language == "opencl":
        with pytest.raises(kl.ArgumentError, match="address"):
            make()
    else:
        assert make().address == ["wrap", "border"]
        assert make().sample([[1.25, 0.75], [0.25, 1.25]]).tolist() == [3, 0]


@pytest.mark.parametrize("dtype", FORMATS[:4] if FULL else ["int8", "uint16"])
def test_normalized_reads(each_device, dtype):
    limits = np.iinfo(dtype)
    values = np.array([[limits.min, limits.max], [0, 100]], dtype)
    got = kl.Texture(values, filter="linear", read="normalized").sample([[0.5, 0.5], [1.5, 0.5], [1, 1]])
    # NVIDIA filters -128 as it is, and OpenCL as -127.
    slack = 1e-4 if each_device.info().language == "cuda" else 1e-4 + 0.25 / limits.max
    assert_allclose(got[:2], [max(limits.min / limits.max, -1), 1], atol=1e-6)
    assert_allclose(got[2], values.mean() / limits.max, atol=slack)


def test_a_platform_without_normalized_int8_stores_more_bits(each_device, monkeypatch):
    monkeypatch.setenv("KERNLINK_EMULATE", "no-snorm8")
    values = np.arange(-128, 130).astype(np.int8).reshape(2, 43, 3)
    texture = kl.Texture(values, read="normalized", channels=3)
    assert_array_equal(texture.get(), values, strict=True)
    assert_allclose(texture.sample(centres((2, 43))), np.maximum(values / 127, -1), atol=2e-5)


@pytest.mark.parametrize("dtype", CUBES)
def test_a_cube_gives_the_hardwares_values(cpu, dtype):
    values, expected = CUBES[dtype]
    cube = kl.Texture(
        np.array(values, dtype).reshape(2, 2, 2), filter="linear", read="normalized", channels=1
    )
    assert_array_equal(cube.sample(0.5 + np.array(FRACTIONS) / 256), np.float32(expected))


def test_the_cpu_samples_as_the_gpu_does(cuda):
    generator = np.random.default_rng(2)
    cases = itertools.product(FORMATS, SHAPES, [1, 2, 4], SCIPY_MODES, ["nearest", "linear"], [True, False])
    for dtype, shape, channels, address, how, unit in cases:
        if (how == "linear" and "int32" in dtype) or (not unit and address in ("wrap", "mirror")):
            continue
        values = texels(shape, dtype, channels)
        places = generator.uniform(-1.5, 2.5, (200, len(shape))) * (1 if unit else np.array(shape[::-1]))
        read = "normalized" if how == "linear" else "element"
        on = [kl.Texture(values, address, how, unit, read, channels, device=name) for name in ("cuda", "cpu")]
        got, expected = (texture.sample(places).astype(float) for texture in on)
        slack = np.finfo(dtype).eps if how == "linear" and "float" in dtype else 0
        assert_allclose(got, expected, rtol=0, atol=slack, err_msg=f"{on[0]} {address} {how} {unit}")


def test_pictures_keep_their_three_channels(each_device):
    pixels = noise((4, 5, 3), "uint8")
    texture = kl.Texture(Image.fromarray(pixels))
    assert (str(texture.format), texture.shape) == ("uint8x3", (4, 5))
    assert_array_equal(np.asarray(texture.to_array().to_pillow()), pixels)


@pytest.mark.parametrize("shape", SHAPES)
def test_parts_are_written_from_the_host_and_the_device(each_device, shape):
    texture = kl.Texture.allocate("int16x3", shape)
    expected = np.zeros((*shape, 3), np.int16)
    assert_array_equal(texture.get(), expected)
    part = noise((*[extent - 1 for extent in shape], 3), "int16")
    texture.write(part.tolist(), offset=[1] * len(shape))
    expected[(slice(1, None),) * len(shape)] = part
    assert_array_equal(texture.get(), expected)
    texture.write(kl.load(part).copy_to_device()[::-1], offset=[0] * len(shape))
    expected[(slice(-1),) * len(shape)] = part[::-1]
    assert_array_equal(texture.get(), expected)


def test_an_array_is_converted_as_host_data_is(each_device):
    picture = kl.as_image(kl.load(np.full((2, 2), 51, "uint8"))).to(each_device)
    scaled = kl.Texture(picture, dtype="float32").to_array()
    assert scaled.get()[0, 0] == np.float32(0.2) and scaled.image.depth == 8 and scaled.device == each_device
    assert kl.Texture(kl.arange(3), dtype="float32").get().tolist() == [0, 1, 2]
    assert kl.Texture(kl.arange(3), dtype="uint8").get().tolist() == [0, 1, 2]
    with pytest.raises(kl.ArgumentError, match="300"):
        kl.Texture(kl.load([300, 1]), dtype="uint8")
    with pytest.raises(kl.ArgumentError, match="as many axes"):
        kl.Texture(np.ones((4, 6))).write(np.ones(6), offset=(1, 0))


def test_a_texture_copies_and_over_shares(each_device):
    array = kl.arange(6, dtype="float32")
    copy, over = kl.Texture(array), kl.Texture.over(array)
    array += 10
    assert copy.get().tolist() == [0, 1, 2, 3, 4, 5]
    assert over.sample([5, 0, -1, 6]).tolist() == [15, 10, 0, 0]
    assert isinstance(over.sample(kl.load([1])), kl.Array)
    over.write([7], offset=2)
    assert array.get()[2] == 7


def test_textures_count_toward_the_memory_limit(each_device):
    kl.trim()
    before = kl.memory_stats().live_bytes
    kl.set_memory_limit(before + (10 << 20))
    try:
        array = kl.ones((1024, 1024), dtype="float32").copy_to_device()
        with kl.Texture.allocate("float32", (1024, 1024)) as texture:
            assert kl.memory_stats().live_bytes >= before + (4 << 20)
            with pytest.raises(kl.OutOfMemory, match="Texture"):
                kl.Texture.allocate("float32", (2048, 1024))
            assert array.get().sum() == 1 << 20
        del array
        kl.synchronize()
        assert kl.memory_stats().live_bytes == before
        with pytest.raises(kl.ArgumentError, match="unloaded"):
            texture.get()
    finally:
        kl.set_memory_limit(None)


@pytest.mark.always
@pytest.mark.parametrize("over_an_array", [False, True])
def test_a_launch_waits_for_the_room_of_a_texture_that_was_let_go(kernel, over_an_array):
    slow = kernel(SLOW)
    mark = kernel("KERNEL void mark(GLOBAL int* a) { if (INDEX(x) == 0) a[0] = 7; }")
    busy = kl.load([3], "uint32")
    mark(kl.load([0], "int32"))
    kl.synchronize()
    kl.set_memory_limit(kl.memory_stats().live_bytes + (160 << 10))
    try:
        ones = kl.ones((128, 128), dtype="float32")
        with kl.Texture.over(ones) if over_an_array else kl.Texture(ones):
            slow(busy, 10**8, threads=1, block=1)
        large = kl.allocate("int32", (32 << 10,))
        mark(large, threads=1)
        assert large[0].item() == 7
    finally:
        kl.set_memory_limit(None)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: kl.Texture([1.0], "repeat"), "`address`.*wrap.*repeat"),
        (lambda: kl.Texture([1.0], "wrap"), "normalized=True"),
        (lambda: kl.Texture([1.0], ["clamp", "clamp"]), "2 modes.* 1 axes"),
        (lambda: kl.Texture([1], filter="linear"), "raw integers of int32"),
        (lambda: kl.Texture([1], read="normalized"), "8 or 16 bits, not int32"),
        (lambda: kl.Texture([2**40]), "1099511627776"),
        (lambda: kl.Texture(kl.load([1.0])), "float64; give a `dtype`"),
        (lambda: kl.Texture([1j]), "complex"),
        (lambda: kl.Texture([]), r"shape \(0"),
        (lambda: kl.Texture(np.ones((2, 2, 2, 2))), "give `channels`"),
        (lambda: kl.Texture(np.ones((2, 5)), channels=5), "1 to 4 channels"),
        (lambda: kl.Texture(np.ones((2, 5)), channels=2), r"2 channels.*\(2, 5\)"),
        (lambda: kl.Texture.allocate("uint8", (1, 1, 10**6)), "past the limit"),
        (lambda: kl.Texture([1.0]).surface(), "writable=True"),
        (lambda: kl.Texture([1.0, 2]).write([1]), "need an `offset`"),
        (lambda: kl.Texture([1.0, 2]).write([1, 2], offset=1), "lie outside"),
        (lambda: kl.Texture([1.0]).write(kl.load([1])), "int64.*float32"),
        (lambda: kl.Texture([[1.0]]).sample([1, 2, 3]), "last axis of 2"),
        (lambda: kl.Texture.over(kl.ones(4, dtype="float32")[::2]), "contiguous"),
    ],
)
def test_refusals(cpu, make, message):
    with pytest.raises(kl.ArgumentError, match=message):
        make()
