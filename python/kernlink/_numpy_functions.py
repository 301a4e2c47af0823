"""NumPy's two protocols, by which its functions and ufuncs call ours when they are given an Array."""

from __future__ import annotations

import contextlib
import functools
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from . import _core, _dask
from ._errors import ArgumentError

# SciPy's ufuncs that mean what ours of the same name do.
_SPECIAL = {"cbrt", "erf", "erfc", "exp2", "expm1", "i0", "log1p"}
# These answer with NumPy's own types.
_ON_TYPES = {"result_type", "can_cast"}


@functools.cache
def _counterpart(function: Any) -> Any:
    """Ours of the same name as one of NumPy's functions, or None."""
    found: Any = sys.modules["kernlink"]
    for name in [*function.__module__.split(".")[1:], function.__name__]:
        found = getattr(found, name, None)
    return None if found is function else found


def _is_ours_or_numpys(kind: type, protocol: str) -> bool:
    plain = getattr(np.ndarray, protocol)
    return issubclass(kind, _core.Array) or getattr(kind, protocol, plain) is plain


def _call_on_the_host(function: Callable[..., Any], arguments: Any, options: Any) -> Any:
    """A download is read-only, since a write to it or to a view of it would not reach the Array."""

    def download(value: Any) -> Any:
        if type(value) in (list, tuple):
            return type(value)(download(each) for each in value)
        if not isinstance(value, _core.Array):
            return value
        host = value.get()
        host.flags.writeable = False
        return host

    return function(*download(tuple(arguments)), **{name: download(each) for name, each in options.items()})


def array_function(self: _core.Array, function: Any, types: Any, arguments: Any, options: Any) -> Any:
    if not all(issubclass(each, (_core.Array, np.ndarray)) for each in types):
        return NotImplemented
    if "dask.array" in sys.modules:
        _dask.register()
    if not hasattr(function, "_implementation"):
        # It makes an array, and this one was given as `like`.
        return _core.asarray(function(*arguments, **options), device=self.device)
    if function.__name__ in _ON_TYPES:
        return function(
            *[np.dtype(each.dtype) if isinstance(each, _core.Array) else each for each in arguments],
            **options,
        )
    own = _counterpart(function)
    options = {name: each for name, each in options.items() if each is not np._NoValue}
    takes = getattr(own, "_takes", lambda _: True)
    if own is None or not all(takes(name) for name, each in options.items() if each is not None):
        return _call_on_the_host(function._implementation, arguments, options)
    try:
        return own(*arguments, **{name: each for name, each in options.items() if takes(name)})
    except ArgumentError as refusal:
        # NumPy may take what we do not, such as strings. If it does not, our message is the one about Arrays.
        # A copy or a type that was asked for is a question about Arrays too; Dask asks so for records.
        if type(refusal) is ArgumentError and not {"copy", "dtype"} & options.keys():
            with contextlib.suppress(Exception):
                return _call_on_the_host(function._implementation, arguments, options)
        raise


def call_numpys(name: str, arguments: Any, options: Any) -> Any:
    """NumPy's function of that name, which leaves pandas's and xarray's objects to those libraries."""
    function: Any = np
    for part in name.split("."):
        function = getattr(function, part, None)
    return _call_on_the_host(function, arguments, options) if callable(function) else NotImplemented


def array_ufunc(self: _core.Array, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
    outs = options.get("out", ())
    if not all(_is_ours_or_numpys(type(each), "__array_ufunc__") for each in (*inputs, *outs)):
        return NotImplemented
    name = ufunc.__name__
    is_known = (
        getattr(np, name, None) is ufunc or name == "clip" or (name in _SPECIAL and method == "__call__")
    )
    if is_known and hasattr(own := getattr(_core, name, None), method):
        return getattr(own, method)(*inputs, **options)
    if method == "at" or any(isinstance(each, _core.Array) for each in outs):
        raise ArgumentError(f"{name} does not run on a device, so it cannot write an Array; call it on get()")
    # Another library's ufunc has only a loop for the host.
    results = _call_on_the_host(getattr(ufunc, method), inputs, options)
    if outs:
        return results
    arrays = [_core.asarray(each, device=self.device) for each in (results if ufunc.nout > 1 else [results])]
    arrays = [each if each.ndim else each[()] for each in arrays]
    return tuple(arrays) if ufunc.nout > 1 else arrays[0]
