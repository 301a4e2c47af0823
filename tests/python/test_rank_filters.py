"""Medians, percentiles, round masks and top-hats."""

import kernlink as kl
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from kernlink import image
from numpy.testing import assert_array_equal
from samples import FULL, quick_or_all
from scipy import ndimage
from skimage import morphology
from windows import PADDINGS, cases, extreme, noise, taps_of

pytestmark = pytest.mark.usefixtures("each_device")


def ranked(values, mask, axes, percentile=50, padding="edge"):
    windows = [seen for place, seen in taps_of(values, mask.shape, axes, padding, False) if mask[place]]
    return np.sort(windows, axis=0)[min(int(len(windows) * percentile / 100), len(windows) - 1)]


@settings(max_examples=150 if FULL else 8)
@given(cases(), PADDINGS, st.sampled_from([0, 10, 50, 77.5, 100]), st.data())
def test_any_percentile_under_any_mask(case, padding, percentile, data):
    values, array, axes = case
    most = {1: 200, 2: 14, 3: 6}[len(axes)]
    sides = [data.draw(st.sampled_from([1, 2, 3, 5, most - 1, most])) for _ in axes]
    mask = noise(sides, "bool") | data.draw(st.booleans())
    mask.flat[0] = True
    got = image.percentile_filter(array, percentile, mask=mask, axes=axes, padding=padding)
    assert_array_equal(got.get(), ranked(values, mask, axes, percentile, padding), strict=True)


@pytest.mark.parametrize("dtype", quick_or_all(["uint16"], ["uint8", "uint16", "float16", "float32"]))
@pytest.mark.parametrize("radius", quick_or_all([1, 15], [1, 2, 3, 4, 5, 15, 40]))
def test_medians_are_scipys(radius, dtype):
    values = noise((140, 201), dtype)
    values[40:90, 50:120] = values[0, 0]
    expected = ndimage.median_filter(values.astype("float32"), 2 * radius + 1, mode="nearest")
    assert_array_equal(image.median(values, radius), expected.astype(dtype), strict=True)


@pytest.mark.parametrize("radius", [1, 6])
def test_nan_is_the_greatest_value(radius):
    values = noise((20, 33), "float32") - 0.5
    values[noise(values.shape, "float32", 1) < 0.4] = -np.nan
    assert_array_equal(image.median(values, radius), ranked(values, np.ones([2 * radius + 1] * 2), (0, 1)))


def test_a_ball_makes_a_filter_work_in_a_volume():
    values, ball = noise((11, 20, 41), "uint8"), morphology.ball(3)
    assert_array_equal(image.median(values, mask=image.ball(3)), ranked(values, ball, (0, 1, 2)))
    assert_array_equal(
        image.erode(values, mask=image.ball(4)), extreme("erode", values, morphology.ball(4), (0, 1, 2))
    )


def test_round_masks_are_scikit_images():
    for radius in (0, 1, 5, 13, 25, 65):
        assert_array_equal(image.disk(radius).get(), morphology.disk(radius) > 0, strict=True)
    assert_array_equal(image.ball(9), morphology.ball(9))
    assert image.ball((1, 4, 4)).shape == (3, 9, 9)


@settings(max_examples=60 if FULL else 4)
@given(cases(2), PADDINGS, st.sampled_from(["erode", "closing"]), st.sampled_from([6, 10, 36]))
def test_morphology_by_large_masks(case, padding, name, radius):
    values, array, axes = case
    # It is lopsided, and has holes.
    mask = morphology.disk(radius)[1:, 2:] if len(axes) == 2 else np.ones(9 * radius)
    mask.flat[::37] = 0
    got = getattr(image, name)(array, mask=mask, axes=axes, padding=padding)
    assert_array_equal(got.get(), extreme(name, values, mask > 0, axes, padding), strict=True)


@pytest.mark.parametrize("dtype", ["uint8", "bool"])
def test_top_hats(dtype):
    values, disk = noise((30, 45), dtype), morphology.disk(2)
    for name in ("white_tophat", "black_tophat"):
        expected = getattr(morphology, name)(values, disk)
        assert_array_equal(
            getattr(image, name)(values, mask=disk, padding="symmetric"), expected, strict=True
        )


def test_local_filters_stream():
    values = noise((1500, 1400), "uint16")
    calls = [
        lambda x: image.median(x, 1),
        lambda x: image.median(x, 5),
        lambda x: image.bilateral(x, 0.5, 9000),
    ]
    calls += [image.gradient, lambda x: image.gaussian(x, 1, dtype="float32") ** 2 + image.gaussian(x, 2)]
    whole, limit = [call(kl.load(values)).get() for call in calls], kl.memory_stats().limit_bytes
    kl.set_memory_limit(6 << 20)
    try:
        for call, expected in zip(calls, whole, strict=True):
            np.testing.assert_allclose(call(kl.load(values)), expected, 1e-5)
    finally:
        kl.set_memory_limit(limit)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: image.median(x), "either a radius or a mask"),
        (lambda x: image.median(x, 10**6), "past the limit"),
        (lambda x: image.median(x, mask=[[0]]), "all zero"),
        (lambda x: image.percentile_filter(x, 101, 1), "from -100 to 100"),
        (lambda x: image.disk(-1), "negative"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(kl.ArgumentError, match=message):
        call(np.ones((4, 5)))
