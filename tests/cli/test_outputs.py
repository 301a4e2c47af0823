"""The -o option of `kernlink run`."""

import numpy as np
import pytest
from PIL import Image

SCALE = "several", "--kernel", "scale", "--block", 2, 0.5, "[[1,2]]", "zeros:1x2", "zeros:1x2", "@size"


@pytest.mark.parametrize(
    "outputs",
    [("negated=b.npy", "scaled=a.npy"), ("a.npy", "b.npy"), ("b.npy", "scaled=a.npy")],
)
def test_results_are_picked_by_name_or_in_order(one_device, tmp_path, outputs):
    assert one_device.run(*SCALE, "-o", outputs[0], "-o", outputs[1]) == ""
    np.testing.assert_array_equal(np.load(tmp_path / "a.npy"), np.float32([[0.5, 1]]), strict=True)
    np.testing.assert_array_equal(np.load(tmp_path / "b.npy"), np.float32([[-1, -2]]), strict=True)


@pytest.mark.parametrize(
    ("status", "outputs", "cause"),
    [
        (2, ["a.npy"], "-o negated=a.npy"),
        (2, ["in=a.npy"], "the results are `scaled`, `negated`"),
        (2, ["scaled=a.npy", "negated=b.bmp"], ".png, .jpg, .jpeg, .npy, .tif"),
        (2, ["scaled=a.npy", "negated=./a.npy"], "twice"),
        (1, ["scaled=a.npy", "negated=absent/b.npy"], "no folder"),
    ],
)
def test_a_wrong_output_stops_the_run_before_the_launch(one_device, tmp_path, status, outputs, cause):
    options = [word for output in outputs for word in ("-o", output)]
    assert cause in one_device.error(status, *SCALE, *options)
    assert not list(tmp_path.iterdir())


def test_a_kernel_with_no_result_is_not_launched_for_an_output(one_device):
    words = "several", "--kernel", "greet", "--threads", 1, 1, "-o", "a.npy"
    assert "nothing to write" in one_device.error(2, *words)


def test_a_picture_needs_a_pictures_shape(one_device):
    assert "shape (3)" in one_device.error(2, "add_two", "1..3", 3, "-o", "a.png")


@pytest.mark.parametrize(("name", "dtype"), [("a.png", "float32"), ("a.jpg", "uint16")])
def test_a_picture_needs_a_pictures_type(one_device, name, dtype):
    assert f"--dtype is {dtype}" in one_device.error(2, *SCALE, "-o", f"scaled={name}", "--dtype", dtype)


def test_plain_integers_keep_their_values_or_are_refused(one_device, tmp_path):
    one_device.run("add_two", "--block", 2, "[[0,700]]", "@size", "-o", "a.png")
    np.testing.assert_array_equal(Image.open(tmp_path / "a.png"), [[2, 702]])
    words = "add_two", "--block", 2, "[[0,70000]]", "@size", "-o", "b.png"
    assert "cannot hold the value 70002" in one_device.error(1, *words)
    assert not (tmp_path / "b.png").exists()


def test_a_refused_output_keeps_its_old_file_and_spares_the_others(one_device, tmp_path):
    (tmp_path / "b.png").write_bytes(b"old")
    words = *SCALE, "-o", "negated=b.png", "-o", "scaled=a.png"
    message = one_device.error(1, *words)
    assert "b.png" in message
    assert "clip" in message
    assert (tmp_path / "b.png").read_bytes() == b"old"
    np.testing.assert_array_equal(Image.open(tmp_path / "a.png"), [[128, 255]])
    one_device.run(*words, "--clip")
    np.testing.assert_array_equal(Image.open(tmp_path / "b.png"), [[0, 0]])


def test_dtype_chooses_the_type_in_the_file(one_device):
    path = one_device.convert("1..3", "./a=b.NPY", "--dtype", "float16", dtype="int32")
    np.testing.assert_array_equal(np.load(path), np.float16([1, 2, 3]), strict=True)


def test_the_output_may_be_the_input(one_device, tmp_path):
    np.save(tmp_path / "a.npy", [1, 2])
    one_device.run("add_two", "a.npy", "@size", "-o", "a.npy")
    np.testing.assert_array_equal(np.load(tmp_path / "a.npy"), [3, 4])
