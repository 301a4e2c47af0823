"""Questions about types, and NumPy's other names for them."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy import complexfloating, floating, generic, inexact, integer, number, signedinteger, unsignedinteger
from numpy import dtype as dtype

from . import _core
from ._errors import ArgumentError

__all__ = [
    "complexfloating",
    "dtype",
    "finfo",
    "floating",
    "generic",
    "iinfo",
    "inexact",
    "integer",
    "iscomplexobj",
    "isdtype",
    "isrealobj",
    "isscalar",
    "issubdtype",
    "iterable",
    "number",
    "signedinteger",
    "unsignedinteger",
]

_KINDS = {
    "bool": "b",
    "signed integer": "i",
    "unsigned integer": "u",
    "integral": "iu",
    "real floating": "f",
    "complex floating": "c",
    "numeric": "iufc",
}


def _numpys(given: Any) -> np.dtype[Any]:
    """NumPy's type for a type, an array or a number."""
    if isinstance(given, _core.Array | np.ndarray | np.generic | int | float | complex):
        given = _core.result_type(given)
    return _core.DType(given).dtype


def convert(dtype: _core.DType, value: Any = 0, /) -> Any:
    if isinstance(value, _core.Array):
        return value.astype(dtype, copy=False)
    return _core.array(value, dtype) if isinstance(value, list | tuple) else dtype.type(value)


def is_of_type(dtype: _core.DType, value: object) -> bool:
    is_number = isinstance(value, _core.Array) and _core._is_number(value)
    return (is_number or isinstance(value, np.generic)) and dtype == getattr(value, "dtype", None)


class finfo:
    """The limits of a type of floats, or of the parts of a complex one."""

    def __init__(self, dtype: Any, /) -> None:
        facts = np.finfo(_numpys(dtype))
        self._facts = facts
        self.dtype = _core.DType(facts.dtype)
        self.bits: int = facts.bits
        self.eps, self.max, self.min = float(facts.eps), float(facts.max), float(facts.min)
        self.smallest_normal = self.tiny = float(facts.smallest_normal)

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "_facts"), name)

    def __repr__(self) -> str:
        return repr(self._facts)


class iinfo:
    """The limits of a type of integers."""

    def __init__(self, dtype: Any, /) -> None:
        facts = np.iinfo(_numpys(dtype))
        self.dtype = _core.DType(facts.dtype)
        self.bits, self.max, self.min = facts.bits, facts.max, facts.min

    def __repr__(self) -> str:
        return f"iinfo(min={self.min}, max={self.max}, dtype={self.dtype})"


def isdtype(dtype: Any, kind: Any) -> bool:
    """Whether a type is of a kind such as 'integral', is another type, or is any of a tuple of those."""
    if isinstance(kind, tuple):
        return any(isdtype(dtype, each) for each in kind)
    if not isinstance(kind, str):
        return _core.DType(dtype) == _core.DType(kind)
    if kind not in _KINDS:
        raise ArgumentError(f"isdtype: the kind must be one of {', '.join(map(repr, _KINDS))}, not {kind!r}")
    return np.dtype(dtype).kind in _KINDS[kind]


def issubdtype(arg1: Any, arg2: Any) -> bool:
    """Whether a type is another, or is of an abstract kind such as `floating`."""
    return bool(np.issubdtype(arg1, arg2))


def isscalar(element: object) -> bool:
    """Whether it is a number: Python's, NumPy's, or one that stands for NumPy's, such as a sum."""
    return _core._is_number(element) if isinstance(element, _core.Array) else bool(np.isscalar(element))


def iscomplexobj(x: Any) -> bool:
    """Whether its type is complex, whatever its values are."""
    return x.dtype.kind == "c" if isinstance(x, _core.Array) else bool(np.iscomplexobj(x))


def isrealobj(x: Any) -> bool:
    """Whether its type is not complex."""
    return not iscomplexobj(x)


def iterable(y: Any) -> bool:
    """Whether it can be looped over."""
    return bool(np.iterable(y))
