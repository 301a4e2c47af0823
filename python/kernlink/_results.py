"""The named tuples that kernels return."""

import collections
import copyreg
import functools
from typing import Any


@functools.cache
def results_type(names: tuple[str, ...]) -> Any:
    made: Any = collections.namedtuple("Results", names, rename=True)  # type: ignore[misc]
    copyreg.pickle(made, lambda results: (restore_results, (names, tuple(results))))
    return made


def restore_results(names: tuple[str, ...], values: tuple[Any, ...]) -> Any:
    """Stored pickles name this function, so it keeps its place and arguments."""
    return results_type(names)(*values)
