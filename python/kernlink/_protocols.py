"""An Array among NumPy's and Python's own objects: conversion, iteration, printing and pickling."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator
from typing import Any

import numpy as np

from . import _core
from ._errors import ArgumentError
from ._records import ImageProperties


@dataclasses.dataclass(frozen=True)
class Flags:
    """How an array's elements lie, and whether they can be written."""

    c_contiguous: bool
    f_contiguous: bool
    owndata: bool
    writeable: bool

    @property
    def contiguous(self) -> bool:
        return self.c_contiguous

    def __getitem__(self, name: str) -> bool:
        short = {"C": "c_contiguous", "F": "f_contiguous", "O": "owndata", "W": "writeable"}
        return bool(getattr(self, short.get(name, name.lower())))


class Flat:
    """An array's elements as one row, in row-major order."""

    def __init__(self, array: _core.Array) -> None:
        self.base = array

    def __len__(self) -> int:
        return self.base.size

    def __iter__(self) -> Iterator[_core.Array]:
        return map(self.base.__getitem__, np.ndindex(self.base.shape))

    def __getitem__(self, key: Any) -> _core.Array:
        picked = self.base.reshape(-1)[key]
        return picked.copy() if picked.ndim else picked

    def __setitem__(self, key: Any, value: Any) -> None:
        positions = _core.arange(self.base.size, device=self.base.device)[key]
        self.base.put(positions, _core.asarray(value, self.base.dtype))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray[Any, Any]:
        return to_numpy(self.base, dtype, copy).ravel()

    def copy(self) -> _core.Array:
        return self.base.flatten()


def to_numpy(self: _core.Array, dtype: Any = None, copy: bool | None = None) -> np.ndarray[Any, Any]:
    if copy is False:
        raise ArgumentError("an Array reaches NumPy by a copy; on cpu, numpy.from_dlpack shares its memory")
    return np.asarray(self.get(), dtype)


def contains(self: _core.Array, value: Any) -> bool:
    return bool((self == value).any())


def rounded(self: _core.Array, digits: int | None = None) -> Any:
    return round(self.item()) if digits is None else np.round(self.get(), digits).item()


def iterate(self: _core.Array) -> Iterator[_core.Array]:
    return map(self.__getitem__, range(len(self)))


def _edges(array: _core.Array, items: int, axis: int = 0) -> np.ndarray[Any, Any]:
    """The values that a summary shows, with one more in the middle of each long axis for it to leave out."""
    if array.size <= 100_000 or axis == array.ndim:
        return array.get()
    if array.shape[axis] <= 2 * items + 1:
        return _edges(array, items, axis + 1)
    ends = (slice(items + 1), slice(array.shape[axis] - items, None))
    return np.concatenate(
        [_edges(array[(*[slice(None)] * axis, end)], items, axis + 1) for end in ends], axis
    )


def _values_as_text(array: _core.Array, **style: Any) -> str:
    options = np.get_printoptions()
    if array.size <= options["threshold"]:
        return np.array2string(array.get(), **style)
    return np.array2string(_edges(array, options["edgeitems"]), threshold=0, **style)


def describe(self: _core.Array) -> str:
    try:
        facts = f"dtype={self.dtype}, device='{self.device}'"
    except ArgumentError:
        return "Array(<unloaded>)"
    try:
        text = _values_as_text(self, separator=", ", prefix="Array(")
    except ArgumentError:
        return f"Array(<no values yet>, shape={self.shape}, {facts})"
    shape = f"shape={self.shape}, " if not 0 < self.size <= np.get_printoptions()["threshold"] else ""
    return f"Array({text}, {shape}{facts})"


def as_text(self: _core.Array) -> str:
    """The values alone, as NumPy prints them."""
    try:
        return str(self.get()) if self.ndim == 0 else _values_as_text(self)
    except ArgumentError:
        return describe(self)


def reduce_array(self: _core.Array) -> tuple[Any, ...]:
    image = dataclasses.asdict(self.image) if self.image else None
    if _core._is_number(self):
        return restore_number, (self.get(), self.dtype.name)
    return restore_array, (self.get(), self.dtype.name, image)


def restore_number(value: np.ndarray[Any, Any], dtype: str) -> _core.Array:
    """Stored pickles name this function, so it keeps its place and arguments."""
    return restore_array(value, dtype, None)[()].copy()


def restore_array(values: np.ndarray[Any, Any], dtype: str, image: dict[str, Any] | None) -> _core.Array:
    """Stored pickles name this function and `restore_kernel`, so both keep their place and arguments."""
    if image and _core.DType(dtype).width > 1:
        image = {**image, "channel_axis": True}
    return _core._load_image(values, dtype, ImageProperties(**image) if image else None)


def reduce_kernel(
    kernel: _core.Kernel, recipe: tuple[Any, ...], variables: dict[tuple[str, _core.Device | None], bool]
) -> tuple[Any, ...]:
    values = []
    for (name, device), is_texture in variables.copy().items():
        if is_texture:
            raise ArgumentError(f"a Kernel cannot be pickled while `{name}` is bound to a texture")
        values.append((name, kernel.get_global(name, device).tobytes(), device))
    return restore_kernel, (*recipe, values)


def restore_kernel(
    source: str,
    from_file: bool,
    options: dict[str, Any],
    values: list[tuple[str, bytes, _core.Device | None]],
) -> _core.Kernel:
    options = dict(options)
    sizes = options.pop("sizes", None)
    kernel = _core.Kernel.from_file(source, **options) if from_file else _core.Kernel(source, **options)
    for name, value, device in values:
        kernel.set_global(name, _core.Struct(value), device)
    return kernel._with_sizes(*sizes) if sizes else kernel
