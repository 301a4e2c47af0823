"""Counter-based random numbers, which fuse into expressions and are the same on every device."""

from ._core import Generator as Generator
from ._core import _define_operations

_define_operations(__name__)
