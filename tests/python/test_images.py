"""The functions of single pixels, and what all image functions do with types, properties and bad input."""

import kernlink as kl
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image
from windows import FULL, TYPES, assert_result, noise

RGBA = noise((9, 7, 4), "uint8")
RGB = RGBA[..., :3]


def white(dtype):
    return np.longdouble(np.iinfo(dtype).max if np.dtype(dtype).kind in "iu" else 1)


@pytest.mark.parametrize("first", TYPES if FULL else ["uint8", "int64", "float32"])
@pytest.mark.parametrize("second", ["uint8", "uint16", "float32"] if FULL else ["uint16"])
def test_two_pictures_are_matched_by_range(each_device, first, second):
    a, b = noise((6, 5, 3), first), noise((6, 5), second, 1)
    x, y = (
        a.astype(np.longdouble),
        np.maximum(b[..., None], b.dtype.type(0.3 * white(second))) / white(second),
    )
    b = (y[..., 0] * white(second)).round(0 if b.dtype.kind == "u" else 20).astype(second)
    a, b = kl.as_image(a), kl.as_image(b)
    for name, exact in [
        ("add", x + y * white(first)),
        ("subtract", x - y * white(first)),
        ("multiply", x * y),
        ("divide", x / y),
    ]:
        assert_result(getattr(kl.image, name)(a, b).get(), exact, first)
    assert_result(kl.image.blend(a, b, 0.25).get(), 0.75 * x + 0.25 * y * white(first), first)


def test_numbers_are_in_the_images_units_and_integers_saturate(each_device):
    values = np.uint8([[0, 1, 3, 200]])
    assert kl.image.add(values, 100).tolist() == [[100, 101, 103, 255]]
    assert kl.image.add(values, np.float32(-1.5)).tolist() == [[0, 0, 2, 198]]
    assert kl.image.multiply(values, 0.5).tolist() == [[0, 0, 2, 100]]
    assert kl.image.divide(values, 0).tolist() == [[0, 255, 255, 255]]
    assert kl.image.divide(values, np.zeros_like(values)).tolist() == [[0, 255, 255, 255]]
    assert kl.image.add(np.float32([[0.75]]), 0.5).tolist() == [[1.25]]
    assert_array_equal(kl.image.multiply(RGB, [1, 0, 1]), RGB * np.uint8([1, 0, 1]))
    assert_array_equal(kl.image.blend(RGB, 7, Image.new("L", (7, 9), 255)), np.full_like(RGB, 7))
    large = np.array([2**62 + 1, -(2**62) - 1])
    assert kl.image.add(large, 2**62).tolist() == [2**63 - 1, -1]
    assert kl.image.multiply(large, 2).tolist() == [2**63 - 1, -(2**63)]
    assert kl.image.negate(large).tolist() == [2**62 - 2, 2**63 - 1]


def test_negate_clamp_and_grayscale(each_device):
    picture = Image.fromarray(RGBA)
    assert_array_equal(kl.image.negate(picture), np.dstack([255 - RGB, RGBA[..., 3]]))
    assert_array_equal(kl.image.clamp(RGB, low=10, high=99.6), RGB.clip(10, 100))
    assert kl.image.clamp([-0.5, 0.5, 2]).tolist() == [0, 0.5, 1]
    assert kl.image.grayscale(picture).mode == "LA"
    assert np.abs(np.int16(kl.image.grayscale(picture)) - np.asarray(picture.convert("LA"))).max() <= 1
    assert_result(kl.image.grayscale(RGB), RGB @ [0.299, 0.587, 0.114], "uint8")


def test_alpha_stays_unless_two_are_blended(cpu):
    picture = Image.fromarray(RGBA)
    for result in (
        kl.image.subtract(picture, picture),
        kl.image.clamp(picture, high=0),
        kl.image.blend(picture, 0, 1),
    ):
        assert_array_equal(result, np.dstack([0 * RGB, RGBA[..., 3]]))
    assert_array_equal(kl.image.blend(picture, Image.fromarray(~RGBA), 1), ~RGBA)


def test_lists_are_numbers_and_one_bound_leaves_the_other_open(cpu):
    assert kl.image.multiply(np.uint8([[10, 200]]), [[0, 1]]).tolist() == [[0, 200]]
    assert kl.image.clamp(np.int16([-1000, 3000]), high=100).tolist() == [-1000, 100]
    assert kl.image.clamp([1.0, 5.0], low=2).tolist() == [2, 5]


def test_another_integer_type_keeps_what_it_can_hold(each_device):
    edges = kl.image.convolve(kl.as_image(np.uint8([[0, 255, 0]])), [[1, 0, -1]], dtype="int16")
    assert kl.image.add(edges, 0).tolist() == [[255, 0, -255]]
    assert kl.image.box_filter([np.nan, np.inf, -np.inf], 0, dtype="int64").tolist() == [
        0,
        2**63 - 1,
        -(2**63),
    ]


def test_they_fuse_into_one_kernel(each_device):
    a, launches = kl.as_image(RGB), kl.kernel_stats().launches
    gray = kl.image.grayscale(kl.image.negate(a))
    got = kl.image.threshold(kl.image.clamp(kl.image.add(gray, 10), high=200), 128).get()
    assert kl.kernel_stats().launches == launches + 1
    assert_array_equal(got, np.rint((255 - RGB) @ [0.299, 0.587, 0.114]) + 10 > 128)
    rgba = kl.image.grayscale(kl.image.negate(kl.as_image(RGBA))).get()
    assert_array_equal(rgba, np.dstack([gray.get(), RGBA[..., 3]]))


def test_otsus_level(each_device):
    cv2 = pytest.importorskip("cv2")
    generator = np.random.default_rng(0)
    values = np.concatenate([generator.normal(0.3, 0.08, 90_000), generator.normal(0.7, 0.1, 60_000)]).clip(
        0, 1
    )
    for dtype in ("uint8", "uint16"):
        levels = (values * white(dtype)).astype(dtype).reshape(300, -1)
        level, above = cv2.threshold(levels, 0, 1, cv2.THRESH_OTSU)
        assert kl.image.otsu_level(levels) == level
        assert_array_equal(kl.image.threshold(levels), above != 0, strict=True)
    values[:2] = np.nan, np.inf
    assert kl.image.otsu_level(values) == pytest.approx(level / 65535, abs=1 / 256)
    assert not kl.image.threshold(np.full((2, 2), 7, np.uint8)).any()


@pytest.mark.parametrize(
    ("dtype", "lower", "upper"),
    [
        ("float32", [0, 2, 3], [1000, 1000]),
        ("float32", [1, 1], [1 + 2**-23]),
        ("float16", [-3, np.nan, -2.5], [7, np.inf]),
        ("float64", [-1.7e308, -1.6e308], [1.7e308]),
        ("int32", [0, 200, 300], [10**6, 10**6 + 1]),
        ("int64", [2**60, 2**60 + 1], [2**61 + 1]),
    ],
)
def test_otsus_level_lies_between_the_classes(cpu, dtype, lower, upper):
    values = np.array([lower + upper], dtype)
    assert np.nanmax(lower) <= kl.image.otsu_level(values) < min(upper)
    assert kl.image.threshold(values).tolist() == [[False] * len(lower) + [True] * len(upper)]


def test_properties_and_ranges_are_kept(cpu):
    wide = kl.load(Image.fromarray(RGB), "int32")
    for result in (kl.image.add(wide, 200), kl.image.convolve(wide, [[-3, 4]]), kl.image.gaussian(wide, 0)):
        assert result.image == wide.image and result.dtype == "int32"
        assert result.get().min() >= 0 and result.get().max() <= 255
    assert kl.image.convolve(Image.fromarray(RGB), [[-1, 1]], dtype="int16").min() < 0
    assert kl.image.erode(Image.fromarray(RGBA), 1).mode == "RGBA"
    assert kl.image.threshold(Image.fromarray(RGB[..., 0]), 9).mode == "1"
    assert kl.image.box_filter(wide, 1, normalize=False).image is None


def test_stacks_vectors_halves_and_empty_arrays(cpu):
    stack = kl.as_image(np.stack([RGB, RGB[::-1]]))
    assert_array_equal(kl.image.erode(stack, 1).get()[1], kl.image.erode(RGB[::-1], 1))
    vectors = kl.image.gaussian(kl.load(RGB, "uint8x3"), 1)
    assert vectors.dtype == "uint8x3" and vectors.shape == (9, 7)
    assert_array_equal(vectors.get(), kl.image.gaussian(RGB, 1))
    assert_array_equal(
        kl.image.dilate(RGB.astype("float16"), 1), kl.image.dilate(RGB, 1).astype("float16"), strict=True
    )
    assert (
        kl.image.box_filter(np.zeros((0, 3)), 1).shape
        == kl.image.closing(np.zeros((0, 3)), 1).shape
        == (0, 3)
    )


@pytest.mark.parametrize(
    ("name", "arguments", "options", "words"),
    [
        ("erode", [RGB], {}, "either a radius or a mask"),
        ("erode", [RGB, np.ones((3, 3))], {}, "mask="),
        ("erode", [RGB, -1], {}, "radius must be from 0"),
        ("erode", [RGB, 1.5], {}, "whole number"),
        ("erode", [RGB, (1, 2, 3, 4)], {}, "4 entries, but 2 axes"),
        ("erode", [RGB, "big"], {}, "`radius` must be a number"),
        ("erode", [RGB], {"mask": [[0]]}, "all zero"),
        ("erode", [RGB, 1], {"padding": "nearest"}, "'edge', 'reflect'"),
        ("erode", [RGB, 1], {"padding": 300}, "uint8 cannot hold the padding 300"),
        ("erode", [RGB, 1], {"axes": (0, 0)}, "twice"),
        ("erode", [RGB, 1], {"size": 3}, "no parameter `size`"),
        ("erode", [RGB, 1], {"out": RGB.tolist()}, "must be an Array"),
        ("erode", [np.zeros((5, 5, 5)), 1], {}, "give `axes`"),
        ("erode", [[1j], 1], {}, "complex"),
        ("convolve", [RGB], {}, "needs `kernel`"),
        ("convolve", [RGB, [1, 2]], {}, "2 axes are filtered"),
        ("convolve", [RGB, [[1]]], {"method": "quick"}, "'auto' or 'direct' or 'fft'"),
        ("gaussian", [RGB, np.nan], {}, "sigma must be"),
        ("add", [RGB, RGBA], {}, "does not fit"),
        ("clamp", [RGB, 9, 1], {}, "above high"),
    ],
)
def test_bad_input_is_named(cpu, name, arguments, options, words):
    with pytest.raises(kl.ArgumentError, match=words):
        getattr(kl.image, name)(*arguments, **options)


def test_a_wrong_out_stays_as_it_was(cpu):
    out = kl.zeros(RGB.shape, "float32")
    with pytest.raises(kl.ArgumentError, match="`out` is float32"):
        kl.image.erode(RGB, 1, out=out)
    assert not out.get().any()
