"""NumPy's Fourier transforms, of any length. `norm` is 'backward', 'ortho' or 'forward'."""

from ._core import _define_operations

_define_operations(__name__)
