"""GPU computing on CUDA, on OpenCL, or with no GPU at all.

Load data once with `load` or `read`, run your own `Kernel` or the built-ins on it, and `get` it back.
A call that is given only host data (lists, NumPy arrays, Pillow images) returns host data.
"""

from ._core import *
from ._errors import *
from ._records import *
from ._sharing import *

bool = bool_
__version__ = version()
