"""An Array among NumPy's and Python's own objects: ufuncs, conversion, printing and pickling."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from . import _core
from ._errors import ArgumentError
from ._records import ImageProperties

# NumPy's names, where they differ from the array API's.
_RENAMED = {
    "absolute": "abs",
    "arccos": "acos",
    "arccosh": "acosh",
    "arcsin": "asin",
    "arcsinh": "asinh",
    "arctan": "atan",
    "arctan2": "atan2",
    "arctanh": "atanh",
    "conjugate": "conj",
    "fabs": "abs",
    "invert": "bitwise_invert",
    "left_shift": "bitwise_left_shift",
    "power": "pow",
    "right_shift": "bitwise_right_shift",
    "rint": "round",
}
_COMPOSED: dict[str, Callable[..., Any]] = {
    "deg2rad": lambda a: a * (np.pi / 180),
    "degrees": lambda a: a * (180 / np.pi),
    "divmod": lambda a, b: (_core.floor_divide(a, b), _core.remainder(a, b)),
    "fmax": lambda a, b: _core.map("a != a ? b : b != b ? a : max(a, b)", a=a, b=b),
    "fmin": lambda a, b: _core.map("a != a ? b : b != b ? a : min(a, b)", a=a, b=b),
    "matmul": _core.matmul,
    "rad2deg": lambda a: a * (180 / np.pi),
    "radians": lambda a: a * (np.pi / 180),
}
_REDUCTIONS: dict[tuple[str, str], Callable[..., Any]] = {
    ("add", "accumulate"): _core.cumsum,
    ("add", "reduce"): _core.sum,
    ("logical_and", "reduce"): _core.all,
    ("logical_or", "reduce"): _core.any,
    ("maximum", "reduce"): _core.max,
    ("minimum", "reduce"): _core.min,
    ("multiply", "accumulate"): _core.cumprod,
    ("multiply", "reduce"): _core.prod,
}


@functools.cache
def _function_for(name: str) -> Callable[..., Any] | None:
    own = _RENAMED.get(name, name)
    return getattr(_core, own) if own in _core._functions() else _COMPOSED.get(name)


def _converted(value: Any, dtype: Any, name: str) -> _core.Array:
    if not hasattr(value, "dtype"):
        return _core.load(value, dtype)
    if not np.can_cast(np.dtype(value.dtype), np.dtype(_core.DType(dtype)), "same_kind"):
        raise ArgumentError(f"{name}: dtype={dtype} would lose part of {value.dtype}; convert it with astype")
    return (value if isinstance(value, _core.Array) else _core.load(value)).astype(dtype)


def array_ufunc(self: _core.Array, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
    name = ufunc.__name__
    function = _function_for(name) if method == "__call__" else None
    if function is not None and not options:
        return function(*inputs)
    (out, *_), dtype = options.pop("out", (None,)), options.pop("dtype", None)
    if (name, method) in _REDUCTIONS:
        kept = {"keepdims": options.pop("keepdims")} if "keepdims" in options else {}
        function = functools.partial(_REDUCTIONS[name, method], axis=options.pop("axis", 0), **kept)
    if function is None or options or (out is not None and ufunc.nout > 1):
        call = (
            name
            + ("" if method == "__call__" else f".{method}")
            + (" with these options" if function else "")
        )
        raise ArgumentError(f"NumPy's {call} does not run on a device; call it on the array's get()")

    if dtype is not None and any(not types.endswith("?") for types in ufunc.types[:-1]):
        inputs = tuple(_converted(x, dtype, name) for x in inputs)
    result = function(*inputs)
    if dtype is not None and method != "__call__":
        result = result.astype(dtype)
    if out is None:
        return result
    if not np.can_cast(np.dtype(result.dtype), np.dtype(out.dtype), "same_kind"):
        raise ArgumentError(f"{name}: the result is {result.dtype}, which cannot be written into {out.dtype}")
    out[...] = result
    return out


def to_numpy(self: _core.Array, dtype: Any = None, copy: bool | None = None) -> np.ndarray[Any, Any]:
    if copy is False:
        raise ArgumentError("an Array reaches NumPy by a copy; on cpu, numpy.from_dlpack shares its memory")
    return np.asarray(self.get(), dtype)


def contains(self: _core.Array, value: Any) -> bool:
    return bool((self == value).any())


def divide_whole(self: _core.Array, other: Any) -> tuple[_core.Array, _core.Array]:
    return self // other, self % other


def rounded(self: _core.Array, digits: int | None = None) -> Any:
    return round(self.item(), digits)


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


def describe(self: _core.Array) -> str:
    try:
        facts = f"dtype={self.dtype}, device='{self.device}'"
    except ArgumentError:
        return "Array(<unloaded>)"
    options = np.get_printoptions()
    summary = self.size > options["threshold"]
    try:
        values = _edges(self, options["edgeitems"]) if summary else self.get()
    except ArgumentError:
        return f"Array(<no values yet>, shape={self.shape}, {facts})"
    text = np.array2string(values, separator=", ", prefix="Array(", threshold=0 if summary else None)
    shape = f"shape={self.shape}, " if summary or self.size == 0 else ""
    return f"Array({text}, {shape}{facts})"


def as_text(self: _core.Array) -> str:
    """An array with no axes prints as its number, as in NumPy."""
    try:
        if self.ndim == 0:
            return str(self.get())
    except ArgumentError:
        pass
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
