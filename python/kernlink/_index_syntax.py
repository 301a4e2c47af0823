"""NumPy's objects that make arrays and indices from what stands between square brackets."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy import index_exp, ndindex, s_

from . import _core
from ._errors import ArgumentError

__all__ = ["c_", "index_exp", "mgrid", "ndenumerate", "ndindex", "ogrid", "r_", "s_"]


def _row_of(part: slice) -> Any:
    """The values of a slice. A step such as `5j` is their count, with the end included."""
    start, step = 0 if part.start is None else part.start, 1 if part.step is None else part.step
    if np.iscomplexobj(step):
        return _core.linspace(start, part.stop, int(abs(step)))
    return _core.arange(start, part.stop, step)


class _Grid:
    """Coordinates from slices, as in `mgrid[0:5, 0:1:3j]`. `ogrid` gives them as rows that broadcast."""

    def __init__(self, sparse: bool) -> None:
        self._sparse = sparse

    def __getitem__(self, key: slice | tuple[slice, ...]) -> Any:
        if isinstance(key, slice):
            return _row_of(key)
        rows = [_row_of(part) for part in key]
        common = _core.result_type(*rows)
        grids = _core.meshgrid(*[row.astype(common) for row in rows], sparse=self._sparse, indexing="ij")
        return grids if self._sparse else _core.stack(grids)


class _Joiner:
    """Joins arrays, numbers and slices, as in `r_[0, a, 1:5]`. `c_` joins them as columns."""

    def __init__(self, axis: int, rank: int, place: int) -> None:
        # The parts get at least `rank` axes, and their own axes start at `place` among those.
        self._settings = (axis, rank, place)

    def __getitem__(self, key: Any) -> _core.Array:
        items = list(key) if isinstance(key, tuple) else [key]
        axis, rank, place = self._settings
        if items and isinstance(items[0], str):
            given = [int(word) for word in items.pop(0).split(",")]
            axis, rank, place = [*given, *self._settings[len(given) :]]
        parts = [_row_of(each) if isinstance(each, slice) else each for each in items]
        parts = [each if type(each) in (bool, int, float, complex) else _core.asarray(each) for each in parts]
        if not parts:
            raise ArgumentError("there is nothing between the brackets to join")
        common = _core.result_type(*parts)
        return _core.concat([_widened(_core.asarray(each, common), rank, place) for each in parts], axis)


def _widened(array: _core.Array, rank: int, place: int) -> _core.Array:
    missing = max(rank - array.ndim, 0)
    before = place % (missing + 1)
    return array.reshape((1,) * before + array.shape + (1,) * (missing - before))


def ndenumerate(arr: Any) -> Iterator[tuple[tuple[int, ...], Any]]:
    """Each position of an array, with its value on the host."""
    return np.ndenumerate(np.asarray(arr))


mgrid, ogrid = _Grid(sparse=False), _Grid(sparse=True)
r_, c_ = _Joiner(0, 1, -1), _Joiner(-1, 2, 0)
