"""An Array among Python's and NumPy's own objects."""

import copy
import operator
import pickle

import kernlink as kl
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis.extra.numpy import basic_indices
from numpy.testing import assert_allclose, assert_array_equal

GRID = np.arange(1, 25, dtype=np.int32).reshape(2, 3, 4)
ARITHMETIC = ["add", "sub", "mul", "floordiv", "mod", "pow", "and", "or", "xor", "lshift", "rshift"]


@pytest.mark.parametrize("name", [*ARITHMETIC, "truediv", "eq", "ne", "lt", "le", "gt", "ge"])
def test_operators_match_numpy_from_both_sides(cpu, name):
    apply, row = getattr(operator, f"__{name}__"), np.array([1, 2, 3, 4], np.int32)
    for got, expected in [
        (apply(kl.load(GRID), row), apply(GRID, row)),
        (apply(row, kl.load(GRID)), apply(row, GRID)),
        (apply(3, kl.load(row)), apply(3, row)),
    ]:
        assert isinstance(got, kl.Array)
        assert_array_equal(got.get(), expected, strict=True)


@pytest.mark.parametrize("name", ARITHMETIC)
def test_in_place_operators_write_through_views(cpu, name):
    apply, array, expected = getattr(operator, f"__i{name}__"), kl.load(GRID), GRID.copy()
    view = array[1]
    assert apply(view, 3) is view
    apply(expected[1], 3)
    assert_array_equal(array.get(), expected)


@settings(max_examples=300)
@given(basic_indices(GRID.shape, allow_newaxis=True))
def test_indexing_matches_numpy(key):
    assert_array_equal(kl.load(GRID)[key].get(), GRID[key], strict=True)


def test_assignment_broadcasts_and_checks_values(each_device):
    array = kl.zeros((2, 3), "uint8")
    array[0] = [1, 2, 3]
    array[1, ::-1] = array[0]
    array[..., 1] = 9
    with pytest.raises(kl.ArgumentError, match="300"):
        array[0] = [1, 2, 300]
    with pytest.raises(kl.ArgumentError, match="in place"):
        array /= 2
    assert array.tolist() == [[1, 9, 3], [3, 9, 1]]


@pytest.mark.parametrize(
    "key", [2, (0, 0, 0, 0), 1.5, "a", (..., ...), 2**70, slice(None, None, 0), slice(0.5)]
)
def test_a_bad_index_is_an_index_error(key):
    with pytest.raises(IndexError) as caught:
        kl.load(GRID)[key]
    assert isinstance(caught.value, kl.ArgumentError)


def test_conversions(cpu):
    array = kl.load([[1.5, 2], [3, 4]])
    assert (len(array), float(array[0, 0]), int(array[0, 0]), complex(array[1, 1])) == (2, 1.5, 1, 4)
    assert [row.tolist() for row in array] == [[1.5, 2], [3, 4]]
    assert f"{array[0, 0]:.2f}" == "1.50" and "abc"[kl.load(1)] == "b" and not kl.load([0])
    assert_array_equal(np.asarray(array, np.float32), np.float32([[1.5, 2], [3, 4]]), strict=True)
    assert (-array).T.tolist() == [[-1.5, -3], [-2, -4]] and abs(-array[1, 0]).item() == 3
    assert 2 in array and 5 not in array and round(array[0, 0] / 7, 2) == 0.21
    assert [part.item() for part in divmod(array[1, 0], 2)] == [1, 1]
    for convert, words in [
        (bool, "neither true nor false"),
        (float, "one number"),
        (operator.index, "index"),
    ]:
        with pytest.raises(kl.ArgumentError, match=words):
            convert(array)
    with pytest.raises(TypeError, match="unsupported operand"):
        array + "a"


def test_repr_downloads_only_what_it_shows(cpu):
    assert repr(kl.load([1, 2], "int8")) == "Array([1, 2], dtype=int8, device='cpu')"
    large = kl.arange(1_000_000)
    assert "999998, 999999]" in repr(large) and "shape=(1000000,)" in repr(large)
    assert large.info().host_status == "uninitialized"
    assert "no values" in repr(kl.allocate("int8", 3))


def test_with_unloads(cpu):
    with kl.load([1, 2]) as array:
        result = array + 1
    assert result.tolist() == [2, 3] and repr(array) == "Array(<unloaded>)"
    with pytest.raises(ValueError, match="unloaded"):
        array.get()


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, lambda a: pickle.loads(pickle.dumps(a))])
def test_copies_keep_type_and_image(cpu, duplicate):
    for array in (kl.as_image(GRID, range=100), kl.as_image(kl.load(GRID, "uint8x4")), kl.load(GRID)[0].T):
        twin = duplicate(array)
        assert (twin.dtype, twin.shape, twin.image) == (array.dtype, array.shape, array.image)
        assert_array_equal(twin.get(), array.get())
        assert twin.info().id != array.info().id


def test_ufuncs_stay_on_the_device(each_device):
    values = np.float32([0.25, 0.5, np.nan])
    array, downloads = kl.load(values), kl.memory_stats().downloads
    result = np.fmax(np.arcsin(array) * np.float32(2), np.absolute(-array))
    np.add(array, 1, out=array)
    total = np.sum(array[:2])
    assert kl.memory_stats().downloads == downloads
    assert_allclose(result.get(), np.arcsin(values) * 2, rtol=1e-6, strict=True)
    assert float(total) == 2.75
    with pytest.raises(kl.ArgumentError, match="gcd does not take float32"):
        np.gcd(array, array)


def test_a_ufuncs_dtype_is_numpys(cpu):
    values = kl.load([1.0, 2.0, 3.0])
    assert np.less(values, 2.5, dtype=bool).tolist() == [True, True, False]
    assert (
        np.add(values, 1, dtype="f4").dtype == "float32"
        and np.sum(kl.load(GRID), dtype="i4").dtype == "int32"
    )
    with pytest.raises(kl.ArgumentError, match="float64 cannot become int32"):
        np.add(values, 1, dtype="int32")
    with pytest.raises(kl.ArgumentError, match="300"):
        np.add(kl.zeros(1, "uint8"), 300, dtype="uint8")


def test_real_and_imag_are_views(cpu):
    array = kl.load([1 + 2j, 3 + 4j])
    array[1:].imag[:] = 0
    assert array.tolist() == [1 + 2j, 3] and array[::-1].real.tolist() == [3, 1]


def test_types_and_devices_meet_their_names():
    assert kl.float32 == np.float32 == np.dtype(kl.float32) and kl.DType("Float[3]") == "float32x3"
    assert kl.DType(int) == kl.int64 and kl.bool == "bool" and kl.int8 != "nonsense"
    assert kl.Device("cpu") == "cpu" == str(pickle.loads(pickle.dumps(kl.Device("cpu"))))
    assert kl.Device("cpu").info().compute_units >= 1


def test_info_has_cudalinks_values(each_device):
    info = kl.load([1, 2, 3]).info()
    assert (info.dtype, info.nbytes, info.shape, info.device) == ("int64", 24, (3,), each_device)
    assert (info.host_status, info.device_status) == ("synchronized", "uninitialized")
    assert (info.residence, info.sharing) == ("device_host", "cloned")


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("zeros", [(2, 3)]),
        ("ones", [3, "int8"]),
        ("full", [2, np.float32(1.5)]),
        ("arange", [5]),
        ("arange", [1, 2, 0.25]),
        ("linspace", [0, 1, 5]),
        ("eye", [2, 3, 1]),
        ("transpose", [GRID, (1, 0, 2)]),
        ("flip", [GRID, -1]),
        ("reshape", [GRID, (4, -1)]),
        ("clip", [GRID, 3]),
        ("clip", [GRID, None, 3]),
        ("clip", [GRID, 2.5, 7]),
    ],
)
def test_functions_take_numpys_arguments(cpu, name, arguments):
    options = {"a_max": None} if name == "clip" and len(arguments) == 2 else {}
    assert_array_equal(
        np.asarray(getattr(kl, name)(*arguments)), getattr(np, name)(*arguments, **options), strict=True
    )


def test_result_type_takes_arrays_and_types():
    given = np.zeros(1, np.int8), np.uint8, "float32"
    assert kl.result_type(kl.load(given[0]), *given[1:]) == np.result_type(*given)
    assert kl.result_type(*given[:2]) == np.result_type(*given[:2])


def test_numpy_takes_an_arrays_type_for_its_own(cpu):
    a = kl.zeros(2, "float32")
    assert {np.dtype("float32"): "single"}[a.dtype] == "single"
    assert np.result_type(a, np.int32, 1.5) == np.float64 and np.can_cast(a, "complex64")


def test_an_array_with_no_axes_prints_as_its_number(cpu):
    a = kl.load([0.1, 2], "float32")
    assert (str(a[0]), f"{a.argmax()}", f"{a[1]:.1f}") == ("0.1", "1", "2.0")
    assert repr(a[1]) == "Array(2., dtype=float32, device='cpu')"
