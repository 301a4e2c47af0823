"""GPU computing on CUDA, on OpenCL, or with no GPU at all.

Load data once with `load` or `read`, run your own `Kernel` or the built-ins on it, and `get` it back.
A call that is given only host data (lists, NumPy arrays, Pillow images) returns host data.
"""

import copyreg as _copyreg
import sys as _sys

from . import fft as fft
from . import finance as finance
from . import image as image
from . import lib as lib
from . import linalg as linalg
from . import random as random
from . import sparse as sparse
from ._core import *
from ._errors import *

TYPE_CHECKING = False
if TYPE_CHECKING:
    from . import cuda as cuda
    from . import testing as testing
    from . import typing as typing
    from ._array_api import *
    from ._callbacks import *
    from ._cupy_kernels import *
    from ._files import *
    from ._index_syntax import *
    from ._numpy_errors import *
    from ._overlap import *
    from ._records import *
    from ._sharing import *
    from ._types import *
else:

    def __dir__() -> list[str]:
        from . import _lazy

        globals().update(_lazy.names())
        return sorted({*globals(), "testing", "typing"})

    def __getattr__(name: str) -> object:
        if name == "__all__":
            return [each for each in __dir__() if not each.startswith("_")]
        if name in ("testing", "typing"):
            return __import__(f"{__name__}.{name}", fromlist="_")
        if name.startswith("_") and name != "__array_namespace_info__":
            raise AttributeError(f"module 'kernlink' has no attribute {name!r}")
        if name not in __dir__():
            from . import _lazy

            raise AttributeError(_lazy.why_missing(name))
        return globals()[name]

    del TYPE_CHECKING

# nanobind's functions and methods pickle by name, as Python's own do.
for _kind in (type(load), type(Array.get)):
    _copyreg.pickle(_kind, lambda function: function.__qualname__)

# A worker of Dask's may be sent any task first. Other processes register when NumPy first calls on an Array.
if "distributed" in _sys.modules:
    from ._dask import register as _register

    _register()

# As in C++, these belong to `random` and `sparse`.
del Generator, CsrArray  # noqa: F821

pi, e, euler_gamma = 3.141592653589793, 2.718281828459045, 0.5772156649015329
inf, nan = float("inf"), float("nan")
newaxis = None

# NumPy's other names for the classes and the types.
ndarray = Array
bool = bool_
byte, short, intc, int_, intp, long, longlong = int8, int16, int32, int64, int64, int64, int64
ubyte, ushort, uintc, uint, uintp, ulong, ulonglong = uint8, uint16, uint32, uint64, uint64, uint64, uint64
half, single, double, csingle, cdouble = float16, float32, float64, complex64, complex128

__array_api_version__ = "2025.12"
__version__ = version()
