"""NumPy's functions that call a Python function of the user's."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable
from typing import Any

import numpy as np

from . import _core
from ._errors import ArgumentError

__all__ = ["apply_along_axis", "fromfunction", "piecewise", "vectorize"]

# These do to each line along an `axis` what they do to a single line.
_ALONG_AN_AXIS = (
    *("sum", "prod", "mean", "median", "std", "var", "min", "max", "ptp", "any", "all", "argmin", "argmax"),
    *("nansum", "nanmean", "nanmedian", "nanstd", "nanvar", "nanmin", "nanmax"),
    *("sort", "argsort", "cumsum", "cumprod", "diff"),
)


def fromfunction(function: Callable[..., Any], shape: Any, *, dtype: Any = float, **options: Any) -> Any:
    """`function` of one array of coordinates for each axis."""
    return function(*_core.indices(shape, dtype), **options)


def apply_along_axis(
    func1d: Callable[..., Any], axis: int, arr: Any, *arguments: Any, **options: Any
) -> _core.Array:
    """`func1d` of each line along an axis. The axes of its results take the place of that one."""
    lines = _core.moveaxis(_core.asarray(arr), axis, -1)
    others = lines.shape[:-1]
    if 0 in others:
        raise ArgumentError(f"apply_along_axis: shape {others} has no line to call the function on")
    for name in () if arguments or options or lines.dtype.shape else _ALONG_AN_AXIS:
        if func1d is getattr(_core, name) or func1d is getattr(np, name):
            whole: _core.Array = getattr(_core, name)(lines, axis=-1)
            return _core.moveaxis(whole, -1, axis) if whole.ndim == lines.ndim else whole
    results = [
        _core.asarray(func1d(lines[index], *arguments, **options))
        for index in itertools.product(*map(range, others))
    ]
    first = results[0]
    joined = _core.stack(results, dtype=first.dtype, casting="unsafe").reshape(others + first.shape)
    start = axis % lines.ndim
    return _core.moveaxis(joined, range(len(others), joined.ndim), range(start, start + first.ndim))


def piecewise(x: Any, condlist: Any, funclist: Any, *arguments: Any, **options: Any) -> _core.Array:
    """Each function or value where its condition holds. One with no condition is for the rest."""
    values = _core.asarray(x)
    conditions = _core.asarray(condlist, bool)
    if conditions.ndim == 0 or (conditions.ndim == 1 and values.ndim > 0):
        conditions = conditions[None]
    masks = [conditions[index, ...] for index in range(len(conditions))]
    if len(funclist) == len(masks) + 1:
        masks.append(~conditions.any(axis=0))
    if len(funclist) != len(masks):
        raise ArgumentError(f"piecewise: there are {len(funclist)} functions for {len(masks)} conditions")
    result = _core.zeros_like(values)
    for mask, function in zip(masks, funclist, strict=True):
        result[mask] = function(values[mask], *arguments, **options) if callable(function) else function
    return result


def vectorize(pyfunc: Callable[..., Any] | None = None, *settings: Any, **options: Any) -> Callable[..., Any]:
    """A function of arrays from one of numbers. It is called on the host for each element, which is slow."""
    if pyfunc is None:
        return lambda function: vectorize(function, *settings, **options)
    loop = np.vectorize(pyfunc, *settings, **options)

    def on_host(value: Any) -> Any:
        return value.get() if isinstance(value, _core.Array) else value

    @functools.wraps(pyfunc)
    def vectorized(*arguments: Any, **named: Any) -> Any:
        results = loop(*map(on_host, arguments), **{name: on_host(each) for name, each in named.items()})
        arrays = [each for each in (*arguments, *named.values()) if isinstance(each, _core.Array)]
        if not arrays:
            return results
        load = functools.partial(_core.asarray, device=arrays[0].device)
        return tuple(map(load, results)) if isinstance(results, tuple) else load(results)

    return vectorized
