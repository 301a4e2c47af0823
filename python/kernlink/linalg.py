"""NumPy's solvers and factorings. Leading axes are a batch, and integers become floats."""

from ._core import _define_operations

_define_operations(__name__)
