"""NumPy's solvers, factorings and norms. Leading axes are a batch, and integers become floats."""

from ._core import _define_operations

_define_operations(__name__)


def __getattr__(name: str) -> type[Exception]:
    if name != "LinAlgError":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from ._numpy_errors import LinAlgError

    return LinAlgError
