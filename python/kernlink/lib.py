"""Where NumPy keeps `stride_tricks`."""

import sys as _sys

from . import _core

__all__ = ["stride_tricks"]

stride_tricks = _sys.modules[f"{__name__}.stride_tricks"] = type(_sys)(
    f"{__name__}.stride_tricks", "Views with windows and other strides."
)
vars(stride_tricks).update(as_strided=_core.as_strided, sliding_window_view=_core.sliding_window_view)
