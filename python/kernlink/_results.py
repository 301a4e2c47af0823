"""The named tuples that kernels return, and tables."""

import collections
import copyreg
import functools
from typing import Any


class Table(dict[str, Any]):
    """Named columns of one length, which `pandas.DataFrame` takes. `unit` is what its lengths are in."""

    def __init__(self, columns: Any = (), unit: str = "") -> None:
        super().__init__(columns)
        self.unit = unit


@functools.cache
def results_type(names: tuple[str, ...]) -> Any:
    made: Any = collections.namedtuple("Results", names, rename=True)  # type: ignore[misc]

    def item(results: Any, key: Any) -> Any:
        if isinstance(key, str) and key not in names:
            raise KeyError(
                f"there is no result `{key}`; the buffers that are not const are: {', '.join(names)}"
            )
        return tuple.__getitem__(results, names.index(key) if isinstance(key, str) else key)

    made.__getitem__ = item  # type: ignore[method-assign]
    copyreg.pickle(made, lambda results: (restore_results, (names, tuple(results))))
    return made


def restore_results(names: tuple[str, ...], values: tuple[Any, ...]) -> Any:
    """Stored pickles name this function, so it keeps its place and arguments."""
    return results_type(names)(*values)
