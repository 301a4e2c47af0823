"""The rows for arrays, products and transforms: each peer's forms, and a check of its result."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

ROWS = ("argmax", "scan", "sort", "transpose", "dot-32", "dot-64", "fourier", "spectrum")


class ArrayRow:
    def __init__(self, name: str, elements: int) -> None:
        self.name = name
        generator, side = np.random.default_rng(0), math.isqrt(elements)
        self.data: Any = generator.random(elements, np.float32)
        if name in ("fourier", "spectrum"):
            self.data = self.data + np.complex64(1j) * generator.random(elements, np.float32)
        if name == "dot-64":
            self.data = self.data.astype(np.float64)
        if name not in ("argmax", "scan", "sort"):
            self.data = self.data.reshape(side, side)

    def function(self, library: str, xp: Any) -> Callable[[Any], Any]:
        def fourier(a: Any) -> Any:
            if library != "NumPy":
                return xp.fft.ifftn(a, norm="ortho")
            import scipy.fft

            return scipy.fft.ifftn(a, norm="ortho", workers=-1)

        torch = library == "PyTorch"
        functions: dict[str, Callable[[Any], Any]] = {
            "argmax": lambda a: xp.argmax(a),
            "scan": lambda a: xp.cumsum(a, 0),
            "sort": lambda a: xp.sort(a)[0] if torch else xp.sort(a),
            "transpose": lambda a: a.T.contiguous() if torch else a.T.copy(),
            "dot": lambda a: a @ a,
            "fourier": fourier,
            "spectrum": lambda a: xp.abs(fourier(a)) ** 2,
        }
        return functions[self.name.split("-")[0]]

    def check(self, result: Any) -> None:
        data = self.data
        if self.name == "argmax":
            np.testing.assert_equal(data[int(result)], data.max())
        elif self.name == "scan":
            # NumPy adds in one chain, which is this far out after 2^24 values.
            np.testing.assert_allclose(result[::101], np.cumsum(data, dtype=np.float64)[::101], rtol=1e-3)
        elif self.name == "sort":
            np.testing.assert_array_equal(result, np.sort(data))
        elif self.name == "transpose":
            np.testing.assert_array_equal(result[::101], data.T[::101])
        elif self.name.startswith("dot"):
            np.testing.assert_allclose(result[7], data[7].astype(np.float64) @ data, rtol=1e-5)
        else:
            row = np.fft.ifft(data.sum(0, np.complex128), norm="ortho") / math.sqrt(len(data))
            np.testing.assert_allclose(
                result[0], row if self.name == "fourier" else abs(row) ** 2, 1e-4, 1e-2
            )
