"""The exceptions, each of which is also the built-in one that fits."""

__all__ = ["ArgumentError", "CheckError", "CompileError", "DeviceError", "Error", "FileError", "OutOfMemory"]


class Error(Exception):
    """The base of everything that Kernlink raises."""


class ArgumentError(Error, ValueError, TypeError):
    """A call was given something that it cannot take."""


class CompileError(Error, RuntimeError):
    """A kernel does not compile. The message holds the compiler's log."""


# In the other order, Dask cannot unpickle it.
class OutOfMemory(MemoryError, Error):
    """No room is left, even after emptying the cache and moving idle arrays to the host."""


class DeviceError(Error, RuntimeError):
    """A device is absent, or it or its driver failed."""


class FileError(Error, OSError):
    """A file is missing, damaged, too large, or cannot be written."""


class CheckError(Error, RuntimeError):
    """A checked launch found a fault in a kernel. A field that does not apply is None.

    `kind` is "out_of_bounds", "misaligned", "read_only", "race", "uninitialized", "barrier" or "limit".
    `parameter` is the parameter, array or variable that was accessed, and `index` its element. Positions
    are x first. The fields that start with `other_` are the other side of a race or a divergent barrier.
    """

    kind: str = ""
    kernel: str = ""
    parameter: str | None = None
    index: int | None = None
    file: str | None = None
    line: int | None = None
    thread: tuple[int, int, int] | None = None
    block: tuple[int, int, int] | None = None
    other_file: str | None = None
    other_line: int | None = None
    other_thread: tuple[int, int, int] | None = None
    other_block: tuple[int, int, int] | None = None


def check_error(
    message: str,
    kind: str,
    kernel: str,
    parameter: str,
    index: int | None,
    *places: tuple[object, ...] | None,
) -> CheckError:
    error = CheckError(message)
    error.kind, error.kernel, error.parameter, error.index = kind, kernel, parameter or None, index
    for prefix, place in zip(("", "other_"), places, strict=True):
        for name, value in zip(("file", "line", "thread", "block"), place or (), strict=False):
            setattr(error, prefix + name, value or None)
    return error


class BadIndex(ArgumentError, IndexError):
    """An index does not fit an array."""


class DoesNotFit(ArgumentError, OverflowError):
    """A type cannot hold a number."""


class CannotShare(ArgumentError, BufferError):
    """An array cannot be exchanged without a copy."""


for _name in __all__:
    globals()[_name].__module__ = "kernlink"
