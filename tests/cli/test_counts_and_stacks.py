"""Counts and stacks through `kernlink run` and `kernlink eval`."""

import numpy as np
import scipy.ndimage
import tifffile
from numpy.testing import assert_array_equal

STACK = np.random.default_rng(0).integers(0, 4096, (3, 2, 5, 4), np.uint16)


def write_stack(path):
    metadata = {"axes": "ZCYX", "spacing": 2.0, "unit": "um"}
    tifffile.imwrite(path, STACK, imagej=True, resolution=(4, 4), metadata=metadata)


def assert_stack(path, expected):
    with tifffile.TiffFile(path) as file:
        assert (file.series[0].axes, file.imagej_metadata["spacing"]) == ("ZCYX", 2)
        assert file.pages[0].resolution == (4, 4)
        assert_array_equal(file.asarray(), expected, strict=True)


def test_a_kernel_gets_counts_as_they_are_and_the_stack_is_written_back(one_device, tmp_path):
    write_stack(tmp_path / "a.tif")
    assert_stack(one_device.convert("a.tif", "b.tif", dtype="float32"), np.float32(STACK))
    one_device.run("add_two", "--block", 64, "a.tif", "@size", "-o", "b.tif")
    assert_stack(tmp_path / "b.tif", STACK + 2)


def test_a_narrow_stacks_width_is_not_taken_for_channels(one_device, tmp_path):
    write_stack(tmp_path / "a.tif")
    one_device.run("add_two", "--block", 64, "a.tif", "@width", "-o", "b.npy")
    assert np.count_nonzero(np.load(tmp_path / "b.npy") - STACK) == 4


def test_eval_filters_along_named_axes(kernlink, tmp_path):
    write_stack(tmp_path / "a.tif")
    kernlink("eval", "image.erode(x, 1, axes='ZYX')", "x=a.tif", "-o", "b.tif")
    assert_stack(tmp_path / "b.tif", scipy.ndimage.minimum_filter(STACK, (3, 1, 3, 3), mode="nearest"))


def test_a_block_for_one_page_is_refused_for_a_stack(one_device, tmp_path):
    write_stack(tmp_path / "a.tif")
    assert "16x16x1" in one_device.error(2, "add_two", "--block", "16x16", "a.tif", "@width", "-o", "b.tif")


def test_a_picture_of_floats_reaches_a_kernel_with_a_range_of_one(one_device, kernlink, tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", np.full((2, 2, 3), 51, np.uint8))
    kernlink("eval", "image.gaussian(x, 0, dtype='float32')", "x=a.tif", "-o", "b.tif")
    assert_array_equal(np.load(one_device.convert("b.tif", "c.npy", dtype="float32")), np.float32(0.2))
