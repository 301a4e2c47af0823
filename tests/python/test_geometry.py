"""Rotation, warping and resizing. scripts/test runs this again with the GPU's kernels on the CPU."""

import cv2
import kernlink as kl
import numpy as np
import pytest
import scipy.ndimage
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from windows import FULL, PADDINGS, assert_result, cases, noise

few = settings(max_examples=25 if FULL else 5, phases=[Phase.generate])
SCIPY_MODES = {"edge": "nearest", "reflect": "mirror", "symmetric": "reflect", "wrap": "grid-wrap"}
FILTERS = ["nearest", "linear"]


def scipy_options(padding, how):
    mode = (
        {"mode": SCIPY_MODES[padding]}
        if padding in SCIPY_MODES
        else {"mode": "grid-constant", "cval": padding}
    )
    return mode | {"order": FILTERS.index(how)}


def plane_by_plane(function, values, axes):
    planes = np.moveaxis(values.astype(float), axes, (-2, -1))
    results = np.array([function(plane) for plane in planes.reshape(-1, *planes.shape[-2:])])
    return np.moveaxis(results.reshape(*planes.shape[:-2], *results.shape[-2:]), (-2, -1), axes)


@few
@given(cases(2).filter(lambda case: len(case[2]) == 2), PADDINGS, st.integers(0, 99), st.sampled_from([1, 6]))
def test_warps(each_device, case, padding, seed, reach):
    values, array, axes = case
    matrix = np.random.default_rng(seed).uniform(-reach, reach, (2, 3)) * [1, 1, 30]
    got = kl.image.warp(array, matrix, shape=(70, 131), padding=padding, axes=axes).get()
    options = scipy_options(padding, "linear")
    expected = plane_by_plane(
        lambda p: scipy.ndimage.affine_transform(p, matrix, output_shape=(70, 131), **options), values, axes
    )
    # Wide types show the rounding of the places, which are up to 1000 pixels away.
    assert_result(got, expected, values.dtype, scale=2**8 if values.itemsize == 8 else 4)


def test_sixteen_bits_of_noise_keep_their_last_level(each_device):
    values, matrix = noise((259, 259), "int16"), [[1.9, 1.7, 0.3], [-0.4, 1.9, 40.1]]
    expected = scipy.ndimage.affine_transform(
        values.astype(float), matrix, output_shape=(70, 131), **scipy_options(0, "linear")
    )
    assert_result(kl.image.warp(values, matrix, shape=(70, 131), padding=0), expected, values.dtype)


@pytest.mark.parametrize("how", FILTERS)
def test_rotation_agrees_with_scipy(each_device, how):
    values = noise((211, 300), "float32")
    for degrees, padding in [(31.7, 0), (-100.3, "edge"), (734.1, "wrap")]:
        expected = scipy.ndimage.rotate(values, degrees, reshape=False, **scipy_options(padding, how))
        wrong = np.abs(kl.image.rotate(values, degrees, filter=how, padding=padding) - expected) > 2e-5
        # A place within a float's rounding of a pixel's edge may fall on either side.
        assert wrong.sum() <= (5 if how == "nearest" else 0)


def test_quarter_turns_are_exact_and_spread_no_nan(each_device):
    values = noise((130, 201), "float32")
    values[60, 100], values[70, 90] = np.nan, np.inf
    for quarters in range(-2, 6):
        expected = np.rot90(values, quarters)
        assert_array_equal(kl.image.rotate(values, 90 * quarters, shape=expected.shape), expected)


def test_a_perspective(each_device):
    values = noise((40, 50), "float32")
    matrix = np.array([[1, 0.1, -3], [0.2, 0.9, 2], [0.004, -0.003, 1]])
    row, column, factor = np.tensordot(matrix, [*np.indices(values.shape), np.ones(values.shape)], 1)
    expected = scipy.ndimage.map_coordinates(values, [row / factor, column / factor], order=1, mode="nearest")
    assert_allclose(kl.image.warp(values, matrix), expected, atol=1e-5)


def resized(values, axis, extent):
    """The mean of what a pixel covers, or between the two nearest centres."""
    count = values.shape[axis]
    inputs, outputs = np.arange(count), np.arange(extent)[:, None]
    if extent < count:
        ratio = count / extent
        covered = np.minimum((outputs + 1) * ratio, inputs + 1) - np.maximum(outputs * ratio, inputs)
        weights = np.maximum(covered, 0) / ratio
    else:
        weights = np.maximum(
            1 - np.abs(np.clip((outputs + 0.5) * count / extent - 0.5, 0, count - 1) - inputs), 0
        )
    return np.moveaxis(np.tensordot(weights, values, (1, axis)), 0, axis)


@few
@given(cases(), st.data())
def test_resizing(each_device, case, data):
    values, array, axes = case
    extents = [data.draw(st.sampled_from([7, 1, 32, 50, 301][: 7 - len(axes)])) for _ in axes]
    expected = values.astype(float)
    for axis, extent in zip(axes, extents, strict=True):
        expected = resized(expected, axis, extent)
    assert_result(kl.image.resize(array, extents, axes=axes).get(), expected, values.dtype)


def test_resizing_agrees_with_opencv_and_pillow(each_device):
    values = noise((45, 61, 3), "float32")
    for size, method in [((17, 20), cv2.INTER_AREA), ((100, 77), cv2.INTER_LINEAR)]:
        assert_allclose(
            kl.image.resize(values, size), cv2.resize(values, size[::-1], interpolation=method), atol=1e-5
        )
    picture = Image.fromarray(noise((45, 61, 3), "uint8"))
    assert kl.image.resize(picture, (19, 101), filter="nearest") == picture.resize(
        (101, 19), Image.Resampling.NEAREST
    )


def test_out_may_be_the_input(each_device):
    values = noise((70, 70), "float32")
    array = kl.load(values)
    kl.image.rotate(array, 90, out=array)
    assert_array_equal(array.get(), np.rot90(values))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: kl.image.rotate(x, np.nan), "angle is nan"),
        (lambda x: kl.image.rotate(x[0], 1), "two axes"),
        (lambda x: kl.image.rotate(x, 1, filter="quintic"), "linear.*quintic"),
        (lambda x: kl.image.rotate(x, 1, padding=300), "uint8 cannot hold the padding 300"),
        (lambda x: kl.image.warp(x, [1, 2]), r"\(2, 3\)"),
        (lambda x: kl.image.warp(x, [[1, 0], [0, np.inf]]), "holds inf"),
        (lambda x: kl.image.resize(x, (0, 3)), "at least 1"),
        (lambda x: kl.image.resize(x[:0], (3, 3)), "no values"),
        (lambda x: kl.image.resize(x, (3, 3), out=x), r"\(3, 3\)"),
    ],
)
def test_refusals(cpu, call, message):
    with pytest.raises(kl.ArgumentError, match=message):
        call(kl.zeros((4, 4), dtype="uint8"))
