""".npy files, against NumPy."""

import numpy as np
import pytest

TYPES = ["bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"]
TYPES += ["float16", "float32", "float64", "complex64", "complex128"]


def assert_survives(device, folder, array, version=None):
    """Passes `array` through a kernel as float64, and back into its own type."""
    with open(folder / "a.npy", "wb") as file:
        np.lib.format.write_array(file, array, version)
    copy = device.convert("a.npy", "b.npy", "--dtype", array.dtype.name, dtype="float64")
    expected = array.astype(array.dtype.newbyteorder("="), order="C")
    np.testing.assert_array_equal(np.load(copy), expected, strict=True)


@pytest.mark.parametrize("dtype", TYPES)
def test_each_type_in_either_order_and_endianness(one_device, tmp_path, dtype):
    values = np.arange(24).reshape(2, 3, 4) * 5
    for byte_order, order in ("<C", ">F"):
        array = values.astype(np.dtype(dtype).newbyteorder(byte_order), order=order)
        assert_survives(one_device, tmp_path, array)


@pytest.mark.parametrize("shape", [(), (0,), (3, 0), (31, 33), (65, 32), (33, 2, 3, 5, 34), (9000, 70)])
def test_shapes_in_fortran_order(one_device, tmp_path, shape):
    assert_survives(one_device, tmp_path, np.array(np.random.default_rng(1).random(shape), order="F"))


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
def test_versions(one_device, tmp_path, version):
    assert_survives(one_device, tmp_path, np.array([[1.5, np.nan], [-np.inf, 5e-324]]), version)


def test_vectors_are_written_with_their_components(one_device):
    path = one_device.convert("[[1,2,3],[4,5,6]]", "a.npy", dtype="float3")
    np.testing.assert_array_equal(np.load(path), np.float32([[1, 2, 3], [4, 5, 6]]), strict=True)


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (np.array([{}], object), "Python objects"),
        (np.zeros(2, [("x", "f4"), ("y", "i2")]), "structured"),
        (np.array(["text"]), "strings"),
        (np.array(["2020-01-01"], "datetime64[D]"), "dates"),
    ],
)
def test_other_types_are_named(one_device, tmp_path, array, cause):
    np.save(tmp_path / "a.npy", array)
    assert cause in one_device.error(1, *one_device.keep("a.npy", dtype="float64"))
