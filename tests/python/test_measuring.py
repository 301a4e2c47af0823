"""The table of objects, beside scikit-image and NumPy."""

import math

import kernlink as kl
import numpy as np
import pandas as pd
import pytest
import tifffile
from kernlink import image
from numpy.testing import assert_allclose, assert_array_equal
from samples import quick_or_all
from scenes import SHAPES, as_view, blobs, masks_of, smooth
from scipy import ndimage
from skimage.measure import regionprops_table
from windows import noise

pytestmark = pytest.mark.usefixtures("each_device")


def scikit_names(rank):
    """Theirs for each of our columns."""
    axes = "zyx"[-rank:]
    names = {
        "label": "label",
        "area": "area",
        "axis_major": "axis_major_length",
        "axis_minor": "axis_minor_length",
    }
    names |= {f"centroid_{axis}": f"centroid-{at}" for at, axis in enumerate(axes)}
    names |= {f"box_start_{axis}": f"bbox-{at}" for at, axis in enumerate(axes)}
    names |= {f"box_stop_{axis}": f"bbox-{at + rank}" for at, axis in enumerate(axes)}
    return names | ({"perimeter": "perimeter", "eccentricity": "eccentricity"} if rank == 2 else {})


@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_shapes(shape):
    names = scikit_names(len(shape))
    properties = list({name.partition("-")[0]: 0 for name in names.values()})
    spacing = (0.5, 0.5) if len(shape) == 2 else (2, 0.5, 0.3)
    numbered = [ndimage.label(mask)[0] % 37 for mask in masks_of(shape) if mask.any()]
    for labels in [*numbered, (smooth(shape) * 100).astype("int32")]:
        table = image.measure(labels, spacing=spacing)
        expected = regionprops_table(labels, properties=properties, spacing=spacing)
        for ours, theirs in names.items():
            # A root magnifies the rounding of a moment that is 0.
            assert_allclose(table[ours], expected[theirs], 1e-10, 1e-5, err_msg=ours)


@pytest.mark.parametrize("side", [1, 20])
def test_tiles_of_few_labels_or_of_very_many(side):
    y, x = np.ogrid[:200, :600]
    labels, values = (y // side * (600 // side) + x // side) % 70001, noise((200, 600), "uint16")
    table = image.measure(labels, values, ["label", "area", "sum", "maximum"])
    names = np.arange(1, labels.max() + 1)
    assert_array_equal(table["label"], names)
    assert_array_equal(table["area"], np.bincount(labels.ravel())[1:])
    assert_array_equal(table["sum"], ndimage.sum_labels(values, labels, names))
    assert_array_equal(table["maximum"], ndimage.maximum(values, labels, names))


@pytest.mark.parametrize(
    "dtype",
    quick_or_all(
        ["uint16", "float64"], ["bool", "int8", "uint16", "int32", "int64", "uint64", "float32", "float64"]
    ),
)
def test_intensities(dtype):
    labels, count = ndimage.label(blobs((67, 300)))
    values = noise(labels.shape, dtype)
    if values.dtype.kind == "f":
        values = (values - 0.5) * 10.0 ** (labels % 60 - 30).astype(dtype)
    table = image.measure(as_view(labels), as_view(values))
    objects = [values[labels == each] for each in range(1, count + 1)]
    assert_array_equal(table["minimum"], [each.min() for each in objects])
    assert_array_equal(table["maximum"], [each.max() for each in objects])
    assert_allclose(table["sum"], [math.fsum(each.astype(float)) for each in objects], 1e-12)
    assert_allclose(table["mean"], [each.mean(dtype=float) for each in objects], 1e-11)
    assert_allclose(table["deviation"], [each.std(dtype=float) for each in objects], 1e-11)


def test_values_that_are_not_finite_spoil_only_their_objects():
    labels = np.array([[1, 1, 2, 2, 3, 3, 4, 4, 5, 5]])
    values = np.array([[1, np.nan, np.inf, 2, np.inf, -np.inf, 1e9 + 1e-3, 1e9 - 1e-3, 1e308, 1e308]])
    table = image.measure(labels, values)
    assert_array_equal(table["mean"], [np.nan, np.inf, np.nan, 1e9, 1e308])
    assert_array_equal(table["minimum"], [np.nan, 2, -np.inf, 1e9 - 1e-3, 1e308])
    assert_allclose(table["deviation"], [np.nan, np.nan, np.nan, np.std(values[0, 6:8]), 0])


def test_pandas_takes_the_table_from_host_data_and_from_arrays():
    labels = np.array([[0, 2**40, 2**40], [7, 0, 0]])
    for given in (labels, kl.load(labels)):
        frame = pd.DataFrame(image.measure(given, properties=["label", "area"]))
        assert frame.to_dict("list") == {"label": [7, 2**40], "area": [1, 2]}
    empty = pd.DataFrame(image.measure(labels * 0, labels))
    assert len(empty) == 0 and list(empty) == list(image.measure(labels, labels))


def test_a_files_pixel_size_channels_and_frames(tmp_path):
    stack = np.zeros((2, 2, 6, 8), "uint16")
    stack[0, :, 1:3, 1:4], stack[1, :, 4:, 6:] = [[[10]], [[20]]], [[[30]], [[50]]]
    metadata = {"axes": "TCYX", "unit": "um"}
    tifffile.imwrite(tmp_path / "cells.tif", stack, imagej=True, resolution=(2, 4), metadata=metadata)
    cells = kl.read(tmp_path / "cells.tif")
    labels = image.label(image.threshold(cells[:, 0], 5))
    table = image.measure(labels, cells, ["label", "area", "centroid", "mean"])
    assert table.unit == "µm"
    assert {name: column.tolist() for name, column in table.items()} == {
        "page": [0, 1],
        "label": [1, 2],
        "area": [6 / 8, 4 / 8],
        "centroid_y": [1.5 / 4, 4.5 / 4],
        "centroid_x": [2 / 2, 6.5 / 2],
        "mean_0": [10, 30],
        "mean_1": [20, 50],
    }
    # Arithmetic gives a plain mask, so the size comes from the intensities.
    assert image.measure(image.label(cells[0, 0] > 5), cells[0], "area")["area"].tolist() == [6 / 8]
    assert image.measure(labels[0].get(), properties="area").unit == "px"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"labels": [[True]]}, "`image.label` numbers"),
        ({"labels": [[-1]]}, "must not be negative"),
        ({"properties": ["mean"]}, "needs an `intensity` image"),
        ({"properties": ["solidity"]}, "a property is 'label' or"),
        ({"properties": ["perimeter"], "spacing": (1, 2)}, "square pixels"),
        ({"intensity": [[1, 2]]}, "`intensity` has shape"),
    ],
)
def test_refusals(arguments, message):
    with pytest.raises(kl.ArgumentError, match=message):
        image.measure(**{"labels": [[1]]} | arguments)


def split_cells(scan):
    mask = image.fill_holes(image.threshold(scan))
    depth = image.distance(mask)
    return image.watershed(-depth, image.local_maxima(depth, 3), mask=mask)


TWO_CELLS = np.pad(np.ones((5, 5), "uint8"), 3)[:, [*range(11)] * 2] * 200


@pytest.mark.parametrize("axes", ["TYX", "CYX", "TZYX"])
def test_frames_stay_apart_although_arithmetic_drops_the_axes(tmp_path, axes):
    stack = np.stack([TWO_CELLS] * 3).reshape(3, *[1] * (len(axes) - 3), 11, 22)
    metadata = {"axes": axes, "unit": "um"}
    tifffile.imwrite(tmp_path / "a.tif", stack, imagej=True, resolution=(2, 2), metadata=metadata)
    scan = kl.read(tmp_path / "a.tif")
    for table in (image.measure(split_cells(scan)), image.measure(image.label(scan > 9), scan)):
        assert table["page"].tolist() == [0, 0, 1, 1, 2, 2]
        assert table["area"].tolist() == [25 / 4] * 6
    assert float(image.distance(image.threshold(scan), scan.image.spacing).max()) == 1.5


def test_alpha_is_no_object_and_colours_are_refused():
    picture = kl.as_image(np.dstack([TWO_CELLS] * 3 + [np.full_like(TWO_CELLS, 255)]))
    gray = image.grayscale(picture)
    labels = split_cells(gray)
    assert image.measure(labels, gray)["mean"].tolist() == [200, 200]
    assert list(image.measure(labels, picture, "mean")) == ["mean_0", "mean_1", "mean_2"]
    assert image.overlay(picture, labels).shape == (11, 22, 3) and image.canny(gray).shape == (11, 22)
    for call in (split_cells, image.measure):
        with pytest.raises(kl.ArgumentError, match="takes a gray image, not colours"):
            call(picture)


def test_columns_are_named_for_the_arrays_axes_in_whatever_order_those_are_given():
    table = image.measure(image.label(TWO_CELLS), properties="centroid", axes=(1, 0), spacing=(2, 1))
    assert (table["centroid_x"].tolist(), table["centroid_y"].tolist()) == ([10, 32], [5, 5])
