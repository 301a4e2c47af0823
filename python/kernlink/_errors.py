"""The exceptions, each of which is also the built-in one that fits."""

__all__ = ["ArgumentError", "CheckError", "CompileError", "DeviceError", "Error", "FileError", "OutOfMemory"]


class Error(Exception):
    """The base of everything that Kernlink raises."""


class ArgumentError(Error, ValueError, TypeError):
    """A call was given something that it cannot take."""


class CompileError(Error, RuntimeError):
    """A kernel does not compile. The message holds the compiler's log."""


class OutOfMemory(Error, MemoryError):
    """No room is left, even after emptying the cache and moving idle arrays to the host."""


class DeviceError(Error, RuntimeError):
    """A device is absent, or it or its driver failed."""


class FileError(Error, OSError):
    """A file is missing, damaged, too large, or cannot be written."""


class CheckError(Error, RuntimeError):
    """A checked launch found a fault in a kernel."""


class BadIndex(ArgumentError, IndexError):
    """An index does not fit an array."""


class CannotShare(ArgumentError, BufferError):
    """An array cannot be exchanged without a copy."""


for _name in __all__:
    globals()[_name].__module__ = "kernlink"
