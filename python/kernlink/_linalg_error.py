"""The one exception that needs NumPy, which is why it is imported only when it is raised or asked for."""

import numpy as np

from ._errors import ArgumentError


class LinAlgError(ArgumentError, np.linalg.LinAlgError):
    """A matrix cannot be factored: it has the wrong shape or kind, or it holds NaN or infinity."""

    __module__ = "kernlink.linalg"
