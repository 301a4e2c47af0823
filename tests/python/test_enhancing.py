"""Edges, contrast, colours, restoring and aligning, beside SciPy and scikit-image."""

import kernlink as kl
import numpy as np
import pytest
from kernlink import image
from numpy.testing import assert_allclose, assert_array_equal
from samples import quick_or_all
from scenes import SHAPES, as_view, smooth
from scipy import ndimage
from skimage import color, exposure, feature, filters, registration, restoration
from windows import noise, taps_of

pytestmark = pytest.mark.usefixtures("each_device")
TYPES = pytest.mark.parametrize("dtype", quick_or_all(["uint16"], ["uint8", "uint16", "float32", "float64"]))
RANKS = pytest.mark.parametrize("shape", SHAPES[:2], ids=str)


def white_of(dtype):
    return 1 if np.dtype(dtype).kind == "f" else np.iinfo(dtype).max


def picture(shape, dtype, seed=0):
    values = smooth(shape, seed) + smooth(shape, seed + 1, 0) / 50
    return (((values - values.min()) / np.ptp(values) * 0.8 + 0.1) * white_of(dtype)).astype(dtype)


def assert_shares(got, expected, dtype):
    """Within a level, or for many levels within CLAHE's 14 bits."""
    assert got.dtype == dtype
    assert_allclose(got / white_of(dtype), expected, 0, 1 / 255 if dtype == "uint8" else 2e-4)


@RANKS
@TYPES
def test_derivatives(shape, dtype):
    values, axes = picture(shape, dtype), range(len(shape))
    exact, edge = values.astype(float), {"mode": "nearest"}
    for got, expected in [
        (image.gradient(values, axes=axes), ndimage.generic_gradient_magnitude(exact, ndimage.sobel, **edge)),
        (image.gradient(values, along=-1, axes=axes), ndimage.sobel(exact, **edge)),
        (image.gradient(values, 1.5, axes=axes), ndimage.gaussian_gradient_magnitude(exact, 1.5, **edge)),
        (image.laplacian(values, axes=axes, padding="wrap"), ndimage.laplace(exact, mode="wrap")),
        (image.laplacian(values, 1.5, axes=axes), ndimage.gaussian_laplace(exact, 1.5, **edge)),
    ]:
        assert_allclose(got, expected, 0, 1e-5 * white_of(dtype))


@TYPES
@pytest.mark.parametrize("shape", [(67, 131), (3, 40), (150, 300)], ids=str)
def test_canny(shape, dtype):
    values, white = picture(shape, dtype), white_of(dtype)
    assert_array_equal(image.canny(values), feature.canny(values), strict=True)
    expected = feature.canny(values, 1, 0.2 * white, 0.5 * white)
    assert_array_equal(image.canny(as_view(values), 1, 0.2 * white, 0.5 * white), expected)


@TYPES
@pytest.mark.parametrize(
    ("shape", "axes"), [((31, 70), (0, 1)), ((20, 70, 3), (0, 1)), ((6, 9, 11), (0, 1, 2))]
)
def test_bilateral(shape, axes, dtype):
    values, white = noise(shape, dtype), white_of(dtype)
    exact, sums, weights = values / white, 0, 0
    for place, seen in taps_of(exact, [7] * len(axes), axes, "reflect", False):
        squares = (
            (seen - exact) ** 2 if len(axes) == len(shape) else ((seen - exact) ** 2).sum(-1, keepdims=True)
        )
        weight = np.exp(-sum((at - 3) ** 2 for at in place) / 2 - squares / (2 * 0.3**2))
        sums, weights = sums + weight * seen, weights + weight
    got = image.bilateral(values, 1, 0.3 * white, axes=axes, padding="reflect")
    assert got.dtype == dtype
    assert_allclose(got, sums / weights * white, 0, 1e-5 if white == 1 else 0.7)


@TYPES
def test_local_levels(dtype):
    values = picture((45, 60), dtype)
    expected = {
        method: filters.threshold_local(values, 9, method, 0.01, "mirror")
        for method in ("gaussian", "mean", "median")
    }
    expected |= {"niblack": filters.threshold_niblack(values, 9) - 0.01}
    expected |= {"sauvola": filters.threshold_sauvola(values, 9) - 0.01}
    for method, level in expected.items():
        options = {"method": method, "offset": 0.01, "padding": "reflect"}
        assert_allclose(image.local_level(values, 4, **options), level, 1e-5)
        is_clear = abs(values - level) > 1e-5 * level
        assert_array_equal(image.local_threshold(values, 4, **options)[is_clear], (values > level)[is_clear])
    assert not image.local_threshold(np.full((20, 20), values[3, 3]), 4).any()


@RANKS
@TYPES
def test_equalize(shape, dtype):
    values = picture(shape, dtype)
    assert_shares(image.equalize(values), exposure.equalize_hist(values), dtype)
    for tile, clip in [((5, 16, 21)[-len(shape) :], 0.01), ((4, 8, 8)[-len(shape) :], 0.1)]:
        expected = exposure.equalize_adapthist(values, tile, clip)
        assert_shares(image.equalize(values, tile, clip=clip), expected, dtype)


@pytest.mark.parametrize("clip", [0.002, 0.005, 0.02])
def test_clahe_spreads_a_large_excess(clip):
    values = (picture((300, 280), "float64") ** 8 * 65535).astype("uint16")
    assert_shares(
        image.equalize(values, 150, clip=clip), exposure.equalize_adapthist(values, 150, clip), "uint16"
    )


def test_clahe_keeps_hues():
    values = picture((40, 50, 3), "float64")
    assert_shares(image.equalize(values, 10), exposure.equalize_adapthist(values, 10), "float64")


def test_equalize_takes_integers_of_any_span():
    assert_array_equal(image.equalize(np.uint32([[7, 2**31, 7, 2**32 - 1]])) >> 30, [[2, 2, 2, 3]])


@TYPES
def test_rescale(dtype):
    values, white = picture((30, 40), dtype), white_of(dtype)
    level = 1e-6 if white == 1 else 1
    assert_allclose(image.rescale(values), exposure.rescale_intensity(values), 0, level)
    limits = tuple(np.percentile(values, (2, 98)))
    assert_allclose(
        image.rescale(values, percentiles=(2, 98)), exposure.rescale_intensity(values, limits), 0, level
    )
    got = image.rescale(values, limits, (1, -1), dtype="float32")
    assert_allclose(got, exposure.rescale_intensity(values, limits, (1, -1)), 0, 1e-6)
    assert_allclose(
        image.rescale(values, out_range=(0, 1)), exposure.rescale_intensity(values, out_range=(0, 1)), 0, 1e-6
    )
    assert_array_equal(image.rescale(np.array([np.nan, 2, 4, np.inf])), [np.nan, 0, 1, 1])


@pytest.mark.parametrize("dtype", quick_or_all(["uint8"], ["uint8", "float64"]))
def test_colour_spaces(dtype):
    rgb = noise((20, 33, 3), dtype)
    rgb[0, :3] = np.array([[0, 0, 0], [1, 1, 1], [1, 1, 0]]) * white_of(dtype)
    shares = rgb / white_of(dtype)
    hsv, lab = color.rgb2hsv(shares), color.rgb2lab(shares)
    assert_allclose(image.convert(rgb, "rgb", "hsv"), hsv, 0, 1e-5)
    assert_allclose(image.convert(rgb, "RGB", "Lab"), lab, 0, 2e-4)
    assert_allclose(image.convert(hsv, "hsv", "rgb"), shares, 0, 1e-12)
    assert_allclose(image.convert(lab, "lab", "rgb"), color.lab2rgb(lab), 0, 1e-12)
    assert_allclose(image.convert(hsv, "hsv", "lab"), lab, 0, 1e-10)


@RANKS
@pytest.mark.parametrize("sides", [(3, 4, 5), (3, 21, 24)], ids=str)
def test_deconvolve(shape, sides):
    values, psf = picture(shape, "float64"), noise(sides[-len(shape) :], "float64")
    expected = restoration.richardson_lucy(values, psf / psf.sum(), 6, clip=False)
    assert_allclose(image.deconvolve(values, psf / psf.sum(), 6), expected, 1e-9)


@RANKS
def test_register(shape):
    fixed, shift = smooth(shape, 0, 0.7), np.array([1.25, -3.4, 12.75])[-len(shape) :]
    moved = np.fft.ifftn(ndimage.fourier_shift(np.fft.fftn(fixed), -shift)).real
    for upsample, normalization in [(1, "phase"), (20, "phase"), (20, None)]:
        expected = registration.phase_cross_correlation(
            fixed, moved, upsample_factor=upsample, normalization=normalization
        )[0]
        assert_allclose(
            image.register(fixed, moved, upsample, normalize=bool(normalization)), expected, 0, 1e-9
        )
    assert_allclose(image.register(fixed, moved, 20), shift, 0, 0.051)


def test_nothing_is_shifted_along_an_axis_that_shows_nothing():
    stripes = np.tile(smooth((50,), 0, 0.7), (9, 1))
    assert image.register(stripes, np.roll(stripes, 2, 1)).tolist() == [0, -2]
    assert image.register(np.ones((8, 8)), np.ones((8, 8))).tolist() == [0, 0]


@RANKS
@TYPES
def test_match_template(shape, dtype):
    values = picture(shape, dtype)
    pattern = values[(slice(2, 6), slice(3, 10), slice(5, 13))[-len(shape) :]]
    exact = values.astype(float), pattern.astype(float)
    assert_allclose(image.match_template(values, pattern), feature.match_template(*exact), 0, 1e-6)
    expected = feature.match_template(*exact, pad_input=True, mode="reflect")
    assert_allclose(image.match_template(values, pattern, padding="reflect"), expected, 0, 1e-6)
    assert not image.match_template(np.full(shape, 0.1), pattern).any()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: image.canny(x, 1, 0.5, 0.2), "must not be above `high`"),
        (lambda x: image.canny(np.dstack([x] * 3)), "takes a gray image"),
        (lambda x: image.bilateral(x, 1, 0), "must be above 0"),
        (lambda x: image.equalize(x, 0), "whole number of pixels"),
        (lambda x: image.rescale(x, (2, 1)), "the first rises"),
        (lambda x: image.convert(x, "rgb", "lab"), "does not end in 3 channels"),
        (lambda x: image.deconvolve(x, [1, 2]), "must have values along 2 axes"),
        (lambda x: image.register(x, x.T), "one shape"),
        (lambda x: image.match_template(x, x.T), "does not fit"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(kl.ArgumentError, match=message):
        call(np.ones((4, 5)))
