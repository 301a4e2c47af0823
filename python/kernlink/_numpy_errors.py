"""The exceptions that are also NumPy's, and so are imported only when they are raised or asked for."""

import numpy as np

from ._errors import ArgumentError, BadIndex

__all__ = ["AxisError"]


class LinAlgError(ArgumentError, np.linalg.LinAlgError):
    """A matrix cannot be factored: it has the wrong shape or kind, or it holds NaN or infinity."""

    __module__ = "kernlink.linalg"


class AxisError(BadIndex, np.exceptions.AxisError):
    """An array has no such axis."""

    __module__ = "kernlink"
