"""Those of NumPy's functions that keep an Array on its device, beyond the ufuncs and the methods."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from . import _core, _numpy_views


def _full_like(a: _core.Array, fill_value: Any, dtype: Any = None, *, shape: Any = None) -> _core.Array:
    extents = a.shape if shape is None else shape
    return _core.broadcast_to(_core.load(fill_value, device=a.device), extents).astype(dtype or a.dtype)


def _zeros_like(a: _core.Array, dtype: Any = None, *, shape: Any = None) -> _core.Array:
    return _full_like(a, 0, dtype, shape=shape)


def _clip(a: _core.Array, a_min: Any = None, a_max: Any = None, *, min: Any = None, max: Any = None) -> Any:
    return _core.clip(a, min if a_min is None else a_min, max if a_max is None else a_max)


def _round(a: _core.Array, decimals: int = 0) -> _core.Array:
    if decimals >= 0 and a.dtype.kind not in "fc":
        return a.clone()
    scale = 10.0 ** abs(decimals)
    return (_core.round(a * scale) / scale if decimals >= 0 else _core.round(a / scale) * scale).astype(
        a.dtype
    )


def _nansum(a: _core.Array, axis: Any = None, dtype: Any = None, *, keepdims: bool = False) -> _core.Array:
    numbers = _core.where(_core.isnan(a), 0, a) if a.dtype.kind in "fc" else a
    return _core.sum(numbers, axis=axis, dtype=dtype, keepdims=keepdims)


def _ignoring_nan(extreme: Callable[..., Any], loser: float) -> Callable[..., Any]:
    def find(a: _core.Array, axis: Any = None, *, keepdims: bool = False) -> Any:
        options = {"axis": axis, "keepdims": keepdims}
        if a.dtype.kind != "f":
            return extreme(a, **options)
        absent = _core.isnan(a)
        return _core.where(absent.all(**options), np.nan, extreme(_core.where(absent, loser, a), **options))

    return find


def _numpys_type(value: Any) -> Any:
    return np.dtype(value.dtype) if isinstance(value, _core.Array) else value


# Each has the parameters of NumPy's that it can serve.
_ON_DEVICE: dict[str, Callable[..., Any]] = {
    "can_cast": lambda from_, to, casting="safe": np.can_cast(_numpys_type(from_), to, casting),
    "clip": _clip,
    "concatenate": lambda arrays, axis=0: _core.concat(list(arrays), axis),
    "empty_like": _zeros_like,
    "full_like": _full_like,
    "nanmax": _ignoring_nan(_core.max, -np.inf),
    "nanmin": _ignoring_nan(_core.min, np.inf),
    "nansum": _nansum,
    "ones_like": lambda a, dtype=None, *, shape=None: _full_like(a, 1, dtype, shape=shape),
    "result_type": lambda *given: np.result_type(*map(_numpys_type, given)),
    "round": _round,
    "stack": lambda arrays, axis=0: _core.stack(list(arrays), axis),
    "take": lambda a, indices, axis=None: _core.take(a, indices, axis),
    "where": lambda condition, x, y: _core.where(condition, x, y),
    "zeros_like": _zeros_like,
}
_signature_of = functools.cache(inspect.signature)


def array_function(self: _core.Array, function: Any, types: Any, arguments: Any, options: Any) -> Any:
    if not all(issubclass(each, (_core.Array, np.ndarray)) for each in types):
        return NotImplemented
    if not hasattr(function, "_implementation"):
        # It makes an array, and this one was given as `like`.
        return _core.load(function(*arguments, **options), device=self.device)
    name = f"{function.__module__}.{function.__name__}".removeprefix("numpy.")
    if view := _numpy_views.ON_DEVICE.get(name):
        return view(*arguments, **options)
    if name in _numpy_views.SOMETIMES_VIEWS:
        return _numpy_views.call_on_the_host(function._implementation, arguments, options)
    if own := _ON_DEVICE.get(name):
        # An Array has no choice of these.
        served = {key: value for key, value in options.items() if key not in ("order", "subok")}
        try:
            bound = _signature_of(own).bind(*arguments, **served)
        except TypeError:
            pass
        else:
            return own(*bound.args, **bound.kwargs)
    return function._implementation(*arguments, **options)
