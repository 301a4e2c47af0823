"""Labels, distances, floods and skeletons, beside SciPy and scikit-image."""

import kernlink as kl
import numpy as np
import pytest
from kernlink import image
from numpy.testing import assert_allclose, assert_array_equal
from samples import EMULATES_GPU, FULL, quick_or_all
from scenes import SHAPES, as_view, blobs, masks_of, smooth, spiral, structure
from scipy import ndimage
from skimage import morphology, segmentation

pytestmark = pytest.mark.usefixtures("each_device")
EACH_SHAPE = pytest.mark.parametrize("shape", SHAPES, ids=str)
TYPES = quick_or_all(["uint8"], ["uint8", "int16", "int64", "float32", "float64"])


def connectivities(shape):
    return range(1, len(shape) + 1) if FULL else (1, len(shape))


def stepped(shape, dtype, seed=0):
    """Values with many ties."""
    values = smooth(shape, seed)
    return np.round((values - values.min()) / np.ptp(values) * 12).astype(dtype)


@EACH_SHAPE
def test_labels_are_numbered_as_scipy_numbers_them(shape):
    for connectivity in connectivities(shape):
        for mask in masks_of(shape):
            expected = ndimage.label(mask, structure(len(shape), connectivity))[0]
            assert_array_equal(image.label(mask, connectivity), expected, strict=True)
    assert_array_equal(image.label(as_view(blobs(shape) * 7)), ndimage.label(blobs(shape))[0])


def test_the_axes_that_are_left_out_are_labelled_apart():
    masks = blobs((21, 3, 45), sigma=1)
    within_planes = np.zeros((3, 3, 3), bool)
    within_planes[1] = structure(2, 1)
    expected = ndimage.label(masks.swapaxes(0, 1), within_planes)[0].swapaxes(0, 1)
    assert_array_equal(image.label(masks, axes=(0, 2)), expected)
    assert_array_equal(image.label([0, 3, 1, 0, 2]), [0, 1, 1, 0, 2])
    assert image.label(np.zeros((0, 4), bool)).shape == (0, 4)


@EACH_SHAPE
def test_holes_small_objects_and_those_on_the_border(shape):
    for mask in masks_of(shape):
        labels = ndimage.label(mask)[0]
        assert_array_equal(image.fill_holes(mask), ndimage.binary_fill_holes(mask), strict=True)
        is_large = (np.bincount(labels.ravel()) >= 20)[labels]
        assert_array_equal(image.remove_small(mask, 20), mask & is_large, strict=True)
        assert_array_equal(image.remove_small(labels, 20), labels * is_large, strict=True)
        assert_array_equal(image.clear_border(mask), segmentation.clear_border(mask), strict=True)
    touching = stepped(shape, "int32") % 4
    assert_array_equal(image.clear_border(touching), segmentation.clear_border(touching), strict=True)


def test_integers_of_one_value_are_a_mask():
    assert_array_equal(image.remove_small(np.uint8([255, 0, 255, 255]), 2), [0, 0, 255, 255])


def test_labels_that_lie_far_apart_are_counted_too():
    labels = np.array([[2**40, 2**40, 5], [-3, 0, -3]])
    assert_array_equal(image.remove_small(labels, 2), [[2**40, 2**40, 0], [-3, 0, -3]])


@pytest.mark.parametrize("mode", ["thick", "inner", "outer"])
def test_boundaries(mode):
    labels = stepped((41, 50), "int32") % 5
    for connectivity in (1, 2):
        expected = segmentation.find_boundaries(labels, connectivity, mode)
        assert_array_equal(image.boundaries(labels, connectivity, mode), expected, strict=True)


@EACH_SHAPE
def test_distances_are_exact(shape):
    spacing = (2.5, 0.3, 1.1)[-len(shape) :]
    for mask in masks_of(shape):
        if mask.all():
            assert np.isposinf(image.distance(mask)).all()
            continue
        assert_array_equal(image.distance(mask), ndimage.distance_transform_edt(mask), strict=True)
        assert_allclose(image.distance(mask, spacing), ndimage.distance_transform_edt(mask, spacing), 1e-14)


def test_distances_to_a_few_points_and_along_a_line():
    mask = np.random.default_rng(0).random((700, 90)) > 3e-4
    assert_array_equal(image.distance(as_view(mask)), ndimage.distance_transform_edt(mask))
    assert_array_equal(image.distance([1, 1, 0, 1], 2), [4, 2, 0, 2])
    assert_array_equal(image.distance([[1, 1, 1], [0, 1, 1]], (3, 4)), [[3, 5, np.sqrt(73)], [0, 4, 8]])


@EACH_SHAPE
@pytest.mark.parametrize("dtype", TYPES)
def test_reconstruction(shape, dtype):
    mask = stepped(shape, dtype) + 3
    for seed in (
        mask - 3,
        np.where(blobs(shape, 1, 0.01, 0), mask, 0),
        np.minimum(mask, stepped(shape, dtype, 2)),
    ):
        assert_array_equal(image.reconstruct(seed, mask), morphology.reconstruction(seed, mask))
        cross = structure(len(shape), 1)
        expected = morphology.reconstruction(20 - seed, 20 - mask, "erosion", cross)
        assert_array_equal(image.reconstruct(20 - seed, 20 - mask, "erosion", connectivity=1), expected)


def test_reconstruction_follows_a_spiral_to_its_end():
    path = spiral(103)
    seed = np.zeros_like(path)
    seed[0, 0] = True
    assert_array_equal(image.reconstruct(seed, path), path, strict=True)
    heights = np.where(path, 50 + smooth(path.shape), 0)
    assert_array_equal(
        image.reconstruct(seed * heights, heights), morphology.reconstruction(seed * heights, heights)
    )


@EACH_SHAPE
@pytest.mark.parametrize("dtype", TYPES)
def test_local_maxima_are_whole_plateaus(shape, dtype):
    for values in (stepped(shape, dtype), np.full(shape, 3, dtype), blobs(shape).astype(dtype)):
        for connectivity in connectivities(shape):
            expected = morphology.local_maxima(values, connectivity=connectivity)
            assert_array_equal(image.local_maxima(values, connectivity=connectivity), expected, strict=True)


def test_maxima_are_chosen_by_radius_level_and_height():
    line = np.array([0, 5, 4, 6, 0, 0, 0, 2, 2, 0, np.nan, 1, 0])
    assert np.flatnonzero(image.local_maxima(line)).tolist() == [1, 3, 7, 8, 11]
    assert np.flatnonzero(image.local_maxima(line, 2)).tolist() == [3, 7, 8, 11]
    assert np.flatnonzero(image.local_maxima(line, level=2)).tolist() == [1, 3]
    assert np.flatnonzero(image.local_maxima(line[:10], height=1.5)).tolist() == [3, 7, 8]
    assert np.flatnonzero(image.local_maxima(line[:10], height=2.5)).tolist() == [1, 2, 3]


@EACH_SHAPE
@pytest.mark.parametrize("sigma", [0, 2])
def test_a_watershed_without_ties_is_scikit_images(shape, sigma):
    heights = smooth(shape, 0, sigma)
    markers = np.random.default_rng(1).integers(1, 9, shape, "int32") * blobs(shape, 3, 0.03, 0)
    for connectivity in connectivities(shape):
        for mask in (None, blobs(shape, 2, 0.7, 1)):
            expected = segmentation.watershed(heights, markers, connectivity, mask=mask)
            assert_array_equal(
                image.watershed(heights, markers, connectivity, mask=mask), expected, strict=True
            )
    assert_array_equal(image.watershed(heights), segmentation.watershed(heights))


def test_a_plateau_is_shared_by_distance():
    markers = np.zeros((40, 90), "int32")
    markers[5, 7], markers[30, 70], markers[35, 20] = 1, 2, 3
    y, x = np.indices(markers.shape)
    steps = np.array([abs(y - row) + abs(x - column) for row, column in [(5, 7), (30, 70), (35, 20)]])
    labels = image.watershed(np.zeros(markers.shape), markers)
    assert_array_equal(np.take_along_axis(steps, labels[None] - 1, 0)[0], steps.min(0))


def test_a_winding_plateau_is_flooded_to_its_end():
    path = spiral(143)
    markers = np.zeros(path.shape, "int32")
    markers[0, 0] = 4
    assert_array_equal(image.watershed(np.zeros(path.shape), markers, mask=path), 4 * path)


def test_ties_fall_alike_on_every_device_and_leave_each_object_connected():
    mask = blobs((150, 170), share=0.5, sigma=4)
    depths = -ndimage.distance_transform_edt(mask)
    peaks = image.local_maxima(-depths, 3)
    labels = image.watershed(depths, peaks, 2, mask=mask)
    on_cpu = image.watershed(kl.load(depths, device="cpu"), peaks, 2, mask=mask)
    assert_array_equal(labels, on_cpu)
    assert all(ndimage.label(labels == each, np.ones((3, 3)))[1] == 1 for each in range(1, labels.max() + 1))
    expected = segmentation.watershed(depths, ndimage.label(peaks, np.ones((3, 3)))[0], 2, mask=mask)
    assert (labels == expected).mean() > 0.98


@EACH_SHAPE
def test_skeletons(shape):
    for mask in masks_of(shape):
        assert_array_equal(image.skeletonize(mask), morphology.skeletonize(mask), strict=True)


def test_thick_objects_thin_across_tiles_and_launches():
    y, x = np.ogrid[:450, :590]
    mask = (np.hypot(y - 200, x - 250) < 190) | (x > 500) | (y + x < 70)
    mask[300, 256] = False
    assert_array_equal(image.skeletonize(mask), morphology.skeletonize(mask))


def test_every_small_mask_has_scikit_images_skeleton():
    squares = (np.arange(1 << 16)[:, None] >> np.arange(16) & 1).reshape(256, 256, 4, 4)
    sheet = np.pad(squares, [(0, 0), (0, 0), (0, 1), (0, 1)]).swapaxes(1, 2).reshape(1280, 1280) > 0
    assert_array_equal(image.skeletonize(sheet[:400]), morphology.skeletonize(sheet[:400]))


def test_an_overlay_colours_the_objects_and_nothing_else():
    labels = ndimage.label(blobs((30, 40)))[0]
    counts = np.tile(np.arange(100, 140, dtype="uint16"), (30, 1))
    drawn = image.overlay(counts, labels)
    assert drawn._repr_png_().startswith(b"\x89PNG")
    gray = np.rint((counts - 100) * (255 / 39))[..., None].repeat(3, -1)
    assert_array_equal((drawn.get() != gray).any(-1), labels > 0)
    outlined = image.overlay(counts, labels, outlines=True).get()
    assert_array_equal((outlined != gray).any(-1), segmentation.find_boundaries(labels, mode="inner"))
    solid = image.overlay(counts, labels, opacity=1).get()
    assert len(np.unique(solid[labels > 0], axis=0)) == labels.max()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: image.label(x, 3), "`connectivity` is from 1 to the number of axes, which is 2"),
        (lambda x: image.label(x[None, None]), "at most 3 axes"),
        (lambda x: image.remove_small(x, 3), "bool mask or integer labels"),
        (lambda x: image.distance(x, 0), "spacing must be at least"),
        (lambda x: image.reconstruct(x + 1, x), "`seed` must be nowhere above `mask`"),
        (lambda x: image.watershed(x * np.nan, x > 0), "holds NaN"),
        (lambda x: image.watershed(x, x[1:] > 0), r"`markers` has shape \(3, 5\)"),
        (lambda x: image.overlay(x[1:], x > 0), "do not fit"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(kl.ArgumentError, match=message):
        call(np.ones((4, 5)))


def test_an_image_that_does_not_fit_is_refused_with_what_it_needs():
    limit = kl.memory_stats().limit_bytes
    kl.set_memory_limit(8 << 20)
    try:
        with pytest.raises(kl.OutOfMemory, match=r"image.label works on a whole image.*needs about 24"):
            image.label(np.ones((2048, 2048), bool))
    finally:
        kl.set_memory_limit(limit)


@pytest.mark.skipif(not FULL, reason="the full run has arrays past 2^31 elements")
def test_an_image_past_two_to_the_31_pixels():
    rows, columns = 2**15 + 64, 2**16
    info = kl.default_device().info()
    if (
        min(info.max_allocation_bytes, kl.memory_stats().limit_bytes // 1.5) < 4 * rows * columns
        or EMULATES_GPU
    ):
        pytest.skip("the device is too small")
    mask = kl.zeros((rows, columns), bool)
    mask[:, 5] = mask[-9:-2, 100:111] = True
    mask[-5, 104] = False
    corner = mask[-20:, :200].get()
    assert_array_equal(image.fill_holes(mask)[-20:, :200], ndimage.binary_fill_holes(corner))
    assert_array_equal(image.median(mask, 1)[-20:, :200], ndimage.median_filter(corner, 3, mode="nearest"))
    table = image.measure(image.label(mask), properties=["area", "box"])
    assert table["area"].tolist() == [rows, 76] and table["box_stop_y"].tolist() == [rows, rows - 2]
    if info.gpu and kl.memory_stats().limit_bytes > 32 * mask.size:
        assert_array_equal(image.distance(mask)[-20:, :200], ndimage.distance_transform_edt(corner))
        markers = kl.zeros(mask.shape, "uint8")
        markers[0, 5], markers[-3, 100] = 1, 2
        flooded = image.watershed(mask, markers, mask=mask)
        assert_array_equal(flooded[-20:, :200], ndimage.label(corner)[0])
