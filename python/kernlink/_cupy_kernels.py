"""CuPy's classes for kernels in CUDA C++, on `Kernel`. They run on `cuda` and on `cpu`."""

from __future__ import annotations

import dataclasses
import functools
import math
import re
from collections.abc import Callable, Sequence
from typing import Any

from . import _core
from ._errors import ArgumentError

__all__ = ["ElementwiseKernel", "RawKernel", "ReductionKernel", "fuse"]

_C_TYPES = {"bool": "bool", "float32": "float", "float64": "double"}
# A preamble may declare `uint64_t` and its kin itself, so these are not used.
for _bits, _word in {8: "char", 16: "short", 32: "int", 64: "long long"}.items():
    _C_TYPES |= {f"int{_bits}": f"signed {_word}", f"uint{_bits}": f"unsigned {_word}"}
_PRELUDE = """typedef long long _Index;
struct _Extent {
  _Index count;
  __device__ _Index size() const { return count; }
};
template <class Element> struct _Raw : _Extent {
  Element* first;
  __device__ Element& operator[](_Index at) const { return first[at]; }
};
"""


@dataclasses.dataclass(frozen=True)
class _Parameter:
    # A type's name, or one letter that stands for the type of what is given.
    type: str
    name: str
    is_raw: bool


def _parameters_in(text: str) -> list[_Parameter]:
    parameters = []
    for part in filter(str.strip, text.split(",")):
        found = re.fullmatch(r"\s*(raw\s+)?(\w+)\s+(\w+)\s*", part)
        if not found:
            raise ArgumentError(f"{part.strip()!r} is not a parameter; write one as 'float32 x' or 'raw T y'")
        parameters.append(_Parameter(found[2], found[3], bool(found[1])))
    return parameters


def _c_type(dtype: _core.DType) -> str:
    if dtype.name not in _C_TYPES:
        raise ArgumentError(
            f"these kernels take bool, integers, float32 and float64, not {dtype}; use `Kernel`"
        )
    return _C_TYPES[dtype.name]


def _types_of(parameters: Sequence[_Parameter], given: Sequence[Any], name: str) -> dict[str, _core.DType]:
    """The type that each parameter's word stands for. Arrays decide it before numbers do."""
    types = {each.type: _core.DType(each.type) for each in parameters if len(each.type) > 1}
    for each, value in zip(parameters, given, strict=False):
        if isinstance(value, _core.Array) and types.setdefault(each.type, value.dtype) != value.dtype:
            raise ArgumentError(f"{name}: `{each.name}` is {value.dtype}, but must be {types[each.type]}")
    for each, value in zip(parameters, given, strict=False):
        types.setdefault(each.type, _core.result_type(value))
    for each in parameters:
        if each.type not in types:
            raise ArgumentError(f"{name}: no argument shows what the type {each.type} of `{each.name}` is")
    return types


def _memory_of(array: _core.Array) -> tuple[_core.Array, int]:
    """A row over the memory from an array's lowest element to its highest, and where its first one lies."""
    steps = [stride // array.itemsize for stride in array.strides]
    reaches = [step * (extent - 1) for step, extent in zip(steps, array.shape, strict=True)]
    lowest = _core.flip(array, [axis for axis, step in enumerate(steps) if step < 0])
    length = 1 + sum(map(abs, reaches)) if array.size else 0
    return _core.as_strided(lowest, (length,), (array.itemsize,)), -sum(min(each, 0) for each in reaches)


def _as_argument(value: Any) -> Any:
    """Host data with axes is loaded. A number stays one."""
    return _core.asarray(value) if getattr(value, "ndim", 0) or isinstance(value, list | tuple) else value


def _shape_of(parameters: Sequence[_Parameter], given: Sequence[Any]) -> tuple[int, ...]:
    pairs = zip(parameters, given, strict=False)
    return _core.broadcast_shapes(*(getattr(value, "shape", ()) for each, value in pairs if not each.is_raw))


@functools.lru_cache(maxsize=256)
def _kernel_of(source: str, name: str, options: tuple[str, ...]) -> _core.Kernel:
    return _core.Kernel(source, name, options=list(options), language="cuda")


class ElementwiseKernel:
    """Runs a statement of CUDA C++ for each element of arguments that broadcast, as CuPy's class does."""

    def __init__(
        self,
        in_params: str,
        out_params: str,
        operation: str,
        name: str = "kernel",
        reduce_dims: bool = True,
        preamble: str = "",
        no_return: bool = False,
        return_tuple: bool = False,
        *,
        options: Sequence[str] = (),
        loop_prep: str = "",
        after_loop: str = "",
    ) -> None:
        self.name = name
        self._inputs, self._outputs = _parameters_in(in_params), _parameters_in(out_params)
        self._code, self._options = (preamble, loop_prep, operation, after_loop), tuple(options)
        self._no_return, self._return_tuple = no_return, return_tuple

    def __call__(self, *arguments: Any, size: int | None = None, block_size: int = 128) -> Any:
        parameters, count = self._inputs + self._outputs, len(self._inputs)
        if len(arguments) not in (count, len(parameters)):
            raise ArgumentError(
                f"{self.name} takes {count} or {len(parameters)} arguments, not {len(arguments)}"
            )
        given = [*map(_as_argument, arguments[:count]), *arguments[count:]]
        types = _types_of(parameters, given, self.name)
        arrays = [
            each for each, value in zip(parameters, given, strict=False) if isinstance(value, _core.Array)
        ]
        if arrays and all(each.is_raw for each in arrays) != (size is not None):
            raise ArgumentError(
                f"{self.name} needs `size` if all its arrays are raw, and takes none otherwise"
            )
        shape = _shape_of(parameters, given) if size is None else (size,)
        device = next((value.device for value in given if isinstance(value, _core.Array)), None)
        outputs = given[count:] or [
            _core.empty(shape, types[each.type], device=device) for each in self._outputs
        ]
        for each, output in zip(self._outputs, outputs, strict=True):
            if (
                not isinstance(output, _core.Array)
                or not output.flags.writeable
                or (output.shape != shape and not each.is_raw)
            ):
                raise ArgumentError(
                    f"{self.name}: `{each.name}` must be an Array of shape {shape} that can be written"
                )
        if math.prod(shape) > 0:
            source, values = self._launch_for([*given[:count], *outputs], types, shape)
            kernel = _kernel_of(source, "_elementwise", self._options)
            kernel(*values, threads=min(math.prod(shape), 1 << 24), block=block_size)
        if self._no_return:
            return None
        return outputs[0] if len(outputs) == 1 and not self._return_tuple else tuple(outputs)

    def _launch_for(
        self, given: list[Any], types: dict[str, _core.DType], shape: tuple[int, ...]
    ) -> tuple[str, list[Any]]:
        """The source and the arguments. Sizes and strides are arguments, so one kernel serves them all."""
        declared: dict[str, Any] = {"_Index _count": math.prod(shape)}
        declared |= {f"_Index _extent{axis}": extent for axis, extent in enumerate(shape)}
        once, for_each = [], []
        for each, value in zip(self._inputs + self._outputs, given, strict=True):
            name, kind = each.name, ("const " if each in self._inputs else "") + _c_type(types[each.type])
            if not isinstance(value, _core.Array):
                declared[f"{kind} {name}"] = value
            elif each.is_raw:
                declared |= {f"{kind}* _{name}": value, f"_Index _{name}_size": value.size}
                once.append(f"const _Raw<{kind}> {name}{{{{_{name}_size}}, _{name}}};")
            elif value.shape == shape and value.flags.c_contiguous:
                declared[f"{kind}* _{name}"] = value
                for_each.append(f"{kind}& {name} = _{name}[i];")
            else:
                spread = _core.broadcast_to(value, shape)
                declared[f"{kind}* _{name}"], declared[f"_Index _{name}_start"] = _memory_of(spread)
                declared |= {
                    f"_Index _{name}_step{axis}": stride // value.itemsize
                    for axis, stride in enumerate(spread.strides)
                }
                place = "".join(f" + _at{axis} * _{name}_step{axis}" for axis in range(len(shape)))
                for_each.append(f"{kind}& {name} = _{name}[_{name}_start{place}];")
        coordinates = [
            f"const _Index _at{axis} = _rest % _extent{axis}; _rest /= _extent{axis};"
            for axis in reversed(range(len(shape)))
        ]
        preamble, before, operation, after = self._code
        lines = [
            _PRELUDE,
            *(f"typedef {_c_type(dtype)} {word};" for word, dtype in types.items() if len(word) == 1),
        ]
        lines += [
            preamble,
            f"__global__ void _elementwise({', '.join(declared)}) {{",
            "const _Extent _ind{_count};",
            *once,
            f"{before};",
        ]
        lines += [
            "const _Index _threads = (_Index)gridDim.x * blockDim.x;",
            "const _Index _thread = (_Index)blockIdx.x * blockDim.x + threadIdx.x;",
            "for (_Index i = _thread; i < _count; i += _threads) {",
            "_Index _rest = i;",
        ]
        return "\n".join([*lines, *coordinates, *for_each, operation, ";}", f"{after};", "}"]), list(
            declared.values()
        )


class ReductionKernel:
    """Maps, reduces and maps again, as CuPy's class does. `reduce_expr` and `identity` are formulas."""

    def __init__(
        self,
        in_params: str,
        out_params: str,
        map_expr: str,
        reduce_expr: str,
        post_map_expr: str,
        identity: str,
        name: str = "reduce_kernel",
        reduce_type: str | None = None,
        reduce_dims: bool = True,
        preamble: str = "",
        options: Sequence[str] = (),
    ) -> None:
        self.name = name
        self._inputs, self._outputs = _parameters_in(in_params), _parameters_in(out_params)
        kind = {c_name.removeprefix("signed "): own for own, c_name in _C_TYPES.items()}.get(
            reduce_type or "", reduce_type
        ) or self._outputs[0].type
        self._total = _Parameter(kind, "a", False)
        self._reduce_expr, self._identity = reduce_expr, identity
        shared: dict[str, Any] = {"name": name, "preamble": preamble, "options": options}
        self._map = ElementwiseKernel(
            in_params, f"{kind} _term", f"const _Extent _in_ind = _ind; _term = ({map_expr})", **shared
        )
        self._post_map = ElementwiseKernel(
            f"{kind} a, int64 _terms",
            out_params,
            f"const _Extent _in_ind{{_terms}}, _out_ind = _ind; {post_map_expr}",
            **shared,
        )

    def __call__(self, *arguments: Any, out: Any = None, axis: Any = None, keepdims: bool = False) -> Any:
        count = len(self._inputs)
        inputs, outputs = (
            list(map(_as_argument, arguments[:count])),
            [*arguments[count:], *([] if out is None else [out])],
        )
        types = _types_of([*self._inputs, *self._outputs, self._total], [*inputs, *outputs], self.name)
        dtype, shape = types[self._total.type], _shape_of(self._inputs, inputs)
        terms = self._map(*inputs, _core.empty(shape, dtype))
        axes = list(range(terms.ndim)) if axis is None else [axis] if isinstance(axis, int) else list(axis)
        lines = _core.moveaxis(terms, axes, range(terms.ndim - len(axes), terms.ndim))
        kept = lines.shape[: terms.ndim - len(axes)]
        lines = lines.reshape(*kept, _core.size(terms, axes))
        totals = _core.fold(self._reduce_expr, _core.map(self._identity).item(), lines, -1).astype(dtype)
        totals = _core.expand_dims(totals, axes) if keepdims else totals
        outputs = outputs or [_core.empty(totals.shape, types[each.type]) for each in self._outputs]
        return self._post_map(totals, terms.size, *outputs)


class RawKernel:
    """A `Kernel` with CuPy's way of calling. As there, a pointer is to an array's memory as it lies."""

    def __init__(self, code: str, name: str, options: Sequence[str] = (), backend: str = "nvrtc") -> None:
        self.name = name
        self._kernel = _core.Kernel(code, name, options=list(options), language="cuda")

    def __call__(self, grid: Any, block: Any, args: Sequence[Any], *, shared_mem: int = 0) -> None:
        def memory_of(value: Any) -> Any:
            if not isinstance(value, _core.Array) or value.flags.c_contiguous:
                return value
            memory, start = _memory_of(value)
            if start > 0:
                raise ArgumentError(f"{self.name}: a view that runs backwards has no one pointer; copy it")
            return memory

        self._kernel(*map(memory_of, args), grid=grid, block=block, shared=shared_mem)


def fuse(function: Callable[..., Any] | None = None, *, kernel_name: str | None = None) -> Callable[..., Any]:
    """The function itself, since its statements fuse as they are."""
    return function or fuse
