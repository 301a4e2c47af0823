"""Cubic and Lanczos sampling, warps of volumes, and remapping."""

import kernlink as kl
import numpy as np
import pytest
from kernlink import image
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from samples import quick_or_all
from scenes import as_view
from scipy import ndimage
from skimage import transform
from windows import noise

pytestmark = pytest.mark.usefixtures("each_device")
MODES = {
    "edge": "nearest",
    "reflect": "mirror",
    "symmetric": "reflect",
    "wrap": "grid-wrap",
    0: "grid-constant",
}
ORDERS = {"nearest": 0, "linear": 1, "cubic": 3}


@pytest.mark.parametrize("padding", MODES)
@pytest.mark.parametrize("dtype", quick_or_all(["uint8"], ["uint8", "int16", "float32", "float64"]))
def test_a_cubic_rotation_is_scipys(dtype, padding):
    values = noise((37, 70), dtype)
    expected = ndimage.rotate(values.astype(float), 33, mode=MODES[padding])
    got = image.rotate(values, 33, filter="cubic", padding=padding, expand=True)
    assert got.dtype == dtype
    if got.dtype.kind != "f":
        expected = expected.clip(np.iinfo(dtype).min, np.iinfo(dtype).max)
    assert_allclose(got, expected, 0, 1e-5 if got.dtype.kind == "f" else 0.55)


@pytest.mark.parametrize("filter", ORDERS)
def test_a_volume_is_warped(filter):
    values = noise((15, 20, 33), "float32")
    matrix = (
        np.array([[0.93, 0.11, 0.02, 0.31], [-0.1, 1.07, 0.13, -2.02], [0.051, 0.2, 0.811, 3.303]]) * 1.0001
    )
    expected = ndimage.affine_transform(values, matrix, 0, (9, 25, 40), order=ORDERS[filter], mode="mirror")
    got = image.warp(as_view(values), matrix, filter=filter, padding="reflect", shape=(9, 25, 40))
    assert_allclose(got, expected, 0, 1e-5)


@pytest.mark.parametrize("filter", ORDERS)
@pytest.mark.parametrize(
    ("shape", "size"), [((30, 41), (12, 70)), ((30, 41), (100,)), ((50,), (3, 4))], ids=str
)
def test_remap(shape, size, filter):
    values = noise(shape, "float64")
    places = np.random.default_rng(0).uniform(-5, 45, (len(shape), *size))
    expected = ndimage.map_coordinates(values, places, order=ORDERS[filter], mode="grid-constant", cval=2)
    assert_allclose(image.remap(values, places, filter=filter, padding=2), expected, 0, 1e-6)


def test_remap_keeps_channels_and_takes_nan_as_outside():
    photo = noise((9, 12, 3), "uint8")
    places = np.indices((9, 12))[:, ::-1].astype(float)
    assert_array_equal(image.remap(photo, places), photo[::-1])
    assert_array_equal(image.remap(photo, [[np.nan, 1], [2, 2]], padding=0), [[0, 0, 0], photo[1, 2]])


def test_lanczos_weighs_three_pixels_on_each_side():
    line, places = noise((40,), "float64"), np.array([5, 7.25, 20.5, 30.999])
    ways = places[:, None] - np.arange(40)
    weights = np.sinc(ways) * np.sinc(ways / 3) * (abs(ways) < 3)
    assert_allclose(image.remap(line, [places], filter="lanczos"), weights @ line / weights.sum(1), 1e-12)


@pytest.mark.parametrize("shape", [(61, 90), (9, 17), (50, 8)], ids=str)
def test_smooth_resizing(shape):
    values = noise((30, 41), "float32")
    expected = Image.fromarray(values).resize(shape[::-1], Image.Resampling.LANCZOS)
    assert_allclose(image.resize(values, shape, filter="lanczos"), expected, 0, 1e-5)
    expected = transform.resize(values, shape, 3, "edge", clip=False)
    assert_allclose(image.resize(values, shape, filter="cubic"), expected, 0, 1e-5)


def test_clear_pixels_lend_no_colour():
    pixels = np.zeros((20, 20, 4), "uint8")
    pixels[:, :10], pixels[:, 10:] = (200, 0, 0, 255), (0, 255, 0, 0)
    for got in (
        image.rotate(kl.as_image(pixels), 30, filter="cubic").get(),
        image.resize(kl.as_image(pixels), (33, 33), filter="lanczos").get(),
    ):
        assert_array_equal(got[got[..., 3] > 0][:, :3].max(0), [200, 0, 0])
