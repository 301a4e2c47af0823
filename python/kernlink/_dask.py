"""Dask looks a few functions up by the class of its chunks, where it asks NumPy's protocols for the rest."""

import functools
import importlib

from . import _core


@functools.cache
def register() -> None:
    backends = importlib.import_module("dask.array.backends")
    backends.percentile_lookup.register(_core.Array, backends.percentile)
    backends.empty_lookup.register(_core.Array, _core.empty)
