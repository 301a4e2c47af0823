"""Morphology and linear filters. scripts/test runs this again with the GPU's kernels on the CPU."""

import os

import kernlink as kl
import numpy as np
import pytest
import scipy.ndimage
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from windows import FULL, PADDINGS, assert_result, cases, convolved, extreme, noise

CHECKED = "checked" in os.environ.get("KERNLINK_EMULATE", "")
# Each example compiles, so there are few, and a failure is shown as it was found.
few = settings(max_examples=25 if FULL else 10, phases=[Phase.generate])
MORPHOLOGY = st.sampled_from(["erode", "dilate", "opening", "closing"])
RADII = st.sampled_from([1, 0, 2, 3, 7, 16, 33, 70])
GRID = np.arange(1, 10).reshape(3, 3)


@few
@given(cases(), MORPHOLOGY, PADDINGS, st.data())
def test_rectangles(each_device, case, name, padding, data):
    values, array, axes = case
    radii = [data.draw(RADII) for _ in axes]
    got = getattr(kl.image, name)(array, radii, axes=axes, padding=padding).get()
    mask = np.ones([2 * radius + 1 for radius in radii], bool)
    assert_array_equal(got, extreme(name, values, mask, axes, padding), strict=True)


@few
@given(cases(), MORPHOLOGY, PADDINGS, st.data())
def test_masks(each_device, case, name, padding, data):
    values, array, axes = case
    sides = [data.draw(st.sampled_from([2, 1, 3, 6, 19][: 7 - len(axes)])) for _ in axes]
    mask = noise(sides, "bool", 1) | data.draw(st.sampled_from([False, False, True]))
    mask.flat[0] = True
    got = getattr(kl.image, name)(array, mask=mask, axes=axes, padding=padding).get()
    assert_array_equal(got, extreme(name, values, mask, axes, padding), strict=True)


@few
@given(cases(), st.sampled_from(["auto", "direct", "fft"]), st.booleans(), PADDINGS, st.data())
def test_convolution(each_device, case, method, separable, padding, data):
    values, array, axes = case
    sides = [data.draw(st.sampled_from([3, 1, 2, 5, 18, 37][: 7 - len(axes)])) for _ in axes]
    kernel = noise(sides, "float64", 1) - 0.3
    if separable:
        kernel = np.prod(np.meshgrid(*[noise(side, "float64", side) for side in sides], indexing="ij"), 0)
    kernel /= np.abs(kernel).sum()
    got = kl.image.convolve(array, kernel, axes=axes, padding=padding, method=method).get()
    assert_result(got, convolved(values, kernel, axes, padding), values.dtype)


@few
@given(cases(), st.booleans(), PADDINGS, st.data())
def test_boxes(each_device, case, normalize, padding, data):
    values, array, axes = case
    radii = [data.draw(RADII) for _ in axes]
    got = kl.image.box_filter(array, radii, normalize, axes=axes, padding=padding).get()
    sums, count = values, 1
    for axis, radius in zip(axes, radii, strict=True):
        fill = padding if isinstance(padding, str) else padding * count
        sums, count = convolved(sums, np.ones(2 * radius + 1), [axis], fill), count * (2 * radius + 1)
    if normalize:
        assert_result(got, sums / count, values.dtype)
    else:
        assert got.dtype.kind == "f" or got.dtype.itemsize >= 4
        assert_result(got, sums, got.dtype, count)


@pytest.mark.parametrize(
    "padding", [pytest.param("edge", marks=pytest.mark.always), "reflect", "symmetric", "wrap", 1]
)
def test_a_radius_far_beyond_the_image(each_device, padding):
    values, radius = noise((5, 40), "uint8"), 20001
    ones = np.ones(2 * radius + 1)
    rows = convolved(values, ones, [1], padding)
    sums = convolved(rows, ones, [0], padding if isinstance(padding, str) else len(ones))
    assert_array_equal(
        kl.image.box_filter(values, radius, False, padding=padding), sums.astype(np.int64), strict=True
    )
    assert_result(kl.image.box_filter(values, radius, padding=padding), sums / len(ones) ** 2, "uint8")
    expected = min(values.min(), 255 if isinstance(padding, str) else padding)
    assert (kl.image.erode(values, 2**40, padding=padding) == expected).all()


@pytest.mark.skipif(CHECKED and not os.environ.get("KERNLINK_TEST_ALL"), reason="the full run checks it")
def test_images_and_windows_at_each_threshold(each_device):
    kernel = noise((3, 3), "float32", 1) / 9
    for step in (-1, 0, 1):
        for shape in [(64, 256)] + FULL * [(16, 1024), (32, 512), (128, 128), (256, 64), (512, 32)]:
            values = noise([side + step for side in shape], "float32")
            assert_array_equal(kl.image.erode(values, 1), extreme("erode", values, np.ones((3, 3)), (0, 1)))
            assert_result(kl.image.convolve(values, kernel), convolved(values, kernel, (0, 1)), "float32")
        # Tiles hold up to 1024 taps, and up to 8 channels.
        values, mask = noise((1500, 8 + step), "float32"), np.ones(1024 + step)
        for array in (values, values[:, :1]):
            assert_array_equal(kl.image.dilate(array, mask=mask, axes=0), extreme("dilate", array, mask, [0]))


@pytest.mark.parametrize("axis", [0, 1])
@pytest.mark.skipif(CHECKED and not os.environ.get("KERNLINK_TEST_ALL"), reason="the full run checks it")
def test_windows_longer_than_any_tile(each_device, axis):
    values = np.moveaxis(noise((19000, 9), "float32"), 0, axis)
    assert_array_equal(
        kl.image.dilate(values, 9001, axes=axis),
        scipy.ndimage.maximum_filter1d(values, 18003, axis, mode="nearest"),
    )
    expected = scipy.ndimage.gaussian_filter1d(values.astype(float), 300, axis, mode="nearest")
    for method in ("direct", "fft"):
        assert_allclose(kl.image.gaussian(values, 300, axes=axis, method=method), expected, atol=2e-5)


@pytest.mark.parametrize("poison", [np.nan] if CHECKED else [np.nan, np.inf, 1e30])
@pytest.mark.parametrize("way", ["direct", "fft", "box", "erode"])
def test_a_bad_value_spoils_only_its_neighbourhood(each_device, way, poison):
    kernel = noise((17, 17), "float32", 1) / 150
    run = {
        "box": lambda x: kl.image.box_filter(x, 8),
        "erode": lambda x: -kl.image.erode(-x, 8),
    }.get(way, lambda x: kl.image.convolve(x, kernel, method=way))
    values = noise((700, 1100), "float32")
    values[:, 900:] = 0
    clean, near = run(values), np.zeros(values.shape, bool)
    for y, x in ((100, 200), (600, 1000)):
        values[y, x], near[y - 8 : y + 9, x - 8 : x + 9] = poison, True
    got = run(values)
    assert_allclose(got[~near], clean[~near], atol=1e-5)
    assert np.isnan(got[near]).all() if np.isnan(poison) else (got[near] >= 1e-5 * poison).all()


@pytest.mark.skipif(CHECKED, reason="its three billion reads take too long to check")
def test_the_fft_is_chosen_for_a_large_kernel_and_needs_little_memory(each_device):
    values, kernel = noise((1500, 1400), "uint8"), noise((41, 40), "float64") / 830
    array, launches = kl.load(values), kl.kernel_stats().launches
    got = kl.image.convolve(array, kernel).get()
    assert kl.kernel_stats().launches - launches > 3
    assert_result(got[:60, -60:], convolved(values[:100, -100:], kernel, (0, 1))[:60, -60:], "uint8")
    assert np.abs(got - kl.image.convolve(values, kernel, method="direct").astype(int)).max() <= 1


def test_a_very_long_mean_keeps_its_digits(each_device):
    values = (1e4 + np.random.default_rng(0).random(300_000)).astype("float32")
    sums = np.cumsum(np.pad(np.float64(values), (50_001, 50_000), mode="edge"))
    expected = (sums[100_001:] - sums[:-100_001]) / 100_001
    np.testing.assert_allclose(kl.image.box_filter(values, 50_000), expected, rtol=5e-7)


def test_64_bit_integers_are_exact(each_device):
    values = np.array([[2**62 + 1, 2**62 + 2, -(2**62) - 9, 7]])
    assert kl.image.convolve(values, [[1, 0, -1]]).tolist() == [[1, -(2**63), 5 - 2**62, 2**62 + 16]]
    assert kl.image.box_filter(values, (0, 1))[0, 0] == 2**62 + 1
    assert kl.image.box_filter(values, (0, 1), False)[0, :2].tolist() == [2**63 - 1, 2**62 - 6]


@pytest.mark.always
def test_cudalinks_values(each_device):
    assert kl.image.box_filter(GRID, 1, normalize=False).tolist() == [
        [21, 27, 33],
        [39, 45, 51],
        [57, 63, 69],
    ]
    assert kl.image.erode(GRID, 1).tolist() == [[1, 1, 2], [1, 1, 2], [4, 4, 5]]
    assert kl.image.closing(GRID, 1).tolist() == [[5, 5, 6], [5, 5, 6], [8, 8, 9]]
    assert kl.image.convolve(GRID, [[-1, 0, 1], [-2, 0, 2], [-1, 0, 1]]).tolist() == [[-4, -8, -4]] * 3


def test_ordinary_cases_agree_with_scipy_and_opencv(each_device):
    cv2 = pytest.importorskip("cv2")
    rgb, gray, even = noise((301, 404, 3), "uint8"), noise((200, 333), "float32"), noise((4, 6), "bool", 3)
    assert_array_equal(kl.image.erode(rgb, 7), cv2.erode(rgb, np.ones((15, 15), np.uint8)))
    assert_array_equal(kl.image.dilate(rgb, 1), cv2.dilate(rgb, None))
    assert_array_equal(kl.image.box_filter(rgb, 15), cv2.blur(rgb, (31, 31), borderType=cv2.BORDER_REPLICATE))
    assert_array_equal(
        kl.image.erode(gray, mask=even), scipy.ndimage.grey_erosion(gray, footprint=even, mode="nearest")
    )
    assert_array_equal(
        kl.image.dilate(gray, mask=even), scipy.ndimage.grey_dilation(gray, footprint=even, mode="nearest")
    )
    assert_allclose(
        kl.image.convolve(gray, even), scipy.ndimage.convolve(gray, even, mode="nearest"), rtol=1e-6
    )
    assert_allclose(
        kl.image.gaussian(gray, (1, 5.5), padding="symmetric"),
        scipy.ndimage.gaussian_filter(gray, (1, 5.5)),
        rtol=2e-6,
    )


@pytest.mark.always
def test_an_even_mask_opens_a_block_to_itself(each_device):
    block = np.pad(np.ones((2, 2), np.uint8), 2)
    assert_array_equal(kl.image.opening(block, mask=np.ones((2, 2))), block)


@pytest.mark.always
def test_out_may_be_the_input_or_a_view(each_device):
    values = noise((300, 200), "uint8")
    expected = extreme("erode", values, np.ones((3, 3)), (0, 1))
    array, wide, plain = kl.load(values), kl.zeros((300, 400), "uint8"), kl.allocate("uint8", (300, 200))
    for out in (wide[:, ::2], plain, array):
        assert kl.image.erode(array, 1, out=out).info().id == out.info().id
        assert_array_equal(out.get(), expected)
    assert not wide[:, 1::2].get().any()


@pytest.mark.skipif(not FULL, reason="it takes 4 GiB")
def test_an_image_beyond_two_to_the_31_bytes(each_device):
    if each_device.info().max_allocation_bytes < 2**32 or "gpu-shape" in os.environ.get(
        "KERNLINK_EMULATE", ""
    ):
        pytest.skip("the device cannot hold it, or would take minutes")
    array = kl.zeros((46400, 46400), "uint8")
    array[-2, -3] = 9
    assert kl.image.dilate(array, 1)[-4:, -5:].tolist() == [[0] * 5] + [[0, 9, 9, 9, 0]] * 3
    assert kl.image.convolve(array, [[1, 2], [3, 5]])[-3:-1, -4:-2].tolist() == [[9, 18], [27, 45]]
