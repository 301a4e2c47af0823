"""NumPy's files, buffers and text. NumPy reads and writes their formats."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
from numpy import errstate, get_printoptions, geterr, printoptions, set_printoptions, seterr

from . import _core
from ._errors import ArgumentError

__all__ = [
    "array2string",
    "errstate",
    "frombuffer",
    "fromfile",
    "fromiter",
    "genfromtxt",
    "get_printoptions",
    "geterr",
    "loadtxt",
    "printoptions",
    "save",
    "savetxt",
    "savez",
    "savez_compressed",
    "set_printoptions",
    "seterr",
]


def _loaded(values: Any, dtype: Any = None, device: Any = None, precision: Any = None) -> Any:
    """Text and records, which an Array cannot hold, stay NumPy's."""
    if getattr(getattr(values, "dtype", None), "kind", "O") not in "biufc":
        return values
    return _core.load(values, dtype, device=device, precision=precision)


class Archive(Mapping[str, Any]):
    """The arrays of a .npz file, each read when it is asked for."""

    def __init__(self, archive: np.lib.npyio.NpzFile[Any], settings: tuple[Any, ...]) -> None:
        self._archive, self._settings = archive, settings
        self.files, self.close = archive.files, archive.close

    def __getitem__(self, name: str) -> Any:
        return _loaded(self._archive[name], *self._settings)

    def __contains__(self, name: object) -> bool:
        return name in self._archive

    def __iter__(self) -> Iterator[str]:
        return iter(self.files)

    def __len__(self) -> int:
        return len(self.files)

    def __enter__(self) -> Archive:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def load_file(
    file: Any, dtype: Any, device: Any, precision: Any, mmap_mode: str | None = None, **options: Any
) -> Any:
    # NumPy's second parameter is the mode.
    if isinstance(dtype, str) and dtype in ("r", "r+", "w+", "c"):
        dtype, mmap_mode = None, dtype
    if mmap_mode in ("r+", "w+"):
        raise ArgumentError(
            f"load: an Array never writes the file that it maps, so the mode cannot be {mmap_mode!r}"
        )
    if mmap_mode and str(file).endswith(".npy"):
        return _core.read(file, dtype, device=device, precision=precision, mmap=True)
    try:
        contents = np.load(file, **options)
    except ValueError as error:
        raise ArgumentError(
            f"load: {file} is not a .npy or .npz file of numbers; `read` opens other formats"
        ) from error
    if isinstance(contents, np.lib.npyio.NpzFile):
        return Archive(contents, (dtype, device, precision))
    return _loaded(contents, dtype, device, precision)


def save(file: Any, arr: Any, allow_pickle: bool = True) -> None:
    """Writes an array as a .npy file."""
    np.save(file, np.asanyarray(arr), allow_pickle)


def savez(file: Any, *arrays: Any, **named: Any) -> None:
    """Writes arrays as one .npz file, under the names of their keywords."""
    np.savez(file, *map(_on_host, arrays), **{name: _on_host(each) for name, each in named.items()})


def savez_compressed(file: Any, *arrays: Any, **named: Any) -> None:
    """`savez`, with compression."""
    np.savez_compressed(
        file, *map(_on_host, arrays), **{name: _on_host(each) for name, each in named.items()}
    )


def _on_host(value: Any) -> Any:
    return np.asarray(value) if isinstance(value, _core.Array | list | tuple) else value


def savetxt(fname: Any, X: Any, *settings: Any, **options: Any) -> None:
    """Writes a row or a matrix as text, with NumPy's options."""
    np.savetxt(fname, np.asarray(X), *settings, **options)


def loadtxt(fname: Any, *settings: Any, **options: Any) -> Any:
    """Reads a table of numbers from text, with NumPy's options."""
    return _loaded(np.loadtxt(fname, *settings, **options))


def genfromtxt(fname: Any, *settings: Any, **options: Any) -> Any:
    """`loadtxt` for a table with gaps."""
    return _loaded(np.genfromtxt(fname, *settings, **options))


def fromfile(file: Any, dtype: Any = float, *settings: Any, **options: Any) -> Any:
    """Reads a row of raw values, with NumPy's options."""
    return _loaded(np.fromfile(file, dtype, *settings, **options))


def to_file(self: _core.Array, fid: Any, /, *settings: str, **options: str) -> None:
    self.get().tofile(fid, *settings, **options)


def frombuffer(buffer: Any, dtype: Any = float, count: int = -1, offset: int = 0) -> _core.Array:
    """A copy of the values that some bytes hold, as one row."""
    return _core.load(np.frombuffer(buffer, dtype, count, offset))


def fromiter(iter: Iterable[Any], dtype: Any, count: int = -1) -> _core.Array:
    """A row of the values that an iterable gives."""
    return _core.load(np.fromiter(iter, dtype, count))


def array2string(a: Any, *settings: Any, **options: Any) -> str:
    """An array as text, with NumPy's options."""
    return np.array2string(np.asarray(a), *settings, **options)
