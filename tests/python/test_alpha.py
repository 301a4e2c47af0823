"""What mixes neighbours weighs colour by alpha."""

import kernlink as kl
import numpy as np
import pytest
import scipy.ndimage
from numpy.testing import assert_allclose, assert_array_equal
from windows import noise

SHIFT = [[1, 0, 0.5], [0, 1, -1.25]]
# Each function, and the same on one channel of float64.
MIXES = {
    "gaussian": (
        lambda x: kl.image.gaussian(x, 1),
        lambda x: scipy.ndimage.gaussian_filter(x, 1, mode="nearest"),
    ),
    "box": (
        lambda x: kl.image.box_filter(x, 1, padding=100),
        lambda x, outside: scipy.ndimage.uniform_filter(x, 3, mode="constant", cval=outside),
    ),
    "convolve": (
        lambda x: kl.image.convolve(x, np.eye(3) / 3),
        lambda x: scipy.ndimage.convolve(x, np.eye(3) / 3, mode="nearest"),
    ),
    "resize": (lambda x: kl.image.resize(x, (4, 5)), lambda x: x.reshape(4, 2, 5, 2).mean((1, 3))),
    "warp": (
        lambda x: kl.image.warp(x, SHIFT, padding=0),
        lambda x: scipy.ndimage.affine_transform(x, np.array(SHIFT), order=1, mode="grid-constant"),
    ),
    "rotate": (
        lambda x: kl.image.rotate(x, 30),
        lambda x: scipy.ndimage.rotate(x, 30, reshape=False, order=1, mode="nearest"),
    ),
}


def picture_of(dtype, channels=4):
    pixels = noise((8, 10, channels), dtype)
    pixels[noise((8, 10), "bool", 1) == 0, -1] = 0
    return pixels


@pytest.mark.parametrize(
    ("name", "dtype", "channels"),
    [(name, "uint8", 4) for name in MIXES] + [("gaussian", "uint16", 2), ("resize", "float32", 4)],
)
def test_colour_counts_as_far_as_it_is_opaque(each_device, name, dtype, channels):
    pixels, (function, reference) = picture_of(dtype, channels), MIXES[name]
    *colours, alpha = np.moveaxis(np.float64(pixels), 2, 0)
    # The padding is a pixel whose colour and alpha are both 100.
    outside = (lambda value: [value]) if name == "box" else (lambda value: [])
    weight = reference(alpha, *outside(100))
    shows = weight > 1e-6
    got, tolerance = function(kl.as_image(pixels)).get(), 1e-6 if dtype == "float32" else 0.53
    assert got.dtype == dtype
    assert_allclose(got[..., -1], weight, atol=tolerance)
    for channel, colour in enumerate(colours):
        expected = reference(colour * alpha, *outside(100 * 100))[shows] / weight[shows]
        assert_allclose(got[..., channel][shows], expected, atol=tolerance)


def test_large_pictures_several_passes_and_other_axes_are_weighed(each_device):
    pixels = noise((160, 200, 4), "uint8")
    pixels[..., :3] = np.where(pixels[..., 3:] < 128, [0, 255, 0], [255, 0, 0])
    pixels[..., 3] = np.where(pixels[..., 3] < 128, 0, pixels[..., 3])
    picture = kl.as_image(pixels)
    for result in (
        kl.image.rotate(picture, 30),
        kl.image.rotate(picture, 30, axes="XY"),
        kl.image.resize(picture, (4, 300)),
    ):
        got = result.get()
        assert (got[got[..., 3] > 0, :3] == [255, 0, 0]).all() and got[..., 3].mean() > 90


def test_what_mixes_nothing_keeps_even_hidden_colours(cpu):
    pixels = picture_of("uint8")
    picture = kl.as_image(pixels)
    assert_array_equal(kl.image.rotate(picture, 90, shape=(10, 8)).get(), np.rot90(pixels))
    assert_array_equal(kl.image.gaussian(picture, 0).get(), pixels)
    assert_array_equal(kl.image.resize(picture, (8, 10)).get(), pixels)


def test_an_edge_detector_leaves_alpha_and_a_gain_only_brightens(cpu):
    pixels = picture_of("uint8")
    edges = kl.image.convolve(kl.as_image(pixels), [[1, 0, -1]]).get()
    assert_array_equal(edges, np.dstack([kl.image.convolve(pixels[..., :3], [[1, 0, -1]]), pixels[..., 3]]))
    brighter = kl.image.convolve(kl.as_image(pixels), [[2]]).get()
    assert_array_equal(brighter, np.minimum(pixels * [2, 2, 2, 1], 255))


def test_vectors_and_out_are_weighed_and_plain_channels_are_not(cpu):
    pixels = picture_of("uint8")
    expected, picture = kl.image.gaussian(kl.as_image(pixels), 1).get(), kl.as_image(pixels)
    assert_array_equal(kl.image.gaussian(kl.load(picture, "uint8x4"), 1).get(), expected)
    kl.image.gaussian(picture, 1, out=picture)
    assert_array_equal(picture.get(), expected)
    assert_array_equal(kl.image.gaussian(pixels, 1)[..., :3], kl.image.gaussian(pixels[..., :3], 1))
