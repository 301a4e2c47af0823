"""NumPy's view functions. Given an Array they give views of it, so that no write through one is lost."""

from __future__ import annotations

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy as np

from . import _core
from ._errors import ArgumentError


def _outline(a: _core.Array) -> np.ndarray[Any, Any]:
    """A NumPy array that is laid out as `a` is, for NumPy to answer questions of layout. It has no memory
    behind it, so its values must never be read."""
    offset, strides = _core._placement(a)
    # NumPy takes no null address.
    data = (4096 + offset, True)
    layout = {
        "version": 3,
        "data": data,
        "shape": a.shape,
        "strides": strides,
        "typestr": f"V{a.dtype.itemsize}",
    }
    return np.asarray(SimpleNamespace(__array_interface__=layout))


def _overlap_by(test: Callable[..., bool]) -> Callable[..., bool]:
    def overlap(a: Any, b: Any, /, *arguments: Any, **options: Any) -> bool:
        arrays = [each for each in (a, b) if isinstance(each, _core.Array)]
        if len(arrays) == 2 and a.info().id == b.info().id:
            return test(_outline(a), _outline(b), *arguments, **options)
        if any(each.info().sharing != "shared" for each in arrays):
            return False
        # Memory that other libraries share can be compared only where NumPy can reach it.
        hosts = [
            np.from_dlpack(each, copy=False) if isinstance(each, _core.Array) else each for each in (a, b)
        ]
        return test(*hosts, *arguments, **options)

    return overlap


def _is_column_major(a: _core.Array, order: str | None) -> bool:
    """Whether NumPy's `order` has the first index change fastest."""
    letter = (order or "C").upper()
    if letter not in ("C", "F", "A"):
        raise ArgumentError(f"the order must be 'C', 'F' or 'A', not {order!r}")
    return letter == "F" or (letter == "A" and bool(np.isfortran(_outline(a))))


def _reshape(
    a: _core.Array,
    /,
    shape: Any = None,
    order: str | None = "C",
    *,
    newshape: Any = None,
    copy: bool | None = None,
) -> _core.Array:
    extents = np.atleast_1d(newshape if shape is None else shape).tolist()
    result = a.T.reshape(extents[::-1]).T if _is_column_major(a, order) else a.reshape(extents)
    is_view = result.info().id == a.info().id
    if copy is False and not is_view:
        raise ArgumentError(f"reshape: no view of this array has the shape {result.shape}, and copy is False")
    return result.clone() if copy and is_view else result


def _ravel(a: _core.Array, order: str | None = "C") -> _core.Array:
    if order in ("K", "k"):
        strides = _outline(a).strides
        return a.transpose(sorted(range(a.ndim), key=lambda axis: -abs(strides[axis]))).ravel()
    return (a.T if _is_column_major(a, order) else a).ravel()


def _broadcast_arrays(*arrays: Any, subok: bool = False) -> Any:
    return _core.broadcast_arrays(*arrays)


def _sliding_window_view(
    x: _core.Array, window_shape: Any, axis: Any = None, *, subok: bool = False, writeable: bool = False
) -> _core.Array:
    return _core.sliding_window_view(x, window_shape, axis)


# These have NumPy's own parameters.
_ALIKE = ["array_split", "atleast_1d", "atleast_2d", "atleast_3d", "diagonal", "dsplit", "fliplr", "flipud"]
_ALIKE += ["hsplit", "moveaxis", "rollaxis", "rot90", "split", "swapaxes", "unstack", "vsplit"]

ON_DEVICE: dict[str, Callable[..., Any]] = {
    **{name: getattr(_core, name) for name in _ALIKE},
    "broadcast_arrays": _broadcast_arrays,
    "broadcast_to": lambda array, shape, subok=False: _core.broadcast_to(array, shape),
    "expand_dims": lambda a, axis: _core.expand_dims(a, axis),
    "flip": lambda m, axis=None: _core.flip(m, axis),
    "linalg.diagonal": lambda x, /, *, offset=0: _core.diagonal(x, offset, -2, -1),
    "linalg.matrix_transpose": _core.matrix_transpose,
    "matrix_transpose": _core.matrix_transpose,
    "may_share_memory": _overlap_by(np.may_share_memory),
    "ravel": _ravel,
    "reshape": _reshape,
    "shares_memory": _overlap_by(np.shares_memory),
    "lib.stride_tricks.sliding_window_view": _sliding_window_view,
}

# These give a view for only some arguments, and do not run on a device.
SOMETIMES_VIEWS = {"diag", "einsum", "ix_", "meshgrid", "real_if_close", "trim_zeros"}


def call_on_the_host(function: Callable[..., Any], arguments: Any, options: Any) -> Any:
    """A view of a download is made read-only, since a write to it would not reach the Array."""
    given = [each.get() if isinstance(each, _core.Array) else each for each in arguments]
    downloads = [host for host, each in zip(given, arguments, strict=True) if host is not each]
    results = function(*given, **options)
    for result in results if isinstance(results, tuple | list) else [results]:
        if isinstance(result, np.ndarray) and any(np.may_share_memory(result, each) for each in downloads):
            result.flags.writeable = False
    return results
