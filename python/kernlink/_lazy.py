"""The package's names that need NumPy or `typing`. Those would take most of an import's time, so these wait
until one of them is used."""

import functools
import importlib
from typing import Any

import numpy as np

_MODULES = "_array_api _callbacks _cupy_kernels _files _index_syntax"
_MODULES += " _numpy_errors _overlap _records _sharing _types"
_OUT_OF_SCOPE = {
    "strings": "bytes_ char character str_ strings",
    "dates": "busday_count busday_offset datetime64 datetime_as_string is_busday isnat timedelta64",
    "objects": "frompyfunc object_",
    "records": "rec recarray record void",
    "masked arrays": "ma",
    "matrix objects": "asmatrix bmat matrix",
    "the polynomial classes": "poly1d polynomial",
    "floats wider than 64 bits": "clongdouble complex256 float128 longdouble",
}


@functools.cache
def names() -> dict[str, Any]:
    modules = [importlib.import_module(f"kernlink.{name}") for name in _MODULES.split()]
    found = {name: getattr(module, name) for module in modules for name in module.__all__}
    return found | {
        "__array_namespace_info__": modules[0].NamespaceInfo,
        "exceptions": np.exceptions,
        "cuda": importlib.import_module("kernlink.cuda"),
    }


def why_missing(name: str) -> str:
    missing = f"module 'kernlink' has no attribute {name!r}"
    for subject, words in _OUT_OF_SCOPE.items():
        if name in words.split():
            return f"{missing}: {subject} are out of Kernlink's scope; use NumPy for them"
    return (
        f"{missing}; numpy.{name} takes an Array, and runs on the host"
        if callable(vars(np).get(name))
        else missing
    )
