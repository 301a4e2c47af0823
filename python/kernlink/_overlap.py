"""Whether two arrays have elements in common."""

from __future__ import annotations

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy as np

from . import _core

__all__ = ["may_share_memory", "shares_memory"]


def _outline(a: _core.Array) -> np.ndarray[Any, Any]:
    """A NumPy array that is laid out as `a` is, for NumPy to answer questions of layout. It has no memory
    behind it, so its values must never be read."""
    # NumPy takes no null address.
    data = (4096 + _core._byte_offset(a), True)
    layout = {"version": 3, "data": data, "shape": a.shape, "strides": a.strides, "typestr": f"V{a.itemsize}"}
    return np.asarray(SimpleNamespace(__array_interface__=layout))


def _overlap(test: Callable[..., bool], a: Any, b: Any, max_work: int | None) -> bool:
    arrays = [each for each in (a, b) if isinstance(each, _core.Array)]
    if len(arrays) == 2 and a.info().id == b.info().id:
        return test(_outline(a), _outline(b), max_work)
    if any(each.info().sharing != "shared" for each in arrays):
        return False
    # Memory that other libraries share can be compared only where NumPy can reach it.
    hosts = [np.from_dlpack(each, copy=False) if isinstance(each, _core.Array) else each for each in (a, b)]
    return test(*hosts, max_work)


def shares_memory(a: Any, b: Any, /, max_work: int | None = None) -> bool:
    """Whether two arrays have an element in common."""
    return _overlap(np.shares_memory, a, b, max_work)


def may_share_memory(a: Any, b: Any, /, max_work: int | None = None) -> bool:
    """Whether the spans of memory of two arrays overlap."""
    return _overlap(np.may_share_memory, a, b, max_work)
