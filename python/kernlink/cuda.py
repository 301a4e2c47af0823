"""The calls by which CuPy's programs choose a GPU, wait for it and time it.

They work on the kind of device that is the default, so such a program also runs on OpenCL or with no GPU.
"""

from __future__ import annotations

from typing import Any, ClassVar

from . import _core
from ._errors import ArgumentError, DeviceError

__all__ = ["Device", "Event", "Stream", "get_current_stream", "get_elapsed_time", "is_available", "runtime"]


def _alike() -> list[_core.Device]:
    kind = str(_core.default_device()).partition(":")[0]
    return [each for each in _core.devices() if str(each).partition(":")[0] == kind]


def is_available() -> bool:
    """Whether the default device is a GPU."""
    return bool(_core.default_device().info().gpu)


class Device:
    """A device by its number, or the default one. In a `with` block it is the default, for all threads."""

    def __init__(self, device: int | None = None) -> None:
        alike = _alike()
        self.id = alike.index(_core.default_device()) if device is None else device
        if not 0 <= self.id < len(alike):
            raise DeviceError(f"there is no device number {device}; there are {', '.join(map(str, alike))}")
        self._device = alike[self.id]
        self._earlier: list[_core.Device] = []

    def use(self) -> Device:
        """Makes it the default."""
        _core.set_default_device(self._device)
        return self

    def synchronize(self) -> None:
        """Waits for the work that is queued on it."""
        _core.synchronize(self._device)

    def __enter__(self) -> Device:
        self._earlier.append(_core.default_device())
        return self.use()

    def __exit__(self, *exception: object) -> None:
        _core.set_default_device(self._earlier.pop())


class Stream:
    """A `Queue` of the default device, or with `null` that device's own."""

    null: ClassVar[Stream]

    def __init__(self, null: bool = False, non_blocking: bool = False) -> None:
        self._queue = None if null else _core.Queue()

    def synchronize(self) -> None:
        """Waits for its work."""
        if self._queue is None:
            _core.synchronize(_core.default_device())
        else:
            self._queue.synchronize()

    def record(self, event: Event | None = None) -> Event:
        """Marks its work so far."""
        event = event or Event()
        event.record(self)
        return event

    def __enter__(self) -> Stream:
        if self._queue is not None:
            self._queue.__enter__()
        return self

    def __exit__(self, *exception: Any) -> None:
        if self._queue is not None:
            self._queue.__exit__(*exception)


Stream.null = Stream(null=True)


def get_current_stream() -> Stream:
    """The stream that stands for all the default device's work."""
    return Stream.null


class Event:
    """A point in a device's work, once it has been recorded."""

    def __init__(self, block: bool = False, disable_timing: bool = False) -> None:
        self._event: _core.Event | None = None

    def record(self, stream: Stream | None = None) -> None:
        """Marks the work so far."""
        queue = stream._queue if stream else None
        self._event = queue.record() if queue else _core.Event()

    def synchronize(self) -> None:
        """Waits for that work."""
        if self._event is not None:
            self._event.wait()


def get_elapsed_time(start_event: Event, end_event: Event) -> float:
    """The milliseconds between two events."""
    if start_event._event is None or end_event._event is None:
        raise ArgumentError("get_elapsed_time: an event has not been recorded")
    return 1000 * end_event._event.seconds_since(start_event._event)


class runtime:
    """The few calls of CUDA's runtime that such programs make."""

    @staticmethod
    def deviceSynchronize() -> None:
        """Waits for the default device."""
        Stream.null.synchronize()

    @staticmethod
    def getDevice() -> int:
        """The number of the default device."""
        return Device().id

    @staticmethod
    def getDeviceCount() -> int:
        """How many devices there are of its kind."""
        return len(_alike())
