"""The array API's means to find the package from an array, and to ask what it has."""

from __future__ import annotations

import sys
from typing import Any

from . import _core
from ._errors import ArgumentError
from ._types import isdtype

__all__ = ["asnumpy", "get_array_module"]

_VERSIONS = ("2021.12", "2022.12", "2023.12", "2024.12", "2025.12")
_TYPES = "bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float32 float64 complex64 complex128"


def namespace_of(self: _core.Array, *, api_version: str | None = None) -> Any:
    if api_version is not None and api_version not in _VERSIONS:
        raise ArgumentError(
            f"the array API's version must be one of {', '.join(_VERSIONS)}, not {api_version!r}"
        )
    return sys.modules["kernlink"]


def to_device(self: _core.Array, device: Any, /, *, stream: None = None) -> _core.Array:
    if stream is not None:
        raise ArgumentError("to_device takes no stream; call it within a Queue")
    return self.to(device)


class NamespaceInfo:
    """The types, devices and abilities that the package has."""

    def capabilities(self) -> dict[str, bool | int]:
        return {"boolean indexing": True, "data-dependent shapes": True, "max dimensions": 32}

    def default_device(self) -> _core.Device:
        return _core.default_device()

    def devices(self) -> tuple[_core.Device, ...]:
        return tuple(_core.devices())

    def default_dtypes(self, *, device: Any = None) -> dict[str, _core.DType]:
        real, pair = (_core.zeros(0, name, device=device).dtype for name in ("real", "complex"))
        return {
            "real floating": real,
            "complex floating": pair,
            "integral": _core.int64,
            "indexing": _core.int64,
        }

    def dtypes(self, *, device: Any = None, kind: Any = None) -> dict[str, _core.DType]:
        has_doubles = self.default_dtypes(device=device)["real floating"] == _core.float64
        names = [name for name in _TYPES.split() if has_doubles or name not in ("float64", "complex128")]
        return {name: _core.DType(name) for name in names if kind is None or isdtype(name, kind)}


def asnumpy(
    a: Any, stream: object = None, order: Any = "C", out: Any = None, *, blocking: bool = True
) -> Any:
    """A NumPy array of the values of any data."""
    host = sys.modules["numpy"].asarray(a, order=order)
    if out is None:
        return host
    out[...] = host
    return out


def get_array_module(*arrays: object) -> Any:
    """This package if any argument is an Array, and otherwise NumPy."""
    return sys.modules["kernlink" if any(isinstance(each, _core.Array) for each in arrays) else "numpy"]
