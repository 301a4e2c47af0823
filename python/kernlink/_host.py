"""Turns whatever a user passes as data into an Array, or a NumPy array that the library can read."""

from __future__ import annotations

import contextlib
import sys
from typing import Any

import numpy as np

from . import _core, _pictures, _sharing
from ._errors import ArgumentError, DoesNotFit
from ._records import ImageProperties

HostData = tuple[np.ndarray[Any, Any], ImageProperties | None]
_PROTOCOLS = ("__array__", "__array_interface__", "__dlpack__", "__cuda_array_interface__")


def is_instance(value: object, module: str, name: str) -> bool:
    """`isinstance`, without importing a module that the user has not."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def is_data(value: object) -> bool:
    """Whether an operator should try `value`, rather than leave it to the other operand."""
    if getattr(value, "__array_ufunc__", True) is None:
        return False
    return isinstance(value, list | tuple | range | int | float | complex) or any(
        hasattr(type(value), protocol) for protocol in _PROTOCOLS
    )


def is_scipy_sparse(value: object) -> bool:
    return is_instance(value, "scipy.sparse", "sparray") or is_instance(value, "scipy.sparse", "spmatrix")


def is_factor(value: object) -> bool:
    return isinstance(value, _core.CsrArray) or is_scipy_sparse(value) or is_data(value)


def _first_item(value: Any) -> object:
    for _ in range(32):
        value = value[0] if isinstance(value, list | tuple) and value else value
    return value


def _is_special(value: object) -> bool:
    """Whether `numpy.asarray` would lose its palette or its mask."""
    return is_instance(value, "PIL.Image", "Image") or is_instance(value, "numpy.ma", "MaskedArray")


def take(value: Any, operation: str, may_be_stored: bool = True) -> _core.Array | HostData:
    """Another library's GPU array is borrowed. The rest is host data in row-major order.

    What `may_be_stored` may go into a type of integers next, so its large integers are kept exact.
    """
    if isinstance(value, list | tuple) and value and _is_special(_first_item(value)):
        parts = [take(item, operation) for item in value]
        if any(isinstance(part, _core.Array) for part in parts):
            raise ArgumentError(f"{operation}: a list mixes host data with arrays on a device")
        return as_numbers([part[0] for part in parts], operation), None
    if type(value) is not np.ndarray and not isinstance(value, list | tuple | np.generic):
        if is_instance(value, "matplotlib.figure", "Figure"):
            value = _pictures.rasterize(value)
        if is_instance(value, "PIL.Image", "Image"):
            return _pictures.from_pillow(value)
        if is_instance(value, "numpy.ma", "MaskedArray") and np.ma.is_masked(value):
            raise ArgumentError(f"{operation}: a masked array's mask would be lost; pass its filled(value)")
        if isinstance(value, _core.CsrArray) or is_scipy_sparse(value):
            raise ArgumentError(f"{operation} takes no sparse array; see `sparse.load`, `dot` and `to_dense`")
        if _sharing.is_on_a_gpu(value):
            return _sharing.borrow(value)
        if isinstance(value, bytes):
            value = memoryview(value)
        elif hasattr(value, "__dlpack__") and not hasattr(value, "__array__"):
            value = np.from_dlpack(value)
    return as_numbers(value, operation, may_be_stored), None


def as_numbers(value: Any, operation: str, may_be_stored: bool = True) -> np.ndarray[Any, Any]:
    try:
        array = np.asarray(value)
    except ValueError as error:
        problem = "is ragged: its rows differ in length" if "inhomogeneous" in str(error) else "is no array"
        raise ArgumentError(f"{operation}: the {type(value).__name__} {problem} ({error})") from None
    if isinstance(value, list | tuple | range | int) and array.dtype in (np.float64, object):
        array = _with_large_integers(value, array, may_be_stored)
    kind, size = array.dtype.kind, array.dtype.itemsize
    if kind not in "biufc" or size > (16 if kind == "c" else 8):
        raise ArgumentError(f"{operation}: {_what_is_wrong(value, array)}")
    return np.asarray(array, array.dtype.newbyteorder("="), order="C")


def _with_large_integers(
    value: Any, array: np.ndarray[Any, Any], may_be_stored: bool
) -> np.ndarray[Any, Any]:
    """NumPy rounds a list to float64 if it mixes signs, or floats, with integers of more than 53 bits."""
    if array.dtype != object and not (np.abs(array) >= 2**53).any():
        return array
    items = np.asarray(value, object)
    if not all(isinstance(item, int | float | np.integer) for item in items.flat):
        return array
    rounded = any(not isinstance(item, float) and 2**53 < abs(int(item)) < 2**64 for item in items.flat)
    if any(isinstance(item, float) for item in items.flat):
        # A float makes it a list of floats, unless that would change an integer before it is stored.
        rounded = rounded and may_be_stored and any(item != float(item) for item in items.flat)
    whole = rounded and all(item % 1 == 0 for item in items.flat)
    for dtype in ("int64", "uint64", "float64") if whole else ("float64",):
        with contextlib.suppress(OverflowError):
            return items.astype(dtype)
    return array


def _what_is_wrong(value: object, array: np.ndarray[Any, Any]) -> str:
    if isinstance(value, str) or hasattr(value, "__fspath__"):
        return f"{str(value)[:80]!r} is text, which is out of Kernlink's scope as data; `read` opens a file"
    if isinstance(value, dict):
        return "a dict or a table is no array; pick a column, or give it to pandas.DataFrame"
    if is_instance(value, "ctypes", "Structure"):
        return "a ctypes structure is passed to a kernel as Struct(value)"
    if isinstance(value, np.ndarray) and array.dtype == object:
        return "an object array is out of Kernlink's scope; convert numbers with astype"
    if array.dtype.kind in "OSU" and not isinstance(value, np.ndarray):
        for item in np.asarray(value, object).flat:
            if isinstance(item, int) and item.bit_length() > 1023:
                return f"an integer of {item.bit_length()} bits is too large for any type"
            if isinstance(item, str):
                return f"{item[:80]!r} (of type str) is not a number; strings are out of Kernlink's scope"
            if not isinstance(item, int | float | complex | np.number):
                return f"{repr(item)[:80]} (of type {type(item).__name__}) is not a number"
    return f"no element type holds NumPy's {array.dtype}; convert it with astype"


def take_argument(value: Any, operation: str) -> _core.Array | _core.Struct | HostData:
    """As `take`, for a kernel, where NumPy's records stand for structs."""
    if isinstance(value, np.void | np.ndarray) and value.dtype.names and not value.dtype.hasobject:
        if hasattr(value, "mask"):
            raise ArgumentError(f"{operation}: a masked array's mask would be lost; pass its filled(value)")
        value = np.asarray(value, value.dtype.newbyteorder("="))
        if value.ndim == 0:
            return _core.Struct(value.tobytes())
        return np.ascontiguousarray(value).view(np.uint8).reshape(*value.shape, value.itemsize), None
    return take(value, operation)


def check_records(value: Any, position: int, kernel: _core.Kernel, device: Any) -> None:
    parameters = kernel.info(device).parameters
    if position < len(parameters):
        parameter = parameters[position]
        if parameter.dtype is not None or parameter.size not in (1, value.itemsize):
            raise ArgumentError(
                f"argument {position + 1} has records of {value.itemsize} bytes, but the kernel takes "
                f"`{parameter.type}`, whose elements are {parameter.dtype or f'{parameter.size} bytes'}"
            )


def give_argument(original: Any, written: np.ndarray[Any, Any]) -> np.ndarray[Any, Any]:
    """What a kernel wrote for a NumPy array, as records again if it was given as records."""
    if original.dtype.names and written.dtype == np.uint8:
        written = written.view(original.dtype.newbyteorder("=")).reshape(original.shape)
    return written


def converted(value: Any, dtype: _core.DType, operation: str) -> Any:
    """Python's numbers, text and None, as NumPy's `array` takes them into a type. The rest stays."""
    is_pythons = isinstance(value, list | tuple | str | int | float | complex) and not _is_special(
        _first_item(value)
    )
    if not is_pythons and getattr(getattr(value, "dtype", None), "kind", "") not in ("O", "S", "U"):
        return value
    try:
        return np.asarray(value, dtype.dtype)
    except (OverflowError, TypeError, ValueError) as error:
        kind = DoesNotFit if isinstance(error, OverflowError) else ArgumentError
        raise kind(f"{operation}: the {type(value).__name__} cannot become {dtype} ({error})") from None


def can_write(target: object) -> bool:
    return isinstance(target, np.ndarray) and target.flags.writeable


def stand_in_for(target: object, operation: str, parameter: str) -> Any:
    """What is loaded for host data that an operation writes. A list is shuffled by its positions."""
    if isinstance(target, list) and operation.endswith("shuffle"):
        return np.arange(len(target))
    if not can_write(target):
        raise ArgumentError(
            f"{operation}: `{parameter}` must be an Array, or a NumPy array that can be written"
        )
    return target


def write_back(target: Any, written: _core.Array) -> None:
    if isinstance(target, list):
        target[:] = [target[position] for position in written.tolist()]
    else:
        target[...] = written.get()


def type_name(request: Any) -> str:
    try:
        found = np.dtype(request)
    except (TypeError, ValueError):
        raise ArgumentError(f"{request!r} is not an element type; give one such as 'float32'") from None
    if found.kind not in "biufc":
        raise ArgumentError(
            f"{request!r} is not an element type: "
            "strings, dates, objects and records are out of Kernlink's scope"
        )
    return str(found.name)


def is_big_endian(request: Any) -> bool:
    return str(getattr(request, "str", request)).startswith(">")
