"""Exchange with other libraries without a copy: DLPack, the CUDA array interface, and streams."""

from __future__ import annotations

import threading
import weakref
from typing import TYPE_CHECKING, Any

from . import _core
from ._errors import ArgumentError, CannotShare

if TYPE_CHECKING:
    from ._typing import DeviceLike, Integers, SupportsDLPack, TypeLike

__all__ = ["StreamScope", "borrow", "from_dlpack"]

# DLPack's kinds of device, and its name for CUDA's legacy default stream.
_CPU, _CUDA, _CUDA_HOST, _OPENCL, _CUDA_MANAGED = 1, 2, 3, 4, 13
_DEFAULT_STREAM = 1


class _Scopes(threading.local):
    def __init__(self) -> None:
        self.open: list[tuple[_core.Device, int]] = []

    def stream_on(self, device: _core.Device) -> int:
        return next((stream for on, stream in reversed(self.open) if on == device), 0) or _DEFAULT_STREAM


_scopes = _Scopes()
# The loans behind the CUDA array interface, by the id of the Array that consumers keep alive.
_loans: dict[int, object] = {}


class StreamScope:
    """In a `with` block, this thread's work on `device` is queued on `stream`, in order with others' there.

    `stream` is a PyTorch or CuPy stream, an object with `__cuda_stream__`, or a `cudaStream_t` as an integer.
    """

    def __init__(self, device: DeviceLike, stream: Any) -> None:
        self._device, self._stream = _core.Device(device), stream
        if hasattr(stream, "__cuda_stream__"):
            handle = stream.__cuda_stream__()[1]
        else:
            handle = getattr(stream, "cuda_stream", getattr(stream, "ptr", stream))
        if not isinstance(handle, int) or not 0 <= handle < 2**64:
            raise ArgumentError(f"StreamScope: {stream!r} is not a CUDA stream")
        self._handle = handle
        self._entered: list[object] = []

    def __enter__(self) -> StreamScope:
        self._entered.append(_core._open_scope(self._device, self._handle))
        _scopes.open.append((self._device, self._handle))
        return self

    def __exit__(self, *exception: object) -> None:
        _scopes.open.pop()
        self._entered.pop()


def is_on_a_gpu(value: Any) -> bool:
    if hasattr(value, "__dlpack_device__"):
        return value.__dlpack_device__()[0] not in (_CPU, _CUDA_HOST)
    return hasattr(value, "__cuda_array_interface__")


def from_dlpack(
    source: SupportsDLPack, /, *, device: DeviceLike | None = None, copy: bool | None = None
) -> _core.Array:
    """An Array over another library's memory, on `cuda` or `cpu`, in order with the work queued on it.

    It is a copy only if `copy` is true, or `device` is another device and `copy` is not false.
    """
    array = source if isinstance(source, _core.Array) else _import_dlpack(source)
    if device is not None and array.device != _core.Device(device):
        if copy is False:
            raise CannotShare(f"from_dlpack: the data is on {array.device}, so reaching {device} is a copy")
        return array.to(device)
    return array.clone() if copy else array


def _import_dlpack(source: Any) -> _core.Array:
    if not hasattr(source, "__dlpack__"):
        raise ArgumentError(f"a {type(source).__name__} has no memory to share; `load` copies host data")
    if getattr(source, "mask", None) is not None and hasattr(source, "filled"):
        raise CannotShare("a masked array's mask would be lost; pass its filled(value)")
    kind, ordinal = source.__dlpack_device__()
    if kind not in (_CPU, _CUDA_HOST, _CUDA, _CUDA_MANAGED):
        raise CannotShare(f"only CUDA and host memory can be borrowed, not DLPack's device type {int(kind)}")
    device = _core.Device("cpu" if kind in (_CPU, _CUDA_HOST) else f"cuda:{ordinal}")
    stream = {} if device == "cpu" else {"stream": _scopes.stream_on(device)}
    try:
        capsule = source.__dlpack__(max_version=(1, 0), **stream)
    except TypeError:
        capsule = source.__dlpack__(**stream)
    return _core._borrow_capsule(capsule, device)


def borrow(
    source: Any,
    dtype: TypeLike | None = None,
    shape: Integers | None = None,
    device: DeviceLike | None = None,
    *,
    strides: Integers | None = None,
    owner: object = None,
) -> _core.Array:
    """An Array over memory that someone else owns, with no copy. Writes reach the owner.

    `source` is a NumPy array, or has `__dlpack__` or `__cuda_array_interface__`, and is kept alive. Or it is
    an address, with its `dtype`, `shape` and `device`, any `strides` in bytes, and any `owner` to keep alive.
    """
    import numpy as np

    if isinstance(source, int):
        if dtype is None or shape is None or device is None:
            raise ArgumentError("borrow: an address needs its dtype, shape and device")
        return _core._borrow(source, False, dtype, shape, strides, device, owner, None)
    if any(option is not None for option in (dtype, shape, device, strides, owner)):
        raise ArgumentError("borrow: an array describes itself; only an address takes more arguments")
    if isinstance(source, np.ndarray):
        return _borrow_described(source, source.__array_interface__, _core.Device("cpu"))
    if hasattr(source, "__dlpack__") or not hasattr(source, "__cuda_array_interface__"):
        return from_dlpack(source)
    interface = source.__cuda_array_interface__
    refusal = ArgumentError("borrow: the array is on a CUDA GPU, but `kernlink info` shows none")
    # The interface does not say which GPU, and the others refuse the address.
    ordinal = 0
    while _core.available(f"cuda:{ordinal}"):
        try:
            return _borrow_described(source, interface, _core.Device(f"cuda:{ordinal}"))
        except ArgumentError as error:
            refusal, ordinal = error, ordinal + 1
    raise refusal


def _borrow_described(owner: object, interface: dict[str, Any], device: _core.Device) -> _core.Array:
    import numpy as np

    dtype = np.dtype(interface["typestr"])
    if not dtype.isnative or interface.get("mask") is not None or np.ma.is_masked(owner):
        raise CannotShare("borrow: data with a mask or in the other byte order cannot be shared")
    address, read_only = interface["data"]
    layout = (interface["shape"], interface.get("strides"))
    return _core._borrow(address, read_only, dtype, *layout, device, owner, interface.get("stream"))


def dlpack_device(self: _core.Array) -> tuple[int, int]:
    family, _, number = self.device.name.partition(":")
    return {"cpu": _CPU, "cuda": _CUDA, "opencl": _OPENCL}[family], int(number.rpartition(".")[2] or 0)


def _by_component(array: _core.Array) -> _core.Array:
    return array.components() if array.dtype.width > 1 else array


def dlpack(
    self: _core.Array,
    *,
    stream: int | None = None,
    max_version: tuple[int, int] | None = None,
    dl_device: tuple[int, int] | None = None,
    copy: bool | None = None,
) -> object:
    _core.evaluate(self)
    place = dlpack_device(self)
    if dl_device is not None and tuple(dl_device) != place:
        if copy is False or dl_device[0] != _CPU:
            raise CannotShare(f"the array is on {self.device}; move it with to() before sharing it")
        return self.get().__dlpack__(max_version=max_version)
    if place[0] == _OPENCL:
        raise CannotShare(f"{self.device} shares no memory; use get(), or to() a cuda or cpu device")
    array = _by_component(self.clone() if copy else self)
    consumers_stream = None if stream == -1 else stream or _DEFAULT_STREAM
    owner, address, strides, read_only = _core._lend(array, consumers_stream)
    # PyTorch aborts on a negative stride, and the older protocol cannot say "read-only".
    knows_read_only = (max_version or (0,))[0] >= 1
    if min(strides, default=0) < 0 or (read_only and not knows_read_only):
        if copy is False:
            raise CannotShare("a reversed or read-only array is shared by a copy; clone it")
        array = array.clone()
        owner, address, strides, _ = _core._lend(array, consumers_stream)
        # A write to the copy would not reach the array.
        read_only = knows_read_only
    tensor = _core._tensor(array, owner, address, strides, read_only, *place)
    return tensor.__dlpack__(max_version=max_version)


def cuda_array_interface(self: _core.Array) -> dict[str, Any]:
    if dlpack_device(self)[0] != _CUDA:
        raise AttributeError(f"an array on {self.device} has no __cuda_array_interface__")
    array = _by_component(self)
    loan, address, strides, read_only = _core._lend(array, None)
    if _loans.setdefault(id(self), loan) is loan:
        weakref.finalize(self, _loans.pop, id(self)).atexit = False
    # PyTorch ignores the interface's stream, and the others wait for it on the host.
    _core.synchronize(array.device)
    return {
        "version": 3,
        "shape": array.shape,
        "typestr": array.dtype.dtype.str,
        "data": (address if array.size else 0, read_only),
        "strides": strides,
        "stream": None,
    }
